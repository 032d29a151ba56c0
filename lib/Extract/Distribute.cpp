// Groups the effects of a nest by their stretches, and slices a copy for each
// group.

#include "Distribute.h"
#include "LoopTree.h"
#include "Slices.h"
#include "sluice/Support/Diagnostics.h"
#include "sluice/Support/Reasons/Nest.def"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace sluice;

/// Each costs a copy of the nest.
static constexpr unsigned MaxParts = 64;

namespace {
struct Group {
  /// The innermost loop that it needs.
  Loop *L;
  unsigned LastStretch;
};

class Distributor {
public:
  Distributor(const PreparedNest &Nest, CopyAnalyses &Analyses,
              unsigned MaxDepth)
      : Nest(Nest), Analyses(Analyses), DT(*Nest.Body), Loops(DT),
        Stretches(findStretches(*Nest.Body, Loops, MaxDepth)),
        MaxDepth(MaxDepth) {}
  Expected<std::vector<Slice>> run();

private:
  Loop *loopNeededBy(Instruction &I) const;
  void addEffect(Instruction &I, BasicBlock &Where);
  void findGroups();
  Error checkDependences();
  Slice slice(unsigned Index);

  const PreparedNest &Nest;
  CopyAnalyses &Analyses;
  DominatorTree DT;
  LoopInfo Loops;
  MapVector<BasicBlock *, unsigned> Stretches;
  unsigned MaxDepth;
  SmallVector<Group> Groups;
  /// The group of each effect.
  DenseMap<Instruction *, unsigned> Owners;
};
} // namespace

/// The deepest loop round I, or round a value that it uses.
Loop *Distributor::loopNeededBy(Instruction &I) const {
  Loop *Deepest = nullptr;
  SmallSetVector<Value *, 32> Used;
  Used.insert(&I);
  for (unsigned Index = 0; Index < Used.size(); ++Index)
    if (auto *Each = dyn_cast<Instruction>(Used[Index])) {
      Used.insert_range(Each->operand_values());
      Loop *L = Loops.getLoopFor(Each->getParent());
      if (!Deepest || (L && Deepest->contains(L)))
        Deepest = L;
    }
  return Deepest;
}

/// A statement stays with the loop before it if it uses that loop's result, or
/// if it has no loop of its own.
void Distributor::addEffect(Instruction &I, BasicBlock &Where) {
  unsigned Stretch = Stretches.lookup(&Where);
  Loop *Own = Loops.getLoopFor(&Where), *Needed = loopNeededBy(I);
  Group *Last = Groups.empty() ? nullptr : &Groups.back();
  if (!Last || !(Last->LastStretch == Stretch || !Last->L || !Needed ||
                 (Needed != Own && Needed->contains(Last->L))))
    Last = &Groups.emplace_back(Group{Needed, Stretch});
  if (!Last->L || (Needed && Last->L->contains(Needed)))
    Last->L = Needed;
  Last->LastStretch = Stretch;
  Owners[&I] = Groups.size() - 1;
}

void Distributor::findGroups() {
  // An output of a loop without effects, such as a sum, stands in for them.
  MapVector<Instruction *, Loop *> Outputs;
  for (Instruction &I : instructions(*Nest.Body))
    if (isCallTo(I, OutputFunction))
      Outputs[&I] = loopNeededBy(I);
  for (BasicBlock *BB : make_first_range(Stretches)) {
    for (Instruction &I : *BB)
      if (isEffect(I))
        addEffect(I, *BB);
    for (auto [Output, L] : Outputs)
      if (L && L->getLoopLatch() == BB &&
          (Groups.empty() || !L->contains(Groups.back().L)))
        addEffect(*Output, *BB);
  }
  if (Groups.empty())
    Groups.push_back({nullptr, 0});
  for (auto [Output, L] : Outputs) {
    unsigned Index = Groups.size() - 1;
    while (Index && L && !L->contains(Groups[Index].L))
      --Index;
    Owners.try_emplace(Output, Index);
  }
}

