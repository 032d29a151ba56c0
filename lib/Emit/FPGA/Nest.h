// One nest as one single work-item kernel.
//
// Where iterations are independent, a stream with several taps is read once,
// into a line buffer, and a tick runs several lanes. Any other nest is its
// loops in source order.

#ifndef SLUICE_LIB_EMIT_FPGA_NEST_H
#define SLUICE_LIB_EMIT_FPGA_NEST_H

#include "Frame.h"
#include "sluice/Runtime/FPGAImage.h"
#include "sluice/Schedule/Pipeline.h"
#include <map>

namespace sluice::fpga {

struct NestPlan {
  Frame Shape;
  /// The streams that have a line buffer, with their taps. The cell that enters
  /// it is at the greatest.
  std::map<unsigned, schedule::Reach> Lines;
  /// Both are empty unless streams come and go through host pipes.
  std::vector<PipePort> Inputs, Outputs;
};

NestPlan planNest(const stream::Kernel &K, const Options &Opts);
/// Nothing unless K is a plain stream of rank 1 whose cells fit a packet.
std::optional<NestPlan> planPipedNest(const stream::Kernel &K,
                                      const Options &Opts);

std::string printNest(const stream::Kernel &K, const NestPlan &Plan,
                      llvm::StringRef Symbol);

} // namespace sluice::fpga

#endif
