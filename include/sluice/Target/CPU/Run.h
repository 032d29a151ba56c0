// The CPU code of one kernel: sluice_kernel::Run (Runtime/ABI.h).

#ifndef SLUICE_TARGET_CPU_RUN_H
#define SLUICE_TARGET_CPU_RUN_H

#include "sluice/Target/Target.h"

namespace sluice {

struct RunFunction {
  llvm::Function *Entry = nullptr;
  /// On a processor with just the instruction set of the code around the nest.
  unsigned Lanes = 1;
  /// The kernel's image for "cpu" (Runtime/CPU.h), if others have more lanes.
  Image Wider;
  /// If threads can share its sums in source order (Runtime/Sums.h).
  Image Sums;
};

/// Where a stream is expected to lie in an array of structs.
struct MemberPlace {
  /// The stream that it is counted from: an earlier one, or itself.
  unsigned First;
  int64_t DistanceInBytes;
};

/// Whether Run would have several iterations under way at once, in lanes or in
/// a wavefront. If not, the original nest is at least as fast.
bool overlapsIterations(const stream::Kernel &K);

/// Takes any verified kernel. Members is empty, or has a place for each stream.
RunFunction emitRun(llvm::Module &Host, const stream::Kernel &K,
                    const Options &Opts, llvm::ArrayRef<MemberPlace> Members);

/// The kernel's image "cpu-lean" (Runtime/CPULean.h), if it has one.
Image emitLean(llvm::Module &Host, const stream::Kernel &K, const Options &Opts,
               llvm::ArrayRef<MemberPlace> Members);

} // namespace sluice

#endif
