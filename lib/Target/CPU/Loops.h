// The loops of one version of a kernel.

#ifndef SLUICE_TARGET_CPU_LOOPS_H
#define SLUICE_TARGET_CPU_LOOPS_H

#include "Isa.h"
#include "Wavefront.h"
#include "sluice/Target/CPU/Run.h"

namespace sluice::cpu {

/// How one version of the kernel runs.
struct Version {
  Isa Set;
  unsigned Lanes = 1;
  Wavefront Wave;
  /// What it takes the unknown strides to be.
  enum Assumption {
    Any,
    /// In an ordered kernel, none is 0.
    NonZero,
    /// Also, the innermost ones are the element size.
    Dense
  } Strides = Any;
  /// The kernel's innermost iterations for each one of the box.
  unsigned NumMembers = 1;
  /// Whether the middle of a row may take more lanes.
  bool MayWiden = false;
  /// Where it takes the streams to lie, if it does.
  llvm::ArrayRef<MemberPlace> Members;
};

/// Whether a result depends on which iterations share a lane.
bool roundsByLanes(const stream::Kernel &K);

/// Fills in F, which has the parameters of a kernel's Run or of a trial.
void emitLoops(llvm::Function &F, const stream::Kernel &K, const Version &S);

} // namespace sluice::cpu

#endif
