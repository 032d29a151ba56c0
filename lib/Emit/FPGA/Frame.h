// The order in which a single work-item sweeps a box: one beat of neighbouring
// cells in each tick of a clock, row by row.
//
// A shift register has a fixed length, so rows that are a line buffer apart
// must have a fixed pitch. A wider box goes through in strips, which overlap by
// the margins that the clock needs before and after the cells that they own.

#ifndef SLUICE_LIB_EMIT_FPGA_FRAME_H
#define SLUICE_LIB_EMIT_FPGA_FRAME_H

#include "sluice/Stream/IR.h"
#include "sluice/Support/Options.h"

namespace sluice::fpga {

using stream::InnerDim;
using stream::NumDims;
using stream::Tap;

/// Line buffers and channels of one nest or chain may hold this much: most of
/// the block RAM of a mid-range FPGA.
constexpr int64_t MaxBufferedInBytes = 4 << 20;

struct Frame {
  /// MaxAge is the furthest that anything looks back, in each dimension.
  Frame(unsigned Rank, unsigned Lanes, const Options &Opts,
        const Tap &Before = {}, const Tap &After = {}, const Tap &MaxAge = {});

  unsigned firstDim() const { return NumDims - Rank; }
  bool hasStrips() const { return Pitch[InnerDim]; }
  int64_t owned(unsigned Dim) const {
    return Pitch[Dim] - Before[Dim] - After[Dim];
  }
  /// The share of a strip's cells that it owns.
  double efficiency() const;
  /// How many cells the clock has passed since it was Age earlier.
  int64_t cellsIn(const Tap &Age) const;

  unsigned Rank, Lanes;
  Tap Before, After;
  /// 0 for a dimension that is swept whole.
  std::array<int64_t, NumDims> Pitch = {};
};

/// The lanes of a body with this many nodes whose widest cell is this large.
unsigned chooseLanes(const Options &Opts, size_t NumNodes,
                     unsigned WidestInBytes);

} // namespace sluice::fpga

#endif
