// Stencils of high order in three dimensions, which a thread for each iteration
// would leave waiting for the caches. Here a thread has a few rows, and takes
// them through many planes. The cells that it reads form columns along the
// outermost dimension. It keeps those in registers, and loads only their heads.

#include "Phases.h"
#include "sluice/Stream/InPlace.h"
#include <map>

using namespace sluice;
using namespace sluice::device;
using stream::InnerDim;
using stream::Kernel;
using stream::Node;
using stream::Op;

static constexpr unsigned ThreadsInRow = 64;
/// Of a thread's 128.
static constexpr int64_t MaxRegisters = 96;
/// Columns must save at least a quarter of the loads.
static constexpr double MaxShareOfLoads = 0.75;

namespace {
struct Column {
  /// A load of its head, from the thread's first row.
  Node Head;
  int64_t Tail;
  /// From the tail on.
  std::vector<Ref> Cells;
};

class Columns {
public:
  Columns(const Kernel &K, unsigned NumRows);

  bool pays() const;
  /// Takes the rows from Origin on to plane End.
  void march(const BoundPhase &Nest, const Point &Origin, Value End);

private:
  using Key = std::tuple<uint64_t, int64_t, int64_t>;
  static Key keyOf(const Node &N, unsigned Row) {
    return {N.Index, int64_t(N.Offset[1]) + Row, N.Offset[InnerDim]};
  }
  void runPlane(const BoundPhase &Nest, const Point &Origin);

  const Kernel &K;
  const unsigned NumRows;
  /// The nodes that are not loads from columns.
  std::vector<bool> Rest;
  std::map<Key, Column> All;
};
} // namespace

Columns::Columns(const Kernel &K, unsigned NumRows)
    : K(K), NumRows(NumRows), Rest(K.Nodes.size(), true) {
  std::vector<bool> InPlace = stream::findInPlaceStreams(K);
  for (auto [Id, N] : llvm::enumerate(K.Nodes)) {
    if (N.Opcode != Op::Load || N.Mask != stream::NoNode || InPlace[N.Index] ||
        useOf(K, Op::Store, N.Index) == Use::Written ||
        N.Offset[1] > INT32_MAX - int(NumRows))
      continue;
    Rest[Id] = false;
    for (unsigned Row = 0; Row < NumRows; ++Row) {
      Column &C =
          All.try_emplace(keyOf(N, Row), Column{N, N.Offset[0]}).first->second;
      C.Head.Offset[0] = std::max(C.Head.Offset[0], N.Offset[0]);
      C.Head.Offset[1] = N.Offset[1] + Row;
      C.Tail = std::min<int64_t>(C.Tail, N.Offset[0]);
    }
  }
}

bool Columns::pays() const {
  auto RegistersOf = [](const Node &N) { return (bytesOf(N.Ty) + 3) / 4; };
  int64_t Registers = 0, Loads = All.size(), LoadsApart = 0;
  for (const auto &[Where, C] : All)
    Registers += (C.Head.Offset[0] - C.Tail + 1) * RegistersOf(C.Head);
  for (auto [N, IsOwn] : llvm::zip(K.Nodes, Rest))
    if (N.Opcode == Op::Load) {
      LoadsApart += NumRows;
      Loads += IsOwn ? NumRows : 0;
      Registers += IsOwn ? NumRows * RegistersOf(N) : 0;
    }
  return Registers <= MaxRegisters && Loads <= MaxShareOfLoads * LoadsApart;
}

void Columns::runPlane(const BoundPhase &Nest, const Point &Origin) {
  Builder &B = Nest.B;
  for (auto &[Where, C] : All) {
    for (size_t Next = 1; Next < C.Cells.size(); ++Next)
      C.Cells[Next - 1].set(C.Cells[Next]);
    C.Cells.back().set(B.tap({Nest, Origin}, C.Head));
  }
  std::vector<Iteration> Rows;
  for (unsigned Row = 0; Row < NumRows; ++Row) {
    Point At = {Origin[0], B.let("row", Origin[1] + Row), Origin[InnerDim]};
    Iteration &I = Rows.emplace_back(Nest, At);
    for (auto [Id, N] : llvm::enumerate(K.Nodes))
      if (!Rest[Id]) {
        const Column &C = All.at(keyOf(N, Row));
        I[Id] = B.let("cell", C.Cells[N.Offset[0] - C.Tail]);
      }
  }
  B.run(Rows, Rest);
}

