// Reads small tables, such as those of materials, from a register.

#ifndef SLUICE_CODEGEN_CPU_LOOKUP_H
#define SLUICE_CODEGEN_CPU_LOOKUP_H

#include "Body.h"

namespace sluice::cpu {

/// A gather whose byte offset is Index * Scale + Offset, for a narrow index.
///
/// Nobody knows how long the table is, so its first entries are copied to a
/// register only as the kernel asks for them. A vector whose indices are all
/// there takes a permute; any other takes the gather.
class Lookup {
public:
  /// Empty unless the node is such a gather and the processor has the permute.
  /// It starts with no entries where B is, and keeps them in allocas.
  static std::optional<Lookup> match(llvm::IRBuilderBase &B,
                                     const stream::Kernel &K, stream::NodeId Id,
                                     const Isa &Set, unsigned Lanes);

  /// Stands for Values.emit of the gather.
  void emit(llvm::IRBuilderBase &B, const Arguments &Args, Body &Values) const;

private:
  void learn(llvm::IRBuilderBase &B, const Arguments &Args,
             llvm::Value *Bits) const;
  llvm::Value *permute(llvm::IRBuilderBase &B, llvm::Value *Indices) const;

  const stream::Node *Gather = nullptr;
  stream::NodeId Id = stream::NoNode, Index = stream::NoNode;
  bool IsSigned = false;
  uint64_t Scale = 1, Offset = 0;
  unsigned Lanes = 0, NumEntries = 0;
  /// The entries; and in each lane, a bit for each entry that is there.
  llvm::AllocaInst *Entries = nullptr, *Known = nullptr;
};

} // namespace sluice::cpu

#endif
