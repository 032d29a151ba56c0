// Drives a cascade over a grid, in place. A few rows of a strip at a time are
// copied into a block, pass through all the steps there, and are copied back
// as the rows that are NumSteps * Lag further up.
//
// Strips overlap by their halos, which each computes for itself. So a strip
// needs old values from cells that others overwrite. Those of other parts are
// saved before any part starts, and those of the strip to the left as that
// strip reads them.
//
// A cell whose store is conditional may be read-only, or another thread's. It
// goes back only if it differs from what was loaded, which proves a store. So
// those rows are kept, as loaded, until their results come out of the block.

#include "CPU/Cascade.h"
#include "CPU/Machine.h"
#include "CPU/RowCopies.h"
#include <array>
#include <cstring>
#include <memory>

using namespace sluice::rt;

int64_t Cascade::maxColumns() const {
  int64_t Widest = 1;
  for (const Field &F : Fields)
    Widest = std::max(Widest, F.Source.SizeInBytes);
  return SLUICE_BLOCK_PITCH_IN_BYTES / Widest / Code->Lanes * Code->Lanes;
}

namespace {
/// Old values of the fields, beside a part.
struct Margin {
  Box Cells;
  std::vector<PlaneView> Fields;
};

/// Steps that one call of the code advances.
struct Group {
  int64_t First, NumSteps;
  sluice_cascade_fn *Interior;
};

/// Hands out pieces of one allocation; without one, it only adds them up.
class Arena {
public:
  explicit Arena(char *Memory = nullptr) : Start(uintptr_t(Memory)) {}
  char *take(int64_t SizeInBytes) {
    uintptr_t Piece = (Start + Used + LineInBytes - 1) & -LineInBytes;
    Used = Piece + SizeInBytes - Start;
    return reinterpret_cast<char *>(Piece);
  }
  size_t neededInBytes() const { return Used + LineInBytes; }

private:
  uintptr_t Start;
  size_t Used = 0;
};

/// What one thread needs to run strips.
struct Workspace {
  Workspace(const Cascade &C, int64_t NumVectors, Arena &From);

  char *Block, *End;
  std::vector<sluice_cascade_step> Steps;
  std::vector<const char *> Ahead;
  /// For each field with cells that may be written, a ring of its target's rows
  /// as they were loaded.
  std::vector<PlaneView> Loaded;
};

/// One part of the grid.
class GridPart {
public:
  GridPart(const Cascade &C, const Box &Cells, int64_t StripWidth, Arena &From);
  void saveMargins() const;
  void run(const std::vector<Group> &Groups, Workspace &W);

private:
  PlaneView blockOf(const Workspace &W, size_t Field, int64_t Y,
                    int64_t X) const;
  PlaneView loadedRow(const Workspace &W, size_t Field, int64_t Y) const;
  void loadRow(size_t Field, const PlaneView &Into, int64_t Y) const;
  void load(const Workspace &W, int64_t Y) const;
  void store(const Workspace &W, int64_t Y) const;
  void listRowsAhead(Workspace &W, int64_t Y) const;
  Range placesOf(const Group &G, unsigned Dim) const;
  Range interiorOf(const Group &G, unsigned Dim) const;
  void advance(const Workspace &W, const Group &G, int64_t Y,
               const char *const *Ahead) const;

  const Cascade &C;
  Box Cells;
  int64_t StripWidth;
  enum { Above, Below, Right, Left };
  std::array<Margin, 4> Margins;
  /// The cells that the current strip writes, and those that it reads.
  Box Strip = {}, Halo = {};
};
} // namespace

/// G, with its cells moved down and to the right.
static PlaneView moved(PlaneView G, int64_t Down, int64_t Across) {
  G.Base = int64_t(G.at(-Down, -Across));
  return G;
}

