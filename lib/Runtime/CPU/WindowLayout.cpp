// The shape of a window, and its memory. The plan's skews allow tiles of any
// size along the axes that it cuts, so the window chooses its own.

#include "CPU/Window.h"
#include "Memory/HugePages.h"

using namespace sluice::rt;

constexpr size_t MaxRowsAhead = 1024;
/// Of a tile in 3-D. What one piece leaves, the next should find in the second
/// cache.
constexpr int64_t PlanesInTile = 4, RowsInTile = 16;

Window::Window(const Plan &Whole, const Task &T, FoldedJobs Bound,
               const sluice_job *Jobs, const Progress *Done)
    : Whole(Whole), T(T), Folded(std::move(Bound)), Jobs(Jobs), Done(Done),
      Outer(std::min(T.StreamAxis, RowDim)), Space(spaceOf(T)),
      Rings(Folded.Arrays.size()) {
  measure();
}

void Window::measure() {
  for (Ring &R : Rings) {
    R.Lead.fill(-FarAway);
    R.Trail.fill(FarAway);
  }
  auto Widen = [](Range &Of, int64_t Lo, int64_t Hi) {
    Of = {std::min(Of.Lo, Lo), std::max(Of.Hi, Hi)};
  };
  for (size_t I = 0; I != T.Pieces.size(); ++I) {
    const FoldedShape &S = shapeOf(I);
    const Lengths &Skew = T.Pieces[I].Skew;
    for (const FoldedShape::Stream &Each : S.Streams) {
      Ring &R = Rings[Each.Array];
      R.Spanned =
          hull(R.Spanned, movedCorners(S.Core, Each.Least, 1, Each.Most, 1));
      for (unsigned A = 0; A != NumDims; ++A) {
        R.Lead[A] = std::max(R.Lead[A], Each.Most[A] - Skew[A]);
        R.Trail[A] = std::min(R.Trail[A], Each.Least[A] - Skew[A]);
      }
      const Box &Reached = Folded.Arrays[Each.Array].Reached;
      Widen(Columns, S.Core.Lo[InnerDim], S.Core.Hi[InnerDim]);
      if (!isEmpty(Reached))
        Widen(Columns, Reached.Lo[InnerDim], Reached.Hi[InnerDim]);
      Widen(Beside, -Skew[InnerDim], -Skew[InnerDim]);
      Widen(Beside, R.Trail[InnerDim], R.Lead[InnerDim]);
      FewestVectors =
          std::max({FewestVectors, S.Halo, Folded.Arrays[Each.Array].Halo});
      Margin = std::max(Margin, S.Halo + Folded.Arrays[Each.Array].Halo);
    }
  }
}

int64_t Window::vectorsFor(int64_t NumColumns) const {
  const int64_t Count =
      std::max(divideUp(NumColumns, Folded.Lanes), FewestVectors);
  // Chunks come in pairs of vectors, and so do the colours of a sweep.
  const bool IsEven =
      ChunkLength ||
      std::any_of(Folded.Arrays.begin(), Folded.Arrays.end(),
                  std::mem_fn(&FoldedArray::HasConditionalStores));
  return Count + (IsEven && Count % 2);
}

/// An odd number of lines spreads the slices over all sets of a cache. Those
/// that run together also keep some lines apart in a page, or a load from one
/// would wait for a store to another.
static int64_t linesInSlice(int64_t SizeInBytes) {
  constexpr int64_t InPage = 4096 / LineInBytes, Nearest = 4;
  auto IsCrowded = [](int64_t Count) {
    for (int64_t Slices = 1; Slices <= SLUICE_FOLDED_ROWS; ++Slices)
      if ((Slices * Count + Nearest) % InPage <= 2 * Nearest)
        return true;
    return false;
  };
  int64_t Count = divideUp(SizeInBytes, LineInBytes) | 1;
  while (Count > InPage / 2 && IsCrowded(Count))
    Count += 2;
  return Count;
}

/// The rows of a plane are an odd number of lines apart too.
void Window::layOut() {
  const int64_t Lanes = Folded.Lanes;
  int64_t Widest = 1;
  for (const FoldedArray &A : Folded.Arrays)
    Widest = std::max<int64_t>(Widest, A.ElementSizeInBytes);
  const int64_t InLine = divideUp(LineInBytes, Lanes * Widest),
                Most = vectorsFor(
                    std::min(Columns.Hi - Columns.Lo,
                             StripSize[InnerDim] + Beside.Hi - Beside.Lo));
  State.PitchInVectors = (divideUp(Most + 2 * Margin, InLine) | 1) * InLine;
  for (size_t Index = 0; Index != Rings.size(); ++Index) {
    const FoldedArray &A = Folded.Arrays[Index];
    Ring &R = Rings[Index];
    auto Length = [&](unsigned Axis, int64_t Size) {
      return std::min(extentOf(R.Spanned, Axis),
                      Size + R.Lead[Axis] - R.Trail[Axis]);
    };
    const int64_t NumRows = Outer ? 1 : Length(RowDim, StripSize[RowDim]);
    R.NumSlices = Length(Outer, TileSize[Outer]);
    R.RowInBytes = State.PitchInVectors * Lanes * A.ElementSizeInBytes;
    R.SliceInBytes = LineInBytes * linesInSlice(R.RowInBytes * NumRows);
    R.How = {Lanes,
             0,
             A.Halo,
             A.ElementSizeInBytes,
             A.View.Stride[InnerDim],
             A.Fold,
             A.Unfold,
             A.HasConditionalStores ? R.NumSlices * R.SliceInBytes : 0};
  }
}

