// What the files that emit a kernel's loops over folded rows share.

#ifndef SLUICE_TARGET_CPU_FOLDEDEMITTER_H
#define SLUICE_TARGET_CPU_FOLDEDEMITTER_H

#include "FoldedRows.h"
#include "Lookup.h"
#include "sluice/Runtime/CPUFolded.h"
#include "sluice/Stream/Lowering.h"
#include <map>

namespace sluice::cpu {

/// A stream, and a plane, a row and a column from the first vector's.
using Place = std::array<int64_t, 1 + stream::NumDims>;

/// Some rows of a box, and one of the kernel's forms for them.
struct RowGroup {
  const stream::Kernel &Form;
  llvm::ArrayRef<Lookup> Lookups;
  Position At;
  int64_t NumRows;
  /// For each place with column 0: an address, and how many rows on it is.
  std::map<Place, std::pair<llvm::Value *, int64_t>> Starts;
  /// In this trip of the loop.
  std::map<Place, llvm::Value *> Loaded;
};

class FoldedEmitter {
public:
  FoldedEmitter(llvm::Function &F, const FoldedForm &Form, llvm::Value *Window);
  void emitBox(llvm::Function &F, llvm::Function *Middle);
  void emitMiddle(llvm::Function &F);

private:
  /// One of a trip of the loop, so many rows and columns from the first.
  struct Vector {
    llvm::Value *Cell, *Number;
    int64_t Row, Column;
    Body Values;
  };

  llvm::Value *plus(llvm::Value *X, int64_t Y) {
    return B.CreateAdd(X, B.getInt64(Y));
  }
  llvm::Value *clamp(llvm::Value *X, llvm::Value *Least, llvm::Value *Most) {
    return B.CreateBinaryIntrinsic(
        llvm::Intrinsic::smin,
        B.CreateBinaryIntrinsic(llvm::Intrinsic::smax, X, Least), Most);
  }
  llvm::Value *loadAt(llvm::Type *Ty, llvm::Value *Pointer,
                      size_t OffsetInBytes) {
    return B.CreateLoad(Ty, B.CreatePtrAdd(Pointer, B.getInt64(OffsetInBytes)));
  }
  llvm::Value *field(size_t OffsetInBytes) {
    return loadAt(B.getInt64Ty(), Window, OffsetInBytes);
  }
  llvm::Type *typeOf(const stream::Node &N, unsigned Count) {
    return lowerType(B.getContext(), N.Ty, Count);
  }
  llvm::Align alignmentOf(const stream::Node &N) const {
    return llvm::Align(std::min(64U, Lanes * bytesOf(N.Ty)));
  }

  // FoldedVectors.cpp
  void findStarts(RowGroup &G);
  llvm::Value *addressOf(const RowGroup &G, const stream::Node &N,
                         llvm::Value *Cell, int64_t Row, int64_t Column);
  llvm::Value *columnsOf(llvm::Type *Element, llvm::Value *First);
  llvm::Value *reaches(llvm::Value *Number, llvm::Value *Column);
  llvm::Value *load(const RowGroup &G, const stream::Node &N, const Vector &V);
  Vector vectorAt(const RowGroup &G, llvm::Value *Cell, int64_t Row,
                  int64_t Column, llvm::Value *Active);
  void emitNode(RowGroup &G, Vector &V, stream::NodeId Id);
  void emitNodes(RowGroup &G, Vector &V, const std::vector<bool> &Wanted = {});
  void emitStores(const RowGroup &G, Vector &V);
  void emitInStep(RowGroup &G, std::vector<Vector> Vectors);
  void emitAlone(RowGroup &G, Vector V);
  llvm::SmallVector<llvm::Value *> emitEarly(RowGroup &G, llvm::Value *Cell);

  // FoldedRows.cpp
  std::pair<llvm::Value *, llvm::Value *> nextAhead();
  void emitGroup(RowGroup G, llvm::Value *First, llvm::Value *End,
                 std::optional<unsigned> Colour = std::nullopt);
  void emitInterior(const Position &At, llvm::Value *First, llvm::Value *End);
  void emitEnds(const Position &At, llvm::Value *First, llvm::Value *End);
  void renewHalos(const RowGroup &G);
  llvm::Value *isInterior(const Position &At);

  llvm::IRBuilder<> B;
  const FoldedForm &Form;
  const unsigned Lanes;
  const Arguments Args;
  llvm::Value *Window, *FirstColumn, *NumVectors, *PitchInCells;
  Position Lo, Hi;
  std::vector<Lookup> EdgeLookups, InteriorLookups;
  unsigned WidestInBytes = 1;
};

} // namespace sluice::cpu

#endif
