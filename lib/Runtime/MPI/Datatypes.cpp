// Addresses wrap round, as MPI_BOTTOM and negative offsets need.

#include "MPI/Datatypes.h"

using namespace sluice;
using namespace sluice::mpi;
using namespace sluice::rt;

static int64_t plus(uint64_t A, uint64_t B) { return int64_t(A + B); }
static int64_t times(uint64_t A, uint64_t B) { return int64_t(A * B); }

void Layout::Piece::repeat(int64_t Count, int64_t StrideInBytes) {
  if (Count == 1 || !StrideInBytes)
    return;
  if (StrideInBytes < 0) {
    OffsetInBytes = plus(OffsetInBytes, times(Count - 1, StrideInBytes));
    StrideInBytes = times(StrideInBytes, -1);
  }
  if (NumLevels == NumDims) {
    // The gaps of the innermost level count as reached.
    SizeInBytes = plus(SizeInBytes, times(Counts[0] - 1, StridesInBytes[0]));
    StridesInBytes = {StridesInBytes[1], StridesInBytes[2]};
    Counts = {Counts[1], Counts[2]};
    --NumLevels;
  }
  if (!NumLevels && StrideInBytes == SizeInBytes) {
    SizeInBytes = times(SizeInBytes, Count);
  } else if (NumLevels && StrideInBytes == times(StridesInBytes[NumLevels - 1],
                                                 Counts[NumLevels - 1])) {
    Counts[NumLevels - 1] = times(Counts[NumLevels - 1], Count);
  } else {
    StridesInBytes[NumLevels] = StrideInBytes;
    Counts[NumLevels++] = Count;
  }
}

Layout &Layout::repeat(int64_t Count, int64_t StrideInBytes) {
  if (Count <= 0)
    Pieces.clear();
  for (Piece &P : Pieces)
    P.repeat(Count, StrideInBytes);
  return *this;
}

Layout &Layout::shift(int64_t OffsetInBytes) {
  for (Piece &P : Pieces)
    P.OffsetInBytes = plus(P.OffsetInBytes, OffsetInBytes);
  return *this;
}

Layout Layout::ofBytes(int64_t OffsetInBytes, int64_t SizeInBytes) {
  Layout Bytes;
  if (SizeInBytes > 0)
    Bytes.Pieces.push_back({OffsetInBytes, SizeInBytes});
  return Bytes;
}

bool Layout::addFootprints(std::vector<Footprint> &Into, int64_t Address,
                           int64_t Count, uint32_t Flags) const {
  if (Count <= 0)
    return true;
  for (Piece P : Pieces) {
    P.repeat(Count, ExtentInBytes);
    Footprint F = {
        {plus(Address, P.OffsetInBytes), {}}, UnitBox, P.SizeInBytes};
    for (unsigned Level = 0; Level != P.NumLevels; ++Level) {
      F.View.Stride[InnerDim - Level] = P.StridesInBytes[Level];
      F.Box.Hi[InnerDim - Level] = P.Counts[Level];
    }
    F.Flags = Flags;
    if (isEmpty(F.Box) || !setBounds(F))
      return false;
    Into.push_back(F);
  }
  return true;
}

namespace {
/// How a type was made, counted from MPI_COMBINER_NAMED. Both ABIs have this
/// order.
enum Combiner {
  Named,
  Duplicate,
  Contiguous,
  Vector,
  VectorInBytes = 5,
  Indexed,
  IndexedInBytes = 8,
  Blocks,
  Struct = 11,
  Subarray,
  FortranReal = 14,
  FortranComplex,
  FortranInteger,
  Resized,
  BlocksInBytes,
};

struct Envelope {
  Envelope(const Library &MPI, Handle Type) {
    // The older function is an error for a type that has large counts.
    int64_t Counts[3] = {};
    if (MPI.PMPI_Type_get_envelope_c)
      MPI.PMPI_Type_get_envelope_c(Type, &Counts[0], &Counts[1], &NumLarge,
                                   &Counts[2], &How);
    if (!NumLarge)
      MPI.PMPI_Type_get_envelope(Type, &NumInts, &NumAddresses, &NumTypes,
                                 &How);
    How -= MPI.Named;
  }
  bool isPredefined() const {
    return How == Named || (FortranReal <= How && How <= FortranInteger);
  }

  int NumInts = 0, NumAddresses = 0, NumTypes = 0, How = 0;
  int64_t NumLarge = 0;
};
} // namespace

/// The arguments that a derived type was made with.
class Layout::Decoder {
public:
  Decoder(const Library &MPI, Handle Type, const Envelope &Sizes,
          unsigned &Budget)
      : MPI(MPI), Sizes(Sizes), Budget(Budget), Ints(Sizes.NumInts + 1),
        Addresses(Sizes.NumAddresses + 1), Types(Sizes.NumTypes + 1) {
    IsValid = !MPI.PMPI_Type_get_contents(
        Type, Sizes.NumInts, Sizes.NumAddresses, Sizes.NumTypes, Ints.data(),
        Addresses.data(), Types.data());
  }
  Decoder(const Decoder &) = delete;
  Decoder &operator=(const Decoder &) = delete;
  ~Decoder() {
    for (int I = 0; IsValid && I != Sizes.NumTypes; ++I)
      if (!Envelope(MPI, MPI.handleAt(Types.data(), I)).isPredefined())
        MPI.PMPI_Type_free(reinterpret_cast<char *>(Types.data()) +
                           ptrdiff_t(I) * MPI.HandleSizeInBytes);
  }

