// How a loop uses the variable of a reduction clause.

#ifndef SLUICE_FRONTEND_UPDATES_H
#define SLUICE_FRONTEND_UPDATES_H

#include "Syntax.h"

namespace sluice {

/// The first use of the variable outside updates such as `sum += ...;`,
/// `sum++;`, `sum = sum + ...;` and `sums[k] += ...;`, or null. Updates that
/// meet the old value one by one give what a fresh copy would, but for the
/// order of floating-point operations. So one that truncates a real number, or
/// tests a sum for zero, does not count.
clang::Stmt *findOtherUse(clang::Stmt &Loop, const clang::VarDecl *Variable,
                          clang::BinaryOperatorKind Operator);

} // namespace sluice

#endif
