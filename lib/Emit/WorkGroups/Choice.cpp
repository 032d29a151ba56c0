// Chooses the depth and the tile of a cascade. Depth divides the traffic to
// memory; it costs local memory, and halo that is computed twice.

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

/// Nearly all GPUs allow this much, and 256 work-items.
static constexpr unsigned MaxLocalInBytes = 32 << 10;
static constexpr TileShape RowShapes[] = {{256}, {128}, {64}};
static constexpr TileShape PlaneShapes[] = {
    {32, 32, 8}, {32, 16, 8}, {16, 16, 16}};
/// In the time that a GPU moves one byte, it does about this many operations on
/// local memory.
static constexpr double OperationsPerByte = 6;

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
static double costOf(const Tiling &T) {
  double Bytes = 0;
  for (auto [Index, B] : llvm::enumerate(T.P.Buffers)) {
    if (T.P.isGrid(B) && B.LiveIn != NoVersion && T.IsReadInside[B.LiveIn])
      Bytes += bytesOf(B.Ty) / T.efficiency();
    if (B.LiveOut != NoVersion && !T.isOverwrittenNext(Index))
      Bytes += bytesOf(B.Ty);
  }
  double Arithmetic = operationsOf(T) / OperationsPerByte / T.efficiency();
  return std::hypot(Bytes, Arithmetic) / T.P.Asked.Depth;
}

static double costWithoutCascade(const Module &M) {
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
  return std::hypot(Bytes, Operations / OperationsPerByte);
}

static std::optional<Tiling> bestTiling(const Pipeline &P) {
  std::optional<Tiling> Best;
  for (TileShape Shape : P.Rank == NumDims ? PlaneShapes : RowShapes) {
    Tiling T(P, Shape);
    if (T.efficiency() > 0 && T.localInBytes() <= MaxLocalInBytes &&
        operationsOf(T) <= MaxOperations &&
        (!Best || costOf(T) < costOf(*Best)))
      Best = std::move(T);
  }
  return Best;
}

Expected<Tiling> emit::chooseTiling(const TargetContext &Context,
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
  std::optional<Tiling> Best;
  double ToBeat = 0.75 * costWithoutCascade(*M);
  for (unsigned Depth : Depths) {
    Expected<Pipeline> P =
        buildPipeline(*M, {Form::Exact, Depth, 1, true}, Context.Where);
    if (!P)
      return P.takeError();
    std::optional<Tiling> T = bestTiling(*P);
    if (!T)
      break;
    if (Asked || costOf(*T) < ToBeat) {
      ToBeat = 0.9 * costOf(*T);
      Best = std::move(T);
    }
  }
  if (Best)
    return std::move(*Best);
  return Asked ? refuse(Reason::CascadeTooLargeForGPU, Context.Where,
                        {std::to_string(Asked), Target.str()})
               : refuse(Reason::CascadeGainsNothing, Context.Where,
                        {Target.str()});
}
