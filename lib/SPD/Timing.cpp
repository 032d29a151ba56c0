// Cells run as late as the critical path allows. Late users then tap the chain
// that their operand has anyway, and need no chain for their own result.

#include "sluice/SPD/Timing.h"
#include <algorithm>
#include <map>
#include <utility>

using namespace sluice::spd;

unsigned sluice::spd::latencyOf(const Cell &C) {
  unsigned IsDouble = C.Width == 64;
  unsigned Bits = C.Works.Bits ? C.Works.Bits : C.OperandWidth;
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
    return C.Works.IsSigned || Bits <= 18 ? 2 : Bits <= 34 ? 3 : 4;
  case Op::FToS:
  case Op::FToU:
  case Op::Floor:
  case Op::Ceil:
  case Op::FTrunc:
  case Op::Round:
  case Op::Rint:
    return 3;
  case Op::FResize:
    return C.OperandWidth < C.Width ? 8 : 6;
  case Op::SToF:
  case Op::UToF:
    return 7 + (Bits > 16) + (Bits > 32);
  case Op::FMul:
    return 12 + 2 * IsDouble;
  case Op::FAdd:
  case Op::FSub:
    return 12 + IsDouble;
  case Op::Fma:
    return 17 + IsDouble;
  case Op::FDiv:
  case Op::Sqrt:
    return 36 + 30 * IsDouble;
  case Op::SDiv:
  case Op::UDiv:
  case Op::SRem:
  case Op::URem:
    return Bits + 2;
  default:
    return 1;
  }
}

/// How many elements ahead of its result a cell reads.
static int64_t lookAhead(const Cell &C) {
  if (C.Opcode == Op::Backward || C.Opcode == Op::Feedback)
    return -int64_t(C.Value);
  return C.Opcode == Op::Forward ? int64_t(C.Value) : 0;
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
    unsigned Width = Net.Cells[Id].bitsKept();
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

static int64_t movesIn(const Timing &T, const Netlist &Net, CellId Id) {
  return T.Settles[Id] ? 0 : latencyOf(Net.Cells[Id]);
}

/// Fails if a loop takes longer than its feedbacks allow: each round would then
/// put it off further.
static bool placeEarly(Timing &T, const Netlist &Net, const Group &G) {
  unsigned Rounds = 2;
  for (CellId Id = G.First; Id < G.End; ++Id) {
    // A beat on offer may change until it is taken, so nothing settles from it.
    T.Start[Id] = T.Ready[Id] = T.Settles[Id];
    Rounds += Net.Cells[Id].Opcode == Op::Feedback;
  }
  while (Rounds--) {
    bool Moved = false;
    for (CellId Id = G.First; Id < G.End; ++Id) {
      const Cell &C = Net.Cells[Id];
      for (unsigned I = 0; I < C.NumOperands; ++I)
        T.Start[Id] =
            std::max(T.Start[Id], T.Ready[C.Operands[I]] + lookAhead(C));
      int64_t Ready = T.Start[Id] + movesIn(T, Net, Id);
      Moved |= std::exchange(T.Ready[Id], Ready) != Ready;
    }
    if (!Moved || !G.IsLoop)
      return true;
  }
  return false;
}

static constexpr int64_t Never = INT64_MAX;

/// Due has, for each cell, the first cycle in which a user wants it.
static void placeLate(Timing &T, const Netlist &Net, const Group &G,
                      std::vector<int64_t> &Due) {
  for (bool Again = true; std::exchange(Again, false);)
    for (CellId Id = G.End; Id-- > G.First;) {
      const Cell &C = Net.Cells[Id];
      if (Due[Id] == Never || C.Opcode == Op::Input)
        continue;
      // One bit of an attribute word is cheaper to delay than the word.
      if (C.Opcode != Op::Bit) {
        T.Ready[Id] = Due[Id];
        T.Start[Id] = Due[Id] - movesIn(T, Net, Id);
      }
      for (unsigned I = 0; I < C.NumOperands; ++I)
        if (CellId Operand = C.Operands[I];
            T.wantedAt(Net, Id) < Due[Operand]) {
          Due[Operand] = T.wantedAt(Net, Id);
          Again |= Operand >= Id;
        }
    }
}

/// The longest way from a move to a value that has settled, and the next move.
static int64_t intervalOf(const Timing &T, const Netlist &Net) {
  std::vector<int64_t> Clocks(Net.Cells.size());
  int64_t Longest = 0;
  for (CellId Id = 0; Id < Clocks.size(); ++Id) {
    const Cell &C = Net.Cells[Id];
    if (movesIn(T, Net, Id))
      continue;
    for (unsigned I = 0; I < C.NumOperands; ++I)
      if (!T.delayOf(C.Operands[I], T.Start[Id]))
        Clocks[Id] = std::max(Clocks[Id], Clocks[C.Operands[I]]);
    Longest = std::max(Longest, Clocks[Id] += latencyOf(C));
  }
  return Longest + 1;
}

Timing::Timing(const Netlist &Net)
    : Start(Net.Cells.size()), Ready(Start), Steady(Start.size()),
      Settles(Steady) {
  std::vector<Group> Groups = Net.groups();
  for (const Group &G : Groups)
    if (!placeEarly(*this, Net, G)) {
      for (CellId Id = G.First; Id < G.End; ++Id)
        Settles[Id] = Net.Cells[Id].Opcode != Op::Feedback;
      placeEarly(*this, Net, G);
    }
  for (const Port &P : Net.Outputs)
    LatencyInCycles = std::max(LatencyInCycles, Ready[P.Source]);

  std::vector<int64_t> Due(Start.size(), Never);
  for (const Port &P : Net.Outputs)
    Due[P.Source] = LatencyInCycles;
  for (size_t I = Groups.size(); I--;)
    placeLate(*this, Net, Groups[I], Due);

  std::vector<std::vector<int64_t>> Taps(Start.size());
  for (CellId Id = 0; Id < Start.size(); ++Id) {
    const Cell &C = Net.Cells[Id];
    bool IsSteady = C.Opcode != Op::Input && !C.Running && !lookAhead(C);
    for (unsigned I = 0; I < C.NumOperands; ++I) {
      IsSteady = IsSteady && Steady[C.Operands[I]];
      Taps[C.Operands[I]].push_back(delayOf(C.Operands[I], wantedAt(Net, Id)));
    }
    Steady[Id] = IsSteady;
  }
  for (const Port &P : Net.Outputs)
    if (P.What == Port::Stream)
      Taps[P.Source].push_back(delayOf(P.Source, LatencyInCycles));
  Buffers = chainsOf(Net, std::move(Taps));
  Interval = intervalOf(*this, Net);
}
