// What Loops.cpp and the files for each kind of row share.

#ifndef SLUICE_TARGET_CPU_LOOPEMITTER_H
#define SLUICE_TARGET_CPU_LOOPEMITTER_H

#include "Chains.h"
#include "Lookup.h"
#include "Loops.h"
#include "Neighbours.h"
#include "Passes.h"
#include "RowGuard.h"
#include "Transposes.h"
#include "Uniform.h"

namespace sluice::cpu {

/// From so many vectors on, a row repays a faster loop that takes setting up.
constexpr int64_t VectorsInLongRow = 12;

class LoopEmitter {
public:
  LoopEmitter(llvm::Function &F, const stream::Kernel &Whole, const Version &S);
  void emit();

private:
  /// Knows the values of some nodes, and gives null for the others.
  using NodeValues = llvm::function_ref<llvm::Value *(stream::NodeId)>;
  struct FormPlan {
    std::vector<Lookup> Lookups;
    std::vector<Bundle> Bundles;
    std::vector<std::optional<Between>> Shuffled;
  };

  llvm::Value *min(llvm::Value *X, llvm::Value *Y) {
    return B.CreateBinaryIntrinsic(llvm::Intrinsic::smin, X, Y);
  }
  llvm::Value *max(llvm::Value *X, llvm::Value *Y) {
    return B.CreateBinaryIntrinsic(llvm::Intrinsic::smax, X, Y);
  }
  llvm::Value *plus(llvm::Value *X, int64_t Y) {
    return B.CreateAdd(X, B.getInt64(Y));
  }
  llvm::Value *accumulator(unsigned Index);
  void startAccumulators();
  void finishAccumulators();
  void prefetch(const Position &At);
  void emitRest(Position At, llvm::Value *First, llvm::Value *End);
  llvm::Value *toAligned(const Position &At, unsigned Lanes);
  llvm::Value *toAlignedIfLong(const Position &At, llvm::Value *Length);
  void emitVectorRow(const Position &At);
  void emitScalarRows(Position At, unsigned NumRows, int64_t Skew,
                      llvm::Value *First, llvm::Value *End);
  void emitWave(const Position &At, int64_t NumRows, int64_t Skew);
  void emitPlane(llvm::Value *Plane);

  // Iteration.cpp
  void prepare(const stream::Kernel &Form);
  llvm::Value *roundsToNearest();
  void prepareCases();
  void emitNode(Body &Values, stream::NodeId Id, NodeValues Given);
  void emitNodes(Body &Values, NodeValues Given,
                 llvm::ArrayRef<UniformCase> Choices = {});
  Body iterate(const stream::Kernel &Of, unsigned Lanes, const Position &At,
               llvm::Value *Active, NodeValues Given = nullptr,
               unsigned Step = 1, llvm::ArrayRef<UniformCase> Choices = {});
  void inRow(const Position &Row, llvm::function_ref<void()> Emit);
  Body evaluate(llvm::ArrayRef<stream::NodeId> Roots, const Position &At,
                unsigned Lanes);

  // OverlappingRows.cpp
  unsigned vectorsInStep() const;
  void emitOverlappingRows();
  void emitOverlappingRow(const Position &At, llvm::Value *InPasses);
  void emitRows(llvm::function_ref<void(const Position &)> EmitRow);
  void joinRows();
  llvm::DenseMap<stream::NodeId, llvm::Value *> shareTwins(const Position &At,
                                                           int Lanes);
  llvm::SmallVector<llvm::Value *>
  updatesOf(const Position &At, unsigned Lanes,
            llvm::ArrayRef<UniformCase> Choices = {});
  void emitOverlapping(const Position &At, unsigned Lanes,
                       llvm::SmallVectorImpl<llvm::Value *> &Left,
                       llvm::ArrayRef<UniformCase> Choices = {});
  void emitLatePairs(Position At, llvm::Value *End,
                     llvm::SmallVectorImpl<llvm::Value *> &Left);
  llvm::Value *emitGroups(Position At, llvm::Value *Next, int64_t NumVectors,
                          llvm::SmallVectorImpl<llvm::Value *> &Left);
  void emitUpdates(Position At, unsigned Lanes,
                   llvm::ArrayRef<llvm::Value *> Left);
  void emitShortRows(llvm::Value *Length, unsigned Lanes);

  // PassRows.cpp
  void preparePasses();
  llvm::Value *gainsByPasses(const Position &At);
  void emitPasses(Position At, llvm::Value *First, llvm::Value *End);

  // ColourRows.cpp
  llvm::Value *isOfColour(const Position &At, unsigned Lanes);
  llvm::Value *repeatsColours(Position At, llvm::Value *First,
                              llvm::Value *End);
  void emitColours(Position At, llvm::Value *First, llvm::Value *End);

  llvm::IRBuilder<> B;
  const RowGuard Guard;
  /// For the rows that pass the guard.
  const stream::Kernel &K;
  const stream::Kernel Interior;
  const Version &S;
  Arguments Args;
  Position Lo, Hi;
  /// For each accumulator: one value; and with lanes, a partial one in each.
  llvm::SmallVector<llvm::AllocaInst *> Totals, Partials;
  /// With lanes, it has the accumulators without a fold. Their partial values
  /// stay 0, and what the body computes from those is dead.
  std::optional<ChainEmitter> InOrder;
  /// Of K, Interior, and each pass and case.
  llvm::DenseMap<const stream::Kernel *, FormPlan> Plans;
  std::vector<UniformCase> Cases;
  llvm::Value *MayTakeCases = nullptr;
  RowPasses Passes;
  /// Whether a vector holds every other cell, even where it needs a mask.
  const bool PartsColours;
  /// The stores that are held back: those to arrays that the kernel also reads,
  /// or may; and one that comes late in any case.
  llvm::SmallVector<stream::NodeId> Updates;
  /// Of Interior, if a vector is to hold only the cells that pass them.
  std::vector<stream::NodeId> ColourTests;
};

} // namespace sluice::cpu

#endif
