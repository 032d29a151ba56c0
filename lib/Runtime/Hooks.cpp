// Looks at where functions lie, and for names in the dynamic string tables of
// all that is loaded.

#include "Hooks.h"
#include "Process.h"
#include <algorithm>
#include <atomic>
#include <cstring>
#include <dlfcn.h>
#include <link.h>
#include <string_view>

using namespace sluice::rt;

// glibc's reserved names for its timers. Being hidden, they bind only in a
// static program, and are null elsewhere.
[[gnu::weak, gnu::visibility("hidden")]] void
staticClockGettime() __asm__("__clock_gettime");
[[gnu::weak, gnu::visibility("hidden")]] void
staticGettimeofday() __asm__("__gettimeofday");

bool sluice::rt::isInSystemLibrary(const void *Address) {
  static constexpr const char *Libraries[] = {
      "libc.so.",  "libm.so.",    "linux-vdso.so.",
      "libomp.so", "libgomp.so.", "libstdc++.so."};
  if (Address == reinterpret_cast<const void *>(staticClockGettime) ||
      Address == reinterpret_cast<const void *>(staticGettimeofday))
    return true;
  dl_find_object Found;
  if (_dl_find_object(const_cast<void *>(Address), &Found))
    return false;
  const char *Name = basename(Found.dlfo_link_map->l_name);
  return std::any_of(std::begin(Libraries), std::end(Libraries),
                     [&](const char *Library) {
                       return !std::strncmp(Name, Library, strlen(Library));
                     });
}

bool sluice::rt::isSystemAllocator(sluice_allocator &Allocator) {
  enum { Unknown, System, Other };
  int32_t State = __atomic_load_n(&Allocator.State, __ATOMIC_RELAXED);
  if (State != Unknown)
    return State == System;
  // The C++ library takes its memory from the same functions as we do.
  const void *Ours[] = {reinterpret_cast<const void *>(&malloc),
                        reinterpret_cast<const void *>(&calloc),
                        reinterpret_cast<const void *>(&aligned_alloc),
                        reinterpret_cast<const void *>(&free)};
  bool IsSystem =
      std::all_of(std::begin(Ours), std::end(Ours), isInSystemLibrary) &&
      std::all_of(Allocator.Functions,
                  Allocator.Functions + Allocator.NumFunctions,
                  isInSystemLibrary);
  __atomic_store_n(&Allocator.State, IsSystem ? System : Other,
                   __ATOMIC_RELAXED);
  return IsSystem;
}

/// A bit for each Hook. It stays set if the library that had it is unloaded.
static std::atomic<unsigned> Imported;
/// How many objects had ever been loaded at the last search.
static std::atomic<unsigned long long> NumSearched;

static unsigned bitOf(Hook Which) { return 1U << unsigned(Which); }

/// Empty if the object has none, as in a static program.
static std::string_view dynamicNames(const dl_phdr_info &Object) {
  ElfW(Addr) Table = 0;
  size_t Size = 0;
  for (unsigned I = 0; I != Object.dlpi_phnum; ++I) {
    const ElfW(Phdr) &Part = Object.dlpi_phdr[I];
    if (Part.p_type != PT_DYNAMIC)
      continue;
    for (auto *Entry = reinterpret_cast<const ElfW(Dyn) *>(Object.dlpi_addr +
                                                           Part.p_vaddr);
         Entry->d_tag != DT_NULL; ++Entry)
      if (Entry->d_tag == DT_STRTAB)
        Table = Entry->d_un.d_ptr;
      else if (Entry->d_tag == DT_STRSZ)
        Size = Entry->d_un.d_val;
  }
  // The loader relocates the entry only where it can write it.
  if (Table < Object.dlpi_addr)
    Table += Object.dlpi_addr;
  return {reinterpret_cast<const char *>(Table), Size};
}

