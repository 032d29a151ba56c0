// What is known of integers: their ranges, and the strides hidden in them, as
// in a byte offset that grows by 80 each iteration.
//
// Bits are a number only when they are read as signed or as unsigned: 2^64 - 1
// is a multiple of 3, but -1 is not. So each congruence is of one reading. An
// operation passes on its operands' congruences only if it is exact in that
// reading, which isExact alone decides. Otherwise just a power of two is left.

#ifndef SLUICE_SPLIT_ANALYSIS_INTEGERS_H
#define SLUICE_SPLIT_ANALYSIS_INTEGERS_H

#include "Analysis/Congruence.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PassManager.h"

namespace sluice::splitting {

/// A pointer that was turned into an integer and had a constant added.
struct AddressOperand {
  llvm::Value *Pointer;
  int64_t Addend;
};
std::optional<AddressOperand> matchAddressOperand(llvm::Value *V);

/// The addresses that V may be, by way of phis and selects. Null is left out.
/// Empty if V may be something else.
llvm::SmallVector<AddressOperand, 2> addressOperands(llvm::Value *V);

/// What is assumed of differences of two pointers. One that is asked about and
/// is not listed is added, as zero; the owner checks the list afterwards.
using Differences = llvm::MapVector<llvm::Instruction *, Congruence>;

enum class Reading {
  Signed,
  Unsigned,
  /// Signed, as if nothing as wide as a pointer wrapped around. Only a guess.
  Likely
};

class Integers {
public:
  Integers(const llvm::DataLayout &DL, llvm::FunctionAnalysisManager &FAM,
           Differences &Assumed)
      : DL(DL), FAM(FAM), Assumed(Assumed) {}

  // Integers.cpp
  Congruence congruence(llvm::Value *V, Reading As);
  /// For the bytes of a copy, a fill or a block. It holds unless those are half
  /// of the address space or more.
  Congruence size(llvm::Value *Bytes);
  /// The same as a guess, which takes n * sizeof(T) for whole elements.
  Congruence likelySize(llvm::Value *Bytes);

  // Ranges.cpp
  /// The signed values that V can have at At.
  llvm::ConstantRange range(llvm::Value *V, llvm::Instruction *At);
  /// The same, with more effort on ends that are far larger than any object.
  llvm::ConstantRange farRange(llvm::Value *V, llvm::Instruction *At,
                               unsigned Depth = 0);

  // Quotients.cpp
  /// Emits (V - Values.Remainder) / Values.Modulus as a value of type Ty, where
  /// Values holds for the signed V. A product or an induction variable needs no
  /// division. Asks no analysis, so the code may have changed.
  llvm::Value *emitQuotient(llvm::IRBuilderBase &B, llvm::Value *V,
                            Congruence Values, llvm::Type *Ty) const;

protected:
  const llvm::DataLayout &DL;
  llvm::FunctionAnalysisManager &FAM;

private:
  bool isExact(llvm::BinaryOperator &I, Reading As);
  /// Whether V is known by now to be exact as signed.
  bool wasExact(llvm::Value *V) const;
  Congruence settle(Congruence Ideal, llvm::BinaryOperator &I, Reading As);
  Congruence derive(llvm::Value *V, Reading As, unsigned Depth);
  Congruence deriveCycle(llvm::PHINode &Phi, Reading As, unsigned Depth);
  Congruence deriveArithmetic(llvm::BinaryOperator &I, Reading As,
                              unsigned Depth);
  llvm::ConstantRange lifetimeRange(llvm::PHINode &Counter, unsigned Depth);
  llvm::Value *emitCounter(llvm::PHINode &Phi, Congruence Values,
                           llvm::Type *Ty) const;

  Differences &Assumed;
  llvm::DenseMap<std::pair<llvm::Value *, Reading>, Congruence> Known;
  llvm::DenseMap<std::pair<llvm::Value *, Reading>, bool> ExactByRange;
};

/// The most values that are searched in one web of phis and selects.
constexpr unsigned MaxWebSize = 32;

/// The signed value of a constant that is no larger than an object.
std::optional<int64_t> smallConstant(llvm::Value *V);

} // namespace sluice::splitting

#endif
