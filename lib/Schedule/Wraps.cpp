// A periodic index is a tree of selects on cuts, whose leaves are loads. A leaf
// at an edge wraps if it is far from the one that the interior chooses. One
// that is clamped to the edge, but has a stream of its own, becomes a tap
// likewise.

#include "sluice/Schedule/Wraps.h"
#include "sluice/Schedule/Pipeline.h"
#include "sluice/Stream/NodeBuilder.h"
#include "llvm/ADT/BitVector.h"
#include <map>
#include <set>

using namespace llvm;
using namespace sluice;
using namespace sluice::schedule;
using namespace sluice::stream;

/// Each doubles the cases.
constexpr unsigned MaxEdgeCuts = 12;

/// Whether two taps of a stream are further apart than a mirror at the edge
/// would have them. A period along a row may show as a tap in the next.
static bool areAPeriodApart(const Stream &S, const Tap &Far, const Tap &Near,
                            const Cut &Edge) {
  int64_t Inwards = Edge.Near == Cut::Low ? 1 : -1;
  auto Distance = [&](unsigned Dim) {
    return Inwards * (int64_t(Far[Dim]) - Near[Dim]);
  };
  int64_t Cells = Distance(Edge.Dim), Reach = -Inwards * Near[Edge.Dim];
  bool IsInNextRow = false;
  for (unsigned Dim = 0; Dim < NumDims; ++Dim)
    if (Dim + 1 == Edge.Dim && Distance(Dim) == 1 && Cells <= 0 &&
        S.varies(Dim))
      IsInNextRow = true;
    else if (Dim != Edge.Dim && Distance(Dim))
      return false;
  return Reach > 0 && (IsInNextRow || Cells > 2 * Reach);
}

namespace {

/// A case says, with a bit for each cut, whether an iteration is on the side of
/// it that the interior is not.
class IndexUnwrapper {
public:
  IndexUnwrapper(const Kernel &K, ArrayRef<Boundary::Access> Ends)
      : K(K), Ends(Ends), All(1U << K.Cuts.size(), true),
        Matters(K.Nodes.size(), BitVector(All.size())),
        Parents(K.Nodes.size(), NoNode) {
    for (const Node &N : K.Nodes)
      MayBe.push_back(valuesOf(N));
  }

  Unwrapped run() {
    for (const Accumulator &A : K.Accumulators)
      Matters[A.Next] = All;
    for (NodeId Id = K.Nodes.size(); Id--;)
      visit(Id);
    for (NodeId Id = 0; Id < K.Nodes.size(); ++Id)
      if (const Node &N = K.Nodes[Id];
          N.Opcode == Op::Load && MovedTaps.count({N.Index, N.Offset}))
        addWrap(N, N, Matters[Id]);
    rewrite();
    return std::move(Result);
  }

private:
  /// The cases in which a bit may be false, and true.
  using Values = std::array<BitVector, 2>;

  Values valuesOf(const Node &N) const {
    if (N.Ty != stream::Type::I1)
      return {};
    Values V = {BitVector(All.size()), BitVector(All.size())};
    for (unsigned Case = 0; Case < All.size(); ++Case)
      if (N.Opcode == Op::Past) {
        V[isPast(N.Index, Case)].set(Case);
      } else if (N.Opcode == Op::Constant) {
        V[N.Index].set(Case);
      } else if (is_contained({Op::And, Op::Or, Op::Xor}, N.Opcode)) {
        for (unsigned A : {0, 1})
          for (unsigned B : {0, 1})
            if (MayBe[N.Operands[0]][A][Case] && MayBe[N.Operands[1]][B][Case])
              V[N.Opcode == Op::And  ? A & B
                : N.Opcode == Op::Or ? A | B
                                     : A ^ B]
                  .set(Case);
      } else {
        return {All, All};
      }
    return V;
  }

  bool isPast(unsigned Cut, unsigned Case) const {
    return (K.Cuts[Cut].Near == Cut::Low) != bool(Case >> Cut & 1);
  }

  bool selectsByCuts(const Node &N) const {
    return N.Opcode == Op::Select &&
           !MayBe[N.Operands[0]][0].anyCommon(MayBe[N.Operands[0]][1]);
  }

  NodeId leafOf(NodeId Select, unsigned Case) const {
    while (Parents[Select] != NoNode)
      Select = Parents[Select];
    while (selectsByCuts(K.Nodes[Select])) {
      ArrayRef<NodeId> Operands = K.Nodes[Select].Operands;
      Select = Operands[MayBe[Operands[0]][1][Case] ? 1 : 2];
    }
    return Select;
  }

