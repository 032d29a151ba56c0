// Chooses the vector length, the depth of the cascade and the pitch. Each
// candidate is really emitted and scheduled, so the cycles are those of its
// Verilog.

#ifndef SLUICE_TARGET_SPD_EXPLORE_H
#define SLUICE_TARGET_SPD_EXPLORE_H

#include "sluice/Target/SPD/Emit.h"
#include "sluice/Target/SPD/Resources.h"

namespace sluice::spd {

struct Candidate : DesignSize {
  Resources Needs;
  bool Fits = false;
  /// For one pass over the grid, if memory keeps up.
  uint64_t Cycles = 0;
  /// Whether it would not.
  bool WaitsForMemory = false;
  double CellUpdatesPerSecond = 0;
  /// How often the pitch has been halved.
  unsigned Round = 0;
};

struct Exploration {
  /// The grid that the figures are for.
  Point Grid = {};
  /// By pitch, falling; then by lanes and steps. Nothing larger follows one
  /// that does not fit.
  std::vector<Candidate> Candidates;
  /// The smallest of the fastest that fit; if none does, the first.
  size_t Best = 0;
  /// With one, no depth but the first was tried.
  std::optional<schedule::Obstacle> EndsCascade;
  /// With one, no pitch but the first was tried.
  bool HasRecurrence = false;
};

struct Choices : DesignSize {
  /// Whether the pitch is only where the search starts, unless the arrays are
  /// wider. A shorter one leaves memory for more steps, and costs more halos.
  bool PitchIsFree = false;
};

/// Tries the lanes and the steps that are 0 in Fixed. Sizes that are 0 in Grid
/// are taken from the first pitch.
llvm::Expected<Exploration> explore(const stream::Module &M, const Device &On,
                                    const Choices &Fixed, Point Grid = {},
                                    const llvm::DebugLoc &Where = {});

} // namespace sluice::spd

#endif
