#include "CPU/Placement.h"
#include "CPU/SingleLaunch.h"
#include <numeric>
#include <optional>

using namespace sluice::rt;

static void runFlat(const Placement &P, const sluice_job &Job, Box Rows,
                    const Progress &Done) {
  // Whole rows, and then whole planes, follow each other in one range.
  int64_t Length = extentOf(Rows, InnerDim);
  for (unsigned A = InnerDim; A-- && Length == P.Pitch[A];) {
    Length *= extentOf(Rows, A);
    Rows.Hi[A] = Rows.Lo[A] + 1;
  }
  const Box Domain = domainOf(Job.Args);
  for (int64_t I = Rows.Lo[0]; I != Rows.Hi[0]; ++I)
    for (int64_t J = Rows.Lo[1]; J != Rows.Hi[1]; ++J) {
      Box Range = Domain;
      Range.Lo[InnerDim] = P.Pitch[0] * (I - P.Shift[0]) +
                           P.Pitch[1] * (J - P.Shift[1]) +
                           (Rows.Lo[InnerDim] - P.Shift[InnerDim]);
      Range.Hi[InnerDim] = Range.Lo[InnerDim] + Length;
      Range = intersect(Range, Domain);
      if (!isEmpty(Range))
        runRest(Job, 0, 1, Range, Done);
    }
}

void Placement::run(const sluice_job &Job, const Box &Positions,
                    const Progress &Done) const {
  if (Pitch[InnerDim])
    return runFlat(*this, Job, Positions, Done);
  Box Iterations;
  for (unsigned A = 0; A != NumDims; ++A) {
    Iterations.Lo[DimOf[A]] = Positions.Lo[A] - Shift[A];
    Iterations.Hi[DimOf[A]] = Positions.Hi[A] - Shift[A];
  }
  runRest(Job, SlabLength, Gap, Iterations, Done);
}

namespace {

/// A footprint of the geometry in hand, and one on the grid that lies near it.
struct Neighbours {
  const Footprint *Own, *Placed;
};

} // namespace

/// Those with a write on the grid come first: it has no offset to mislead us.
static std::vector<Neighbours>
findNeighbours(const std::vector<Footprint> &Footprints,
               const std::vector<const PlacedLaunch *> &Placed) {
  constexpr size_t Enough = 32;
  std::vector<Neighbours> Found;
  size_t NumWrites = 0;
  for (const PlacedLaunch *Other : Placed) {
    if (Found.size() >= Enough)
      break;
    for (const Footprint &G : Other->Footprints)
      for (const Footprint &F : Footprints)
        if (boundsMeet(F, G) && !isLooseTable(F) && !isTable(G))
          Found.insert(writes(G) ? Found.begin() + NumWrites++ : Found.end(),
                       {&F, &G});
  }
  return Found;
}

/// Gives each counter the axis that steps through memory as it does.
static std::array<unsigned, NumDims>
chooseAxes(const LaunchGeometry &S, const std::vector<Neighbours> &Near) {
  constexpr unsigned None = NumDims;
  std::array<unsigned, NumDims> DimOf = {None, None, None};
  bool HasAxis[NumDims] = {};
  auto Assign = [&](unsigned Dim, unsigned Axis) {
    if (!HasAxis[Dim] && DimOf[Axis] == None) {
      DimOf[Axis] = Dim;
      HasAxis[Dim] = true;
    }
  };
  for (auto [F, G] : Near)
    for (unsigned D = 0; D != NumDims; ++D)
      for (unsigned A = 0; A != NumDims; ++A)
        if (F->View.Stride[D] && F->View.Stride[D] == G->View.Stride[A] &&
            extentOf(S.Domain, D) > 1 && extentOf(G->Box, A) > 1)
          Assign(D, A);
  for (unsigned D = 0; D != NumDims; ++D)
    Assign(D, D);
  for (unsigned D = 0; D != NumDims; ++D)
    for (unsigned A = 0; A != NumDims; ++A)
      Assign(D, A);
  return DimOf;
}

static Box turn(const Box &B, const std::array<unsigned, NumDims> &DimOf) {
  Box Turned;
  for (unsigned A = 0; A != NumDims; ++A) {
    Turned.Lo[A] = B.Lo[DimOf[A]];
    Turned.Hi[A] = B.Hi[DimOf[A]];
  }
  return Turned;
}

