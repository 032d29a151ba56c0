// What a launch reaches, in the terms of a design's frame.

#ifndef SLUICE_RUNTIME_BACKENDS_SPD_LAUNCH_H
#define SLUICE_RUNTIME_BACKENDS_SPD_LAUNCH_H

#include "Geometry/Overlap.h"
#include "Hardware.h"

namespace sluice::spd {

inline rt::Box runtimeBox(const Box &B) {
  return {{B.Lo[0], B.Lo[1], B.Lo[2]}, {B.Hi[0], B.Hi[1], B.Hi[2]}};
}

inline Box frameBox(const rt::Box &B) {
  return {{B.Lo[0], B.Lo[1], B.Lo[2]}, {B.Hi[0], B.Hi[1], B.Hi[2]}};
}

/// The memory behind one buffer of a design.
struct HostBuffer : sluice_buffer {
  struct Use {
    Box Cells;
    bool Conditional = false;
    bool operator==(const Use &U) const {
      return Cells == U.Cells && Conditional == U.Conditional;
    }
  };

  /// Fails if it has another view already.
  bool bind(const sluice_view &To, unsigned SizeInBytes);
  bool isBound() const { return ElementSizeInBytes; }
  /// Flags are those of an access.
  void use(const Box &Cells, uint32_t Flags);

  std::vector<Use> Reads, Writes;
};

/// A job, or a part of one, in a stage.
struct Launch {
  struct Access {
    unsigned Buffer = 0;
    Point Tap = {};
    Box Cells;
    uint32_t Flags = 0;
  };

  /// Binds the stage's buffers to the job's streams, unless they do not fit. A
  /// placed stage or a copy is looked for near Grid, in buffers that are bound
  /// already.
  static std::optional<Launch> fit(const Interface &Host, unsigned Stage,
                                   const sluice_job &Job,
                                   std::vector<HostBuffer> &Buffers,
                                   const Box &Grid = {});

  /// What the frame must hold so that every iteration can run.
  Box bounds() const;
  /// The iterations whose stores stay inside Frame.
  Box domainIn(const Box &Frame) const;
  /// Those of them that are past a cut.
  Box pastCut(unsigned Cut, const Box &Frame) const;
  bool writesWhatIsRead(const Launch &Later) const;
  uint64_t scalar(unsigned Index) const;
  int64_t *accumulators() const;

  const sluice_job *Job = nullptr;
  unsigned Stage = 0;
  /// The frame's dimension for each of the job's, and where its iteration 0 is.
  std::array<unsigned, NumDims> Axes = {0, 1, 2};
  Point Corner = {};
  Box Domain;
  /// Of real cells, also where the stage reaches round a periodic edge.
  std::vector<Access> Accesses;
  /// How far those that do lie from the stage's taps.
  std::vector<Point> Shifts;
};

/// Whether a kernel is that of a memcpy or a memmove.
bool isBlockCopy(const sluice_kernel &K);

/// The part of a table that a launch reaches.
struct TableRange {
  TableRange(const sluice_job &Job, const Role &R);
  int64_t numEntries(unsigned SizeInBytes) const;

  const sluice_footprint *Reached = nullptr;
  int64_t Step;
  /// Entry 0, as an offset from the base and as an address.
  int64_t Origin = 0, Start = 0;
};

/// Whether the tables of a kernel's own design hold what a job reaches.
bool tablesFit(const Hardware &H, const sluice_job &Job, std::string &Why);

} // namespace sluice::spd

#endif
