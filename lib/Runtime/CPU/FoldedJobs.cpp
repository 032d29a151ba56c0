// A window holds each array apart from the others. That is right only while the
// real addresses keep them apart wherever one is written, and keep the written
// ones from what folded code reads in place.

#include "CPU/FoldedJobs.h"
#include "Geometry/Aliases.h"
#include "Geometry/Arguments.h"
#include "sluice/Runtime/CPU.h"

using namespace sluice::rt;

const sluice_folded *sluice::rt::foldedCodeOf(const sluice_kernel &K) {
  const sluice_image *Image =
      sluice_find_image(K.Images, K.NumImages, SLUICE_FOLDED_IMAGE);
  if (!Image)
    return nullptr;
  const auto *List = static_cast<const sluice_folded *>(Image->Data);
  for (size_t I = 0; I != Image->SizeInBytes / sizeof *List; ++I)
    if (List[I].Isa <= sluice_cpu_isa)
      return &List[I];
  return nullptr;
}

static bool isAlike(const sluice_job &A, const sluice_job &B) {
  return A.Kernel == B.Kernel &&
         std::equal(A.Args, A.Args + ArgumentLayout(*A.Kernel).Scalars, B.Args);
}

static void findShapes(FoldedJobs &Into, const std::vector<Piece> &Pieces,
                       const sluice_job *Jobs, const LaunchOfJob &LaunchOf) {
  for (const Piece &P : Pieces) {
    auto Same = std::find_if(
        Into.Shapes.begin(), Into.Shapes.end(), [&](const FoldedShape &S) {
          return S.Launch == LaunchOf(P.Job) && isAlike(*S.Job, Jobs[P.Job]);
        });
    Into.ShapeOfPiece.push_back(Same - Into.Shapes.begin());
    if (Same == Into.Shapes.end())
      Into.Shapes.push_back({&Jobs[P.Job], LaunchOf(P.Job), P.Positions});
    else
      Same->Positions = hull(Same->Positions, P.Positions);
  }
}

/// Whether its counters are the positions on the grid.
static bool liesAsWritten(const Placement &P) {
  const Placement Plain;
  return P.DimOf == Plain.DimOf && P.Shift == Plain.Shift &&
         P.Pitch == Plain.Pitch && !P.SlabLength;
}

/// The cell of A that is cell 0 of View, if that is a few cells from its own.
static std::optional<Point> offsetIn(const FoldedArray &A,
                                     const sluice_view &View) {
  constexpr int64_t Near = 16;
  if (!std::equal(View.Stride, View.Stride + NumDims, A.View.Stride))
    return std::nullopt;
  if (View.Base == A.View.Base)
    return Point{};
  std::optional<Point> Cell = cellNear(A.View, UnitBox, View.Base);
  if (!Cell || addressOf(A.View, *Cell) != View.Base ||
      std::any_of(Cell->begin(), Cell->end(),
                  [](int64_t Offset) { return std::abs(Offset) > Near; }))
    return std::nullopt;
  return Cell;
}

static FoldedShape::Stream bindStream(FoldedJobs &Into, const FoldedShape &S,
                                      uint32_t Index) {
  const sluice_view View = viewOf(S.Job->Args, Index);
  const uint32_t Size = S.Job->Kernel->Streams[Index].ElementSizeInBytes;
  FoldedShape::Stream Bound = {Index, 0};
  for (; Bound.Array != Into.Arrays.size(); ++Bound.Array)
    if (const FoldedArray &A = Into.Arrays[Bound.Array];
        A.ElementSizeInBytes == Size)
      if (std::optional<Point> Offset = offsetIn(A, View)) {
        Bound.Offset = *Offset;
        break;
      }
  if (Bound.Array == Into.Arrays.size())
    Into.Arrays.push_back({{View, {}, {}, Size, 0}});
  FoldedArray &A = Into.Arrays[Bound.Array];
  A.Fold = S.Code->Fold[__builtin_ctz(Size)];
  A.Unfold = S.Code->Unfold[__builtin_ctz(Size)];
  for (unsigned D = 0; D != NumDims; ++D) {
    Bound.Least[D] = Bound.Offset[D] + S.Code->Streams[Index].Least[D];
    Bound.Most[D] = Bound.Offset[D] + S.Code->Streams[Index].Most[D];
    Bound.Stored[D] = Bound.Offset[D] + S.Code->Streams[Index].Stored[D];
  }
  Bound.IsStored = S.Code->Streams[Index].IsStored;
  A.Halo = std::max({A.Halo, -Bound.Least[InnerDim], Bound.Most[InnerDim]});
  return Bound;
}

/// InPlace gets what the code reads outside the window. Returns false if the
/// shape rules the window out.
static bool addAccess(FoldedJobs &Into, FoldedShape &S,
                      const sluice_access &Access,
                      std::vector<Footprint> &InPlace) {
  const sluice_kernel &K = *S.Job->Kernel;
  auto Own = std::find_if(
      S.Streams.begin(), S.Streams.end(),
      [&](const FoldedShape::Stream &T) { return T.Index == Access.Stream; });
  const Box Iterations = intersect(windowOf(K, Access, S.Job->Args), S.Core);
  if (isEmpty(Iterations))
    return true;
  std::optional<Footprint> F = footprintOf(
      viewOf(S.Job->Args, Access.Stream), shifted(Iterations, Access.Tap),
      K.Streams[Access.Stream].ElementSizeInBytes);
  if (!F)
    return false;
  if (Own == S.Streams.end()) {
    InPlace.push_back(*F);
    S.ReadsInPlace = true;
    return !(Access.Flags & SLUICE_ACCESS_WRITES);
  }
  FoldedArray &A = Into.Arrays[Own->Array];
  const bool IsSure = !(Access.Flags & SLUICE_ACCESS_CONDITIONAL);
  const Box Cells = shifted(F->Box, Own->Offset);
  A.Reached = hull(A.Reached, Cells);
  A.Bounds.add(*F);
  if (IsSure)
    A.Bounds.addSure(Cells);
  if (!(Access.Flags & SLUICE_ACCESS_WRITES)) {
    Own->IsRead = true;
    return true;
  }
  A.Written = hull(A.Written, Cells);
  A.HasConditionalStores |= !IsSure;
  Own->Stores = Iterations;
  return true;
}

