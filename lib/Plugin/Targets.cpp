// The list of targets. The interpreter needs no image, and so no row.

#include "Targets.h"
#include "sluice/Target/CPU/FusedCode.h"
#include "sluice/Target/GPU/Targets.h"
#include "sluice/Target/OpenCL/Target.h"
#include "sluice/Target/SPD/Targets.h"
#include "sluice/Target/SYCL/Target.h"

using namespace llvm;
using namespace sluice;

SmallVector<Target> sluice::chosenTargets(const Options &Opts) {
  const Target All[] = {
      CPUTarget,  SPDTarget, RTLTarget,    AXITarget,
      CUDATarget, HSATarget, OpenCLTarget, SYCLTarget,
  };
  return to_vector(make_filter_range(
      All, [&](const Target &T) { return Opts.hasTarget(T.Name); }));
}
