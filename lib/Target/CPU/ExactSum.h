// Adds a block of terms to a sum at once, with the bits of source order.

#ifndef SLUICE_TARGET_CPU_EXACTSUM_H
#define SLUICE_TARGET_CPU_EXACTSUM_H

#include "Building.h"

namespace sluice::cpu {

/// Links are the nodes that depend on an accumulator without a fold, in order.
class ExactSum {
public:
  /// Whether each iteration only adds terms to accumulator Which, or leaves it.
  static bool takes(const llvm::Module &Host, const stream::Kernel &K,
                    llvm::ArrayRef<stream::NodeId> Links, unsigned Which);

  /// The block starts empty, where B is.
  ExactSum(llvm::IRBuilderBase &B, const stream::Kernel &K,
           llvm::ArrayRef<stream::NodeId> Links, unsigned Which,
           unsigned Lanes);

  /// The next blocks start at a sum with this one's sign and exponent. A block
  /// that holds leaves those as they are.
  void aimAt(llvm::Value *Sum);
  /// One iteration in each lane of Active, which is null for all. Terms has a
  /// value for each node that a link reads and that is no link itself.
  void add(llvm::ArrayRef<llvm::Value *> Terms, llvm::Value *Active);
  void clear();

  struct Outcome {
    llvm::Value *Sum;
    /// If this is false, Sum is of no use.
    llvm::Value *Holds;
  };
  /// Of the block, before which the sum was Start.
  Outcome end(llvm::Value *Start);
  /// Stores the block's sluice_shortcut, for any sum with the sign and exponent
  /// of Start. Returns about where Start would end.
  llvm::Value *endTrial(llvm::Value *Start, llvm::Value *Shortcut);

private:
  /// The block adds Net to any sum whose bits lie strictly between the two.
  struct Effect {
    llvm::Value *Net, *Least, *Most;
  };
  Effect effectNear(llvm::Value *Sum);

  llvm::IRBuilderBase &B;
  const stream::Kernel &K;
  llvm::SmallVector<stream::NodeId> Steps;
  stream::NodeId Last;
  /// The two numbers that stand for the sum, in all lanes.
  llvm::AllocaInst *Evens, *Odds;
  /// In each lane: the sum of the changes, and of their magnitudes; and a
  /// lowest bit that is set until there is a tie.
  llvm::AllocaInst *Change, *Travel, *Untied;
};

} // namespace sluice::cpu

#endif
