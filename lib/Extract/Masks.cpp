// Control flow as masks.

#include "Body.h"
#include "sluice/Extract/Translate.h"
#include "sluice/Support/Reasons/Nest.def"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;
using namespace sluice;
using stream::InnerDim;
using stream::NodeId;
using stream::NumDims;
using stream::Op;

NodeId BodyBuilder::ofSubdomain(Subdomain Where) {
  NodeId Result = Nodes.truth(true);
  for (unsigned Index = 0; Index < Model.Cuts.size(); ++Index) {
    auto Past = [&] {
      return Nodes.make(Op::Past, stream::Type::I1, {}, Index);
    };
    if (Where.Passed >> Index & 1)
      Result = Nodes.both(Result, Past());
    if (Where.Ahead >> Index & 1)
      Result = Nodes.both(Result, Nodes.negate(Past()));
  }
  return Result;
}

NodeId BodyBuilder::ofCondition(const Form &Condition) {
  NodeId Result = Nodes.truth(false);
  for (const Piece &P : Condition) {
    Model.rely(P);
    if (P.Value != 0)
      Result = Nodes.either(Result, ofSubdomain(P.Where));
  }
  return Result;
}

std::optional<NodeId> BodyBuilder::asCuts(ICmpInst &Test) {
  if (auto Known = Model.Implied.find(&Test); Known != Model.Implied.end())
    return Nodes.truth(Known->second);
  Form Condition = Model.formOf(&Test);
  // Away from the edges, a cut is not worth a claim that might fail.
  bool IsWanted = Test.hasMetadata(CutMetadata);
  for (const Piece &P : Condition)
    for (auto [Index, T] : enumerate(Model.Cuts))
      if ((P.Where.Passed | P.Where.Ahead) >> Index & 1 &&
          T.Cut.Near == stream::Cut::Unknown && !P.Claims.empty() && !IsWanted)
        return std::nullopt;
  return Condition.empty() ? std::nullopt
                           : std::optional(ofCondition(Condition));
}

NodeId BodyBuilder::takes(BasicBlock *From, BasicBlock *To, BasicBlock *Root) {
  Instruction *Last = From->getTerminator();
  NodeId Chosen = Nodes.truth(false);
  if (From->getUniqueSuccessor()) {
    Chosen = Nodes.truth(true);
  } else if (auto *Branch = dyn_cast<BranchInst>(Last)) {
    NodeId Condition = valueOf(Branch->getCondition());
    Chosen =
        Branch->getSuccessor(0) == To ? Condition : Nodes.negate(Condition);
  } else if (auto *Switch = dyn_cast<SwitchInst>(Last);
             Switch && streamTypeOf(Switch->getCondition()->getType())) {
    bool IsDefault = Switch->getDefaultDest() == To;
    for (auto Case : Switch->cases())
      if ((Case.getCaseSuccessor() == To) != IsDefault)
        Chosen =
            Nodes.either(Chosen, Nodes.compare(CmpInst::ICMP_EQ,
                                               valueOf(Switch->getCondition()),
                                               valueOf(Case.getCaseValue())));
    Chosen = IsDefault ? Nodes.negate(Chosen) : Chosen;
  } else {
    fail(Reason::UnsupportedOperation, *Last, {Last->getOpcodeName()});
  }
  return Nodes.both(reaches(From, Root), Chosen);
}

