// Only cells that this task's pieces store go back. No other task of the phase
// touches those, so it does not matter when they do, or how often. That does
// not hold for cells that have run ahead: a message may be arriving in them.

#include "CPU/Window.h"
#include "Geometry/Arguments.h"
#include <cstring>
#include <utility>

using namespace sluice::rt;

/// Joins New to the last box if their union is one.
static void addBox(std::vector<Box> &List, const Box &New) {
  if (!List.empty()) {
    Box &Last = List.back();
    const Box Both = hull(Last, New);
    unsigned Equal = 0, Touching = 0;
    for (unsigned D = 0; D != NumDims; ++D) {
      Equal += Last.Lo[D] == New.Lo[D] && Last.Hi[D] == New.Hi[D];
      Touching += Last.Lo[D] <= New.Hi[D] && New.Lo[D] <= Last.Hi[D];
    }
    if (contains(Last, New) || (Equal == NumDims - 1 && Touching == NumDims)) {
      Last = Both;
      return;
    }
  }
  List.push_back(New);
}

void Window::findStores() {
  for (Ring &R : Rings) {
    R.Stored.clear();
    R.Fresh = {};
    R.IsTouched = false;
  }
  for (size_t I = 0; I != T.Pieces.size(); ++I) {
    const Piece &P = T.Pieces[I];
    const FoldedShape &S = shapeOf(I);
    const Box Part = partIn(Strip, P);
    if (isEmpty(Part))
      continue;
    for (const FoldedShape::Contact &C : S.Contacts)
      Rings[C.Array].IsTouched |= !C.Writes;
    for (const FoldedShape::Stream &Each : S.Streams)
      Rings[Each.Array].IsTouched |= Each.IsRead;
    for (const FoldedShape::Stream &Each : S.Streams) {
      Ring &R = Rings[Each.Array];
      const Box Storing = intersect(Part, Each.Stores);
      if (isEmpty(Storing))
        continue;
      Done[P.Job].forEachLeft(Storing, [&](const Box &Left) {
        addBox(R.Stored, shifted(Left, Each.Stored));
      });
      if (!std::exchange(R.IsTouched, true) && !R.How.ToOriginals &&
          !Done[P.Job].hasBegun())
        R.Fresh = shifted(Storing, Each.Stored);
    }
  }
  for (Ring &R : Rings)
    std::sort(R.Stored.begin(), R.Stored.end(), [](const Box &A, const Box &B) {
      return A.Lo[InnerDim] < B.Lo[InnerDim];
    });
}

void Window::enterStrip() {
  const Range Own = Columns.within(
      {Strip.Lo[InnerDim] + Beside.Lo, Strip.Hi[InnerDim] + Beside.Hi});
  State.FirstColumn = Own.Lo;
  State.NumVectors = vectorsFor(Own.Hi - Own.Lo);
  findStores();
  for (size_t Index = 0; Index != Rings.size(); ++Index) {
    Ring &R = Rings[Index];
    const Box Near =
        intersect(movedCorners(Strip, R.Trail, 1, R.Lead, 1), R.Spanned);
    R.Held = intersect(Near, Folded.Arrays[Index].Reached);
    R.How.NumVectors = State.NumVectors;
    R.OffsetInBytes = Margin * Folded.Lanes * R.How.SizeInBytes -
                      (Outer ? 0 : uint64_t(Near.Lo[RowDim]) * R.RowInBytes);
  }
  for (size_t Index = 0; Index != Rows.size(); ++Index)
    for (const FoldedShape::Stream &Each : Folded.Shapes[Index].Streams) {
      const Ring &R = Rings[Each.Array];
      Rows[Index][Each.Index] = {
          reinterpret_cast<const int64_t *>(
              uintptr_t(R.Slices.data()) +
              sizeof(int64_t) * (Each.Offset[Outer] - R.Spanned.Lo[Outer])),
          R.OffsetInBytes + (Outer ? 0 : Each.Offset[RowDim] * R.RowInBytes) +
              Each.Offset[InnerDim] * Folded.Lanes * R.How.SizeInBytes};
    }
}

/// A tile, moved by By. Those of a strip cover all that is held, each cell
/// once.
Box Window::frontOf(const Ring &R, const Box &Of, const Point &By) const {
  Box Front = R.Held;
  for (unsigned A = 0; A != NumDims; ++A) {
    if (Of.Lo[A] != Strip.Lo[A])
      Front.Lo[A] = std::max(Front.Lo[A], Of.Lo[A] + By[A]);
    if (Of.Hi[A] != Strip.Hi[A])
      Front.Hi[A] = std::min(Front.Hi[A], Of.Hi[A] + By[A]);
  }
  return Front;
}

template <typename Function>
void Window::forEachRow(uint32_t Array, const Box &Cells,
                        Function Visit) const {
  const Ring &R = Rings[Array];
  if (isEmpty(Cells))
    return;
  for (Point At = {Cells.Lo[0], 0, State.FirstColumn}; At[0] != Cells.Hi[0];
       ++At[0])
    for (At[1] = Cells.Lo[1]; At[1] != Cells.Hi[1]; ++At[1])
      Visit(At, FoldedRow{R.How,
                          reinterpret_cast<char *>(
                              R.Slices[At[Outer] - R.Spanned.Lo[Outer]] +
                              uint64_t(R.OffsetInBytes) +
                              (Outer ? 0 : uint64_t(At[1]) * R.RowInBytes)),
                          addressOf(Folded.Arrays[Array].View, At)});
}