/// The rings, and then the spare row.
double Window::sizeInBytes() const {
  double Size =
      LineInBytes + State.PitchInVectors * Folded.Lanes * sizeof(int64_t);
  for (const Ring &R : Rings)
    Size += double(R.NumSlices) * R.SliceInBytes + R.How.ToOriginals;
  return Size;
}

double Window::copiesOfCell() const {
  const Ring &R = Rings.front();
  double Copies = 1;
  for (unsigned A = Outer + 1; A != NumDims; ++A)
    Copies *= 1 + double(R.Lead[A] - R.Trail[A]) * (numStrips(A) - 1) /
                      extentOf(Space, A);
  return Copies;
}

/// So that the rows of one step stay in the second cache; or in the first, if
/// the kernels do so little with a row that fetching it is the limit.
static int64_t chunkLengthFor(const FoldedJobs &All, const Caches &Sizes) {
  // With fewer vectors, the calls cost what the cache gains.
  constexpr int64_t Shortest = 32, RowsBeside = 2, AccessesInRow = 2;
  int64_t InVector = 0, NumStreams = 0, NumAccesses = 0;
  for (const FoldedArray &A : All.Arrays)
    InVector +=
        (SLUICE_FOLDED_ROWS + RowsBeside) * All.Lanes * A.ElementSizeInBytes;
  for (const FoldedShape &S : All.Shapes) {
    NumStreams += S.Streams.size();
    NumAccesses += S.Code ? S.Job->Kernel->NumAccesses : 0;
  }
  if (NumAccesses <= AccessesInRow * NumStreams &&
      Sizes.L1InBytes / InVector >= Shortest)
    return Sizes.L1InBytes / InVector;
  return std::max(Shortest, Sizes.L2InBytes / InVector);
}

bool Window::fit(double RoomInBytes, const Caches &Sizes, bool KeepsTile) {
  for (unsigned A = 0; A != NumDims; ++A)
    StripSize[A] = TileSize[A] = T.Tile[A]
                                     ? std::min(T.Tile[A], extentOf(Space, A))
                                     : extentOf(Space, A);
  StripSize[Outer] = extentOf(Space, Outer);
  if (KeepsTile) {
    ChunkLength = T.StreamAxis == RowDim ? 2 : 0;
    if (!Outer)
      StripSize[RowDim] *= 2;
    layOut();
    return sizeInBytes() <= RoomInBytes;
  }

  // A line is all that a strip has, and each piece passes over it.
  if (T.StreamAxis == InnerDim)
    RoomInBytes = std::min<double>(RoomInBytes, Sizes.L2InBytes);
  else if (T.Tile[Outer])
    TileSize[Outer] = Outer ? SLUICE_FOLDED_ROWS : PlanesInTile;
  if (T.StreamAxis == RowDim)
    if (int64_t Length = chunkLengthFor(Folded, Sizes);
        2 * Length * Folded.Lanes <= Columns.Hi - Columns.Lo)
      ChunkLength = Length;
  // The fewest strips that fit. Each copies the skew of its sides again.
  const unsigned Across = Outer + 1;
  for (int64_t Count = 1;; Count += 1 + Count / 8) {
    const int64_t Width = divideUp(extentOf(Space, Across), Count);
    StripSize[Across] = TileSize[Across] = Width;
    if (!Outer && T.Tile[Across])
      TileSize[Across] = divideUp(Width, divideUp(Width, RowsInTile));
    layOut();
    if (sizeInBytes() <= RoomInBytes)
      return true;
    if (!T.Tile[Across] || Width == 1)
      return false;
  }
}

void Window::allocate() {
  const auto SizeInBytes = int64_t(sizeInBytes());
  Memory.reset(new char[SizeInBytes]);
  askForHugePages(Memory.get(), SizeInBytes);
  char *Next = Memory.get() + -uintptr_t(Memory.get()) % LineInBytes;
  size_t NumBoxesLeft = 0;
  for (const Piece &P : T.Pieces)
    NumBoxesLeft += Done[P.Job].hasBegun() ? 2 * NumDims : 1;
  for (Ring &R : Rings) {
    R.Stored.reserve(NumBoxesLeft);
    R.Slices.resize(extentOf(R.Spanned, Outer));
    for (size_t I = 0; I != R.Slices.size(); ++I)
      R.Slices[I] = int64_t(I) < R.NumSlices
                        ? int64_t(Next + I * R.SliceInBytes)
                        : R.Slices[I - R.NumSlices];
    Next += R.NumSlices * R.SliceInBytes + R.How.ToOriginals;
  }
  for (Ring &R : Rings)
    R.How.Spare = Next;
  for (const FoldedShape &S : Folded.Shapes)
    Rows.emplace_back(S.Code ? S.Job->Kernel->NumStreams : 0);
  Group.reserve(T.Pieces.size());
  Ahead.reserve(MaxRowsAhead);
}