static void turn(PlacedLaunch &P, const std::array<unsigned, NumDims> &DimOf) {
  P.Where.DimOf = DimOf;
  P.Domain = turn(P.Domain, DimOf);
  const Orders Before = P.Ordering;
  for (unsigned A = 0; A != NumDims; ++A)
    P.Ordering[A] = Before[DimOf[A]];
  for (Footprint &F : P.Footprints) {
    F.Box = turn(F.Box, DimOf);
    const sluice_view View = F.View;
    for (unsigned A = 0; A != NumDims; ++A)
      F.View.Stride[A] = View.Stride[DimOf[A]];
  }
}

/// On each axis where the launch is one iteration thick, moves it to its data.
/// So too along the slabs of a list, which are counted from 0.
static void moveToData(PlacedLaunch &P, const std::vector<Neighbours> &Near) {
  for (auto [F, G] : Near)
    if (anyMeeting(*F, *G, [&](const Meeting &M) {
          for (unsigned A = 0; A != NumDims; ++A)
            if (extentOf(P.Domain, A) == 1)
              P.Where.Shift[A] = M.To.Lo[A] - P.Domain.Lo[A];
            else if (P.Where.SlabLength && P.Where.DimOf[A] != InnerDim)
              P.Where.Shift[A] = M.Distance.Lo[A];
          return true;
        }))
      break;
  P.Domain = shifted(P.Domain, P.Where.Shift);
  const int64_t Back[] = {-P.Where.Shift[0], -P.Where.Shift[1],
                          -P.Where.Shift[2]};
  for (Footprint &F : P.Footprints) {
    F.Box = shifted(F.Box, P.Where.Shift);
    F.View = rebased(F.View, Back);
  }
}

/// Cuts up a flat launch, whose footprint F runs across the rows of G. The
/// footprints grow to whole rows or planes.
static std::optional<PlacedLaunch>
cutIntoRows(const LaunchGeometry &S, const Footprint &F, const Footprint &G) {
  const int64_t Step = F.View.Stride[InnerDim], *Strides = G.View.Stride;
  const unsigned Outer = outerDimOf(G.Box);
  if (Step <= 0 || Outer == InnerDim || Strides[InnerDim] <= 0 ||
      Strides[1] <= Strides[InnerDim] || Strides[1] % Step ||
      extentOf(F.Box, InnerDim) < 2 * (Strides[1] / Step) ||
      Step >= Strides[1] ||
      (!Outer && (Strides[0] <= Strides[1] || Strides[0] % Strides[1])))
    return std::nullopt;

  PlacedLaunch P = {{}, G.Box, S.Work, S.Footprints, {}};
  Point &Pitch = P.Where.Pitch, &Shift = P.Where.Shift;
  Pitch = {Outer ? 0 : Strides[0] / Step, Strides[1] / Step, 1};
  // Rows and planes are taken to start half their padding before G does.
  for (unsigned A = Outer + 1; A != NumDims; ++A) {
    int64_t Padding = Strides[A - 1] / Strides[A] - extentOf(G.Box, A);
    P.Domain.Lo[A] -= std::max<int64_t>(Padding, 0) / 2;
    P.Domain.Hi[A] = P.Domain.Lo[A] + Pitch[A - 1] / Pitch[A];
  }
  const int64_t Corner =
      F.Box.Lo[InnerDim] +
      divideDown(addressOf(G.View, P.Domain.Lo) - addressOf(F.View, F.Box.Lo),
                 Step);
  std::copy_n(P.Domain.Lo, NumDims, Shift.begin());
  Shift[InnerDim] -= Corner;

  // Whole rows in rising order keep that of the flat launch.
  for (unsigned A = Outer; A != NumDims && isOrdered(S.Ordering); ++A)
    P.Ordering[A] = A == Outer ? Order::Forward : Order::Tangled;

  const Box Slice = P.Domain;
  auto Cover = [&](const Box &Range) {
    Box Rows = Slice;
    Rows.Hi[Outer] =
        Slice.Lo[Outer] + divideUp(Range.Hi[InnerDim] - Corner, Pitch[Outer]);
    Rows.Lo[Outer] += divideDown(Range.Lo[InnerDim] - Corner, Pitch[Outer]);
    return Rows;
  };
  P.Domain = Cover(S.Domain);
  const int64_t Back[] = {-Shift[0], -Shift[1], -Shift[2]};
  for (Footprint &Own : P.Footprints) {
    const int64_t Stride = Own.View.Stride[InnerDim];
    const int64_t RowStart[] = {Own.Box.Lo[0], Own.Box.Lo[1], 0};
    Own.View = rebased(Own.View, RowStart);
    for (unsigned A = 0; A != NumDims; ++A)
      if (__builtin_mul_overflow(Stride, Pitch[A], &Own.View.Stride[A]))
        return std::nullopt;
    Own.View = rebased(Own.View, Back);
    Own.Box = Cover(Own.Box);
    if (!setBounds(Own))
      return std::nullopt;
  }
  return P;
}

