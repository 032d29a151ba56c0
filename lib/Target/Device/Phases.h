// What the phases of Runtime/GPUPhases.h share.

#ifndef SLUICE_LIB_TARGET_DEVICE_PHASES_H
#define SLUICE_LIB_TARGET_DEVICE_PHASES_H

#include "sluice/Runtime/GPUPhases.h"
#include "sluice/Target/Device/Kernels.h"

namespace sluice::device {

/// Adds the phases that K can have, and gives their plan. Without any, it is
/// empty.
std::optional<gpu::PhasePlan> buildPhases(Builder &B, const stream::Kernel &K);

/// A value that later phases need of each iteration.
struct Term {
  stream::NodeId Id;
  /// If it is an operand of a step that a condition may skip: that step, and
  /// the bits that then stand for it, and leave the sum as it is.
  stream::NodeId Step = stream::NoNode;
  uint64_t Neutral = 0;
  /// A leaf that is the same in all iterations, or an access that still finds
  /// the value after the nest. Without one, the value is kept.
  stream::NodeId Source = stream::NoNode;
  /// The bytes that an iteration keeps before it.
  unsigned KeptAt = 0;
};

/// An accumulator to which each iteration adds, in one or more steps.
struct Sum {
  struct Step {
    stream::Op Opcode;
    /// Into Terms. The sum is the other operand: the last of an Fma, and else
    /// the first.
    llvm::SmallVector<unsigned, 2> Operands;
  };
  unsigned Accumulator;
  /// Into Folds::Terms.
  llvm::SmallVector<unsigned> Terms;
  llvm::SmallVector<Step> Steps;
};

/// How phases find the accumulators of a kernel.
struct Folds {
  /// The sums, which have one type, and then the accumulators with a Fold.
  llvm::SmallVector<unsigned> Order;
  std::vector<Sum> Sums;
  /// Of an ordered kernel, the first are those of termsOfFolds.
  std::vector<Term> Terms;
  unsigned NumFromWaves = 0, KeptInBytes = 0, TileSize = 0;
};

/// Empty if some accumulator is neither a sum nor has a Fold, or if they do not
/// fit the device.
std::optional<Folds> planFolds(const stream::Kernel &K, const Traits &Device);

/// A kernel's arguments, as a thread of a phase has them.
struct BoundPhase : BoundKernel {
  BoundPhase(Builder &B, const stream::Kernel &K, const Folds &Plan,
             gpu::Phase Which)
      : BoundKernel(B, K, kindOf(Which)), Plan(Plan) {}

  using BoundKernel::word;
  Value word(gpu::PhaseWord Word, llvm::StringRef Name) const {
    return B.word(Words.Total + Word, Name, UInt);
  }
  Value word(gpu::ColumnTileWord Word, llvm::StringRef Name) const {
    return word(gpu::PhaseWord(Word), Name);
  }
  Ref words(gpu::PhaseWord Word, llvm::StringRef Name) const {
    return B.array(Words.Total + Word, Name, ULong, Use::Written);
  }
  /// Of sum number Which: its next tile, and its bits before that.
  Ref nextTile(Value Which) const { return progress(Which * 2); }
  Ref bitsSoFar(Value Which) const { return progress(Which * 2 + 1); }
  /// Place is in Plan.Order.
  Ref estimate(Value Tile, Value Place) const {
    return words(
        gpu::EstimatesWord,
        "estimates")[Tile.to(Long) * int64_t(Plan.Order.size()) + Place];
  }
  Iteration iteration(Value Number, Value Counts = true) const;

  /// Stores T for iteration Number.
  void keep(const Term &T, Value Number, Value V, Value Condition) const;
  /// Gives T for an iteration that has run.
  Value fetch(const Term &T, const Iteration &I, Value Number) const;

  const Folds &Plan;

private:
  Ref progress(Value Index) const {
    return array(gpu::ResultsWord, "results",
                 ULong)[Index + int64_t(K.Accumulators.size())];
  }
  Ref kept(const Term &T, Value Number) const;
};

/// Adds the function of a phase, and calls Body inside it.
void buildPhase(Builder &B, const stream::Kernel &K, const Folds &Plan,
                gpu::Phase Which, unsigned BlockSize, const char *Purpose,
                llvm::function_ref<void(const BoundPhase &)> Body);

/// Fills in the skew and the tile, if a kernel can run in waves and gains by
/// it.
bool planWaves(const stream::Kernel &K, gpu::PhasePlan &Into);
void buildWave(Builder &B, const stream::Kernel &K, const Folds &Plan,
               const gpu::PhasePlan &Shape);
/// Adds Terms, and Total if it is needed.
void buildTerms(Builder &B, const stream::Kernel &K, const Folds &Plan);
/// Adds the phases of a round.
void buildRound(Builder &B, const stream::Kernel &K, const Folds &Plan);

/// Adds Columns and gives its tile, if a kernel's iterations are independent
/// and it saves them many loads.
bool buildColumns(Builder &B, const stream::Kernel &K, gpu::PhasePlan &Shape);

/// The threads of a block of Try and of Walk. A tile is a multiple of this.
constexpr unsigned ThreadsForTile = 64;

/// The operation that joins two partial results of A, and its identity.
stream::Node foldOf(const stream::Kernel &K, const stream::Accumulator &A);
Value identityOf(Builder &B, const stream::Accumulator &A);
/// Joins the Sums of a block's threads, for these accumulators. The tree is
/// fixed, so that every run gives the same bits. The first thread then has the
/// results.
std::vector<Ref> foldBlock(const BoundKernel &Nest, unsigned Size,
                           llvm::ArrayRef<unsigned> Accumulators);
/// Enough loads in flight to hide their latency, and few enough registers.
unsigned iterationsPerThread(const stream::Kernel &K);

} // namespace sluice::device

#endif