NodeId BodyBuilder::reaches(BasicBlock *BB, BasicBlock *Root) {
  if (BB == Root)
    return Nodes.truth(true);
  if (auto Known = Reached.find({BB, Root}); Known != Reached.end())
    return Known->second;
  BasicBlock *Above = Analyses.get<DominatorTreeAnalysis>(*Nest.Body)[BB]
                          ->getIDom()
                          ->getBlock();
  Loop *Around = Loops.getLoopFor(BB), *Left = Loops.getLoopFor(Above);
  NodeId Result = Nodes.truth(false);
  if (Left && !Left->contains(BB) && !Left->contains(Root)) {
    Result = reaches(Left->getLoopPreheader(), Root);
  } else if (Analyses.get<PostDominatorTreeAnalysis>(*Nest.Body)
                 .dominates(BB, Above)) {
    Result = reaches(Above, Root);
  } else {
    for (BasicBlock *From : predecessors(BB))
      Result = Nodes.either(Result, takes(From, BB, Above));
    Result = Nodes.both(reaches(Above, Root), Result);
  }

  if (Model.Sparse && Around == Model.Dims[InnerDim].L &&
      BB == Around->getHeader()) {
    NodeId Start = valueOf(Model.Sparse->Start);
    stream::Type Ty = Nodes[Start].Ty;
    NodeId Counter = valueOf(Model.Sparse->Counter),
           Zero = Nodes.constant(Ty, 0);
    NodeId Phase = Nodes.make(Op::URem, Ty,
                              {Nodes.make(Op::Sub, Ty, {Counter, Start}),
                               Nodes.constant(Ty, Model.Sparse->Step)});
    Result = Nodes.both(
        Result, Nodes.both(Nodes.compare(CmpInst::ICMP_SGE, Counter, Start),
                           Nodes.compare(CmpInst::ICMP_EQ, Phase, Zero)));
  }
  if (Around && BB == Around->getHeader())
    Result = Nodes.both(Result, isWithin(*Around));
  return Reached[{BB, Root}] = Result;
}

NodeId BodyBuilder::isWithin(const Loop &L) {
  NodeId Result = Nodes.truth(true);
  if (const std::optional<Slant> &S = Model.Dims[Model.dimensionOf(&L)].Slanted)
    for (const Polynomial &Limit : S->Limits)
      Result = Nodes.both(Result,
                          Nodes.compare(CmpInst::ICMP_SLT, ofPolynomial(Limit),
                                        Nodes.constant(stream::Type::I64, 0)));
  return Result;
}

/// The last iteration of the box may be past the loop's own. An accumulator has
/// then kept the value.
NodeId BodyBuilder::ofLastValue(PHINode &Exit, const Loop &Slanted) {
  Value *Left = Exit.getIncomingValue(0);
  if (Form Last = Model.formOf(&Exit); Last.size() == 1) {
    Model.rely(Last[0]);
    NodeId Wide = ofPolynomial(Last[0].Value);
    stream::Type Ty = *streamTypeOf(Exit.getType());
    return Ty == stream::Type::I64 ? Wide : Nodes.make(Op::Trunc, Ty, {Wide});
  }
  for (PHINode &Phi : Slanted.getHeader()->phis())
    if (Phi.getIncomingValueForBlock(Slanted.getLoopLatch()) == Left &&
        Model.formOf(&Phi).size() != 1) {
      NodeId Runs = isWithin(Slanted), Next = valueOf(Left);
      return Nodes.select(Runs, Next, valueOf(&Phi));
    }
  return fail(Reason::NonRectangular, *Slanted.getLoopLatch()->getTerminator());
}

NodeId BodyBuilder::atEnd(unsigned Dim, bool Last) {
  NodeId Result = Nodes.truth(true);
  for (; Dim < NumDims; ++Dim) {
    const Dimension &D = Model.Dims[Dim];
    Form Past = Model.past(Dim, Last ? *D.Hi - 1 : D.Lo + 1);
    if (Past.empty())
      fail(Reason::TooLarge, D.L->getHeader()->front(),
           {std::to_string(stream::MaxCuts) + " conditions on its counters"});
    NodeId Is = ofCondition(Past);
    Result = Nodes.both(Result, Last ? Is : Nodes.negate(Is));
  }
  return Result;
}

unsigned BodyBuilder::dimensionBelow(const BasicBlock *BB) const {
  return Model.FirstDim + Loops.getLoopDepth(BB);
}

