// Chooses the depth and the tile of a cascade, for CPUs and for other devices.
// Depth divides the traffic to memory; it costs local memory, and halo that is
// computed twice.

#include "Tiles.h"
#include "sluice/Support/Diagnostics.h"
#include <cmath>
#include <set>

using namespace sluice;
using namespace sluice::emit;
using namespace sluice::schedule;
using namespace sluice::stream;
using llvm::Expected;

/// Of one tick. It bounds the time to compile.
static constexpr unsigned MaxOperations = 3000;

namespace {
struct Machine {
  gpu::DeviceClass Class;
  unsigned LocalInBytes;
  /// In the time that it moves one byte.
  double OperationsPerByte;
  /// For rows, and for planes.
  std::vector<TileShape> Shapes[2];
};
} // namespace

/// A GPU's limits are those that nearly all devices meet. On a CPU local memory
/// is the cache, and long rows suit its prefetcher.
static std::vector<Machine> machines() {
  return {
      {gpu::OtherDevices,
       32 << 10,
       6,
       {{{256}, {128}}, {{32, 32, 8}, {32, 16, 8}}}},
      {gpu::Processors,
       256 << 10,
       3,
       {{{1024}, {512}, {256}}, {{128, 32, 32}, {64, 32, 32}, {64, 16, 16}}}}};
}

static unsigned operationsOf(const Kernel &K, const std::vector<bool> &Needed) {
  unsigned Count = 0;
  for (auto [Id, N] : llvm::enumerate(K.Nodes))
    if (Needed[Id] && classOf(N.Opcode) != OpClass::Leaf)
      Count += (bytesOf(N.Ty) + 3) / 4 * (N.Opcode == Op::Gather ? 4 : 1);
  return Count;
}

static unsigned operationsOf(const Tiling &T) {
  // Each part tests where it is.
  constexpr unsigned Overhead = 3;
  unsigned Count = 0;
  for (const Tiling::Part &Each : T.Parts)
    Count += operationsOf(T.P.bodyOf(T.P.Stages[Each.Stage]), Each.Needed) +
             Overhead;
  return Count;
}

/// For one cell and step, in the time to move a byte.
static double costOf(const Tiling &T, const Machine &On) {
  double Bytes = 0;
  for (auto [Index, B] : llvm::enumerate(T.P.Buffers)) {
    if (T.P.isGrid(B) && B.LiveIn != NoVersion && T.IsReadInside[B.LiveIn])
      Bytes += bytesOf(B.Ty) / T.efficiency();
    if (B.LiveOut != NoVersion && !T.isOverwrittenNext(Index))
      Bytes += bytesOf(B.Ty);
  }
  double Arithmetic = operationsOf(T) / On.OperationsPerByte / T.efficiency();
  return std::hypot(Bytes, Arithmetic) / T.P.Asked.Depth;
}

static double costWithoutCascade(const Module &M, const Machine &On) {
  double Bytes = 0, Operations = 0;
  for (const Call &C : M.Regions.front().Calls) {
    const Kernel &K = M.Kernels[C.Kernel];
    std::set<std::pair<uint64_t, bool>> Moved;
    for (const Node &N : K.Nodes)
      if (N.isTap() && K.Rank && K.Streams[N.Index].varies(K.firstDim()) &&
          K.Streams[N.Index].varies(InnerDim) &&
          Moved.emplace(N.Index, N.writes()).second)
        Bytes += bytesOf(N.Ty);
    Operations += operationsOf(K, std::vector<bool>(K.Nodes.size(), true));
  }
  return std::hypot(Bytes, Operations / On.OperationsPerByte);
}

static std::optional<Tiling> bestTiling(const Pipeline &P, const Machine &On) {
  std::optional<Tiling> Best;
  for (TileShape Shape : On.Shapes[P.Rank == NumDims]) {
    Shape.For = On.Class;
    Tiling T(P, Shape);
    if (T.efficiency() > 0 && T.localInBytes() <= On.LocalInBytes &&
        operationsOf(T) <= MaxOperations &&
        (!Best || costOf(T, On) < costOf(*Best, On)))
      Best = std::move(T);
  }
  return Best;
}

Expected<std::vector<Tiling>> emit::chooseTilings(const TargetContext &Context,
                                                  const Module &Given,
                                                  llvm::StringRef Target) {
  if (!Given.Regions.front().Repeats)
    return refuse(Reason::NoTimeLoop, Context.Where);
  Expected<Module> M = gpu::prepareForTiles(Context, Given);
  if (!M)
    return M.takeError();

  unsigned Asked = Context.Opts.Unroll;
  // A depth of 1 only fuses the nests of a step.
  llvm::SmallVector<unsigned> Depths = {1, 2, 3, 4, 6, 8};
  if (Asked)
    Depths = {Asked};
  std::vector<Tiling> Chosen;
  for (const Machine &On : machines()) {
    std::optional<Tiling> Best;
    double ToBeat = 0.75 * costWithoutCascade(*M, On);
    for (unsigned Depth : Depths) {
      Expected<Pipeline> P =
          buildPipeline(*M, {Form::Exact, Depth, 1, true}, Context.Where);
      if (!P)
        return P.takeError();
      std::optional<Tiling> T = bestTiling(*P, On);
      if (!T)
        break;
      if (Asked || costOf(*T, On) < ToBeat) {
        ToBeat = 0.9 * costOf(*T, On);
        Best = std::move(T);
      }
    }
    if (Best)
      Chosen.push_back(std::move(*Best));
  }
  if (!Chosen.empty())
    return Chosen;
  return Asked ? refuse(Reason::CascadeTooLargeForGPU, Context.Where,
                        {std::to_string(Asked), Target.str()})
               : refuse(Reason::CascadeGainsNothing, Context.Where,
                        {Target.str()});
}
