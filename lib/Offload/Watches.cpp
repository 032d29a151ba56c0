// A launch watches the memory that its bounds and bases were read from, in case
// the nest writes there. For a local struct or std::vector, that alone lets the
// address escape: the variable stays in memory, and the original nest loses
// what the optimiser knew of its pointers. Once inlining shows that the address
// goes nowhere else, no stream can reach the variable, and the watch can go.

#include "Effects.h"
#include "sluice/Extract/Nest.h"
#include "sluice/Offload/Offload.h"
#include "llvm/Analysis/CaptureTracking.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace sluice;

static constexpr unsigned MaxUses = 4096;

static bool isReadWatch(const User *U) {
  auto *Store = dyn_cast<StoreInst>(U);
  return Store && Store->hasMetadata(ReadWatchMetadata);
}

/// Whether the address of a local escapes only to watches that are read.
static bool isOnlyWatched(const Value &Object) {
  struct Tracker : CaptureTracker {
    void tooManyUses() override { Escapes = true; }
    Action captured(const Use *U, UseCaptureInfo) override {
      const User *By = U->getUser();
      Escapes |= !isa<PtrToIntInst>(By) || !all_of(By->users(), isReadWatch);
      return Escapes ? Stop : ContinueIgnoringReturn;
    }
    bool Escapes = false;
  } Uses;
  PointerMayBeCaptured(&Object, &Uses, MaxUses);
  return !Uses.Escapes;
}

bool sluice::dropNeedlessWatches(Function &F) {
  DenseMap<const Value *, bool> Needless;
  SmallVector<WeakTrackingVH> Dropped;
  for (Instruction &I : instructions(F)) {
    auto *Address =
        isReadWatch(&I) ? dyn_cast<PtrToIntInst>(I.getOperand(0)) : nullptr;
    if (!Address)
      continue;
    const Value *Object = getUnderlyingObject(Address->getPointerOperand());
    auto [Known, IsNew] = Needless.try_emplace(Object);
    if (IsNew)
      Known->second = isLocalVariable(*Object) && isOnlyWatched(*Object);
    if (!Known->second)
      continue;
    I.setOperand(0, Constant::getNullValue(Address->getType()));
    Dropped.push_back(Address);
  }
  if (Dropped.empty())
    return false;
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Dropped);
  return true;
}
