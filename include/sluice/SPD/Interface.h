// How a host feeds a generated design: what each port and attribute bit means.
// It stands in `//!` comments at the head of the top module, so that the SPD
// text is all that a host needs. Object files hold it: see docs/spd.md before
// changing it.

#ifndef SLUICE_SPD_INTERFACE_H
#define SLUICE_SPD_INTERFACE_H

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sluice::spd {

constexpr unsigned NumDims = 3, AttributeBits = 32;

/// The last dimension is the innermost.
using Point = std::array<int64_t, NumDims>;

/// The points Lo[d] <= p[d] < Hi[d].
struct Box {
  Point Lo = {}, Hi = {};

  static Box around(const Point &P) { return Box{{}, {1, 1, 1}}.shifted(P); }

  bool empty() const;
  bool contains(const Point &P) const {
    return !intersected(around(P)).empty();
  }
  double volume() const;
  Box shifted(const Point &By) const;
  Box intersected(const Box &Other) const;
  /// The least box around both.
  Box joined(const Box &Other) const;
  bool operator==(const Box &B) const { return Lo == B.Lo && Hi == B.Hi; }
};

/// What one packet carries: the cells Sent, of which Owned come out right.
struct Strip {
  Box Sent, Owned;
};

/// The meaning of a port or an attribute bit.
struct Role {
  enum Kind {
    Control,   ///< sop or eop.
    Cells,     ///< Of buffer Index.
    Counter,   ///< Of dimension Index.
    Attribute, ///< Word Index.
    Scalar,    ///< The stage's scalar Index.
    Table,     ///< The stage's table Index, an entry every StepInBytes.
    Origin,    ///< The byte offset of that table's entry 0.
    Term,      ///< The design's term Index, for the stage's fold module.
    Total,     ///< The running fold of the stage's accumulator Index.
    Errno,     ///< Whether a square root has had a negative operand.
    Domain,    ///< The stage runs this iteration.
    Cut,       ///< The stage's cut Index is past.
    Owned,     ///< This iteration belongs to this strip.
    Corner,    ///< Where the placed stage's iteration 0 is, in dimension Index.
  };
  Kind What = Control;
  unsigned Index = 0, Lane = 0, Stage = 0, StepInBytes = 0;
};

/// How a part of a nest with fewer loops than the frame lies in it.
struct Placement {
  /// An access of the nest, and what it is in the stage. A stream outside the
  /// grid keeps its number.
  struct Move {
    unsigned Stream = 0;
    Point From = {};
    unsigned NewStream = 0;
    Point To = {};
  };
  /// The dimensions that its loops run along.
  std::array<bool, NumDims> Spans = {true, true, true};
  std::vector<Move> Moves;

  /// The frame's dimension for one of the nest's own.
  unsigned axisOf(unsigned Dim) const;
};

/// Stands for a load of the nest in the iterations that are past some cuts and
/// ahead of others. It reaches the same cell, give or take whole periods.
struct Wrap : Placement::Move {
  uint64_t CutsPassed = 0, CutsAhead = 0;
};

/// One call in one step, with the buffer of each of its streams. A placed call
/// has a stage for each of its parts.
struct Stage {
  unsigned Step = 0, Call = 0;
  std::vector<unsigned> Buffers;
  std::optional<Placement> Where;
  /// Around cell 0 and the cells that iteration 0 stores. Older text lacks it.
  std::optional<Box> Stores;
  /// Whether it is no call, but a memcpy into its first buffer from its second.
  bool Copies = false;
  /// A load that has any happens nowhere else.
  std::vector<Wrap> Wraps;
  /// The module that the host runs once an iteration, in source order, for the
  /// accumulators that hardware cannot carry; or empty. Its inputs are those,
  /// and then the stage's terms.
  std::string Fold;
  std::vector<unsigned> FoldedAccumulators;
};

struct Interface {
  /// Before this version, only one stage had results, and they did not name it.
  static constexpr unsigned NamesResults = 4, LatestVersion = 4;

  std::string Top;
  unsigned Rank = 1, Lanes = 1, Steps = 1, NumBuffers = 0;
  /// Cells in a row, and rows in a plane. The outermost dimension has no limit,
  /// so only the first Rank - 1 count.
  int64_t Pitch = 1, Rows = 1;
  /// How far the errors of a strip's cut edges spread into it.
  Point HaloLo = {}, HaloHi = {};
  /// The dimensions in which a recurrence would spread those errors without
  /// limit, so that a grid cannot be cut there.
  std::array<bool, NumDims> Uncut = {};
  /// How far apart the cells of a row lie, with those of other rows between. It
  /// has no factor in common with Pitch.
  int64_t Interleave = 1;
  std::vector<Stage> Stages;
  /// In the order of the ports, and of the bits of the attribute words.
  std::vector<Role> Inputs, Outputs, Bits;
  /// The dimensions in which a stage may reach round to the grid's other side.
  std::array<bool, NumDims> Periodic = {};
  unsigned Version = LatestVersion;

  /// The distance in the stream, in cells.
  int64_t offsetOf(const Point &Delta) const {
    return (Delta[0] * Rows + Delta[1]) * Pitch + Delta[2] * Interleave;
  }
  /// How many cells a packet can have in a dimension.
  int64_t roomIn(unsigned Dim) const;
  /// How much of that is for the images round a periodic grid.
  int64_t marginIn(unsigned Dim) const;
  /// Whether the cells that a run touches fit wherever they cannot be cut.
  bool holds(const Box &Bounds) const;
  bool isPeriodic() const { return Periodic != decltype(Periodic)(); }
  bool hasRecurrence() const { return Uncut != decltype(Uncut)(); }
  /// Cuts those cells into packets.
  std::vector<Strip> stripsOf(const Box &Bounds) const;
  /// The elements of each stream in a strip's packet.
  size_t lengthOf(const Strip &S) const;

  std::string print() const;
  /// Empty if Text has none, or one of a later version.
  static std::optional<Interface> parse(std::string_view Text);
};

} // namespace sluice::spd

#endif
