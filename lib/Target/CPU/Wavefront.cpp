// Chooses the rows and the skew of a wavefront from the kernel's distances.

#include "Wavefront.h"
#include "Body.h"

using namespace sluice::cpu;
using namespace sluice::stream;

/// Two adders with a latency of four are then busy. More rows would not have a
/// register for each address.
constexpr unsigned MaxRows = 8, MaxNodesInLoop = 400;
/// Keeps the rows of a power-of-two grid out of each other's cache sets.
constexpr int64_t MinSkewInBytes = 32, MaxSkew = 64;

Wavefront sluice::cpu::planWavefront(const Kernel &K) {
  auto IsOrdered = [](const Accumulator &A) { return !A.Fold; };
  std::optional<int64_t> Lag = K.rowLag();
  if (!K.Ordered || !Lag || *Lag > MaxSkew ||
      llvm::any_of(K.Accumulators, IsOrdered))
    return {};
  // One more, so that a row need not wait for the store just above it.
  int64_t LeastSkew = *Lag + 1, Skew = LeastSkew;
  for (const Node &N : K.Nodes) {
    if (N.Opcode == Op::Call)
      return {};
    if (N.Opcode != Op::Store)
      continue;
    // A stride that is unknown here may turn out to be 0; the code checks.
    const Stream &S = K.Streams[N.Index];
    if (!S.varies(RowDim) || !S.varies(InnerDim))
      return {};
    Skew = std::max<int64_t>(Skew, MinSkewInBytes / bytesOf(S.Ty));
  }
  return {std::clamp<unsigned>(MaxNodesInLoop / K.Nodes.size(), 1, MaxRows),
          Skew, LeastSkew};
}

std::vector<Recurrence> sluice::cpu::findRecurrences(const Kernel &K) {
  std::vector<Recurrence> Found;
  for (auto [LoadId, Load] : llvm::enumerate(K.Nodes)) {
    if (Load.Opcode != Op::Load || Load.Mask != NoNode)
      continue;
    uint64_t Stream = Load.Index;
    auto IsStore = [&](const Node &N) {
      return N.Opcode == Op::Store && N.Index == Stream;
    };
    auto Store = llvm::find_if(K.Nodes, IsStore);
    if (llvm::count_if(K.Nodes, IsStore) != 1 || Store->Mask != NoNode)
      continue;
    if (std::equal(Load.Offset.begin(), Load.Offset.end() - 1,
                   Store->Offset.begin()) &&
        int64_t(Load.Offset[InnerDim]) + 1 == Store->Offset[InnerDim])
      Found.push_back({NodeId(LoadId), NodeId(Store - K.Nodes.begin())});
  }
  return Found;
}