/// Only the start of a name is compared, as each binding has endings of its
/// own.
static bool namesFunctionOfMPI(std::string_view Names, const char *Function) {
  for (const char *Prefix : {"MPI_", "MPIX_"}) {
    char Name[64];
    char *End = stpcpy(stpcpy(Name, Prefix), Function);
    if (Names.find(Name) != Names.npos)
      return true;
    std::transform(Name, End, Name, [](char C) {
      return 'A' <= C && C <= 'Z' ? char(C - 'A' + 'a') : C;
    });
    if (Names.find(Name) != Names.npos)
      return true;
  }
  return false;
}

static unsigned hooksOfMPI(const char *File, std::string_view Names) {
  for (const char *Own :
       {"libmpi.", "libmpi_", "libmpich", "libmpifort", "libmpicxx", "libmca_",
        "libopen-", "libpmix", "mca_"})
    if (!std::strncmp(File, Own, std::strlen(Own)))
      return 0;
  auto Has = [&](const char *Part) { return Names.find(Part) != Names.npos; };
  unsigned Found = Has("shmem_init") || Has("3MPI4Comm17Create_errhandler")
                       ? bitOf(Hook::Messages)
                       : 0;
  if (!Has("MPI") && !Has("mpi"))
    return Found;
  auto Add = [&](Hook Which, std::initializer_list<const char *> Functions) {
    for (const char *Function : Functions)
      Found |= namesFunctionOfMPI(Names, Function) ? bitOf(Which) : 0;
  };
  Add(Hook::Messages,
      {"Win_create", "Win_allocate", "Comm_create_errhandler",
       "Errhandler_create", "Grequest_start", "Type_create_keyval"});
  Add(Hook::Operations, {"Op_create"});
  Add(Hook::LateReductions,
      {"Iallreduce", "Ireduce", "Iscan", "Iexscan", "Allreduce_init",
       "Reduce_init", "Reduce_scatter_init", "Reduce_scatter_block_init",
       "Scan_init", "Exscan_init"});
  Add(Hook::Attributes, {"Comm_create_keyval", "Keyval_create"});
  return Found;
}

/// Whether the object is a system library or this runtime.
static bool isKnown(const dl_phdr_info &Object) {
  dl_find_object Own;
  return isInSystemLibrary(Object.dlpi_phdr) ||
         (!_dl_find_object(&Imported, &Own) && *Object.dlpi_name &&
          Own.dlfo_link_map->l_addr == Object.dlpi_addr);
}

static unsigned hooksOf(const dl_phdr_info &Object) {
  // The one defines the functions. The other's conversions only print.
  const char *File = basename(Object.dlpi_name);
  for (const char *Library : {"libc.so.", "libquadmath"})
    if (!std::strncmp(File, Library, std::strlen(Library)))
      return 0;
  static constexpr std::pair<const char *, Hook> Setters[] = {
      {"initstate", Hook::RandomState},
      {"setstate", Hook::RandomState},
      {"register_printf_function", Hook::Conversions},
      {"register_printf_specifier", Hook::Conversions},
      {"setenv", Hook::Environment},
      {"putenv", Hook::Environment},
      {"clearenv", Hook::Environment}};
  std::string_view Names = dynamicNames(Object);
  unsigned Found = 0;
  // A linker may store a name as the end of a longer one.
  for (auto [Name, Which] : Setters)
    if (Names.find(Name, 0, std::strlen(Name) + 1) != Names.npos)
      Found |= bitOf(Which);
  // Some of these have fesetenv, and OpenMP's changes it only as it starts.
  if (isKnown(Object))
    Found &= ~bitOf(Hook::Environment);
  return Found | hooksOfMPI(File, Names);
}

bool sluice::rt::mayUseHook(Hook Which) {
  // A thread that a fork left behind may hold the lock of this search.
  if (hasLostThreads())
    return true;
  unsigned long long NumLoaded = 0;
  dl_iterate_phdr(
      [](dl_phdr_info *Object, size_t, void *Count) {
        *static_cast<unsigned long long *>(Count) = Object->dlpi_adds;
        if (Object->dlpi_adds == NumSearched)
          return 1;
        Imported |= hooksOf(*Object);
        return 0;
      },
      &NumLoaded);
  NumSearched = NumLoaded;
  return Imported & bitOf(Which);
}
