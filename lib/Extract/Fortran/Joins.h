// Makes one nest of several that flang has written for one statement. Chains of
// loops start with the innermost.

#ifndef SLUICE_EXTRACT_FORTRAN_JOINS_H
#define SLUICE_EXTRACT_FORTRAN_JOINS_H

#include "../Prepare.h"
#include "llvm/IR/IRBuilder.h"

namespace sluice::fortran {

/// Of what the program can see: guesses and temporaries do not count.
bool writesVariable(const llvm::Instruction &I);
bool hasAny(const llvm::Loop &L,
            llvm::function_ref<bool(llvm::Instruction &)> Holds);
/// Whether each loop of From is known, and has nothing but its two counters to
/// hand on.
bool onlyCounts(llvm::Loop &From,
                llvm::function_ref<bool(llvm::Loop *)> IsKnown);
/// Whether L is a DoLoop of array syntax: 64 bits wide, with a step of 1.
bool walksArray(const llvm::Loop &L);
llvm::Instruction *startOfBody(const llvm::Loop &L);

struct MovedChain {
  llvm::ArrayRef<llvm::Loop *> Loops;
  /// Where in a row its innermost loop starts; null if that covers the row.
  llvm::Value *Offset;
};
/// Runs each nest of Moved at B, which is in the loops of Into, and only for
/// their iteration. The nests dominate Into, and all loops walk arrays.
void moveInto(PreparedNest &Nest, llvm::ArrayRef<llvm::Loop *> Into,
              llvm::ArrayRef<MovedChain> Moved, const llvm::DominatorTree &DT,
              llvm::IRBuilderBase &B);

/// For a fresh copy: gives each iteration of a `where` or `forall` its own
/// element of the statement's temporaries (Where.cpp).
void unpackTemporaries(PreparedNest &Nest);
/// Joins two nests that store under masks, and returns whether it found any.
bool joinMaskedNests(PreparedNest &Nest, CopyAnalyses &Analyses);

} // namespace sluice::fortran

#endif
