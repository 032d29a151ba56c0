// A pipeline as a chain of kernels: one that reads memory, one for each stage,
// and one that writes memory. All sweep the same frame.
//
//   read --u--> stage 0 --v--> stage 1 --u'--> write
//                  `------u, 64 ticks late-------^
//
// A channel carries one version, a beat in each tick, from one kernel to a
// later one. A version with several readers is passed on from each to the next.
// What a reader needs only later waits in the channel: it skips its first Delay
// reads, and the sender its last Delay writes.
//
// Delay + 1 places cannot deadlock. If the kernels take turns in order, one
// tick each, no read finds its channel empty and no channel holds more than
// that. Blocking channels with one writer and one reader each make all
// schedules end alike, so since that one ends, all do.

#ifndef SLUICE_LIB_EMIT_FPGA_CHAIN_H
#define SLUICE_LIB_EMIT_FPGA_CHAIN_H

#include "Frame.h"
#include "sluice/CodeGen/Images.h"

namespace sluice::fpga {

/// Ages count the cells since the version appeared.
struct Channel {
  schedule::VersionId Version;
  /// Kernels: 0 reads memory, and 1 + s is stage s.
  unsigned From, To;
  /// Of the beat when it is sent and when it is received, in whole beats; and
  /// of the oldest cell that the receiver's line buffer keeps.
  int64_t SentAge, ReceivedAge, OldestAge;
};

struct Chain {
  Chain(schedule::Pipeline Graph, unsigned Lanes, const Options &Opts);

  unsigned writer() const { return P.Stages.size() + 1; }
  int64_t delayInTicks(const Channel &C) const {
    return (C.ReceivedAge - C.SentAge) / Shape.Lanes;
  }
  /// How far behind the clock a kernel is: its iteration, or the writer's cell.
  Tap lagOf(unsigned Kernel) const;
  /// The age of the cell that this kernel reads at this tap.
  Tap ageOf(unsigned Kernel, schedule::VersionId V, const Tap &Offset) const;
  /// In all line buffers, and in the channels without their slack.
  int64_t bufferedInBytes() const;

  schedule::Pipeline P;
  Frame Shape;
  std::vector<Channel> Channels;
};

/// The deepest chain that fits, or that of -sluice-unroll. M comes from
/// gpu::prepareForTiles.
llvm::Expected<Chain> chooseChain(const TargetContext &Context,
                                  const stream::Module &M);

std::string printChain(const Chain &C, const gpu::CascadeWords &Words,
                       llvm::StringRef Symbol);

} // namespace sluice::fpga

#endif
