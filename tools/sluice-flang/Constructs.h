// Tells from an item's text whether it opens or closes something that a
// directive may stand before.

#ifndef SLUICE_TOOLS_FLANG_CONSTRUCTS_H
#define SLUICE_TOOLS_FLANG_CONSTRUCTS_H

#include "Source.h"

namespace sluice::fortran {

enum class Construct {
  None,
  Do,
  Block,
  /// A `where` or `forall` construct, which cannot hold a call.
  Masked,
  /// An assignment, or a `where` or `forall` statement.
  Assignment,
  /// `!$omp parallel`, `!$acc parallel` and their kin, which have an end.
  Team,
  /// A directive that must stay right before its loop.
  LoopDirective,
  /// Its optional end.
  LoopDirectiveEnd
};

struct Role {
  Construct Opens = Construct::None, Closes = Construct::None;
  /// For a `do` with a label: that, and where it is written.
  unsigned EndLabel = 0;
  std::vector<Position> EndLabelPlaces;
};

/// Text with the contents of parentheses and brackets left out.
std::string outline(std::string_view Text);

Role roleOf(const Item &What);

/// Whether what looks like an assignment, as `f(x) = 2 * x`, comes right after
/// the declarations, and none of those makes an array of it.
bool definesFunction(const std::vector<Item> &Items, size_t Index);

/// The last of the items after Index that hold the end of a loop's directive,
/// with any #if round them; else Index.
size_t lastEndAfter(const std::vector<Item> &Items, size_t Index);
/// Likewise the first of the loop's directives before Index.
size_t firstClauseBefore(const std::vector<Item> &Items, size_t Index);

} // namespace sluice::fortran

#endif
