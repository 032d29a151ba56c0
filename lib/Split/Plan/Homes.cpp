// The note for a pointer is a hidden global if its place exists once. Otherwise
// it lies in the owner, which is made three times as large:
//
//   | the members | the block of each pointer | the length of each |
//   0             D                           2 * D
//
// All owners of one object have the same D. So the note is found from the
// address of the pointer, in any function and on any thread.

#include "Plan/Homes.h"
#include "Analysis/Instances.h"
#include "Plan/Placement.h"
#include "sluice/Support/Reasons/Split.def"

using namespace llvm;

namespace sluice::splitting {

/// An owner may be on the stack of a thread, or of a recursion.
static constexpr int64_t MaxOwnerBytes = 1024, MaxDistanceInRecursion = 64,
                         DistanceUnit = 16;

static bool noteInGlobals(Plan &P, ArrayRef<Instruction *> Moves,
                          const Flow &Pointers) {
  DenseMap<Instruction *, Home> Homes;
  SmallPtrSet<const Object *, 4> Holders;
  for (Instruction *Move : Moves) {
    Value *Address = getLoadStorePointerOperand(Move);
    ArrayRef<Object *> Found = Pointers.objectsOf(Address);
    if (Found.size() != 1 || !Found[0]->offsetOf(Address).isConstant() ||
        (Holders.insert(Found[0]).second &&
         !isCreatedOnce(*Found[0], Pointers)))
      return false;
    Homes[Move] = {Found[0], Found[0]->offsetOf(Address).Constant};
  }
  P.Homes = std::move(Homes);
  return true;
}

static bool canBeWidened(const Root &R) {
  // It is inlined first, and the plan is made again.
  if (R.Kind == RootKind::Wrapper)
    return true;
  auto *Creation = dyn_cast<Instruction>(R.Base);
  return R.SizeInBytes && R.SizeInBytes <= MaxOwnerBytes &&
         !isa<Function>(R.Base) && !R.HasAlignedSize &&
         !R.isFromOperatorNew() &&
         !(Creation && isInstrumented(*Creation->getFunction()));
}

static bool canHoldNotes(const Object &Owner) {
  // Heap blocks that memory leads to may be the million nodes of a tree.
  if (!Owner.Homes.empty() && any_of(Owner.Roots, std::mem_fn(&Root::isOnHeap)))
    return false;
  return all_of(Owner.Roots, canBeWidened) &&
         none_of(Owner.Frees, [](CallBase *Free) {
           return reallocatedBy(*Free) || sizeOfFreed(*Free);
         });
}

static bool noteInOwners(Plan &P, ArrayRef<Instruction *> Moves,
                         const Flow &Pointers) {
  SmallSetVector<const Object *, 2> Owners;
  for (Instruction *Move : Moves) {
    ArrayRef<Object *> Found =
        Pointers.objectsOf(getLoadStorePointerOperand(Move));
    if (Found.empty())
      return false;
    Owners.insert_range(Found);
  }
  int64_t Largest = 0;
  for (const Object *Owner : Owners) {
    if (Owner == P.Subject || !canHoldNotes(*Owner))
      return false;
    for (const Root &R : Owner->Roots)
      Largest = std::max(Largest, R.SizeInBytes);
  }
  P.Widened = Owners.takeVector();
  P.NoteDistance = int64_t(alignTo(Largest, DistanceUnit));
  return true;
}

bool findHomes(Plan &P, Flow &Pointers) {
  const Object &O = *P.Subject;
  if (!O.isAllOnHeap() || O.IsCopiedInMemory)
    return false;
  Plan Wider;
  Wider.Subject = &O;
  Wider.Used = Pointers.usedPointers(O, /*WithStored=*/true);
  if (checkOrigins(Wider, Pointers) ||
      any_of(Wider.Used, [&](Value *V) { return O.RelayedTo.contains(V); }))
    return false;
  SmallVector<Instruction *> Moves(O.Stores.begin(), O.Stores.end());
  for (Value *V : Wider.Used)
    if (auto *Load = dyn_cast<LoadInst>(V))
      Moves.push_back(Load);
  if (!noteInGlobals(P, Moves, Pointers) && !noteInOwners(P, Moves, Pointers))
    return false;
  P.Finder = Lookup::ByHome;
  P.Used = std::move(Wider.Used);
  P.NeedsSpecialising |= Wider.NeedsSpecialising;
  return true;
}

void agreeOnDistances(std::deque<Plan> &Plans) {
  DenseMap<const Object *, int64_t> Distances;
  for (bool Changed = true; std::exchange(Changed, false);)
    for (Plan &P : Plans)
      for (const Object *Owner : P.Widened) {
        int64_t &Own = Distances[Owner];
        Changed |= Own != P.NoteDistance;
        Own = P.NoteDistance = std::max(Own, P.NoteDistance);
      }
}

/// Whether calls that can be followed lead from F to itself.
static bool isRecursive(Function &F, const Flow &Pointers) {
  SmallSetVector<Function *, 8> Callers;
  auto AddCallersOf = [&](Function &Callee) {
    for (CallBase *Call : Pointers.relaysTo(Callee))
      Callers.insert(Call->getFunction());
    for (User *U : Callee.users())
      if (auto *Call = dyn_cast<CallBase>(U))
        Callers.insert(Call->getFunction());
  };
  AddCallersOf(F);
  for (unsigned I = 0; I < Callers.size(); ++I)
    AddCallersOf(*Callers[I]);
  return Callers.contains(&F);
}

std::optional<Fault> checkStackGrowth(const Plan &P, const Flow &Pointers) {
  if (P.NoteDistance <= MaxDistanceInRecursion)
    return std::nullopt;
  for (const Object *Owner : P.Widened)
    for (const Root &R : Owner->Roots)
      if (auto *Variable = dyn_cast<AllocaInst>(R.Base);
          Variable && isRecursive(*Variable->getFunction(), Pointers))
        return Fault{Reason::SplitLimit, nullptr, "the stack of a recursion"};
  return std::nullopt;
}

} // namespace sluice::splitting
