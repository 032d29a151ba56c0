#include "MPI/Call.h"
#include "Session.h"

using namespace sluice;
using namespace sluice::mpi;
using namespace sluice::rt;

static void announce(int64_t Address, int64_t SizeInBytes, bool Writes) {
  if (!sluice_pending || SizeInBytes <= 0)
    return;
  const Footprint F =
      footprintOfBytes(Address, SizeInBytes, Writes ? SLUICE_ACCESS_WRITES : 0);
  Session::current()->touchForMessage(&F, 1, Cone::Cells);
}

Handle Call::handleIn(size_t Index, int64_t Element,
                      Converter FromFortran) const {
  return IsFortran && MPI.IsOpenMPI
             ? FromFortran(arrayAt<int32_t>(Index)[Element])
             : MPI.handleAt(arrayAt<void>(Index), Element);
}

Handle Call::communicator() const {
  std::optional<size_t> Index = Row.find(Role::Communicator);
  Handle Given = Index ? handleAt(*Index, MPI.PMPI_Comm_f2c) : 0;
  return Given == MPI.NoCommunicator ? 0 : Given;
}

int64_t Call::lengthOf(size_t Index) const {
  std::optional<size_t> Length = Row.find(Role::Length);
  return Length && isOneOf(Row.roleOf(Index), "KJSGE") ? intAt(*Length) : 1;
}

int64_t Call::elementSizeOf(Role R) const {
  if (isOneOf(R, "sS"))
    return MPI.StatusSizeInBytes;
  if (isHandle(R) || isOneOf(R, "THqQgGeE"))
    return handleSizeInBytes();
  return isOneOf(R, "lA") ? sizeof(int64_t) : sizeof(int32_t);
}

/// A status that is to be ignored has an address too, where no launch is.
bool Call::announceArguments() const {
  for (size_t I = 0; I != Row.Parameters.size(); ++I) {
    const Role R = Row.roleOf(I);
    const bool IsValue = isInt(R) || isHandle(R) || R == Role::Long;
    if (isBuffer(R) || isOneOf(R, "vdDAT") || (IsValue && !IsFortran))
      continue;
    int64_t Length = lengthOf(I);
    if (R == Role::Coordinates)
      Length = numPeers(false).value_or(INT32_MAX);
    announce(Words[I], Length * elementSizeOf(R),
             !IsValue && !isOneOf(R, "KC"));
  }
  if (IsFortran && Row.Is != Kind::Clock)
    announce(Words[Row.Parameters.size()], sizeof(int32_t), true);
  // An operation of the program's may read anything.
  std::optional<size_t> Operation = Row.find(Role::Operation);
  return !Operation || MPI.isPredefined(handleAt(*Operation, MPI.PMPI_Op_f2c));
}

bool Call::hasSucceeded(int Result) const {
  return !(IsFortran ? intAt(Row.Parameters.size()) : Result);
}

/// All ranks for a collective, and else the neighbours in the topology.
std::optional<int> Call::numPeers(bool AreSources) const {
  const Handle Group = communicator();
  int Count = 0, Topology = 0, Rank = 0, NumSources = 0, IsWeighted = 0;
  if (Group && Row.Is == Kind::Collective)
    return MPI.PMPI_Comm_size(Group, &Count) ? std::nullopt
                                             : std::optional(Count);
  if (!Group || MPI.PMPI_Topo_test(Group, &Topology) || Topology < 0)
    return std::nullopt;
  constexpr int DistributedGraph = 3;
  if (Topology == MPI.Cartesian) {
    MPI.PMPI_Cartdim_get(Group, &Count);
    return 2 * Count;
  }
  if (Topology == DistributedGraph) {
    MPI.PMPI_Dist_graph_neighbors_count(Group, &NumSources, &Count,
                                        &IsWeighted);
    return AreSources ? NumSources : Count;
  }
  MPI.PMPI_Comm_rank(Group, &Rank);
  MPI.PMPI_Graph_neighbors_count(Group, Rank, &Count);
  return Count;
}

