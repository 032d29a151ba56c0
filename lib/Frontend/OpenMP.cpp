// Clang outlines an OpenMP loop before any pass runs, so Sluice needs the loop
// without its directives. This reads them from the syntax tree, and plans a
// serial loop. A clause that is not known here is refused.

#include "OpenMP.h"
#include "Directives.h"
#include "TwoForms.h"
#include "Updates.h"
#include "sluice/Support/Reasons/Pragma.def"
#include "clang/AST/DeclOpenMP.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtOpenMP.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;
using namespace llvm::omp;
using namespace sluice;

/// Whether the argument of a clause does more than compute, and ask OpenMP
/// questions that change nothing.
static bool hasEffect(Expr &E, const ASTContext &Context) {
  if (!E.HasSideEffects(Context))
    return false;
  if (auto *Call = dyn_cast<CallExpr>(&E)) {
    const FunctionDecl *Callee = Call->getDirectCallee();
    return !Callee || !isAmong(Callee->getNameAsString(),
                               {"omp_get_max_threads", "omp_get_num_procs",
                                "omp_get_num_threads", "omp_get_thread_limit",
                                "omp_in_parallel"});
  }
  auto *Binary = dyn_cast<BinaryOperator>(&E);
  auto *Unary = dyn_cast<UnaryOperator>(&E);
  bool Computes = Binary  ? !Binary->isAssignmentOp()
                  : Unary ? !Unary->isIncrementDecrementOp()
                          : isa<CastExpr, ParenExpr, ConditionalOperator>(E);
  return !Computes || llvm::any_of(E.children(), [&](Stmt *Operand) {
    return hasEffect(*cast<Expr>(Operand), Context);
  });
}

/// The member that the variable of a clause stands for, unless a directive
/// further out has made that variable; or null.
static Expr *memberOf(Expr *Listed) {
  auto *StandIn = dyn_cast_or_null<OMPCapturedExprDecl>(variableOf(Listed));
  Expr *Member = StandIn ? StandIn->getInit()->IgnoreImplicit() : nullptr;
  return Member && Member->getExprLoc() == Listed->getExprLoc() ? Member
                                                                : nullptr;
}

/// Whether a serial loop can do what the directive with this name does.
static bool hasSerialForm(StringRef Name, bool IsOutermost,
                          const LangOptions &Language) {
  if (isAmong(Name, {"for", "for simd"}))
    return IsOutermost;
  // A device of OpenMP's own would have its own copy of the data.
  if (Name.consume_front("target ")) {
    if (!IsOutermost || !Language.OMPTargetTriples.empty() ||
        Language.OpenMPIsTargetDevice)
      return false;
    if (Name.consume_front("teams "))
      return isAmong(Name, {"loop", "distribute", "distribute simd",
                            "distribute parallel for",
                            "distribute parallel for simd"});
  }
  return isAmong(
      Name, {"parallel for", "parallel for simd", "parallel loop", "simd"});
}

namespace {
/// Plans one loop. Each step returns false if it cannot be done.
class Planner {
public:
  Planner(SerialLoop &Loop, ASTContext &Context, const Warner &Warnings)
      : Loop(Loop), Context(Context), Warnings(Warnings),
        HasThreads(!Context.getLangOpts().OpenMPSimd) {}

  bool run(ArrayRef<OMPExecutableDirective *> Directives);

private:
  using Level = SerialLoop::Level;

  bool findLoops();
  bool readClause(OMPClause &Clause, Level &Into);
  bool readHint(OMPClause &Clause, std::vector<Stmt *> &Effects);
  bool readFirstPrivate(OMPFirstprivateClause &Clause, Level &Into);
  bool readLastPrivate(OMPLastprivateClause &Clause, Level &Into);
  bool readLinear(OMPLinearClause &Clause, Level &Into);
  bool readReduction(OMPReductionClause &Clause, Level &Into);
  void planSimdCounter(VarDecl *Counter);
  bool planCounters(ArrayRef<StringRef> Words);
  bool checkCopies();
  bool checkForms();

  bool isInBounds(const VarDecl *Variable) const;
  /// These warn, unless there has been a warning.
  bool refuse(SourceLocation At, ReasonId Why, StringRef What);
  bool refuseConstruct(StringRef What) {
    return refuse(Where, Reason::OpenMPConstruct, What);
  }
  void noteThreadVariable(VarDecl *Variable, const Stmt &Use) {
    Loop.ThreadVariable = Variable;
    Loop.ThreadUse = Use.getBeginLoc();
  }

