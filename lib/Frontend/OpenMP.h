// Takes over the OpenMP pragmas on and in a nest.

#ifndef SLUICE_FRONTEND_OPENMP_H
#define SLUICE_FRONTEND_OPENMP_H

#include "Tokens.h"

namespace sluice {

/// How to write a nest without its OpenMP directives.
struct SerialPlan {
  struct Reduction {
    llvm::StringRef Name, Operator;
  };
  struct Linear {
    llvm::StringRef Name;
    Tokens Step;
  };
  /// The argument of a clause that only says how to run the loop.
  struct Hint {
    Tokens Expression;
    bool IsCondition;
  };
  /// A statement `Name Operator= Term;` on a reduction that has no copy.
  struct Update {
    Reduction Variable;
    /// The term is [Begin, End), and the semicolon is at End.
    size_t Begin, End;
    /// How many subscripts follow the name.
    unsigned Rank = 0;
  };
  struct Loop {
    /// The directives are [Begin, Body), and the loop is [Body, End).
    size_t Begin = 0, Body = 0, End = 0;
    /// The statement that the innermost of the collapsed loops repeats.
    size_t IterationBegin = 0, IterationEnd = 0;
    bool IsOutermost = false;
    std::vector<llvm::StringRef> Private, FirstPrivate, LastPrivate;
    std::vector<Reduction> Reductions;
    std::vector<Update> Updates;
    std::vector<Linear> Linears;
    std::vector<Hint> Hints;
  };
  /// In source order. Empty if the nest has no directives.
  std::vector<Loop> Loops;
  /// Whether the outermost is a lone `for`, which a team round it shares.
  bool IsShared = false;
  /// Whether the nest is also written with its directives, to fall back to.
  bool HasOpenMPForm = true;

  /// Whether the outermost loop has a reduction clause.
  bool reassociates() const {
    return Loops.front().IsOutermost && !Loops.front().Reductions.empty();
  }
};

/// Plans the statement [Begin, End), or warns that it cannot be done.
std::optional<SerialPlan> planSerialNest(clang::Preprocessor &PP,
                                         TokenReader &In, size_t Begin,
                                         size_t End);

/// Writes the nest without its directives (SerialNest.cpp). WriteChoice puts
/// the marker in front of it, up to its `else`.
void writeSerialNest(const clang::Preprocessor &PP, const SerialPlan &Plan,
                     TokenReader &In, size_t Begin, size_t End,
                     TokenWriter &Out, llvm::function_ref<void()> WriteChoice);

} // namespace sluice

#endif
