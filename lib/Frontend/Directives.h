// The names of OpenMP's and OpenACC's directives, and what they imply under
// -sluice-directives.

#ifndef SLUICE_FRONTEND_DIRECTIVES_H
#define SLUICE_FRONTEND_DIRECTIVES_H

#include "Tokens.h"

namespace sluice {

inline bool isAmong(llvm::StringRef Word,
                    std::initializer_list<llvm::StringRef> List) {
  return llvm::is_contained(List, Word);
}

/// Whether two OpenMP directives with these names, one right inside the other,
/// do what a combined directive does. `parallel` and `for` are such.
bool areOneDirective(llvm::ArrayRef<llvm::StringRef> Outer,
                     llvm::ArrayRef<llvm::StringRef> Inner);

/// Whether the pragma at I has to stand right before its loop: a loop hint or a
/// loop directive, in one line or more.
bool bindsToLoop(TokenReader &In, size_t I);

/// Whether the directives join a loop to those inside it, so that no marker may
/// come between them.
bool joinsLoops(llvm::ArrayRef<clang::Token> Directives);

enum class Implication {
  None,
  Nest,
  /// The loops in the statement are nests.
  Nests,
  Region
};

/// The words are a directive's name, and may go on with its clauses.
Implication implicationOfOpenMP(llvm::ArrayRef<llvm::StringRef> Words);
Implication implicationOfOpenACC(llvm::ArrayRef<llvm::StringRef> Words);

/// The text of the marker for Implication::Nests. Marking.cpp replaces it.
constexpr llvm::StringLiteral KernelsMarker = "spd.kernels directive";

} // namespace sluice

#endif
