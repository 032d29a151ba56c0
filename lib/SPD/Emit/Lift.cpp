#include "Lift.h"
#include "llvm/ADT/STLExtras.h"

using namespace sluice;
using namespace sluice::spd;
using stream::Kernel;
using stream::Node;
using stream::NodeId;
using stream::Part;

/// For each part, the results that it computes; or nothing.
static std::vector<std::vector<NodeId>> shareOut(const Kernel &K,
                                                 llvm::ArrayRef<Part> Parts) {
  std::vector<NodeId> Results;
  for (auto [Id, N] : llvm::enumerate(K.Nodes))
    if (N.writes() || N.SetsErrno)
      Results.push_back(Id);
  for (const stream::Accumulator &A : K.Accumulators)
    Results.push_back(A.Next);

  std::vector<std::vector<NodeId>> Shares(Parts.size());
  for (NodeId Result : Results) {
    std::vector<bool> Needed = K.slice(Result);
    auto IsNeeded = [&](const Part &P) {
      return llvm::any_of(
          P.Accesses, [&](const Part::Access &A) { return Needed[A.Node]; });
    };
    if (llvm::count_if(Parts, IsNeeded) > 1)
      return {};
    size_t Owner = llvm::find_if(Parts, IsNeeded) - Parts.begin();
    Shares[Owner == Parts.size() ? 0 : Owner].push_back(Result);
  }
  return Shares;
}

static Point pointOf(const stream::Tap &T) { return {T[0], T[1], T[2]}; }

static Lifted liftPart(const Kernel &K, const stream::Call &C, const Part &P,
                       llvm::ArrayRef<NodeId> Results, unsigned Rank,
                       stream::Region &R) {
  Lifted L{K, C.Arrays, {P.Spans}};
  L.Kernel.Rank = Rank;
  for (stream::Stream &S : L.Kernel.Streams)
    S.StrideInBytes = {};
  auto StreamFor = [&](unsigned Array) -> unsigned {
    auto Found =
        std::find(L.Arrays.begin() + C.Arrays.size(), L.Arrays.end(), Array);
    if (Found != L.Arrays.end())
      return Found - L.Arrays.begin();
    L.Kernel.Streams.push_back({R.Arrays[Array].Name, R.Arrays[Array].Ty, {}});
    L.Arrays.push_back(Array);
    return L.Arrays.size() - 1;
  };
  auto UseCopy = [&](unsigned Stream) {
    unsigned Array = C.Arrays[Stream], Copy = R.Arrays.size();
    if (L.Arrays[Stream] != Array)
      return;
    stream::Array A = R.Arrays[Array];
    A.Next = A.Next == Array ? std::optional(Copy) : std::nullopt;
    R.Arrays.push_back(std::move(A));
    L.Arrays[Stream] = Copy;
  };

  std::vector<bool> Needed = K.slice(Results);
  for (NodeId Id = 0; Id < K.Nodes.size(); ++Id) {
    Node &N = L.Kernel.Nodes[Id];
    if (!Needed[Id])
      N = {stream::Op::Constant, N.Ty};
    if (N.Opcode == stream::Op::Counter)
      N.Index = L.Where.axisOf(N.Index);
    if (!N.isTap())
      continue;
    Placement::Move Move{unsigned(N.Index), pointOf(N.Offset)};
    auto InGrid = llvm::find_if(
        P.Accesses, [&](const Part::Access &A) { return A.Node == Id; });
    if (InGrid != P.Accesses.end()) {
      N.Index = StreamFor(InGrid->Array);
      N.Offset = InGrid->Offset;
    } else {
      UseCopy(N.Index);
      N.Offset = {};
      for (unsigned D = K.firstDim(); D < NumDims; ++D)
        N.Offset[L.Where.axisOf(D)] = Move.From[D];
    }
    Move.NewStream = N.Index;
    Move.To = pointOf(N.Offset);
    L.Where.Moves.push_back(Move);
  }
  return L;
}

std::vector<Lifted> spd::lift(const Kernel &K, const stream::Call &C,
                              unsigned Rank, stream::Region &R) {
  auto LeavesGrid = [&](const Part &P) {
    for (unsigned D = 0; D < NumDims - Rank; ++D)
      if (P.Spans[D] || llvm::any_of(P.Accesses, [&](const Part::Access &A) {
            return A.Offset[D];
          }))
        return true;
    return false;
  };
  std::vector<Lifted> All;
  if (C.Parts.empty() || llvm::any_of(C.Parts, LeavesGrid) ||
      (C.Parts.size() > 1 && !K.Accumulators.empty()))
    return All;
  for (auto [Index, Results] : llvm::enumerate(shareOut(K, C.Parts)))
    if (!Results.empty())
      All.push_back(liftPart(K, C, C.Parts[Index], Results, Rank, R));
  return All;
}
