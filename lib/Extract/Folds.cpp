// Finds reductions whose result cannot depend on order, and rewrites each as
// one fold of a term:
//
//   if (c) sum = sum + a + b;   ->   sum = sum + (c ? a + b : 0)

#include "Normalize.h"
#include "sluice/Stream/NodeBuilder.h"
#include "llvm/IR/Instructions.h"

using namespace sluice;
using namespace sluice::stream;
using llvm::CmpInst;

static constexpr unsigned MaxWork = 2000;

namespace {
class FoldMatcher {
public:
  FoldMatcher(Kernel &K, unsigned Which, Op Fold)
      : K(K), Nodes(K), Which(Which), Fold(Fold), Ty(K.Accumulators[Which].Ty),
        Carried(K.dependsOn(Op::Current)) {}

  /// A node T for which Id is Fold(current, T).
  std::optional<NodeId> termOf(NodeId Id);
  FoldGuard Guard = {};

private:
  std::optional<NodeId> fold(NodeId Running, NodeId Term,
                             bool LetsNaNIn = false);
  std::optional<NodeId> ofComparison(const Node &Select);
  bool isNeverMinusZero(NodeId Id, unsigned Depth = 0) const;

  Kernel &K;
  NodeBuilder Nodes;
  unsigned Which;
  Op Fold;
  Type Ty;
  std::vector<bool> Carried;
  unsigned Work = 0;
};

/// C updates a byte or a short as an int. This computes just its own bits, so
/// that the running value meets the fold without a conversion in between.
class Narrower {
public:
  Narrower(Kernel &K, Type Ty)
      : K(K), Nodes(K), Ty(Ty), Carried(K.dependsOn(Op::Current)) {}

  /// Id has at least the bits of Ty.
  NodeId lowBitsOf(NodeId Id);

private:
  bool isExtension(const Node &N) const {
    return (N.Opcode == Op::ZExt || N.Opcode == Op::SExt) &&
           K.Nodes[N.Operands[0]].Ty == Ty;
  }
  NodeId condition(NodeId Id);

  Kernel &K;
  NodeBuilder Nodes;
  Type Ty;
  std::vector<bool> Carried;
  unsigned Work = 0;
};
} // namespace

NodeId Narrower::condition(NodeId Id) {
  const Node Test = K.Nodes[Id];
  if (Test.Opcode != Op::Compare)
    return Id;
  const Node Left = K.Nodes[Test.Operands[0]],
             Right = K.Nodes[Test.Operands[1]];
  auto P = CmpInst::Predicate(Test.Index);
  if (!isExtension(Left) || !isExtension(Right) || Left.Opcode != Right.Opcode)
    return Id;
  if (Left.Opcode == Op::ZExt)
    P = llvm::ICmpInst::getUnsignedPredicate(P);
  NodeId First = lowBitsOf(Left.Operands[0]);
  return Nodes.compare(P, First, lowBitsOf(Right.Operands[0]));
}

NodeId Narrower::lowBitsOf(NodeId Id) {
  const Node N = K.Nodes[Id];
  if (isExtension(N) || (Carried[Id] && N.Opcode == Op::Trunc))
    return lowBitsOf(N.Operands[0]);
  if (Carried[Id] && ++Work <= MaxWork &&
      llvm::is_contained(
          {Op::Add, Op::Sub, Op::Mul, Op::And, Op::Or, Op::Xor, Op::Select},
          N.Opcode)) {
    llvm::SmallVector<NodeId, 3> Operands;
    for (NodeId Operand : N.Operands)
      Operands.push_back(N.Opcode == Op::Select && Operands.empty()
                             ? condition(Operand)
                             : lowBitsOf(Operand));
    return Nodes.make(N.Opcode, Ty, Operands);
  }
  return N.Ty == Ty ? Id : Nodes.make(Op::Trunc, Ty, {Id});
}

