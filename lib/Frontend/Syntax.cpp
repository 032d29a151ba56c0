#include "Syntax.h"
#include "Directives.h"
#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtOpenMP.h"
#include "clang/Basic/Builtins.h"

using namespace clang;
using namespace sluice;

void sluice::forEachChild(Stmt &S, llvm::function_ref<void(Stmt *&)> Visit) {
  if (auto *Region = dyn_cast<CapturedStmt>(&S)) {
    // The statement follows the children, and has no setter.
    Stmt *&Body = *reinterpret_cast<Stmt **>(Region->capture_init_end());
    Visit(Body);
    Region->getCapturedDecl()->setBody(Body);
    return;
  }
  auto *Lambda = dyn_cast<LambdaExpr>(&S);
  for (Stmt *&Child : S.children())
    if (Child && !(Lambda && Child == Lambda->getBody()))
      Visit(Child);
}

Stmt *sluice::findIn(Stmt *S, llvm::function_ref<bool(Stmt &)> Test) {
  if (!S || Test(*S))
    return S;
  Stmt *Found = nullptr;
  forEachChild(*S, [&](Stmt *Child) {
    if (!Found)
      Found = findIn(Child, Test);
  });
  return Found;
}

VarDecl *sluice::variableOf(Stmt *S) {
  auto *Value = dyn_cast_or_null<Expr>(S);
  auto *Name =
      Value ? dyn_cast<DeclRefExpr>(Value->IgnoreParenImpCasts()) : nullptr;
  auto *Variable = Name ? dyn_cast<VarDecl>(Name->getDecl()) : nullptr;
  return Variable ? Variable->getCanonicalDecl() : nullptr;
}

Stmt *sluice::findUse(Stmt *S, const VarDecl *Variable) {
  return findIn(S, [&](Stmt &Part) { return variableOf(&Part) == Variable; });
}

SmallVector<StringRef>
sluice::wordsOf(ArrayRef<OMPExecutableDirective *> Directives) {
  // Later versions write `target_data`.
  constexpr unsigned Version = 52;
  SmallVector<StringRef> Words;
  for (OMPExecutableDirective *D : Directives)
    llvm::omp::getOpenMPDirectiveName(D->getDirectiveKind(), Version)
        .split(Words, ' ');
  return Words;
}

SmallVector<OMPExecutableDirective *> sluice::directivesAt(Stmt &S) {
  auto *First = dyn_cast<OMPExecutableDirective>(&S);
  if (!First)
    return {};
  if (isa<OMPLoopBasedDirective>(First) || First->isStandaloneDirective())
    return {First};
  // In braces, a `for` is left to its team, which cannot have a reduction.
  Stmt *Inner = First->getRawStmt();
  if (!isa<OMPParallelDirective>(First) ||
      First->hasClausesOfKind<OMPReductionClause>())
    Inner = Inner->IgnoreContainers();
  SmallVector<OMPExecutableDirective *> Rest = directivesAt(*Inner);
  if (Rest.empty() || !isa<OMPLoopDirective>(Rest.back()) ||
      !areOneDirective(wordsOf(First), wordsOf(Rest)))
    return {First};
  Rest.insert(Rest.begin(), First);
  return Rest;
}

SmallVector<Stmt *, 3> sluice::headOf(Stmt &Loop) {
  if (auto *For = dyn_cast<ForStmt>(&Loop))
    return {For->getInit(), For->getCond(), For->getInc()};
  auto &Each = cast<CXXForRangeStmt>(Loop);
  return {Each.getInit(), Each.getRangeStmt()};
}

Stmt *sluice::bodyOf(Stmt &Loop) {
  auto *For = dyn_cast<ForStmt>(&Loop);
  return For ? For->getBody() : cast<CXXForRangeStmt>(Loop).getBody();
}

StringRef sluice::markerText(const Stmt &S) {
  auto *If = dyn_cast<IfStmt>(&S);
  if (!If || !If->getCond() || !If->getElse())
    return "";
  const Expr *Test = If->getCond()->IgnoreImpCasts();
  if (auto *Both = dyn_cast<BinaryOperator>(Test))
    Test = Both->getRHS()->IgnoreImpCasts();
  auto *Call = dyn_cast<CallExpr>(Test);
  if (!Call || Call->getBuiltinCallee() != Builtin::BI__builtin_annotation)
    return "";
  auto *Text = dyn_cast<StringLiteral>(Call->getArg(1)->IgnoreParenCasts());
  return Text && Text->getString().starts_with("spd.") ? Text->getString() : "";
}

VarDecl *NodeMaker::variable(const Twine &Name, QualType Type,
                             Expr *Init) const {
  VarDecl *Made = VarDecl::Create(
      Context, &Parent, Where, Where, &Context.Idents.get(Name.str()), Type,
      Context.getTrivialTypeSourceInfo(Type, Where), SC_None);
  Made->setImplicit();
  Made->setIsUsed();
  if (Init)
    Made->setInit(Init);
  return Made;
}

Stmt *NodeMaker::declare(VarDecl *Variable) const {
  return new (Context) DeclStmt(DeclGroupRef(Variable), Where, Where);
}

