#include "sluice/SPD/Products.h"
#include <algorithm>

using namespace sluice::spd;

namespace {

/// A word is its low Bits, extended with zeros or with their sign.
struct Extent {
  unsigned Bits = 1;
  bool IsSigned = false;

  unsigned bitsAs(bool Signed) const { return Bits + (Signed && !IsSigned); }
};

} // namespace

static Extent extentOf(uint64_t Value, unsigned Width) {
  bool IsNegative = Value >> (Width - 1);
  uint64_t Size = IsNegative ? ~Value & maskOf(Width) : Value;
  return {unsigned(64 - __builtin_clzll(Size | 1)) + IsNegative, IsNegative};
}

static Extent either(const Extent &A, const Extent &B, bool Signed = false) {
  Signed = Signed || A.IsSigned || B.IsSigned;
  return {std::max(A.bitsAs(Signed), B.bitsAs(Signed)), Signed};
}

static std::optional<unsigned> constantDistance(const Netlist &Net,
                                                const Cell &C) {
  const Cell &By = Net.Cells[C.Operands[1]];
  if (By.Opcode != Op::Const)
    return std::nullopt;
  return By.Value & (C.Width - 1);
}

static Extent extentOf(const Netlist &Net, const Cell &C,
                       const std::vector<Extent> &Known) {
  const Extent &A = Known[C.Operands[0]], &B = Known[C.Operands[1]];
  const Extent Whole = {C.Width};
  switch (C.Running ? Op::Unknown : C.Opcode) {
  case Op::Const:
    return extentOf(C.Value, C.Width);
  case Op::UResize:
    return A.IsSigned && C.Width > C.OperandWidth ? Extent{C.OperandWidth} : A;
  case Op::SResize:
    return A.Bits < C.OperandWidth ? A : Extent{C.OperandWidth, true};
  case Op::Forward:
  case Op::Backward:
    return either(A, extentOf(C.Fill, C.Width));
  case Op::Mux:
  case Op::Or:
  case Op::Xor:
    return either(A, B);
  case Op::And:
    return {
        std::min(A.IsSigned ? C.Width : A.Bits, B.IsSigned ? C.Width : B.Bits)};
  case Op::Add:
  case Op::Sub: {
    Extent Wider = either(A, B, C.Opcode == Op::Sub);
    return {Wider.Bits + 1, Wider.IsSigned};
  }
  case Op::Mul: {
    bool Signed = A.IsSigned || B.IsSigned;
    return {A.bitsAs(Signed) + B.bitsAs(Signed), Signed};
  }
  case Op::Shl:
    return {A.Bits + constantDistance(Net, C).value_or(C.Width), A.IsSigned};
  case Op::LShr: {
    unsigned Bits = A.IsSigned ? C.Width : A.Bits;
    return {Bits - std::min(constantDistance(Net, C).value_or(0), Bits - 1)};
  }
  default:
    return Whole;
  }
}

/// How many low bits of an operand decide the low Read bits of the result.
static unsigned bitsReadBy(const Netlist &Net, const Cell &C, unsigned Read) {
  switch (C.Running ? Op::Unknown : C.Opcode) {
  case Op::Add:
  case Op::Sub:
  case Op::Mul:
  case Op::And:
  case Op::Or:
  case Op::Xor:
  case Op::Mux:
  case Op::Forward:
  case Op::Backward:
  case Op::UResize:
  case Op::SResize:
    return Read;
  case Op::Shl:
    return constantDistance(Net, C) ? Read : C.Width;
  case Op::LShr:
  case Op::AShr:
    return Read + constantDistance(Net, C).value_or(C.Width);
  default:
    return C.OperandWidth;
  }
}

/// The constant's signed binary digits, modulo 2^Bits, if they are few.
static std::optional<std::vector<Product::Shift>> shiftsFor(uint64_t Constant,
                                                            unsigned Bits) {
  constexpr size_t MaxShifts = 3;
  std::vector<Product::Shift> Shifts;
  while (Constant &= maskOf(Bits)) {
    unsigned Distance = __builtin_ctzll(Constant);
    bool Subtracts = (Constant >> Distance & 3) == 3;
    Shifts.push_back({Distance, Subtracts});
    Constant += (Subtracts ? 1 : ~uint64_t(0)) << Distance;
  }
  return Shifts.size() <= MaxShifts ? std::optional(Shifts) : std::nullopt;
}

std::map<CellId, Product> sluice::spd::sizeProducts(const Netlist &Net) {
  std::vector<Extent> Extents(Net.Cells.size());
  for (CellId Id = 0; Id < Extents.size(); ++Id) {
    const Cell &C = Net.Cells[Id];
    Extent Found = extentOf(Net, C, Extents);
    Extents[Id] = Found.Bits < C.Width ? Found : Extent{C.Width};
  }
  std::vector<unsigned> Read(Net.Cells.size(), 1);
  for (const Port &P : Net.Outputs)
    Read[P.Source] = P.Width;

  std::map<CellId, Product> Products;
  for (CellId Id = Net.Cells.size(); Id--;) {
    const Cell &C = Net.Cells[Id];
    unsigned Own = std::min<unsigned>(Read[Id], C.Width);
    for (unsigned I = 0; I < C.NumOperands; ++I)
      Read[C.Operands[I]] =
          std::max(Read[C.Operands[I]], bitsReadBy(Net, C, Own));
    if (C.Opcode != Op::Mul)
      continue;
    Product &P = Products[Id];
    P.ResultBits = Own;
    for (unsigned I = 0; I < 2; ++I)
      P.IsSigned |=
          Extents[C.Operands[I]].IsSigned && Extents[C.Operands[I]].Bits < Own;
    for (unsigned I = 0; I < 2; ++I) {
      P.OperandBits[I] =
          std::min(Extents[C.Operands[I]].bitsAs(P.IsSigned), Own);
      if (const Cell &Factor = Net.Cells[C.Operands[I]];
          Factor.Opcode == Op::Const && !P.Shifts) {
        P.Shifts = shiftsFor(Factor.Value, Own);
        P.Variable = 1 - I;
      }
    }
  }
  return Products;
}
