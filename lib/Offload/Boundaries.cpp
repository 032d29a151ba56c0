// Addresses are compared at sample values of the program's sizes, which are
// large and far apart. Then u[(n - 1) * m + j] and u[(n - 2) * m + j] are one
// row apart, and u[j] is near neither. The runtime checks the real addresses.

#include "Boundaries.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace sluice;
using stream::Boundary;
using stream::InnerDim;
using stream::NumDims;

namespace {

using View = std::array<Polynomial, 1 + NumDims>;
using Spans = std::array<bool, NumDims>;

/// An array that a nest of the greatest rank walks in every dimension.
struct WalkedArray {
  unsigned Array;
  const View *Walk;
  /// Whether to take all sizes for equal. Each variable-length type has its own
  /// copy of them, so a callee's strides may match the grid's only then.
  bool SizesAgree = false;
};

struct Position {
  unsigned Array = 0;
  /// Empty if the access does not run along the grid's dimensions.
  std::optional<Spans> Along;
  std::array<int64_t, NumDims> Cell = {};
};

} // namespace

static int64_t sample(const Polynomial &P, const WalkedArray &In) {
  constexpr uint64_t Least = 1000, Spacing = 1237, Range = 8191;
  uint64_t Sum = 0;
  for (const auto &[Atoms, Coefficient] : P.terms()) {
    uint64_t Product = Coefficient;
    for (Atom A : Atoms)
      Product *= Least + (In.SizesAgree ? 0 : A * Spacing % Range);
    Sum += Product;
  }
  // Only an address of very high degree is larger, and this leaves room to
  // compute with it.
  return SignExtend64<56>(Sum);
}

/// How many terms of Base an address lacks; empty if it lacks the pointer.
static std::optional<unsigned> termsMissing(const Polynomial &Base,
                                            const Polynomial &Address) {
  unsigned Missing = 0, Pointers = 0;
  for (const auto &[Atoms, Coefficient] : Base.terms()) {
    bool IsPointer = Atoms.size() == 1 && Coefficient == 1;
    bool IsMissing = !Atoms.empty() && !Address.coefficient(Atoms);
    if (IsPointer && IsMissing)
      return std::nullopt;
    Pointers += IsPointer;
    Missing += IsMissing;
  }
  return Pointers ? std::optional(Missing) : std::nullopt;
}

static std::optional<Spans> spansOf(const View &Walk, unsigned Rank,
                                    const WalkedArray &G) {
  const View &InGrid = *G.Walk;
  Spans Found = {};
  unsigned Loop = NumDims - Rank;
  for (unsigned D = 0; D < NumDims && Loop < NumDims; ++D) {
    Found[D] = InGrid[1 + D] != 0 && !sample(Walk[1 + Loop] - InGrid[1 + D], G);
    Loop += Found[D];
  }
  return Loop == NumDims ? std::optional(Found) : std::nullopt;
}

/// The grid that starts nearest before the access, among those of its pointer.
static std::optional<Position> locate(const stream::Region &R,
                                      ArrayRef<WalkedArray> Grids,
                                      const View &Walk, unsigned Rank,
                                      const stream::Node &N) {
  Polynomial Address = Walk[0];
  for (unsigned D = 0; D < NumDims; ++D)
    Address = Address + Walk[1 + D] * N.Offset[D];
  std::optional<Position> Best;
  std::tuple<unsigned, bool, int64_t> BestCost;
  for (const WalkedArray &G : Grids) {
    const View &InGrid = *G.Walk;
    std::optional<unsigned> Missing = termsMissing(InGrid[0], Address);
    if (!Missing || R.Arrays[G.Array].Ty != N.Ty)
      continue;
    int64_t Rest = sample(Address - InGrid[0], G);
    std::tuple Cost(*Missing, Rest < 0, std::abs(Rest));
    Position At{G.Array, spansOf(Walk, Rank, G)};
    for (unsigned D = 0; D < NumDims; ++D)
      if (int64_t Stride = sample(InGrid[1 + D], G)) {
        At.Cell[D] = divideFloorSigned(Rest, Stride);
        Rest -= At.Cell[D] * Stride;
      }
    // With a rest, it is another member of the grid's structs.
    if (!Rest && (!Best || Cost < BestCost)) {
      Best = At;
      BestCost = Cost;
    }
  }
  return Best;
}

