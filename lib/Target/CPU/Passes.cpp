// Takes the stores in turn, each with what it needs, and starts a new pass
// whenever a tap would bring one row too many.

#include "Passes.h"
#include "Chains.h"
#include "RowValues.h"
#include "sluice/Stream/InPlace.h"
#include <set>

using namespace llvm;
using namespace sluice::cpu;
using namespace sluice::stream;

/// Beyond that, the time to compile is not worth it.
constexpr size_t MaxNodes = 500;
/// That leaves a line of each set to the values between passes.
constexpr size_t RowsInPass = 7;
/// The fewest and the most lines in a set of any first cache.
constexpr unsigned FewestWays = 8, MostWays = 12;

namespace {

using Row = std::tuple<uint64_t, int32_t, int32_t>;

class Cutter {
public:
  explicit Cutter(const Kernel &K)
      : K(K), Varies(findVarying(K)), InPlace(findInPlaceStreams(K)),
        IsWritten(findWrittenStreams(K)), Owners(K.Nodes.size(), Nobody) {}

  std::vector<RowPass> cut();
  /// Into whole statements, which compute again what they share. Returns false
  /// if one has too many rows, or if they share much.
  bool cutAtStores(RowPasses &Into) const;

private:
  static constexpr size_t Nobody = -1;

  bool isCheap(NodeId Id) const;
  bool mayOverwrite(const Node &Store, const Node &Load) const;
  bool admit(const Node &N, size_t Pass);
  size_t countCarried() const;
  void place(NodeId Root);
  RowPass passAt(size_t Pass);

  const Kernel &K;
  const std::vector<bool> Varies, InPlace;
  std::vector<bool> IsWritten;
  /// For each node its pass, and for each pass its rows.
  std::vector<size_t> Owners;
  std::vector<std::set<Row>> Rows = {{}};
};

} // namespace

static std::optional<Row> rowOf(const Kernel &K, const Node &N) {
  if (!N.isTap() || !K.Streams[N.Index].varies(InnerDim))
    return std::nullopt;
  return Row{N.Index, N.Offset[0], N.Offset[RowDim]};
}

/// The rows of a plane are seldom a whole page apart, so further ones count
/// half.
static double weightOf(const Kernel &K, const std::set<Row> &Rows) {
  std::set<std::pair<uint64_t, int32_t>> Planes;
  for (auto [Stream, Plane, InPlane] : Rows)
    Planes.emplace(Stream, K.Rank == NumDims ? Plane : InPlane);
  return double(Planes.size() + Rows.size()) / 2;
}

/// Whether each pass computes it for itself. That keeps conditions out of
/// memory, and the index of a table with its gather.
bool Cutter::isCheap(NodeId Id) const {
  const Node &N = K.Nodes[Id];
  if (classOf(N.Opcode) == OpClass::Memory || N.SetsErrno)
    return false;
  return classOf(N.Opcode) == OpClass::Leaf || bitsOf(N.Ty) == 1 ||
         (isFloat(N.Ty) ? !Varies[Id]
                        : count_if(N.Operands, [&](NodeId Operand) {
                            return Varies[Operand];
                          }) <= 1);
}

bool Cutter::mayOverwrite(const Node &Store, const Node &Load) const {
  return Store.Opcode == Op::Store && Load.Opcode == Op::Load &&
         (Store.Index == Load.Index ||
          (InPlace[Store.Index] && InPlace[Load.Index] &&
           !IsWritten[Load.Index]));
}

/// Gives the pass N's row, if it has one, unless the pass is full.
bool Cutter::admit(const Node &N, size_t Pass) {
  const std::optional<Row> Own = rowOf(K, N);
  if (!Own || !Rows[Pass].insert(*Own).second ||
      weightOf(K, Rows[Pass]) <= RowsInPass)
    return true;
  Rows[Pass].erase(*Own);
  return false;
}

/// How many computed values the nodes without a pass need from those with one.
size_t Cutter::countCarried() const {
  std::set<NodeId> Carried;
  for (auto [Id, N] : enumerate(K.Nodes))
    for (NodeId Operand : N.Operands)
      if (Owners[Id] == Nobody && Owners[Operand] != Nobody &&
          K.Nodes[Operand].Opcode != Op::Load)
        Carried.insert(Operand);
  return Carried.size();
}

/// A full pass gives up those of its last nodes that bring no row, if fewer
/// values then have to cross.
void Cutter::place(NodeId Root) {
  SmallVector<NodeId> Roots = {Root}, Order;
  for (NodeId Id = 0; Id != Root; ++Id)
    if (mayOverwrite(K.Nodes[Root], K.Nodes[Id]))
      Roots.push_back(Id);
  for (auto [Id, IsNeeded] : enumerate(K.slice(Roots)))
    if (IsNeeded && Owners[Id] == Nobody && !isCheap(Id))
      Order.push_back(Id);
  size_t Best = 0, Fewest = countCarried();
  for (size_t Next = 0; Next != Order.size();) {
    const size_t NumRows = Rows.back().size();
    if (!admit(K.Nodes[Order[Next]], Rows.size() - 1)) {
      while (Next != Best)
        Owners[Order[--Next]] = Nobody;
      Rows.emplace_back();
      continue;
    }
    Owners[Order[Next++]] = Rows.size() - 1;
    if (Rows.back().size() != NumRows || countCarried() <= Fewest) {
      Best = Next;
      Fewest = countCarried();
    }
  }
}

