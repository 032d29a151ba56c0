// The rows of a tile do not fit the nearest cache. So several pieces take the
// middles of their rows together, a chunk of vectors at a time, and then each
// completes its ends:
//
//   piece 3     ....aaaabbbbbbccccccdddd....     a to d: the chunks, in turn
//   piece 2     ...aaaaaabbbbbbccccccdddd...     . the ends, piece by piece
//   piece 1     ..aaaaaaaabbbbbbccccccdddd..
//
// Two iterations share a cell only if their vectors are near, or are near the
// two ends. Each piece keeps further from the ends than those before it, by as
// much as they can meet, and lags by as much. So all such pairs keep their
// order.

#include "CPU/Window.h"
#include <utility>

using namespace sluice::rt;

/// The vectors at each end of the piece's rows in which some lane does not
/// count; or none, if it cannot be cut into chunks.
std::optional<int64_t> Window::maskedEndsOf(size_t Index,
                                            const Box &Part) const {
  const FoldedShape &S = shapeOf(Index);
  const Box Inside = intersect(Part, S.Interior);
  if (!contains(S.Core, Part) || S.ReadsInPlace || isEmpty(Inside) ||
      extentOf(Inside, RowDim) != extentOf(Part, RowDim) ||
      extentOf(Part, RowDim) % S.Code->NumRows ||
      Done[T.Pieces[Index].Job].hasBegun())
    return std::nullopt;
  return std::max(Inside.Lo[InnerDim] - State.FirstColumn,
                  State.FirstColumn + Folded.Lanes * State.NumVectors -
                      Inside.Hi[InnerDim]);
}

/// How far from the ends of the rows the contacts of a piece reach.
int64_t Window::depthOfContacts(const FoldedShape &S, const Box &Part) const {
  const int64_t End = State.FirstColumn + Folded.Lanes * State.NumVectors;
  int64_t Depth = 0;
  for (const FoldedShape::Contact &C : S.Contacts)
    if (const Box Cells = dependents(C.Cells, Part, Rings[C.Array].Held);
        !isEmpty(Cells))
      Depth = std::max(Depth, std::min(Cells.Hi[InnerDim] - State.FirstColumn,
                                       End - Cells.Lo[InnerDim]));
  return Depth;
}

void Window::runMiddle(const Waiting &Piece, Range Vectors) {
  State.Rows = Rows[Folded.ShapeOfPiece[Piece.Index]].data();
  shapeOf(Piece.Index)
      .Code->RunMiddle(Jobs[T.Pieces[Piece.Index].Job].Args, &State,
                       Piece.Part.Lo[RowDim], Piece.Part.Hi[RowDim], Vectors.Lo,
                       Vectors.Hi);
}

void Window::runChunks() {
  int64_t Deepest = 0;
  for (Waiting &Each : Group)
    if (Each.Ends) {
      Deepest = Each.Ends;
      Each.Ahead = State.Ahead;
      State.Ahead += std::min<int64_t>(State.LastAhead - State.Ahead,
                                       extentOf(Each.Part, RowDim) /
                                           shapeOf(Each.Index).Code->NumRows);
    }
  const int64_t *Next = State.Ahead, Length = State.NumVectors,
                Chunk =
                    (divideUp(Length, divideUp(Length, ChunkLength)) + 1) & -2;
  for (int64_t First = 0; Deepest && First < Length; First += Chunk)
    for (const Waiting &Each : Group) {
      const Range Own =
          Range{First - Each.Ends, First + Chunk - Each.Ends}.within(
              {Each.Ends, Length - Each.Ends});
      if (!Each.Ends || Own.Lo >= Own.Hi)
        continue;
      State.Ahead = Each.Ahead;
      runMiddle(Each, Own);
    }
  State.Ahead = Next;
  for (const Waiting &Each : Group) {
    // Only the outermost vectors need masks. The others come in pairs.
    State.OnlyEnds = Each.Masked + (Each.Ends - Each.Masked) % 2;
    if (State.OnlyEnds != Each.Ends) {
      const int64_t *Kept = std::exchange(State.Ahead, State.LastAhead);
      runMiddle(Each, {State.OnlyEnds, Each.Ends});
      runMiddle(Each, {Length - Each.Ends, Length - State.OnlyEnds});
      State.Ahead = Kept;
    }
    runPiece(Each.Index, Each.Part);
  }
  State.OnlyEnds = 0;
  Group.clear();
}

void Window::runInChunks() {
  // The ends of a piece find its rows gone from the nearest cache.
  constexpr int64_t EndsInRow = 8;
  const int64_t Most = FewestVectors + State.NumVectors / EndsInRow;
  // How far the waiting ends may store, and how far they may read.
  int64_t Stored = 0, Reached = 0;
  auto Finish = [&] {
    runChunks();
    Stored = Reached = 0;
  };
  for (size_t Index = 0; Index != T.Pieces.size(); ++Index) {
    const Box Part = partIn(Tile, T.Pieces[Index]);
    if (isEmpty(Part))
      continue;
    const FoldedShape &S = shapeOf(Index);
    const std::optional<int64_t> Least =
        S.Code ? maskedEndsOf(Index, Part) : depthOfContacts(S, Part);
    if (!Least || 4 * std::max(*Least, Most) > State.NumVectors) {
      Finish();
      runPiece(Index, Part);
      continue;
    }
    if (!S.Code) {
      Group.push_back({Index, Part});
      Stored = std::max(Stored, *Least);
      Reached = std::max(Reached, *Least);
      continue;
    }
    auto Needed = [&] {
      return std::max(
          {*Least, FewestVectors, Stored + S.Reach, Reached + S.ReachOfStores});
    };
    if (Needed() > *Least + Most)
      Finish();
    Group.push_back({Index, Part, Needed(), std::max(*Least, FewestVectors)});
    Stored = Group.back().Ends + S.ReachOfStores;
    Reached = Group.back().Ends + S.Reach;
  }
  Finish();
}