static std::optional<stream::Tap> nearOffset(const Position &From,
                                             const Position &To) {
  constexpr int64_t MaxAcrossRows = 8, MaxAlongRow = 32;
  stream::Tap Offset;
  for (unsigned D = 0; D < NumDims; ++D) {
    int64_t Distance = To.Cell[D] - From.Cell[D];
    if (From.Along != To.Along ||
        std::abs(Distance) > (D == InnerDim ? MaxAlongRow : MaxAcrossRows))
      return std::nullopt;
    Offset[D] = Distance;
  }
  return Offset;
}

static std::vector<Boundary> boundariesOf(const stream::Region &R,
                                          ArrayRef<WalkedArray> Grids,
                                          const stream::Kernel &K,
                                          const SymbolicLaunch &Launch) {
  std::vector<Boundary> Boundaries;
  std::vector<Position> Anchors;
  // A store at offset 0 needs no shift in hardware, so stores come first.
  for (stream::Op Kind : {stream::Op::Store, stream::Op::Load})
    for (auto [Id, N] : enumerate(K.Nodes)) {
      std::optional<Position> At;
      if (N.Opcode != Kind ||
          !(At = locate(R, Grids, Launch.Views[N.Index], K.Rank, N)))
        continue;
      if (!At->Along)
        return {};
      size_t Index = 0;
      while (Index < Anchors.size() && !nearOffset(Anchors[Index], *At))
        ++Index;
      if (Index == Anchors.size()) {
        Anchors.push_back(*At);
        Boundaries.push_back({*At->Along});
      }
      Boundaries[Index].Accesses.push_back(
          {stream::NodeId(Id), At->Array, *nearOffset(Anchors[Index], *At)});
    }
  std::vector<Boundary> InOrder;
  auto Numbers = to_vector(seq(Anchors.size()));
  sort(Numbers,
       [&](size_t A, size_t B) { return Anchors[A].Cell < Anchors[B].Cell; });
  for (size_t Index : Numbers)
    InOrder.push_back(std::move(Boundaries[Index]));
  return InOrder;
}

/// Of a nest over the grid: at which end lie the loads that ignore a counter,
/// as in u[i ? i - 1 : n - 1].
static std::vector<Boundary> endsOf(const stream::Region &R,
                                    ArrayRef<WalkedArray> Grids,
                                    const stream::Kernel &K,
                                    const SymbolicLaunch &Launch) {
  constexpr int64_t MostGhosts = 2;
  Boundary Ends;
  std::fill(Ends.Spans.begin() + K.firstDim(), Ends.Spans.end(), true);
  for (auto [Id, N] : enumerate(K.Nodes)) {
    if (N.Opcode != stream::Op::Load || N.Mask == stream::NoNode ||
        K.Cuts.empty() ||
        !is_contained(
            drop_begin(K.Streams[N.Index].StrideInBytes, K.firstDim()), 0))
      continue;
    std::optional<Position> At =
        locate(R, Grids, Launch.Views[N.Index], K.Rank, N);
    if (!At)
      continue;
    stream::Tap Offset = {};
    for (unsigned D = K.firstDim(); D < NumDims; ++D)
      Offset[D] = -(!K.Streams[N.Index].varies(D) && At->Cell[D] > MostGhosts);
    Ends.Accesses.push_back({stream::NodeId(Id), At->Array, Offset});
  }
  return std::vector(!Ends.Accesses.empty(), Ends);
}

void sluice::findBoundaries(stream::Module &M, const SymbolicStep &Step) {
  stream::Region &R = M.Regions.front();
  unsigned Rank = 0;
  for (const stream::Kernel &K : M.Kernels)
    Rank = std::max(Rank, K.Rank);
  std::vector<WalkedArray> Grids;
  for (auto [C, Launch] : zip(R.Calls, Step))
    for (auto [Array, Walk] : zip(C.Arrays, Launch.Views))
      if (!is_contained(ArrayRef(Walk).take_back(Rank), Polynomial()))
        Grids.push_back({Array, &Walk});
  for (bool SizesAgree : {false, true}) {
    for (WalkedArray &G : Grids)
      G.SizesAgree = SizesAgree;
    for (auto [C, Launch] : zip(R.Calls, Step))
      if (const stream::Kernel &K = M.Kernels[C.Kernel];
          K.Rank && !K.Ordered && C.Boundaries.empty())
        C.Boundaries =
            (K.Rank < Rank ? boundariesOf : endsOf)(R, Grids, K, Launch);
  }
}
