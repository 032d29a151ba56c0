#include "Plan/Threads.h"
#include "Plan/Alignment.h"
#include "sluice/Support/Reasons/Split.def"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace sluice::splitting {

static constexpr unsigned MaxCallersSearched = 64;

static auto atomicAccesses(const Plan &P) {
  return make_filter_range(
      make_second_range(P.Accesses),
      [](const RoutedAccess &A) { return A.Source->instruction().isAtomic(); });
}

std::optional<Fault> checkLooseAtomics(const Plan &P) {
  for (const RoutedAccess &A : atomicAccesses(P))
    if (A.Way.Steps.empty())
      return Fault{Reason::VolatileOrAtomicMember, &A.Source->instruction()};
  return std::nullopt;
}

std::optional<Fault> checkAtomicAlignment(const Plan &P, const DataLayout &DL) {
  for (const RoutedAccess &A : atomicAccesses(P)) {
    Instruction &I = A.Source->instruction();
    Align Claimed =
        TypeSwitch<Instruction *, Align>(&I)
            .Case<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(
                [](auto *Own) { return Own->getAlign(); })
            .Default(Align(1));
    if (!A.Way.Scope->isLeaf() ||
        std::min(Claimed, keptAlignment(P, *A.Way.Scope, DL)).value() <
            uint64_t(A.size()))
      return Fault{Reason::VolatileOrAtomicMember, &I};
  }
  return std::nullopt;
}

bool runsInThreads(const Function &F, const Flow &Pointers) {
  SmallSetVector<const Function *, 8> Callers;
  Callers.insert(&F);
  for (unsigned I = 0; I < Callers.size() && I < MaxCallersSearched; ++I) {
    for (CallBase *Relay : Pointers.relaysTo(*Callers[I])) {
      // Only the library relays a call by name.
      if (Relay->getCalledFunction())
        return true;
      Callers.insert(Relay->getFunction());
    }
    for (const User *U : Callers[I]->users())
      if (auto *Call = dyn_cast<CallBase>(U))
        Callers.insert(Call->getFunction());
  }
  return false;
}

/// Whether an element has a word that is only copied and filled, and is long
/// enough for that to keep threads apart.
static bool isPadded(const Plan &P, const Section &Array) {
  constexpr int64_t WordBytes = 8;
  SmallPtrSet<const Section *, 16> Used;
  for (const RoutedAccess &A : make_second_range(P.Accesses))
    if (!isa<MemIntrinsic>(A.Source->instruction()))
      Used.insert_range(A.Leaves);
  return Array.Stride >= LineBytes &&
         any_of(Array.Children, [&](const Section *Child) {
           return Child->isLeaf() && Child->size() >= WordBytes &&
                  !Used.contains(Child);
         });
}

SmallVector<const Section *> contendedRun(const Plan &P, const Section &Array,
                                          ArrayRef<Visit> Visits) {
  SmallPtrSet<const Section *, 8> Contended;
  for (const RoutedAccess &A : atomicAccesses(P))
    Contended.insert_range(A.Leaves);
  bool IsPadded = isPadded(P, Array);
  for (const Visit &V : Visits)
    for (const auto &[Leaf, T] : V.Leaves)
      if (T.IsWrittenAsOwn || (IsPadded && T.IsRewrittenByThread))
        Contended.insert(Leaf);

  SmallVector<const Section *> Leaves;
  copy_if(Array.Children, std::back_inserter(Leaves),
          [](const Section *Child) { return Child->isLeaf(); });
  auto IsContended = [&](const Section *L) { return Contended.contains(L); };
  auto *First = find_if(Leaves, IsContended);
  if (First == Leaves.end())
    return {};
  // Elements of whole lines were probably padded to that.
  if (Array.Stride % LineBytes == 0)
    return Leaves;
  auto *End = find_if(reverse(Leaves), IsContended).base();
  int64_t Bytes = sum_of(map_range(make_range(First, End),
                                   [](const Section *L) { return L->size(); }));
  while (Bytes < LineBytes && (End != Leaves.end() || First != Leaves.begin()))
    Bytes += (End != Leaves.end() ? *End++ : *--First)->size();
  return {First, End};
}

} // namespace sluice::splitting
