// The loops of a kernel over folded rows (Runtime/CPUFolded.h).

#ifndef SLUICE_TARGET_CPU_FOLDEDROWS_H
#define SLUICE_TARGET_CPU_FOLDEDROWS_H

#include "Isa.h"

namespace sluice::cpu {

struct FoldedForm {
  /// What runs anywhere in the code's window, and what in the interior.
  stream::Kernel Edge, Interior;
  Isa Set;
  unsigned Lanes;
  /// The vectors of the interior that run together, and share their loads.
  unsigned NumRows = 1, NumColumns = 1;
  /// If one vector runs at a time: the nodes of Interior that are computed a
  /// vector early, with what they need.
  llvm::SmallVector<stream::NodeId> Early;
  /// Of Interior, if they may make a chessboard (Colours.h). NumColumns is 2.
  std::vector<stream::NodeId> ColourTests;
};

inline bool isFoldedTap(const stream::Kernel &K, const stream::Node &N) {
  return N.isTap() && K.Streams[N.Index].varies(stream::InnerDim);
}

/// Fills in F, which has the parameters of a sluice_folded's Run. It calls
/// Middle, unless that is null.
void emitFoldedRows(llvm::Function &F, const FoldedForm &Form,
                    llvm::Function *Middle);
/// The same for RunMiddle.
void emitFoldedMiddle(llvm::Function &F, const FoldedForm &Form);

} // namespace sluice::cpu

#endif
