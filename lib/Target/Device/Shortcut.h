// What a run of a sum's steps does to the sum, without the steps.

#ifndef SLUICE_LIB_TARGET_DEVICE_SHORTCUT_H
#define SLUICE_LIB_TARGET_DEVICE_SHORTCUT_H

#include "sluice/Target/Device/Builder.h"

namespace sluice::device {

/// If the bits of the sum, as a ULong, are between Least and Most, the steps
/// add Even or Odd to those bits, as the lowest of them is. With Least > Most
/// the shortcut is never taken. Otherwise both have one sign and exponent.
struct Shortcut {
  Value Least, Most, Even, Odd;

  static Shortcut never(Builder &B);
  /// Its words are those of an array from index First on, Spacing apart.
  static Shortcut load(const Ref &From, Value First, unsigned Spacing = 1);
  void store(const Ref &To, Value First, unsigned Spacing = 1,
             Value Condition = true) const;

  Value holdsFor(Value Bits) const { return Bits >= Least && Most >= Bits; }
  Value apply(Value Bits) const {
    return Bits + select((Bits & 1) == 0, Even, Odd);
  }
  /// These steps and then those of Next, for a sum of type Ty.
  Shortcut then(const Shortcut &Next, Type Ty) const;
};

Shortcut select(Value Condition, const Shortcut &Then, const Shortcut &Else);

/// Where there is no shortcut, a table has a word for each of some starts round
/// the guess: the bits that the steps give. The starts are 2^Spread apart.
struct Table {
  /// For steps that take the guess to about End.
  static Table plan(Value Guess, Value End, Type Ty);

  Value indexOf(Value Bits) const;
  Value startOf(Value Index) const;

  /// A shortcut that is never taken. It has the spread, and the range of sums
  /// that the table covers.
  Shortcut describe(Value Least, Value Most) const;
  static Value covers(const Shortcut &S, Value Bits);
  static Table of(const Shortcut &S, Value Guess, Type Ty);

  /// Takes a sum that it covers through the steps, unless the words on either
  /// side of it differ. Gives whether it has.
  Value apply(const Ref &Bits, llvm::function_ref<Ref(Value)> WordAt) const;

  Value Guess, Spread;
  Type Ty;
};

/// Gives the sum's next value.
using Step = llvm::function_ref<Value(Value)>;

/// About what steps have added that take a sum from Start to End, or -0 if they
/// change nothing. Those two are bits.
Value changeOf(Value Start, Value End, Type Ty);

/// Looks for a shortcut by taking each step from a guess at the sum. So threads
/// may share the steps in any way.
class Survey {
public:
  /// Guess is the bits of a sum of type Ty.
  Survey(Builder &B, Type Ty, Value Guess);

  void take(Step Next) const;
  /// Makes each thread's survey that of all Size threads of its block.
  void gather(Value Me, unsigned Size) const;
  /// It holds for the guess, unless a step has a tie or may leave the binade.
  Shortcut shortcut() const;
  /// Where the steps take the guess: exactly if that holds, and else roughly.
  Value end() const;

private:
  Builder &B;
  Type Ty;
  Value Guess, Neighbour;
  /// The sum of the steps' distances, and that of their magnitudes.
  Ref Net, Gross, Flags;
};

/// Takes the steps in order, from one of the starts of a table.
class Trial {
public:
  Trial(Builder &B, Type Ty, Value Start);

  void take(Step Next) const;
  Value end() const { return toWord(Sum); }
  /// A shortcut that holds for the start, or else the table's description.
  /// NeighboursEnd is the word whose index differs in the lowest bit.
  Shortcut result(const Table &Whole, Value NeighboursEnd) const;

private:
  Builder &B;
  Type Ty;
  Value Start;
  Ref Sum;
  /// Extremes over the sum's values: of their top 32 bits, and of the top 32
  /// bits of their fractions.
  Ref LeastTop, MostTop, LeastFraction, MostFraction;
};

} // namespace sluice::device

#endif
