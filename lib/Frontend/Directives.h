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

/// The name of the OpenMP directive at I, as words. Its clauses follow them.
llvm::SmallVector<llvm::StringRef> directiveWords(TokenReader &In, size_t I);

/// Whether the OpenMP directive at I and the next are one loop directive in two
/// lines, as `parallel` and `for` are.
bool goesOnInNextLine(TokenReader &In, size_t I);

/// Whether the pragma at I has to stand right before its loop: a loop hint or a
/// loop directive, in one line or more.
bool bindsToLoop(TokenReader &In, size_t I);

/// Whether the directives join a loop to those inside it, so that no marker may
/// come between them.
bool joinsLoops(llvm::ArrayRef<clang::Token> Directives);

/// Takes the braces from `omp parallel reduction(...) { omp for LOOP }` at I,
/// which leaves one directive in two lines. Returns whether it did.
bool unwrapLoneLoop(TokenReader &In, size_t I);

enum class Implication {
  None,
  Nest,
  /// The loops in the statement are nests.
  Nests,
  Region
};

/// Line is what follows `#pragma omp` or `#pragma acc`.
Implication implicationOfOpenMP(llvm::ArrayRef<clang::Token> Line);
Implication implicationOfOpenACC(llvm::ArrayRef<clang::Token> Line);

/// Whether the `for` at I does nothing but repeat the loops in it, as its body
/// never names its counter.
bool onlyRepeats(TokenReader &In, size_t I);

} // namespace sluice

#endif
