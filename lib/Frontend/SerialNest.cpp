// Writes an OpenMP loop as a team of one thread runs it:
//
//   private(x)        omp scope private(x) nowait { LOOP }
//   linear(k : 2)     { k0 = k; n = 0; for (...) { k = k0 + n++ * 2; ... } }
//   reduction(* : p)  { old = p; p = 1; LOOP; p = old * p; }
//
// The loop's nodes are those of the directive, and name its variables as
// captures. In `omp scope` clang resolves those, and makes copies of any type,
// without a call of OpenMP's library.

#include "OpenMP.h"
#include "TwoForms.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclOpenMP.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtOpenMP.h"
#include "llvm/ADT/SetVector.h"

using namespace clang;
using namespace sluice;

namespace {
using Statements = SmallVector<Stmt *>;
using Variables = llvm::SmallSetVector<VarDecl *, 16>;

/// Variables, and the copies that hide them.
struct Copies {
  SmallVector<Expr *> Hidden, Own, Originals;

  /// The copy of the variable, or null.
  VarDecl *find(const VarDecl *Variable) const {
    for (auto [Name, Copy] : llvm::zip(Hidden, Own))
      if (variableOf(Name) == Variable)
        return variableOf(Copy);
    return nullptr;
  }
};

class SerialWriter {
public:
  SerialWriter(const SerialLoop &Loop, const NodeMaker &Make, bool IsImplied)
      : Loop(Loop), Make(Make), Context(Make.Context), IsImplied(IsImplied) {}

  Stmt *write(StringRef Text);

private:
  using Level = SerialLoop::Level;

  Stmt *scope(ArrayRef<VarDecl *> Captured, SmallVector<OMPClause *> Clauses,
              Stmt *Body) const;
  Stmt *capturing(ArrayRef<VarDecl *> Captured, Stmt *Body) const;
  Stmt *withCopies(const Copies &Private, const Copies &FirstPrivate,
                   Stmt *Body) const;
  VarDecl *addCopy(Copies &List, VarDecl *Variable, Expr *Init) const;
  Stmt *privatise(const Level &Own, Stmt *Body) const;
  Variables capturesOf(const Level &Own) const;
  Stmt *writeLevel(const Level &Own, Stmt *Inner);
  Stmt *startLinear(const SerialLoop::Linear &Each);
  Stmt *sink(Stmt *S, ArrayRef<Stmt *> Inner) const;
  Stmt *writeLoops();
  Stmt *inOwnFunction(Stmt *Loops) const;
  /// The original, within a scope that captures the variable.
  Expr *placeOf(VarDecl *Variable) const;
  Stmt *combine(const SerialLoop::Reduction &Each, VarDecl *Old) const;

  const SerialLoop &Loop;
  const NodeMaker &Make;
  ASTContext &Context;
  bool IsImplied;
  /// What has to come before the first and the last level's copies.
  Statements StartReductions, StartLinears;
  /// What has to come before the last level.
  Statements Steps;
};
} // namespace

Stmt *SerialWriter::scope(ArrayRef<VarDecl *> Captured,
                          SmallVector<OMPClause *> Clauses, Stmt *Body) const {
  SmallVector<CapturedStmt::Capture> Captures;
  SmallVector<Expr *> Names;
  for (VarDecl *Variable : Captured) {
    Captures.emplace_back(Make.Where, CapturedStmt::VCK_ByRef, Variable);
    Names.push_back(Make.name(Variable));
  }
  CapturedDecl *Code = CapturedDecl::Create(Context, &Make.Parent, 0);
  Code->setBody(Body);
  RecordDecl *Record = Context.buildImplicitRecord("__spd_scope");
  Record->startDefinition();
  Record->completeDefinition();
  Clauses.push_back(new (Context) OMPNowaitClause());
  return OMPScopeDirective::Create(Context, Make.Where, Make.Where, Clauses,
                                   CapturedStmt::Create(Context, Body,
                                                        CR_OpenMP, Captures,
                                                        Names, Code, Record));
}

/// What stands for a member is found without that, and may not exist yet.
Stmt *SerialWriter::capturing(ArrayRef<VarDecl *> Captured, Stmt *Body) const {
  SmallVector<VarDecl *> Others(Captured);
  llvm::erase_if(Others, llvm::IsaPred<OMPCapturedExprDecl>);
  return scope(Others, {}, Body);
}

