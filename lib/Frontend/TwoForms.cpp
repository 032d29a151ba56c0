// Clang forgets the variables in the body of a directive's loop once it has
// generated that. But it keeps its labels, the variables in its head, and the
// sizes of variable-length arrays.

#include "TwoForms.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"

using namespace clang;
using namespace sluice;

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

StringRef sluice::findUnique(Stmt &Nest) {
  Stmt *Found = findIn(&Nest, llvm::IsaPred<AsmStmt, AddrLabelExpr>);
  return !Found ? "" : isa<AsmStmt>(Found) ? "asm" : "the address of a label";
}

/// The types that S spells out, and the variables that it declares.
static void noteTypes(Stmt &S, SmallVectorImpl<QualType> &Types,
                      SmallVectorImpl<const Decl *> &Declared) {
  if (auto *Group = dyn_cast<DeclStmt>(&S)) {
    llvm::append_range(Declared, Group->decls());
    for (Decl *D : Group->decls())
      if (auto *Variable = dyn_cast<VarDecl>(D))
        Types.push_back(Variable->getType());
      else if (auto *Alias = dyn_cast<TypedefNameDecl>(D))
        Types.push_back(Alias->getUnderlyingType());
  } else if (auto *Size = dyn_cast<UnaryExprOrTypeTraitExpr>(&S)) {
    if (Size->isArgumentType())
      Types.push_back(Size->getArgumentType());
  } else if (isa<ExplicitCastExpr, CompoundLiteralExpr, VAArgExpr>(S)) {
    Types.push_back(cast<Expr>(S).getType());
  }
}

/// The sizes that clang computes where it meets the type.
static SmallVector<Expr *> sizesIn(QualType Whole) {
  SmallVector<Expr *> Sizes;
  for (const Type *T = Whole.getTypePtr();
       T && T->isVariablyModifiedType() &&
       !isa<TypedefType, DecltypeType, AutoType, TypeOfExprType>(T);) {
    if (auto *Variable = dyn_cast<VariableArrayType>(T))
      Sizes.push_back(Variable->getSizeExpr());
    QualType Inner = T->getLocallyUnqualifiedSingleStepDesugaredType();
    if (Inner.getTypePtr() == T)
      Inner = isa<ArrayType>(T) ? cast<ArrayType>(T)->getElementType()
                                : T->getPointeeType();
    T = Inner.getTypePtrOrNull();
  }
  return Sizes;
}

/// Whether this part of a size is the same before the loop as in it.
static bool isInvariant(Stmt &Part, const SerialLoop &Loop,
                        ArrayRef<const Decl *> Declared) {
  if (auto *Operation = dyn_cast<BinaryOperator>(&Part))
    return Operation->isAdditiveOp() || Operation->getOpcode() == BO_Mul;
  VarDecl *Variable = isa<DeclRefExpr>(Part) ? variableOf(&Part) : nullptr;
  if (!Variable)
    return isa<IntegerLiteral, ParenExpr, CastExpr, DeclRefExpr>(Part);
  auto IsIt = [&](const auto &Own) { return Own.Variable == Variable; };
  const SerialLoop::Level &Only = Loop.Levels.front();
  return !llvm::is_contained(Declared, Variable) &&
         onlyReads(*Loop.Loops.front(), Variable) &&
         llvm::none_of(Loop.Linears, IsIt) &&
         llvm::none_of(Only.Private, IsIt) && llvm::none_of(Only.Members, IsIt);
}

StringRef sluice::findUniqueInFunction(SerialLoop &Loop) {
  for (Stmt *Each : Loop.Loops) {
    if (isa<CXXForRangeStmt>(Each))
      return "a range in its head";
    for (Stmt *Part : headOf(*Each))
      if (findIn(Part, llvm::IsaPred<StmtExpr>))
        return "a statement expression in its head";
  }
  SmallVector<QualType> Types;
  SmallVector<const Decl *> Declared;
  if (findIn(Loop.Loops.front(), [&](Stmt &S) {
        noteTypes(S, Types, Declared);
        return isa<LabelStmt>(S);
      }))
    return "a label";
  llvm::erase_if(Types, [](QualType T) { return sizesIn(T).empty(); });
  for (QualType T : Types)
    for (Expr *Size : sizesIn(T))
      if (findIn(Size, [&](Stmt &Part) {
            return !isInvariant(Part, Loop, Declared);
          }))
        return "an array whose size may vary";
  Loop.SizedTypes.assign(Types.begin(), Types.end());
  return "";
}
