// Lets one thread stand in for an OpenMP team that shares marked loops. Their
// launches then meet in one queue, and the runtime's workers have the cores.
//
//   omp parallel                     for (t...) {
//   for (t...) {                       if (!launch) omp parallel { omp for A }
//     omp for     A           ->       B
//     omp single  B                  }
//   }
//
// That is right if the code that all threads run has no effect of its own, and
// leaves each with the same private values. Whatever could still notice the
// team gets one: a loop that does not launch, and unknown calls in B.

#ifndef SLUICE_EXTRACT_TEAMS_H
#define SLUICE_EXTRACT_TEAMS_H

#include "sluice/Extract/Markers.h"
#include "llvm/IR/Instructions.h"

namespace sluice {

struct DissolvedTeam {
  /// Stands where the fork was. Its last argument is the team's size, or 0.
  llvm::CallInst *Call;
  /// What the fork had: its place, the team's function, and its proc_bind.
  llvm::Value *Place, *Body, *Binding = nullptr;
};

/// Gives each such team copies of its functions. In Marked, their nests take
/// the place of the originals' shared loops. Those of a team that has to stay
/// are reported and removed. Shared loops that no team of M reaches remain.
std::vector<DissolvedTeam> dissolveTeams(llvm::Module &M,
                                         std::vector<MarkedCode> &Marked);

/// Puts the fork back.
void restoreTeam(const DissolvedTeam &Team);

/// For a shared loop that remains: goes to its OpenMP form unless the team has
/// one thread. Returns the nest with a new Before, and sets InTeam to a place
/// that only larger teams reach.
MarkedCode requireLoneThread(const MarkedCode &Code,
                             llvm::Instruction *&InTeam);

} // namespace sluice

#endif
