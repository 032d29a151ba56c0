// What the planner knows of each kind of machine, and the search for the best
// schedule on one.

#ifndef SLUICE_SCHEDULE_DESCRIPTION_H
#define SLUICE_SCHEDULE_DESCRIPTION_H

#include "sluice/Schedule/Schedule.h"
#include "sluice/Support/Diagnostics.h"
#include "sluice/Support/Options.h"
#include "sluice/Support/Reasons/Target.def"

namespace sluice::schedule {

struct Description {
  std::string Name;
  Abilities Takes;
  Sweep How;
  /// The tiles to try.
  std::function<llvm::SmallVector<TileSize>(const Pipeline &)> Sizes;
  /// Completes a schedule: its frame, its storage, and what the search goes by.
  /// A refusal ends the search.
  std::function<llvm::Error(Schedule &)> LayOut;

  /// The depths to try, rising; unless the user has asked for one.
  llvm::SmallVector<unsigned, 12> Depths;
  unsigned AskedDepth = 0;
  bool NeedsTimeLoop = true;
  /// Whether the code for a depth is that of one step, repeated.
  bool RepeatsOneStep = false;
  /// Whether every machine that loads the code can run it. If this is set, a
  /// shallower schedule that can is added, also for the steps left over.
  std::function<bool(const Schedule &)> IsPortable;
  /// The cost below which fused code is worth having; null if it always is.
  double (*CostToBeat)(const TimeStep &) = nullptr;
  /// A deeper schedule must cost less than this share of the best so far.
  double Gain = 1;
  /// If the depth that was asked for does not fit; and if none is worth having.
  ReasonId TooDeep = Reason::CascadeTooLargeForGPU;
  ReasonId NoGain = Reason::CascadeGainsNothing;
};

/// The verified schedules for the region of M, or its only kernel; the best
/// first. Refusals point at Where.
llvm::Expected<std::vector<Schedule>>
chooseSchedules(const stream::Module &M, const Description &On,
                const llvm::DebugLoc &Where = {});

/// AskedLanes is 0 or a power of two.
Description describeCPU(unsigned VectorInBytes, unsigned NumRegisters,
                        unsigned AskedLanes);
/// A GPU architecture, such as sm_70, whose warps have this many lanes.
Description describeWarps(llvm::StringRef Name, int Lanes, const Options &Opts);
/// Any device that runs work-groups, through SYCL or OpenCL.
Description describeWorkGroups(llvm::StringRef Name, const Options &Opts);
/// An FPGA that runs OpenCL kernels with channels.
Description describeChain(const Options &Opts);
/// Hardware that is written in SPD. The pitches that are 0 are chosen.
Description describeSPD(unsigned Lanes, const Frame::Extents &Pitch);

/// What a back end that follows Runtime/GPUImage.h takes.
Abilities deviceAbilities();

/// One nest as a kernel of its own, on the FPGA of describeChain.
struct NestSchedule {
  Frame Tile;
  /// The streams that have a line buffer, with their taps. The cell that enters
  /// it is at the greatest.
  std::map<unsigned, Reach> Lines;
  /// The streams that are written, if all come and go through host pipes.
  std::map<unsigned, Reach> Piped;
};

NestSchedule scheduleNest(const stream::Kernel &K, const Options &Opts);
/// Nothing unless K is a plain stream of rank 1 whose cells fit a packet.
std::optional<NestSchedule> schedulePipedNest(const stream::Kernel &K,
                                              unsigned PacketInBytes,
                                              const Options &Opts);

} // namespace sluice::schedule

#endif
