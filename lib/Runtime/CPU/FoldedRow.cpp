// No cell of the program's outside the given columns is read or written.

#include "CPU/FoldedRow.h"
#include <cstring>

using namespace sluice::rt;

/// Calls Visit with the element size as a constant.
template <typename Function>
static void withSize(int64_t SizeInBytes, Function Visit) {
  SizeInBytes == 8   ? Visit(std::integral_constant<int64_t, 8>())
  : SizeInBytes == 4 ? Visit(std::integral_constant<int64_t, 4>())
  : SizeInBytes == 2 ? Visit(std::integral_constant<int64_t, 2>())
                     : Visit(std::integral_constant<int64_t, 1>());
}

static char *programsCell(const FoldedRow &R, int64_t Column) {
  return reinterpret_cast<char *>(uint64_t(R.Address) +
                                  uint64_t(Column) * R.How.Stride);
}

/// Calls Visit(folded cell, program's cell, size) for those of the columns that
/// lie in these vectors.
template <typename Function>
static void forEachCell(const FoldedRow &R, Range Columns, Range Vectors,
                        Function Visit) {
  const int64_t Lanes = R.How.Lanes, Length = R.How.NumVectors,
                Stride = R.How.Stride;
  withSize(R.How.SizeInBytes, [&](auto Size) {
    for (int64_t Lane = 0, First = 0;
         Lane != Lanes && First + Vectors.Lo < Columns.Hi;
         ++Lane, First += Length) {
      const Range Own =
          Vectors.within({Columns.Lo - First, Columns.Hi - First});
      if (Own.Lo >= Own.Hi)
        continue;
      char *Ours = R.Vectors + (Own.Lo * Lanes + Lane) * Size;
      char *Theirs = programsCell(R, First + Own.Lo);
      for (int64_t I = 0; I != Own.Hi - Own.Lo; ++I)
        Visit(Ours + I * Lanes * Size, Theirs + I * Stride, Size);
    }
  });
}

/// Between the vectors at which the columns start and end, each lane has them
/// throughout or not at all. Spare stands in for a lane that has not.
template <typename Function>
static void moveCells(const FoldedRow &R, Range Columns, sluice_fold_fn *Move,
                      Function MoveOne) {
  constexpr int64_t MaxLanes = 64;
  const RowLayout &How = R.How;
  const int64_t Length = How.NumVectors;
  if (How.Stride != How.SizeInBytes || Columns.Hi - Columns.Lo < Length)
    return forEachCell(R, Columns, {0, Length}, MoveOne);
  const auto [Early, Late] =
      std::minmax<int64_t>({uint32_t(Columns.Lo) % uint32_t(Length),
                            uint32_t(Columns.Hi) % uint32_t(Length)});
  for (Range Part :
       {Range{0, Early}, Range{Early, Late}, Range{Late, Length}}) {
    if (Part.Lo == Part.Hi)
      continue;
    if (Part.Hi - Part.Lo <
        std::min(How.Lanes, SLUICE_FOLDED_PIECE_IN_BYTES / How.SizeInBytes)) {
      forEachCell(R, Columns, Part, MoveOne);
      continue;
    }
    char *Segments[MaxLanes];
    for (int64_t Lane = 0; Lane != How.Lanes; ++Lane)
      Segments[Lane] = Columns.holds(Lane * Length + Part.Lo)
                           ? programsCell(R, Lane * Length)
                           : How.Spare;
    Move(R.Vectors, Segments, Part.Lo, Part.Hi);
  }
}

void FoldedRow::fill(Range Columns) const {
  moveCells(*this, Columns, How.Fold, [](char *Ours, char *Theirs, auto Size) {
    std::memcpy(Ours, Theirs, Size);
  });
  const int64_t Size = How.SizeInBytes,
                InRow = How.NumVectors * How.Lanes * Size,
                InHalo = How.Halo * How.Lanes * Size;
  // A lane further is an element further. The outer lanes mean nothing.
  if (InHalo) {
    std::memcpy(Vectors - InHalo + Size, Vectors + InRow - InHalo,
                InHalo - Size);
    std::memcpy(Vectors + InRow, Vectors + Size, InHalo - Size);
  }
  if (How.ToOriginals)
    std::memcpy(Vectors + How.ToOriginals, Vectors, InRow);
}

void FoldedRow::update(Range Columns) const {
  const int64_t ToOriginals = How.ToOriginals;
  forEachCell(*this, Columns, {-How.Halo, How.NumVectors + How.Halo},
              [=](char *Ours, char *Theirs, auto Size) {
                std::memcpy(Ours, Theirs, Size);
                if (ToOriginals)
                  std::memcpy(Ours + ToOriginals, Ours, Size);
              });
}

void FoldedRow::writeBack(Range Columns) const {
  const int64_t ToOriginals = How.ToOriginals;
  if (!ToOriginals)
    return moveCells(*this, Columns, How.Unfold,
                     [](char *Ours, char *Theirs, auto Size) {
                       std::memcpy(Theirs, Ours, Size);
                     });
  // A branch would be hard to predict.
  forEachCell(*this, Columns, {0, How.NumVectors},
              [=, Unwanted = How.Spare](char *Ours, char *Theirs, auto Size) {
                const bool Differs =
                    std::memcmp(Ours, Ours + ToOriginals, Size) != 0;
                std::memcpy(Differs ? Theirs : Unwanted, Ours, Size);
                std::memcpy(Ours + ToOriginals, Ours, Size);
              });
}