static Expr *refer(const NodeMaker &Make, VarDecl *Variable, bool IsCaptured) {
  return DeclRefExpr::Create(
      Make.Context, {}, {}, Variable, IsCaptured, Make.Where,
      Variable->getType().getNonReferenceType(), VK_LValue);
}

Expr *NodeMaker::name(VarDecl *Variable) const {
  return refer(*this, Variable, /*IsCaptured=*/false);
}

Expr *NodeMaker::captured(VarDecl *Variable) const {
  return refer(*this, Variable, /*IsCaptured=*/true);
}

Expr *NodeMaker::convert(Expr *Value, QualType Type, CastKind Kind) const {
  return ImplicitCastExpr::Create(Context, Type.getUnqualifiedType(), Kind,
                                  Value, nullptr, VK_PRValue, {});
}

Expr *NodeMaker::load(Expr *Place) const {
  return convert(Place, Place->getType(), CK_LValueToRValue);
}

Expr *NodeMaker::binary(BinaryOperatorKind Operator, Expr *Left,
                        Expr *Right) const {
  return BinaryOperator::Create(Context, Left, Right, Operator,
                                Left->getType().getUnqualifiedType(),
                                VK_PRValue, OK_Ordinary, Where, {});
}

Expr *NodeMaker::assign(Expr *Place, Expr *Value) const {
  return binary(BO_Assign, Place, Value);
}

Expr *NodeMaker::unary(UnaryOperatorKind Operator, Expr *Operand) const {
  return UnaryOperator::Create(Context, Operand, Operator, Operand->getType(),
                               VK_PRValue, OK_Ordinary, Where,
                               /*CanOverflow=*/true, {});
}

Expr *NodeMaker::integer(unsigned Value, QualType Type) const {
  return IntegerLiteral::Create(
      Context, llvm::APInt(Context.getIntWidth(Type), Value), Type, Where);
}

Stmt *NodeMaker::block(ArrayRef<Stmt *> Statements) const {
  return CompoundStmt::Create(Context, Statements, {}, Where, Where);
}

Stmt *NodeMaker::branch(Expr *Condition, Stmt *Then, Stmt *Else) const {
  return IfStmt::Create(Context, Where, IfStatementKind::Ordinary, nullptr,
                        nullptr, Condition, Where, Where, Then, Where, Else);
}

Stmt *NodeMaker::loop(Stmt &Model, Stmt *Body) const {
  if (auto *Old = dyn_cast<ForStmt>(&Model))
    return new (Context) ForStmt(Context, Old->getInit(), Old->getCond(),
                                 nullptr, Old->getInc(), Body, Old->getForLoc(),
                                 Old->getLParenLoc(), Old->getRParenLoc());
  auto &Old = cast<CXXForRangeStmt>(Model);
  return new (Context) CXXForRangeStmt(
      Old.getInit(), Old.getRangeStmt(), Old.getBeginStmt(), Old.getEndStmt(),
      Old.getCond(), Old.getInc(), Old.getLoopVarStmt(), Body, Old.getForLoc(),
      Old.getCoawaitLoc(), Old.getColonLoc(), Old.getRParenLoc());
}

/// For a builtin whose result is an integer or a truth value.
Expr *NodeMaker::callBuiltin(unsigned Id, ArrayRef<Expr *> Arguments) const {
  FunctionProtoType::ExtProtoInfo AnyArguments;
  AnyArguments.Variadic = true;
  QualType Type = Context.getFunctionType(Context.IntTy, {}, AnyArguments);
  FunctionDecl *Callee = FunctionDecl::Create(
      Context, Context.getTranslationUnitDecl(), Where, Where,
      &Context.Idents.get(Context.BuiltinInfo.getName(Id)), Type, nullptr,
      SC_Extern);
  Callee->setImplicit();
  Callee->addAttr(BuiltinAttr::CreateImplicit(Context, Id));
  Expr *Name = DeclRefExpr::Create(Context, {}, {}, Callee, false, Where,
                                   Context.BuiltinFnTy, VK_PRValue);
  return CallExpr::Create(
      Context, convert(Name, Context.getPointerType(Type), CK_BuiltinFnToFnPtr),
      Arguments, Context.IntTy, VK_PRValue, Where, {});
}

Expr *NodeMaker::annotation(const Twine &Text) const {
  std::string Words = Text.str();
  Expr *Literal = StringLiteral::Create(
      Context, Words, StringLiteralKind::Ordinary, /*Pascal=*/false,
      Context.getStringLiteralArrayType(Context.CharTy, Words.size()), Where);
  return callBuiltin(Builtin::BI__builtin_annotation,
                     {integer(0, Context.IntTy), Literal});
}

Stmt *NodeMaker::marker(const Twine &Text, Stmt *Marked, Stmt *Other) const {
  Expr *Test = annotation(Text);
  if (Context.getLangOpts().CPlusPlus) {
    Expr *IsConstant =
        callBuiltin(Builtin::BI__builtin_is_constant_evaluated, {});
    Test = binary(BO_LAnd, unary(UO_LNot, IsConstant), Test);
  }
  return branch(Test, Other ? Other : block({}), Marked);
}
