// Groups the plain loads of a kernel by row.

#include "Neighbours.h"
#include "RowValues.h"
#include <map>

using namespace llvm;
using namespace sluice::cpu;
using namespace sluice::stream;

/// In cycles with 64-byte vectors, and about twice those with AVX2.
constexpr double CostOfLoad = 1.6, CostOfOperation = 0.7;

/// With AVX2, products take as long as loads, and a shuffle would delay them.
static double costOf(const Node &N, const Isa &Set) {
  return Set.VectorInBytes < 64 && (N.Opcode == Op::FMul || N.Opcode == Op::Fma)
             ? CostOfLoad
             : CostOfOperation;
}

/// LLVM has a shift across two registers only for integers.
Value *Between::emit(IRBuilderBase &B, Value *OfFirst, Value *OfLast) const {
  auto *Ty = cast<FixedVectorType>(OfFirst->getType());
  const unsigned Lanes = Ty->getNumElements();
  SmallVector<int, 16> Picks;
  for (unsigned Lane = 0; Lane != Lanes; ++Lane)
    Picks.push_back(Lane + Shift +
                    (Lane % Part + Shift < Part ? 0 : Lanes - Span));
  llvm::Type *Ints = VectorType::getInteger(Ty);
  return B.CreateBitCast(B.CreateShuffleVector(B.CreateBitCast(OfFirst, Ints),
                                               B.CreateBitCast(OfLast, Ints),
                                               Picks),
                         Ty);
}

std::vector<std::optional<Between>>
sluice::cpu::findLoadsBetween(const Kernel &K, const Isa &Set, unsigned Lanes) {
  std::vector<std::optional<Between>> Found(K.Nodes.size());
  if (K.Ordered || !Set.HasPermutes)
    return Found;
  // From stream, plane and row, to the loads by column.
  std::map<std::tuple<uint64_t, int32_t, int32_t>, std::map<int64_t, NodeId>>
      Rows;
  // A store might come between two loads.
  const std::vector<bool> IsWritten = findWrittenStreams(K);
  double Excess = 0;
  for (auto [Id, N] : enumerate(K.Nodes)) {
    if (classOf(N.Opcode) != OpClass::Leaf && !N.writes())
      Excess += N.Opcode == Op::Load ? CostOfLoad : -costOf(N, Set);
    if (N.Opcode == Op::Load && !IsWritten[N.Index] && N.Mask == NoNode &&
        bytesOf(N.Ty) >= 4 && Lanes * bytesOf(N.Ty) == Set.VectorInBytes &&
        K.Streams[N.Index].StrideInBytes[InnerDim].value_or(bytesOf(N.Ty)) ==
            bytesOf(N.Ty))
      Rows[{N.Index, N.Offset[0], N.Offset[1]}][N.Offset[InnerDim]] = Id;
  }
  const bool CrossesParts = Set.VectorInBytes == 64;
  const unsigned Part = CrossesParts ? Lanes : Lanes / 2;
  for (const auto &[Row, Loads] : Rows)
    for (auto Low = Loads.begin(); Low != Loads.end();) {
      const auto High =
          CrossesParts ? std::prev(Loads.end()) : Loads.find(Low->first + Part);
      if (High == Loads.end() || High == Low ||
          High->first - Low->first > Part) {
        ++Low;
        continue;
      }
      // With AVX2, the tap in the middle is likely to be aligned, and so cheap.
      for (auto [Column, Id] : make_range(std::next(Low), High))
        if (Excess > CostOfOperation / 2 && (CrossesParts || Column)) {
          Excess -= CostOfLoad + CostOfOperation;
          Found[Id] = {Low->second, High->second, unsigned(Column - Low->first),
                       unsigned(High->first - Low->first), Part};
        }
      Low = High;
    }
  return Found;
}
