// A loop is a strongly connected component of the netlist. Tarjan's search
// finishes them operands first, and so leaves a netlist without any as it is.

#include "Passes.h"
#include <algorithm>

using namespace sluice::spd;

static std::vector<bool> liveCells(const Netlist &Net) {
  std::vector<bool> Live(Net.Cells.size());
  std::vector<CellId> Work;
  for (const std::vector<Port> *Ports : {&Net.Inputs, &Net.Outputs})
    for (const Port &P : *Ports)
      Work.push_back(P.Source);
  while (!Work.empty()) {
    CellId Id = Work.back();
    Work.pop_back();
    const Cell &C = Net.Cells[Id];
    if (!Live[Id])
      Work.insert(Work.end(), C.Operands.begin(),
                  C.Operands.begin() + C.NumOperands);
    Live[Id] = true;
  }
  return Live;
}

namespace {

/// It has a stack of its own, as chains can be very long.
class Search {
public:
  explicit Search(const Netlist &Net) : Net(Net), Lowest(Net.Cells.size()) {}

  void from(CellId Root) {
    enter(Root);
    while (!Path.empty()) {
      Visit &Top = Path.back();
      const Cell &C = Net.Cells[Top.Id];
      if (Top.NextOperand == C.NumOperands) {
        leave();
      } else if (CellId Operand = C.Operands[Top.NextOperand];
                 !enter(Operand)) {
        Lowest[Top.Id] = std::min(Lowest[Top.Id], Lowest[Operand]);
        ++Top.NextOperand;
      }
    }
  }

  std::vector<CellId> Order;
  std::vector<Group> Loops;

private:
  static constexpr size_t New = 0, Finished = ~size_t(0);
  struct Visit {
    CellId Id;
    size_t Place;
    unsigned NextOperand = 0;
  };

  bool enter(CellId Id) {
    if (Lowest[Id] != New)
      return false;
    Open.push_back(Id);
    Path.push_back({Id, Lowest[Id] = Open.size()});
    return true;
  }

  void leave() {
    Visit Left = Path.back();
    Path.pop_back();
    if (Lowest[Left.Id] != Left.Place)
      return;
    Group G{CellId(Order.size())};
    for (; Open.size() >= Left.Place; Open.pop_back()) {
      Order.push_back(Open.back());
      Lowest[Open.back()] = Finished;
    }
    G.End = Order.size();
    std::sort(Order.begin() + G.First, Order.end());
    const Cell &C = Net.Cells[Left.Id];
    if (G.End > G.First + 1 || (C.NumOperands && C.Operands[0] == Left.Id))
      Loops.push_back({G.First, G.End, /*IsLoop=*/true});
  }

  const Netlist &Net;
  /// For each cell, the lowest place in Open that it reaches, from 1.
  std::vector<size_t> Lowest;
  std::vector<CellId> Open;
  std::vector<Visit> Path;
};

} // namespace

std::optional<std::string> sluice::spd::orderCells(Netlist &Net) {
  std::vector<bool> Live = liveCells(Net);
  Search Found(Net);
  for (CellId Id = 0; Id < Live.size(); ++Id)
    if (Live[Id])
      Found.from(Id);
  std::vector<Cell> Kept;
  std::vector<CellId> Moved(Live.size());
  for (CellId Id : Found.Order) {
    Moved[Id] = Kept.size();
    Kept.push_back(std::move(Net.Cells[Id]));
  }
  for (Cell &C : Kept)
    for (CellId &Operand : C.Operands)
      Operand = Moved[Operand];
  for (Port &P : Net.Outputs)
    P.Source = Moved[P.Source];
  Net.Cells = std::move(Kept);
  Net.Loops = std::move(Found.Loops);
  for (const Group &G : Net.Loops)
    for (CellId Id = G.First; Id < G.End; ++Id)
      if (const Cell &C = Net.Cells[Id];
          C.Running || classOf(C.Opcode) == OpClass::Shift)
        return C.Name;
  return std::nullopt;
}

std::vector<Group> Netlist::groups() const {
  std::vector<Group> All;
  auto Loop = Loops.begin();
  for (CellId Id = 0; Id < Cells.size(); Id = All.back().End)
    All.push_back(Loop != Loops.end() && Loop->First == Id ? *Loop++
                                                           : Group{Id, Id + 1});
  return All;
}