Stmt *SerialWriter::withCopies(const Copies &Private,
                               const Copies &FirstPrivate, Stmt *Body) const {
  SourceLocation At = Make.Where;
  return scope({},
               {OMPPrivateClause::Create(Context, At, At, At, Private.Hidden,
                                         Private.Own),
                OMPFirstprivateClause::Create(
                    Context, At, At, At, FirstPrivate.Hidden, FirstPrivate.Own,
                    FirstPrivate.Originals, nullptr)},
               Body);
}

/// A variable gets only one copy.
VarDecl *SerialWriter::addCopy(Copies &List, VarDecl *Variable,
                               Expr *Init) const {
  if (VarDecl *Known = List.find(Variable))
    return Known;
  QualType Type =
      Variable->getMostRecentDecl()->getType().getNonReferenceType();
  Qualifiers Dropped;
  VarDecl *Copy =
      Make.variable(Variable->getName(),
                    Context.getUnqualifiedArrayType(Type, Dropped), Init);
  List.Hidden.push_back(Make.name(Variable));
  List.Own.push_back(Make.name(Copy));
  return Copy;
}

/// A call of the copy constructor that Model calls, but with another argument.
static Expr *construct(const VarDecl &Model, Expr *From) {
  const auto &Call = cast<CXXConstructExpr>(*Model.getInit());
  return CXXConstructExpr::Create(
      Model.getASTContext(), Call.getType(), Call.getLocation(),
      Call.getConstructor(), /*Elidable=*/false, From,
      /*HadMultipleCandidates=*/false, /*ListInitialization=*/false,
      /*StdInitListInitialization=*/false, /*ZeroInitialization=*/false,
      CXXConstructionKind::Complete, {});
}

Stmt *SerialWriter::privatise(const Level &Own, Stmt *Body) const {
  Copies Private, FirstPrivate;
  Statements All = {Body};
  // An array or a class is copied from where it is.
  auto ValueOf = [&](Expr *Place) {
    return Place->getType()->isScalarType() ? Make.load(Place) : Place;
  };
  for (auto [Variable, Place, IsWritten] : Own.Members) {
    addCopy(Private, Variable, ValueOf(Place));
    if (IsWritten)
      All.push_back(Make.assign(Place, ValueOf(Make.captured(Variable))));
  }
  for (auto [Variable, Model, Original] : Own.FirstPrivate) {
    VarDecl *Copy = Private.find(Variable);
    if (!Copy) {
      Copy = addCopy(FirstPrivate, Variable, Model->getInit());
      FirstPrivate.Originals.push_back(Original);
    } else if (!Copy->getType().isTriviallyCopyableType(Context)) {
      Copy->setInit(construct(*Model, placeOf(Variable)));
    }
    if (IsImplied)
      Copy->addAttr(AnnotateAttr::CreateImplicit(
          Context, ("spd.copy " + Variable->getName()).str(), nullptr, 0));
  }
  for (const SerialLoop::Copy &Each : Own.Private)
    if (!FirstPrivate.find(Each.Variable))
      addCopy(Private, Each.Variable,
              Each.Model ? Each.Model->getInit() : nullptr);
  return withCopies(Private, FirstPrivate, Make.block(All));
}

/// Clang also treats some globals as captured that it does not list.
Variables SerialWriter::capturesOf(const Level &Own) const {
  Variables Found;
  for (const CapturedStmt::Capture &Each :
       Own.Directive->getInnermostCapturedStmt()->captures())
    if (Each.capturesVariable() || Each.capturesVariableByCopy())
      Found.insert(Each.getCapturedVar());
  findIn(Loop.Loops.front(), [&](Stmt &S) {
    auto *Name = dyn_cast<DeclRefExpr>(&S);
    VarDecl *Variable = variableOf(Name);
    if (Variable && Name->refersToEnclosingVariableOrCapture() &&
        !Name->isNonOdrUse() && !Variable->isLocalVarDeclOrParm())
      Found.insert(Variable);
    return false;
  });
  for (const SerialLoop::Reduction &Each : Loop.Reductions)
    Found.insert(Each.Variable);
  if (&Own == &Loop.Levels.back())
    for (const SerialLoop::Linear &Each : Loop.Linears)
      Found.insert(Each.Variable);
  for (const SerialLoop::Copy &Each : Own.Private)
    Found.remove(Each.Variable);
  return Found;
}