/// For an instruction before an inner loop: whether anything but the start of
/// that loop, and effects before it, depends on it.
bool BodyBuilder::outlivesFirstIteration(Instruction &I) const {
  Loop *Inner = Model.Dims[dimensionBelow(I.getParent())].L;
  SmallSetVector<Instruction *, 8> Users;
  Users.insert(&I);
  for (unsigned Index = 0; Index < Users.size(); ++Index)
    for (Use &U : Users[Index]->uses()) {
      auto *Next = cast<Instruction>(U.getUser());
      auto *Phi = dyn_cast<PHINode>(Next);
      if (Phi && Phi->getIncomingBlock(U) == Inner->getLoopPreheader())
        continue;
      if (Next->isTerminator() ||
          (Phi && Loops.isLoopHeader(Next->getParent())))
        return true;
      if (Position.lookup(Next->getParent()) >=
          Position.lookup(Inner->getHeader()))
        return true;
      Users.insert(Next);
    }
  return false;
}

NodeId BodyBuilder::maskOf(Instruction &I) {
  BasicBlock *BB = I.getParent();
  NodeId Mask = reaches(BB, &Nest.Body->getEntryBlock());
  unsigned Dim = dimensionBelow(BB);
  if (Dim == NumDims)
    return Mask;
  bool IsAfter =
      Position.lookup(BB) > Position.lookup(Model.Dims[Dim].L->getHeader());
  if (!IsAfter && outlivesFirstIteration(I))
    return Mask;
  return Nodes.both(Mask, atEnd(Dim, IsAfter));
}

NodeId BodyBuilder::ofPremise(const Premise &If) {
  if (If.Kind == Premise::OnHost)
    return ofInvariant(If.Subject, "is_neighbour");
  if (If.Kind == Premise::Arrives) {
    BasicBlock *BB = cast<PHINode>(If.Subject)->getParent();
    auto &DT = Analyses.get<DominatorTreeAnalysis>(*Nest.Body);
    return takes(If.From, BB, DT[BB]->getIDom()->getBlock());
  }
  NodeId Condition = valueOf(If.Subject);
  return If.Kind == Premise::Holds ? Condition : Nodes.negate(Condition);
}

NodeId BodyBuilder::ofPremises(ArrayRef<Premise> Given) {
  NodeId Result = Nodes.truth(true);
  for (const Premise &If : Given)
    Result = Nodes.both(Result, ofPremise(If));
  return Result;
}

NodeId BodyBuilder::ofMerge(PHINode &Phi) {
  BasicBlock *BB = Phi.getParent();
  // A lattice's last iteration may be masked, and then leaves nothing behind.
  if (Model.Sparse &&
      Model.Dims[InnerDim].L->contains(Phi.getIncomingBlock(0)) &&
      !Model.Dims[InnerDim].L->contains(BB))
    return fail(Reason::NonRectangular, Phi);
  if (Loop *Left = Loops.getLoopFor(Phi.getIncomingBlock(0));
      Left && !Left->contains(BB) &&
      Model.Dims[Model.dimensionOf(Left)].Slanted)
    return ofLastValue(Phi, *Left);
  BasicBlock *Root = Analyses.get<DominatorTreeAnalysis>(*Nest.Body)[BB]
                         ->getIDom()
                         ->getBlock();
  // The arm that keeps an old value comes last, so that `if (x > m) m = x`
  // reads as a select on its own condition.
  auto Arms = to_vector(seq(Phi.getNumIncomingValues()));
  llvm::sort(Arms, [&](unsigned A, unsigned B) {
    return std::pair(Position.lookup(Phi.getIncomingBlock(A)), A) <
           std::pair(Position.lookup(Phi.getIncomingBlock(B)), B);
  });
  NodeId Result = valueOf(Phi.getIncomingValue(Arms[0]));
  for (unsigned Arm : drop_begin(Arms)) {
    NodeId Taken = takes(Phi.getIncomingBlock(Arm), BB, Root);
    Result = Nodes.select(Taken, valueOf(Phi.getIncomingValue(Arm)), Result);
  }
  return Result;
}
