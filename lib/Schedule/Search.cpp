// Chooses the depth and the tile. Depth divides the traffic to memory; it costs
// line buffers, and halo that is computed twice.

#include "sluice/Schedule/Description.h"
#include "sluice/Support/Reasons/Target.def"
#include <cmath>

using namespace llvm;
using namespace sluice;
using namespace sluice::schedule;

/// Nothing if no tile fits.
static Expected<std::optional<Schedule>>
bestAtDepth(const TimeStep &Step, const Description &On, unsigned Depth,
            bool OnlyPortable = false) {
  Expected<Pipeline> P = buildPipeline(Step, On.RepeatsOneStep ? 1 : Depth);
  if (!P)
    return P.takeError();
  std::optional<Schedule> Best;
  for (const TileSize &Size : On.Sizes(*P)) {
    Schedule S(*P, On.How, Size);
    S.Machine = On.Name;
    S.Depth = Depth;
    if (Error E = On.LayOut(S))
      return std::move(E);
    if (S.Fits && (!OnlyPortable || On.IsPortable(S)) &&
        (!Best ||
         std::tie(S.Spills, S.Cost) < std::tie(Best->Spills, Best->Cost)))
      Best = std::move(S);
  }
  return std::move(Best);
}

static Expected<Schedule> searchDepths(const TimeStep &Step,
                                       const Description &On,
                                       ArrayRef<unsigned> Depths) {
  std::optional<Schedule> Best;
  double ToBeat = On.CostToBeat ? On.CostToBeat(Step) : HUGE_VAL;
  for (unsigned Depth : Depths) {
    Expected<std::optional<Schedule>> S = bestAtDepth(Step, On, Depth);
    if (!S)
      return S.takeError();
    if (!*S || (!On.AskedDepth && (*S)->Spills))
      break;
    if (On.AskedDepth || (*S)->Cost < ToBeat) {
      Best = std::move(*S);
      ToBeat = On.Gain * Best->Cost;
    }
  }
  if (Best)
    return std::move(*Best);
  return On.AskedDepth ? refuse(On.TooDeep, Step.Where,
                                {std::to_string(On.AskedDepth), On.Name})
                       : refuse(On.NoGain, Step.Where, {On.Name});
}

Expected<std::vector<Schedule>>
schedule::chooseSchedules(const stream::Module &M, const Description &On,
                          const DebugLoc &Where) {
  bool Repeats = !M.Regions.empty() && M.Regions.front().Repeats;
  if (On.NeedsTimeLoop && !Repeats)
    return refuse(Reason::NoTimeLoop, Where);
  Expected<TimeStep> Step = selectStages(M, On.Takes, Where);
  if (!Step)
    return Step.takeError();
  const std::optional<Obstacle> &Ends = Step->EndsCascade;
  bool Cascades = Repeats && !(Ends && Ends->Writes);
  if (Ends && !Cascades && Step->StageCalls.size() < 2)
    return refuse(Reason::CannotFuse, Where, {Ends->Location, Ends->Why});
  if (!M.Regions.empty() && none_of(Step->StageCalls, [&](unsigned Call) {
        // With an edge alone to store, a trip over the grid would be in vain.
        const stream::Kernel &K =
            (On.Takes.IsInterruptible ? Step->Bodies
                                      : Step->InteriorBodies)[Call];
        return (K.Accumulators.empty() || !Ends) &&
               any_of(K.Nodes, std::mem_fn(&stream::Node::writes));
      }))
    return refuse(Reason::NothingToFuse, Where);

  SmallVector<unsigned, 12> Depths = On.Depths;
  if (On.AskedDepth || Ends || !Cascades)
    Depths = {On.AskedDepth && Cascades ? On.AskedDepth : 1};
  Expected<Schedule> Best = searchDepths(*Step, On, Depths);
  if (!Best)
    return Best.takeError();
  std::vector<Schedule> Chosen = {std::move(*Best)};
  if (unsigned Depth = Chosen[0].Depth;
      On.IsPortable && !On.AskedDepth &&
      Depth >= (On.IsPortable(Chosen[0]) ? 4 : 3)) {
    auto Shallow =
        bestAtDepth(*Step, On, Depth >= 8 ? 4 : 2, /*OnlyPortable=*/true);
    if (!Shallow)
      return Shallow.takeError();
    if (*Shallow)
      Chosen.push_back(std::move(**Shallow));
  }
  for (const Schedule &S : Chosen)
    if (Error E = verifySchedule(S))
      return std::move(E);
  return Chosen;
}
