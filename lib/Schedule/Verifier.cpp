// Checks a schedule against what its numbers mean. It trusts the accesses of
// the bodies, and nothing that the planner derived from them.

#include "sluice/Schedule/Schedule.h"
#include "sluice/Support/Diagnostics.h"
#include "sluice/Support/Reasons/Target.def"

using namespace llvm;
using namespace sluice;
using namespace sluice::schedule;
using namespace sluice::stream;

static bool isAtMost(const Tap &A, const Tap &B) { return greatest(A, B) == B; }

static bool covers(const Reach &Outer, const Reach &Inner) {
  return isAtMost(Outer.Lo, Inner.Lo) && isAtMost(Inner.Hi, Outer.Hi);
}

/// Kernel Reader of a chain, or any stage, reads a cell of V at this age. Each
/// check returns the rule that is broken, or null.
static const char *checkAge(const Schedule &S, unsigned Reader, VersionId V,
                            const Tap &Age) {
  if (!S.Lines[V].IsHeld)
    return S.P.Versions[V].Stage ? "a result has no line buffer" : nullptr;
  if (!isAtMost({}, Age))
    return "a cell is read before it appears";
  if (!isAtMost(Age, S.Lines[V].Age))
    return "a cell is read after it has left its line buffer";
  const auto *Chain = std::get_if<ChainStorage>(&S.Storage);
  int64_t Cells = S.Tile.cellsIn(Age);
  if (Chain && none_of(Chain->Channels, [&](const ChainStorage::Channel &C) {
        return C.Version == V && C.To == Reader && C.From < C.To &&
               C.SentAge <= C.ReceivedAge && C.ReceivedAge <= Cells &&
               Cells <= C.OldestAge;
      }))
    return "no channel brings a cell in time";
  return nullptr;
}

/// Both lists have a version of each buffer. Latest gets those of the stage.
static const char *checkStage(const Schedule &S, unsigned Index,
                              const std::vector<VersionId> &BeforeCall,
                              std::vector<VersionId> &Latest) {
  const Pipeline &P = S.P;
  const Stage &Each = P.Stages[Index];
  auto Input = [&](NodeId Access, VersionId V, const Reach &Cells,
                   bool Inside) -> const char * {
    const Node &N = P.bodyOf(Each).Nodes[Access];
    unsigned Array = P.Region.Calls[Each.Call].Arrays[N.Index];
    if (V != (N.writes() ? Latest : BeforeCall)[P.Roles[Each.Step][Array]])
      return "a stage takes a version that is not the latest";
    if (!covers(P.Versions[V].Halo, Cells))
      return "a halo is too small";
    if (Inside && P.Versions[V].OverwrittenBy != NoVersion)
      return "a version that counts as overwritten is read";
    if (Inside && S.Timings[Index].RunsInside && P.Versions[V].Stage &&
        !S.Timings[*P.Versions[V].Stage].RunsInside)
      return "a stage that the interior needs does not run there";
    Tap Age = S.ageOf(V, S.lagOf(Each), N.Offset);
    for (const Write &W : Each.Writes)
      for (unsigned Dim = S.march() + 1; Dim < NumDims; ++Dim)
        if (N.Opcode == Op::Load && S.How.IsLate[Dim] && S.Lines[V].IsHeld &&
            W.Offset[Dim] != N.Offset[Dim] && !Age[S.march()])
          return "another thread's cell is read in the tick that makes it";
    return checkAge(S, Index + 1, V, Age);
  };
  for (const Read &R : Each.Reads)
    if (const char *Rule =
            Input(R.Load, R.Version, Each.Halo.shifted(R.Offset), true))
      return Rule;
  for (const Write &W : Each.Writes) {
    const Version &New = P.Versions[W.New];
    const Node &Inside = P.InteriorBodies[Each.Call].Nodes[W.Store];
    if (const char *Rule = Input(W.Store, W.Old, New.Halo,
                                 !Inside.writes() || Inside.Mask != NoNode))
      return Rule;
    if (!covers(Each.Halo.shifted(W.Offset), New.Halo))
      return "a halo is too small";
    if (S.ageOf(W.New, S.lagOf(Each), W.Offset) != Tap{})
      return "a cell does not appear when it is stored";
    Latest[New.Buffer] = W.New;
  }
  return nullptr;
}

static const char *check(const Schedule &S) {
  const Pipeline &P = S.P;
  std::vector<VersionId> Latest, BeforeCall;
  for (const Buffer &B : P.Buffers)
    Latest.push_back(B.LiveIn);
  for (auto [Index, Each] : enumerate(P.Stages)) {
    if (!Index || Each.Step != P.Stages[Index - 1].Step ||
        Each.Call != P.Stages[Index - 1].Call)
      BeforeCall = Latest;
    if (const char *Rule = checkStage(S, Index, BeforeCall, Latest))
      return Rule;
  }
  for (auto [B, V] : zip(P.Buffers, Latest)) {
    if (V == B.LiveIn && B.LiveOut == NoVersion)
      continue;
    if (V != B.LiveOut || !covers(P.Versions[V].Halo, {}))
      return "a result is lost";
    if (S.How.Clock == Sweep::Raster)
      if (const char *Rule =
              checkAge(S, P.Stages.size() + 1, V, S.ageOf(V, S.Tile.After)))
        return Rule;
  }
  for (auto [V, L] : zip(P.Versions, S.Lines))
    if (L.IsHeld &&
        !covers({Tap{} - S.Tile.Before, S.Tile.After}, V.Halo.shifted(L.Lag)))
      return "a margin of the tile is too small";
  return S.Tile.efficiency() > 0 ? nullptr : "a tile owns no cell";
}

Error schedule::verifySchedule(const Schedule &S) {
  if (const char *Rule = check(S))
    return refuse(Reason::CannotFuse, S.P.Where,
                  {S.P.Region.Location,
                   std::string("by a fault in Sluice's schedule, ") + Rule});
  return Error::success();
}
