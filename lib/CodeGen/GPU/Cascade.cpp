// Works out what a pipeline needs of a tile of a given shape.

#include "Cascade.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::gpu;
using namespace sluice::schedule;
using stream::InnerDim;
using stream::NoNode;

/// Beyond this many operations, a loop no longer fits the instruction cache.
static constexpr unsigned MaxLoopOperations = 2400;

static unsigned registersOf(stream::Type Ty) { return (bytesOf(Ty) + 3) / 4; }

Cascade::Cascade(Pipeline Graph, TileShape Shape, const Machine &Target)
    : P(std::move(Graph)), Shape(Shape), March(std::min(P.firstDim(), 1U)),
      Lines(P.Versions.size()) {
  assignLags();
  assignExchanges();
  measure(Target);
}

bool Cascade::isOverwrittenNext(unsigned Buffer) const {
  bool Plays = false;
  for (auto [Array, A] : enumerate(P.Region.Arrays)) {
    if (!A.Next || P.Roles.back()[*A.Next] != Buffer)
      continue;
    VersionId First = P.Buffers[P.Roles.front()[Array]].LiveIn;
    if (First == NoVersion || !Lines[First].CoveredBy ||
        P.Stages[*P.Versions[Lines[First].CoveredBy->New].Stage].Step != 0)
      return false;
    Plays = true;
  }
  return Plays;
}

/// The schedule's lags will not do, as a row of another thread comes late.
void Cascade::assignLags() {
  auto ForEachInput = [&](const Stage &S, auto Visit) {
    for (const Read &R : S.Reads) {
      bool Late = hasRows() && any_of(S.Writes, [&](const Write &W) {
                    return W.Offset[1] != R.Offset[1];
                  });
      if (isGrid(P.Buffers[P.Versions[R.Version].Buffer]))
        Visit(R.Version, R.Offset[March], Late, true);
    }
    for (const Write &W : S.Writes)
      Visit(W.Old, W.Offset[March], false,
            P.bodyOf(S).Nodes[W.Store].Mask != NoNode);
  };
  std::vector<std::optional<int>> Latest(Lines.size());
  for (const Stage &S : P.Stages) {
    int Lag = 0;
    ForEachInput(S, [&](VersionId V, int Offset, bool Late, bool) {
      Lag = std::max(Lag, Lines[V].Lag + Offset + Late);
    });
    for (const Write &W : S.Writes)
      Lines[W.New].Lag = Lag - W.Offset[March];
    StageLags.push_back(Lag);
    ForEachInput(S, [&](VersionId V, int Offset, bool Late, bool) {
      Latest[V] = std::min(Latest[V].value_or(INT_MAX), Lag - Offset - Late);
    });
  }
  for (auto [V, L, Lag] : zip(P.Versions, Lines, Latest))
    if (!V.Stage)
      L.Lag = Lag.value_or(0);
  for (auto [S, Lag] : zip(P.Stages, StageLags)) {
    ForEachInput(S, [&, Lag = Lag](VersionId V, int Offset, bool, bool Inside) {
      Line &L = Lines[V];
      L.Age = std::max(L.Age, Lag - Offset - L.Lag);
      if (Inside)
        L.InteriorAge = std::max(L.InteriorAge, Lag - Offset - L.Lag);
      L.IsRead |= Inside;
    });
  }
  for (const Stage &S : P.Stages)
    for (const Write &W : S.Writes)
      if (!P.Versions[W.Old].Stage && !Lines[W.Old].IsRead)
        Lines[W.Old].CoveredBy = &W;
}

void Cascade::assignExchanges() {
  for (const Stage &S : P.Stages)
    for (const Read &R : S.Reads)
      for (const Write &W : S.Writes)
        for (int Row = 0; hasRows() && Row < Shape.Rows; ++Row)
          if (int From = Row + R.Offset[1] - W.Offset[1];
              (From < 0 || From >= Shape.Rows) &&
              isGrid(P.Buffers[P.Versions[R.Version].Buffer]))
            Lines[R.Version].Imports.insert(From);
  for (auto [V, L] : enumerate(Lines))
    for (int From : L.Imports) {
      int Group = floorDivide(From, Shape.Rows);
      FarthestGroup = std::max(FarthestGroup, std::abs(Group));
      if (L.Exports.emplace(From - Group * Shape.Rows, ExportsInBytes).second)
        ExportsInBytes += Shape.Lanes * Shape.Cells * bytesOf(P.typeOf(V));
    }
}

void Cascade::measure(const Machine &Target) {
  Reach Halo;
  int LongestLine = 0;
  unsigned Cells = Shape.Cells * Shape.Rows, Loaded = 0;
  for (auto [V, L] : zip(P.Versions, Lines)) {
    if (!isGrid(P.Buffers[V.Buffer]))
      continue;
    Halo = Halo.joined(V.Halo);
    FirstTick = std::min(FirstTick, V.Halo.Lo[March] + L.Lag);
    LongestLine = std::max(LongestLine, L.Age);
    unsigned Size = registersOf(P.Buffers[V.Buffer].Ty);
    Registers += L.InteriorAge * Cells * Size;
    if (L.InteriorAge > 1)
      Operations += L.Imports.size() + L.Exports.size();
    if (!V.Stage && L.IsRead)
      Loaded += Cells * Size;
  }
  for (const Buffer &B : P.Buffers)
    if (B.LiveOut != NoVersion)
      LastTick = std::max(LastTick, Lines[B.LiveOut].Lag);
  for (const Stage &S : P.Stages) {
    for (auto [N, Needed] : zip(P.bodyOf(S).Nodes, S.Needed))
      if (Needed && classOf(N.Opcode) != stream::OpClass::Leaf && !N.isTap())
        Operations += Cells * registersOf(N.Ty) *
                      (N.Opcode == stream::Op::Gather ? 4 : 1);
    for (const Read &R : S.Reads)
      Operations += 2 * Shape.Rows * registersOf(P.typeOf(R.Version)) *
                    (R.Offset[InnerDim] != 0);
  }

  auto WholeLanes = [&](int N) { return int(alignTo(N, Shape.Cells)); };
  Margin[InnerDim] = WholeLanes(-Halo.Lo[InnerDim]);
  Owned[InnerDim] = Shape.Lanes * Shape.Cells - Margin[InnerDim] -
                    WholeLanes(Halo.Hi[InnerDim]);
  Margin[1] = hasRows() ? -Halo.Lo[1] : 0;
  Owned[1] = hasRows() ? Shape.Groups * Shape.Rows - Halo.span(1) : 1;

  // Loads share a scoreboard, so waiting for one is waiting for all that have
  // started: a load cannot lead by more than a tick, but the cache can.
  Prefetch = P.Rank > 1;
  CacheAhead = P.Rank == 1 ? 0 : hasRows() ? 2 : 4;
  // A trip as long as a value lives needs no register to be moved.
  Unroll = LongestLine + 1;
  // AMDGPU's back end takes seconds over such a trip.
  if (Unroll * Operations > MaxLoopOperations ||
      Target.family() == Family::AMDGPU)
    Unroll = 1;
  FirstTick -= Prefetch;
  Registers += Loaded;
}

double Cascade::efficiency() const {
  if (Owned[InnerDim] <= 0 || Owned[1] <= 0)
    return 0;
  return double(Owned[InnerDim]) * Owned[1] /
         (Shape.Lanes * Shape.Cells * Shape.Rows *
          (hasRows() ? Shape.Groups : 1));
}
