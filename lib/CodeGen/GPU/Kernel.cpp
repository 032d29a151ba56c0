// Chooses the form of a kernel's device code, and writes its plan.

#include "Kernel.h"
#include "Iteration.h"

using namespace llvm;
using namespace sluice;

void gpu::emitKernel(Program &Into, const stream::Kernel &K) {
  std::vector<TablePlan> Tables(K.Tables.size(), {1, 0});
  for (const stream::Node &N : K.Nodes)
    if (N.Opcode == stream::Op::Scatter)
      Tables[N.Index].GranuleInBytes = 1;
  for (const stream::Node &N : K.Nodes) {
    if (!N.isIndirect())
      continue;
    TablePlan &T = Tables[N.Index];
    T.AlignmentInBytes = std::max(T.AlignmentInBytes, provenAlignment(K, N));
    if (T.GranuleInBytes)
      T.GranuleInBytes = std::max(T.GranuleInBytes, bytesOf(N.Ty));
  }
  Into.Plan = bytesOfArray<TablePlan>(Tables).str();

  bool Independent = K.Rank && !K.Ordered;
  if (Independent && all_of(K.Accumulators, [](const stream::Accumulator &A) {
        return A.Fold.has_value();
      }))
    return emitParallel(Into, K);
  if (!Independent || !emitOrderedFold(Into, K))
    emitInOrder(Into, K, Tables);
}
