// Clang forgets the variables in the body of a directive's loop once it has
// generated that. But it keeps its labels, the variables in its head, and the
// sizes of variable-length arrays. The serial form of such a loop therefore
// gets a function of its own, which the passes put back (Extract/Outlined.cpp).

#include "TwoForms.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtOpenMP.h"
#include "llvm/ADT/SetVector.h"

using namespace clang;
using namespace sluice;

using Arrays = llvm::SmallSetVector<const VariableArrayType *, 4>;

StringRef sluice::findUnique(Stmt &Nest) {
  Stmt *Found = findIn(&Nest, llvm::IsaPred<AsmStmt, AddrLabelExpr>);
  return !Found ? "" : isa<AsmStmt>(Found) ? "asm" : "the address of a label";
}

/// The types that S spells out.
static SmallVector<QualType> typesIn(Stmt &S) {
  SmallVector<QualType> Types;
  if (auto *Group = dyn_cast<DeclStmt>(&S)) {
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
  return Types;
}

/// Adds those whose sizes clang computes where it meets the type. For a
/// canonical type that is all of them.
static void addArrays(QualType Whole, Arrays &Into) {
  for (const Type *T = Whole.getTypePtrOrNull();
       T && T->isVariablyModifiedType() &&
       !isa<TypedefType, DecltypeType, AutoType, TypeOfExprType>(T);) {
    if (auto *Variable = dyn_cast<VariableArrayType>(T))
      Into.insert(Variable);
    QualType Inner = T->getLocallyUnqualifiedSingleStepDesugaredType();
    if (Inner.getTypePtr() == T)
      Inner = isa<ArrayType>(T) ? cast<ArrayType>(T)->getElementType()
                                : T->getPointeeType();
    T = Inner.getTypePtrOrNull();
  }
}

/// Several types may stand for one array, but they share its size.
static bool has(const Arrays &List, const VariableArrayType *Array) {
  return llvm::any_of(List, [&](const VariableArrayType *Other) {
    return Other->getSizeExpr() == Array->getSizeExpr();
  });
}

bool sluice::canRepeat(Stmt *Part) {
  return !findIn(Part, [](Stmt &S) {
    Arrays Spelt;
    for (QualType Each : typesIn(S))
      addArrays(Each, Spelt);
    return isa<StmtExpr>(S) || !Spelt.empty();
  });
}

static bool declaresInHead(Stmt *Loop) {
  return isa<CXXForRangeStmt>(Loop) || !llvm::all_of(headOf(*Loop), canRepeat);
}

bool sluice::planOutlining(SerialLoop &Loop) {
  Stmt *Code = Loop.Loops.front();
  Arrays Own, Used, AtHand;
  findIn(Code, [&](Stmt &S) {
    for (QualType Spelt : typesIn(S)) {
      addArrays(Spelt, Own);
      addArrays(Spelt.getCanonicalType(), Used);
    }
    if (auto *Value = dyn_cast<Expr>(&S))
      addArrays(Value->getType().getCanonicalType(), Used);
    return false;
  });
  Loop.IsOutlined = !Own.empty() || llvm::any_of(Loop.Loops, declaresInHead) ||
                    findIn(Code, llvm::IsaPred<LabelStmt>);
  if (!Loop.IsOutlined)
    return true;

  // A team round the loop has the sizes that the loop captures, and those of
  // the variables that it names.
  OMPExecutableDirective &Directive = *Loop.Levels.front().Directive;
  for (FieldDecl *Field :
       Directive.getInnermostCapturedStmt()->getCapturedRecordDecl()->fields())
    if (Field->hasCapturedVLAType())
      AtHand.insert(Field->getCapturedVLAType());
  for (VarDecl *Variable : outerLocalsIn(*Code, Directive))
    addArrays(Variable->getType().getCanonicalType(), AtHand);
  AtHand.remove_if([&](auto *Array) { return has(Own, Array); });
  Loop.OuterArrays.assign(AtHand.begin(), AtHand.end());
  return llvm::all_of(
      Used, [&](auto *Array) { return has(Own, Array) || has(AtHand, Array); });
}

SmallVector<VarDecl *>
sluice::outerLocalsIn(Stmt &Code, OMPExecutableDirective &Directive) {
  const CapturedDecl *Inside =
      Directive.getInnermostCapturedStmt()->getCapturedDecl();
  llvm::SmallSetVector<VarDecl *, 16> Named;
  SmallVector<Decl *> Declared;
  findIn(&Code, [&](Stmt &S) {
    if (auto *Group = dyn_cast<DeclStmt>(&S))
      llvm::append_range(Declared, Group->decls());
    auto *Name = dyn_cast<DeclRefExpr>(&S);
    VarDecl *Variable = variableOf(Name);
    if (Variable && !Name->isNonOdrUse() && Variable->hasLocalStorage() &&
        !Inside->Encloses(Variable->getDeclContext()))
      Named.insert(Variable);
    return false;
  });
  // What NodeMaker declares belongs to the function, wherever it stands.
  Named.remove_if([&](VarDecl *Variable) {
    return llvm::is_contained(Declared, Variable);
  });
  return llvm::to_vector(Named);
}

Stmt *sluice::outline(const SerialLoop &Loop, ArrayRef<VarDecl *> Captured,
                      Stmt *Body, const NodeMaker &Make) {
  ASTContext &Context = Make.Context;
  const SourceLocation At = Make.Where;
  RecordDecl *Record = Context.buildImplicitRecord("__spd_captures");
  Record->setCapturedRecord();
  Record->startDefinition();
  SmallVector<CapturedStmt::Capture> Captures;
  SmallVector<Expr *> Values;
  auto Add = [&](CapturedStmt::Capture What, QualType Type, Expr *Value) {
    FieldDecl *Field =
        FieldDecl::Create(Context, Record, At, At, nullptr, Type,
                          Context.getTrivialTypeSourceInfo(Type, At), nullptr,
                          /*Mutable=*/false, ICIS_NoInit);
    Field->setImplicit();
    Field->setAccess(AS_public);
    Record->addDecl(Field);
    Captures.push_back(What);
    Values.push_back(Value);
    return Field;
  };
  CapturedStmt *Original =
      Loop.Levels.front().Directive->getInnermostCapturedStmt();
  for (auto [What, Value] :
       llvm::zip(Original->captures(), Original->capture_inits()))
    if (What.capturesThis())
      Add(What, Value->getType(), Value);
  for (const VariableArrayType *Array : Loop.OuterArrays)
    Add({At, CapturedStmt::VCK_VLAType}, Context.getSizeType(), nullptr)
        ->setCapturedVLAType(Array);
  for (VarDecl *Variable : Captured) {
    Expr *Place = Make.captured(Variable);
    Add({At, CapturedStmt::VCK_ByRef, Variable},
        Context.getLValueReferenceType(Place->getType()), Place);
  }
  Record->completeDefinition();

  Body = Make.block({Make.annotation("spd.inline"), Body});
  CapturedDecl *Code = CapturedDecl::Create(Context, &Make.Parent, 1);
  Code->setContextParam(
      0, ImplicitParamDecl::Create(
             Context, Code, At, &Context.Idents.get("__context"),
             Context.getPointerType(Context.getCanonicalTagType(Record)),
             ImplicitParamKind::CapturedContext));
  Code->setBody(Body);
  return CapturedStmt::Create(Context, Body, CR_Default, Captures, Values, Code,
                              Record);
}