/// Only refuses what the runtime's guards would always turn down.
Error Distributor::checkDependences() {
  ValueToValueMapTy Map;
  PreparedNest Copy = copyOf(Nest, Map);
  DenseMap<Value *, unsigned> GroupOf;
  for (auto [BB, Stretch] : Stretches)
    for (Instruction &I : *BB)
      GroupOf[Map[&I]] = count_if(Groups, [Own = Stretch](const Group &G) {
        return G.LastStretch < Own;
      });
  LoopTree Tree(Copy, Analyses);
  if (!Tree.analyse())
    return Error::success();
  auto Owner = [&](const Reference &R) {
    return GroupOf.lookup(R.Accesses.front());
  };
  auto IsEarly = [](const Reference &R) {
    return any_of(R.Accesses, [](Instruction *I) {
      return I->hasMetadata(EarlyReadMetadata);
    });
  };

  DenseMap<unsigned, unsigned> FirstOwners;
  SmallSetVector<unsigned, 4> Shared;
  for (const Reference &R : Tree.References)
    for (const Reference::Case &C : R.Cases)
      if (C.Array &&
          (FirstOwners.insert({*C.Array, Owner(R)}).first->second != Owner(R) ||
           IsEarly(R)))
        Shared.insert(*C.Array);
  std::optional<NestAnalysis> Found =
      Tree.findDependences(Shared.getArrayRef());
  for (const Dependence &D : Found.value_or(NestAnalysis()).Dependences) {
    const Reference &From = Tree.References[D.From],
                    &To = Tree.References[D.To];
    if (Owner(From) > Owner(To) || IsEarly(From) || IsEarly(To)) {
      Instruction &Culprit =
          *(IsEarly(From) && !From.Writes ? To : From).Accesses.back();
      return refuse(Reason::DependentLoops, Copy.placeOf(Culprit),
                    {Copy.nameOf(getLoadStorePointerOperand(&Culprit))});
    }
  }
  return Error::success();
}

Slice Distributor::slice(unsigned Index) {
  ValueToValueMapTy Map;
  Slice Result = {copyOf(Nest, Map), 0};
  const Group *Before = Index ? &Groups[Index - 1] : nullptr;
  if (Groups.size() > 1)
    followStoresOf(Nest, Result.Nest);
  // A read after the next group can reach this one in a later iteration.
  auto IsOutOfTurn = [&](unsigned Stretch) {
    return (Before && Stretch <= Before->LastStretch) ||
           (Index + 1 < Groups.size() && Stretch > Groups[Index].LastStretch);
  };
  if (Before)
    Result.NumSharedLoops =
        std::min(numSharedLoops(Before->L, Groups[Index].L), MaxDepth - 1);
  for (auto [BB, Stretch] : Stretches)
    for (Instruction &I : *BB) {
      auto &Copy = cast<Instruction>(*Map[&I]);
      if (auto Owner = Owners.find(&I);
          Owner != Owners.end() && Owner->second != Index)
        dropEffect(Copy);
      else if (isa<LoadInst>(I) && IsOutOfTurn(Stretch))
        Copy.setMetadata(EarlyReadMetadata, MDNode::get(I.getContext(), {}));
    }
  removeDeadCode(*Result.Nest.Body, Analyses);
  return Result;
}

Expected<std::vector<Slice>> Distributor::run() {
  findGroups();
  Error Illegal = MaxDepth > 1 ? checkDependences() : Error::success();
  Analyses.forget();
  if (Illegal)
    return std::move(Illegal);
  if (Groups.size() > MaxParts)
    return refuse(Reason::TooLarge, Nest.Code->Where,
                  {std::to_string(MaxParts) + " loops side by side"});
  std::vector<Slice> Slices;
  for (unsigned Index = 0; Index < Groups.size(); ++Index)
    Slices.push_back(slice(Index));
  for (unsigned Number : seq<unsigned>(Nest.Body->arg_size()))
    if (count_if(Slices, [&](const Slice &S) {
          return !S.Nest.Body->getArg(Number)->use_empty();
        }) > 1)
      for (Slice &S : Slices)
        S.Nest.UsedElsewhere.insert(Number);
  return Slices;
}

Expected<std::vector<Slice>> sluice::distribute(const PreparedNest &Nest,
                                                CopyAnalyses &Analyses,
                                                unsigned MaxDepth) {
  return Distributor(Nest, Analyses, MaxDepth).run();
}
