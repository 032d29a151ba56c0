// What the C and C++ libraries and OpenMP's runtime do with an address, where
// that leaves the pointers that are stored near it alone.

#ifndef SLUICE_SPLIT_ANALYSIS_LIBRARY_H
#define SLUICE_SPLIT_ANALYSIS_LIBRARY_H

#include "llvm/IR/Instructions.h"
#include "llvm/IR/PassManager.h"

namespace sluice::splitting {

/// A call that reaches a function without naming it as its callee: through a
/// pointer, or by way of the library.
struct Relay {
  llvm::Use *Callee;
  /// For each parameter; null for one that the library makes up.
  llvm::SmallVector<llvm::Use *, 4> Arguments;

  /// The library makes the call, at any time, on any thread and any number of
  /// times. It does nothing else with the arguments.
  bool isCallback() const;
  /// Whether F takes just these arguments, and none as a copy.
  bool fits(const llvm::Function &F) const;
};
std::optional<Relay> matchRelay(llvm::CallBase &Call);
/// The operand of Call that names a function for the library to call, or null.
llvm::Use *namedCallback(llvm::CallBase &Call);

/// Whether nothing else can call the function that Named names.
bool isOnlyUse(const llvm::Use &Named);

/// Whether U names the body of an OpenMP region. The call waits for it, and the
/// operand before U counts the arguments after U.
bool forksRegion(const llvm::Use &U);
/// Whether each call of F can be given more pointers: it is direct, or a fork.
bool canTakeMore(const llvm::Function &F);

/// Whether U is where std::thread hands over the pointer to its state. The
/// library then calls the virtual functions at these offsets in its table.
bool startsThread(const llvm::Use &U);
constexpr unsigned ThreadStateMethods[] = {1, 2};

/// If the call keeps no pointer to what U points at: the bytes there in which
/// it may read or write a pointer. Text has its first, and a lock none.
std::optional<int64_t> bytesUsedInPlace(llvm::Use &U,
                                        llvm::FunctionAnalysisManager &FAM);

/// If the call puts a result at U, and keeps no pointer to it: its size at
/// most.
std::optional<int64_t> bytesOfResult(const llvm::Use &U);

/// If Store points a std::string at the buffer in itself: the buffer's size.
/// What is reached through that pointer is the string's characters.
std::optional<int64_t> ownBufferOfString(const llvm::StoreInst &Store);

/// Whether V fills the place of a virtual function that has no definition.
bool isAbstractMethod(const llvm::Value &V);

} // namespace sluice::splitting

#endif
