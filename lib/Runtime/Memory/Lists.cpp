#include "Memory/Lists.h"
#include <cstdlib>

using namespace sluice::rt;

namespace {

class RunFinder {
public:
  RunFinder(const sluice_kernel &K, const int64_t *Args,
            const int64_t *WholeRanges, Planes Grid)
      : K(K), Args(Args), Dim(Grid.Dim), Stride(Grid.StrideInBytes),
        End(domainOf(Args).Hi[InnerDim]),
        Whole(WholeRanges, WholeRanges + 2 * K.NumTables), Seen(Whole) {
    for (uint32_t T = 0; T != K.NumTables; ++T) {
      bool Moves = Whole[2 * T] < Whole[2 * T + 1] &&
                   (Whole[2 * T + 1] - Whole[2 * T]) / 2 >= Stride;
      Strides.push_back(Moves ? Stride : 0);
    }
    Lead = std::find(Strides.begin(), Strides.end(), Stride) - Strides.begin();
  }

  std::vector<ListRun> findAll() {
    constexpr size_t MaxRuns = 24;
    std::vector<ListRun> Runs;
    for (int64_t Next = domainOf(Args).Lo[InnerDim]; Next != End;) {
      if (Lead == K.NumTables || Runs.size() >= MaxRuns)
        return {};
      ListRun R = firstSlab(Next);
      while (End - R.end() >= R.SlabLength && extend(R, R.end()))
        ++R.NumSlabs;
      if (R.end() - Next >= MaxGap || !addInterleaved(Runs, Next))
        Runs.push_back(std::move(R));
      Next = Runs.back().end();
    }
    return Runs;
  }

private:
  /// A box has six faces.
  static constexpr int64_t MaxGap = 6;

  void inspect(int64_t First, int64_t Count) {
    Box Iterations = domainOf(Args);
    Iterations.Lo[InnerDim] = First;
    Iterations.Hi[InnerDim] = First + Count;
    K.Inspect(Args, &Iterations, Seen.data());
  }

  bool reaches(size_t Table) const {
    return Seen[2 * Table] < Seen[2 * Table + 1];
  }

  /// Of the entries from First on, Gap apart: how many come before the first
  /// that lies a whole stride on, or further back than that.
  int64_t lengthOfSlab(int64_t First, int64_t Gap) {
    int64_t Length = 0, Start = 0;
    for (bool Started = false; First + Length * Gap < End; ++Length) {
      inspect(First + Length * Gap, 1);
      if (!reaches(Lead))
        continue;
      if (!Started)
        Start = Seen[2 * Lead];
      Started = true;
      if (std::abs(Seen[2 * Lead] - Start) >= Stride)
        break;
    }
    return Length;
  }

  ListRun slabOf(int64_t First, int64_t Length, int64_t Gap) {
    ListRun R = {First, 1, Length, Dim, Whole, Strides, Gap};
    const int64_t AtOnce = Gap == 1 ? Length : 1;
    for (int64_t I = 0; I != Length; I += AtOnce) {
      inspect(First + I * Gap, AtOnce);
      for (size_t T = 0; T != K.NumTables; ++T)
        if (int64_t *Own = &R.Ranges[2 * T]; Strides[T]) {
          Own[0] = I ? std::min(Own[0], Seen[2 * T]) : Seen[2 * T];
          Own[1] = I ? std::max(Own[1], Seen[2 * T + 1]) : Seen[2 * T + 1];
        }
    }
    return R;
  }

  ListRun firstSlab(int64_t First) {
    return slabOf(First, lengthOfSlab(First, 1), 1);
  }

  /// Adds a run for each of the slabs that take turns from First on, if any do.
  bool addInterleaved(std::vector<ListRun> &Runs, int64_t First) {
    constexpr int64_t FewestTurns = 4;
    for (int64_t Gap = 2; Gap <= MaxGap; ++Gap) {
      int64_t Length = INT64_MAX;
      for (int64_t I = 0; I != Gap && Length >= FewestTurns; ++I)
        Length = std::min(Length, lengthOfSlab(First + I, Gap));
      if (Length < FewestTurns)
        continue;
      for (int64_t I = 0; I != Gap; ++I)
        Runs.push_back(slabOf(First + I, Length, Gap));
      return true;
    }
    return false;
  }

  /// Whether the slab at First goes on as the run's others do. Its ranges may
  /// widen theirs, but not so that slabs come to overlap.
  bool extend(ListRun &R, int64_t First) {
    inspect(First, R.SlabLength);
    for (size_t T = 0; T != K.NumTables; ++T) {
      int64_t Lo = R.Ranges[2 * T], Hi = R.Ranges[2 * T + 1];
      int64_t Widest = Lo < Hi ? std::max(Hi - Lo, Stride) : 0;
      if (Strides[T] && reaches(T)) {
        if (!Widest)
          return false;
        Lo = std::min(Lo, Seen[2 * T] - R.NumSlabs * Stride);
        Hi = std::max(Hi, Seen[2 * T + 1] - R.NumSlabs * Stride);
        if (Hi - Lo > Widest)
          return false;
      }
      Seen[2 * T] = Lo;
      Seen[2 * T + 1] = Hi;
    }
    R.Ranges = Seen;
    return true;
  }

  const sluice_kernel &K;
  const int64_t *Args;
  const unsigned Dim;
  const int64_t Stride, End;
  const std::vector<int64_t> Whole;
  std::vector<int64_t> Seen, Strides;
  /// The first table that moves.
  size_t Lead;
};

} // namespace

std::vector<ListRun> sluice::rt::findRuns(const sluice_kernel &K,
                                          const int64_t *Args,
                                          const int64_t *WholeRanges,
                                          Planes Grid) {
  return RunFinder(K, Args, WholeRanges, Grid).findAll();
}
