// One vector of a kernel: which piece of code makes each node.

#include "LoopEmitter.h"
#include "llvm/IR/IntrinsicsX86.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::cpu;
using stream::InnerDim;
using stream::Kernel;
using stream::Node;
using stream::NodeId;
using stream::Op;

/// Form is K, or has its node numbers. Tables start to fill where B is.
void LoopEmitter::prepare(const Kernel &Form) {
  Plans[&Form] = {Lookup::findAll(B, Form, S.Set, S.Lanes),
                  findBundles(Form,
                              &Form == &K ? ArrayRef<MemberPlace>() : S.Members,
                              S.Set, S.Lanes),
                  findLoadsBetween(Form, S.Set, S.Lanes)};
}

/// LLVM moves a negation into a product only if it sees both, and nothing else
/// uses them. Directed rounding shows that, so it must run the plain form.
Value *LoopEmitter::roundsToNearest() {
  constexpr uint64_t RoundingBits = 0x6000;
  AllocaInst *Mode = createVariable(B, B.getInt32(0));
  B.CreateIntrinsic(Intrinsic::x86_sse_stmxcsr, {Mode});
  return B.CreateIsNull(B.CreateAnd(valueOf(B, Mode), RoundingBits));
}

void LoopEmitter::prepareCases() {
  // The masks of AVX-512 cost nothing, and only AVX has been measured.
  if (S.Lanes == 1 || S.Set.VectorInBytes != 32)
    return;
  Cases = findUniformCases(Interior);
  for (const UniformCase &Case : Cases)
    prepare(Case.Form);
  if (!Cases.empty())
    MayTakeCases = roundsToNearest();
}

void LoopEmitter::emitNode(Body &Values, NodeId Id, NodeValues Given) {
  const Kernel &Of = Values.kernel();
  const Node &N = Of.Nodes[Id];
  const unsigned Lanes = Values.lanes();
  if (Values[Id])
    return;
  auto Loaded = [&](NodeId Other) {
    if (!Values[Other])
      Values.emit(Other);
    return Values[Other];
  };
  const FormPlan &Plan = Plans.at(&Of);
  const auto Table =
      find_if(Plan.Lookups, [&](const Lookup &L) { return L.first() == Id; });
  if (const std::optional<Between> &Ends = Plan.Shuffled[Id];
      Ends && Lanes >= S.Lanes && Values.isWhole()) {
    Value *First = Loaded(Ends->First);
    Values[Id] = Ends->emit(B, First, Loaded(Ends->Last));
  } else if (N.Opcode == Op::Current) {
    Values[Id] = valueOf(B, (Lanes > 1 ? Partials : Totals)[N.Index]);
  } else if (Value *Known = Given ? Given(Id) : nullptr) {
    Values[Id] = Known;
  } else if (Table != Plan.Lookups.end() && Lanes >= S.Lanes && Lanes > 1 &&
             (!Values.maskOf(N) || Table->takesMask())) {
    Table->emit(B, Args, Values);
  } else if (!Plan.Bundles[Id].Taps.empty()) {
    Plan.Bundles[Id].emit(B, Of, Id, Values, Lanes);
  } else {
    Values.emit(Id);
  }
}

/// Makes all nodes that have no value yet: by the first of Choices whose mask
/// holds in every lane, or else as they are.
void LoopEmitter::emitNodes(Body &Values, NodeValues Given,
                            ArrayRef<UniformCase> Choices) {
  const Kernel &Of = Values.kernel();
  auto Emit = [&](NodeId Id) { emitNode(Values, Id, Given); };
  if (Choices.empty() || Values.lanes() == 1) {
    if (Values.lanes() > 1)
      Values.emitSkips(findSkips(Of), Emit);
    for_each(seq<NodeId>(Of.Nodes.size()), Emit);
    return;
  }
  const UniformCase &Case = Choices.consume_front();
  for (auto [Id, IsNeeded] : enumerate(Of.slice(Case.Mask)))
    if (IsNeeded)
      Emit(Id);
  if (isa<Constant>(Values[Case.Mask]))
    return emitNodes(Values, Given, Choices);
  Body Uniform = Values.continuedAs(Case.Form);
  BasicBlock *Taken = nullptr, *Other = nullptr;
  emitIf(
      B,
      B.CreateAnd(MayTakeCases,
                  B.CreateAndReduce(B.CreateFreeze(Values[Case.Mask]))),
      [&] {
        emitNodes(Uniform, Given);
        Taken = B.GetInsertBlock();
      },
      [&] {
        emitNodes(Values, Given, Choices);
        Other = B.GetInsertBlock();
      });
  for (auto [Id, N] : enumerate(Of.Nodes))
    if (!N.writes() && Values[Id] != Uniform[Id]) {
      PHINode *Merged = B.CreatePHI(Values[Id]->getType(), 2);
      Merged->addIncoming(Uniform[Id], Taken);
      Merged->addIncoming(Values[Id], Other);
      Values[Id] = Merged;
    }
}

