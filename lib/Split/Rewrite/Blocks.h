// Makes the memory of a plan: new variables, or the old block with room for the
// new layout.

#ifndef SLUICE_SPLIT_REWRITE_BLOCKS_H
#define SLUICE_SPLIT_REWRITE_BLOCKS_H

#include "Plan/Plan.h"
#include "Rewrite/Edits.h"

namespace sluice::splitting {

/// What one root turned into.
struct Block {
  /// The address of each storage.
  llvm::SmallVector<llvm::Value *, 4> Storages;
  /// The outermost elements that each column has room for, if the plan's length
  /// varies.
  llvm::Value *Length = nullptr;
};

class Blocks {
public:
  Blocks(const Plan &P, Edits &Pending);

  const Block &of(llvm::Value *Root) const { return Made.find(Root)->second; }
  const llvm::DataLayout &dataLayout() const { return DL; }
  llvm::Type *indexType() const { return IndexTy; }

  /// With Lookup::Sole; or with Lookup::ByHome, for a pointer that is loaded.
  llvm::Value *loadBlock(llvm::IRBuilderBase &B, llvm::Value &Pointer) const;
  llvm::Value *loadLength(llvm::IRBuilderBase &B, llvm::Value &Pointer) const;
  /// Leaves them there, for the block that Writer creates or stores a pointer
  /// to. Length is null if it does not vary.
  void publish(llvm::IRBuilderBase &B, llvm::Value &Writer, llvm::Value *Start,
               llvm::Value *Length) const;
  /// With Lookup::Header. The block must be live.
  llvm::Value *loadHeader(llvm::IRBuilderBase &B, llvm::Value *Start) const;

  /// Tells each realloc how long its old block is, once that can be known.
  void finishReallocations(
      llvm::function_ref<llvm::Value *(llvm::Value *Pointer)> LengthOf) const;

private:
  Block makeOnStack(const Root &R);
  Block makeGlobal(const Root &R);
  Block makeOnHeap(const Root &R);
  Block makeReallocated(const Root &R);
  llvm::Type *typeOf(const Storage &S) const;
  bool hasGrown(const Root &R) const;
  bool isStaggered() const;
  llvm::Value *stagger(llvm::IRBuilderBase &B, llvm::Value *Rows) const;
  bool keepsSize(const Root &R) const;
  llvm::Value *wholeElements(llvm::IRBuilderBase &B, llvm::Value *Bytes) const;
  llvm::Value *rowsFor(llvm::IRBuilderBase &B, llvm::Value *Bytes) const;
  llvm::Value *sizeFor(llvm::IRBuilderBase &B, llvm::Value *Bytes,
                       llvm::Value *Rows) const;
  llvm::Value *rowsBefore(llvm::CallBase &Realloc);
  void moveColumns(llvm::IRBuilderBase &B, llvm::Value *Start,
                   llvm::Value *OldRows, llvm::Value *NewRows,
                   bool Grows) const;
  void record(const Block &Made, llvm::Instruction &Creation);
  llvm::StructType *hiddenType() const;
  llvm::Value *makeHiddenGlobal() const;
  llvm::Value *soleVariable(llvm::Function &F) const;
  llvm::Value *hiddenField(llvm::IRBuilderBase &B, llvm::Value &For,
                           unsigned Field) const;
  llvm::Value *hide(llvm::Instruction *Access) const;

  const Plan &P;
  llvm::Module &M;
  const llvm::DataLayout &DL;
  llvm::Type *IndexTy;
  llvm::DenseMap<llvm::Value *, Block> Made;
  Edits &Pending;
  /// The address of the block and its length, by the function that needs it. A
  /// global is filed under null.
  mutable llvm::DenseMap<llvm::Function *, llvm::Value *> SoleVariables;
  mutable llvm::DenseMap<Home, llvm::Value *> HomeVariables;
  /// Each pointer that is given to realloc, and what stands for its length.
  llvm::SmallVector<std::pair<llvm::Value *, llvm::Instruction *>> Reallocated;
  llvm::MDNode *HiddenTag = nullptr;
};

/// Visits every leaf of a root of constant size: its offset before, its size,
/// its storage, and its offset in that.
void forEachMove(const Plan &P, const Root &R,
                 llvm::function_ref<void(int64_t From, int64_t Size,
                                         unsigned Storage, int64_t To)>
                     Visit);

} // namespace sluice::splitting

#endif