  SerialLoop &Loop;
  ASTContext &Context;
  const Warner &Warnings;
  /// Of any directive, -fopenmp-simd honours only its simd part.
  const bool HasThreads;
  OMPLoopDirective *Last = nullptr;
  SourceLocation Where;
  bool HasWarned = false, MapsAll = false;
  llvm::SmallSetVector<VarDecl *, 4> Counters, KeepLastValue, Mapped;
  llvm::DenseMap<const VarDecl *, DeclarationName> Operators;
};
} // namespace

bool Planner::refuse(SourceLocation At, ReasonId Why, StringRef What) {
  if (!std::exchange(HasWarned, true))
    Warnings.warn(At, "loop not offloaded", Why, {What.str()});
  return false;
}

bool Planner::findLoops() {
  for (Stmt *Next = Last->getRawStmt();
       Loop.Loops.size() < Last->getLoopsNumber(); Next = bodyOf(*Next)) {
    Next = OMPLoopBasedDirective::tryToFindNextInnerLoop(
        Next, /*TryImperfectlyNestedLoops=*/true);
    if (!isa<ForStmt, CXXForRangeStmt>(Next))
      return false;
    Loop.Loops.push_back(Next);
  }
  for (Expr *Counter : Last->counters())
    Counters.insert(variableOf(Counter));
  return true;
}

bool Planner::isInBounds(const VarDecl *Variable) const {
  return llvm::any_of(Loop.Loops, [&](Stmt *Each) {
    return llvm::any_of(headOf(*Each),
                        [&](Stmt *Part) { return findUse(Part, Variable); });
  });
}

bool Planner::readHint(OMPClause &Clause, std::vector<Stmt *> &Effects) {
  for (Stmt *Child : Clause.children()) {
    auto *Argument = cast_or_null<Expr>(Child);
    if (auto *Saved = dyn_cast_or_null<OMPCapturedExprDecl>(variableOf(Child)))
      Argument = Saved->getInit();
    if (!Argument || !hasEffect(*Argument, Context))
      continue;
    if (!canRepeat(Argument))
      return false;
    Effects.push_back(Argument);
  }
  return true;
}

static void readMember(Expr *Listed, bool IsWritten, SerialLoop::Level &Into) {
  if (Expr *Place = memberOf(Listed))
    Into.Members.push_back({variableOf(Listed), Place, IsWritten});
}

bool Planner::readFirstPrivate(OMPFirstprivateClause &Clause, Level &Into) {
  for (auto [Listed, Model, Original] :
       llvm::zip(Clause.varlist(), Clause.private_copies(), Clause.inits())) {
    VarDecl *Variable = variableOf(Listed);
    // The copy would start from the global, not from an outer copy of it.
    if (!Variable || (!Loop.IsOutermost && Variable->hasGlobalStorage()))
      return false;
    // The writer can call a member's copy constructor, but not for an array.
    auto *Call =
        dyn_cast_or_null<CXXConstructExpr>(variableOf(Model)->getInit());
    if (memberOf(Listed) &&
        !Listed->getType().isTriviallyCopyableType(Context) &&
        (!Call || Call->getNumArgs() != 1 || Listed->getType()->isArrayType()))
      return false;
    readMember(Listed, /*IsWritten=*/false, Into);
    Into.FirstPrivate.push_back({Variable, variableOf(Model), Original});
  }
  return true;
}

/// Such a variable ends with its serial value, so it needs no copy. That of a
/// class would be constructed, assigned from and destroyed.
bool Planner::readLastPrivate(OMPLastprivateClause &Clause, Level &Into) {
  // Clang's `conditional` remembers earlier runs of the loop.
  if (Warnings.IsImplied && Clause.getKind() == OMPC_LASTPRIVATE_conditional)
    return false;
  return llvm::all_of(Clause.varlist(), [&](Expr *Listed) {
    KeepLastValue.insert(variableOf(Listed));
    readMember(Listed, /*IsWritten=*/true, Into);
    return variableOf(Listed) && Listed->getType().isTrivialType(Context);
  });
}