  enum Relation { Unrelated, Wrapped, Clamped };

  Relation relationOf(NodeId Id, const Node &Near, const Cut &Edge) const {
    if (Near.Opcode != Op::Load)
      return Unrelated;
    const Node &Far = K.Nodes[Id];
    const Stream &Own = K.Streams[Far.Index], &Other = K.Streams[Near.Index];
    if (&Own == &Other)
      return areAPeriodApart(Own, Far.Offset, Near.Offset, Edge) ? Wrapped
                                                                 : Unrelated;
    if (sourceName(Own.Name) != sourceName(Other.Name))
      return Unrelated;
    if (Own.StrideInBytes == Other.StrideInBytes &&
        Own.Layout == Other.Layout && Own.varies(Edge.Dim))
      return Wrapped;
    const auto *End = find_if(Ends, [&](auto &A) { return A.Node == Id; });
    if (End == Ends.end() || Own.varies(Edge.Dim) || !Other.varies(Edge.Dim))
      return Unrelated;
    return (End->Offset[Edge.Dim] < 0) == (Edge.Near == Cut::Low) ? Wrapped
           : std::abs(Near.Offset[Edge.Dim]) == 1                 ? Clamped
                                                                  : Unrelated;
  }

  /// A load that has the cell of one of a select's arms, on a torus.
  std::optional<Node> nearLoadOf(NodeId Select, NodeId Arm, unsigned Case) {
    NodeId Load = Arm;
    Tap Inwards = {};
    for (auto [Index, Edge] : enumerate(K.Cuts)) {
      unsigned Inner = Case;
      for (auto [Other, C] : enumerate(K.Cuts))
        Inner &= ~(unsigned(C.Dim == Edge.Dim) << Other);
      NodeId Near = leafOf(Select, Inner);
      Relation How =
          Case >> Index & 1 ? relationOf(Load, K.Nodes[Near], Edge) : Unrelated;
      if (How == Unrelated)
        continue;
      if (How == Clamped)
        Inwards[Edge.Dim] = Edge.Near == Cut::Low ? 1 : -1;
      Result.Periodic[Edge.Dim] |= How == Wrapped;
      Load = Near;
      Case = Inner;
    }
    if (Load == Arm)
      return std::nullopt;
    Node Moved = K.Nodes[Arm];
    Moved.Index = K.Nodes[Load].Index;
    Moved.Offset = K.Nodes[Load].Offset + Inwards;
    return Moved;
  }

  BitVector whereItLoads(const Node &Load, BitVector Cases) const {
    return Cases &= Load.Mask == NoNode ? All : MayBe[Load.Mask][1];
  }

  void addWrap(const Node &From, const Node &To, const BitVector &Used) {
    BitVector Cases = whereItLoads(From, Used);
    if (Cases.none())
      return;
    Window W = K.windowOf(From);
    for (unsigned Cut = 0; Cut < K.Cuts.size(); ++Cut) {
      auto IsPast = [&](unsigned Case) { return isPast(Cut, Case); };
      W.CutsPassed |= uint64_t(all_of(Cases.set_bits(), IsPast)) << Cut;
      W.CutsAhead |= uint64_t(none_of(Cases.set_bits(), IsPast)) << Cut;
    }
    Result.Wraps.push_back(
        {unsigned(From.Index), unsigned(To.Index), From.Offset, To.Offset, W});
  }

  /// Returns whether the arm gets a load of its own.
  bool moveArm(NodeId Select, unsigned Side, const BitVector &Used) {
    NodeId Id = K.Nodes[Select].Operands[Side];
    const Node &Arm = K.Nodes[Id];
    int Case =
        Arm.Opcode == Op::Load ? whereItLoads(Arm, Used).find_first() : -1;
    std::optional<Node> Near =
        Case < 0 ? std::nullopt : nearLoadOf(Select, Id, Case);
    if (!Near)
      return false;
    addWrap(Arm, *Near, Used);
    MovedArms[{Select, Side}] = *Near;
    MovedTaps.insert({Arm.Index, Arm.Offset});
    if (Arm.Mask != NoNode)
      Matters[Arm.Mask] |= Used;
    return true;
  }

