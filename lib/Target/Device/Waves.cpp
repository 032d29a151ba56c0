// Recurrences along several dimensions, such as Gauss-Seidel.
//
// The domain is skewed until no dependence points backwards in any dimension,
// and is then cut into tiles. Tiles whose coordinates have the same total are
// independent, and make a wave: one launch, with a block for each. The same
// holds for the iterations of a tile. There a thread takes each row, one step
// behind its neighbours, and a barrier ends each step.

#include "Phases.h"

using namespace sluice;
using namespace sluice::device;
using stream::InnerDim;
using stream::Kernel;
using stream::NumDims;
using stream::Op;

/// With more, most of the waves would be nearly empty.
static constexpr int64_t MaxSkew = 16;

/// The least distances in D that dimension Level carries, if it has any.
static std::optional<stream::Tap> leastAt(const stream::Offsets &D,
                                          unsigned Level) {
  stream::Tap Least = D.Lo;
  for (unsigned Dim = 0; Dim < Level; ++Dim) {
    if (D.Lo[Dim] > 0 || D.Hi[Dim] < 0)
      return std::nullopt;
    Least[Dim] = 0;
  }
  Least[Level] = std::max(Least[Level], 1);
  return Least[Level] <= D.Hi[Level] ? std::optional(Least) : std::nullopt;
}

/// A greater skew only makes distances greater, so each level keeps what the
/// others have reached.
static bool skewFor(const stream::Tap &Least, unsigned Level,
                    gpu::PhasePlan &Plan) {
  int64_t Skewed[NumDims] = {};
  Skewed[Level] = Least[Level];
  for (unsigned Dim = Level + 1; Dim < NumDims; ++Dim) {
    if (Least[Dim] == INT32_MIN)
      return false;
    Skewed[Dim] = Least[Dim];
    for (unsigned Outer = Level; Outer < Dim; ++Outer)
      Skewed[Dim] += Plan.Skew[Dim][Outer] * Skewed[Outer];
    for (; Skewed[Dim] < 0; Skewed[Dim] += Skewed[Level])
      if (++Plan.Skew[Dim][Level] > MaxSkew)
        return false;
  }
  return true;
}

bool device::planWaves(const Kernel &K, gpu::PhasePlan &Into) {
  if (K.Rank < 2 || K.Distances.empty() ||
      llvm::any_of(K.Nodes, [](auto &N) { return N.Opcode == Op::Scatter; }))
    return false;
  unsigned Carried = 0;
  for (unsigned Dim = NumDims; Dim-- > K.firstDim();) {
    Carried += llvm::any_of(K.Distances,
                            [&](auto &D) { return D.Lo[Dim] || D.Hi[Dim]; });
    for (const stream::Offsets &D : K.Distances)
      if (std::optional<stream::Tap> Least = leastAt(D, Dim))
        if (!skewFor(*Least, Dim, Into))
          return false;
  }
  llvm::copy(K.Rank == NumDims ? std::array{8, 8, 16} : std::array{1, 64, 64},
             Into.WaveTile);
  // Otherwise a thread for each line needs no barriers.
  return Carried > 1 || !K.Accumulators.empty();
}

static void runIteration(const BoundPhase &Nest, const Point &At,
                         const Point &Extents) {
  const Kernel &K = Nest.K;
  Iteration I(Nest, Nest.counters(At));
  std::vector<bool> Free = K.dependsOn(Op::Current);
  Free.flip();
  Nest.B.run(I, Free, termsOfFolds(K));
  if (!Nest.Plan.NumFromWaves)
    return;
  Value Number = At[K.firstDim()];
  for (unsigned Dim = K.firstDim() + 1; Dim < NumDims; ++Dim)
    Number = Number * Extents[Dim] + At[Dim];
  Number = Nest.B.let("number", Number);
  for (const Term &T :
       llvm::ArrayRef(Nest.Plan.Terms).take_front(Nest.Plan.NumFromWaves))
    Nest.keep(T, Number, I[T.Id], true);
}

static void runTile(const BoundPhase &Nest, const gpu::PhasePlan &Shape) {
  Builder &B = Nest.B;
  const uint32_t *Size = Shape.WaveTile;
  Value Block = B.id(Id::Block), Me = B.id(Id::InBlock);
  Value Rows = Nest.word(gpu::WaveRowsWord, "tile_rows");
  Value Plane = B.let("tile_plane", (Block / Rows).to(Long));
  Value Row = B.let("tile_row", (Block % Rows).to(Long));
  Value Column = B.let("tile_column",
                       Nest.word(gpu::WaveWord, "wave").to(Long) - Plane - Row);
  Value Columns = Nest.word(gpu::WaveColumnsWord, "tile_columns").to(Long);
  B.ifThen(Column >= 0 && Column < Columns, [&] {
    Value MyPlane = B.let("my_plane", (Me / Size[1]).to(Long));
    Value MyRow = B.let("my_row", (Me % Size[1]).to(Long));
    Point Extents = Nest.extents(Nest.K.firstDim());
    Value Skewed = B.let("skewed_row", Row * Size[1] + MyRow);
    Point At = {B.let("plane", Plane * Size[0] + MyPlane)};
    At[1] = B.let("row", Skewed - At[0] * Shape.Skew[1][0]);
    Value First = B.let("first", Column * Size[2] - At[0] * Shape.Skew[2][0] -
                                     Skewed * Shape.Skew[2][1]);
    Value HasRow = B.let("has_row", At[0] < Extents[0] && At[1] >= 0 &&
                                        At[1] < Extents[1]);
    B.loop("step", 0, Size[0] + Size[1] + Size[2] - 2, 1, [&](Value Step) {
      Value Done = B.let("done", Step - MyPlane - MyRow);
      At[InnerDim] = B.let("column", First + Done);
      B.ifThen(HasRow && Done >= 0 && Done < Size[2] && At[InnerDim] >= 0 &&
                   At[InnerDim] < Extents[InnerDim],
               [&] { runIteration(Nest, At, Extents); });
      B.barrier(Memory::Device);
    });
  });
}

void device::buildWave(Builder &B, const Kernel &K, const Folds &Plan,
                       const gpu::PhasePlan &Shape) {
  buildPhase(B, K, Plan, gpu::Phase::Wave,
             Shape.WaveTile[0] * Shape.WaveTile[1],
             "each work-group runs a tile of one wave, by diagonals.",
             [&](const BoundPhase &Nest) { runTile(Nest, Shape); });
}
