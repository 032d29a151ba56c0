// One iteration of a kernel, as one thread runs it on device memory.

#ifndef SLUICE_LIB_CODEGEN_GPU_ITERATION_H
#define SLUICE_LIB_CODEGEN_GPU_ITERATION_H

#include "Builder.h"

namespace sluice::gpu {

using Point = std::array<llvm::Value *, stream::NumDims>;

class Iteration {
public:
  /// The iteration is Ahead past Origin in the outermost dimension, or at it if
  /// Ahead is null. Where Counts is false it writes nothing.
  Iteration(Builder &B, const stream::Kernel &K, const Point &Origin,
            llvm::Value *Ahead = nullptr, llvm::Value *Counts = nullptr);

  /// Emits a node whose operands and mask are there.
  void emit(stream::NodeId Id);
  /// Emits the wanted nodes, in order.
  void emit(const std::vector<bool> &Wanted);

  llvm::Value *&operator[](stream::NodeId Id) { return Values[Id]; }
  llvm::Value *counts() const { return Counts; }
  /// Null if the node has no mask.
  llvm::Value *maskOf(const stream::Node &N) const {
    return N.Mask == stream::NoNode ? nullptr : Values[N.Mask];
  }

  /// What `current` reads, for each accumulator.
  llvm::SmallVector<llvm::Value *, 2> Current;

private:
  llvm::Value *counter(unsigned Dim);
  llvm::Value *addressOfTap(const stream::Node &N);
  llvm::Value *emitLeaf(const stream::Node &N);
  llvm::Value *emitAccess(const stream::Node &N);

  Builder &B;
  const stream::Kernel &K;
  KernelWords Words;
  Point Origin;
  llvm::Value *Ahead, *Counts;
  std::vector<llvm::Value *> Values;
};

/// The accumulators of a thread that sees every iteration, in source order.
class Accumulators {
public:
  Accumulators(Builder &B, const stream::Kernel &K);
  /// Emits the wanted nodes of the next iteration, and takes its values.
  void run(Iteration &I, const std::vector<bool> &Wanted);
  void storeResults();

private:
  Builder &B;
  const stream::Kernel &K;
  llvm::SmallVector<llvm::AllocaInst *, 2> Variables;
};

} // namespace sluice::gpu

#endif