RowPass Cutter::passAt(size_t Pass) {
  RowPass Own = {K};
  std::vector<bool> IsNeeded(K.Nodes.size());
  for (NodeId Id = K.Nodes.size(); Id--;) {
    Node &N = Own.Part.Nodes[Id];
    auto IsStillThere = [&] {
      return N.Opcode == Op::Load &&
             none_of(zip(K.Nodes, Owners), [&](auto Other) {
               return std::get<1>(Other) < Pass &&
                      mayOverwrite(std::get<0>(Other), N);
             });
    };
    if (Owners[Id] != Pass && !IsNeeded[Id]) {
      N = {Op::Constant, N.Ty};
    } else if (Owners[Id] == Pass || isCheap(Id) ||
               (IsStillThere() && admit(N, Pass))) {
      for (NodeId Operand : N.Operands)
        IsNeeded[Operand] = true;
      if (N.Mask != NoNode)
        IsNeeded[N.Mask] = true;
    } else {
      N = {Op::Counter, N.Ty, {}, InnerDim};
      Own.In.push_back(Id);
    }
  }
  return Own;
}

std::vector<RowPass> Cutter::cut() {
  for (auto [Id, N] : enumerate(K.Nodes))
    if (N.writes() || N.SetsErrno)
      place(Id);
  std::vector<RowPass> All;
  for (size_t Pass = 0; Pass != Rows.size(); ++Pass) {
    All.push_back(passAt(Pass));
    for (NodeId Id : All.back().In)
      if (RowPass &From = All[Owners[Id]]; !is_contained(From.Out, Id)) {
        From.Out.push_back(Id);
        From.Part.Nodes.push_back({Op::Store, K.Nodes[Id].Ty, {Id}});
      }
  }
  return All;
}

static size_t countRows(const Kernel &K, const std::vector<bool> &IsNeeded) {
  std::set<std::optional<Row>> Rows;
  for (auto [N, Needed] : zip(K.Nodes, IsNeeded))
    if (Needed)
      Rows.insert(rowOf(K, N));
  return Rows.size() - Rows.count(std::nullopt);
}

bool Cutter::cutAtStores(RowPasses &Into) const {
  std::vector<SmallVector<NodeId>> Stores(1);
  for (auto [Id, N] : enumerate(K.Nodes)) {
    if (N.SetsErrno)
      return false;
    if (!N.writes())
      continue;
    Stores.back().push_back(Id);
    if (Stores.back().size() > 1 &&
        countRows(K, K.slice(Stores.back())) > FewestWays) {
      Stores.back().pop_back();
      Stores.push_back({NodeId(Id)});
    }
  }
  RowPasses Found = Into;
  size_t NumRows = 0, NumNodes = 0;
  SmallVector<NodeId> Earlier;
  for (ArrayRef<NodeId> Own : Stores) {
    const std::vector<bool> IsNeeded = K.slice(Own);
    if (countRows(K, IsNeeded) > FewestWays)
      return false;
    NumRows += countRows(K, IsNeeded);
    NumNodes += count(IsNeeded, true);
    Found.All.push_back({K});
    for (auto [Id, N] : enumerate(Found.All.back().Part.Nodes)) {
      if (!IsNeeded[Id])
        N = {Op::Constant, N.Ty};
      for (NodeId Store : Earlier)
        if (mayOverwrite(K.Nodes[Store], N)) {
          if (K.Nodes[Store].Index == N.Index)
            return false;
          Found.Apart.emplace_back(Store, Id);
        }
    }
    append_range(Earlier, Own);
  }
  // A crowded set has each line fetched at least twice.
  constexpr double MostGrowth = 1.5;
  if (NumRows > MostGrowth * Into.Rows.size() ||
      NumNodes > MostGrowth * K.Nodes.size())
    return false;
  Into = std::move(Found);
  return true;
}

RowPasses sluice::cpu::planPasses(const Kernel &K) {
  RowPasses Found;
  std::set<Row> Rows;
  for (auto [Id, N] : enumerate(K.Nodes))
    if (std::optional<Row> Own = rowOf(K, N); Own && Rows.insert(*Own).second)
      Found.Rows.push_back(Id);
  // What may be contracted rounds as its surroundings allow.
  if (Rows.size() <= FewestWays || K.Nodes.size() > MaxNodes || K.Interleaved ||
      none_of(K.Nodes, [](const Node &N) { return N.writes(); }) ||
      any_of(K.Nodes, [](const Node &N) { return N.Contracts; }))
    return {};
  auto NumRowsBeside = [&](NodeId Id) {
    return count_if(Rows, [&](const Row &Other) {
      return std::get<0>(Other) == K.Nodes[Id].Index;
    });
  };
  // A store's, and the first of the widest stencil.
  Found.Suspects = {
      NodeId(find_if(K.Nodes, [](const Node &N) { return N.writes(); }) -
             K.Nodes.begin()),
      *max_element(Found.Rows, [&](NodeId X, NodeId Y) {
        return NumRowsBeside(X) < NumRowsBeside(Y);
      })};
  Found.RowsInCrowd = FewestWays + 1;
  if (Cutter(K).cutAtStores(Found))
    return Found;
  Found.RowsInCrowd = MostWays + 1;
  if (Rows.size() < Found.RowsInCrowd)
    return {};
  Found.All = Cutter(K).cut();
  for (const RowPass &Pass : Found.All)
    for (NodeId Id : Pass.Out) {
      Found.Slots[Id] = Found.BytesInCell;
      Found.BytesInCell += bytesOf(K.Nodes[Id].Ty);
    }
  return Found;
}
