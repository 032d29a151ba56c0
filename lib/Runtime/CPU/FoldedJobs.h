// Which arrays and pieces of a task run in a folded window (Window.h).

#ifndef SLUICE_LIB_RUNTIME_CPU_FOLDEDJOBS_H
#define SLUICE_LIB_RUNTIME_CPU_FOLDEDJOBS_H

#include "CPU/BandPlanner.h"
#include "CPU/ReadableRows.h"
#include "sluice/Runtime/CPUFolded.h"
#include <functional>

namespace sluice::rt {

/// Its cells are counted as the iterations of the first stream that has it.
struct FoldedArray : sluice_buffer {
  AccessBounds Bounds = {};
  /// The greatest distance along a row from an iteration to a cell of it.
  int64_t Halo = 0;
  bool HasConditionalStores = false;
  sluice_fold_fn *Fold = nullptr, *Unfold = nullptr;
};

/// What the pieces of alike jobs do with the arrays.
struct FoldedShape {
  struct Stream {
    uint32_t Index, Array;
    /// Cell i of the stream is cell i + Offset of the array.
    Point Offset;
    /// With Offset: the bounds of the taps, and the tap of the store.
    Point Least, Most, Stored = {};
    /// The iterations that may store.
    Box Stores = {};
    bool IsStored = false, IsRead = false;
  };
  /// Iterations outside Core, and the cells of an array that they reach.
  struct Contact {
    uint32_t Array;
    bool Writes;
    Meeting Cells;
  };

  const sluice_job *Job;
  const PlacedLaunch *Launch;
  /// Around all those pieces, and the part of that which Code runs.
  Box Positions, Core = {};
  const sluice_folded *Code = nullptr;
  std::vector<Stream> Streams;
  std::vector<Contact> Contacts;
  /// As in sluice_window.
  int64_t Halo = 0;
  /// The part of Core where no cut runs.
  Box Interior = {};
  /// The greatest distance along a row from an iteration to a cell.
  int64_t Reach = 0, ReachOfStores = 0;
  /// Whether Code reads anything outside the window.
  bool ReadsInPlace = false;
};

struct FoldedJobs {
  std::vector<FoldedArray> Arrays;
  std::vector<FoldedShape> Shapes;
  std::vector<uint32_t> ShapeOfPiece;
  int64_t Lanes = 0;

  size_t numFoldedPieces() const;
  /// Whether all cells that come in are in valid memory.
  bool areReadable() const;
};

/// For this processor, or null.
const sluice_folded *foldedCodeOf(const sluice_kernel &K);

using LaunchOfJob = std::function<const PlacedLaunch *(uint32_t)>;

/// Nothing if no piece can run in a window.
std::optional<FoldedJobs> foldJobs(const std::vector<Piece> &Pieces,
                                   unsigned StreamAxis, const sluice_job *Jobs,
                                   const LaunchOfJob &LaunchOf);

} // namespace sluice::rt

#endif
