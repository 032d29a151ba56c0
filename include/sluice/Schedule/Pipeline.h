// A pipeline is the fused, cascaded graph of a region: its calls, repeated for
// some time steps, in SSA form over whole arrays. It is computed once, and
// emitters only print it.
//
//   call @relax(@in, @out)        v1 = relax(v0)    lag [1, 1]
//   call @copy(@out, @in)    ->   v2 = relax(v1)    lag [2, 2]
//   (depth 2, interior)           in = out = v2
//
// Two schedules can be read off it. By halos: to produce the cells X of the
// results, run each stage on the iterations X + Halo. By lags: as a clock X
// sweeps the grid, run each stage on iteration X - Lag, and keep the last Delay
// cells of each version in its line buffer.

#ifndef SLUICE_SCHEDULE_PIPELINE_H
#define SLUICE_SCHEDULE_PIPELINE_H

#include "sluice/Stream/IR.h"
#include "llvm/IR/DebugLoc.h"
#include "llvm/Support/Error.h"

namespace sluice::schedule {

using stream::Tap;
using VersionId = unsigned;
constexpr VersionId NoVersion = ~0U;

enum class Form {
  /// Right for every cell: outside a stage's domain, or where the mask of a
  /// store is false, the old version passes through.
  Exact,
  /// Right for a cell if every stage's domain covers that stage's halo around
  /// it, with Low cuts past and High cuts not. Copies and whatever is
  /// overwritten unread are gone.
  Interior,
};

struct Request {
  Form Shape = Form::Exact;
  /// Time steps.
  unsigned Depth = 1;
  /// The innermost lags are multiples of this.
  unsigned Lanes = 1;
  /// Whether calls that cannot be stages, such as boundary nests, are left out
  /// rather than refused. The caller must then account for what they do.
  bool SetsCallsAside = false;
};

/// The offsets Lo[d] <= o[d] <= Hi[d].
struct Reach {
  Tap Lo = {}, Hi = {};

  Reach shifted(const Tap &By) const;
  Reach joined(const Reach &Other) const;
  int32_t span(unsigned Dim) const { return Hi[Dim] - Lo[Dim]; }
};

/// Memory that plays one array of the region in each step, or none.
struct Buffer {
  /// Its first role.
  unsigned Step = 0, Array = 0;
  stream::Type Ty = stream::Type::F32;
  /// A buffer that is written varies in every dimension of the pipeline.
  std::array<bool, stream::NumDims> Varies = {};
  /// Its contents before the first step, if anything needs them; and after the
  /// last, if anything writes it. Buffers can share a live-out version.
  VersionId LiveIn = NoVersion, LiveOut = NoVersion;
};

/// The contents of a buffer between two stores.
struct Version {
  unsigned Buffer = 0;
  /// The stage that defines it; empty if it is live-in.
  std::optional<unsigned> Stage;
  /// The cells that one cell of the results needs.
  Reach Halo;
  /// Cell X - Lag appears at clock X. A live-in is read as late as it can be.
  Tap Lag = {};
  /// The greatest age at which a stage reads a cell: its line buffer, which all
  /// readers share, has Delay + 1 places in each dimension.
  Tap Delay = {};
};

/// A load: iteration i reads cell i + Offset.
struct Read {
  stream::NodeId Load = stream::NoNode;
  VersionId Version = NoVersion;
  Tap Offset = {};
};

/// A store: iteration i defines cell i + Offset of New.
struct Write {
  stream::NodeId Store = stream::NoNode;
  VersionId New = NoVersion;
  /// What cells that are not stored keep; NoVersion if all are stored.
  VersionId Old = NoVersion;
  Tap Offset = {};
  /// Set if the value is just this version's same cell, so that only the choice
  /// between it and Old is left: a copy-back.
  VersionId Wire = NoVersion;
};

/// One call in one step.
struct Stage {
  unsigned Step = 0, Call = 0;
  std::vector<Read> Reads;
  std::vector<Write> Writes;
  /// For each node of the call's body, whether Writes need it.
  std::vector<bool> Needed;
  /// The iterations that one cell of the results needs.
  Reach Halo;
  /// Iteration X - Lag runs at clock X.
  Tap Lag = {};

  /// The version that a needed load reads.
  VersionId versionOf(stream::NodeId Load) const;
};

struct Pipeline {
  Request Asked;
  /// That of the stages; the first dimensions beyond it are unused.
  unsigned Rank = 0;
  stream::Region Region;
  /// For each call, its kernel. In the interior form cuts are folded away, but
  /// arguments and node numbers are the same.
  std::vector<stream::Kernel> Bodies;
  /// The calls that are not stages.
  std::vector<unsigned> CallsAside;
  std::vector<Buffer> Buffers;
  /// [Step][Array]: the buffer.
  std::vector<std::vector<unsigned>> Roles;
  std::vector<Version> Versions;
  /// In source order, so after the stages that they read.
  std::vector<Stage> Stages;

  unsigned firstDim() const { return stream::NumDims - Rank; }
  const stream::Kernel &bodyOf(const Stage &S) const { return Bodies[S.Call]; }
  stream::Type typeOf(VersionId V) const {
    return Buffers[Versions[V].Buffer].Ty;
  }
  /// Whether it varies in every dimension of the pipeline.
  bool isGrid(const Buffer &B) const {
    return !llvm::is_contained(llvm::drop_begin(B.Varies, firstDim()), false);
  }
  /// The union of the halos of all versions and stages.
  Reach halo() const;
  /// The greatest lag of a live-out version.
  Tap latency() const;
};

/// M is verified and has one region. Refuses, at Where, what cannot be fused.
llvm::Expected<Pipeline> buildPipeline(const stream::Module &M,
                                       const Request &Asked,
                                       const llvm::DebugLoc &Where = {});

std::string printPipeline(const Pipeline &P);

} // namespace sluice::schedule

#endif