/// Copies those of the columns whose old value the steps may need.
static void copyNeeded(const Cascade &C, const Field &F, const PlaneView &To,
                       const PlaneView &From, int64_t Y, Range Columns) {
  Range Reached = {INT64_MAX, INT64_MIN};
  for (const Box &B : F.Reached)
    if (rangeOf(B, RowDim).holds(Y))
      Reached = {std::min(Reached.Lo, B.Lo[InnerDim]),
                 std::max(Reached.Hi, B.Hi[InnerDim])};
  Columns = Columns.within(Reached);
  if (Columns.Lo >= Columns.Hi)
    return;
  if (!F.Overwritten || isEmpty(C.Interior) ||
      !rangeOf(C.Interior, RowDim).holds(Y))
    return copyRow(To, From, Y, Columns);
  copyRow(To, From, Y, Columns.within({Columns.Lo, C.Interior.Lo[InnerDim]}));
  copyRow(To, From, Y, Columns.within({C.Interior.Hi[InnerDim], Columns.Hi}));
}

static Box withHalo(const Cascade &C, Box B) {
  for (unsigned Dim : {RowDim, InnerDim}) {
    B.Lo[Dim] -= C.back(Dim);
    B.Hi[Dim] += C.lag(Dim);
  }
  return B;
}

/// How many rows have gone into the block and not yet come out.
static int64_t rowsInFlight(const Cascade &C) {
  return C.lag(RowDim) + C.Code->NumRows;
}

Workspace::Workspace(const Cascade &C, int64_t NumVectors, Arena &From) {
  const sluice_cascade &Code = *C.Code;
  Block =
      From.take(C.Fields.size() * Code.NumRows * SLUICE_BLOCK_PITCH_IN_BYTES);
  for (int64_t Step = 0; Step != C.NumSteps; ++Step)
    Steps.push_back({From.take(Code.CarryInBytes),
                     From.take(NumVectors * Code.LinesInBytes), nullptr,
                     &C.Args[Step * (C.Args.size() / C.NumSteps)]});
  End = From.take(0);
  for (sluice_cascade_step &Step : Steps)
    Step.RareLines = From.take(NumVectors * Code.RareLinesInBytes);
  for (const Field &F : C.Fields) {
    int64_t Size = F.Target.SizeInBytes;
    int64_t Pitch = F.MaybeWritten.empty() ? 0 : NumVectors * Code.Lanes * Size;
    Loaded.push_back(
        {int64_t(From.take(Pitch * rowsInFlight(C))), Pitch, Size, Size});
  }
  Ahead.reserve((2 * C.Fields.size() + C.InPlace.size()) * Code.NumRows);
}

GridPart::GridPart(const Cascade &C, const Box &Cells, int64_t StripWidth,
                   Arena &From)
    : C(C), Cells(Cells), StripWidth(StripWidth) {
  Box All = withHalo(C, Cells), Beside = All;
  Beside.Lo[RowDim] = Cells.Lo[RowDim];
  Beside.Hi[RowDim] = Cells.Hi[RowDim];
  Margins = {Margin{All}, Margin{All}, Margin{Beside}, Margin{Beside}};
  Margins[Above].Cells.Hi[RowDim] = Cells.Lo[RowDim];
  Margins[Below].Cells.Lo[RowDim] = Cells.Hi[RowDim];
  Margins[Right].Cells.Lo[InnerDim] = Cells.Hi[InnerDim];
  Margins[Left].Cells.Hi[InnerDim] = Cells.Lo[InnerDim];
  for (Margin &M : Margins) {
    if (&M != &Margins[Left] || extentOf(Cells, InnerDim) <= StripWidth)
      M.Cells = intersect(M.Cells, C.Extent);
    if (isEmpty(M.Cells)) {
      M.Cells = {};
      continue;
    }
    for (const Field &F : C.Fields) {
      int64_t Size = F.Source.SizeInBytes;
      int64_t Pitch = extentOf(M.Cells, InnerDim) * Size;
      char *Memory = From.take(Pitch * extentOf(M.Cells, RowDim));
      M.Fields.push_back(moved({int64_t(Memory), Pitch, Size, Size},
                               M.Cells.Lo[RowDim], M.Cells.Lo[InnerDim]));
    }
  }
}

