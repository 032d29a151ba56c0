#include "Updates.h"

using namespace clang;
using namespace sluice;

namespace {
struct Updates {
  const VarDecl *Variable;
  BinaryOperatorKind Operator;

  Stmt *findOther(Stmt &S, bool IsDiscarded) const;

private:
  bool isTarget(Expr *Place) const;
  bool applies(BinaryOperatorKind Used, QualType Computed, Expr *Place) const;
  bool combines(Expr *Value, Expr *Place) const;
  bool isUpdate(Expr *Whole) const;
};
} // namespace

/// Whether Place is the variable or one of its elements.
bool Updates::isTarget(Expr *Place) const {
  auto *Element = dyn_cast<ArraySubscriptExpr>(Place->IgnoreParenImpCasts());
  if (!Element)
    return variableOf(Place) == Variable;
  return isTarget(Element->getBase()) && !findUse(Element->getIdx(), Variable);
}

/// Whether an operation in the type Computed is the reduction's own for Place.
bool Updates::applies(BinaryOperatorKind Used, QualType Computed,
                      Expr *Place) const {
  QualType Type = Place->getType();
  if (Type->isBooleanType() && (Operator == BO_Add || Operator == BO_Xor))
    return false;
  return (Used == Operator || (Used == BO_Sub && Operator == BO_Add)) &&
         (Type->isIntegerType() ? Computed->isIntegerType()
                                : Computed->isRealFloatingType());
}

/// Whether Value only applies the operator to Place, as `x + sum - y` does.
bool Updates::combines(Expr *Value, Expr *Place) const {
  auto *Step = dyn_cast<BinaryOperator>(Value->IgnoreParenImpCasts());
  if (!Step)
    return variableOf(Value) == Variable;
  if (!applies(Step->getOpcode(), Step->getType(), Place))
    return false;
  if (!findUse(Step->getRHS(), Variable))
    return combines(Step->getLHS(), Place);
  return Step->getOpcode() == Operator && !findUse(Step->getLHS(), Variable) &&
         combines(Step->getRHS(), Place);
}

bool Updates::isUpdate(Expr *Whole) const {
  if (auto *Count = dyn_cast<UnaryOperator>(Whole))
    return Count->isIncrementDecrementOp() && isTarget(Count->getSubExpr()) &&
           applies(BO_Add, Count->getType(), Count->getSubExpr());
  auto *Store = dyn_cast<BinaryOperator>(Whole);
  if (!Store || !Store->isAssignmentOp() || !isTarget(Store->getLHS()))
    return false;
  auto *Compound = dyn_cast<CompoundAssignOperator>(Store);
  if (!Compound)
    return variableOf(Store->getLHS()) &&
           combines(Store->getRHS(), Store->getLHS());
  return !findUse(Store->getRHS(), Variable) &&
         applies(BinaryOperator::getOpForCompoundAssignment(Store->getOpcode()),
                 Compound->getComputationResultType(), Store->getLHS());
}

/// Whether S has no use for the value of its child.
static bool discards(Stmt &S, Stmt *Child, bool IsDiscarded) {
  if (auto *Pair = dyn_cast<BinaryOperator>(&S))
    return Pair->isCommaOp() && (IsDiscarded || Child == Pair->getLHS());
  if (auto *If = dyn_cast<IfStmt>(&S))
    return Child != If->getCond();
  if (auto *For = dyn_cast<ForStmt>(&S))
    return Child != For->getCond();
  if (auto *While = dyn_cast<WhileStmt>(&S))
    return Child != While->getCond();
  if (auto *Do = dyn_cast<DoStmt>(&S))
    return Child != Do->getCond();
  if (auto *Switch = dyn_cast<SwitchStmt>(&S))
    return Child != Switch->getCond();
  if (isa<Expr>(S))
    return IsDiscarded && isa<ParenExpr, FullExpr, StmtExpr>(S);
  // The last statement in `({ ... })` gives its value.
  return IsDiscarded && !isa<DeclStmt, ReturnStmt, AsmStmt>(S);
}

Stmt *Updates::findOther(Stmt &S, bool IsDiscarded) const {
  if (variableOf(&S) == Variable)
    return &S;
  if (IsDiscarded && isa<Expr>(S) && isUpdate(cast<Expr>(&S)))
    return nullptr;
  Stmt *Found = nullptr;
  forEachChild(S, [&](Stmt *Child) {
    if (!Found)
      Found = findOther(*Child, discards(S, Child, IsDiscarded));
  });
  return Found;
}

Stmt *sluice::findOtherUse(Stmt &Loop, const VarDecl *Variable,
                           BinaryOperatorKind Operator) {
  return Updates{Variable, Operator}.findOther(Loop, /*IsDiscarded=*/true);
}
