// This process's place in a parallel job, as its launcher has told it: Open
// MPI's, MPICH's or Slurm's. Back ends use this too, and link nothing.

#ifndef SLUICE_LIB_RUNTIME_RANKS_H
#define SLUICE_LIB_RUNTIME_RANKS_H

#include <algorithm>
#include <cstdlib>
#include <optional>

/// Null in a process without MPI. The reference also finds a static library.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::weak, gnu::visibility("default")]] int PMPI_Finalize();

namespace sluice::rt {

struct Rank {
  int InJob, OnNode, NumOnNode;
};

/// None if no launcher has started the process, or if that has no MPI.
inline std::optional<Rank> findRank() {
  if (!PMPI_Finalize)
    return std::nullopt;
  // Each launcher's names for the fields. A batch script has Slurm's first two.
  static constexpr const char *Names[][3] = {
      {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK",
       "OMPI_COMM_WORLD_LOCAL_SIZE"},
      {"PMI_RANK", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
      {"SLURM_PROCID", "SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE"}};
  auto Read = [](const char *Name) {
    const char *Text = secure_getenv(Name);
    constexpr long Most = 1 << 30;
    return Text && '0' <= *Text && *Text <= '9'
               ? int(std::min(std::strtol(Text, nullptr, 10), Most))
               : -1;
  };
  for (const auto &Fields : Names)
    if (Rank Found = {Read(Fields[0]), Read(Fields[1]), Read(Fields[2])};
        Found.InJob >= 0 && Found.OnNode >= 0 && Found.NumOnNode > 0)
      return Found;
  return std::nullopt;
}

/// Which of the node's GPUs this process takes.
inline int gpuOfRank(int NumGPUs) {
  std::optional<Rank> Own = findRank();
  return Own ? Own->OnNode % NumGPUs : 0;
}

} // namespace sluice::rt

#endif