void GridPart::saveMargins() const {
  for (const Margin &M : Margins)
    for (size_t F = 0; F != M.Fields.size(); ++F)
      for (int64_t Y = M.Cells.Lo[RowDim]; Y != M.Cells.Hi[RowDim]; ++Y)
        copyNeeded(C, C.Fields[F], M.Fields[F], C.Fields[F].Source, Y,
                   rangeOf(M.Cells, InnerDim));
}

/// A field of the block, when it starts with cell (Y, X).
PlaneView GridPart::blockOf(const Workspace &W, size_t Field, int64_t Y,
                            int64_t X) const {
  int64_t Size = C.Fields[Field].Source.SizeInBytes;
  char *Rows = W.Block + Field * C.Code->NumRows * SLUICE_BLOCK_PITCH_IN_BYTES;
  return moved({int64_t(Rows), SLUICE_BLOCK_PITCH_IN_BYTES, Size, Size}, Y, X);
}

/// The ring of a field, placed so that it holds row Y of the strip.
PlaneView GridPart::loadedRow(const Workspace &W, size_t Field,
                              int64_t Y) const {
  return moved(W.Loaded[Field], Y - (Y - Strip.Lo[RowDim]) % rowsInFlight(C),
               Strip.Lo[InnerDim]);
}

void GridPart::loadRow(size_t Index, const PlaneView &Into, int64_t Y) const {
  const Field &F = C.Fields[Index];
  Range Columns = rangeOf(Halo, InnerDim);
  for (const Margin &M : Margins)
    if (rangeOf(M.Cells, RowDim).holds(Y))
      copyNeeded(C, F, Into, M.Fields[Index], Y,
                 Columns.within(rangeOf(M.Cells, InnerDim)));
  if (!rangeOf(Cells, RowDim).holds(Y))
    return;
  copyNeeded(C, F, Into, F.Source, Y,
             Columns.within({Strip.Lo[InnerDim], Cells.Hi[InnerDim]}));
  int64_t End = Strip.Hi[InnerDim];
  if (End != Cells.Hi[InnerDim] && C.back(InnerDim))
    copyNeeded(C, F, moved(Margins[Left].Fields[Index], 0, StripWidth), Into, Y,
               {End - C.back(InnerDim), End});
}

void GridPart::load(const Workspace &W, int64_t Y) const {
  for (size_t F = 0; F != C.Fields.size(); ++F)
    for (int64_t Row = Y; Row != Y + C.Code->NumRows; ++Row)
      loadRow(F, blockOf(W, F, Y, Halo.Lo[InnerDim]), Row);
  // From the block, as the program's cell may have changed since.
  Range Rows = rangeOf(Strip, RowDim).within({Y, Y + C.Code->NumRows});
  for (size_t F = 0; F != C.Fields.size(); ++F)
    if (const Field &Own = C.Fields[F]; !Own.MaybeWritten.empty())
      for (int64_t Row = Rows.Lo; Row < Rows.Hi; ++Row)
        copyRow(loadedRow(W, F, Row),
                blockOf(W, Own.LoadedBy, Y, Halo.Lo[InnerDim]), Row,
                rangeOf(Strip, InnerDim));
}

void GridPart::store(const Workspace &W, int64_t Y) const {
  Y -= C.lag(RowDim);
  Range Rows = rangeOf(Strip, RowDim).within({Y, Y + C.Code->NumRows});
  for (size_t F = 0; F != C.Fields.size(); ++F) {
    PlaneView From = blockOf(W, F, Y, Halo.Lo[InnerDim] - C.lag(InnerDim));
    const Field &Own = C.Fields[F];
    auto ForEachRow = [&](const std::vector<Box> &Boxes, auto Visit) {
      for (const Box &B : Boxes) {
        Range Mine = Rows.within(rangeOf(B, RowDim));
        for (int64_t Row = Mine.Lo; Row < Mine.Hi; ++Row)
          Visit(Row, rangeOf(Strip, InnerDim).within(rangeOf(B, InnerDim)));
      }
    };
    ForEachRow(Own.Written, [&](int64_t Row, Range Columns) {
      copyRow(Own.Target, From, Row, Columns);
    });
    ForEachRow(Own.MaybeWritten, [&](int64_t Row, Range Columns) {
      copyChanges(Own.Target, From, loadedRow(W, F, Row), Row, Columns);
    });
  }
}

