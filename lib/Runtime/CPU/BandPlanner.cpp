#include "CPU/BandPlanner.h"

using namespace sluice::rt;

BandPlanner::BandPlanner(const Graph &G, const std::vector<Piece> &Pending,
                         const Box &Grid, AxisSet Axes, const Box &Band)
    : G(G), Pending(Pending), Axes(Axes), Band(Band) {
  for (unsigned A = 0; A != NumDims; ++A)
    LongestLag[A] = std::max<int64_t>(8, extentOf(Grid, A) / 4);
  Kept.reserve(Pending.size());
}

Box sluice::rt::dependents(const Meeting &M, Box From, const Box &To) {
  From = intersect(From, M.From);
  if (isEmpty(From))
    return {};
  for (unsigned A = 0; A != NumDims; ++A) {
    From.Lo[A] += M.Distance.Lo[A];
    From.Hi[A] += M.Distance.Hi[A] - 1;
  }
  return intersect(intersect(From, M.To), To);
}

/// How far a position in To can lie before one in From that it depends on.
static int64_t lagOf(const Meeting &M, const Box &From, const Box &To,
                     unsigned Axis) {
  int64_t Last = std::min(From.Hi[Axis], M.From.Hi[Axis]) - 1;
  return std::min(-M.Distance.Lo[Axis], Last - To.Lo[Axis]);
}

/// Visits each meeting with an earlier piece, and that piece's index.
template <typename Function>
void BandPlanner::forEachSource(uint32_t Job, Function Visit) {
  const uint32_t FirstJob = Pending.front().Job;
  for (const Graph::Edge &E : G.edgesInto(Job))
    if (E.Job >= FirstJob)
      for (uint32_t I = FirstPiece[E.Job - FirstJob],
                    End = FirstPiece[E.Job - FirstJob + 1];
           I != End; ++I)
        for (const Meeting &M : *E.Meetings)
          Visit(M, I);
}

/// Keeps the greatest box beside Unwanted, which lies inside Kept.
void BandPlanner::cutOut(Box &Kept, const Box &Unwanted) const {
  if (isEmpty(Unwanted))
    return;
  Box Best = {};
  for (unsigned A = 0; A != NumDims; ++A) {
    if (!Axes[A])
      continue;
    Box Below = Kept, Above = Kept;
    Below.Hi[A] = Unwanted.Lo[A];
    Above.Lo[A] = Unwanted.Hi[A];
    for (const Box &Side : {Below, Above})
      if (volumeOf(Side) > volumeOf(Best))
        Best = Side;
  }
  Kept = Best;
}

void BandPlanner::shrink(Piece &P) {
  Box &Own = P.Positions;
  forEachSource(P.Job, [&](const Meeting &M, uint32_t I) {
    if (isEmpty(dependents(M, Pending[I].Positions, Own)))
      return;
    const Box &Inside = Kept[I].Positions;
    forEachSlab(Pending[I].Positions, Inside, [&](const Box &Outside) {
      cutOut(Own, dependents(M, Outside, Own));
    });
    Box Followers = dependents(M, Inside, Own);
    for (unsigned A = 0; A != NumDims; ++A)
      if (Axes[A] && lagOf(M, Inside, Followers, A) > LongestLag[A])
        return cutOut(Own, Followers);
  });
}

/// Whether the job's dependences on itself let this part run first, in tiles.
bool BandPlanner::keepsOrder(const Piece &P, const Box &Whole) const {
  const Orders &Ordering = G.shapeOf(P.Job).Ordering;
  for (unsigned A = 0; A != NumDims; ++A)
    if (Axes[A] &&
        (Ordering[A] == Order::Tangled ||
         (Ordering[A] == Order::Forward && P.Positions.Lo[A] != Whole.Lo[A])))
      return false;
  return true;
}

void BandPlanner::skew(Piece &P) {
  forEachSource(P.Job, [&](const Meeting &M, uint32_t I) {
    const Piece &Source = Kept[I];
    Box Followers = dependents(M, Source.Positions, P.Positions);
    if (isEmpty(Followers))
      return;
    for (unsigned A = 0; A != NumDims; ++A)
      if (Axes[A])
        P.Skew[A] =
            std::max(P.Skew[A],
                     Source.Skew[A] + lagOf(M, Source.Positions, Followers, A));
  });
}

const Piece &BandPlanner::next() {
  const Piece &Whole = Pending[Kept.size()];
  FirstPiece.resize(Whole.Job - Pending.front().Job + 1, Kept.size());
  Piece P = {Whole.Job, intersect(Whole.Positions, Band)};
  if (!isEmpty(P.Positions))
    shrink(P);
  if (isEmpty(P.Positions) || !keepsOrder(P, Whole.Positions))
    P.Positions = {};
  else
    skew(P);
  return Kept.emplace_back(P);
}
