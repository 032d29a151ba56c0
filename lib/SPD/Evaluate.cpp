// The arithmetic of the library. Where C leaves a result open, this gives what
// the Verilog operator gives.

#include "sluice/SPD/Simulator.h"
#include <cmath>
#include <cstring>

using namespace sluice::spd;

namespace {

using Word = uint64_t;

template <class Float> Float read(Word Bits) {
  Float Value;
  std::conditional_t<sizeof Value == 4, uint32_t, Word> Narrow = Bits;
  std::memcpy(&Value, &Narrow, sizeof Value);
  return Value;
}

/// Every NaN that an operator makes is the negative quiet one.
template <class Float> Word write(Float Value) {
  std::conditional_t<sizeof Value == 4, uint32_t, Word> Bits;
  std::memcpy(&Bits, &Value, sizeof Value);
  constexpr Word NaN = sizeof Value == 4 ? 0xFFC00000 : 0xFFF8000000000000;
  return std::isnan(Value) ? NaN : Bits;
}

template <class Value> Word outcomeOf(Value A, Value B) {
  return A == B ? Equal : A > B ? Greater : A < B ? Less : Unordered;
}

struct Block {
  const Cell &Of;
  const Word *A, *B, *C;
  Word *Results;
  size_t Count;

  template <class Function> void each(Function F) const {
    for (size_t I = 0, End = Count; I < End; ++I)
      Results[I] = F(I);
  }

  int64_t signedOf(Word Bits) const {
    unsigned Unused = 64 - Of.OperandWidth;
    return int64_t(Bits << Unused) >> Unused;
  }

  Word divide(Word X, Word Y) const {
    bool Signed = Of.Opcode == Op::SDiv || Of.Opcode == Op::SRem;
    bool NegativeX = Signed && signedOf(X) < 0;
    bool NegativeY = Signed && signedOf(Y) < 0;
    X = NegativeX ? -Word(signedOf(X)) : X;
    Y = NegativeY ? -Word(signedOf(Y)) : Y;
    bool IsQuotient = Of.Opcode == Op::SDiv || Of.Opcode == Op::UDiv;
    Word Size = IsQuotient ? (Y ? X / Y : ~Word(0)) : (Y ? X % Y : X);
    return NegativeX != (IsQuotient && NegativeY) ? -Size : Size;
  }

  Word integer(Word X, Word Y) const {
    unsigned Distance = Y & (Of.Width - 1);
    switch (Of.Opcode) {
    case Op::Add:
      return X + Y;
    case Op::Sub:
      return X - Y;
    case Op::Mul:
      return X * Y;
    case Op::Shl:
      return X << Distance;
    case Op::LShr:
      return X >> Distance;
    case Op::AShr:
      return signedOf(X) >> Distance;
    case Op::And:
      return X & Y;
    case Op::Or:
      return X | Y;
    case Op::Xor:
      return X ^ Y;
    case Op::SMin:
      return signedOf(Y) < signedOf(X) ? Y : X;
    case Op::SMax:
      return signedOf(Y) > signedOf(X) ? Y : X;
    case Op::UMin:
      return std::min(X, Y);
    case Op::UMax:
      return std::max(X, Y);
    case Op::UCompare:
      return (outcomeOf(X, Y) & Of.Value) != 0;
    case Op::SCompare:
      return (outcomeOf(signedOf(X), signedOf(Y)) & Of.Value) != 0;
    case Op::UResize:
      return X;
    case Op::SResize:
      return signedOf(X);
    case Op::SToF:
      return Of.Width == 32 ? write<float>(signedOf(X))
                            : write<double>(signedOf(X));
    case Op::UToF:
      return Of.Width == 32 ? write<float>(X) : write<double>(X);
    default:
      return divide(X, Y);
    }
  }

  /// The operators that are too rare to have a loop of their own.
  template <class Float> Word floating(size_t I) const {
    constexpr Word Sign = Word(1) << (8 * sizeof(Float) - 1);
    Float X = read<Float>(A[I]), Y = read<Float>(B[I]);
    auto Whole = [&](Float Value) {
      return std::isnan(X) ? A[I] : write(Value);
    };
    switch (Of.Opcode) {
    case Op::FMin:
      return std::isnan(X) || Y < X ? B[I] : A[I];
    case Op::FMax:
      return std::isnan(X) || Y > X ? B[I] : A[I];
    case Op::CopySign:
      return (A[I] & ~Sign) | (B[I] & Sign);
    case Op::FNeg:
      return A[I] ^ Sign;
    case Op::FAbs:
      return A[I] & ~Sign;
    case Op::Sqrt:
      return write(std::sqrt(X));
    case Op::Floor:
      return Whole(std::floor(X));
    case Op::Ceil:
      return Whole(std::ceil(X));
    case Op::FTrunc:
      return Whole(std::trunc(X));
    case Op::Round:
      return Whole(std::round(X));
    case Op::Rint:
      return Whole(std::rint(X));
    case Op::FCompare:
      return (outcomeOf(X, Y) & Of.Value) != 0;
    case Op::FResize:
      return Of.Width == 32 ? write<float>(X) : write<double>(X);
    default:
      Word Size = std::fabs(X) < Float(0x1p64) ? Word(std::fabs(X)) : 0;
      return (X < 0 ? -Size : Size) & maskOf(Of.Width);
    }
  }

  template <class Float> void runFloating() const {
    auto X = [this](size_t I) { return read<Float>(A[I]); };
    auto Y = [this](size_t I) { return read<Float>(B[I]); };
    switch (Of.Opcode) {
    case Op::FAdd:
      return each([&](size_t I) { return write(X(I) + Y(I)); });
    case Op::FSub:
      return each([&](size_t I) { return write(X(I) - Y(I)); });
    case Op::FMul:
      return each([&](size_t I) { return write(X(I) * Y(I)); });
    case Op::FDiv:
      return each([&](size_t I) { return write(X(I) / Y(I)); });
    case Op::Fma:
      return each([&](size_t I) {
        return write(std::fma(X(I), Y(I), read<Float>(C[I])));
      });
    default:
      return each([&](size_t I) { return floating<Float>(I); });
    }
  }

  void run() const {
    switch (classOf(Of.Opcode)) {
    case OpClass::Special:
      if (Of.Opcode == Op::Mux)
        return each([&](size_t I) { return C[I] ? B[I] : A[I]; });
      if (Of.Opcode == Op::Bit)
        return each([&](size_t I) { return A[I] >> Of.Value & 1; });
      return each([&](size_t) { return Of.Value; });
    case OpClass::IntBinary:
    case OpClass::IntCompare:
    case OpClass::IntToInt:
    case OpClass::IntToFloat:
      return each(
          [&](size_t I) { return integer(A[I], B[I]) & maskOf(Of.Width); });
    default:
      return Of.OperandWidth == 32 ? runFloating<float>()
                                   : runFloating<double>();
    }
  }
};

} // namespace

void sluice::spd::evaluate(const Cell &C,
                           const std::array<const uint64_t *, 3> &Operands,
                           uint64_t *Results, size_t Count) {
  Block{C, Operands[0], Operands[1], Operands[2], Results, Count}.run();
}
