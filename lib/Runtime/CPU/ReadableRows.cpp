// The system is asked only about pages that have no sure cell of their row.

#include "CPU/ReadableRows.h"
#include "CPU/RowCopies.h"
#include "Memory/Readable.h"
#include <cerrno>

using namespace sluice::rt;

static Range bytesInRow(const Footprint &F, const Box &Cells, Point Row) {
  Row[InnerDim] = Cells.Lo[InnerDim];
  const int64_t Left = addressOf(F.View, Row);
  Row[InnerDim] = Cells.Hi[InnerDim] - 1;
  const int64_t Right = addressOf(F.View, Row);
  return {std::min(Left, Right), std::max(Left, Right) + F.SizeInBytes};
}

static Range pagesAround(Range Bytes) {
  return {Bytes.Lo & -LeastPageSizeInBytes,
          (Bytes.Hi + LeastPageSizeInBytes - 1) & -LeastPageSizeInBytes};
}

static bool isReadableRange(Range Bytes) {
  if (Bytes.Lo >= Bytes.Hi)
    return true;
  const int Saved = errno;
  const bool IsReadable =
      isReadable(footprintOfBytes(Bytes.Lo, Bytes.Hi - Bytes.Lo, 0));
  errno = Saved;
  return IsReadable;
}

bool AccessBounds::hasReadableRows(const sluice_buffer &Array,
                                   const Box &Cells) const {
  const Footprint F = {Array.View, Cells, Array.ElementSizeInBytes};
  if (isEmpty(F.Box) || contains(Sure, F.Box))
    return true;
  Range Known = {};
  for (Point Row = {F.Box.Lo[0]}; Row[0] != F.Box.Hi[0]; ++Row[0])
    for (Row[1] = F.Box.Lo[1]; Row[1] != F.Box.Hi[1]; ++Row[1]) {
      const Range Bytes = bytesInRow(F, F.Box, Row).within({First, End});
      if (Bytes.Lo >= Bytes.Hi)
        continue;
      if (holdsRow(Sure, Row))
        Known = pagesAround(bytesInRow(F, Sure, Row));
      if (!isReadableRange(Bytes.within({Bytes.Lo, Known.Lo})) ||
          !isReadableRange(Bytes.within({Known.Hi, Bytes.Hi})))
        return false;
      // Not all of its pages, as long strides skip some.
      Known = pagesAround({Bytes.Hi - 1, Bytes.Hi});
    }
  return true;
}
