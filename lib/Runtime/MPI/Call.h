// The arguments of one call of MPI, and the memory that they stand for.

#ifndef SLUICE_LIB_RUNTIME_MPI_CALL_H
#define SLUICE_LIB_RUNTIME_MPI_CALL_H

#include "MPI/Datatypes.h"

namespace sluice::mpi {

/// It announces whatever it reads. MPI is asked only about the arguments that
/// count on this rank, as the others may hold anything.
class Call {
public:
  Call(const Library &MPI, Symbol Which, const int64_t *Words)
      : MPI(MPI), Row(*Which.Row), IsFortran(Which.IsFortran), Words(Words) {}

  /// Announces all but the buffers and the arrays that describe them. Returns
  /// false if the call may reach anything else.
  bool announceArguments() const;
  /// None if they cannot be told.
  std::optional<std::vector<rt::Footprint>> findBuffers() const;
  bool hasSucceeded(int Result) const;

  /// Visits each request of this parameter that is not null, and the address of
  /// its variable.
  template <typename Function>
  void forEachRequest(size_t Index, Function Visit) const {
    for (int64_t I = 0, Count = lengthOf(Index); I < Count; ++I)
      if (Handle Request = handleIn(Index, I, MPI.PMPI_Request_f2c);
          Request != MPI.NoRequest)
        Visit(Request, Words[Index] + I * handleSizeInBytes());
  }

private:
  using Converter = Handle (*)(int);

  int handleSizeInBytes() const {
    return IsFortran ? sizeof(int32_t) : MPI.HandleSizeInBytes;
  }
  template <typename Element> const Element *arrayAt(size_t Index) const {
    return reinterpret_cast<const Element *>(Words[Index]);
  }
  int intAt(size_t Index) const {
    return IsFortran ? *arrayAt<int32_t>(Index) : int(Words[Index]);
  }
  Handle handleAt(size_t Index, Converter FromFortran) const {
    return IsFortran ? handleIn(Index, 0, FromFortran) : Words[Index];
  }
  Handle handleIn(size_t Index, int64_t Element, Converter FromFortran) const;
  Handle communicator() const;
  /// The elements behind a pointer that is no buffer, and the size of each.
  int64_t lengthOf(size_t Index) const;
  int64_t elementSizeOf(Role R) const;
  std::optional<int> numPeers(bool AreSources) const;
  bool addBuffer(std::vector<rt::Footprint> &Into, size_t Index) const;
  bool addParts(std::vector<rt::Footprint> &Into, int64_t Address,
                size_t CountsIndex, int NumPeers, uint32_t Flags) const;

  const Library &MPI;
  const Function &Row;
  bool IsFortran;
  const int64_t *Words;
};

} // namespace sluice::mpi

#endif
