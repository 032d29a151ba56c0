// Values that one iteration leaves to the next, or to the host.

#include "Body.h"
#include "Names.h"
#include "sluice/Extract/Translate.h"
#include "sluice/Support/Reasons/Nest.def"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;
using namespace sluice;
using stream::NodeId;
using stream::Op;

unsigned BodyBuilder::addAccumulator(Value &Source, Value *First) {
  Out.FirstValues.push_back(First);
  Out.Kernel.Accumulators.push_back(
      {streamName(nameOfCarried(Source), "carried"),
       *streamTypeOf(Source.getType())});
  return Out.FirstValues.size() - 1;
}

static Value *firstOf(PHINode &Phi, const Loop &L) {
  return Phi.getIncomingValueForBlock(L.getLoopPreheader());
}

static Value *nextOf(PHINode &Phi, const Loop &L) {
  return Phi.getIncomingValueForBlock(L.getLoopLatch());
}

/// The phi through which V leaves L, if that is V's only way out.
static PHINode *exitPhiOf(Value *V, const Loop &L) {
  PHINode *Found = nullptr;
  for (PHINode &Phi : L.getExitBlock()->phis())
    if (Phi.getIncomingValue(0) == V) {
      if (Found)
        return nullptr;
      Found = &Phi;
    }
  return Found;
}

/// Result, and all that is computed from it. Empty unless that is only outputs,
/// which the stub could compute after the launch, as in `norm = sqrt(sum / n)`.
static SmallSetVector<Value *, 4> findEpilogue(PHINode &Result, Stub &Host) {
  SmallSetVector<Value *, 4> Found;
  Found.insert(&Result);
  for (unsigned Index = 0; Index < Found.size(); ++Index)
    for (User *U : Found[Index]->users())
      if (!isCallTo(*U, OutputFunction))
        Found.insert(U);
  for (Value *V : drop_begin(Found)) {
    auto *I = cast<Instruction>(V);
    if (!Host.alwaysRuns(*I->getParent()) || I->mayReadOrWriteMemory() ||
        !streamTypeOf(I->getType()) || isMultiplyAdd(*I) ||
        (isa<PHINode>(I) ? I->getNumOperands() != 1
                         : !isSafeToSpeculativelyExecute(I)) ||
        !all_of(I->operand_values(), [&](Value *Operand) {
          return Found.contains(Operand) || Host.isInvariant(Operand);
        }))
      return {};
  }
  return Found;
}

void BodyBuilder::findChain(PHINode &Outermost) {
  auto &DT = Analyses.get<DominatorTreeAnalysis>(*Nest.Body);
  const Loop *L = Model.Dims[Model.FirstDim].L;
  Value *First = firstOf(Outermost, *L);
  if (!streamTypeOf(Outermost.getType()) || !Host.isInvariant(First) ||
      !Model.formOf(&Outermost).empty())
    return;
  PHINode *Result = exitPhiOf(nextOf(Outermost, *L), *L);
  if (Result && findEpilogue(*Result, Host).empty())
    return;

  // Each outer phi only starts the next one, and takes its result or skips it.
  SmallPtrSet<Value *, 8> Chain = {Result};
  SmallVector<PHINode *> Links;
  PHINode *Phi = &Outermost;
  for (; !L->isInnermost(); L = L->getSubLoops()[0]) {
    const Loop *Inner = L->getSubLoops()[0];
    auto Phis = Inner->getHeader()->phis();
    auto Started =
        find_if(Phis, [&](PHINode &P) { return firstOf(P, *Inner) == Phi; });
    PHINode *Left = Started == Phis.end()
                        ? nullptr
                        : exitPhiOf(nextOf(*Started, *Inner), *Inner);
    SmallPtrSet<BasicBlock *, 1> NextIteration = {L->getLoopLatch()};
    Links.push_back(Phi);
    for (Value *Back = nextOf(*Phi, *L); Left && Back != Left;) {
      auto *Merge = dyn_cast<PHINode>(Back);
      if (!Merge || Loops.isLoopHeader(Merge->getParent()))
        return;
      Links.push_back(Merge);
      Back = nullptr;
      for (auto [From, Incoming] :
           zip(Merge->blocks(), Merge->incoming_values())) {
        bool HasRun = DT.dominates(Inner->getHeader(), From);
        if (HasRun ? Back && Back != Incoming
                   : Incoming != Phi ||
                         isPotentiallyReachable(Inner->getExitBlock(), From,
                                                &NextIteration))
          return;
        Back = HasRun ? Incoming.get() : Back;
      }
      if (!Back)
        return;
    }
    if (!Left)
      return;
    Links.push_back(Left);
    Chain.insert(Phi = &*Started);
  }
  Chain.insert_range(Links);
  for (PHINode *Link : Links)
    if (!all_of(Link->users(), [&](User *U) { return Chain.contains(U); }))
      return;

  unsigned Index = addAccumulator(*Phi, Host.hoist(First));
  Values[Phi] =
      Nodes.make(Op::Current, *streamTypeOf(Phi->getType()), {}, Index);
  Open.push_back({Phi, Index, true});
  if (Result)
    Results[Result] = Index;
}

