// A thread's place in the grid of fused code, and its traffic with device
// memory.

#ifndef SLUICE_TARGET_GPU_TILE_H
#define SLUICE_TARGET_GPU_TILE_H

#include "FusedCode.h"

namespace sluice::gpu {

class Tile {
public:
  using Value = llvm::Value;
  using Row = llvm::SmallVector<Value *, 4>;

  /// Emits the code that finds the thread's place.
  Tile(Builder &B, const schedule::Schedule &C, const FusedWords &Words);

  Value *plus(Value *V, int N) {
    return N ? B.CreateNSWAdd(V, llvm::ConstantInt::getSigned(V->getType(), N))
             : V;
  }
  /// The cell in this row or plane that is Y rows and X cells from the thread's
  /// first.
  Point cell(Value *Plane, int Y, int X);

  /// A set of the thread's cells is an i32 with a bit for each. It takes one
  /// register, where a condition for each cell would take many.
  ///
  /// The cells that are Offset past an iteration in the sluice_box at word Box,
  /// and those that the tile owns. Both leave out the march.
  Value *cellsIn(unsigned Box, const stream::Tap &Offset = {});
  Value *ownedCells();
  /// Cells if this row or plane is in the box or is owned; else none.
  Value *ifPlaneIn(Value *Cells, Value *Plane, unsigned Box);
  Value *ifPlaneOwned(Value *Cells, Value *Plane);
  Value *hasCell(Value *Cells, int Y, int X);
  Value *hasRow(Value *Cells, int Y);

  /// The thread's cells of a grid. They are garbage outside the box.
  Row loadRow(unsigned Buffer, Value *Plane, int Y, bool AsVector);
  void prefetchRow(unsigned Buffer, Value *Plane, int Ahead, int Y);
  Value *loadCell(unsigned Buffer, const Point &At);
  /// Stores these cells. Vectors tells whether vectors may be used, and Cells
  /// has only whole rows.
  void storeRows(unsigned Buffer, Value *Plane, llvm::ArrayRef<Row> Rows,
                 Value *Cells, Value *Vectors);

  Value *toVector(const Row &Cells);
  Row fromVector(Value *Vector);
  llvm::Type *rowType(stream::Type Ty);

  /// The same for all its threads: whether the tile has cells, whether all of
  /// those lie in the interior, and the rows or planes that it owns.
  Value *Exists, *IsInterior, *Begin, *End;
  Value *Lane, *Group;

private:
  /// Whether Lo <= At < Hi in one dimension, or in all.
  Value *isInside(Value *At, unsigned Box, unsigned Dim);
  Value *isInside(const Point &At, unsigned Box);
  Value *cellsWhere(llvm::function_ref<Value *(int Y, int X)> Condition);
  Value *advance(Value *Pointer, unsigned View, unsigned Dim, Value *Steps);
  Value *addressOfRow(unsigned View, Value *Plane, Value *Top, Value *Left,
                      int Y);
  Value *planeToLoad(unsigned Buffer, Value *Plane);
  Value *addressToLoad(unsigned Buffer, Value *Plane, int Y);
  Value *clamp(Value *V, Value *Least, Value *Greatest);

  Builder &B;
  const schedule::Schedule &C;
  const FusedWords &Words;
  /// The thread's first cell, and the nearest one that can be loaded.
  Value *FirstX, *FirstY, *SafeX, *SafeY;
  /// Whether a thread has the registers for a pointer into each view.
  bool KeepsPointers;
};

} // namespace sluice::gpu

#endif