Stmt *SerialWriter::writeLevel(const Level &Own, Stmt *Inner) {
  Statements Outside(Own.Hints.begin(), Own.Hints.end()), Inside;
  if (&Own == &Loop.Levels.back()) {
    Outside.append(Steps);
    Inside.append(StartLinears);
  }
  if (&Own == &Loop.Levels.front())
    Inside.append(StartReductions);
  Inside.push_back(privatise(Own, Inner));
  Outside.push_back(
      capturing(capturesOf(Own).getArrayRef(), Make.block(Inside)));
  return Make.block(Outside);
}

static const ValueDecl *ownMemberIn(const Stmt *S) {
  auto *Member = dyn_cast<MemberExpr>(S);
  return Member && isa<CXXThisExpr>(Member->getBase()->IgnoreParenImpCasts())
             ? Member->getMemberDecl()
             : nullptr;
}

/// Clang has not yet seen that a global or a member is a counter when it reads
/// the start of its loop. Only the serial form runs that.
static void captureCounter(Stmt *&S, VarDecl *Counter, const NodeMaker &Make) {
  if (isa<DeclRefExpr>(S)
          ? variableOf(S) == Counter
          : isa<OMPCapturedExprDecl>(Counter) && ownMemberIn(S) &&
                ownMemberIn(S) ==
                    ownMemberIn(Counter->getInit()->IgnoreImplicit()))
    S = Make.captured(Counter);
  else
    forEachChild(*S,
                 [&](Stmt *&Child) { captureCounter(Child, Counter, Make); });
}

/// Returns what gives the variable its value in each iteration.
Stmt *SerialWriter::startLinear(const SerialLoop::Linear &Each) {
  const QualType Long = Context.LongTy;
  Expr *Value = Make.load(placeOf(Each.Variable));
  VarDecl *Step =
      Make.variable("__spd_step", Long,
                    Each.Step ? Make.convert(Each.Step, Long, CK_IntegralCast)
                              : Make.integer(1, Long));
  VarDecl *Start = Make.variable("__spd_start", Value->getType(), Value);
  VarDecl *Trip = Make.variable("__spd_trip", Long, Make.integer(0, Long));
  Steps.push_back(Make.declare(Step));
  StartLinears.append({Make.declare(Start), Make.declare(Trip)});

  Value = Make.load(Make.name(Start));
  Expr *Offset = Make.binary(BO_Mul, Make.unary(UO_PostInc, Make.name(Trip)),
                             Make.load(Make.name(Step)));
  if (Value->getType()->isPointerType())
    Value = Make.binary(BO_Add, Value, Offset);
  else
    Value = Make.convert(
        Make.binary(BO_Add, Make.convert(Value, Long, CK_IntegralCast), Offset),
        Value->getType(), CK_IntegralCast);
  return Make.assign(Make.captured(Each.Variable), Value);
}

/// S with only the bodies of the collapsed loops in it. Clang, too, runs what
/// stands between those loops in each iteration of the innermost.
Stmt *SerialWriter::sink(Stmt *S, ArrayRef<Stmt *> Inner) const {
  if (Inner.empty())
    return S;
  Stmt *Bare = S->IgnoreContainers();
  if (Bare == Inner.front())
    return sink(bodyOf(*Bare), Inner.drop_front());
  auto *Block = dyn_cast<CompoundStmt>(Bare);
  if (!Block)
    return S;
  Statements Parts;
  for (Stmt *Part : Block->body())
    Parts.push_back(sink(Part, Inner));
  return CompoundStmt::Create(Context, Parts, {}, Block->getLBracLoc(),
                              Block->getRBracLoc());
}

