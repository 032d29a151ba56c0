// Chooses the form of a kernel's device code, and writes its plan.

#include "Kernel.h"
#include "Iteration.h"

using namespace llvm;
using namespace sluice;

void gpu::emitKernel(Program &Into, const stream::Kernel &K) {
  std::vector<TablePlan> Tables = planTables(K);
  Into.Plan = bytesOfArray<TablePlan>(Tables).str();

  bool Independent = K.Rank && !K.Ordered;
  if (Independent && all_of(K.Accumulators, [](const stream::Accumulator &A) {
        return A.Fold.has_value();
      }))
    return emitParallel(Into, K);
  if (!Independent || !emitOrderedFold(Into, K))
    emitInOrder(Into, K, Tables);
}