/// The columns of B, counted from that of At.
static Range columnsOf(const Box &B, const Point &At) {
  return {B.Lo[InnerDim] - At[InnerDim], B.Hi[InnerDim] - At[InnerDim]};
}

/// The corners of a box may lie outside the array.
static Range validPartOf(Range Columns, const FoldedRow &Row,
                         const FoldedArray &A) {
  auto IsValid = [&](int64_t Column) {
    return Range{A.Bounds.First, A.Bounds.End - Row.How.SizeInBytes + 1}.holds(
        Row.Address + Column * Row.How.Stride);
  };
  while (Columns.Lo < Columns.Hi && !IsValid(Columns.Lo))
    ++Columns.Lo;
  while (Columns.Lo < Columns.Hi && !IsValid(Columns.Hi - 1))
    --Columns.Hi;
  return Columns;
}

void Window::bringIn(uint32_t Array) const {
  const Ring &R = Rings[Array];
  forEachRow(Array, R.In, [&](const Point &At, const FoldedRow &Row) {
    const Range All =
                    validPartOf(columnsOf(R.In, At), Row, Folded.Arrays[Array]),
                Fresh = columnsOf(R.Fresh, At);
    // A cell by itself takes about as long as a vector.
    if (!holdsRow(R.Fresh, At) ||
        All.Hi - All.Lo - (Fresh.Hi - Fresh.Lo) > 2 * State.NumVectors)
      return Row.fill(All);
    Row.update(All.within({All.Lo, Fresh.Lo}));
    Row.update(All.within({Fresh.Hi, All.Hi}));
  });
}

void Window::writeBack(uint32_t Array, const Box &Cells) const {
  const Ring &R = Rings[Array];
  if (R.Stored.empty())
    return;
  forEachRow(Array, Cells, [&](const Point &At, const FoldedRow &Row) {
    Range Run = {-1, -1};
    auto EndRun = [&] {
      if (Range Own = Run.within(columnsOf(Cells, At)); Own.Lo < Own.Hi)
        Row.writeBack(Own);
    };
    for (const Box &B : R.Stored) {
      if (!holdsRow(B, At))
        continue;
      const Range Next = columnsOf(B, At);
      if (Next.Lo > Run.Hi) {
        EndRun();
        Run = Next;
      }
      Run.Hi = std::max(Run.Hi, Next.Hi);
    }
    EndRun();
  });
}

/// Visits the cells of a contact that have come in, and not yet gone back.
template <typename Function>
void Window::forEachPresent(const FoldedShape::Contact &C, const Box &Part,
                            Function Visit) const {
  const Ring &R = Rings[C.Array];
  Box Cells = dependents(C.Cells, Part, R.Held);
  if (isEmpty(Cells))
    return;
  const Range Slices =
      rangeOf(Cells, Outer).within({R.Out.Lo[Outer], R.In.Hi[Outer]});
  Cells.Lo[Outer] = Slices.Lo;
  Cells.Hi[Outer] = Slices.Hi;
  if (Outer)
    return Visit(Cells);
  for (int64_t Plane = Slices.Lo; Plane < Slices.Hi; ++Plane) {
    Box Own = Cells;
    Own.Lo[0] = Plane;
    Own.Hi[0] = Plane + 1;
    if (Plane >= R.In.Lo[0])
      Own.Hi[RowDim] = std::min(Own.Hi[RowDim], R.In.Hi[RowDim]);
    if (Plane < R.Out.Hi[0])
      Own.Lo[RowDim] = std::max(Own.Lo[RowDim], R.Out.Lo[RowDim]);
    Visit(Own);
  }
}

void Window::runUnfolded(const Piece &P, const FoldedShape &S,
                         const Box &Part) const {
  // A contact may cover more cells than are written, which must stay current.
  for (const FoldedShape::Contact &C : S.Contacts)
    forEachPresent(C, Part,
                   [&](const Box &Cells) { writeBack(C.Array, Cells); });
  Whole.Placements[P.Job].run(Jobs[P.Job], Part, Done[P.Job]);
  for (const FoldedShape::Contact &C : S.Contacts)
    if (C.Writes)
      forEachPresent(C, Part, [&](const Box &Cells) {
        forEachRow(C.Array, Cells, [&](const Point &At, const FoldedRow &Row) {
          Row.update(
              validPartOf(columnsOf(Cells, At), Row, Folded.Arrays[C.Array]));
        });
      });
}

