// A grid whose edges are periodic. The design is sent each side's cells beyond
// the other side too, as far as the errors at a strip's edge spread:
//
//   6 7 | 0 1 2 3 4 5 6 7 | 0 1
//
// These images have the attributes and the counters of their real cells.

#ifndef SLUICE_RUNTIME_BACKENDS_SPD_TORUS_H
#define SLUICE_RUNTIME_BACKENDS_SPD_TORUS_H

#include "sluice/SPD/Interface.h"

namespace sluice::spd {

struct Torus {
  /// The cells of Real lie Shift further on too.
  struct Image {
    Box Real;
    Point Shift = {};
  };

  /// Each part of Shift is 0 or a period, either way. Fails if it is another.
  bool addPeriods(const Point &Shift);
  /// Shares out any box among images of real cells.
  std::vector<Image> imagesIn(const Box &Cells) const;
  /// The ends of Round in the periodic dimensions, and of Flat in the others.
  Box mixed(const Box &Round, Box Flat) const;
  /// How far past From the next image of a coordinate lies.
  int64_t phaseOf(unsigned Dim, int64_t At, int64_t From) const;

  /// 0 where the grid is not periodic.
  Point Period = {};
  /// The first real cell.
  Point Origin = {};
};

} // namespace sluice::spd

#endif
