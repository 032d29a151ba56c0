// The addresses that one access takes in a loop nest. Two forms are beyond
// scalar evolution, and common where buffers are packed:
//
//   buffer[i * n + j] = u[i][j];   // an int that may wrap, as far as LLVM
//   knows buffer[next++] = u[i][j];      // a counter that runs on from row to
//   row

#ifndef SLUICE_OFFLOAD_ADDRESSBOXES_H
#define SLUICE_OFFLOAD_ADDRESSBOXES_H

#include "sluice/Runtime/ABI.h"
#include "llvm/Analysis/ScalarEvolution.h"

namespace sluice {

/// The addresses Base + sum(i[d] * Strides[d]), for i[d] below Counts[d]. They
/// hold all of the access's, unless MayWrap is 1. All but Base are 64-bit
/// words.
struct AddressBox {
  const llvm::SCEV *Base;
  std::array<const llvm::SCEV *, SLUICE_DIMS> Strides, Counts;
  const llvm::SCEV *MayWrap;
};

/// Nest must have no cycles but its loops. The result may still vary in it.
std::optional<AddressBox> boxOfAddress(llvm::Value *Address,
                                       const llvm::Loop &Nest,
                                       llvm::ScalarEvolution &SE);

} // namespace sluice

#endif
