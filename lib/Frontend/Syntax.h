// Searching clang's syntax tree, and making nodes for it that need no checks.

#ifndef SLUICE_FRONTEND_SYNTAX_H
#define SLUICE_FRONTEND_SYNTAX_H

#include "clang/AST/ASTContext.h"
#include "clang/AST/Expr.h"

namespace clang {
class OMPExecutableDirective;
} // namespace clang

namespace sluice {

/// Visit may replace the child. This enters the code of a directive, and of a
/// lambda only the captures.
void forEachChild(clang::Stmt &S,
                  llvm::function_ref<void(clang::Stmt *&)> Visit);

/// The first that passes the test, among S and all that is in it; or null.
clang::Stmt *findIn(clang::Stmt *S,
                    llvm::function_ref<bool(clang::Stmt &)> Test);

/// The variable that S names, with or without its value; or null.
clang::VarDecl *variableOf(clang::Stmt *S);
clang::Stmt *findUse(clang::Stmt *S, const clang::VarDecl *Variable);

/// The directive that S and those right inside it make together, as `parallel`
/// and `for` do. Empty if S is none.
llvm::SmallVector<clang::OMPExecutableDirective *> directivesAt(clang::Stmt &S);
/// Their name, as words.
llvm::SmallVector<llvm::StringRef>
wordsOf(llvm::ArrayRef<clang::OMPExecutableDirective *> Directives);

/// The head of a loop that a directive applies to, and its body.
llvm::SmallVector<clang::Stmt *, 3> headOf(clang::Stmt &Loop);
clang::Stmt *bodyOf(clang::Stmt &Loop);

/// The text of the annotation, if S is a marker (Rewriter.cpp).
llvm::StringRef markerText(const clang::Stmt &S);

/// All nodes are at one place in one function.
class NodeMaker {
public:
  NodeMaker(clang::FunctionDecl &Parent, clang::SourceLocation Where)
      : Context(Parent.getASTContext()), Parent(Parent), Where(Where) {}

  /// Starts at Init unless that is null.
  clang::VarDecl *variable(const llvm::Twine &Name, clang::QualType Type,
                           clang::Expr *Init) const;
  clang::Stmt *declare(clang::VarDecl *Variable) const;
  clang::Expr *name(clang::VarDecl *Variable) const;
  /// Names whatever stands for the variable in the directive round it.
  clang::Expr *captured(clang::VarDecl *Variable) const;
  clang::Expr *load(clang::Expr *Place) const;
  clang::Expr *assign(clang::Expr *Place, clang::Expr *Value) const;
  clang::Expr *integer(unsigned Value, clang::QualType Type) const;
  clang::Expr *convert(clang::Expr *Value, clang::QualType Type,
                       clang::CastKind Kind) const;
  /// The result has the type of the left operand.
  clang::Expr *binary(clang::BinaryOperatorKind Operator, clang::Expr *Left,
                      clang::Expr *Right) const;
  clang::Expr *unary(clang::UnaryOperatorKind Operator,
                     clang::Expr *Operand) const;
  clang::Stmt *block(llvm::ArrayRef<clang::Stmt *> Statements) const;
  clang::Stmt *branch(clang::Expr *Condition, clang::Stmt *Then,
                      clang::Stmt *Else = nullptr) const;
  /// A `for` loop with the head of another.
  clang::Stmt *loop(clang::Stmt &Model, clang::Stmt *Body) const;
  /// Its value is 0.
  clang::Expr *annotation(const llvm::Twine &Text) const;
  /// Runs Marked unless a pass prefers Other, which may be null.
  clang::Stmt *marker(const llvm::Twine &Text, clang::Stmt *Marked,
                      clang::Stmt *Other = nullptr) const;

  clang::ASTContext &Context;
  clang::FunctionDecl &Parent;
  clang::SourceLocation Where;

private:
  clang::Expr *callBuiltin(unsigned Id,
                           llvm::ArrayRef<clang::Expr *> Arguments) const;
};

} // namespace sluice

#endif