bool Planner::readLinear(OMPLinearClause &Clause, Level &Into) {
  Expr *Step = Clause.getStep();
  if (Clause.getModifier() != OMPC_LINEAR_val ||
      (Step && Step->HasSideEffects(Context)) || !canRepeat(Step))
    return false;
  for (Expr *Listed : Clause.varlist()) {
    VarDecl *Variable = variableOf(Listed);
    if (!Variable || Listed->getType()->isBooleanType())
      return false;
    readMember(Listed, /*IsWritten=*/true, Into);
    KeepLastValue.insert(Variable);
    if (!Counters.contains(Variable))
      Loop.Linears.push_back({Variable, Step});
  }
  return true;
}

/// BO_Comma for one that no compound assignment has.
static BinaryOperatorKind operatorOf(DeclarationName Name) {
  OverloadedOperatorKind Sign = Name.getCXXOverloadedOperator();
  if (Sign == OO_None || Sign == OO_AmpAmp || Sign == OO_PipePipe)
    return BO_Comma;
  return BinaryOperator::getOverloadedOpcode(Sign == OO_Minus ? OO_Plus : Sign);
}

bool Planner::readReduction(OMPReductionClause &Clause, Level &Into) {
  if (!llvm::is_contained({OMPC_REDUCTION_unknown, OMPC_REDUCTION_default},
                          Clause.getModifier()))
    return false;
  DeclarationName Name = Clause.getNameInfo().getName();
  const BinaryOperatorKind Operator = operatorOf(Name);
  for (auto [Listed, Model, Left, Right, Combiner] :
       llvm::zip(Clause.varlist(), Clause.privates(), Clause.lhs_exprs(),
                 Clause.rhs_exprs(), Clause.reduction_ops())) {
    Stmt *Base = findIn(Listed, llvm::IsaPred<DeclRefExpr, MemberExpr>);
    VarDecl *Variable = variableOf(Base);
    QualType Type = Context.getBaseElementType(Left->getType());
    const bool IsArray = Base != Listed || Listed->getType()->isArrayType();
    const bool IsReal = Type->isSpecificBuiltinType(BuiltinType::Float) ||
                        Type->isSpecificBuiltinType(BuiltinType::Double);
    // A declared operator is a call. An array of reals has a copy whose zeros
    // turn an untouched -0 into +0.
    if (!Variable || !isa<BinaryOperator>(Combiner->IgnoreImplicit()) ||
        !(Type->isIntegerType() || (IsReal && !IsArray)) ||
        (IsArray && isa<OMPCapturedExprDecl>(Variable)) ||
        Listed->HasSideEffects(Context) || isInBounds(Variable))
      return false;
    if (auto [Known, IsNew] = Operators.try_emplace(Variable, Name); !IsNew) {
      if (Known->second != Name)
        return false;
      continue;
    }
    Stmt *Use = findOtherUse(*Loop.Loops.front(), Variable, Operator);
    if (Use && Warnings.IsImplied && HasThreads &&
        llvm::is_contained({BO_Add, BO_Mul, BO_Xor}, Operator))
      noteThreadVariable(Variable, *Use);
    const bool OnlyUpdates = !Use && Operator != BO_Comma;
    if (IsArray && !OnlyUpdates)
      return false;
    readMember(Listed, /*IsWritten=*/true, Into);
    // Without a copy of its own, a sum goes on through the loops round this.
    if (!IsArray && (Loop.IsOutermost || !OnlyUpdates))
      Loop.Reductions.push_back({Variable, variableOf(Left), variableOf(Right),
                                 variableOf(Model)->getInit(), Combiner});
  }
  return true;
}

