// The part of a queued job that has run ahead of the rest.
//
//   ##########     # done: a rim on any of the six faces, for the sends of a
//   #......###       rank; and one hole, for a probe
//   #..##..###     . the rest
//   ##########

#ifndef SLUICE_LIB_RUNTIME_CPU_PROGRESS_H
#define SLUICE_LIB_RUNTIME_CPU_PROGRESS_H

#include "Geometry/Box.h"

namespace sluice::rt {

struct Progress {
  static constexpr Box AllIterations = {{INT64_MIN, INT64_MIN, INT64_MIN},
                                        {INT64_MAX, INT64_MAX, INT64_MAX}};

  /// What is left is Core without Hole. Hole is empty or lies inside Core.
  Box Core = AllIterations, Hole = {};

  bool hasBegun() const {
    return !contains(Core, AllIterations) || !isEmpty(Hole);
  }
  bool isFinished() const { return isEmpty(Core); }

  /// Visits disjoint boxes that make up what is left of Iterations.
  template <typename Function>
  void forEachLeft(Box Iterations, Function Visit) const {
    Iterations = intersect(Iterations, Core);
    forEachSlab(Iterations, intersect(Iterations, Hole), Visit);
  }
};

} // namespace sluice::rt

#endif