/// A flat sweep over other arrays takes the shape of the grid too. It would
/// otherwise make the grid's rows as long as itself.
static std::optional<PlacedLaunch> cutLike(const LaunchGeometry &S,
                                           const PlacedLaunch &Grid) {
  auto Own = std::find_if(S.Footprints.begin(), S.Footprints.end(), writes),
       Model =
           std::find_if(Grid.Footprints.begin(), Grid.Footprints.end(), writes);
  if (Own == S.Footprints.end() || Model == Grid.Footprints.end() ||
      4 * volumeOf(S.Domain) < volumeOf(Grid.Domain))
    return std::nullopt;
  Footprint Shape = *Model;
  Shape.View.Base = uint64_t(Shape.View.Base) +
                    addressOf(Own->View, Own->Box.Lo) -
                    addressOf(Shape.View, Shape.Box.Lo);
  return cutIntoRows(S, *Own, Shape);
}

static PlacedLaunch place(const LaunchGeometry &S,
                          const std::vector<const PlacedLaunch *> &Placed) {
  PlacedLaunch P = {{}, S.Domain, S.Work, S.Footprints, S.Ordering};
  P.Where.SlabLength = S.SlabLength;
  P.Where.Gap = S.Gap;
  // These point into P, and so follow it as it turns.
  std::vector<Neighbours> Near = findNeighbours(P.Footprints, Placed);
  if (outerDimOf(S.Domain) == InnerDim &&
      S.Ordering[InnerDim] != Order::Tangled && !S.SlabLength) {
    for (auto [F, G] : Near)
      if (std::optional<PlacedLaunch> InRows = cutIntoRows(S, *F, *G))
        return std::move(*InRows);
    if (Near.empty() && !Placed.empty())
      if (std::optional<PlacedLaunch> InRows = cutLike(S, *Placed.front()))
        return std::move(*InRows);
  }
  turn(P, chooseAxes(S, Near));
  moveToData(P, Near);
  return P;
}

/// Whether its innermost loop takes longer steps through its output than
/// another.
static bool runsAcrossRows(const LaunchGeometry &S) {
  const unsigned Outer = outerDimOf(S.Domain);
  return std::any_of(
      S.Footprints.begin(), S.Footprints.end(), [&](const Footprint &F) {
        const int64_t *Strides = F.View.Stride;
        return writes(F) &&
               std::any_of(Strides + Outer, Strides + InnerDim,
                           [&](int64_t Stride) {
                             return Stride && std::abs(Stride) <
                                                  std::abs(Strides[InnerDim]);
                           });
      });
}

std::vector<PlacedLaunch> sluice::rt::placeLaunches(
    const std::vector<const LaunchGeometry *> &Geometries) {
  // A flat launch takes the rows of the others, however great it is. The axes
  // of a solve down columns would cut their rows into single cells.
  auto Weight = [&](size_t I) {
    const Box &Domain = Geometries[I]->Domain;
    constexpr double WeightOfAnAxis = 16, WeightAcrossRows = 4;
    return volumeOf(Domain) * (outerDimOf(Domain) == InnerDim ? 1
                               : runsAcrossRows(*Geometries[I])
                                   ? WeightAcrossRows
                                   : WeightOfAnAxis);
  };
  std::vector<size_t> Sequence(Geometries.size());
  std::iota(Sequence.begin(), Sequence.end(), 0);
  std::sort(Sequence.begin(), Sequence.end(), [&](size_t A, size_t B) {
    return std::pair(-Weight(A), A) < std::pair(-Weight(B), B);
  });
  std::vector<PlacedLaunch> Result(Geometries.size());
  std::vector<const PlacedLaunch *> Placed;
  for (size_t I : Sequence) {
    Result[I] = place(*Geometries[I], Placed);
    Placed.push_back(&Result[I]);
  }
  return Result;
}
