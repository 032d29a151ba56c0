// No cell of the program's outside the given columns is read or written.

#include "CPU/FoldedRow.h"

using namespace sluice::rt;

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

constexpr int64_t MaxLanes = 64;

static bool movesVectors(const RowLayout &How, Range Columns) {
  return How.Stride == How.SizeInBytes &&
         Columns.Hi - Columns.Lo >= How.NumVectors &&
         How.NumVectors * How.SizeInBytes >= SLUICE_FOLDED_PIECE_IN_BYTES;
}

/// Calls Visit(lane, its part of the columns) for each segment that does not
/// lie within them. Those pass through the spare row.
template <typename Function>
static void forEachPartial(const RowLayout &How, Range Columns,
                           Function Visit) {
  for (int64_t Lane = 0, First = 0; Lane != How.Lanes;
       ++Lane, First += How.NumVectors)
    if (const Range Own = Columns.within({First, First + How.NumVectors});
        Own.Hi - Own.Lo != How.NumVectors)
      Visit(Lane, Own);
}

static void moveVectors(const FoldedRow &R, Range Columns,
                        sluice_fold_fn *Move) {
  const RowLayout &How = R.How;
  char *Segments[MaxLanes];
  for (int64_t Lane = 0; Lane != How.Lanes; ++Lane)
    Segments[Lane] = programsCell(R, Lane * How.NumVectors);
  forEachPartial(How, Columns, [&](int64_t Lane, Range) {
    Segments[Lane] = How.Spare + Lane * How.NumVectors * How.SizeInBytes;
  });
  Move(R.Vectors, Segments, How.NumVectors);
}

/// Calls Copy(spare cells, program's cells, size) for the partial segments.
template <typename Function>
static void copyPartials(const FoldedRow &R, Range Columns, Function Copy) {
  const int64_t Size = R.How.SizeInBytes;
  forEachPartial(R.How, Columns, [&](int64_t, Range Own) {
    if (Own.Lo < Own.Hi)
      Copy(R.How.Spare + Own.Lo * Size, programsCell(R, Own.Lo),
           (Own.Hi - Own.Lo) * Size);
  });
}

void FoldedRow::fill(Range Columns) const {
  auto CopyIn = [](char *Ours, char *Theirs, auto Size) {
    std::memcpy(Ours, Theirs, Size);
  };
  if (movesVectors(How, Columns)) {
    copyPartials(*this, Columns, copyBytes);
    moveVectors(*this, Columns, How.Fold);
  } else {
    forEachCell(*this, Columns, {0, How.NumVectors}, CopyIn);
  }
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
  auto CopyOut = [](char *Ours, char *Theirs, auto Size) {
    std::memcpy(Theirs, Ours, Size);
  };
  if (!ToOriginals && movesVectors(How, Columns)) {
    moveVectors(*this, Columns, How.Unfold);
    return copyPartials(*this, Columns,
                        [](char *Ours, char *Theirs, int64_t Size) {
                          copyBytes(Theirs, Ours, Size);
                        });
  }
  if (!ToOriginals)
    return forEachCell(*this, Columns, {0, How.NumVectors}, CopyOut);
  forEachCell(*this, Columns, {0, How.NumVectors},
              [=, Unwanted = How.Spare](char *Ours, char *Theirs, auto Size) {
                copyIfChanged(Theirs, Ours, Ours + ToOriginals, Unwanted, Size);
                std::memcpy(Ours + ToOriginals, Ours, Size);
              });
}
