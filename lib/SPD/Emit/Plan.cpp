// Chooses the calls of a region that are stages, and the frame that they need.
// The host runs the others on their own, between two trips through the design.

#include "Plan.h"
#include "Lift.h"
#include "sluice/Schedule/Pipeline.h"
#include "sluice/Support/Diagnostics.h"
#include <map>

using namespace sluice;
using namespace sluice::spd;
using llvm::DebugLoc;
using llvm::Expected;
using stream::Kernel;
using stream::Node;

static Plan planKernel(const Kernel &K) {
  Plan P{K.Name};
  P.Host.Rank = K.Rank;
  P.Host.Stages.emplace_back();
  P.Kernels = {K};
  P.KernelOf = {0};
  for (const stream::Stream &S : K.Streams) {
    P.Host.Stages[0].Buffers.push_back(P.BufferNames.size());
    P.BufferNames.push_back(S.Name);
  }
  return P;
}

/// Why a call of the frame's rank cannot be a stage, or null.
static const char *obstacleOf(const Kernel &K, const stream::Call &C) {
  std::map<unsigned, uint64_t> Writers;
  for (const Node &N : K.Nodes) {
    if (N.Opcode != stream::Op::Store)
      continue;
    // A module has an output for each stream, and two could not be merged.
    if (Writers.emplace(C.Arrays[N.Index], N.Index).first->second != N.Index)
      return "it writes one array in two ways";
    for (unsigned D = K.firstDim(); D < NumDims; ++D)
      if (!K.Streams[N.Index].varies(D))
        return "one of its stores ignores a loop counter";
  }
  return nullptr;
}

namespace {

/// One step of a region, as calls that all have the frame's rank.
class StepBuilder {
public:
  explicit StepBuilder(const stream::Module &M) : M(M), Step(M) {
    Step.Regions.front().Calls.clear();
    for (const stream::Call &C : M.Regions.front().Calls)
      if (isHardware(M.Kernels[C.Kernel]))
        Rank = std::max(Rank, M.Kernels[C.Kernel].Rank);
    for (auto [Index, C] : llvm::enumerate(M.Regions.front().Calls)) {
      const Kernel &K = M.Kernels[C.Kernel];
      const char *Why = add(Index, C);
      if (!Why && !K.Accumulators.empty()) {
        HasReduction = true;
        Why = "the host needs its result at once";
      }
      bool Writes = llvm::any_of(K.Nodes, std::mem_fn(&Node::writes));
      if (Why && (!EndsCascade || (Writes && !EndsCascade->Writes)))
        EndsCascade = {K.Location, Why, Writes};
    }
  }

  const stream::Module &M;
  stream::Module Step;
  /// For each call of Step; without its step and buffers.
  std::vector<Stage> Stages;
  unsigned Rank = 0;
  std::optional<Obstacle> EndsCascade;

private:
  static bool isHardware(const Kernel &K) {
    return !llvm::errorToBool(
        checkKernel(K, {}, [](const Node &) { return DebugLoc(); }));
  }

  /// Returns why the call cannot be a stage, or null.
  const char *add(unsigned Index, const stream::Call &C) {
    const Kernel &K = M.Kernels[C.Kernel];
    stream::Region &R = Step.Regions.front();
    if (!isHardware(K))
      return "it runs on the host";
    if (HasReduction && !K.Accumulators.empty())
      return "the host needs its result at once";
    if (K.Rank == Rank) {
      if (const char *Why = obstacleOf(K, C))
        return Why;
      R.Calls.push_back(C);
      Stages.push_back({0, Index});
      return nullptr;
    }
    std::vector<Lifted> Parts = lift(K, C, Rank, R);
    for (Lifted &L : Parts) {
      R.Calls.push_back({unsigned(Step.Kernels.size()), std::move(L.Arrays)});
      Step.Kernels.push_back(std::move(L.Kernel));
      Stages.push_back({0, Index, {}, std::move(L.Where)});
    }
    return Parts.empty() ? "it has fewer loops than the other nests, and does "
                           "not keep to neighbouring cells of their grid"
                         : nullptr;
  }

  bool HasReduction = false;
};

} // namespace

