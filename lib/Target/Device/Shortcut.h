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

/// Finds a shortcut, by taking the steps from a guess at the sum.
class Trial {
public:
  /// Guess is the bits of a sum of type Ty.
  Trial(Builder &B, Type Ty, Value Guess);

  /// Step gives the sum's next value.
  void take(llvm::function_ref<Value(Value)> Step) const;
  Shortcut shortcut() const;
  /// About what the steps have added, or -0 if they have changed nothing.
  Value change() const;

private:
  Value endOfGuess() const;

  Builder &B;
  Type Ty;
  Value Guess, Starts[2];
  Ref Sums[2], Lowest, Highest;
};

} // namespace sluice::device

#endif
