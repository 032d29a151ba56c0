// Where one time step of a CPU cascade keeps each value.
//
// A step takes a few rows at once, a vector at a time from left to right. Each
// stage trails the versions that it reads, so every tap looks back: by an age
// in rows, and by a shift in lanes. Rows from before the block come from line
// buffers, and lanes from before the vector from carried registers.

#ifndef SLUICE_CODEGEN_CPU_CASCADEPLAN_H
#define SLUICE_CODEGEN_CPU_CASCADEPLAN_H

#include "Body.h"
#include "sluice/CodeGen/Target.h"
#include "sluice/Schedule/Pipeline.h"

namespace sluice::cpu {

/// The three functions of a sluice_cascade. Each does all that the earlier ones
/// do, and keeps its state in the same place.
enum class Variant { Fused, Interior, Edge };

/// How far a reader trails a version.
struct Trail {
  unsigned Age = 0, Shift = 0;
};

/// A place in a step's state, and the first variant that keeps it current.
struct Place {
  Variant KeptFrom = Variant::Edge;
  unsigned OffsetInBytes = 0;
};

/// One row of a version: of the block, or from before it.
struct RowPlan {
  /// From before the block only: its line buffer, which holds it shifted by as
  /// much as all its remaining readers want.
  Place Line;
  unsigned Shift = 0;
  /// The vectors to the left of the current one, the nearest first.
  std::vector<Place> Carried;
};

struct VersionPlan {
  /// The rows from before the block, the oldest first, and then the block's.
  /// Empty for an array that is read in place.
  std::vector<RowPlan> Rows;
  unsigned NumLines = 0;
};

/// An array that passes through the block.
struct Field {
  schedule::VersionId In, Out;
  bool Overwritten = false;
};

struct CascadePlan {
  /// One step, in the exact form.
  schedule::Pipeline Step;
  std::vector<stream::Kernel> InteriorBodies;
  std::vector<Field> Fields;
  /// For each array, SLUICE_ARRAY_*.
  std::vector<uint8_t> Arrays;
  /// As in sluice_cascade.
  stream::Tap Back = {}, Lag = {}, Span = {};

  Isa Set;
  unsigned Lanes = 0, NumRows = 0, NumFusedSteps = 0;
  std::vector<VersionPlan> Versions;
  unsigned CarryInBytes = 0, LinesInBytes = 0, RareLinesInBytes = 0;

  bool isReadInPlace(schedule::VersionId V) const {
    return Arrays[Step.Versions[V].Buffer] < SLUICE_ARRAY_FIELD;
  }
  Trail trailOf(const schedule::Stage &S, schedule::VersionId V,
                const stream::Tap &Offset) const;
  /// Of the step's results.
  Trail trailOf(const Field &F) const;
};

/// Refuses what the cascade cannot run, or would not speed up.
llvm::Expected<CascadePlan> planCascade(const TargetContext &Context,
                                        const stream::Module &M,
                                        const Isa &Set);

} // namespace sluice::cpu

#endif