NodeId BodyBuilder::ofCarried(PHINode &Phi) {
  stream::Type Ty = *streamTypeOf(Phi.getType());
  const Loop &L = *Loops.getLoopFor(Phi.getParent());
  Value *First = firstOf(Phi, L);
  if (Form Counter = Model.formOf(&Phi); Counter.size() == 1) {
    Model.rely(Counter[0]);
    NodeId Wide = ofPolynomial(Counter[0].Value);
    return Ty == stream::Type::I64 ? Wide : Nodes.make(Op::Trunc, Ty, {Wide});
  }
  if (Model.Sparse && L.isInnermost())
    return fail(Reason::NonRectangular, Phi);
  unsigned Index = addAccumulator(Phi, Constant::getNullValue(Phi.getType()));
  Open.push_back({&Phi, Index, false});
  NodeId Starts = atEnd(Model.dimensionOf(&L), false), Start = valueOf(First);
  return Nodes.select(Starts, Start, Nodes.make(Op::Current, Ty, {}, Index));
}

void BodyBuilder::addOutput(CallInst &Output) {
  Value *V = Output.getArgOperand(1);
  Stub::Output Result = Host.outputOf(Output);
  auto Feeds = [&](const auto &Known) {
    return findEpilogue(*cast<PHINode>(Known.first), Host).contains(V);
  };
  Form Final = Host.isInvariant(V) ? Form() : Model.formOf(V);
  if (Host.isInvariant(V)) {
    Result.Value = Host.hoist(V);
  } else if (Final.size() == 1 && Final[0].Value.isInvariant()) {
    Model.rely(Final[0]);
    Value *Word = Host.evaluate(Final[0].Value);
    Result.Value = V->getType()->isPointerTy()
                       ? Host.B.CreateIntToPtr(Word, V->getType())
                       : Host.B.CreateTrunc(Word, V->getType());
  } else if (auto Known = Results.find(V); Known != Results.end()) {
    Result.Accumulator = Known->second;
  } else if (auto Source = find_if(Results, Feeds); Source != Results.end()) {
    Result.Accumulator = Source->second;
    Result.Reduced = Source->first;
    Result.Derived = V;
    for (Value *Step :
         drop_begin(findEpilogue(*cast<PHINode>(Source->first), Host)))
      for (Value *Operand : cast<User>(Step)->operands())
        if (Host.isInvariant(Operand))
          Host.hoist(Operand);
  } else if (streamTypeOf(V->getType())) {
    // The value of the last iteration.
    NodeId Last = valueOf(V);
    Result.Accumulator =
        addAccumulator(*V, Constant::getNullValue(V->getType()));
    stream::Accumulator &Added = Out.Kernel.Accumulators.back();
    Added.Name = streamName(Nest.nameOf(Output.getArgOperand(0)), "last");
    Added.Next = Last;
  } else {
    fail(Reason::UnsupportedType,
         isa<Instruction>(V) ? *cast<Instruction>(V) : Output,
         {describeType(*V->getType())});
  }
  Out.Outputs.push_back(Result);
}

void BodyBuilder::closeAccumulators() {
  for (unsigned I = 0; I < Open.size() && !Failure; ++I) {
    auto [Phi, Index, IsChain] = Open[I];
    const Loop &L = *Loops.getLoopFor(Phi->getParent());
    NodeId Advances = IsChain
                          ? reaches(L.getHeader(), &Nest.Body->getEntryBlock())
                          : atEnd(Model.dimensionOf(&L) + 1, true);
    if (!IsChain)
      Advances = Nodes.both(Advances, isWithin(L));
    NodeId Next = valueOf(nextOf(*Phi, L));
    Next = Nodes.select(Advances, Next, valueOf(Phi));
    Out.Kernel.Accumulators[Index].Next = Next;
  }
}