  /// None if the type is too irregular.
  std::optional<Layout> decode() const;

private:
  std::optional<Layout> decodeBlocks(Layout Element) const;
  Layout decodeSubarray(Layout Element) const;

  const Library &MPI;
  const Envelope &Sizes;
  unsigned &Budget;
  std::vector<int> Ints;
  std::vector<int64_t> Addresses;
  std::vector<Handle> Types;
  bool IsValid;
};

/// Blocks that are alike and equally far apart, as those of a column, become
/// one piece.
std::optional<Layout> Layout::Decoder::decodeBlocks(Layout Element) const {
  const int How = Sizes.How, Count = Ints[0];
  const bool HasOneLength = How == Blocks || How == BlocksInBytes;
  auto LengthOf = [&](int I) { return Ints[1 + (HasOneLength ? 0 : I)]; };
  auto TypeOf = [&](int I) {
    return MPI.handleAt(Types.data(), How == Struct ? I : 0);
  };
  auto OffsetOf = [&](int I) {
    return How != Indexed && How != Blocks
               ? Addresses[I]
               : times(Ints[1 + (HasOneLength ? 1 : Count) + I],
                       Element.ExtentInBytes);
  };
  auto GapAfter = [&](int I) {
    return plus(OffsetOf(I + 1), times(OffsetOf(I), -1));
  };
  Layout All;
  for (int First = 0, Last; First < Count; First = Last + 1) {
    Last = First;
    while (Last + 1 < Count && LengthOf(Last + 1) == LengthOf(First) &&
           TypeOf(Last + 1) == TypeOf(First) &&
           GapAfter(Last) == GapAfter(First))
      ++Last;
    // Two may well lie in different arrays.
    Last -= Last == First + 1;
    std::optional<Layout> Run =
        How == Struct && First ? of(MPI, TypeOf(First), Budget) : Element;
    constexpr size_t MaxPieces = 64;
    if (!Run || All.Pieces.size() + Run->Pieces.size() > MaxPieces)
      return std::nullopt;
    Run->repeat(LengthOf(First), Run->ExtentInBytes).shift(OffsetOf(First));
    if (Last != First)
      Run->repeat(Last - First + 1, GapAfter(First));
    All.Pieces.insert(All.Pieces.end(), Run->Pieces.begin(), Run->Pieces.end());
  }
  return All;
}

Layout Layout::Decoder::decodeSubarray(Layout Element) const {
  const int Rank = Ints[0];
  const int *Extents = &Ints[1], *Counts = Extents + Rank,
            *Starts = Counts + Rank, Order = Starts[Rank];
  int64_t Stride = Element.ExtentInBytes;
  for (int Level = 0; Level != Rank; ++Level) {
    const int D = Order == MPI.OrderOfC ? Rank - 1 - Level : Level;
    Element.repeat(Counts[D], Stride).shift(times(Starts[D], Stride));
    Stride = times(Stride, Extents[D]);
  }
  return Element;
}

std::optional<Layout> Layout::Decoder::decode() const {
  std::optional<Layout> Element =
      IsValid && Sizes.NumTypes ? of(MPI, MPI.handleAt(Types.data(), 0), Budget)
                                : std::nullopt;
  if (!Element)
    return std::nullopt;
  const int64_t Extent = Element->ExtentInBytes;
  switch (Sizes.How) {
  case Duplicate:
  case Resized:
    return Element;
  case Contiguous:
    return Element->repeat(Ints[0], Extent);
  case Vector:
    return Element->repeat(Ints[1], Extent)
        .repeat(Ints[0], times(Ints[2], Extent));
  case VectorInBytes:
    return Element->repeat(Ints[1], Extent).repeat(Ints[0], Addresses[0]);
  case Indexed:
  case IndexedInBytes:
  case Blocks:
  case BlocksInBytes:
  case Struct:
    return decodeBlocks(*Element);
  case Subarray:
    return decodeSubarray(*Element);
  default:
    return std::nullopt;
  }
}

std::optional<Layout> Layout::of(const Library &MPI, Handle Type) {
  // Types may share their parts, so a few dozen can make a tree of any size.
  constexpr unsigned MostTypes = 256;
  unsigned Budget = MostTypes;
  return of(MPI, Type, Budget);
}

std::optional<Layout> Layout::of(const Library &MPI, Handle Type,
                                 unsigned &Budget) {
  int64_t Lowest, Extent, TrueLowest, TrueExtent;
  if (!Type || Type == MPI.NoType ||
      MPI.PMPI_Type_get_extent(Type, &Lowest, &Extent) ||
      MPI.PMPI_Type_get_true_extent(Type, &TrueLowest, &TrueExtent))
    return std::nullopt;
  std::optional<Layout> Found;
  if (const Envelope Sizes(MPI, Type);
      Budget && !Sizes.isPredefined() && !Sizes.NumLarge) {
    --Budget;
    Found = Decoder(MPI, Type, Sizes, Budget).decode();
  }
  if (!Found)
    Found = ofBytes(TrueLowest, TrueExtent);
  Found->ExtentInBytes = Extent;
  return Found;
}