void Window::runPiece(size_t Index, const Box &Part) {
  const Piece &P = T.Pieces[Index];
  const uint32_t Shape = Folded.ShapeOfPiece[Index];
  const FoldedShape &S = Folded.Shapes[Shape];
  const Box Core = intersect(Part, S.Core);
  if (!isEmpty(Core)) {
    State.Rows = Rows[Shape].data();
    State.Halo = S.Halo;
    Done[P.Job].forEachLeft(Core, [&](const Box &Left) {
      S.Code->Run(Jobs[P.Job].Args, &Left, &State);
    });
  }
  if (!contains(Core, Part))
    forEachSlab(Part, Core, [&](const Box &Rim) { runUnfolded(P, S, Rim); });
}

/// Visits the address and the stride of each such row of the program's.
template <typename Function>
void Window::forEachDenseRow(uint32_t Array, const Box &Cells, bool AreFresh,
                             Function Visit) const {
  const Ring &R = Rings[Array];
  if (R.How.Stride == R.How.SizeInBytes)
    forEachRow(Array, Cells, [&](const Point &At, const FoldedRow &Row) {
      if (holdsRow(R.Fresh, At) == AreFresh)
        Visit(Row.Address, R.How.Stride);
    });
}

static Box leavingOf(const Ring &R) { return R.Stored.empty() ? Box{} : R.Out; }

/// The rows in no cache that the end of this tile, and the next, will want.
template <typename Function>
void Window::forEachAhead(const Box &Next, Function Visit) const {
  for (uint32_t Array = 0; Array != Rings.size(); ++Array)
    forEachDenseRow(Array, leavingOf(Rings[Array]), /*AreFresh=*/true, Visit);
  for (uint32_t Array = 0; Array != Rings.size(); ++Array)
    if (const Ring &R = Rings[Array]; T.StreamAxis == InnerDim)
      forEachDenseRow(Array, R.In, /*AreFresh=*/false,
                      [&](uint64_t Address, int64_t Stride) {
                        Visit(Address + thickness() * Stride, Stride);
                      });
    else if (!isEmpty(Next))
      forEachDenseRow(Array, frontOf(R, Next, R.Lead), /*AreFresh=*/false,
                      Visit);
}

/// Each group of rows prefetches one entry. Memory is least in the way if it is
/// evenly busy, so rows are cut into as many parts as there are groups for.
void Window::listAhead(const Box &Next) {
  constexpr int64_t MostShift = 3;
  int64_t NumRows = 0, NumGroups = 0;
  forEachAhead(Next, [&](uint64_t, int64_t) { ++NumRows; });
  for (size_t I = 0; I != T.Pieces.size(); ++I)
    if (const sluice_folded *Code = shapeOf(I).Code)
      NumGroups += extentOf(Tile, 0) * extentOf(Tile, RowDim) / Code->NumRows;
  NumGroups = std::min<int64_t>(NumGroups, Ahead.capacity() - 1);
  int64_t &Shift = State.AheadShift = 0;
  while (Shift != MostShift && NumRows << (Shift + 1) <= NumGroups)
    ++Shift;
  const int64_t InPart = State.NumVectors * Folded.Lanes >> Shift;
  auto Add = [&](uint64_t Address, int64_t Stride) {
    for (int64_t Part = 0; Part != 1 << Shift; ++Part)
      if (Ahead.size() + 1 < Ahead.capacity())
        Ahead.push_back(Address + Part * InPart * Stride);
  };
  Ahead.clear();
  forEachAhead(Next, Add);
  // These have come in, and so are still in some cache.
  for (uint32_t Array = 0; Array != Rings.size(); ++Array)
    forEachDenseRow(Array, leavingOf(Rings[Array]), /*AreFresh=*/false, Add);
  Ahead.push_back(int64_t(Memory.get()));
  State.Ahead = Ahead.data();
  State.LastAhead = &Ahead.back();
}

void Window::runTile(const Box &Next) {
  for (uint32_t Array = 0; Array != Rings.size(); ++Array) {
    Ring &R = Rings[Array];
    R.In = frontOf(R, Tile, R.Lead);
    R.Out = frontOf(R, Tile, R.Trail);
    bringIn(Array);
  }
  listAhead(Next);
  if (ChunkLength)
    runInChunks();
  else
    for (size_t Index = 0; Index != T.Pieces.size(); ++Index)
      if (const Box Part = partIn(Tile, T.Pieces[Index]); !isEmpty(Part))
        runPiece(Index, Part);
  for (uint32_t Array = 0; Array != Rings.size(); ++Array)
    writeBack(Array, Rings[Array].Out);
}

void Window::start(const Box &Tiles) {
  // No result depends on what is there, but subnormal numbers would be slow.
  if (!std::exchange(IsCleared, true))
    std::memset(Memory.get(), 0, size_t(sizeInBytes()));
  Started = Tiles;
  Strip = firstIn(Started, StripSize);
  Tile = {};
}

void Window::runUntil(int64_t Position) {
  while (!isEmpty(Strip) &&
         (isEmpty(Tile) ? Strip : Tile).Lo[T.StreamAxis] < Position) {
    if (isEmpty(Tile)) {
      enterStrip();
      Tile = firstIn(Strip, TileSize);
    }
    const Box Next = nextIn(Strip, TileSize, Tile);
    runTile(Next);
    Tile = Next;
    if (isEmpty(Tile))
      Strip = nextIn(Started, StripSize, Strip);
  }
}
