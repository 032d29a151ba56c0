// Works out what a pipeline needs of a work-group.

#include "Tiles.h"

using namespace sluice;
using namespace sluice::emit;
using namespace sluice::schedule;
using namespace sluice::stream;

/// A tile owns a multiple of this many cells of a row, for aligned stores.
static constexpr int RowMultiple = 8;

Tap Tiling::Part::distanceOf(const Read &R) const {
  Tap Distance = R.Offset;
  for (unsigned Dim = 0; Dim < NumDims; ++Dim)
    Distance[Dim] -= offset()[Dim];
  return Distance;
}

Tiling::Tiling(Pipeline Graph, TileShape Shape)
    : P(std::move(Graph)), Shape(Shape), March(std::min(P.firstDim(), 1U)),
      Lags(P.Versions.size()), Slots(P.Versions.size()),
      IsReadInside(P.Versions.size()) {
  findParts();
  assignLags();
  Reach Halo;
  for (const Part &Each : Parts) {
    Halo = Halo.joined(Each.Halo);
    FirstTick = std::min(FirstTick, Each.Halo.Lo[March] + Each.Lag);
    LastTick = std::max(LastTick, Each.Halo.Hi[March] + Each.Lag);
  }
  Margin = {0, hasRows() ? -Halo.Lo[1] : 0, -Halo.Lo[InnerDim]};
  Owned = {0, hasRows() ? Shape.Height - Halo.span(1) : 1,
           Shape.Width - Halo.span(InnerDim)};
  if (!hasRows())
    Owned[InnerDim] -= Owned[InnerDim] % RowMultiple;
}

void Tiling::findParts() {
  for (auto [Index, S] : llvm::enumerate(P.Stages)) {
    std::map<Tap, std::vector<Write>> ByOffset;
    for (const Write &W : S.Writes)
      ByOffset[W.Offset].push_back(W);
    for (const auto &[Offset, Writes] : ByOffset) {
      Part &New = Parts.emplace_back(Part{unsigned(Index), Writes});
      std::vector<NodeId> Stores;
      for (const Write &W : Writes) {
        Stores.push_back(W.Store);
        New.Halo = New.Halo.joined(P.Versions[W.New].Halo);
      }
      const Kernel &K = P.bodyOf(S);
      New.Needed = K.slice(Stores);
      llvm::copy_if(S.Reads, std::back_inserter(New.Reads),
                    [&](const Read &R) { return New.Needed[R.Load]; });
    }
  }
  for (Part &Each : llvm::reverse(Parts)) {
    const Kernel &K = P.bodyOf(P.Stages[Each.Stage]);
    Each.RunsInside =
        llvm::any_of(K.Nodes, [](const Node &N) { return N.SetsErrno; }) ||
        llvm::any_of(Each.Writes, [&](const Write &W) {
          return IsReadInside[W.New] ||
                 P.Buffers[P.Versions[W.New].Buffer].LiveOut == W.New;
        });
    if (!Each.RunsInside)
      continue;
    for (const Read &R : Each.Reads)
      IsReadInside[R.Version] = true;
    for (const Write &W : Each.Writes)
      if (K.Nodes[W.Store].Mask != NoNode)
        IsReadInside[W.Old] = true;
  }
}

int Tiling::ageOf(VersionId V, const Part &Reader, const Tap &Distance) const {
  return Reader.Lag - Distance[March] - Lags[V];
}

/// Another work-item's cell can be read only after the barrier.
void Tiling::assignLags() {
  for (Part &Each : Parts) {
    std::vector<Read> Inputs = Each.Reads;
    for (const Write &W : Each.Writes)
      Inputs.push_back({W.Store, W.Old, W.Offset});
    llvm::erase_if(Inputs,
                   [&](const Read &R) { return !P.Versions[R.Version].Stage; });
    for (const Read &R : Inputs) {
      Tap Distance = Each.distanceOf(R);
      bool IsOthers = Distance[InnerDim] || (hasRows() && Distance[1]);
      Each.Lag =
          std::max(Each.Lag, Lags[R.Version] + Distance[March] + IsOthers);
    }
    for (const Write &W : Each.Writes)
      Lags[W.New] = Each.Lag;
    for (const Read &R : Inputs)
      if (int Age = ageOf(R.Version, Each, Each.distanceOf(R)))
        Slots[R.Version] = std::max(Slots[R.Version], Age + 1);
  }
}

bool Tiling::isOverwrittenNext(unsigned Buffer) const {
  auto IsCovered = [&](VersionId LiveIn) {
    return llvm::any_of(Parts, [&](const Part &Each) {
      return P.Stages[Each.Stage].Step == 0 &&
             llvm::any_of(Each.Writes,
                          [&](const Write &W) { return W.Old == LiveIn; });
    });
  };
  auto IsRead = [&](VersionId LiveIn) {
    return IsReadInside[LiveIn] || llvm::any_of(P.Stages, [&](const Stage &S) {
             return llvm::any_of(
                        S.Reads,
                        [&](const Read &R) { return R.Version == LiveIn; }) ||
                    llvm::any_of(S.Writes, [&](const Write &W) {
                      return W.Old == LiveIn &&
                             P.bodyOf(S).Nodes[W.Store].Mask != NoNode;
                    });
           });
  };
  bool Plays = false;
  for (auto [Array, A] : llvm::enumerate(P.Region.Arrays)) {
    if (!A.Next || P.Roles.back()[*A.Next] != Buffer)
      continue;
    VersionId First = P.Buffers[P.Roles.front()[Array]].LiveIn;
    if (First == NoVersion || IsRead(First) || !IsCovered(First))
      return false;
    Plays = true;
  }
  return Plays;
}

unsigned Tiling::localInBytes() const {
  uint64_t Bytes = 0;
  for (auto [V, Count] : llvm::enumerate(Slots))
    Bytes +=
        uint64_t(Count) * Shape.Width * Shape.Height * bytesOf(P.typeOf(V));
  return std::min<uint64_t>(Bytes, UINT_MAX);
}

double Tiling::efficiency() const {
  if (Owned[InnerDim] <= 0 || Owned[1] <= 0)
    return 0;
  return double(Owned[InnerDim]) * Owned[1] / (Shape.Width * Shape.Height);
}
