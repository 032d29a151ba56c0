// Takes over the OpenMP pragmas on and in a nest.

#ifndef SLUICE_FRONTEND_OPENMP_H
#define SLUICE_FRONTEND_OPENMP_H

#include "Tokens.h"

namespace sluice {

/// Whether the pragma at I has to stand right before its loop: a loop hint, a
/// loop directive, or the `parallel` of a `parallel` and `for` in two lines.
bool bindsToLoop(TokenReader &In, size_t I);

/// How to write a nest without its OpenMP directives.
struct SerialPlan {
  struct Loop {
    /// The directives are [Begin, Body), and the loop is [Body, End).
    size_t Begin, Body, End;
    std::vector<llvm::StringRef> Private, FirstPrivate;
  };
  /// In source order. Empty if the nest has no directives.
  std::vector<Loop> Loops;
  /// The outermost loop has a reduction clause.
  bool Reassociate = false;
};

/// Plans the statement [Begin, End), or warns that it cannot be done.
std::optional<SerialPlan> planSerialNest(clang::Preprocessor &PP,
                                         TokenReader &In, size_t Begin,
                                         size_t End);

void writeSerialNest(const clang::Preprocessor &PP, const SerialPlan &Plan,
                     TokenReader &In, size_t Begin, size_t End,
                     TokenWriter &Out);

} // namespace sluice

#endif
