// The two forms of an OpenMP loop share their nodes, so clang generates code
// for each node twice. Within one function, it can do that only for some.

#ifndef SLUICE_FRONTEND_TWOFORMS_H
#define SLUICE_FRONTEND_TWOFORMS_H

#include "OpenMP.h"

namespace sluice {

/// What in the nest can exist only once, in words; or empty.
llvm::StringRef findUnique(clang::Stmt &Nest);

/// Whether one function can have the expression, or part of a head, twice.
bool canRepeat(clang::Stmt *Part);

/// For a loop whose forms would both be in one function, as those of `for` and
/// `simd` are. Sets IsOutlined and OuterArrays, and fails if one of those has a
/// size that may not be at hand.
bool planOutlining(SerialLoop &Loop);

/// The variables that the code of a directive names, and that belong to the
/// function round it.
llvm::SmallVector<clang::VarDecl *>
outerLocalsIn(clang::Stmt &Code, clang::OMPExecutableDirective &Directive);

/// Calls Body as a function that captures the variables by reference.
clang::Stmt *outline(const SerialLoop &Loop,
                     llvm::ArrayRef<clang::VarDecl *> Captured,
                     clang::Stmt *Body, const NodeMaker &Make);

} // namespace sluice

#endif