static bool bindShape(FoldedJobs &Into, FoldedShape &S,
                      std::vector<Footprint> &InPlace) {
  const sluice_kernel &K = *S.Job->Kernel;
  for (uint32_t Index = 0; Index != K.NumStreams; ++Index)
    if (S.Code->Streams[Index].IsFolded)
      S.Streams.push_back(bindStream(Into, S, Index));
  // Each store renews the halos of a row from its own vectors.
  for (const FoldedShape::Stream &One : S.Streams)
    for (const FoldedShape::Stream &Other : S.Streams)
      if (&One != &Other && One.IsStored && Other.IsStored &&
          One.Array == Other.Array)
        return false;
  for (uint32_t A = 0; A != K.NumAccesses; ++A)
    if (!addAccess(Into, S, K.Accesses[A], InPlace))
      return false;
  addTables(InPlace, *S.Job);
  S.ReadsInPlace |= K.NumTables != 0;
  return true;
}

static void findContacts(const FoldedJobs &All, FoldedShape &S) {
  for (uint32_t Index = 0; Index != All.Arrays.size(); ++Index) {
    const FoldedArray &A = All.Arrays[Index];
    if (isEmpty(A.Reached))
      continue;
    const Footprint Whole =
        *footprintOf(A.View, A.Reached, A.ElementSizeInBytes);
    for (const Footprint &F : S.Launch->Footprints)
      if (writes(F) || !isEmpty(A.Written))
        anyMeeting(F, Whole, [&](const Meeting &M) {
          if (!contains(S.Core, intersect(M.From, S.Positions)))
            S.Contacts.push_back({Index, writes(F), M});
          return false;
        });
  }
}

static void chooseCode(FoldedJobs &Into, unsigned StreamAxis) {
  int64_t Widest = 0;
  for (const FoldedShape &S : Into.Shapes)
    Widest = std::max(Widest, extentOf(S.Positions, InnerDim));
  for (FoldedShape &S : Into.Shapes) {
    const sluice_kernel &K = *S.Job->Kernel;
    const sluice_folded *Code = foldedCodeOf(K);
    // Folded code runs whole rows, however few of their cells count.
    if (!Code || K.Rank != NumDims - StreamAxis ||
        !liesAsWritten(S.Launch->Where) ||
        2 * extentOf(S.Positions, InnerDim) < Widest ||
        (Into.Lanes && Into.Lanes != Code->Lanes))
      continue;
    sluice_access Sides = {};
    Sides.CutsPassed = Code->CutsPassed;
    Sides.CutsAhead = Code->CutsAhead;
    S.Interior = intersect(windowOf(K, Sides, S.Job->Args), S.Positions);
    const Box Core = Code->IsOnlyInterior ? S.Interior : S.Positions;
    if (isEmpty(Core))
      continue;
    S.Code = Code;
    S.Core = Core;
    Into.Lanes = Code->Lanes;
  }
}

std::optional<FoldedJobs> sluice::rt::foldJobs(const std::vector<Piece> &Pieces,
                                               unsigned StreamAxis,
                                               const sluice_job *Jobs,
                                               const LaunchOfJob &LaunchOf) {
  FoldedJobs Found;
  findShapes(Found, Pieces, Jobs, LaunchOf);
  chooseCode(Found, StreamAxis);
  std::vector<Footprint> InPlace;
  for (FoldedShape &S : Found.Shapes)
    if (S.Code && !bindShape(Found, S, InPlace))
      return std::nullopt;
  if (Found.Arrays.empty() ||
      std::any_of(Found.Arrays.begin(), Found.Arrays.end(),
                  [](const FoldedArray &A) {
                    return !isEmpty(A.Reached) &&
                           !footprintOf(A.View, A.Reached,
                                        A.ElementSizeInBytes);
                  }) ||
      markAliases(Found.Arrays, InPlace, writesOntoItself))
    return std::nullopt;
  for (FoldedShape &S : Found.Shapes) {
    if (!contains(S.Core, S.Positions))
      findContacts(Found, S);
    for (const FoldedShape::Stream &T : S.Streams) {
      S.Reach = std::max({S.Reach, -T.Least[InnerDim], T.Most[InnerDim]});
      if (!T.IsStored)
        continue;
      const int64_t Aside = std::abs(T.Stored[InnerDim]);
      S.ReachOfStores = std::max(S.ReachOfStores, Aside);
      if (int64_t Halo = Found.Arrays[T.Array].Halo)
        S.Halo = std::max(S.Halo, Halo + Aside);
    }
  }
  return Found;
}

size_t FoldedJobs::numFoldedPieces() const {
  return std::count_if(ShapeOfPiece.begin(), ShapeOfPiece.end(),
                       [&](uint32_t Shape) { return Shapes[Shape].Code; });
}

bool FoldedJobs::areReadable() const {
  return std::all_of(Arrays.begin(), Arrays.end(), [](const FoldedArray &A) {
    return A.Bounds.hasReadableRows(A, A.Reached);
  });
}
