// Division by a constant, as a shift or as a product with its reciprocal. The
// reciprocal has only as many bits as the dividend's range needs:
//
//   x / 9, where 0 <= x <= 2295    ->    x * 1821 >> 14
//
// Robison, "N-bit unsigned division via N-bit multiply-add", shows that one of
// the two roundings of the reciprocal is always exact.

#include "Ranges.h"

using namespace sluice::spd;

namespace {

/// x / d is (x * Factor + Addend) >> Shift.
struct Reciprocal {
  uint64_t Factor = 0, Addend = 0;
  unsigned Shift = 0;
};

/// For dividends up to Greatest, which is at least Divisor.
Reciprocal reciprocalOf(uint64_t Divisor, uint64_t Greatest) {
  __extension__ using Natural = unsigned __int128;
  for (unsigned Shift = 0;; ++Shift) {
    Natural Scale = Natural(1) << Shift, Rest = Scale % Divisor;
    auto Below = uint64_t(Scale / Divisor);
    if ((Divisor - Rest) * Greatest < Scale)
      return {Below + 1, 0, Shift};
    if (Rest * Greatest + Rest <= Scale)
      return {Below, Below, Shift};
  }
}

class Divider {
public:
  Divider(const Cell &Division, RangedCells &Into)
      : Division(Division), Into(Into) {}

  CellId run() {
    bool Signed = Division.Opcode == Op::SDiv || Division.Opcode == Op::SRem;
    CellId X = Division.Operands[0];
    Range Values = Into.rangeOf(X, Signed);
    Integer By = Into.rangeOf(Division.Operands[1], Signed).Lo;
    auto Size = uint64_t(By < 0 ? -By : By);
    CellId Quotient = Values.Lo < 0 ? divideSigned(X, Size) : divide(X, Size);
    if (Division.Opcode == Op::SDiv || Division.Opcode == Op::UDiv)
      return By < 0 ? negate(Quotient) : Quotient;
    if (Values.Lo >= 0 && !(Size & (Size - 1)))
      return with(Op::And, X, Size - 1);
    CellId Rest = apply(Op::Sub, X, with(Op::Mul, Quotient, Size));
    Into.assume(Rest, {Values.Lo < 0 ? 1 - Integer(Size) : 0, Size - 1});
    return Rest;
  }

private:
  unsigned widthOf(CellId X) const { return Into.Cells[X].Width; }

  CellId add(Op O, unsigned Width, std::initializer_list<CellId> Operands,
             uint64_t Value = 0) {
    Cell C{O, uint8_t(Width), uint8_t(Width), uint8_t(Operands.size())};
    std::copy(Operands.begin(), Operands.end(), C.Operands.begin());
    if (C.NumOperands)
      C.OperandWidth = widthOf(C.Operands[0]);
    C.Value = Value;
    C.Name = Division.Name;
    return Into.add(std::move(C));
  }
  CellId apply(Op O, CellId A, CellId B) { return add(O, widthOf(A), {A, B}); }
  CellId constant(unsigned Width, uint64_t Value) {
    return add(Op::Const, Width, {}, Value);
  }
  /// A sum with 0, or a shift by it, is no cell.
  CellId with(Op O, CellId X, uint64_t Value) {
    return Value || O == Op::Mul || O == Op::And
               ? apply(O, X, constant(widthOf(X), Value))
               : X;
  }
  CellId negate(CellId X) { return apply(Op::Sub, constant(widthOf(X), 0), X); }

  /// The upper word of X * R.Factor + R.Addend. No partial sum overflows.
  CellId upperWord(CellId X, const Reciprocal &R) {
    constexpr uint64_t Half = maskOf(32);
    auto Upper = [&](CellId Word) { return with(Op::LShr, Word, 32); };
    CellId Low = with(Op::And, X, Half), High = Upper(X);
    auto Row = [&](unsigned From) {
      return with(Op::Add, with(Op::Mul, Low, R.Factor >> From & Half),
                  R.Addend >> From & Half);
    };
    CellId Carried = Upper(Row(0));
    CellId First =
        apply(Op::Add, with(Op::Mul, High, R.Factor & Half), Carried);
    CellId Rest = with(Op::And, First, Half);
    CellId Second = Upper(apply(Op::Add, Row(32), Rest));
    CellId Carries = apply(Op::Add, Upper(First), Second);
    return apply(Op::Add, with(Op::Mul, High, R.Factor >> 32), Carries);
  }

  /// X has no sign.
  CellId divide(CellId X, uint64_t By) {
    auto Greatest = uint64_t(Into.rangeOf(X, false).Hi);
    if (Greatest < By)
      return constant(widthOf(X), 0);
    if (!(By & (By - 1)))
      return with(Op::LShr, X, __builtin_ctzll(By));
    Reciprocal R = reciprocalOf(By, Greatest);
    CellId Result = add(Op::UResize, 64, {X});
    if (Greatest <= (~uint64_t(0) - R.Addend) / R.Factor) {
      Result = with(Op::Add, with(Op::Mul, Result, R.Factor), R.Addend);
    } else {
      for (; R.Shift < 64; ++R.Shift)
        R.Factor *= 2, R.Addend *= 2;
      Result = upperWord(Result, R);
      R.Shift -= 64;
    }
    Result = add(Op::UResize, widthOf(X), {with(Op::LShr, Result, R.Shift)});
    Into.assume(Result, {0, Greatest / By});
    return Result;
  }

  /// Rounds towards zero.
  CellId divideSigned(CellId X, uint64_t By) {
    unsigned Width = widthOf(X);
    Range Values = Into.rangeOf(X, true);
    CellId IsNegative = add(Op::Bit, 1, {X}, Width - 1), Result;
    auto IfNegative = [&](CellId Then, CellId Otherwise) {
      return add(Op::Mux, Width, {Otherwise, Then, IsNegative});
    };
    if (By & (By - 1)) {
      CellId Size = IfNegative(negate(X), X);
      Into.assume(Size, {0, Values.size()});
      Size = divide(Size, By);
      Result = IfNegative(negate(Size), Size);
    } else {
      Result = with(Op::AShr, IfNegative(with(Op::Add, X, By - 1), X),
                    __builtin_ctzll(By));
    }
    Into.assume(Result, {Values.Lo / By, Values.Hi / By});
    return Result;
  }

  const Cell &Division;
  RangedCells &Into;
};

} // namespace

CellId sluice::spd::divideByConstant(const Cell &Division, RangedCells &Into) {
  return Divider(Division, Into).run();
}
