// Makes an ordered kernel of a loop of one block. An address that moves by a
// fixed stride is a stream, and any other an offset into a table. The runtime's
// guards keep different streams and tables apart, as they do for a nest.

#include "LoopStatements.h"
#include "HostLoops.h"
#include "Statement.h"
#include "sluice/Extract/Translate.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;
using namespace sluice;
using stream::NodeId;
using stream::Op;

static constexpr unsigned MaxInstructions = 200, MaxLoops = 16;

namespace {
class LoopTranslator {
public:
  LoopTranslator(Loop &L, ScalarEvolution &SE)
      : L(L), SE(SE), Expander(SE, "loop", /*PreserveLCSSA=*/false),
        Nodes(S.Kernel) {}

  /// Finds what the stores need. Returns false unless a kernel can do that.
  bool match();
  /// Also computes the kernel's arguments, in the preheader.
  Statement translate();

private:
  Instruction *before() const { return L.getLoopPreheader()->getTerminator(); }
  /// The first value and the step, if the host can compute those; else nulls.
  std::pair<const SCEV *, const SCEV *> progressionOf(Value *V);
  bool need(Value *V, bool IsIndex);
  bool needAddress(Value *Address);
  Value *expand(const SCEV *Of) {
    return Expander.expandCodeFor(Of, Of->getType(), before());
  }
  NodeId valueOf(Value *V);
  NodeId counterOf(PHINode &Phi);
  unsigned streamAt(Value *Address, stream::Type Element);
  std::pair<unsigned, NodeId> entryAt(Value *Address);
  NodeId access(Instruction &I);

  Loop &L;
  ScalarEvolution &SE;
  SCEVExpander Expander;
  /// Each with whether it is needed for an index.
  DenseSet<std::pair<Instruction *, unsigned>> Needed;
  Statement S;
  stream::NodeBuilder Nodes;
  DenseMap<Value *, NodeId> Values;
  DenseMap<std::pair<const SCEV *, unsigned>, unsigned> Streams;
};
} // namespace

std::pair<const SCEV *, const SCEV *> LoopTranslator::progressionOf(Value *V) {
  if (!SE.isSCEVable(V->getType()))
    return {};
  const SCEV *First = SE.getSCEV(V);
  const SCEV *Step = SE.getZero(SE.getEffectiveSCEVType(V->getType()));
  if (auto *Moving = dyn_cast<SCEVAddRecExpr>(First);
      Moving && Moving->getLoop() == &L) {
    First = Moving->getStart();
    Step = Moving->getStepRecurrence(SE);
  }
  for (const SCEV *Part : {First, Step})
    if (!SE.isLoopInvariant(Part, &L) ||
        !Expander.isSafeToExpandAt(Part, before()))
      return {};
  return {First, Step};
}

bool LoopTranslator::need(Value *V, bool IsIndex) {
  if (!streamTypeOf(V->getType()))
    return false;
  auto *I = dyn_cast<Instruction>(V);
  if (L.isLoopInvariant(V) || !Needed.insert({I, IsIndex}).second)
    return true;
  if (isa<PHINode>(I))
    return progressionOf(I).first;
  // An inspector cannot follow an index that is itself gathered.
  if (auto *Load = dyn_cast<LoadInst>(I)) {
    return !I->getType()->isIntegerTy(1) &&
           (!IsIndex || progressionOf(Load->getPointerOperand()).first) &&
           needAddress(Load->getPointerOperand());
  }
  auto *Call = dyn_cast<CallInst>(I);
  return isArithmetic(*I) && !I->isIntDivRem() &&
         all_of(Call ? Call->args() : I->operands(),
                [&](Value *Operand) { return need(Operand, IsIndex); });
}

bool LoopTranslator::needAddress(Value *Address) {
  if (Address->getType()->getPointerAddressSpace() || !isElement(Address))
    return false;
  if (progressionOf(Address).first)
    return true;
  while (!L.isLoopInvariant(Address)) {
    auto *Entry = dyn_cast<GetElementPtrInst>(Address);
    if (!Entry || Entry->getSourceElementType()->isScalableTy() ||
        !all_of(Entry->indices(), [&](Value *I) { return need(I, true); }))
      return false;
    Address = Entry->getPointerOperand();
  }
  return true;
}

