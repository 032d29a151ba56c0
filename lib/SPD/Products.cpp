#include "sluice/SPD/Products.h"
#include "Passes.h"
#include "sluice/SPD/Timing.h"
#include <algorithm>

using namespace sluice::spd;

static std::optional<unsigned> constantDistance(const Netlist &Net,
                                                const Cell &C) {
  const Cell &By = Net.Cells[C.Operands[1]];
  if (By.Opcode != Op::Const)
    return std::nullopt;
  return By.Value & (C.Width - 1);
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
  case Op::Bit:
    return C.Value + 1;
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

Product sluice::spd::sizeProduct(const Netlist &Net, const Cell &C) {
  Product P;
  P.ResultBits = C.bitsKept();
  for (unsigned I = 0; I < 2; ++I) {
    const Extent &Held = Net.Cells[C.Operands[I]].Held;
    P.IsSigned |= Held.IsSigned && Held.Bits < P.ResultBits;
  }
  for (unsigned I = 0; I < 2; ++I) {
    const Cell &Factor = Net.Cells[C.Operands[I]];
    P.OperandBits[I] = std::min<unsigned>(
        Factor.Held.Bits + (P.IsSigned && !Factor.Held.IsSigned), P.ResultBits);
    if (Factor.Opcode == Op::Const && !P.Shifts) {
      P.Shifts = shiftsFor(Factor.Value, P.ResultBits);
      P.Variable = 1 - I;
    }
  }
  return P;
}

void sluice::spd::findBitsRead(Netlist &Net) {
  auto Read = [&](CellId Id, unsigned Bits) {
    Cell &C = Net.Cells[Id];
    C.BitsRead =
        std::max<unsigned>(C.BitsRead, std::min<unsigned>(Bits, C.Width));
  };
  for (const Port &P : Net.Outputs)
    Read(P.Source, P.Width);
  // These read what they, or later cells, have made.
  for (CellId Id = 0; Id < Net.Cells.size(); ++Id)
    if (const Cell &C = Net.Cells[Id]; C.Running || C.Opcode == Op::Feedback)
      Read(C.Running ? Id : C.Operands[0], C.Width);
  for (CellId Id = Net.Cells.size(); Id--;) {
    Cell &C = Net.Cells[Id];
    for (unsigned I = 0; I < C.NumOperands; ++I)
      Read(C.Operands[I], bitsReadBy(Net, C, C.BitsRead));
    if (C.Opcode != Op::Mul)
      continue;
    Product P = sizeProduct(Net, C);
    C.Works = {
        uint8_t(P.Shifts ? 1 : std::max(P.OperandBits[0], P.OperandBits[1])),
        P.IsSigned};
  }
}

std::optional<unsigned> sluice::spd::firstFactorInPieces(const Cell &C,
                                                         const Product &P) {
  unsigned Wider = P.OperandBits[1] > P.OperandBits[0];
  // The second factor decides the latency of sl_product.
  return latencyOf(C) == 2
             ? std::nullopt
             : std::optional(latencyOf(C) == 3 ? Wider : 1 - Wider);
}
