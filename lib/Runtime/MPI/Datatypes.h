// The bytes that a datatype of MPI's reaches, as a few strided boxes.

#ifndef SLUICE_LIB_RUNTIME_MPI_DATATYPES_H
#define SLUICE_LIB_RUNTIME_MPI_DATATYPES_H

#include "Geometry/Overlap.h"
#include "MPI/Library.h"
#include <vector>

namespace sluice::mpi {

/// Holds every byte of a datatype, and perhaps more if it is irregular.
class Layout {
public:
  /// MPI says how the type was made. It is asked each time, as a handle may
  /// have been freed and used again. None for the null type.
  static std::optional<Layout> of(const Library &MPI, Handle Type);
  static Layout ofBytes(int64_t OffsetInBytes, int64_t SizeInBytes);

  int64_t extentInBytes() const { return ExtentInBytes; }
  /// Adds Count elements, from Address on. Returns false if no memory is so
  /// large.
  bool addFootprints(std::vector<rt::Footprint> &Into, int64_t Address,
                     int64_t Count, uint32_t Flags) const;

private:
  /// A run of bytes, repeated at up to three strides. The innermost comes
  /// first.
  struct Piece {
    int64_t OffsetInBytes, SizeInBytes;
    unsigned NumLevels = 0;
    rt::Point StridesInBytes = {}, Counts = {};

    void repeat(int64_t Count, int64_t StrideInBytes);
  };
  class Decoder;

  /// Looks into at most Budget derived types, and takes those off it.
  static std::optional<Layout> of(const Library &MPI, Handle Type,
                                  unsigned &Budget);

  /// The methods that make a type of another leave its extent alone.
  Layout &repeat(int64_t Count, int64_t StrideInBytes);
  Layout &shift(int64_t OffsetInBytes);

  std::vector<Piece> Pieces;
  int64_t ExtentInBytes = 1;
};

} // namespace sluice::mpi

#endif