bool LoopTranslator::match() {
  const SCEV *Repeats = SE.getBackedgeTakenCount(&L);
  if (isa<SCEVCouldNotCompute>(Repeats) ||
      SE.getTypeSizeInBits(Repeats->getType()) > 64 ||
      !Expander.isSafeToExpandAt(Repeats, before()))
    return false;
  for (Instruction &I : *L.getHeader()) {
    if (I.isVolatile() || I.isAtomic() || any_of(I.users(), [&](User *By) {
          return !L.contains(cast<Instruction>(By));
        }))
      return false;
    if (auto *Store = dyn_cast<StoreInst>(&I)) {
      Needed.insert({Store, false});
      if (Store->getValueOperand()->getType()->isIntegerTy(1) ||
          !need(Store->getValueOperand(), false) ||
          !needAddress(Store->getPointerOperand()))
        return false;
    } else if (I.mayHaveSideEffects() &&
               !isa<AssumeInst, NoAliasScopeDeclInst>(I)) {
      return false;
    }
  }
  return !Needed.empty();
}

NodeId LoopTranslator::valueOf(Value *V) {
  auto Found = Values.find(V);
  return Found == Values.end() ? S.addInput(Nodes, *V) : Found->second;
}

NodeId LoopTranslator::counterOf(PHINode &Phi) {
  auto [First, Step] = progressionOf(&Phi);
  const stream::Type Ty = *streamTypeOf(Phi.getType());
  NodeId Counter =
      Nodes.make(Op::Counter, stream::Type::I64, {}, stream::InnerDim);
  if (Ty != stream::Type::I64)
    Counter = Nodes.make(Op::Trunc, Ty, Counter);
  Counter = Nodes.make(Op::Mul, Ty, {Counter, valueOf(expand(Step))});
  return Nodes.make(Op::Add, Ty, {Counter, valueOf(expand(First))});
}

unsigned LoopTranslator::streamAt(Value *Address, stream::Type Element) {
  auto [Found, IsNew] = Streams.try_emplace(
      {SE.getSCEV(Address), unsigned(Element)}, Streams.size());
  if (IsNew) {
    auto [First, Step] = progressionOf(Address);
    std::optional<int64_t> Stride;
    if (auto *Fixed = dyn_cast<SCEVConstant>(Step))
      Stride = Fixed->getAPInt().getSExtValue();
    S.Kernel.Streams.push_back(
        {streamName(getUnderlyingObject(Address)->getName(), "cell"),
         Element,
         {0, 0, Stride}});
    S.Addresses.push_back(expand(First));
    S.Strides.push_back(expand(Step));
  }
  return Found->second;
}

/// The table, and the offset into it.
std::pair<unsigned, NodeId> LoopTranslator::entryAt(Value *Address) {
  constexpr stream::Type Word = stream::Type::I64;
  SmallMapVector<Value *, APInt, 4> Terms;
  APInt Fixed(64, 0);
  while (!L.isLoopInvariant(Address)) {
    auto *Entry = cast<GetElementPtrInst>(Address);
    Entry->collectOffset(Entry->getDataLayout(), 64, Terms, Fixed);
    Address = Entry->getPointerOperand();
  }
  NodeId Offset = Nodes.constant(Word, Fixed.getZExtValue());
  for (const auto &[Index, Scale] : Terms) {
    NodeId Term = valueOf(Index);
    if (Nodes[Term].Ty != Word)
      Term = Nodes.make(Op::SExt, Word, Term);
    Term = Nodes.make(Op::Mul, Word,
                      {Term, Nodes.constant(Word, Scale.getZExtValue())});
    Offset = Nodes.make(Op::Add, Word, {Offset, Term});
  }
  const unsigned Table = find(S.Tables, Address) - S.Tables.begin();
  if (Table == S.Tables.size()) {
    S.Tables.push_back(Address);
    S.Kernel.Tables.push_back({streamName(Address->getName(), "grid")});
  }
  return {Table, Offset};
}

