// Marks the syntax tree of each function, after clang has checked it and before
// it generates its code.

#ifndef SLUICE_FRONTEND_MARKING_H
#define SLUICE_FRONTEND_MARKING_H

#include "Tokens.h"
#include "llvm/ADT/DenseSet.h"

namespace clang {
class Decl;
} // namespace clang

namespace sluice {

class Marking {
public:
  /// Implies says whether directives stand for Sluice's pragmas.
  Marking(const Warner &Warnings, bool Implies)
      : Warnings(Warnings), Implies(Implies) {}

  /// Gives each nest with OpenMP a serial form, and marks what directives
  /// imply. This passes over templates: it needs each of their instances. It
  /// also needs each lambda.
  void visit(clang::Decl &D);

  Warner Warnings;
  const bool Implies;

private:
  llvm::DenseSet<const clang::Decl *> Done;
};

} // namespace sluice

#endif
