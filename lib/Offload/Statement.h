// A piece of host code as a kernel, for Statements.cpp and LoopStatements.cpp.

#ifndef SLUICE_OFFLOAD_STATEMENT_H
#define SLUICE_OFFLOAD_STATEMENT_H

#include "sluice/Stream/NodeBuilder.h"
#include "sluice/Support/Options.h"
#include "llvm/IR/IRBuilder.h"

namespace sluice {

struct Statement {
  stream::Kernel Kernel;
  /// The base of each stream and table, and each scalar.
  llvm::SmallVector<llvm::Value *> Addresses, Tables, Scalars;
  /// What the kernel replaces, in order.
  llvm::SmallVector<llvm::Instruction *> Code;
  /// At rank 1: the iterations, and the stride of each stream in bytes.
  llvm::Value *Count = nullptr;
  llvm::SmallVector<llvm::Value *> Strides;

  /// The node of a value that the host has: a constant, or else a scalar.
  stream::NodeId addInput(stream::NodeBuilder &Nodes, llvm::Value &V);
  /// Makes the kernel's names unique. Returns false if it has an unused
  /// argument, as a constant condition may leave.
  bool finish();
  /// Ends B's block. If launches are pending and IsFit, which may be null, the
  /// runtime is offered the kernel. The program goes on at After if it takes
  /// it, and at Original otherwise.
  void offer(llvm::IRBuilder<> &B, llvm::Value *IsFit,
             llvm::BasicBlock *Original, llvm::BasicBlock *After,
             const Options &Opts);
};

/// Whether an access to this address looks like one to an element of an array.
bool isElement(llvm::Value *Address);

} // namespace sluice

#endif
