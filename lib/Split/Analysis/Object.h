// An object and everything that the program does with its address.

#ifndef SLUICE_SPLIT_ANALYSIS_OBJECT_H
#define SLUICE_SPLIT_ANALYSIS_OBJECT_H

#include "Analysis/Indices.h"
#include "Analysis/Roots.h"
#include "Capture/Marks.h"
#include "sluice/Support/Diagnostics.h"
#include "llvm/ADT/SetVector.h"

namespace sluice::splitting {

enum class AccessKind {
  Load,
  Store,
  Set,
  CopyOut,
  CopyIn,
  /// A masked load or store, or a ptrtoint that only feeds gathers and
  /// scatters, or a loan to the library. The bytes that it may reach stay
  /// together.
  Gather
};

struct Access {
  AccessKind Kind;
  llvm::Use *Address;
  /// The most bytes that one execution touches.
  int64_t Size = 0;
  /// The length, if it is known only at run time.
  llvm::Value *Length = nullptr;
  /// What is proved of it, and what is tested at run time.
  Congruence Lengths, LikelyLengths;
  /// For a gather: the offsets that it adds, and the instructions that use
  /// them.
  Term Added = {1, 0, 0};
  llvm::SmallVector<llvm::Instruction *, 1> Lanes;
  /// For a loan: the callee can be given a copy, so the bytes may part.
  bool TakesCopy = false;

  llvm::Instruction &instruction() const {
    return *llvm::cast<llvm::Instruction>(Address->getUser());
  }
  bool reads() const {
    return Kind == AccessKind::Load || Kind == AccessKind::CopyOut ||
           Kind == AccessKind::Gather;
  }
  bool writes() const {
    return Kind != AccessKind::Load && Kind != AccessKind::CopyOut;
  }
  /// A modulus of zero if and only if the length is a constant.
  Congruence sizes(bool MayGuess = false) const {
    Congruence Own = MayGuess ? Lengths.stronger(LikelyLengths) : Lengths;
    return !Length ? Congruence{0, Size} : Own.Modulus ? Own : Congruence();
  }
  bool isCopy() const {
    return Kind == AccessKind::CopyIn || Kind == AccessKind::CopyOut;
  }
  Side side() const { return reads() ? Side::Read : Side::Write; }
  /// The other address of a copy.
  llvm::Use &otherEnd() const {
    return instruction().getOperandUse(Kind == AccessKind::CopyIn);
  }
};

/// Most blocks of such short elements of unknown type are arrays of scalars.
constexpr int64_t LargestScalar = 8;

/// An object seen as a row of equal elements.
struct Outline {
  /// A struct type that probably describes an element, or null.
  llvm::Type *Element = nullptr;
  /// Zero if nothing suggests one.
  int64_t ElementSize = 0;
  /// Zero if it varies.
  int64_t SizeInBytes = 0;
  /// The bytes missing from the first element, as before the cookie of new[].
  int64_t LeadInBytes = 0;
  /// The source gives the object this type, so C's rules about it apply.
  bool IsDeclared = false;
  /// It is taken from the accesses, so other data may lie around the elements.
  bool IsGuessed = false;

  bool isArray() const { return SizeInBytes != ElementSize; }
};

/// A refusal, and the instruction at fault if there is one.
struct Fault {
  ReasonId Why;
  llvm::Instruction *Culprit = nullptr;
  std::string Detail;
};

struct Object;

/// A place in one object that may hold a pointer into another.
struct Slot {
  Offset Place, Target;
};

/// One root, or several whose pointers meet and so must share a layout.
struct Object {
  llvm::SmallVector<Root, 1> Roots;
  Outline Form;
  /// Why its uses are not all known. If set, the rest is incomplete.
  std::optional<Fault> Escape;
  /// Why its own bytes cannot move. The pointers in it are still followed.
  std::optional<Fault> Pin;

  /// Every value that may point into it.
  llvm::MapVector<llvm::Value *, Offset> Pointers;
  llvm::MapVector<llvm::Use *, Access> Accesses;
  /// Comparisons and differences of its addresses.
  llvm::SmallSetVector<llvm::Instruction *, 4> Comparisons;
  /// Lifetime markers, assumptions and prefetches.
  llvm::SmallSetVector<llvm::Use *, 4> Notes;
  llvm::SmallSetVector<llvm::CallBase *, 2> Frees;
  /// The calls that return it from a function that unknown code may call too.
  /// While there are any, nothing about it is known: they need clones first.
  llvm::SmallSetVector<llvm::CallBase *, 2> SharedResults;
  /// The arguments of relays that point into it, and the parameters that it
  /// reaches that way. Nothing can be passed beside these.
  llvm::SmallSetVector<llvm::Use *, 2> Relayed;
  llvm::SmallSetVector<llvm::Value *, 2> RelayedTo;
  bool IsInInitializer = false;
  /// A pointer to it is copied as a part of other bytes.
  bool IsCopiedInMemory = false;
  /// The stores that write a pointer to it.
  llvm::SmallSetVector<llvm::StoreInst *, 2> Stores;
  /// The addresses where a pointer to it is written, with who writes it.
  llvm::MapVector<llvm::Value *, llvm::Instruction *> Homes;
  /// By the object pointed to, and the place within an element.
  llvm::MapVector<std::pair<Object *, int64_t>, Slot> Slots;

  const Offset &offsetOf(llvm::Value *V) const {
    return Pointers.find(V)->second;
  }
  /// The stride of the term that a subscript goes to. One term takes all that
  /// step over whole elements, if the element is certain.
  int64_t strideOf(const Subscript &S) const {
    bool IsWhole = Form.IsDeclared && S.stride() % Form.ElementSize == 0;
    return IsWhole ? Form.ElementSize : S.stride();
  }
  const Root *rootAt(const llvm::Value *V) const;
  bool isAllOnHeap() const;
  bool isAllOnStack() const;
  /// Whether it looks like structs, so that a user may expect a split.
  bool isCandidate() const;
  /// As in "'rays'" or "an array of struct ray on the heap".
  std::string describe() const;
};

/// The outline that the roots declare, or that the accesses suggest.
Outline guessOutline(const Object &O, const llvm::DataLayout &DL,
                     Indices &Numbers);

} // namespace sluice::splitting

#endif
