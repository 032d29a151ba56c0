// Floating-point accumulators that need source order, in a kernel with lanes.

#ifndef SLUICE_TARGET_CPU_CHAINS_H
#define SLUICE_TARGET_CPU_CHAINS_H

#include "Body.h"
#include "ExactSum.h"

namespace sluice::cpu {

/// The part of a kernel that must go one iteration at a time.
struct Chains {
  /// The accumulators that have no fold.
  llvm::SmallVector<unsigned> Accumulators;
  /// The nodes that depend on those, in order. All are plain arithmetic.
  llvm::SmallVector<stream::NodeId> Links;
  /// The other nodes that the links and the accumulators read.
  llvm::SmallVector<stream::NodeId> Terms;

  /// Whether ExactSum takes them all.
  bool areSums(const llvm::Module &Host, const stream::Kernel &K) const;
};

/// For each node, whether it is a link.
std::vector<bool> findLinks(const stream::Kernel &K);
/// For each node, whether it stays inside the innermost loop.
std::vector<bool> findVarying(const stream::Kernel &K);

/// Empty if K has no such accumulator, or if they keep it to one lane.
std::optional<Chains> findChains(const stream::Kernel &K);

/// Takes the terms of each vector, and carries the chains through them.
class ChainEmitter {
public:
  /// Totals has a variable for each of the kernel's accumulators.
  ChainEmitter(llvm::IRBuilderBase &B, const stream::Kernel &K, Chains Parts,
               unsigned Lanes, llvm::ArrayRef<llvm::AllocaInst *> Totals);

  /// The next iterations. Active is null, or holds in the first few lanes.
  void take(Body &Values, unsigned NumLanes, llvm::Value *Active);
  /// Brings the totals up to date.
  void finish();

private:
  llvm::Value *slot(unsigned Term, llvm::Value *Index);
  void runOne(llvm::Value *Index, llvm::MutableArrayRef<llvm::Value *> Running);
  void runInOrder(llvm::Value *End);
  void addToBlock(Body &Values, unsigned NumLanes, llvm::Value *Active);
  void endBlock();
  void aim();
  llvm::Value *isTrial();

  llvm::IRBuilderBase &B;
  const stream::Kernel &K;
  const Chains Parts;
  const unsigned Lanes;
  /// The iterations in a block.
  int64_t Block;
  /// Of the chains' accumulators.
  llvm::SmallVector<llvm::AllocaInst *> Totals;
  /// For each term a row, with room for a block and a vector.
  llvm::AllocaInst *Rows;
  llvm::SmallVector<uint64_t> RowOffsets;

  /// Empty, and the rest null, unless every chain is a sum.
  llvm::SmallVector<ExactSum, 1> Sums;
  /// The iterations that are in the rows; those to run in order before a block
  /// begins; and what that becomes if the block fails.
  llvm::AllocaInst *Held = nullptr, *Pause = nullptr, *NextPause = nullptr;
  /// The function's last parameter, if it may run a trial (Runtime/Sums.h).
  llvm::Value *Shortcuts = nullptr;
};

} // namespace sluice::cpu

#endif
