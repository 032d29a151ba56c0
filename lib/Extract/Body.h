// Flattens a prepared nest into the straight-line body of a kernel. Branches
// become masks and selects. A statement outside the innermost loop runs in that
// loop's first or last iteration.

#ifndef SLUICE_EXTRACT_BODY_H
#define SLUICE_EXTRACT_BODY_H

#include "Affine.h"
#include "Streams.h"
#include "sluice/Stream/NodeBuilder.h"

namespace sluice {

/// A body whose taps have addresses but no streams yet, and the host's value
/// for each of its arguments.
struct Draft {
  stream::Kernel Kernel;
  llvm::SmallVector<AffineAccess, 0> Accesses;
  llvm::SmallVector<Polynomial, 0> TableBases;
  llvm::SmallVector<llvm::Value *> Scalars, FirstValues;
  llvm::SmallVector<Stub::Output> Outputs;
  /// Reads from before an inner loop, which its iterations repeat.
  llvm::SmallVector<stream::NodeId> Repeated;
  /// Reads that the source makes before stores which now come first.
  llvm::SmallVector<stream::NodeId> Early;
};

class BodyBuilder {
public:
  BodyBuilder(const PreparedNest &Nest, Stub &Host, AffineModel &Model,
              CopyAnalyses &Analyses, Draft &Out);
  llvm::Error run();

private:
  using NodeId = stream::NodeId;

  // Body.cpp
  NodeId valueOf(llvm::Value *V);
  NodeId translate(llvm::Instruction &I);
  NodeId ofInvariant(llvm::Value *HostValue, llvm::StringRef Name);
  llvm::SmallVector<stream::NodeId, 3>
  ofInvariantFactors(llvm::CallInst &MultiplyAdd);
  std::string nameOf(llvm::Value *Invariant) const;
  NodeId ofPolynomial(const Polynomial &P);
  NodeId fail(ReasonId Why, const llvm::Instruction &At,
              llvm::ArrayRef<std::string> Arguments = {});

  // Masks.cpp
  NodeId ofSubdomain(Subdomain Where);
  NodeId ofCondition(const Form &Condition);
  std::optional<NodeId> asCuts(llvm::ICmpInst &Test);
  /// Whether BB runs, given that Root, which dominates it, does.
  NodeId reaches(llvm::BasicBlock *BB, llvm::BasicBlock *Root);
  NodeId takes(llvm::BasicBlock *From, llvm::BasicBlock *To,
               llvm::BasicBlock *Root);
  /// Whether this is the first or the last iteration of the loops from Dim in.
  NodeId atEnd(unsigned Dim, bool Last);
  /// The first dimension whose loop does not hold BB.
  unsigned dimensionBelow(const llvm::BasicBlock *BB) const;
  /// Whether an iteration of L's box is one of L's own, given that L is
  /// entered.
  NodeId isWithin(const llvm::Loop &L);
  NodeId ofLastValue(llvm::PHINode &Exit, const llvm::Loop &Slanted);
  bool outlivesFirstIteration(llvm::Instruction &I) const;
  NodeId maskOf(llvm::Instruction &I);
  NodeId ofPremise(const Premise &If);
  NodeId ofPremises(llvm::ArrayRef<Premise> Given);
  NodeId ofMerge(llvm::PHINode &Phi);

  // Accesses.cpp
  /// Gives the value for a load. Stored is the value of a store.
  NodeId access(llvm::Instruction &I, llvm::Value *Address, NodeId Mask,
                NodeId Stored);
  NodeId indirectAccess(llvm::Instruction &I, llvm::Value *Address,
                        stream::Node N);
  NodeId addAccess(llvm::Instruction &I, stream::Node N);

  // Carried.cpp
  unsigned addAccumulator(llvm::Value &Source, llvm::Value *First);
  void findChain(llvm::PHINode &Outermost);
  NodeId ofCarried(llvm::PHINode &Phi);
  void addOutput(llvm::CallInst &Output);
  void closeAccumulators();

  const PreparedNest &Nest;
  Stub &Host;
  AffineModel &Model;
  CopyAnalyses &Analyses;
  llvm::LoopInfo &Loops;
  Draft &Out;
  stream::NodeBuilder Nodes;
  std::optional<Refusal> Failure;
  unsigned Depth = 0;
  llvm::DenseMap<const llvm::BasicBlock *, unsigned> Position;
  llvm::DenseMap<llvm::Value *, NodeId> Values;
  llvm::DenseMap<std::pair<llvm::BasicBlock *, llvm::BasicBlock *>, NodeId>
      Reached;

  struct Carried {
    llvm::PHINode *Phi;
    unsigned Accumulator;
    /// Carried through all the loops, by one phi in each; Phi is the innermost.
    bool IsChain;
  };
  llvm::SmallVector<Carried> Open;
  /// The values that chains leave after the nest.
  llvm::DenseMap<llvm::Value *, unsigned> Results;
};

} // namespace sluice

#endif