bool FoldMatcher::isNeverMinusZero(NodeId Id, unsigned Depth) const {
  const Node &N = K.Nodes[Id];
  auto Operand = [&](unsigned I) {
    return Depth < 6 && isNeverMinusZero(N.Operands[I], Depth + 1);
  };
  switch (N.Opcode) {
  case Op::FAbs:
  case Op::SIToFP:
  case Op::UIToFP:
    return true;
  case Op::FMul:
    return N.Operands[0] == N.Operands[1];
  case Op::Sqrt:
  case Op::FPExt:
    return Operand(0);
  case Op::FPTrunc:
    return K.Nodes[N.Operands[0]].Opcode == Op::FAbs;
  case Op::FAdd:
    return Operand(0) && Operand(1);
  case Op::Fma:
    return N.Operands[0] == N.Operands[1] &&
           K.Nodes[N.Operands[2]].Opcode == Op::FMul && Operand(2);
  default:
    return false;
  }
}

std::optional<NodeId> FoldMatcher::fold(NodeId Running, NodeId Term,
                                        bool LetsNaNIn) {
  if (Carried[Term])
    return std::nullopt;
  Guard.IsWrongIfZero |=
      (Fold == Op::MinNum || Fold == Op::MaxNum) && !isNeverMinusZero(Term);
  // The next term would take its place, so the result would depend on order.
  if (LetsNaNIn) {
    Guard.IsWrongIfInfinite = true;
    llvm::APFloat Extreme =
        llvm::APFloat::getInf(Ty == Type::F32 ? llvm::APFloat::IEEEsingle()
                                              : llvm::APFloat::IEEEdouble(),
                              Fold == Op::MinNum);
    NodeId IsNaN = Nodes.compare(CmpInst::FCMP_UNO, Term, Term);
    Term = Nodes.select(
        IsNaN, Nodes.constant(Ty, Extreme.bitcastToAPInt().getZExtValue()),
        Term);
  }
  if (K.Nodes[Running].Opcode == Op::Current && K.Nodes[Running].Index == Which)
    return Term;
  std::optional<NodeId> Earlier = termOf(Running);
  return Earlier ? std::optional(Nodes.make(Fold, Ty, {*Earlier, Term}))
                 : std::nullopt;
}

std::optional<NodeId> FoldMatcher::ofComparison(const Node &Select) {
  Node Test = K.Nodes[Select.Operands[0]];
  // Fortran's maxval also replaces a running value that is NaN.
  bool DropsNaN = false;
  for (unsigned Side = 0; Test.Opcode == Op::Or && Side < 2; ++Side)
    if (const Node &Other = K.Nodes[Test.Operands[Side]];
        Other.Opcode == Op::Compare && Other.Index == CmpInst::FCMP_UNO &&
        llvm::count(Other.Operands, Select.Operands[2]) == 2 &&
        !Carried[Select.Operands[1]]) {
      Test = K.Nodes[Test.Operands[!Side]];
      DropsNaN = true;
      break;
    }
  if (Test.Opcode != Op::Compare)
    return std::nullopt;
  // As `Term P Running ? Term : Running`.
  auto P = CmpInst::Predicate(Test.Index);
  NodeId Term = Select.Operands[1], Running = Select.Operands[2];
  if (Carried[Term]) {
    std::swap(Term, Running);
    P = CmpInst::getInversePredicate(P);
  }
  if (Test.Operands[0] == Running && Test.Operands[1] == Term)
    P = CmpInst::getSwappedPredicate(P);
  else if (Test.Operands[0] != Term || Test.Operands[1] != Running)
    return std::nullopt;

  bool LetsNaNIn = CmpInst::isUnordered(P);
  P = LetsNaNIn ? CmpInst::getOrderedPredicate(P) : P;
  static constexpr std::pair<CmpInst::Predicate, Op> Folds[] = {
      {CmpInst::ICMP_SGT, Op::SMax},   {CmpInst::ICMP_SLT, Op::SMin},
      {CmpInst::ICMP_UGT, Op::UMax},   {CmpInst::ICMP_ULT, Op::UMin},
      {CmpInst::FCMP_OGT, Op::MaxNum}, {CmpInst::FCMP_OLT, Op::MinNum}};
  if (!llvm::is_contained(Folds,
                          std::pair(CmpInst::getStrictPredicate(P), Fold)))
    return std::nullopt;
  if (isFloat(Ty))
    Guard.WrongStarts |=
        DropsNaN ? llvm::fcNegZero : llvm::fcNan | llvm::fcNegZero;
  return fold(Running, Term, LetsNaNIn);
}

