// The one table of what MPI's functions do, in C and in Fortran. Its rows are
// in MPICalls.def. The compiler checks a call's prototype against it, and the
// runtime finds the call's memory with it. So it uses neither LLVM nor MPI.

#ifndef SLUICE_SUPPORT_MPICALLS_H
#define SLUICE_SUPPORT_MPICALLS_H

#include <algorithm>
#include <optional>
#include <string_view>

namespace sluice::mpi {

/// A letter of a prototype in C. Fortran passes each by reference, and adds the
/// place of the error code.
enum class Role : char {
  /// Buffers. Each has the next count and type, and the peer after those.
  Read = 'r',
  Written = 'w',
  ReadAtRoot = 'R',
  WrittenAtRoot = 'W',
  /// Read at the root, and written elsewhere.
  Broadcast = 'b',

  Count = 'n',
  /// So many for each rank or neighbour.
  CountOfEach = 'N',
  SizeInBytes = 'z',
  /// An array with a count for each. One of these offsets follows: ints that
  /// count extents, ints that count bytes, or MPI_Aints.
  Counts = 'v',
  Offsets = 'd',
  OffsetsInBytes = 'D',
  LongOffsets = 'A',
  Type = 't',
  Types = 'T',
  Peer = 'p',
  Root = 'x',
  Communicator = 'c',
  Operation = 'o',

  /// Values that say nothing of memory.
  Int = 'i',
  Long = 'l',
  Handle = 'h',
  /// The length of the arrays that follow.
  Length = 'k',
  ReadInts = 'K',
  WrittenInts = 'J',
  /// An int for each dimension of the communicator.
  Coordinates = 'C',
  WrittenInt = 'I',
  WrittenHandle = 'H',
  Status = 's',
  Statuses = 'S',

  /// Requests that the call makes, starts, or may complete.
  New = 'q',
  NewPersistent = 'Q',
  Started = 'g',
  AllStarted = 'G',
  Awaited = 'e',
  AllAwaited = 'E',
};

inline bool isOneOf(Role R, std::string_view Letters) {
  return Letters.find(char(R)) != Letters.npos;
}
inline bool isBuffer(Role R) { return isOneOf(R, "rwRWb"); }
inline bool isInt(Role R) { return isOneOf(R, "nNzpxik"); }
inline bool isHandle(Role R) { return isOneOf(R, "tcoh"); }

enum class Kind {
  /// It returns a double, and has no error code.
  Clock,
  /// Other ranks learn nothing from it.
  Local,
  Message,
  /// Among all ranks of the communicator, or among neighbours in its topology.
  Collective,
  Neighbours,
};

struct Function {
  /// Without "MPI_".
  std::string_view Name;
  std::string_view Parameters;
  Kind Is;

  Role roleOf(size_t Index) const { return Role(Parameters[Index]); }
  /// The first parameter from Start on that has one of these roles.
  std::optional<size_t> find(std::string_view Letters, size_t Start = 0) const {
    size_t Index = Parameters.find_first_of(Letters, Start);
    return Index == Parameters.npos ? std::nullopt : std::optional(Index);
  }
  std::optional<size_t> find(Role R, size_t Start = 0) const {
    const char Letter = char(R);
    return find({&Letter, 1}, Start);
  }
};

inline constexpr Function Functions[] = {
#define SLUICE_MPI(Name, Parameters, Is) {Name, Parameters, Kind::Is},
#include "sluice/Support/MPICalls.def"
};

struct Symbol {
  const Function *Row;
  bool IsFortran;
};

/// Of a name such as MPI_Send, PMPI_Send, mpi_send_ or pmpi_send_.
inline std::optional<Symbol> findSymbol(std::string_view Name) {
  auto Take = [&](std::string_view Start) {
    bool IsThere = Name.substr(0, Start.size()) == Start;
    Name.remove_prefix(IsThere ? Start.size() : 0);
    return IsThere;
  };
  const bool IsC = Take("MPI_") || Take("PMPI_");
  if (!IsC &&
      !((Take("mpi_") || Take("pmpi_")) && !Name.empty() && Name.back() == '_'))
    return std::nullopt;
  Name.remove_suffix(!IsC);
  auto Matches = [&](char InRow, char Given) {
    bool IsLowered = !IsC && 'A' <= InRow && InRow <= 'Z';
    return Given == (IsLowered ? InRow - 'A' + 'a' : InRow);
  };
  for (const Function &Row : Functions)
    if (std::equal(Row.Name.begin(), Row.Name.end(), Name.begin(), Name.end(),
                   Matches))
      return Symbol{&Row, !IsC};
  return std::nullopt;
}

} // namespace sluice::mpi

#endif
