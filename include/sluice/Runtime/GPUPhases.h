// What version 2 of the images adds to GPUImage.h: phases, which are functions
// that together run a large nest. They follow the kernel's other entries, which
// do the same work more slowly. Version 3 adds Columns, and the tables of sums.
//
// The iterations of a nest are numbered in source order, and cut into tiles.
// Its sums are the accumulators that need that order. Each tile is tried from a
// guess at the sum before it, which gives a shortcut: the values that the sum
// may start at, and what the tile then adds. Device/Sums.cpp has the method.

#ifndef SLUICE_RUNTIME_GPUPHASES_H
#define SLUICE_RUNTIME_GPUPHASES_H

#include "sluice/Runtime/GPUImage.h"

namespace sluice::gpu {

/// Of an image that has phases. Others keep ImageVersion.
constexpr uint32_t PhasedImageVersion = 3;

/// In the order in which they run. Each has one entry, or none.
enum class Phase : uint32_t {
  /// Of an ordered kernel: one wave of tiles of the skewed domain. It has a
  /// block for each of the tiles in the first two dimensions.
  Wave,
  /// A block for each tile. It runs the iterations, unless Wave has, and leaves
  /// an estimate of each accumulator.
  Terms,
  /// One block, which gives the accumulators that are no sums their results.
  Total,
  /// The other phases make a round. It takes each sum through as much of a
  /// window of tiles as it can. These three have, for each sum, a block for
  /// each group of tiles; for each tile; and for each group.
  Guess,
  Try,
  Join,
  /// A block for each sum.
  Walk,
  /// The only phase of a nest with independent iterations. A block takes a tile
  /// of rows through some planes.
  Columns,
};

/// The name of its function ends in this.
constexpr const char *nameOf(Phase S) {
  constexpr const char *Names[] = {"wave", "terms", "total", "guess",
                                   "try",  "join",  "walk",  "columns"};
  return Names[unsigned(S)];
}
constexpr EntryKind kindOf(Phase S) {
  return EntryKind(uint32_t(EntryKind::Grid) + 1 + uint32_t(S));
}
constexpr bool isPhase(EntryKind Kind) { return Kind > EntryKind::Grid; }
constexpr Phase phaseOf(EntryKind Kind) {
  return Phase(uint32_t(Kind) - uint32_t(kindOf(Phase::Wave)));
}

/// It follows the TablePlans.
struct PhasePlan {
  /// Of Wave. Skewed coordinate d is the distance from the domain's start in
  /// dimension d, plus Skew[d][e] times skewed coordinate e for each e < d. No
  /// iteration is before one that it depends on in any of them. Columns has
  /// only the last two sizes of its tile.
  uint32_t Skew[3][3], WaveTile[3];
  /// The iterations of a tile, and the tiles of a group.
  uint32_t TileSize, GroupSize;
  uint32_t NumSums;
  /// What each iteration leaves for later phases.
  uint32_t KeptInBytes;
};

/// The words of a Shortcut, which has one more where it spans several tiles.
constexpr unsigned ShortcutWords = 4, JoinedWords = ShortcutWords + 1;
/// A tile without one has a table: where it takes this many sums near its
/// guess.
constexpr unsigned TableWords = 64;

/// A phase's words are those of its kernel, and then these. NumThreadsWord is
/// the number of iterations. The results are followed by two words for each
/// sum: its next tile, and its value before that.
enum PhaseWord : uint32_t {
  /// The sum of the tiles' three coordinates, and their counts in the last two.
  WaveWord,
  WaveRowsWord,
  WaveColumnsWord,
  /// All tiles, and those of a window, which is a whole number of groups.
  NumSumTilesWord,
  WindowWord,
  /// Walk stops after this many tiles in a row without a shortcut.
  PatienceWord,
  /// Addresses: of KeptInBytes for each iteration of each tile; of a word for
  /// each tile and accumulator; and for each sum and tile of the window, of a
  /// word, of ShortcutWords and of JoinedWords. The tables follow the last.
  KeptWord,
  EstimatesWord,
  GuessesWord,
  ShortcutsWord,
  JoinedWord,
  NumPhaseWords,
};

/// What the first of those words are in Columns.
enum ColumnTileWord : uint32_t {
  /// The planes of a block, and the tiles across the last two dimensions.
  PlanesWord,
  TileRowsWord,
  TileColumnsWord,
  /// The first tile of a row starts this many iterations before the domain.
  LeadWord,
};

} // namespace sluice::gpu

#endif
