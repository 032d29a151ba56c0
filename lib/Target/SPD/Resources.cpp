#include "sluice/Target/SPD/Resources.h"
#include "llvm/ADT/bit.h"
#include "llvm/Support/MathExtras.h"
#include <set>

using namespace sluice::spd;
using llvm::divideCeil;

double Resources::shareOf(const Resources &Budget) const {
  auto Share = [](double Used, double Of) { return Used ? Used / Of : 0; };
  return std::max({Share(DSPs, Budget.DSPs), Share(RamBlocks, Budget.RamBlocks),
                   Share(LUTs, Budget.LUTs)});
}

bool Resources::fitsIn(const Resources &Budget) const {
  // A design that fills the chip does not route.
  constexpr double UsableLogic = 0.8;
  return shareOf(Budget) <= 1 && LUTs <= UsableLogic * Budget.LUTs;
}

static uint64_t ramBlocksFor(uint64_t Depth, unsigned Width, Buffer::Kind Asked,
                             Family F) {
  struct Aspect {
    unsigned Depth, Width;
  };
  static const std::vector<Aspect> Of18K = {{512, 36}, {1024, 18}, {2048, 9},
                                            {4096, 4}, {8192, 2},  {16384, 1}};
  static const std::vector<Aspect> Of10K = {
      {512, 20}, {1024, 10}, {2048, 5}, {4096, 2}, {8192, 1}};
  uint64_t Best = ~uint64_t(0);
  for (Aspect A : F == Family::Intel ? Of10K : Of18K)
    Best =
        std::min(Best, divideCeil(Depth, A.Depth) * divideCeil(Width, A.Width));
  // For Intel, yosys ignores ram_style: it takes blocks if they are 5% full.
  if (F == Family::Intel && Asked != Buffer::Registers)
    return 20 * Depth * Width >= Best * 10240 ? Best : 0;
  return Asked == Buffer::BlockRam ? Best : 0;
}

Multiplier sluice::spd::multiplierOf(Family F) {
  return F == Family::Xilinx  ? Multiplier{24, 17}
         : F == Family::Intel ? Multiplier{27, 27}
                              : Multiplier{18, 18};
}

/// For a product of A and B bits that synthesis cuts up, of which the low Kept
/// bits are used.
static uint64_t multipliersFor(unsigned A, unsigned B, unsigned Kept,
                               Family F) {
  auto [LastPiece, Piece] = multiplierOf(F);
  constexpr unsigned LeastResult = 9;
  if (F == Family::Xilinx && std::min(Kept, A + B) < LeastResult)
    return 0;
  unsigned Least = F == Family::Xilinx ? 1 : F == Family::Intel ? 4 : 2;
  if (A < B)
    std::swap(A, B);
  if (B < 2)
    return 0;
  uint64_t Count = 0;
  for (unsigned I = 0, Width; I < A; I += Width) {
    Width = A - I <= LastPiece ? A - I : Piece;
    for (unsigned J = 0; J < B; J += Piece)
      Count += (I + J < Kept || F != Family::Xilinx) &&
               std::min(Width, B - J) >= Least;
  }
  return Count;
}

namespace {
struct Operand {
  unsigned Bits;
  std::optional<uint64_t> Constant;

  /// The bits of a piece that a DSP would get: none for a shift.
  unsigned bitsIn(unsigned From, unsigned Piece) const {
    Piece = std::min(Piece, Bits - From);
    if (!Constant)
      return Piece;
    uint64_t Value = *Constant >> From & maskOf(Piece);
    return llvm::popcount(Value) < 2
               ? 0
               : llvm::bit_width(Value) - llvm::countr_zero(Value);
  }
};
} // namespace

/// The same for sl_product, which does the cutting itself.
static uint64_t multipliersInPieces(const Operand &A, const Operand &B,
                                    unsigned Kept, Family F) {
  Multiplier DSP = multiplierOf(F);
  uint64_t Count = 0;
  for (unsigned I = 0; I < A.Bits; I += DSP.First)
    for (unsigned J = 0; J < B.Bits && I + J < Kept; J += DSP.Second)
      Count += multipliersFor(A.bitsIn(I, DSP.First), B.bitsIn(J, DSP.Second),
                              Kept - I - J, F);
  return Count;
}

static uint64_t multipliersOf(const Netlist &Net, const Cell &C, Family F) {
  Product P = sizeProduct(Net, C);
  auto OperandOf = [&](unsigned I) {
    const Cell &Source = Net.Cells[C.Operands[I]];
    return Operand{P.OperandBits[I], Source.Opcode == Op::Const
                                         ? std::optional(Source.Value)
                                         : std::nullopt};
  };
  if (std::optional<unsigned> First = firstFactorInPieces(C, P))
    return multipliersInPieces(OperandOf(*First), OperandOf(1 - *First),
                               P.ResultBits, F);
  // A DSP48E1 is signed, and so has a bit to spare.
  unsigned Free = P.IsSigned && F == Family::Xilinx;
  return P.Shifts ? 0
                  : multipliersFor(P.OperandBits[0] - Free,
                                   P.OperandBits[1] - Free, P.ResultBits, F);
}