/// Runs one iteration in each lane. Choices are of the interior, and worth
/// their code only in the middle of a row.
Body LoopEmitter::iterate(const Kernel &Of, unsigned Lanes, const Position &At,
                          Value *Active, NodeValues Given, unsigned Step,
                          ArrayRef<UniformCase> Choices) {
  assert((Step == 1 || !InOrder) && "chains take the iterations in order");
  Body Values(B, Of, Args, S.Set, Lanes, At, Active, Step);
  emitNodes(Values, Given, Choices);
  for (auto [A, Variable] : zip(Of.Accumulators, Lanes > 1 ? Partials : Totals))
    if (A.Fold || !InOrder)
      B.CreateStore(
          Active ? B.CreateSelect(Active, Values[A.Next], valueOf(B, Variable))
                 : Values[A.Next],
          Variable);
  if (InOrder)
    InOrder->take(Values, Lanes, Active);
  return Values;
}

/// Has Emit run a row, after what is the same in all of it. Meanwhile Lo and Hi
/// hold the stretch that passes the guard.
void LoopEmitter::inRow(const Position &Row, function_ref<void()> Emit) {
  // Rows in a wavefront have nothing before them, and all must contract alike.
  if (S.Wave.NumRows > 1)
    return Emit();
  auto Run = [&] {
    Body Values(B, K, Args, S.Set, 1, Row, nullptr);
    DenseMap<NodeId, Value *> Known;
    for (auto [Id, IsBefore] : enumerate(findRowPrologue(K)))
      if (IsBefore) {
        Values.emit(Id);
        Known[Id] = Values[Id];
      }
    Args.OfRow = std::move(Known);
    Emit();
    Args.OfRow.clear();
  };
  if (Guard.empty())
    return Run();
  Body Values(B, Guard.Whole, Args, S.Set, 1, Row, nullptr);
  Values.emitSlice(Guard.roots());
  Value *Start = Lo[InnerDim], *Length = B.CreateSub(Hi[InnerDim], Start);
  auto Column = [&](Value *Distance) {
    return B.CreateAdd(
        Start, B.CreateBinaryIntrinsic(Intrinsic::umin, Distance, Length));
  };
  const SaveAndRestore KeepsLo(Lo), KeepsHi(Hi);
  for (auto [Id, Rises] : Guard.Limits) {
    // A row is too short for the sign to change twice, even if the value wraps.
    Value *First = B.CreateFreeze(Values[Id]), *Holds = B.CreateIsNeg(First);
    Value *Low = B.CreateAnd(Rises ? B.CreateNot(First) : First, INT64_MAX);
    Value *Change = Column(plus(Low, 1));
    Lo[InnerDim] = max(Lo[InnerDim], B.CreateSelect(Holds, Start, Change));
    Hi[InnerDim] =
        B.CreateSelect(Holds, min(Hi[InnerDim], Change), Hi[InnerDim]);
  }
  Value *Runs = B.CreateICmpSLT(Lo[InnerDim], Hi[InnerDim]);
  for (NodeId Test : Guard.Tests)
    Runs = B.CreateAnd(Runs, B.CreateFreeze(Values[Test]));
  emitIf(B, Runs, Run);
}

/// Computes only these nodes of the interior.
Body LoopEmitter::evaluate(ArrayRef<NodeId> Roots, const Position &At,
                           unsigned Lanes) {
  Body Values(B, Interior, Args, S.Set, Lanes, At, nullptr);
  Values.emitSlice(Roots);
  return Values;
}