/// The rows of memory that will be wanted next and are not in the cache.
void GridPart::listRowsAhead(Workspace &W, int64_t Y) const {
  bool IsLine = extentOf(C.Extent, RowDim) == 1;
  int64_t NumRows = C.Code->NumRows, Down = IsLine ? 0 : NumRows;
  int64_t X = Halo.Lo[InnerDim] + (IsLine ? StripWidth : 0);
  W.Ahead.clear();
  auto Add = [&](const PlaneView &G, int64_t First) {
    for (int64_t Row = 0; Row != NumRows && G.Stride == G.SizeInBytes; ++Row)
      W.Ahead.push_back(G.at(First + Row, X));
  };
  for (const Field &F : C.Fields)
    if (!F.Overwritten)
      Add(F.Source, Y + Down);
  for (const PlaneView &G : C.InPlace)
    Add(G, Y + Down);
  for (const Field &F : C.Fields)
    if (F.Overwritten || !IsLine)
      Add(F.Source, Y + Down - C.lag(RowDim));
}

/// Places are named by the cell that they hold before the first step. These are
/// the ones that the strip's results need from a group.
Range GridPart::placesOf(const Group &G, unsigned Dim) const {
  int64_t Lag = C.Code->Lag[Dim - RowDim], Back = C.Code->Back[Dim - RowDim];
  return Range{Halo.Lo[Dim] + G.First * (Back + Lag), Halo.Hi[Dim]}.within(
      {C.Extent.Lo[Dim] + G.First * Lag,
       C.Extent.Hi[Dim] + (G.First + G.NumSteps) * Lag});
}

Range GridPart::interiorOf(const Group &G, unsigned Dim) const {
  int64_t Lag = C.Code->Lag[Dim - RowDim];
  return {C.Interior.Lo[Dim] + C.Code->Span[Dim - RowDim] +
              (G.First + G.NumSteps - 1) * Lag,
          C.Interior.Hi[Dim] + G.First * Lag};
}

void GridPart::advance(const Workspace &W, const Group &G, int64_t Y,
                       const char *const *Ahead) const {
  const sluice_cascade &Code = *C.Code;
  Range Rows = placesOf(G, RowDim), Columns = placesOf(G, InnerDim);
  if (Y + Code.NumRows <= Rows.Lo || Y >= Rows.Hi)
    return;
  int64_t X = Halo.Lo[InnerDim], Shift = __builtin_ctz(Code.Lanes);
  auto VectorOf = [&](int64_t Place) { return (Place - X) >> Shift; };
  auto VectorFrom = [&](int64_t Place) {
    return VectorOf(Place + Code.Lanes - 1);
  };
  auto Call = [&](sluice_cascade_fn *Function, int64_t Step, Range Vectors) {
    if (Vectors.Lo < Vectors.Hi)
      Function(W.Block, &W.Steps[Step], Y - Step * Code.Lag[0],
               X - Step * Code.Lag[1], Vectors.Lo, Vectors.Hi, Ahead);
  };
  auto CallEdge = [&](Range Vectors) {
    for (int64_t Step = G.First; Step != G.First + G.NumSteps; ++Step)
      Call(Code.Edge, Step, Vectors);
  };

  Range All = {VectorOf(Columns.Lo), VectorFrom(Columns.Hi)};
  Rows = interiorOf(G, RowDim);
  Columns = interiorOf(G, InnerDim);
  Range Inner = All.within({VectorFrom(Columns.Lo), VectorOf(Columns.Hi)});
  if (Y < Rows.Lo || Y + Code.NumRows > Rows.Hi || Inner.Lo >= Inner.Hi)
    return CallEdge(All);
  CallEdge({All.Lo, Inner.Lo});
  Call(G.Interior, G.First, Inner);
  CallEdge({Inner.Hi, All.Hi});
}

