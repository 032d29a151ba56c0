// Copies a prepared nest, and cuts the copy down.

#include "Slices.h"
#include "sluice/Extract/Translate.h"
#include "sluice/Support/Diagnostics.h"
#include "sluice/Support/Reasons/Nest.def"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace sluice;

PreparedNest sluice::copyOf(const PreparedNest &Nest, ValueToValueMapTy &Map,
                            ArrayRef<Type *> MoreArguments) {
  Function &Old = *Nest.Body;
  auto Types = to_vector(Old.getFunctionType()->params());
  append_range(Types, MoreArguments);
  PreparedNest Copy = Nest;
  Copy.Body.reset(
      Function::Create(FunctionType::get(Old.getReturnType(), Types, false),
                       Old.getLinkage(), "sluice.nest", Old.getParent()),
      EraseFunction());
  Function &New = *Copy.Body;
  New.copyAttributesFrom(&Old);
  Copy.Locals.clear();
  Copy.Inputs.resize(New.arg_size());
  for (Argument &Parameter : New.args()) {
    unsigned Index = Parameter.getArgNo();
    // What the stub supplies has no value in the host.
    if (Index >= Old.arg_size() || Nest.Inputs[Index] == Old.getArg(Index))
      Copy.Inputs[Index] = &Parameter;
    if (Index >= Old.arg_size())
      continue;
    Map[Old.getArg(Index)] = &Parameter;
    Parameter.setName(Old.getArg(Index)->getName());
    if (Nest.Locals.contains(Old.getArg(Index)))
      Copy.Locals.insert(&Parameter);
  }
  SmallVector<BasicBlock *> Blocks;
  for (BasicBlock &BB : Old) {
    Blocks.push_back(CloneBasicBlock(&BB, Map, "", &New));
    Map[&BB] = Blocks.back();
  }
  remapInstructionsInBlocks(Blocks, Map);
  return Copy;
}

PreparedNest sluice::copyOf(const PreparedNest &Nest) {
  ValueToValueMapTy Map;
  return copyOf(Nest, Map);
}

PreparedNest sluice::withoutLocalArrays(const PreparedNest &Nest) {
  SmallVector<Instruction *> Arrays;
  SmallVector<Type *> Types;
  for (Instruction &I : instructions(*Nest.Body))
    if (isa<AllocaInst>(I)) {
      Arrays.push_back(&I);
      Types.push_back(I.getType());
    }
  if (Arrays.empty())
    return Nest;
  ValueToValueMapTy Map;
  PreparedNest Copy = copyOf(Nest, Map, Types);
  for (auto [Index, Array] : enumerate(Arrays)) {
    Argument *Address = Copy.Body->getArg(Nest.Body->arg_size() + Index);
    auto *Own = cast<Instruction>(Map[Array]);
    Copy.Temporaries.insert(Address->getArgNo());
    Address->takeName(Own);
    Own->replaceAllUsesWith(Address);
    Own->eraseFromParent();
  }
  for (Instruction &I : make_early_inc_range(instructions(*Copy.Body)))
    if (boundsLifetime(I)) {
      if (!I.use_empty())
        I.replaceAllUsesWith(PoisonValue::get(I.getType()));
      I.eraseFromParent();
    }
  return Copy;
}

Error sluice::checkLoopForms(const PreparedNest &Nest, CopyAnalyses &Analyses) {
  Function &Body = *Nest.Body;
  LoopInfo &Loops = Analyses.get<LoopAnalysis>(Body);
  ReversePostOrderTraversal<Function *> Order(&Body);
  if (containsIrreducibleCFG<const BasicBlock *>(Order, Loops))
    return refuse(Reason::UnknownTripCount, Nest.Code->Where);
  if (Loops.empty())
    return refuse(Reason::NoLoop, Nest.Code->Where);
  for (Loop *L : Loops.getLoopsInPreorder()) {
    if (!L->isLoopSimplifyForm())
      return refuse(Reason::UnknownTripCount, Nest.Code->Where);
    Instruction *Test = L->getLoopLatch()->getTerminator();
    if (L->getExitingBlock() != L->getLoopLatch() || !isa<BranchInst>(Test))
      return refuse(Reason::EarlyExit, Nest.placeOf(*Test));
  }
  if (count_if(instructions(Body),
               IsaPred<ReturnInst, UnreachableInst, ResumeInst>) != 1)
    return refuse(Reason::EarlyExit, Nest.Code->Where);
  return Error::success();
}

unsigned sluice::depthOf(const LoopInfo &Loops) {
  unsigned Depth = 0;
  for (Loop *L : Loops.getLoopsInPreorder())
    Depth = std::max(Depth, L->getLoopDepth());
  return Depth;
}

SmallVector<Loop *, 4> sluice::chainOf(Loop *L) {
  SmallVector<Loop *, 4> Chain;
  for (; L; L = L->getParentLoop())
    Chain.insert(Chain.begin(), L);
  return Chain;
}

unsigned sluice::numSharedLoops(Loop *A, Loop *B) {
  while (A && !A->contains(B))
    A = A->getParentLoop();
  return A ? A->getLoopDepth() : 0;
}

SmallVector<std::pair<BranchInst *, bool>>
sluice::branchesInto(Loop &L, CopyAnalyses &Analyses) {
  Function &Body = *L.getHeader()->getParent();
  auto &DT = Analyses.get<DominatorTreeAnalysis>(Body);
  auto &Loops = Analyses.get<LoopAnalysis>(Body);
  SmallVector<std::pair<BranchInst *, bool>> Result;
  for (DomTreeNode *Above = DT[L.getLoopPreheader()];
       Above &&
       (L.isOutermost() || L.getParentLoop()->contains(Above->getBlock()));
       Above = Above->getIDom()) {
    auto *Branch = dyn_cast<BranchInst>(Above->getBlock()->getTerminator());
    if (!Branch || !Branch->isConditional() ||
        Loops.getLoopFor(Above->getBlock()) != L.getParentLoop())
      continue;
    for (unsigned Side = 0; Side < 2; ++Side)
      if (DT.dominates(
              BasicBlockEdge(Branch->getParent(), Branch->getSuccessor(Side)),
              L.getHeader()))
        Result.insert(Result.begin(), {Branch, Side == 0});
  }
  return Result;
}

