// What version 4 of the images adds to GPUPhases.h. A nest whose stores are all
// simple, as those of halo nests are, also lists them as assignments. One
// function, the merger, runs any few independent assignments in one launch.

#ifndef SLUICE_RUNTIME_GPUMERGING_H
#define SLUICE_RUNTIME_GPUMERGING_H

#include <cstdint>

namespace sluice::gpu {

/// Of an image that ends with its Assignments and a MergingTrailer.
constexpr uint32_t MergingImageVersion = 4;

struct MergingTrailer {
  uint64_t NumAssignments;
  /// An image with an entry for each architecture, which kernels share.
  const void *Merger;
};

struct Operand {
  enum : uint32_t { Constant, Scalar, Stream } Kind;
  int32_t Tap[3];
  /// The bits of the constant, or which scalar or stream it is.
  uint64_t Index;
};

/// What is done to a float or a double x, with the next operand y.
enum class Step : uint8_t {
  None,
  Negate,
  Add,
  /// x - y, and y - x.
  Subtract,
  SubtractFrom,
  Multiply,
  /// Only as the first step: x * y + the last operand, rounded once.
  MultiplyAdd,
};

constexpr unsigned NumSteps = 2, NumOperands = NumSteps + 1;

/// To = From[0], after each step. It happens in every iteration, or in none.
struct Assignment {
  Operand To, From[NumOperands];
  Step Steps[NumSteps];
  uint8_t SizeInBytes;
  /// It may depend on a scalar, which is 0 or 1.
  enum : uint8_t { IfClear, IfSet, Always } When;
  uint32_t Switch;
};

/// The merger has a slot of these words for each assignment, and a thread for
/// each of its iterations.
enum SlotWord : uint32_t {
  /// They ascend from 0. An unused slot has the number of blocks.
  FirstBlockWord,
  /// FieldBits each: the iterations, and their extents in the last two
  /// dimensions.
  ShapeWord,
  /// FormBits each: the steps, the size, and a bit for each operand that is
  /// loaded.
  FormWord,
  /// The sluice_views of To and From, counted from the first iteration. An
  /// operand that is not loaded has its bits in place of the base.
  ViewsWord,
  NumSlotWords = ViewsWord + 4 * (1 + NumOperands),
};

constexpr unsigned FieldBits = 20, FormBits = 8;
constexpr unsigned NumSlots = 16;
/// The slots are followed by the address that bases count from.
constexpr unsigned MergerOriginWord = NumSlots * NumSlotWords;
constexpr unsigned NumMergerWords = MergerOriginWord + 1;

} // namespace sluice::gpu

#endif
