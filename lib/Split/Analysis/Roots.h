// The places where objects come into being, and the calls around them.

#ifndef SLUICE_SPLIT_ANALYSIS_ROOTS_H
#define SLUICE_SPLIT_ANALYSIS_ROOTS_H

#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/PassManager.h"

namespace sluice::splitting {

enum class RootKind {
  Stack,
  Global,
  Heap,
  /// A call to the user's wrapper around an allocator. It has to be inlined
  /// before its object can be split.
  Wrapper
};

struct Root {
  RootKind Kind;
  llvm::Value *Base;
  /// Zero if it is known only at run time.
  int64_t SizeInBytes = 0;
  /// On the heap this is a guess from the size, and mostly null.
  llvm::Type *Declared = nullptr;
  /// On the heap: the arguments whose product is the size.
  llvm::SmallVector<unsigned, 2> SizeArguments;
  /// On the heap: the size must stay a multiple of an alignment.
  bool HasAlignedSize = false;
  /// On the heap: it takes over the contents of its first argument.
  bool IsReallocation = false;

  bool isOnHeap() const { return Kind >= RootKind::Heap; }
  /// Any file may define operator new, so it must be asked for the same size.
  bool isFromOperatorNew() const;
};

/// Every object that holds structs or pointers, or may do so.
std::vector<Root> findRoots(llvm::Module &M,
                            llvm::FunctionAnalysisManager &FAM);

/// Stands for posix_memalign while the splitter runs, and returns the block or
/// null: ptr (size_t alignment, size_t size, int *status).
constexpr llvm::StringLiteral AlignedAllocator = "sluice.posix_memalign";

/// Whether U is the pointer that a call to free, delete or realloc releases.
bool isFreedBy(const llvm::Use &U, llvm::FunctionAnalysisManager &FAM);
/// Whether Call is to one of the library's allocators, or to free or delete.
bool allocatesOrFrees(llvm::CallBase &Call, llvm::FunctionAnalysisManager &FAM);
/// For the root, or the call in a list of frees, that is a realloc: the block
/// that it replaces. Otherwise null.
llvm::Value *reallocatedBy(const llvm::Value &V);
/// The size argument of a sized delete, or null.
llvm::Use *sizeOfFreed(llvm::CallBase &Free);

/// Whether F is built with a sanitizer, or without optimisation.
bool isInstrumented(const llvm::Function &F);
/// Whether a call in F may return a second time, as setjmp does.
bool mayBeReentered(const llvm::Function &F);
/// Whether the body of F is what a call runs, and its signature can change.
bool isFollowable(const llvm::Function &F);
/// Whether every use of F is a direct call in this module.
bool hasOnlyKnownCallers(const llvm::Function &F);

} // namespace sluice::splitting

#endif