std::optional<NodeId> FoldMatcher::termOf(NodeId Id) {
  const Node N = K.Nodes[Id];
  llvm::ArrayRef<NodeId> Of = N.Operands;
  if (!Carried[Id] || N.Ty != Ty || ++Work > MaxWork)
    return std::nullopt;
  if (N.Opcode == Op::Current)
    return N.Index == Which
               ? std::optional(Nodes.constant(Ty, identityOf(Fold, Ty)))
               : std::nullopt;
  if (N.Opcode == Fold)
    return Carried[Of[0]] ? fold(Of[0], Of[1]) : fold(Of[1], Of[0]);
  if (N.Opcode == Op::Select && Carried[Of[0]])
    return ofComparison(N);
  if (N.Opcode == Op::Select) {
    std::optional<NodeId> IfTrue = termOf(Of[1]), IfFalse = termOf(Of[2]);
    return IfTrue && IfFalse
               ? std::optional(Nodes.select(Of[0], *IfTrue, *IfFalse))
               : std::nullopt;
  }

  // These change one operand, the running value, by the others.
  unsigned Running = N.Opcode == Op::Fma ? 2 : 0;
  if (!(Fold == Op::Add && N.Opcode == Op::Sub) &&
      !(Fold == Op::FAdd && (N.Opcode == Op::FSub || N.Opcode == Op::Fma)))
    return std::nullopt;
  for (unsigned I = 0; I < Of.size(); ++I)
    if (I != Running && Carried[Of[I]])
      return std::nullopt;
  std::optional<NodeId> Earlier = termOf(Of[Running]);
  if (!Earlier)
    return std::nullopt;
  Node Changed = N;
  Changed.Operands[Running] = *Earlier;
  return Nodes.add(std::move(Changed));
}

llvm::SmallVector<FoldGuard>
sluice::findFolds(Kernel &K, llvm::function_ref<bool(unsigned)> MayReassociate,
                  Rerun Again) {
  llvm::SmallVector<FoldGuard> Guards;
  for (auto [Which, A] : llvm::enumerate(K.Accumulators)) {
    // Its running value must be of no use to anything else.
    std::vector<NodeId> Others;
    for (NodeId Id = 0; Id < K.Nodes.size(); ++Id)
      if (K.Nodes[Id].writes() || K.Nodes[Id].SetsErrno)
        Others.push_back(Id);
    for (const Accumulator &Other : K.Accumulators)
      if (&Other != &A)
        Others.push_back(Other.Next);
    bool IsRead = false;
    for (auto [N, Needed] : llvm::zip(K.Nodes, K.slice(Others)))
      IsRead |= Needed && N.Opcode == Op::Current && N.Index == Which;
    if (IsRead)
      continue;

    NodeId Next = A.Ty == Type::I8 || A.Ty == Type::I16
                      ? Narrower(K, A.Ty).lowBitsOf(A.Next)
                      : A.Next;
    for (Op Fold :
         {Op::Add, Op::Mul, Op::And, Op::Or, Op::Xor, Op::SMin, Op::SMax,
          Op::UMin, Op::UMax, Op::MinNum, Op::MaxNum, Op::FAdd, Op::FMul}) {
      if (isFloat(A.Ty) != (classOf(Fold) == OpClass::FloatBinary) ||
          ((Fold == Op::FAdd || Fold == Op::FMul) && !MayReassociate(Which)))
        continue;
      FoldMatcher Matcher(K, Which, Fold);
      std::optional<NodeId> Term = Matcher.termOf(Next);
      if (!Term || (Matcher.Guard.IsWrongIfZero && Again != Rerun::Freely) ||
          (Matcher.Guard.IsWrongIfInfinite && Again == Rerun::Never))
        continue;
      NodeId Current = NodeBuilder(K).make(Op::Current, A.Ty, {}, Which);
      A.Next = K.Nodes.size();
      K.Nodes.push_back({Fold, A.Ty, {Current, *Term}});
      A.Fold = Fold;
      Guards.emplace_back(Matcher.Guard).Accumulator = Which;
      break;
    }
  }
  return Guards;
}
