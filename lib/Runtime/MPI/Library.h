// The program's own MPI, found by the names of its functions. Two ABIs are
// known: Open MPI's, and MPICH's, which Intel, Cray and MVAPICH share.

#ifndef SLUICE_LIB_RUNTIME_MPI_LIBRARY_H
#define SLUICE_LIB_RUNTIME_MPI_LIBRARY_H

#include "sluice/Support/MPICalls.h"
#include <cstdint>
#include <cstring>

namespace sluice::mpi {

/// A pointer in Open MPI. In MPICH an int, which takes the same register.
using Handle = intptr_t;

/// Tools do not see these calls, as they go to the names with PMPI_.
#define SLUICE_MPI_QUERIES(X)                                                  \
  X(Abort, int(Handle, int))                                                   \
  X(Initialized, int(int *))                                                   \
  X(Finalized, int(int *))                                                     \
  X(Query_thread, int(int *))                                                  \
  X(Comm_rank, int(Handle, int *))                                             \
  X(Comm_size, int(Handle, int *))                                             \
  X(Comm_test_inter, int(Handle, int *))                                       \
  X(Topo_test, int(Handle, int *))                                             \
  X(Cartdim_get, int(Handle, int *))                                           \
  X(Graph_neighbors_count, int(Handle, int, int *))                            \
  X(Dist_graph_neighbors_count, int(Handle, int *, int *, int *))              \
  X(Type_get_extent, int(Handle, int64_t *, int64_t *))                        \
  X(Type_get_true_extent, int(Handle, int64_t *, int64_t *))                   \
  X(Type_get_envelope, int(Handle, int *, int *, int *, int *))                \
  X(Type_get_contents, int(Handle, int, int, int, int *, int64_t *, void *))   \
  X(Type_free, int(void *))

/// Those that not every library has.
#define SLUICE_MPI_OPTIONAL_QUERIES(X)                                         \
  X(Type_get_envelope_c,                                                       \
    int(Handle, int64_t *, int64_t *, int64_t *, int64_t *, int *))            \
  X(Comm_f2c, Handle(int))                                                     \
  X(Op_f2c, Handle(int))                                                       \
  X(Request_f2c, Handle(int))                                                  \
  X(Type_f2c, Handle(int))

struct Library {
#define SLUICE_DECLARE(Name, Type) std::add_pointer_t<Type> PMPI_##Name;
  SLUICE_MPI_QUERIES(SLUICE_DECLARE)
  SLUICE_MPI_OPTIONAL_QUERIES(SLUICE_DECLARE)
#undef SLUICE_DECLARE

  bool IsOpenMPI;
  int HandleSizeInBytes, StatusSizeInBytes;
  /// MPI_PROC_NULL, MPI_COMBINER_NAMED, MPI_ORDER_C and MPI_CART. MPI_GRAPH is
  /// the other of 1 and 2.
  int NoPeer, Named, OrderOfC, Cartesian;
  Handle World, NoCommunicator, NoType, NoRequest;
  intptr_t InPlace;
  /// Fortran's MPI_BOTTOM and MPI_IN_PLACE. MPICH has pointers to them.
  const void *FortranBottom, *FortranInPlace;

  /// Element Index of an array of handles in C.
  Handle handleAt(const void *Array, int64_t Index) const {
    return IsOpenMPI ? static_cast<const Handle *>(Array)[Index]
                     : static_cast<const int32_t *>(Array)[Index];
  }
  /// A buffer of Fortran's as C would pass it; none if that cannot be told.
  std::optional<intptr_t> bufferInC(intptr_t Address) const;
  bool isPredefined(Handle Operation) const;
  /// Whether a call of Address runs this library's code for Which, and no
  /// tool's.
  bool implements(Symbol Which, const void *Address) const;
};

/// Null if the program has none that is shared and of a known ABI.
const Library *library();

/// Ends all ranks, if this process is one that has not left MPI. BeforeEnd runs
/// first. Otherwise it does nothing.
void abortJob(void (*BeforeEnd)());

} // namespace sluice::mpi

#endif
