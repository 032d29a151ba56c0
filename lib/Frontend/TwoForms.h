// The two forms of an OpenMP loop share their nodes, so clang generates code
// for each node twice. Within one function, it can do that only for some.

#ifndef SLUICE_FRONTEND_TWOFORMS_H
#define SLUICE_FRONTEND_TWOFORMS_H

#include "OpenMP.h"

namespace sluice {

/// What in the nest can exist only once, in words; or empty.
llvm::StringRef findUnique(clang::Stmt &Nest);

/// The same for a loop whose forms are both in one function, as those of `for`
/// and `simd` are. Also fills in the loop's SizedTypes.
llvm::StringRef findUniqueInFunction(SerialLoop &Loop);

/// The head of a loop that a directive applies to, and its body.
llvm::SmallVector<clang::Stmt *, 3> headOf(clang::Stmt &Loop);
clang::Stmt *bodyOf(clang::Stmt &Loop);

} // namespace sluice

#endif
