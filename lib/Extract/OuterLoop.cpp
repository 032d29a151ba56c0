// One iteration is the whole nest, with the loop's phis taken from arguments.
// Their next values and the loop's test become outputs.

#include "OuterLoop.h"
#include "Launches.h"
#include "Operations.h"
#include "Slices.h"
#include "sluice/Support/Diagnostics.h"
#include "sluice/Support/Reasons/Nest.def"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace sluice;

/// The optimiser may unroll the loop, and then fold a libm call on its counter.
/// The guards of such calls see only the loops of a kernel.
static Error checkMathCalls(const PreparedNest &Nest, Loop &L,
                            const TargetLibraryInfo &Library) {
  SmallSetVector<Instruction *, 32> Derived;
  for (PHINode &Phi : L.getHeader()->phis())
    Derived.insert(&Phi);
  for (unsigned Index = 0; Index < Derived.size(); ++Index) {
    Instruction &I = *Derived[Index];
    if (std::optional<stream::Node> N = mathOperationOf(I, Library);
        N && N->Opcode == stream::Op::Call)
      return refuse(Reason::FoldedCall, Nest.placeOf(I), {N->Callee});
    auto *Table =
        isa<LoadInst>(I)
            ? dyn_cast<GlobalVariable>(getUnderlyingObject(I.getOperand(0)))
            : nullptr;
    if (!isa<LoadInst>(I) || (Table && Table->hasInitializer() &&
                              !Table->getInitializer()->isNullValue()))
      for (User *U : I.users())
        Derived.insert(cast<Instruction>(U));
  }
  return Error::success();
}

Expected<Iteration> sluice::takeOuterLoop(const PreparedNest &Nest,
                                          CopyAnalyses &Analyses) {
  Function &Old = *Nest.Body;
  Loop &L = **Analyses.get<LoopAnalysis>(Old).begin();
  auto &DT = Analyses.get<DominatorTreeAnalysis>(Old);
  // The code round the loop runs in each iteration too.
  for (Instruction &I : instructions(Old))
    if (!L.contains(&I) &&
        (isa<StoreInst>(I) ||
         (isa<LoadInst>(I) && DT.dominates(L.getHeader(), I.getParent()))))
      return refuse(Reason::TooDeep, Nest.placeOf(I));
  if (!Nest.Code->parent().hasOptNone())
    if (Error E =
            checkMathCalls(Nest, L, Analyses.get<TargetLibraryAnalysis>(Old)))
      return std::move(E);

  Iteration Result;
  Result.Carried = map_to_vector(L.getHeader()->phis(),
                                 [](PHINode &Phi) { return Phi.getType(); });
  ValueToValueMapTy Map;
  Result.Nest =
      copyOf(Nest, Map, iterationArguments(Result.Carried, Old.getContext()));
  followStoresOf(Nest, Result.Nest);
  for (Instruction &I : instructions(Old))
    if (isa<LoadInst>(I) && !L.contains(&I))
      cast<Instruction>(Map[&I])->setMetadata(ReadOnceMetadata,
                                              MDNode::get(I.getContext(), {}));
  auto &Header = cast<BasicBlock>(*Map[L.getHeader()]);
  fenceCounters(*Result.Nest.Body, &Header);
  auto &Latch = cast<BasicBlock>(*Map[L.getLoopLatch()]);
  auto *Test = cast<BranchInst>(Latch.getTerminator());
  IRBuilder<> End(Test), Start(&Header, Header.getFirstInsertionPt());
  auto Output = [&](Argument *Address, Value *V) {
    Result.Nest.Locals.insert(Address);
    End.CreateCall(
        Old.getParent()->getOrInsertFunction(
            OutputFunction, FunctionType::get(End.getVoidTy(), true)),
        {Address, V});
  };
  Argument *IsFirst = Result.Nest.Body->getArg(Old.arg_size()), *Next = IsFirst;
  Value *GoesOn = Test->getCondition();
  Output(Result.Nest.Body->arg_end() - 1,
         Test->getSuccessor(0) == &Header ? GoesOn : End.CreateNot(GoesOn));
  runOnce(Header, Latch, [&](PHINode &Phi, Value *First) {
    Argument *Left = ++Next;
    Output(++Next, Phi.getIncomingValueForBlock(&Latch));
    return Start.CreateSelect(IsFirst, First, Left, Phi.getName());
  });
  Analyses.canonicalizeLoops(*Result.Nest.Body);
  return Result;
}
