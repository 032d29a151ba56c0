// A nest with OpenMP directives gets two forms, so that it can still run as the
// user wrote it. So does each directive further in:
//
//   if (__builtin_annotation(0, "spd.offload openmp")) NEST else SERIAL
//   if (__builtin_annotation(0, "spd.inner openmp")) LOOP else SERIAL
//
// Where a directive implies the pragma, the annotation also says "directive".

#include "Marking.h"
#include "Directives.h"
#include "OpenMP.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/StmtOpenACC.h"
#include "clang/AST/StmtOpenMP.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;
using namespace sluice;

static Implication implicationOf(Stmt &S) {
  auto *Construct = dyn_cast<OpenACCConstructStmt>(&S);
  if (!Construct)
    return implicationOfOpenMP(wordsOf(directivesAt(S)));
  std::string Line;
  llvm::raw_string_ostream Out(Line);
  Out << Construct->getDirectiveKind();
  for (const OpenACCClause *Clause : Construct->clauses())
    Out << ' ' << Clause->getClauseKind();
  return implicationOfOpenACC(llvm::to_vector(llvm::split(Line, ' ')));
}

/// Whether the loop does nothing but repeat the loops in it, as its body never
/// names its counter.
static bool onlyRepeats(ForStmt &Loop) {
  Stmt *Start = Loop.getInit();
  VarDecl *Counter = nullptr;
  if (auto *Group = dyn_cast_or_null<DeclStmt>(Start))
    Counter = dyn_cast<VarDecl>(*Group->decl_begin());
  else
    Counter = variableOf(findIn(Start, llvm::IsaPred<DeclRefExpr>));
  return Counter && !findUse(Loop.getBody(), Counter) &&
         findIn(Loop.getBody(), llvm::IsaPred<ForStmt, CXXForRangeStmt>);
}

static bool isNestOfKernels(Stmt &S) {
  if (auto *Hinted = dyn_cast<AttributedStmt>(&S))
    return isNestOfKernels(*Hinted->getSubStmt());
  auto *Loop = dyn_cast<ForStmt>(&S);
  return Loop ? !onlyRepeats(*Loop)
              : isa<CXXForRangeStmt, OMPLoopBasedDirective>(S);
}

namespace {
/// What a statement lies in. A directive in a nest implies nothing, as it would
/// only launch single rows.
enum class Within { Host, Kernels, Nest, RefusedNest };

class FunctionMarking {
public:
  FunctionMarking(Marking &All, FunctionDecl &Function)
      : All(All), Function(Function), Context(Function.getASTContext()) {}

  void visit(Stmt *&S, Within Around);

private:
  void visitChildren(Stmt &S, Within Around) {
    forEachChild(S, [&](Stmt *&Child) { visit(Child, Around); });
  }
  void visitMarker(Stmt *&S, StringRef Text, Within Around);
  Stmt *markNest(Stmt *Nest, SourceLocation Where, bool IsImplied);
  bool runsOnOtherDevice(const Stmt &S) const;

  Marking &All;
  FunctionDecl &Function;
  ASTContext &Context;
};
} // namespace

/// Returns what takes the nest's place.
Stmt *FunctionMarking::markNest(Stmt *Nest, SourceLocation Where,
                                bool IsImplied) {
  visit(Nest, Within::Nest);
  Warner Warnings = All.Warnings;
  Warnings.IsImplied = IsImplied;
  auto Plan = planSerialNest(Nest, Context, Warnings);
  if (!Plan) {
    visit(Nest, Within::RefusedNest);
    return Nest;
  }
  std::string Text = IsImplied ? "spd.offload directive" : "spd.offload";
  const NodeMaker Make(Function, Where);
  for (const SerialLoop &Loop : llvm::reverse(*Plan)) {
    if (Loop.IsOutermost) {
      Text += Loop.IsShared ? " shared" : "";
      Text += Loop.Reductions.empty() ? "" : " reassociate";
      return writeSerialLoop(Loop, Make, Text, IsImplied);
    }
    *Loop.Place = writeSerialLoop(
        Loop, {Function, (*Loop.Place)->getBeginLoc()}, "spd.inner", IsImplied);
  }
  return Make.marker(Text, Nest);
}

/// For one that stands for a pragma, or for a directive that clang skips.
void FunctionMarking::visitMarker(Stmt *&S, StringRef Text, Within Around) {
  Stmt *Marked = cast<IfStmt>(S)->getElse();
  const bool IsImplied = Text.ends_with(" directive");
  if ((IsImplied && Around >= Within::Nest) || Text == KernelsMarker)
    visit(S = Marked, std::max(Around, Within::Kernels));
  else if (!Text.starts_with("spd.offload") || Around == Within::Nest)
    visitChildren(*S, Around);
  else if (!findIn(Marked, llvm::IsaPred<OMPExecutableDirective>))
    visitChildren(*S, Within::RefusedNest);
  else
    S = markNest(Marked, S->getBeginLoc(), IsImplied);
}

bool FunctionMarking::runsOnOtherDevice(const Stmt &S) const {
  auto *D = dyn_cast<OMPExecutableDirective>(&S);
  return D && isOpenMPTargetExecutionDirective(D->getDirectiveKind()) &&
         !Context.getLangOpts().OMPTargetTriples.empty();
}

void FunctionMarking::visit(Stmt *&S, Within Around) {
  if (StringRef Text = markerText(*S); !Text.empty())
    return visitMarker(S, Text, Around);
  if (!All.Implies || Around >= Within::Nest)
    return visitChildren(*S, Around);

  const Implication What = implicationOf(*S);
  if (What == Implication::Nest ||
      (Around == Within::Kernels && isNestOfKernels(*S))) {
    // The braces of a team are no part of its loop.
    SmallVector<OMPExecutableDirective *> Lines = directivesAt(*S);
    const bool IsBraced =
        Lines.size() > 1 && isa<CompoundStmt>(Lines.front()->getRawStmt());
    S = markNest(S, (IsBraced ? Lines.back() : S)->getBeginLoc(), true);
    return;
  }
  visitChildren(*S, runsOnOtherDevice(*S)        ? Within::RefusedNest
                    : What == Implication::Nests ? Within::Kernels
                                                 : Around);
  if (What != Implication::Region)
    return;
  Stmt *Inner = *S->child_begin();
  if (auto *D = dyn_cast<OMPExecutableDirective>(S))
    Inner = D->getRawStmt();
  if (markerText(*Inner) != "spd.region")
    S = NodeMaker(Function, S->getBeginLoc()).marker("spd.region directive", S);
}

void Marking::visit(Decl &D) {
  if (D.getASTContext().getDiagnostics().hasUncompilableErrorOccurred() ||
      D.isTemplated())
    return;
  if (isa<NamespaceDecl, LinkageSpecDecl, ExportDecl>(D)) {
    for (Decl *Member : cast<DeclContext>(D).noload_decls())
      visit(*Member);
  } else if (auto *Function = dyn_cast<FunctionDecl>(&D)) {
    Stmt *Body = Function->doesThisDeclarationHaveABody() ? Function->getBody()
                                                          : nullptr;
    if (!Body || !Done.insert(Function).second)
      return;
    FunctionMarking Own(*this, *Function);
    Own.visit(Body, Within::Host);
    if (auto *Constructor = dyn_cast<CXXConstructorDecl>(Function))
      for (CXXCtorInitializer *Each : Constructor->inits())
        if (Stmt *Init = Each->getInit())
          Own.visit(Init, Within::RefusedNest);
  }
}