static Expected<Plan> planRegion(const stream::Module &M, unsigned Steps,
                                 const DebugLoc &Where) {
  StepBuilder Built(M);
  const stream::Region &R = Built.Step.Regions.front();
  Plan P{R.Name};
  P.EndsCascade = Built.EndsCascade;
  bool Cascades = R.Repeats && !(P.EndsCascade && P.EndsCascade->Writes);
  if (P.EndsCascade && !Cascades && R.Calls.size() < 2)
    return refuse(Reason::CannotFuse, Where,
                  {P.EndsCascade->Location, P.EndsCascade->Why});
  P.Host.Rank = Built.Rank;
  P.Host.Steps = Cascades ? Steps : 1;
  schedule::Request Asked{schedule::Form::Exact, P.Host.Steps};
  Asked.SetsCallsAside = true;
  Expected<schedule::Pipeline> Pipeline =
      schedule::buildPipeline(Built.Step, Asked, Where);
  if (!Pipeline)
    return Pipeline.takeError();
  for (const schedule::Buffer &B : Pipeline->Buffers)
    P.BufferNames.push_back(R.Arrays[B.Array].Name);
  P.Kernels = std::move(Built.Step.Kernels);
  for (auto [Step, Roles] : llvm::enumerate(Pipeline->Roles))
    for (auto [C, Pattern] : llvm::zip(R.Calls, Built.Stages)) {
      // A trip ends at a reduction, so only the last step needs one.
      if (!P.Kernels[C.Kernel].Accumulators.empty() && Step + 1 < P.Host.Steps)
        continue;
      P.KernelOf.push_back(C.Kernel);
      Stage &S = P.Host.Stages.emplace_back(Pattern);
      S.Step = Step;
      for (unsigned Array : C.Arrays)
        S.Buffers.push_back(Roles[Array]);
    }
  return P;
}

/// Follows the errors of a strip's cut edge through the stages. The host turns
/// off iterations that would store outside the strip, as their cells would wrap
/// into the next row; so a stage spreads errors by the whole span of its taps.
static void findHalo(Plan &P) {
  for (unsigned D = 0; D < NumDims; ++D)
    for (int Side : {-1, 1}) {
      std::vector<int64_t> Errors(P.BufferNames.size());
      int64_t &Halo = (Side < 0 ? P.Host.HaloLo : P.Host.HaloHi)[D];
      for (auto [S, Index] : llvm::zip(P.Host.Stages, P.KernelOf)) {
        const Kernel &K = P.Kernels[Index];
        int64_t Before = 0, Ahead = 0, Behind = 0;
        for (const Node &N : K.Nodes) {
          if (!N.isTap())
            continue;
          int64_t Tap = int64_t(Side) * N.Offset[D];
          Before = std::max(Before, Errors[S.Buffers[N.Index]]);
          Ahead = std::max(Ahead, Tap);
          Behind = N.writes() ? std::max(Behind, -Tap) : Behind;
        }
        Halo = std::max(Halo, Before + Ahead + Behind);
        for (const Node &N : K.Nodes)
          if (N.writes())
            Errors[S.Buffers[N.Index]] = Before + Ahead + Behind;
      }
    }
}

/// The greatest size of dimension D that constant strides show, or 0.
static int64_t knownExtent(const Plan &P, unsigned D) {
  int64_t Extent = 0;
  for (unsigned Index : P.KernelOf)
    for (const stream::Stream &S : P.Kernels[Index].Streams) {
      int64_t Outer = S.StrideInBytes[D - 1].value_or(0);
      int64_t Inner = S.StrideInBytes[D].value_or(0);
      if (Inner > 0 && Outer > Inner)
        Extent = std::max(Extent, Outer / Inner);
    }
  return Extent;
}

static int64_t extentOf(const Plan &P, unsigned D, int64_t Asked) {
  bool IsFlat = P.Host.Rank == 2;
  int64_t Halo = P.Host.HaloLo[D] + P.Host.HaloHi[D];
  if (!Asked) {
    int64_t Usual = IsFlat ? 256 : D == stream::InnerDim ? 64 : 32;
    int64_t Known = std::min<int64_t>(knownExtent(P, D), IsFlat ? 4096 : 128);
    Asked = std::max(Known ? Known : Usual, 2 * Halo);
  }
  return std::max(Asked, Halo + 1);
}

static llvm::Error chooseFrame(Plan &P, const Shape &Asked,
                               const DebugLoc &Where) {
  constexpr double MaxCellsInBuffer = 1 << 25;
  Interface &Host = P.Host;
  Host.Lanes = Asked.Lanes;
  Host.NumBuffers = P.BufferNames.size();
  findHalo(P);
  if (Host.Rank > 1)
    Host.Pitch = llvm::alignTo(extentOf(P, 2, Asked.Pitch), Host.Lanes);
  if (Host.Rank > 2)
    Host.Rows = extentOf(P, 1, Asked.Rows);
  unsigned Outer = NumDims - Host.Rank;
  if (double(Host.Pitch) * Host.Rows *
          (Host.HaloLo[Outer] + Host.HaloHi[Outer] + 1) >
      MaxCellsInBuffer)
    return refuse(Reason::LineBufferTooLarge, Where);
  return llvm::Error::success();
}

Expected<Plan> spd::makePlan(const stream::Module &M, const Shape &Asked,
                             const DebugLoc &Where) {
  if (M.Regions.empty())
    if (llvm::Error E = checkKernel(M.Kernels.front(), Where,
                                    [&](const Node &) { return Where; }))
      return std::move(E);
  Expected<Plan> P = M.Regions.empty() ? planKernel(M.Kernels.front())
                                       : planRegion(M, Asked.Steps, Where);
  if (P)
    if (llvm::Error E = chooseFrame(*P, Asked, Where))
      return std::move(E);
  return P;
}
