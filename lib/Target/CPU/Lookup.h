// Reads small tables, such as those of materials, from a register.

#ifndef SLUICE_TARGET_CPU_LOOKUP_H
#define SLUICE_TARGET_CPU_LOOKUP_H

#include "Body.h"

namespace sluice::cpu {

/// Gathers whose byte offsets are Index * Scale + Offset, for one narrow index.
///
/// Nobody knows how long a table is, so its first entries are copied to a
/// register only as the kernel asks for them. A vector whose indices are all
/// there takes a permute; any other takes the gather. Where there is no
/// permute, each lane's index is widened and looked up by itself.
class Lookup {
public:
  /// Those of a kernel. They start with no
  /// entries where B is, and keep them in allocas.
  static std::vector<Lookup> findAll(llvm::IRBuilderBase &B,
                                     const stream::Kernel &K, const Isa &Set,
                                     unsigned Lanes);

  /// Whether some lanes of the body may not count.
  bool takesMask() const { return NumEntries; }
  stream::NodeId first() const { return Tables.front().Id; }
  size_t numPermuted() const { return NumEntries ? Tables.size() : 0; }
  /// Stands for Values.emit of all the gathers, at the first. The body may hold
  /// several vectors.
  void emit(llvm::IRBuilderBase &B, const Arguments &Args, Body &Values) const;

private:
  struct Table {
    const stream::Node *Gather;
    stream::NodeId Id;
    uint64_t Scale = 1, Offset = 0;
    llvm::AllocaInst *Entries = nullptr;
  };

  static llvm::Value *addressOf(llvm::IRBuilderBase &B, const Arguments &Args,
                                const Table &T, llvm::Value *Indices);
  llvm::Value *loadByLane(llvm::IRBuilderBase &B, const Arguments &Args,
                          const Table &T, Body &Values) const;
  static llvm::Value *gather(llvm::IRBuilderBase &B, const Arguments &Args,
                             const Table &T, llvm::Value *Indices,
                             llvm::Value *Mask, llvm::Value *Otherwise);
  void learn(llvm::IRBuilderBase &B, const Arguments &Args,
             llvm::Value *Bits) const;
  llvm::Value *areMissing(llvm::IRBuilderBase &B, llvm::Value *Indices) const;
  llvm::Value *permute(llvm::IRBuilderBase &B, const Table &T,
                       llvm::Value *Indices) const;

  /// Of every gather.
  stream::NodeId Index = stream::NoNode, Mask = stream::NoNode;
  bool IsSigned = false;
  unsigned Lanes = 0, NumEntries = 0;
  /// Whether the low words of all entries come first, and then the high ones.
  bool IsSplit = false;
  llvm::SmallVector<Table, 2> Tables;
  /// For each entry its own number if it is there, and else another's.
  llvm::AllocaInst *Known = nullptr;
};

} // namespace sluice::cpu

#endif