/// Of a buffer that has a count and an offset for each peer.
bool Call::addParts(std::vector<Footprint> &Into, int64_t Address,
                    size_t CountsIndex, int NumPeers, uint32_t Flags) const {
  const size_t Offsets = CountsIndex + 1, Types = CountsIndex + 2;
  const bool HasOneType = Row.roleOf(Types) == Role::Type;
  for (size_t I = CountsIndex; I != Types + !HasOneType; ++I)
    announce(Words[I], NumPeers * elementSizeOf(Row.roleOf(I)), false);
  std::optional<Layout> Element;
  for (int Peer = 0; Peer != NumPeers; ++Peer) {
    const int Count = arrayAt<int32_t>(CountsIndex)[Peer];
    if (Count <= 0)
      continue;
    if (!Element || !HasOneType)
      Element = Layout::of(MPI, HasOneType
                                    ? handleAt(Types, MPI.PMPI_Type_f2c)
                                    : handleIn(Types, Peer, MPI.PMPI_Type_f2c));
    if (!Element)
      return false;
    uint64_t Offset = Row.roleOf(Offsets) == Role::LongOffsets
                          ? arrayAt<int64_t>(Offsets)[Peer]
                          : arrayAt<int32_t>(Offsets)[Peer];
    if (Row.roleOf(Offsets) == Role::Offsets)
      Offset *= Element->extentInBytes();
    if (!Element->addFootprints(Into, int64_t(Address + Offset), Count, Flags))
      return false;
  }
  return true;
}

bool Call::addBuffer(std::vector<Footprint> &Into, size_t Index) const {
  const Role R = Row.roleOf(Index);
  int Rank = 0;
  std::optional<size_t> Root = Row.find(Role::Root);
  if (Root && MPI.PMPI_Comm_rank(communicator(), &Rank))
    return false;
  const bool IsRoot = Root && intAt(*Root) == Rank;
  const bool Writes = R == Role::Broadcast ? !IsRoot : isOneOf(R, "wW");
  const uint32_t Flags = Writes ? SLUICE_ACCESS_WRITES : 0;
  std::optional<intptr_t> Address =
      IsFortran ? MPI.bufferInC(Words[Index]) : Words[Index];
  std::optional<size_t> Counts = Row.find("nNzv", Index),
                        Peer = Row.find(Role::Peer, Index);
  if (!Address || !Counts)
    return false;
  // In place, the other buffer stands for both.
  if (*Address == MPI.InPlace || (isOneOf(R, "RW") && !IsRoot) ||
      (Peer && intAt(*Peer) == MPI.NoPeer))
    return true;

  const Role Counted = Row.roleOf(*Counts);
  std::optional<int> NumPeers = isOneOf(Counted, "Nv") ? numPeers(Writes) : 1;
  if (!NumPeers)
    return false;
  if (Counted == Role::Counts)
    return addParts(Into, *Address, *Counts, *NumPeers, Flags);
  const int64_t Count = int64_t(intAt(*Counts)) * *NumPeers;
  if (Count <= 0)
    return true;
  std::optional<Layout> Element =
      Counted == Role::SizeInBytes
          ? Layout::ofBytes(0, 1)
          : Layout::of(MPI, handleAt(*Counts + 1, MPI.PMPI_Type_f2c));
  return Element && Element->addFootprints(Into, *Address, Count, Flags);
}

std::optional<std::vector<Footprint>> Call::findBuffers() const {
  // Between two groups, the arguments have other meanings.
  if (int IsInter = 0;
      Row.Is == Kind::Collective &&
      (!communicator() || MPI.PMPI_Comm_test_inter(communicator(), &IsInter) ||
       IsInter))
    return std::nullopt;
  std::vector<Footprint> Buffers;
  for (size_t I = 0; I != Row.Parameters.size(); ++I)
    if (isBuffer(Row.roleOf(I)) && !addBuffer(Buffers, I))
      return std::nullopt;
  return Buffers;
}
