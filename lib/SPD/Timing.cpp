// Cells run as late as the critical path allows. Late users then tap the chain
// that their operand has anyway, and need no chain for their own result.

#include "sluice/SPD/Timing.h"
#include <algorithm>
#include <map>

using namespace sluice::spd;

unsigned sluice::spd::latencyOf(const Cell &C) {
  switch (C.Opcode) {
  case Op::Input:
  case Op::Const:
  case Op::Scalar:
  case Op::Bit:
  case Op::FNeg:
  case Op::FAbs:
  case Op::CopySign:
  case Op::UResize:
  case Op::SResize:
    return 0;
  case Op::Mul:
  case Op::FToS:
  case Op::FToU:
    return 2;
  case Op::FResize:
    return 3;
  case Op::SToF:
  case Op::UToF:
    return 4;
  case Op::FMul:
    return 5;
  case Op::FAdd:
  case Op::FSub:
    return 6;
  case Op::Fma:
    return 7;
  case Op::FDiv:
    return C.Width == 32 ? 17 : 32;
  case Op::Sqrt:
    return C.Width == 32 ? 17 : 31;
  case Op::SDiv:
  case Op::UDiv:
  case Op::SRem:
  case Op::URem:
    return C.Width + 2;
  default:
    return 1;
  }
}

/// How many elements ahead of its result a cell reads.
static int64_t lookAhead(const Cell &C) {
  return C.Opcode == Op::Forward    ? int64_t(C.Value)
         : C.Opcode == Op::Backward ? -int64_t(C.Value)
                                    : 0;
}

int64_t Timing::wantedAt(const Netlist &Net, CellId User) const {
  return Start[User] - lookAhead(Net.Cells[User]);
}

static Buffer::Kind storageFor(int64_t Length, unsigned Width) {
  if (Length > 64)
    return Buffer::BlockRam;
  return Length < 4 || Width < 8 ? Buffer::Registers : Buffer::LogicRam;
}

/// Taps has, for each cell, the delays that its users want.
static std::vector<Buffer> chainsOf(const Netlist &Net,
                                    std::vector<std::vector<int64_t>> Taps) {
  constexpr unsigned SharedWidth = 32;
  std::vector<Buffer> Buffers;
  std::map<int64_t, size_t> WithRoom;
  for (CellId Id = 0; Id < Taps.size(); ++Id) {
    std::sort(Taps[Id].begin(), Taps[Id].end());
    unsigned Width = Net.Cells[Id].Width;
    int64_t From = 0;
    for (int64_t To : Taps[Id]) {
      if (To == From)
        continue;
      Buffer New{storageFor(To - From, Width), To - From};
      size_t Index = Buffers.size();
      if (New.What == Buffer::BlockRam && Width < SharedWidth) {
        size_t &Open = WithRoom.emplace(To - From, Index).first->second;
        if (Open != Index && Buffers[Open].Width + Width > SharedWidth)
          Open = Index;
        Index = Open;
      }
      if (Index == Buffers.size())
        Buffers.push_back(New);
      Buffers[Index].Width += Width;
      Buffers[Index].Lanes.push_back({Id, From});
      From = To;
    }
  }
  return Buffers;
}

Timing::Timing(const Netlist &Net)
    : Start(Net.Cells.size()), Ready(Start), Steady(Start.size()) {
  for (CellId Id = 0; Id < Start.size(); ++Id) {
    const Cell &C = Net.Cells[Id];
    bool IsSteady = C.Opcode != Op::Input && !C.Running && !lookAhead(C);
    for (unsigned I = 0; I < C.NumOperands; ++I) {
      Start[Id] = std::max(Start[Id], Ready[C.Operands[I]] + lookAhead(C));
      IsSteady = IsSteady && Steady[C.Operands[I]];
    }
    Steady[Id] = IsSteady;
    Ready[Id] = Start[Id] + latencyOf(C);
  }
  for (const Port &P : Net.Outputs)
    LatencyInCycles = std::max(LatencyInCycles, Ready[P.Source]);

  std::vector<std::vector<int64_t>> Wanted(Start.size());
  for (const Port &P : Net.Outputs)
    if (P.What == Port::Stream)
      Wanted[P.Source].push_back(LatencyInCycles);
  for (CellId Id = Start.size(); Id--;) {
    const Cell &C = Net.Cells[Id];
    // One bit of an attribute word is cheaper to delay than the word.
    if (C.Opcode != Op::Input && C.Opcode != Op::Bit && !Wanted[Id].empty()) {
      Ready[Id] = *std::min_element(Wanted[Id].begin(), Wanted[Id].end());
      Start[Id] = Ready[Id] - latencyOf(C);
    }
    for (unsigned I = 0; I < C.NumOperands; ++I)
      Wanted[C.Operands[I]].push_back(wantedAt(Net, Id));
    for (int64_t &Time : Wanted[Id])
      Time = delayOf(Id, Time);
  }
  Buffers = chainsOf(Net, std::move(Wanted));
}
