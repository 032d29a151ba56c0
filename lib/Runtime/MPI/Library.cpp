#include "MPI/Library.h"
#include "Process.h"
#include <cstdlib>
#include <ctime>
#include <dlfcn.h>
#include <link.h>
#include <string>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace sluice;
using namespace sluice::mpi;

/// The program or library that holds this address, or null.
static const link_map *objectAt(const void *Address) {
  dl_find_object Found;
  return _dl_find_object(const_cast<void *>(Address), &Found)
             ? nullptr
             : Found.dlfo_link_map;
}

static void *symbol(const char *Name) { return dlsym(RTLD_DEFAULT, Name); }

static void describeOpenMPI(Library &L) {
  auto HandleOf = [](const char *Name) { return Handle(symbol(Name)); };
  L.IsOpenMPI = true;
  L.HandleSizeInBytes = 8;
  L.StatusSizeInBytes = 24;
  L.NoPeer = -2;
  L.Cartesian = 1;
  L.World = HandleOf("ompi_mpi_comm_world");
  L.NoCommunicator = HandleOf("ompi_mpi_comm_null");
  L.NoType = HandleOf("ompi_mpi_datatype_null");
  L.NoRequest = HandleOf("ompi_request_null");
  L.InPlace = 1;
  L.FortranBottom = symbol("mpi_fortran_bottom_");
  L.FortranInPlace = symbol("mpi_fortran_in_place_");
}

static void describeMPICH(Library &L) {
  L.HandleSizeInBytes = 4;
  L.StatusSizeInBytes = 20;
  L.NoPeer = -1;
  L.Named = 1;
  L.OrderOfC = 56;
  L.Cartesian = 2;
  L.World = 0x44000000;
  L.NoCommunicator = 0x04000000;
  L.NoType = 0x0c000000;
  L.NoRequest = 0x2c000000;
  L.InPlace = -1;
  L.FortranBottom = symbol("MPIR_F_MPI_BOTTOM");
  L.FortranInPlace = symbol("MPIR_F_MPI_IN_PLACE");
}

static std::optional<Library> findLibrary() {
  // The program itself has no name. The standard ABI has constants of its own.
  const link_map *Object = objectAt(symbol("PMPI_Abort"));
  if (!Object || !*Object->l_name || std::strstr(Object->l_name, "libmpi_abi"))
    return std::nullopt;
  Library L = {};
#define SLUICE_FIND(Name, Type)                                                \
  L.PMPI_##Name =                                                              \
      reinterpret_cast<decltype(L.PMPI_##Name)>(symbol("PMPI_" #Name));
#define SLUICE_REQUIRE(Name, Type)                                             \
  SLUICE_FIND(Name, Type)                                                      \
  if (!L.PMPI_##Name)                                                          \
    return std::nullopt;
  SLUICE_MPI_QUERIES(SLUICE_REQUIRE)
  SLUICE_MPI_OPTIONAL_QUERIES(SLUICE_FIND)
  if (symbol("ompi_mpi_comm_world") && L.PMPI_Comm_f2c)
    describeOpenMPI(L);
  else if (objectAt(symbol("MPIR_Dup_fn")) == Object)
    describeMPICH(L);
  else
    return std::nullopt;
  return L;
}

const Library *mpi::library() {
  const std::optional<Library> &Found = rt::once<findLibrary>();
  return Found ? &*Found : nullptr;
}

std::optional<intptr_t> Library::bufferInC(intptr_t Address) const {
  auto AddressOf = [&](const void *Symbol) {
    return IsOpenMPI || !Symbol ? intptr_t(Symbol)
                                : *static_cast<const intptr_t *>(Symbol);
  };
  if (!AddressOf(FortranBottom) || !AddressOf(FortranInPlace))
    return std::nullopt;
  return Address == AddressOf(FortranBottom)    ? 0
         : Address == AddressOf(FortranInPlace) ? InPlace
                                                : Address;
}

bool Library::isPredefined(Handle Operation) const {
  // Open MPI takes the program's operations from the heap.
  return IsOpenMPI
             ? objectAt(reinterpret_cast<const void *>(Operation)) != nullptr
             : Operation >> 8 == 0x580000;
}

bool Library::implements(Symbol Which, const void *Address) const {
  const link_map *Callee = objectAt(Address),
                 *Own = objectAt(reinterpret_cast<const void *>(PMPI_Abort));
  if (!Which.IsFortran)
    return Callee == Own;
  // A binding may call the function of C by the name that a tool replaces.
  const std::string Name = "MPI_" + std::string(Which.Row->Name);
  return Callee && *Callee->l_name &&
         Callee == objectAt(symbol("pmpi_abort_")) &&
         objectAt(symbol(Name.c_str())) == Own;
}

/// A forked child is no rank.
static const pid_t FirstProcess = getpid();

/// The launcher drops what it has not yet read when the job is aborted.
static void awaitReaderOf(int Output) {
  constexpr timespec Pause = {0, 1000000};
  constexpr int MostPauses = 2000;
  struct stat File;
  if (fstat(Output, &File) || !S_ISFIFO(File.st_mode))
    return;
  int Unread = 0;
  for (int I = 0;
       I != MostPauses && !ioctl(Output, FIONREAD, &Unread) && Unread; ++I)
    nanosleep(&Pause, nullptr);
}

void mpi::abortJob(void (*BeforeEnd)()) {
  std::optional<Library> L =
      getpid() == FirstProcess ? findLibrary() : std::nullopt;
  int HasBegun = 0, HasEnded = 1;
  if (!L || L->PMPI_Initialized(&HasBegun) || L->PMPI_Finalized(&HasEnded) ||
      !HasBegun || HasEnded)
    return;
  BeforeEnd();
  awaitReaderOf(STDOUT_FILENO);
  awaitReaderOf(STDERR_FILENO);
  L->PMPI_Abort(L->World, EXIT_FAILURE);
}
