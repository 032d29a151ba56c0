// The colours of a red-black sweep, in folded rows. If lanes lie an even number
// of columns apart, a vector has cells of only one.

#ifndef SLUICE_TARGET_CPU_FOLDEDCOLOURS_H
#define SLUICE_TARGET_CPU_FOLDEDCOLOURS_H

#include "Body.h"
#include "FoldedRows.h"

namespace sluice::cpu {

/// Of the group of rows at At, from its column to Last: whether the tests pass
/// in just the black squares of a chessboard that has one at At; and whether in
/// just the white ones.
std::array<llvm::Value *, 2>
findChessboard(llvm::IRBuilderBase &B, const FoldedForm &Form,
               const Arguments &Args, const Position &At, llvm::Value *Last);

} // namespace sluice::cpu

#endif
