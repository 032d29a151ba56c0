// A pipeline is the graph of a region's stages: its calls, repeated for some
// time steps, in SSA form over whole arrays.
//
//   call @relax(@in, @out)        v2 = relax(v0) else v1
//   call @copy(@out, @in)    ->   v3 = copy(v2) else v0
//
// Outside a stage's domain, or where the mask of a store is false, the old
// version passes through. A pipeline says what depends on what. When each stage
// runs, and where its cells wait, is a Schedule.

#ifndef SLUICE_SCHEDULE_PIPELINE_H
#define SLUICE_SCHEDULE_PIPELINE_H

#include "sluice/Stream/IR.h"
#include "llvm/IR/DebugLoc.h"
#include "llvm/Support/Error.h"
#include <map>

namespace sluice::schedule {

using stream::Tap;
using VersionId = unsigned;
constexpr VersionId NoVersion = ~0U;

Tap operator+(const Tap &A, const Tap &B);
Tap operator-(const Tap &A, const Tap &B);
Tap greatest(const Tap &A, const Tap &B);

/// The offsets Lo[d] <= o[d] <= Hi[d].
struct Reach {
  Tap Lo = {}, Hi = {};

  Reach shifted(const Tap &By) const { return {Lo + By, Hi + By}; }
  Reach joined(const Reach &Other) const;
  Tap span() const { return Hi - Lo; }
};

/// Which calls a target takes as stages.
struct Abilities {
  /// What becomes of a boundary nest or a point source. One that is set aside
  /// is left to the back end, which runs it beside the pipeline.
  enum { Refused, SetAside, Staged } Boundaries = Refused;
  /// Whether the host may run any other call, between two trips.
  bool IsInterruptible = false;
  /// Whether a stage can have results other than cells: a reduction, or errno
  /// from a square root that no store needs.
  bool HasSideResults = false;
  /// Whether a stream may be stored to more than once in an iteration.
  bool StoresTwice = false;
  /// Whether a stage may be a general kernel over the whole grid.
  bool KeepsOrder = false;
  /// Whether stages run only where Low cuts are past and High cuts are not.
  bool FoldsCuts = false;
  int32_t MaxTap = 4096;
  /// Why else the target cannot run a body, or null.
  const char *(*ObstacleOf)(const stream::Kernel &) = nullptr;
};

/// A call at which each trip through memory ends.
struct Obstacle {
  std::string Location, Why;
  /// If it only reads, it may be a check that runs every so many steps, and a
  /// cascade is built if one is asked for.
  bool Writes = false;
};

/// The calls of one time step, as a target takes them.
struct TimeStep {
  /// The region's own calls keep their numbers. After them comes one for each
  /// part of a boundary nest that is a stage.
  stream::Region Region;
  llvm::DebugLoc Where;
  /// That of the stages; the first dimensions beyond it are unused.
  unsigned Rank = 0;
  bool HasSideResults = false;
  /// For each call, the kernel that it runs, and that with its cuts folded.
  /// Arguments and node numbers are those of the region's kernel.
  std::vector<stream::Kernel> Bodies, InteriorBodies;
  /// In source order.
  std::vector<unsigned> StageCalls, CallsAside;
  /// For the call of a part: the boundary nest's call, and which of its parts.
  std::map<unsigned, std::pair<unsigned, unsigned>> Origins;
  std::optional<Obstacle> EndsCascade;

  unsigned firstDim() const { return stream::NumDims - Rank; }
};

/// M is verified. It has one region, or else one kernel, which is taken as it
/// is. Refusals, also those of later planning, point at Where.
llvm::Expected<TimeStep> selectStages(const stream::Module &M,
                                      const Abilities &Target,
                                      const llvm::DebugLoc &Where = {});

/// Memory that plays one array of the region in each step, or none.
struct Buffer {
  /// Its first role.
  unsigned Step = 0, Array = 0;
  stream::Type Ty = stream::Type::F32;
  /// A buffer that is written varies in every dimension of the pipeline.
  std::array<bool, stream::NumDims> Varies = {};
  /// Its contents before the first step, if a stage touches it; and after the
  /// last, if one writes it.
  VersionId LiveIn = NoVersion, LiveOut = NoVersion;
};

/// The contents of a buffer between two stores.
struct Version {
  unsigned Buffer = 0;
  /// The stage that defines it; empty if it is live-in.
  std::optional<unsigned> Stage;
  /// The cells that one cell of the results needs.
  Reach Halo;
  /// Set for a live-in that is overwritten before it is read: it shows only at
  /// the edges of the grid, where this version is not stored.
  VersionId OverwrittenBy = NoVersion;
};

/// A load: iteration i reads cell i + Offset.
struct Read {
  stream::NodeId Load = stream::NoNode;
  VersionId Version = NoVersion;
  Tap Offset = {};
};

/// A store: iteration i defines cell i + Offset of New. Other cells keep Old.
struct Write {
  stream::NodeId Store = stream::NoNode;
  VersionId New = NoVersion, Old = NoVersion;
  Tap Offset = {};
  /// Whether it stores every cell of the interior.
  bool Covers = false;
};

/// One call in one step.
struct Stage {
  unsigned Step = 0, Call = 0;
  /// For each node of the call's body, whether the stage's results need it.
  std::vector<bool> Needed;
  std::vector<Read> Reads;
  std::vector<Write> Writes;
  /// The iterations that one cell of the results needs.
  Reach Halo;

  /// The version that a needed load reads.
  VersionId versionOf(stream::NodeId Load) const;
};

struct Pipeline : TimeStep {
  /// Time steps.
  unsigned Depth = 1;
  std::vector<Buffer> Buffers;
  /// [Step][Array]: the buffer.
  std::vector<std::vector<unsigned>> Roles;
  std::vector<Version> Versions;
  /// In source order, so after the stages that they read.
  std::vector<Stage> Stages;

  const stream::Kernel &bodyOf(const Stage &S) const { return Bodies[S.Call]; }
  const Buffer &bufferOf(VersionId V) const {
    return Buffers[Versions[V].Buffer];
  }
  stream::Type typeOf(VersionId V) const { return bufferOf(V).Ty; }
  const Write &writeOf(VersionId New) const;
  /// Whether it varies in every dimension of the pipeline.
  bool isGrid(const Buffer &B) const {
    return !llvm::is_contained(llvm::drop_begin(B.Varies, firstDim()), false);
  }
  /// Whether every step finds the same contents in it.
  bool isConstant(const Buffer &B) const {
    return B.LiveOut == NoVersion && Region.Arrays[B.Array].Next == B.Array;
  }
  /// Whether the step after the last overwrites it before any read.
  bool isOverwrittenNext(unsigned Buffer) const;
  /// The union of the halos of all versions and stages.
  Reach halo() const;
  /// How many nodes the stages of the first step need.
  unsigned nodesInStep() const;
};

llvm::Expected<Pipeline> buildPipeline(const TimeStep &Calls, unsigned Depth);

/// Makes a stage of each offset at which a stage stores.
void splitStages(Pipeline &P);

std::string printPipeline(const Pipeline &P);

} // namespace sluice::schedule

#endif