/// Synthesis merges multipliers that get the same mantissas in the same cycle.
static uint64_t floatMultipliersOf(const Netlist &Net, const Timing &Times,
                                   Family F) {
  struct Factor {
    /// The mantissa of a constant, or else 0 and the value with its delay.
    uint64_t Mantissa;
    CellId Value;
    int64_t Delay;
    bool operator<(const Factor &B) const {
      return std::tie(Mantissa, Value, Delay) <
             std::tie(B.Mantissa, B.Value, B.Delay);
    }
  };
  std::set<std::pair<Factor, Factor>> Seen;
  uint64_t Count = 0;
  for (CellId Id = 0; Id < Net.Cells.size(); ++Id) {
    const Cell &C = Net.Cells[Id];
    if (C.Opcode != Op::FMul && C.Opcode != Op::Fma)
      continue;
    unsigned Full = C.Width == 32 ? 24 : 53;
    auto FactorOf = [&](CellId Value) -> Factor {
      while (Net.Cells[Value].Opcode == Op::FNeg)
        Value = Net.Cells[Value].Operands[0];
      if (const Cell &Source = Net.Cells[Value]; Source.Opcode == Op::Const)
        return {(Source.Value & maskOf(Full)) | uint64_t(1) << (Full - 1)};
      return {0, Value, Times.delayOf(Value, Times.Start[Id])};
    };
    auto OperandOf = [&](const Factor &X) {
      return Operand{Full,
                     X.Mantissa ? std::optional(X.Mantissa) : std::nullopt};
    };
    Factor A = FactorOf(C.Operands[0]), B = FactorOf(C.Operands[1]);
    if (A.Mantissa)
      std::swap(A, B);
    if (Seen.insert({A, B}).second)
      Count += multipliersInPieces(OperandOf(A), OperandOf(B), 2 * Full, F);
  }
  return Count;
}

/// In six-input LUTs.
static uint64_t logicOf(const Cell &C) {
  bool IsDouble = C.Width == 64;
  unsigned Width = std::max<unsigned>(
      C.bitsKept(), classOf(C.Opcode) == OpClass::FloatCompare ? C.OperandWidth
                                                               : C.Works.Bits);
  switch (C.Opcode) {
  case Op::FAdd:
  case Op::FSub:
    return IsDouble ? 1300 : 600;
  case Op::FMul:
    return IsDouble ? 1000 : 420;
  case Op::Fma:
    return IsDouble ? 2400 : 1000;
  case Op::FDiv:
    return IsDouble ? 7500 : 2000;
  case Op::Sqrt:
    return IsDouble ? 4500 : 1300;
  case Op::FResize:
  case Op::SToF:
  case Op::UToF:
    return IsDouble ? 640 : 320;
  case Op::SDiv:
  case Op::UDiv:
  case Op::SRem:
  case Op::URem:
    return 2 * C.Works.Bits * C.Works.Bits;
  case Op::Mux:
  case Op::Forward:
  case Op::Backward:
  case Op::Feedback:
    return Width;
  default:
    return latencyOf(C) ? 2 * Width : 0;
  }
}

Resources sluice::spd::estimateResources(const Netlist &Net,
                                         const Timing &Times, Family F) {
  Resources R{floatMultipliersOf(Net, Times, F)};
  for (const Cell &C : Net.Cells) {
    R.LUTs += logicOf(C);
    if (C.Opcode == Op::Mul)
      R.DSPs += multipliersOf(Net, C, F);
    if (C.Opcode == Op::Lookup)
      R.RamBlocks += ramBlocksFor(Net.Inputs[C.Value].Entries, C.Width,
                                  Buffer::BlockRam, F);
  }
  for (const Port &P : Net.Outputs)
    R.LUTs += P.Width;
  constexpr unsigned AddressLogic = 20;
  for (const Buffer &B : Times.Buffers) {
    R.RamBlocks += ramBlocksFor(B.LengthInCycles - (B.What == Buffer::BlockRam),
                                B.Width, B.What, F);
    if (B.What == Buffer::LogicRam)
      R.LUTs += B.Width * divideCeil(B.LengthInCycles, 32);
    if (B.What != Buffer::Registers)
      R.LUTs += AddressLogic;
  }
  if (F == Family::ECP5)
    R.LUTs *= 2;
  return R;
}
