// Runs a netlist a block of cycles at a time. Like the hardware, each cell
// keeps only as much of its past as its users need, in a ring, and a cell that
// looks forward runs behind its operand.

#include "sluice/SPD/Simulator.h"
#include <algorithm>

using namespace sluice::spd;

Packet::Packet(const Netlist &Net, size_t Length) : Length(Length) {
  for (const Port &P : Net.Inputs)
    Inputs.emplace_back(P.What == Port::Stream   ? Length
                        : P.What >= Port::Scalar ? P.Entries
                                                 : 0);
  for (const Port &P : Net.Outputs)
    Outputs.emplace_back(P.What == Port::Stream ? Length : 0);
}

namespace {

class Simulator {
public:
  Simulator(const Netlist &Net, Packet &P)
      : Net(Net), P(P), NumBlocks(blocksOf(P.Length)), Groups(Net.groups()),
        Rings(Net.Cells.size()) {
    sizeRings();
  }

  void run() {
    for (size_t Step = 0; Step < NumBlocks + MaxLag; ++Step) {
      // Before its first block, a cell's number wraps around.
      for (const Group &G : Groups)
        if (size_t Block = Step - Rings[G.First].Lag; Block < NumBlocks)
          runBlock(G, Block * BlockLength);
      for (size_t I = 0; I < Net.Outputs.size(); ++I) {
        const Ring &Source = Rings[Net.Outputs[I].Source];
        size_t First = (Step - Source.Lag) * BlockLength;
        if (First < P.Outputs[I].size())
          std::copy_n(Source.at(First), lengthFrom(First),
                      &P.Outputs[I][First]);
      }
    }
  }

private:
  static constexpr size_t BlockLength = 64;

  struct Ring {
    /// In blocks: how far the cell runs behind the inputs, and how many it
    /// keeps.
    size_t Lag = 0, Kept = 1;
    uint64_t *Words = nullptr;
    size_t Mask = 0;
    /// Of a running cell: its latest result.
    uint64_t Carried = 0;

    uint64_t *at(size_t Element) const { return Words + (Element & Mask); }
  };

  static size_t blocksOf(size_t Elements) {
    return (Elements + BlockLength - 1) / BlockLength;
  }
  size_t lengthFrom(size_t First) const {
    return std::min(BlockLength, P.Length - First);
  }
  static bool isConstant(const Cell &C) {
    return C.Opcode == Op::Const || C.Opcode == Op::Scalar;
  }

  static bool looksBack(const Cell &C) {
    return C.Opcode == Op::Backward || C.Opcode == Op::Feedback;
  }

  void assignLag(const Group &G) {
    size_t Lag = 0;
    for (CellId Id = G.First; Id < G.End; ++Id)
      for (unsigned I = 0; I < Net.Cells[Id].NumOperands; ++I)
        Lag = std::max(Lag, Rings[Net.Cells[Id].Operands[I]].Lag);
    if (const Cell &C = Net.Cells[G.First];
        C.Opcode == Op::Forward && C.Value < P.Length)
      Lag += blocksOf(C.Value);
    for (CellId Id = G.First; Id < G.End; ++Id)
      Rings[Id].Lag = Lag;
    MaxLag = std::max(MaxLag, Lag);
  }

  void sizeRings() {
    for (const Group &G : Groups)
      assignLag(G);
    for (CellId Id = 0; Id < Rings.size(); ++Id) {
      const Cell &C = Net.Cells[Id];
      size_t Lag = Rings[Id].Lag, Back = looksBack(C) ? blocksOf(C.Value) : 0;
      for (unsigned I = 0; I < C.NumOperands; ++I) {
        Ring &Operand = Rings[C.Operands[I]];
        if (!isConstant(Net.Cells[C.Operands[I]]))
          Operand.Kept = std::max(Operand.Kept, Lag - Operand.Lag + Back + 1);
      }
    }
    size_t Total = 0;
    for (Ring &R : Rings) {
      size_t Blocks = 1;
      while (Blocks < std::min(R.Kept, NumBlocks))
        Blocks *= 2;
      R.Mask = Blocks * BlockLength - 1;
      Total += R.Mask + 1;
    }
    Storage.resize(Total);
    uint64_t *Next = Storage.data();
    for (Ring &R : Rings) {
      R.Words = Next;
      Next += R.Mask + 1;
    }
  }

  void readInput(CellId Id, size_t First, size_t Count, uint64_t *Into) const {
    Port::Kind What = Net.Inputs[Id].What;
    if (What == Port::Stream)
      std::copy_n(&P.Inputs[Id][First], Count, Into);
    else if (What == Port::Start || What == Port::End)
      for (size_t I = 0; I < Count; ++I)
        Into[I] = First + I == (What == Port::Start ? 0 : P.Length - 1);
  }

  /// A loop goes round once for as many elements as its nearest feedback holds.
  void runBlock(const Group &G, size_t First) {
    size_t End = First + lengthFrom(First), AtOnce = BlockLength;
    for (CellId Id = G.First; G.IsLoop && Id < G.End; ++Id)
      if (Net.Cells[Id].Opcode == Op::Feedback)
        AtOnce = std::min<size_t>(AtOnce, Net.Cells[Id].Value);
    for (; First < End; First += AtOnce)
      for (CellId Id = G.First; Id < G.End; ++Id)
        runCell(Id, First, std::min(AtOnce, End - First));
  }

  void runCell(CellId Id, size_t First, size_t Count) {
    const Cell &C = Net.Cells[Id];
    if (First && isConstant(C))
      return;
    uint64_t *Out = Rings[Id].at(First);
    const Ring &Operand = Rings[C.NumOperands ? C.Operands[0] : Id];
    std::array<const uint64_t *, 3> In;
    for (unsigned I = 0; I < In.size(); ++I)
      In[I] = (I < C.NumOperands ? Rings[C.Operands[I]] : Operand).at(First);

    if (C.Opcode == Op::Input) {
      readInput(Id, First, Count, Out);
    } else if (C.Opcode == Op::Scalar) {
      std::fill_n(Out, Count, P.Inputs[C.Value][0]);
    } else if (C.Opcode == Op::Lookup) {
      const std::vector<uint64_t> &Table = P.Inputs[C.Value];
      for (size_t I = 0; I < Count; ++I)
        Out[I] = Table[In[0][I] & (Table.size() - 1)];
    } else if (C.Opcode == Op::Forward || looksBack(C)) {
      size_t From = C.Opcode == Op::Forward ? First + C.Value : First - C.Value;
      for (size_t I = 0; I < Count; ++I)
        Out[I] = From + I < P.Length ? *Operand.at(From + I) : C.Fill;
    } else if (C.Running) {
      uint64_t &Carried = Rings[Id].Carried;
      for (size_t I = 0; I < Count; Carried = Out[I++])
        if (First + I)
          evaluate(C, {&Carried, In[0] + I, &Carried}, Out + I, 1);
        else
          Out[I] = In[0][I];
    } else {
      evaluate(C, In, Out, Count);
    }
  }

  const Netlist &Net;
  Packet &P;
  size_t NumBlocks, MaxLag = 0;
  std::vector<Group> Groups;
  std::vector<Ring> Rings;
  std::vector<uint64_t> Storage;
};

} // namespace

void sluice::spd::simulate(const Netlist &Net, Packet &P) {
  Simulator(Net, P).run();
}