void sluice::runOnce(BasicBlock &Header, BasicBlock &Latch,
                     function_ref<Value *(PHINode &, Value *)> ValueOf) {
  // One phi may be the next value of another, so all are found first.
  SmallVector<std::pair<PHINode *, Value *>> Values;
  for (PHINode &Phi : Header.phis())
    Values.emplace_back(
        &Phi,
        ValueOf(Phi, Phi.getIncomingValue(Phi.getIncomingBlock(0) == &Latch)));
  for (auto [Phi, New] : Values) {
    Phi->replaceAllUsesWith(New);
    Phi->eraseFromParent();
  }
  Instruction *Test = Latch.getTerminator();
  ReplaceInstWithInst(Test, BranchInst::Create(Test->getSuccessor(
                                Test->getSuccessor(0) == &Header)));
}

/// On a call that may set errno, which another copy of it sees to.
static constexpr StringLiteral DroppedMetadata = "sluice.dropped";

bool sluice::isEffect(const Instruction &I) {
  return I.mayWriteToMemory() && !I.hasMetadata(DroppedMetadata) &&
         !isCallTo(I, OutputFunction) && !isCallTo(I, RequireFunction);
}

void sluice::followStoresOf(const PreparedNest &Whole, PreparedNest &Nest) {
  auto Follow = [&](const Value *Stored) {
    (Stored->getType()->isFloatingPointTy() ? Nest.FollowsRealStores
                                            : Nest.FollowsIntegerStores) = true;
  };
  for (const Instruction &I : instructions(*Whole.Body))
    if (isa<StoreInst>(I))
      Follow(I.getOperand(0));
    else if (isCallTo(I, OutputFunction) &&
             !Whole.Locals.contains(I.getOperand(0)))
      Follow(I.getOperand(1));
}

SmallPtrSet<Value *, 32> sluice::findDependents(ArrayRef<Instruction *> Seeds,
                                                const DominatorTree &DT) {
  SmallSetVector<Instruction *, 32> Found(Seeds.begin(), Seeds.end());
  for (unsigned Index = 0; Index < Found.size(); ++Index) {
    Instruction *I = Found[Index];
    for (User *U : I->users())
      Found.insert(cast<Instruction>(U));
    if (I->isTerminator())
      for (DomTreeNode *Below : DT[I->getParent()]->children())
        Found.insert_range(make_pointer_range(Below->getBlock()->phis()));
  }
  return {Found.begin(), Found.end()};
}

void sluice::fenceFactors(Function &Body,
                          const SmallPtrSetImpl<Value *> &Fixed) {
  for (Instruction &I : instructions(Body))
    if (isMultiplyAdd(I))
      for (Use &Factor : make_range(I.op_begin(), I.op_begin() + 2))
        if (Fixed.contains(Factor))
          Factor = IRBuilder<>(&I).CreateArithmeticFence(Factor, I.getType());
}

void sluice::fenceCounters(Function &Body, ArrayRef<BasicBlock *> Headers) {
  SmallVector<Instruction *> Counters;
  for (BasicBlock *Header : Headers)
    append_range(Counters, make_pointer_range(Header->phis()));
  fenceFactors(Body, findDependents(Counters, DominatorTree(Body)));
}

void sluice::dropEffect(Instruction &I) {
  if (I.use_empty())
    I.eraseFromParent();
  else
    I.setMetadata(DroppedMetadata, MDNode::get(I.getContext(), {}));
}

static bool isDead(const Loop &L) {
  return L.getExitBlock()->phis().empty() &&
         none_of(L.blocks(), [](BasicBlock *BB) {
           return any_of(*BB,
                         [](Instruction &I) { return I.mayWriteToMemory(); });
         });
}

/// Dropped calls seem to have no effect meanwhile, so that the unused ones go.
static void removeDeadValues(Function &Body, CopyAnalyses &Analyses) {
  SmallVector<std::pair<WeakVH, AttributeList>> Calls;
  for (Instruction &I : instructions(Body))
    if (auto *Call = dyn_cast<CallInst>(&I);
        Call && I.hasMetadata(DroppedMetadata)) {
      Calls.emplace_back(Call, Call->getAttributes());
      Call->setDoesNotAccessMemory();
      Call->addFnAttr(Attribute::WillReturn);
      Call->setDoesNotThrow();
    }
  Analyses.removeDeadBranches(Body);
  for (auto &[Call, Attributes] : Calls)
    if (Call)
      cast<CallInst>(Call)->setAttributes(Attributes);
}

void sluice::removeDeadCode(Function &Body, CopyAnalyses &Analyses) {
  for (bool Changed = true; std::exchange(Changed, false);) {
    removeDeadValues(Body, Analyses);
    Analyses.canonicalizeLoops(Body);
    auto &Loops = Analyses.get<LoopAnalysis>(Body);
    SmallVector<Loop *, 4> Preorder = Loops.getLoopsInPreorder();
    for (Loop *L : reverse(Preorder))
      if (isDead(*L)) {
        deleteDeadLoop(L, &Analyses.get<DominatorTreeAnalysis>(Body), nullptr,
                       &Loops);
        Changed = true;
      }
  }
}
