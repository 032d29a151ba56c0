// What a launch reaches, in the terms of a design's frame.

#ifndef SLUICE_RUNTIME_BACKENDS_SPD_LAUNCH_H
#define SLUICE_RUNTIME_BACKENDS_SPD_LAUNCH_H

#include "Hardware.h"

namespace sluice::spd {

/// The arguments of a launch, by name.
struct Arguments {
  explicit Arguments(const sluice_job &Job);

  sluice_view viewOf(unsigned Stream) const;
  Box cellsOf(const sluice_access &A) const;
  /// What the frame must hold so that every iteration can run.
  Box bounds() const;
  /// The iterations whose stores stay inside Frame.
  Box domainIn(const Box &Frame) const;

  const sluice_kernel &K;
  Box Domain;
  int64_t *Words, *Tables, *Cuts, *Scalars, *Accumulators;
};

/// The part of a table that a launch reaches.
struct TableRange {
  TableRange(const sluice_job &Job, const Role &R);
  int64_t numEntries(unsigned SizeInBytes) const;

  const sluice_footprint *Reached = nullptr;
  int64_t Step;
  /// Entry 0, as an offset from the base and as an address.
  int64_t Origin = 0, Start = 0;
};

Box boundsOf(const Launches &Jobs);

/// Whether the launches lie close enough together to share one stream.
bool isCompact(const Launches &Jobs);

/// Whether the design's tables hold what a launch in this stage reaches.
bool tablesFit(const Hardware &H, unsigned Stage, const sluice_job &Job,
               std::string &Why);

} // namespace sluice::spd

#endif
