// Runs a task's skewed tiles on folded copies of the slices that are in use
// (sluice/Runtime/CPUFolded.h). The order of the pieces is the plan's, so the
// window is only a cache: each slice comes in before the first tile that needs
// it, and what was stored goes back after the last.
//
// A piece without folded code, such as a point source, runs on the program's
// arrays. The cells that it reaches go back before it, and come in again after.

#ifndef SLUICE_LIB_RUNTIME_CPU_WINDOW_H
#define SLUICE_LIB_RUNTIME_CPU_WINDOW_H

#include "CPU/FoldedJobs.h"
#include "CPU/FoldedRow.h"
#include "CPU/Machine.h"
#include "CPU/Plan.h"
#include <memory>

namespace sluice::rt {

/// The slices of one array that are in the window.
struct Ring {
  /// A tile reaches only the cells from its first corner plus Trail to its last
  /// plus Lead.
  Point Lead, Trail;
  /// All that the code reads, in lanes that count or not.
  Box Spanned = {};
  int64_t NumSlices = 0, RowInBytes = 0, SliceInBytes = 0;
  RowLayout How = {};

  /// Of the current strip: the cells that come in, those of them that are
  /// stored before they are read, and those that go back.
  Box Held = {}, Fresh = {};
  std::vector<Box> Stored;
  bool IsTouched = false;
  /// Of the current tile: what has come in for it, and what goes back after.
  Box In = {}, Out = {};
  /// The address of each slice of Spanned.
  std::vector<int64_t> Slices;
  /// From there to column 0 of row 0.
  int64_t OffsetInBytes = 0;
};

class Window {
public:
  /// T is not staggered.
  Window(const Plan &Whole, const Task &T, FoldedJobs Folded,
         const sluice_job *Jobs, const Progress *Done);

  /// Chooses its strips and tiles. Returns false if none fit the room.
  bool fit(double RoomInBytes, const Caches &Sizes, bool KeepsTile);
  /// Nothing is allocated after this.
  void allocate();

  const FoldedJobs &folded() const { return Folded; }
  const Lengths &stripSize() const { return StripSize; }
  int64_t numStrips(unsigned Axis) const {
    return divideUp(extentOf(Space, Axis), StripSize[Axis]);
  }
  /// Of a tile, along the stream axis.
  int64_t thickness() const { return TileSize[T.StreamAxis]; }
  /// How many strips hold a cell, on average.
  double copiesOfCell() const;
  double sizeInBytes() const;

  /// Tiles are skewed positions that follow all that have run. The program's
  /// arrays are current again once they are all through.
  void start(const Box &Tiles);
  /// Runs them as far as this position on the stream axis.
  void runUntil(int64_t Position);

private:
  /// A piece's part of the tile, whose ends have not run yet.
  struct Waiting {
    size_t Index;
    Box Part;
    /// The vectors at each end that wait, and those of them that need masks.
    int64_t Ends = 0, Masked = 0;
    /// Its first row to prefetch.
    const int64_t *Ahead = nullptr;
  };

  const FoldedShape &shapeOf(size_t Piece) const {
    return Folded.Shapes[Folded.ShapeOfPiece[Piece]];
  }

  // WindowLayout.cpp
  void measure();
  void layOut();
  int64_t vectorsFor(int64_t NumColumns) const;

  // WindowChunks.cpp
  std::optional<int64_t> maskedEndsOf(size_t Index, const Box &Part) const;
  int64_t depthOfContacts(const FoldedShape &S, const Box &Part) const;
  void runMiddle(const Waiting &Piece, Range Vectors);
  void runChunks();
  void runInChunks();

  // Window.cpp
  void findStores();
  void enterStrip();
  Box frontOf(const Ring &R, const Box &Of, const Point &By) const;
  template <typename Function>
  void forEachRow(uint32_t Array, const Box &Cells, Function Visit) const;
  void bringIn(uint32_t Array) const;
  void writeBack(uint32_t Array, const Box &Cells) const;
  template <typename Function>
  void forEachPresent(const FoldedShape::Contact &C, const Box &Part,
                      Function Visit) const;
  void runUnfolded(const Piece &P, const FoldedShape &S, const Box &Part) const;
  void runPiece(size_t Index, const Box &Part);
  template <typename Function>
  void forEachDenseRow(uint32_t Array, const Box &Cells, bool AreFresh,
                       Function Visit) const;
  template <typename Function>
  void forEachAhead(const Box &Next, Function Visit) const;
  void listAhead(const Box &Next);
  void runTile(const Box &Next);

  const Plan &Whole;
  const Task &T;
  const FoldedJobs Folded;
  const sluice_job *Jobs;
  const Progress *Done;
  /// The axis of the slices.
  const unsigned Outer;
  /// The skewed positions of all pieces.
  const Box Space;
  Lengths StripSize = {}, TileSize = {};
  /// The columns of all cells and iterations; and how far they lie beside a
  /// strip.
  Range Columns = {INT64_MAX, INT64_MIN}, Beside = {INT64_MAX, INT64_MIN};
  /// In a row, and on each side of it.
  int64_t FewestVectors = 1, Margin = 0;
  /// In vectors; 0 for whole rows.
  int64_t ChunkLength = 0;
  std::vector<Waiting> Group;
  std::vector<Ring> Rings;
  std::unique_ptr<char[]> Memory;
  bool IsCleared = false;
  /// [Shape][Stream]
  std::vector<std::vector<sluice_folded_rows>> Rows;
  std::vector<int64_t> Ahead;
  sluice_window State = {};
  /// What was started, and the strip and the tile of it that come next.
  Box Started = {}, Strip = {}, Tile = {};
};

} // namespace sluice::rt

#endif