void GridPart::run(const std::vector<Group> &Groups, Workspace &W) {
  Strip = Cells;
  for (int64_t X = Cells.Lo[InnerDim]; X < Cells.Hi[InnerDim];
       X += StripWidth) {
    Strip.Lo[InnerDim] = X;
    Strip.Hi[InnerDim] = std::min(X + StripWidth, Cells.Hi[InnerDim]);
    Halo = withHalo(C, Strip);
    for (int64_t Y = std::max(Halo.Lo[RowDim], C.Extent.Lo[RowDim]);
         Y < Halo.Hi[RowDim]; Y += C.Code->NumRows) {
      load(W, Y);
      listRowsAhead(W, Y);
      // Spread over the groups, the prefetches keep memory evenly busy.
      size_t Next = 0;
      for (const Group &G : Groups) {
        size_t Due = W.Ahead.size() * (G.First + G.NumSteps) / C.NumSteps;
        const char *Ahead[] = {W.Block, W.Block};
        for (const char *&Row : Ahead)
          if (Next < Due)
            Row = W.Ahead[Next++];
        advance(W, G, Y, Ahead);
      }
      store(W, Y);
    }
    Margin &Saved = Margins[Left];
    Saved.Cells.Lo[InnerDim] += StripWidth;
    Saved.Cells.Hi[InnerDim] += StripWidth;
    for (PlaneView &G : Saved.Fields)
      G = moved(G, 0, StripWidth);
  }
}

static std::vector<Group> groupsOf(const Cascade &C) {
  bool LastAlone = std::any_of(C.Fields.begin(), C.Fields.end(),
                               [](const Field &F) { return F.Overwritten; });
  int64_t Fused = C.Code->NumFusedSteps;
  std::vector<Group> Groups;
  for (int64_t Step = 0; Step != C.NumSteps; Step += Groups.back().NumSteps)
    if ((C.SameScalars || Fused == 1) && Step + Fused + LastAlone <= C.NumSteps)
      Groups.push_back({Step, Fused, C.Code->Fused});
    else
      Groups.push_back({Step, 1, C.Code->Interior});
  return Groups;
}

void sluice::rt::runCascade(const Cascade &C, const Partition &Cut) {
  std::vector<Group> Groups = groupsOf(C);
  std::vector<GridPart> Parts;
  std::vector<Workspace> Workspaces;
  auto LayOut = [&](Arena From) {
    Parts.clear();
    Workspaces.clear();
    for (int64_t Down = 0; Down != Cut.PartsDown; ++Down)
      for (int64_t Across = 0; Across != Cut.PartsAcross; ++Across)
        Parts.emplace_back(C,
                           partOf(partOf(C.Extent, RowDim, Down, Cut.PartsDown),
                                  InnerDim, Across, Cut.PartsAcross),
                           Cut.StripWidth, From);
    int64_t Columns = Cut.StripWidth + C.back(InnerDim) + C.lag(InnerDim);
    for (unsigned Thread = 0; Thread != Cut.NumThreads; ++Thread)
      Workspaces.emplace_back(C, divideUp(Columns, C.Code->Lanes), From);
    return From.neededInBytes();
  };
  std::unique_ptr<char[]> Memory(new char[LayOut(Arena())]);
  LayOut(Arena(Memory.get()));

  runTasks(Parts.size(), Cut.NumThreads,
           [&](unsigned Index) { Parts[Index].saveMargins(); });
  runTasks(Cut.NumThreads, Cut.NumThreads, [&](unsigned Thread) {
    // No result depends on what is there, but subnormal numbers would be slow.
    Workspace &W = Workspaces[Thread];
    std::memset(W.Block, 0, W.End - W.Block);
    for (size_t Index = Thread; Index < Parts.size(); Index += Cut.NumThreads)
      Parts[Index].run(Groups, W);
  });
}