bool Planner::readClause(OMPClause &Clause, Level &Into) {
  std::vector<Stmt *> Effects;
  switch (Clause.getClauseKind()) {
  case OMPC_private: {
    auto &List = cast<OMPPrivateClause>(Clause);
    for (auto [Listed, Model] :
         llvm::zip(List.varlist(), List.private_copies()))
      Into.Private.push_back({variableOf(Listed), variableOf(Model)});
    return llvm::all_of(List.varlist(), variableOf);
  }
  case OMPC_firstprivate:
    return !HasThreads ||
           readFirstPrivate(cast<OMPFirstprivateClause>(Clause), Into);
  case OMPC_lastprivate:
    return readLastPrivate(cast<OMPLastprivateClause>(Clause), Into);
  case OMPC_linear:
    return readLinear(cast<OMPLinearClause>(Clause), Into);
  case OMPC_reduction:
    return readReduction(cast<OMPReductionClause>(Clause), Into);
  case OMPC_default:
    return llvm::is_contained({OMP_DEFAULT_shared, OMP_DEFAULT_none},
                              cast<OMPDefaultClause>(Clause).getDefaultKind());
  case OMPC_if:
    // Clang may evaluate it for each part of a combined directive.
    if (isOpenMPSimdDirective(Into.Directive->getDirectiveKind()))
      return readHint(Clause, Effects) && Effects.empty();
    [[fallthrough]];
  case OMPC_num_threads:
  case OMPC_schedule:
    return !HasThreads || readHint(Clause, Into.Hints);
  // Without a device, clang maps nothing.
  case OMPC_defaultmap:
    MapsAll = true;
    return !llvm::is_contained(
        {OMPC_DEFAULTMAP_MODIFIER_firstprivate,
         OMPC_DEFAULTMAP_MODIFIER_private},
        cast<OMPDefaultmapClause>(Clause).getDefaultmapModifier());
  case OMPC_map:
    Mapped.insert_range(llvm::map_range(Clause.children(), variableOf));
    break;
  default:
    if (!isAmong(getOpenMPClauseName(Clause.getClauseKind()),
                 {"aligned", "allocate", "collapse", "device", "dist_schedule",
                  "has_device_addr", "is_device_ptr", "nontemporal", "nowait",
                  "num_teams", "order", "proc_bind", "safelen", "shared",
                  "simdlen", "thread_limit"}))
      return false;
  }
  return readHint(Clause, Effects) && Effects.empty();
}

static bool usesOutsideDirectives(Stmt &S, const VarDecl *Variable) {
  bool Uses = variableOf(&S) == Variable;
  if (!isa<OMPExecutableDirective>(S))
    forEachChild(S, [&](Stmt *Child) {
      Uses = Uses || usesOutsideDirectives(*Child, Variable);
    });
  return Uses;
}

/// Whether the code right round the directive has the local variable.
static bool isAtHand(const VarDecl *Variable, OMPExecutableDirective &D) {
  const DeclContext *Around =
      D.getInnermostCapturedStmt()->getCapturedDecl()->getParent();
  auto *Region = dyn_cast<CapturedDecl>(Around);
  return Around == Variable->getDeclContext() ||
         (Region && usesOutsideDirectives(*Region->getBody(), Variable));
}

/// Clang stores the last value wherever the original is at hand, even if a
/// clause calls the counter private.
void Planner::planSimdCounter(VarDecl *Counter) {
  Level &Own = Loop.Levels.back();
  const bool IsMember = isa<OMPCapturedExprDecl>(Counter);
  if (IsMember || Counter->hasGlobalStorage() ||
      (isa<OMPSimdDirective>(Last) && isAtHand(Counter, *Last)))
    llvm::erase_if(Own.Private, [&](const SerialLoop::Copy &Each) {
      return Each.Variable == Counter;
    });
  if (IsMember)
    Own.Members.push_back(
        {Counter, Counter->getInit()->IgnoreImplicit(), /*IsWritten=*/true});
}

bool Planner::planCounters(ArrayRef<StringRef> Words) {
  const bool IsSimd = Words.back() == "simd";
  const bool IsTarget = HasThreads && Words.front() == "target";
  for (auto [Counter, Each] : llvm::zip(Counters, Loop.Loops)) {
    auto *For = dyn_cast<ForStmt>(Each);
    if (!For || isa<DeclStmt>(For->getInit()))
      continue;
    // The counters of a simd loop end with their serial values, but those of a
    // target stay on the device. Where neither is sure, the loop is left alone.
    if ((IsSimd || Words.back() == "loop") &&
        (IsTarget ? MapsAll || Mapped.contains(Counter)
                  : Loop.IsShared || !IsSimd))
      return false;
    if (KeepLastValue.contains(Counter))
      continue;
    if (IsTarget || !IsSimd)
      Loop.Levels.back().Private.push_back({Counter});
    else
      planSimdCounter(Counter);
  }
  return true;
}