NodeId LoopTranslator::access(Instruction &I) {
  Value *Address = getLoadStorePointerOperand(&I);
  const stream::Type Element = *streamTypeOf(getLoadStoreType(&I));
  const bool Writes = isa<StoreInst>(I);
  SmallVector<NodeId, 2> Operands;
  if (Writes)
    Operands.push_back(valueOf(I.getOperand(0)));
  if (progressionOf(Address).first)
    return Nodes.make(Writes ? Op::Store : Op::Load, Element, Operands,
                      streamAt(Address, Element));
  auto [Table, Offset] = entryAt(Address);
  Operands.insert(Operands.begin(), Offset);
  return Nodes.make(Writes ? Op::Scatter : Op::Gather, Element, Operands,
                    Table);
}

Statement LoopTranslator::translate() {
  S.Kernel.Rank = S.Kernel.SafeWidth = 1;
  S.Kernel.Ordered = true;
  for (Instruction &I : *L.getHeader()) {
    if (!Needed.contains({&I, false}) && !Needed.contains({&I, true}))
      continue;
    S.Code.push_back(&I);
    NodeId Result;
    if (auto *Phi = dyn_cast<PHINode>(&I)) {
      Result = counterOf(*Phi);
    } else if (isa<LoadInst, StoreInst>(I)) {
      Result = access(I);
    } else {
      auto *Call = dyn_cast<CallInst>(&I);
      SmallVector<NodeId, 3> Operands;
      for (Value *Operand : Call ? Call->args() : I.operands())
        Operands.push_back(valueOf(Operand));
      Result = translateArithmetic(Nodes, I, Operands, *I.getFunction());
    }
    Values[&I] = Result;
  }
  Type *Word = Type::getInt64Ty(before()->getContext());
  S.Count = expand(
      SE.getAddExpr(SE.getNoopOrZeroExtend(SE.getBackedgeTakenCount(&L), Word),
                    SE.getOne(Word)));
  return S;
}

void sluice::offerLoops(Function &F, TargetLibraryInfo Library,
                        const Options &Opts,
                        function_ref<bool(const Loop &)> MayWait) {
  DominatorTree DT(F);
  LoopInfo Loops(DT);
  AssumptionCache Assumptions(F);
  ScalarEvolution SE(F, Library, Assumptions, DT, Loops);
  SmallVector<std::pair<Loop *, Statement>, 0> Found;
  for (Loop *L : Loops.getLoopsInPreorder()) {
    if (Found.size() == MaxLoops || L->getNumBlocks() != 1 ||
        L->getHeader()->size() > MaxInstructions || !L->getExitBlock() ||
        !isa<BranchInst>(L->getHeader()->getTerminator()) || !MayWait(*L) ||
        !ensurePreheader(*L, Loops, DT))
      continue;
    if (LoopTranslator Each(*L, SE); Each.match())
      if (Statement S = Each.translate(); S.finish())
        Found.emplace_back(L, std::move(S));
  }

  for (auto &[L, S] : Found) {
    // The loop's values stay inside it, so an exit's phis need no change.
    BasicBlock *Header = L->getHeader();
    BasicBlock *Exit = L->getExitBlock(), *Before = L->getLoopPreheader();
    auto *After = BasicBlock::Create(F.getContext(), "after", &F, Exit);
    BranchInst::Create(Exit, After);
    Header->getTerminator()->replaceSuccessorWith(Exit, After);
    Exit->replacePhiUsesWith(Header, After);
    BasicBlock *Original = Before->splitBasicBlock(Before->getTerminator());
    Before->getTerminator()->eraseFromParent();
    IRBuilder<> B(Before);
    B.SetCurrentDebugLocation(S.Code.back()->getDebugLoc());
    S.offer(B, nullptr, Original, After, Opts);
  }
}
