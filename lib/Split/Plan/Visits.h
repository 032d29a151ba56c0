// How the program goes through an array: which leaves it touches together, and
// whether it does so in order or at random.

#ifndef SLUICE_SPLIT_PLAN_VISITS_H
#define SLUICE_SPLIT_PLAN_VISITS_H

#include "Plan/Plan.h"

namespace sluice::splitting {

enum class Order {
  Random,
  Sequential,
  /// Sequential, in a loop that can be vectorised if its strides are unit.
  Vector
};

/// What one visit does to one leaf, or to a group of them, in executions.
struct Touch {
  /// How often it is reached at all.
  double Reached = 0;
  double LoadsAndStores = 0;
  /// A copy moves neighbouring leaves at the price of one.
  double Copies = 0;
  /// In a vector loop: the loads and stores that need no shuffle, as long as
  /// the leaf fills vectors with its neighbours.
  double Packed = 0;
  /// A thread writes it in an element that none of its loops changes, and which
  /// is probably the thread's own.
  bool IsWrittenAsOwn = false;
  /// A thread writes it at random, or many times in each element of a stream.
  bool IsRewrittenByThread = false;
};

/// The accesses of one loop to one element, or to one stream of elements.
struct Visit {
  explicit Visit(Order Kind) : Kind(Kind) {}

  Order Kind;
  llvm::SmallDenseMap<const Section *, Touch> Leaves;
  double Weight = 0;
  /// The cycles of scalar arithmetic in one trip of its loop.
  double Arithmetic = 0;
  /// If a vector loop needs masks or gathers, its loads and stores are no
  /// faster for that. This is then the arithmetic that it saves, for each of
  /// them.
  std::optional<double> SavedPerAccess;
};

/// The visits to each array of P's object, hottest first.
llvm::MapVector<const Section *, std::vector<Visit>>
findVisits(const Plan &P, PlanContext &Context);

} // namespace sluice::splitting

#endif