bool Planner::checkCopies() {
  for (Level &Each : Loop.Levels) {
    // Clang computes the bounds from the original.
    for (const SerialLoop::Copy &Own : Each.Private)
      if (!Counters.contains(Own.Variable) && isInBounds(Own.Variable))
        return refuseConstruct("private");
    for (const SerialLoop::Copy &Own : Each.FirstPrivate) {
      if (Operators.contains(Own.Variable))
        return refuseConstruct("firstprivate");
      // What an iteration writes to any other copy is checked in the IR.
      if (Warnings.IsImplied && KeepLastValue.contains(Own.Variable))
        noteThreadVariable(Own.Variable, *Loop.Loops.front());
    }
  }
  llvm::erase_if(Loop.Levels.back().FirstPrivate,
                 [&](const SerialLoop::Copy &Own) {
                   return KeepLastValue.contains(Own.Variable);
                 });
  return true;
}

/// Clang gives the OpenMP form a function of its own only if it starts a team.
bool Planner::checkForms() {
  OMPExecutableDirective *First = Loop.Levels.front().Directive;
  if (HasThreads && !Loop.IsShared && !isa<OMPSimdDirective>(First))
    return true;
  return planOutlining(Loop) ||
         refuse(Where, Reason::OpenMPLabel,
                "a use of an outer typedef of a variable-length array");
}

bool Planner::run(ArrayRef<OMPExecutableDirective *> Directives) {
  SmallVector<StringRef> Words = wordsOf(Directives);
  const std::string Name = llvm::join(Words, " ");
  Where = Directives.front()->getBeginLoc();
  if (HasThreads &&
      !hasSerialForm(Name, Loop.IsOutermost, Context.getLangOpts()))
    return refuseConstruct(Name);
  Loop.IsShared = HasThreads && Words.front() == "for";
  Last = cast<OMPLoopDirective>(Directives.back());
  if (!findLoops())
    return refuseConstruct(Last->getLoopsNumber() > 1 ? "collapse" : Name);
  for (OMPExecutableDirective *D : Directives) {
    Level &Own = Loop.Levels.emplace_back(Level{D});
    for (OMPClause *Clause : D->clauses())
      if (!Clause->isImplicit() && !readClause(*Clause, Own))
        return refuse(Clause->getBeginLoc(), Reason::OpenMPConstruct,
                      getOpenMPClauseName(Clause->getClauseKind()));
  }
  return (planCounters(Words) || refuseConstruct(Name)) && checkCopies() &&
         checkForms();
}

/// Under -fopenmp-simd, a directive without simd leaves plain code.
static SmallVector<OMPExecutableDirective *>
activeDirectivesAt(Stmt &S, const LangOptions &Language) {
  auto *D = dyn_cast<OMPExecutableDirective>(&S);
  if (!D || !Language.OpenMPSimd)
    return directivesAt(S);
  if (isOpenMPSimdDirective(D->getDirectiveKind()))
    return {D};
  return {};
}

static bool planLoops(Stmt *&S, bool IsOutermost, ASTContext &Context,
                      const Warner &Warnings, std::vector<SerialLoop> &Plan) {
  Stmt *Rest = S;
  if (auto Found = activeDirectivesAt(*S, Context.getLangOpts());
      !Found.empty()) {
    SerialLoop &Loop = Plan.emplace_back();
    Loop.Place = &S;
    Loop.IsOutermost = IsOutermost;
    if (!Planner(Loop, Context, Warnings).run(Found))
      return false;
    Rest = Loop.Loops.front();
  }
  bool Succeeds = true;
  forEachChild(*Rest, [&](Stmt *&Child) {
    Succeeds = Succeeds && planLoops(Child, false, Context, Warnings, Plan);
  });
  return Succeeds;
}

std::optional<std::vector<SerialLoop>>
sluice::planSerialNest(Stmt *&Nest, ASTContext &Context,
                       const Warner &Warnings) {
  std::vector<SerialLoop> Plan;
  if (!planLoops(Nest, /*IsOutermost=*/true, Context, Warnings, Plan))
    return std::nullopt;
  if (StringRef Unique = Plan.empty() ? "" : findUnique(*Nest);
      !Unique.empty()) {
    Warnings.warn(Nest->getBeginLoc(), "loop not offloaded",
                  Reason::OpenMPLabel, {Unique.str()});
    return std::nullopt;
  }
  return Plan;
}