/// A cell of a column that no iteration reads lies between two that some do.
void Columns::march(const BoundPhase &Nest, const Point &Origin, Value End) {
  Builder &B = Nest.B;
  for (auto &[Where, C] : All) {
    Node Cell = C.Head;
    C.Cells = {B.variable("column", B.constant(Cell.Ty, 0))};
    for (Cell.Offset[0] = C.Tail; Cell.Offset[0] < C.Head.Offset[0];
         ++Cell.Offset[0])
      C.Cells.push_back(B.variable("column", B.tap({Nest, Origin}, Cell)));
  }
  B.loop(Nest.counter(0), Origin[0], End, 1, [&](Value Plane) {
    runPlane(Nest, {Plane, Origin[1], Origin[InnerDim]});
  });
}

static void runThread(const BoundPhase &Nest, unsigned NumRows) {
  Builder &B = Nest.B;
  Value Me = B.let("me", B.id(Id::InBlock, Long));
  Point Tile = pointOf(B.id(Id::Block),
                       {1, Nest.word(gpu::TileRowsWord, "tile_rows"),
                        Nest.word(gpu::TileColumnsWord, "tile_columns")},
                       0);
  Value Planes = Nest.word(gpu::PlanesWord, "planes").to(Long);
  Point Own = Nest.counters(
      {Tile[0].to(Long) * Planes,
       (Tile[1].to(Long) * (B.Device.BlockSize / ThreadsInRow) +
        Me / ThreadsInRow) *
           NumRows,
       Tile[InnerDim].to(Long) * ThreadsInRow + (Me & (ThreadsInRow - 1)) -
           Nest.word(gpu::LeadWord, "lead").to(Long)});
  Value End = B.let("end", Own[0] + Planes);
  End = B.let("end", select(End < Nest.hi(0), End, Nest.hi(0)));
  auto Together = [&] { Columns(Nest.K, NumRows).march(Nest, Own, End); };
  auto Apart = [&] {
    B.loop(Nest.counter(1), Own[1], Nest.hi(1), 1, [&](Value Row) {
      Columns(Nest.K, 1).march(Nest, {Own[0], Row, Own[InnerDim]}, End);
    });
  };
  B.ifThen(Own[InnerDim] >= Nest.lo(InnerDim) &&
               Own[InnerDim] < Nest.hi(InnerDim),
           [&] { B.ifThen(Nest.hi(1) - Own[1] >= NumRows, Together, Apart); });
}

bool device::buildColumns(Builder &B, const Kernel &K, gpu::PhasePlan &Shape) {
  auto Scatters = [](const Node &N) { return N.Opcode == Op::Scatter; };
  // A compiler that makes vectors keeps no thread's registers.
  if (K.Rank != stream::NumDims || K.Ordered || !K.Accumulators.empty() ||
      llvm::any_of(K.Nodes, Scatters) || B.Device.MakesVectors ||
      iterationsPerThread(K) > 2)
    return false;
  for (unsigned NumRows : {4, 2})
    if (Columns(K, NumRows).pays()) {
      Shape.WaveTile[1] = B.Device.BlockSize / ThreadsInRow * NumRows;
      Shape.WaveTile[InnerDim] = ThreadsInRow;
      buildPhase(B, K, {}, gpu::Phase::Columns, B.Device.BlockSize,
                 "each work-item takes some rows through many planes.",
                 [&](const BoundPhase &Nest) { runThread(Nest, NumRows); });
      return true;
    }
  return false;
}
