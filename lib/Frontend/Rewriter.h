// Turns the pragmas in front of one statement into markers.

#ifndef SLUICE_FRONTEND_REWRITER_H
#define SLUICE_FRONTEND_REWRITER_H

#include "Directives.h"

namespace sluice {

/// Sluice's pragmas among those in front of a statement. An invalid location
/// means that there is none of that kind.
struct Requests {
  clang::SourceLocation Region, Offload;
  /// How many tokens of other pragmas came before the region's.
  size_t RegionPosition = 0;
  /// False where a brace would open a function, a class or an initialiser.
  bool BraceIsBlock = true;

  /// What the directives that clang skips imply. Sluice's own pragmas come
  /// first.
  struct Implied {
    clang::SourceLocation Where;
    size_t Position = 0;
  } ImpliedNest, ImpliedNests, ImpliedRegion;

  /// For a directive that has Position tokens of other pragmas before it.
  void imply(Implication What, clang::SourceLocation Where, size_t Position);
};

/// Gives all of In back to the preprocessor, with markers added. In starts with
/// the other pragmas, and the statement is at Statement.
void rewriteStatement(clang::Preprocessor &PP, Requests Asked, TokenReader &In,
                      size_t Statement);

} // namespace sluice

#endif