  /// All users of the node have been visited.
  void visit(NodeId Id) {
    const Node &N = K.Nodes[Id];
    if (N.writes() || N.SetsErrno)
      Matters[Id] = All;
    if (N.Mask != NoNode)
      Matters[N.Mask] |= Matters[Id];
    for (auto [Side, Operand] : enumerate(N.Operands)) {
      BitVector Used = Matters[Id];
      if (Side && selectsByCuts(N)) {
        Used &= MayBe[N.Operands[0]][Side == 1];
        Parents[Operand] = Id;
        if (moveArm(Id, Side, Used))
          continue;
      }
      Matters[Operand] |= Used;
    }
  }

  void rewrite() {
    Result.Body = K;
    auto &Nodes = Result.Body.Nodes;
    Nodes.clear();
    std::vector<NodeId> Numbers;
    auto Add = [&](Node N) -> NodeId {
      if (N.Mask != NoNode)
        N.Mask = Numbers[N.Mask];
      Nodes.push_back(std::move(N));
      return Nodes.size() - 1;
    };
    for (Node N : K.Nodes) {
      for (auto [Side, Operand] : enumerate(N.Operands)) {
        auto Moved = MovedArms.find({Numbers.size(), Side});
        Operand =
            Moved == MovedArms.end() ? Numbers[Operand] : Add(Moved->second);
      }
      Numbers.push_back(Add(std::move(N)));
    }
    for (Accumulator &A : Result.Body.Accumulators)
      A.Next = Numbers[A.Next];
  }

  const Kernel &K;
  ArrayRef<Boundary::Access> Ends;
  const BitVector All;
  /// For each node.
  std::vector<Values> MayBe;
  std::vector<BitVector> Matters;
  std::vector<NodeId> Parents;
  std::map<std::pair<NodeId, unsigned>, Node> MovedArms;
  std::set<std::pair<uint64_t, Tap>> MovedTaps;
  Unwrapped Result;
};

} // namespace

Unwrapped schedule::unwrapIndices(const stream::Module &M, const Call &C) {
  const Kernel &K = M.Kernels[C.Kernel];
  if (!M.Regions.front().Repeats || K.Ordered || K.Cuts.empty() ||
      K.Cuts.size() > MaxEdgeCuts)
    return {K};
  ArrayRef<Boundary::Access> Ends;
  if (!C.Boundaries.empty())
    Ends = C.Boundaries.front().Accesses;
  return IndexUnwrapper(K, Ends).run();
}

/// How far a ghost cell lies from the one that it copies, across the seam. The
/// period follows from that, and any that holds the whole grid will do.
static int32_t ghostsIn(const stream::Module &M, unsigned Rank, unsigned Dim) {
  constexpr int32_t OneOnEachSide = 2, Most = 16;
  int32_t Ghosts = OneOnEachSide;
  auto AtLeast = [&](auto &&Accesses, int32_t More) {
    int32_t Lo = 0, Hi = 0;
    for (const auto &A : Accesses) {
      Lo = std::clamp(A.Offset[Dim], -Most, Lo);
      Hi = std::clamp(A.Offset[Dim], Hi, Most);
    }
    Ghosts = std::max(Ghosts, Hi - Lo + More);
  };
  for (const Call &C : M.Regions.front().Calls) {
    if (M.Kernels[C.Kernel].Rank == Rank)
      AtLeast(M.Kernels[C.Kernel].Nodes, 0);
    for (const Boundary &P : C.Boundaries)
      AtLeast(P.Accesses, 1);
  }
  return Ghosts;
}

std::vector<Boundary> schedule::joinFaces(const stream::Module &M,
                                          const Call &C, unsigned Rank) {
  const Kernel &K = M.Kernels[C.Kernel];
  std::vector<Boundary> Joined = C.Boundaries;
  if (K.Rank + 1 != Rank)
    return Joined;
  for (auto [Own, Into] : zip(C.Boundaries, Joined)) {
    unsigned Dim =
        find(drop_begin(Own.Spans, NumDims - Rank), false) - Own.Spans.begin();
    for (const Boundary::Access &Store : Own.Accesses) {
      if (Dim == NumDims || !K.Nodes[Store.Node].writes())
        continue;
      std::vector<bool> Needed = K.slice(Store.Node);
      for (const Boundary &Other : C.Boundaries)
        for (Boundary::Access Load : Other.Accesses) {
          if (&Other == &Own || Other.Spans != Own.Spans ||
              !Needed[Load.Node] || Load.Array != Store.Array)
            continue;
          // The parts are in the order of their places.
          Load.Offset = Store.Offset;
          Load.Offset[Dim] += (&Other < &Own ? 1 : -1) * ghostsIn(M, Rank, Dim);
          Into.Accesses.push_back(Load);
        }
    }
  }
  return Joined;
}
