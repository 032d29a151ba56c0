// What Accesses.cpp, for values, Copies.cpp, for copies and fills, and
// Guards.cpp share.

#ifndef SLUICE_SPLIT_REWRITE_ACCESSREWRITER_H
#define SLUICE_SPLIT_REWRITE_ACCESSREWRITER_H

#include "Rewrite/Addresses.h"

namespace sluice::splitting {

class AccessRewriter {
public:
  AccessRewriter(const Plan &P, const Blocks &Memory, Shadows &Beside,
                 const Marks &Table, Edits &Pending);
  void makeScopes(const Flow &Pointers);
  void rewrite(const RoutedAccess &A);

private:
  using Pieces = llvm::SmallVector<Piece, 4>;
  /// Gets a piece, and what loops add to its row and to its offset, or nulls.
  using PieceEmitter = llvm::function_ref<void(const Piece &, llvm::Value *Rows,
                                               llvm::Value *Bytes)>;
  /// Gets a leaf that stands for its column, and the bytes of a run in that.
  using RunEmitter = llvm::function_ref<void(const Section &, const Repeat &,
                                             llvm::Value *Bytes)>;

  std::optional<unsigned> columnOf(const Piece &Each) const {
    return P.Places[Each.Leaf->Index].Column;
  }
  Pieces piecesOf(const RoutedAccess &A, int64_t From, int64_t Size,
                  int64_t Unroll) const;
  void redirect(const RoutedAccess &A, const Piece &Each);
  bool needsScope(const RoutedAccess &A) const {
    return P.Where == Placement::InPlace || A.IsRemote;
  }
  void addScope(llvm::Instruction &I, const RoutedAccess &A, const Piece &Each);

  llvm::Value *load(const RoutedAccess &A, const Addresses &Way, llvm::Type *Ty,
                    int64_t From);
  void store(const RoutedAccess &A, const Addresses &Way, llvm::Value *V,
             int64_t From);
  int64_t offsetOfElement(llvm::Type *Ty, unsigned Index) const;
  unsigned shiftOf(const Piece &Each, int64_t From, int64_t Size) const;

  void guard(const RoutedAccess &A);
  llvm::GlobalVariable &byteTable(llvm::Module &M);
  llvm::Function &byteMover(llvm::Function &Caller, llvm::FunctionType *Ty,
                            bool Writes);

  llvm::Value *elementCount(const RoutedAccess &A);
  void emitLoops(Piece Each, llvm::Value *Count, llvm::Value *Rows,
                 llvm::Value *Bytes, PieceEmitter Emit);
  void emitByColumn(const RoutedAccess &A, PieceEmitter EmitPiece,
                    RunEmitter EmitRun);
  void move(Address To, Address From, const Piece &Each);
  void fill(const RoutedAccess &A);
  void copyWith(const RoutedAccess &A, Address Other);
  void copyMirrored(const RoutedAccess &To, const RoutedAccess &From);
  void copyThroughTemporary(const RoutedAccess &To, const RoutedAccess &From);
  llvm::AllocaInst *makeTemporary(int64_t Size);
  void coverRest(const RoutedAccess &A, llvm::Instruction &Before,
                 llvm::Value *Temporary);

  const Plan &P;
  const Blocks &Memory;
  Shadows &Beside;
  const Marks &Table;
  Edits &Pending;
  const llvm::DataLayout &DL;
  llvm::IRBuilder<> B;
  /// For each column: its own alias scope, and those of the others.
  llvm::SmallVector<std::pair<llvm::MDNode *, llvm::MDNode *>> Scopes;
  llvm::GlobalVariable *ByteTable = nullptr;
  /// For each function: those that read and write for its failed guards.
  llvm::DenseMap<llvm::Function *, std::array<llvm::Function *, 2>> ByteMovers;
};

} // namespace sluice::splitting

#endif
