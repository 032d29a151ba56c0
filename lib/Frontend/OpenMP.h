// Takes over the OpenMP directives on and in a nest.

#ifndef SLUICE_FRONTEND_OPENMP_H
#define SLUICE_FRONTEND_OPENMP_H

#include "Syntax.h"
#include "Tokens.h"

namespace sluice {

/// How to run a loop without its directives, as a team of one thread would.
struct SerialLoop {
  struct Copy {
    clang::VarDecl *Variable;
    /// Clang's own copy, for its initialiser; or null.
    clang::VarDecl *Model = nullptr;
    /// For firstprivate: what that initialiser calls the original.
    clang::Expr *Original = nullptr;
  };
  /// In a directive, a variable stands for a member that a clause names.
  struct Member {
    clang::VarDecl *Variable;
    clang::Expr *Place;
    bool IsWritten;
  };
  /// What one directive adds. There are several in `parallel` and then `for`.
  struct Level {
    clang::OMPExecutableDirective *Directive;
    /// The arguments with side effects, of clauses that only say how to run.
    std::vector<clang::Stmt *> Hints;
    std::vector<Copy> Private, FirstPrivate;
    std::vector<Member> Members;
  };
  /// One that needs a copy. Combiner applies Right to Left.
  struct Reduction {
    clang::VarDecl *Variable, *Left, *Right;
    clang::Expr *Identity, *Combiner;
  };
  struct Linear {
    clang::VarDecl *Variable;
    /// Null for 1.
    clang::Expr *Step;
  };

  /// Holds the first directive.
  clang::Stmt **Place = nullptr;
  std::vector<Level> Levels;
  /// Those that are collapsed, outermost first.
  std::vector<clang::Stmt *> Loops;
  std::vector<Reduction> Reductions;
  std::vector<Linear> Linears;
  /// A variable through which the result may depend on the team, and where.
  /// The loop still gets its serial form, so that the rest of a team round it
  /// can be taken.
  clang::VarDecl *ThreadVariable = nullptr;
  clang::SourceLocation ThreadUse;
  bool IsOutermost = false;
  /// Whether it is a lone `for`, which a team round it shares.
  bool IsShared = false;
  /// Whether its serial form needs a function of its own (TwoForms.h).
  bool IsOutlined = false;
  /// For that: the variable-length arrays whose sizes come from outside.
  std::vector<const clang::VariableArrayType *> OuterArrays;
};

/// Plans each loop with directives in the nest, outer ones first; or warns that
/// it cannot be done.
std::optional<std::vector<SerialLoop>>
planSerialNest(clang::Stmt *&Nest, clang::ASTContext &Context,
               const Warner &Warnings);

/// Returns a marker with this text round the loop without its directives
/// (SerialNest.cpp). It has the loop with them as its other arm.
clang::Stmt *writeSerialLoop(const SerialLoop &Loop, const NodeMaker &Make,
                             llvm::StringRef Text, bool IsImplied);

} // namespace sluice

#endif