Stmt *SerialWriter::writeLoops() {
  auto *Last = cast<OMPLoopDirective>(Loop.Levels.back().Directive);
  for (auto [Counter, Each] : llvm::zip(Last->counters(), Loop.Loops))
    if (variableOf(Counter)->hasGlobalStorage() ||
        isa<OMPCapturedExprDecl>(variableOf(Counter)))
      for (Stmt *Part : headOf(*Each))
        captureCounter(Part, variableOf(Counter), Make);
  Stmt *Body = sink(Loop.Loops.front(), Loop.Loops);
  if (Loop.Linears.empty() && Body == bodyOf(*Loop.Loops.back()))
    return Last->getRawStmt();

  Statements Iteration;
  for (const SerialLoop::Linear &Each : Loop.Linears)
    Iteration.push_back(startLinear(Each));
  Iteration.push_back(Body);
  Body = Make.block(Iteration);
  for (Stmt *Each : llvm::reverse(Loop.Loops))
    Body = Make.loop(*Each, Body);
  return Body;
}

Stmt *SerialWriter::inOwnFunction(Stmt *Loops) const {
  const Level &Only = Loop.Levels.front();
  Variables Used = capturesOf(Only);
  Used.remove_if(llvm::IsaPred<OMPCapturedExprDecl>);
  for (const SerialLoop::Copy &Each :
       llvm::concat<const SerialLoop::Copy>(Only.Private, Only.FirstPrivate))
    Used.insert(Each.Variable);
  for (const SerialLoop::Member &Each : Only.Members)
    Used.insert(Each.Variable);
  Used.insert_range(outerLocalsIn(*Loops, *Only.Directive));
  return outline(Loop, Used.getArrayRef(), scope(Used.getArrayRef(), {}, Loops),
                 Make);
}

Expr *SerialWriter::placeOf(VarDecl *Variable) const {
  for (const Level &Own : Loop.Levels)
    for (const SerialLoop::Member &Member : Own.Members)
      if (Member.Variable == Variable)
        return Member.Place;
  return Make.captured(Variable);
}

Stmt *SerialWriter::combine(const SerialLoop::Reduction &Each,
                            VarDecl *Old) const {
  Copies Operands;
  addCopy(Operands, Each.Left, Make.load(Make.name(Old)));
  addCopy(Operands, Each.Right, Make.load(placeOf(Each.Variable)));
  Expr *Store =
      Make.assign(placeOf(Each.Variable), Make.load(Make.name(Each.Left)));
  return capturing(
      Each.Variable,
      withCopies(Operands, {}, Make.block({Each.Combiner, Store})));
}

/// A reduction is combined after the marker, so that a nest ends with its loop.
Stmt *SerialWriter::write(StringRef Text) {
  Statements All, Combinations;
  auto DeclareZero = [&](const Twine &Name, QualType Type) {
    VarDecl *Made =
        Make.variable(Name, Type, new (Context) ImplicitValueInitExpr(Type));
    All.push_back(Make.declare(Made));
    return Made;
  };
  for (const SerialLoop::Reduction &Each : Loop.Reductions) {
    VarDecl *Old = DeclareZero("__spd_old_" + Each.Variable->getName(),
                               Each.Left->getType());
    StartReductions.append(
        {Make.assign(Make.name(Old), Make.load(placeOf(Each.Variable))),
         Make.assign(placeOf(Each.Variable), Each.Identity)});
    Combinations.push_back(combine(Each, Old));
  }
  Stmt *Combines = nullptr;
  if (!Combinations.empty()) {
    Expr *Started = Make.name(DeclareZero("__spd_started", Context.IntTy));
    StartReductions.push_back(
        Make.assign(Started, Make.integer(1, Context.IntTy)));
    Combines = Make.branch(Make.load(Started), Make.block(Combinations));
  }

  Stmt *Serial = writeLoops();
  if (Loop.IsOutlined)
    Serial = inOwnFunction(Serial);
  for (const Level &Own : llvm::reverse(Loop.Levels))
    Serial = writeLevel(Own, Serial);
  if (Loop.ThreadVariable) {
    Expr *Note =
        NodeMaker(Make.Parent, Loop.ThreadUse)
            .annotation("spd.thread " + Loop.ThreadVariable->getName());
    Serial = Make.block({Note, Serial});
  }
  All.push_back(Make.marker(Text + " openmp", Serial, *Loop.Place));
  if (Combines)
    All.push_back(Combines);
  return Make.block(All);
}

Stmt *sluice::writeSerialLoop(const SerialLoop &Loop, const NodeMaker &Make,
                              StringRef Text, bool IsImplied) {
  return SerialWriter(Loop, Make, IsImplied).write(Text);
}
