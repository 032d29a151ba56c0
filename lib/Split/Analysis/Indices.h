// How far a GEP moves its pointer. Everything that is split rests on this:
//
//   A pointer's offset is a constant plus a sum of stride * count, in the
//   integers of mathematics. Its address is the object's plus that offset,
//   modulo 2^width. If the address lies in the object, nothing wrapped around.
//
// So the constant names a member, and the counts name an element. A GEP keeps
// this true by one of three proofs:
//
// - It is inbounds, and so exact.
// - By its range, a subscript times its scale does not overflow.
// - The product is taken as it wraps. Its stride is then only a power of two.
//
// Without inbounds, the steps since the last pointer that had it must also add
// up to less than three quarters of 2^width, or they could come round to the
// object again. LLVM makes such steps of p[i + j], where i and j may be huge. A
// step that breaks this limit gets the stride 1, which claims nothing.
//
// Two things are taken from C and the machine. A pointer that is passed on,
// stored or carried round a loop is in its object. An object fills less than a
// quarter of the address space.

#ifndef SLUICE_SPLIT_ANALYSIS_INDICES_H
#define SLUICE_SPLIT_ANALYSIS_INDICES_H

#include "Analysis/Integers.h"
#include "Analysis/Offset.h"
#include "llvm/IR/Operator.h"

namespace sluice::splitting {

/// One run-time index of a GEP.
struct Subscript {
  llvm::Value *Index;
  int64_t ScaleInBytes;
  /// Of the signed index; or, if it may wrap, of its product with the scale.
  Congruence Values;
  bool MayWrap = false;

  /// The bytes of one unit of Values.
  int64_t unit() const { return MayWrap ? 1 : ScaleInBytes; }
  int64_t stride() const { return std::abs(unit()) * Values.Modulus; }
};

/// How far a GEP moves. Bytes includes the remainder of each subscript.
struct Displacement {
  int64_t Bytes = 0;
  llvm::SmallVector<Subscript, 2> Subscripts;
};

class Indices : public Integers {
public:
  using Integers::Integers;

  /// The same answer for the life of this object, even if the code changes.
  std::optional<Displacement> displacement(llvm::GEPOperator &GEP);
  /// The bytes that S adds at At, beyond its remainder.
  Term term(const Subscript &S, llvm::Instruction *At);
  /// Emits how many times S adds S.unit() * S.Values.Modulus.
  llvm::Value *emitCount(llvm::IRBuilderBase &B, const Subscript &S,
                         llvm::Type *Ty) const;
  /// For a pointer that moves by a constant in a loop of bounded length: all
  /// that it adds to its start.
  std::optional<Term> walk(llvm::PHINode &Phi);

private:
  std::optional<Displacement> makeDisplacement(llvm::GEPOperator &GEP);
  uint64_t reach(llvm::Value *Index, int64_t Scale, llvm::GEPOperator &GEP);
  uint64_t reach(llvm::GEPOperator &GEP);
  bool mayComeRound(llvm::GEPOperator &GEP);

  llvm::DenseMap<llvm::Value *, std::optional<Displacement>> Displacements;
  llvm::DenseMap<llvm::Value *, uint64_t> Reaches;
};

} // namespace sluice::splitting

#endif
