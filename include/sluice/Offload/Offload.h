// The two steps of stream offload. Between them the module is complete and
// right: every launch falls back to the original nest until it is lowered.

#ifndef SLUICE_OFFLOAD_OFFLOAD_H
#define SLUICE_OFFLOAD_OFFLOAD_H

#include "sluice/Target/Target.h"
#include "llvm/Analysis/TargetLibraryInfo.h"

namespace sluice {

/// What a link may do with the module: nothing; inline from other files; or
/// that, and finish Sluice's steps.
enum class LinkTimeWork { None, Inlining, Full };

/// Replaces the markers by calls into the runtime, whose descriptors hold
/// Stream IR as text. Listing, if given, gets that text and the polyhedral
/// sets. Library is that of the pipeline. Returns whether the module changed.
/// If a full link follows, nests that call into other files are left to it.
bool captureOffload(llvm::Module &M, const Options &Opts,
                    const llvm::TargetLibraryInfo *Library,
                    llvm::raw_ostream *Listing = nullptr,
                    LinkTimeWork Later = LinkTimeWork::None);

/// Does the same for the nests that were left to the link.
bool captureAtLink(llvm::Module &M, const Options &Opts,
                   const llvm::TargetLibraryInfo *Library);

/// Stops watching local variables that no nest can reach, so that they can go
/// to registers. It sees more after inlining.
bool dropNeedlessWatches(llvm::Function &F);

/// Lets the launches in regions wait, and announces the host's accesses there.
/// It sees more, and so waits longer, after a link.
bool deferLaunches(llvm::Module &M, const Options &Opts,
                   const llvm::TargetLibraryInfo *Library);

/// Generates code for the kernels and regions that have none yet. If the link
/// defers, any launch may come to wait.
bool generateCode(llvm::Module &M, const Options &Opts,
                  llvm::ArrayRef<Target> Targets, bool LinkDefers);

/// Prints the schedules that generateCode would use for each region, or why a
/// target has none.
void listSchedules(llvm::Module &M, const Options &Opts,
                   llvm::ArrayRef<Target> Targets, llvm::raw_ostream &OS);

/// Skips calls into the runtime while they would do nothing.
bool skipIdleCalls(llvm::Module &M, const Options &Opts);

/// Gives the runtime the source line of each call that may end a cascade. No
/// other step may follow.
bool nameLines(llvm::Module &M);

/// Whether M calls into the runtime, so that the later steps may have work.
bool hasCapturedCode(const llvm::Module &M);

} // namespace sluice

#endif
