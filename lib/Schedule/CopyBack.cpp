#include "sluice/Schedule/CopyBack.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::schedule;
using namespace sluice::stream;

/// The region has no kernels for these calls, so they count from here.
constexpr unsigned FirstCopyKernel = 1U << 31;

bool schedule::isCopyBack(const TimeStep &Step, unsigned Call) {
  return Step.Region.Calls[Call].Kernel >= FirstCopyKernel;
}

static bool has(const TimeStep &Step, unsigned Call, Op Access,
                unsigned Array) {
  return any_of(Step.Bodies[Call].Nodes, [&](const Node &N) {
    return N.Opcode == Access &&
           Step.Region.Calls[Call].Arrays[N.Index] == Array;
  });
}

/// A flat loop that copies From back is a part too. Any other sets an edge.
static bool setsEdge(const TimeStep &Step, unsigned Call, unsigned From) {
  return Step.Origins.count(Call) && !has(Step, Call, Op::Load, From);
}

/// Whether a nest makes anything of the array but its own edges.
static bool isCarriedOn(const TimeStep &Step, unsigned Array) {
  return any_of(Step.StageCalls, [&](unsigned Call) {
    return has(Step, Call, Op::Load, Array) &&
           any_of(Step.Bodies[Call].Nodes, [&](const Node &N) {
             return N.Opcode == Op::Store &&
                    (!Step.Origins.count(Call) ||
                     Step.Region.Calls[Call].Arrays[N.Index] != Array);
           });
  });
}

/// Of the grids that no nest renews, the one that the store reads most often.
static std::optional<unsigned> sourceOf(const TimeStep &Step, unsigned Call,
                                        NodeId Store) {
  const Kernel &K = Step.Bodies[Call];
  const std::vector<unsigned> &Arrays = Step.Region.Calls[Call].Arrays;
  std::vector<unsigned> Loads(K.Streams.size());
  for (auto [N, IsNeeded] : zip(K.Nodes, K.slice(Store)))
    if (IsNeeded && N.Opcode == Op::Load && N.Ty == K.Nodes[Store].Ty)
      ++Loads[N.Index];
  for (auto [S, Array, Count] : zip(K.Streams, Arrays, Loads))
    if (Step.Region.Arrays[Array].Next != Array ||
        is_contained(drop_begin(S.StrideInBytes, K.firstDim()), 0) ||
        any_of(Step.StageCalls, [&, Array = Array](unsigned Other) {
          return has(Step, Other, Op::Store, Array) &&
                 !setsEdge(Step, Other, Arrays[K.Nodes[Store].Index]);
        }))
      Count = 0;
  auto Most = max_element(Loads);
  return *Most ? std::optional(Arrays[Most - Loads.begin()]) : std::nullopt;
}

/// The copy follows the nests that make From, or need the old To.
static void addCopy(TimeStep &Step, unsigned To, unsigned From) {
  auto Last = find_if(reverse(Step.StageCalls), [&](unsigned Call) {
    return isCopyBack(Step, Call) || has(Step, Call, Op::Store, From) ||
           (!Step.Origins.count(Call) && has(Step, Call, Op::Load, To));
  });
  unsigned Index = Step.Bodies.size();
  Step.StageCalls.insert(Last.base(), Index);
  Step.Region.Calls.push_back({FirstCopyKernel + Index, {To, From}});
  Kernel &K = Step.Bodies.emplace_back(Kernel{"memcpy", Step.Region.Location});
  K.Rank = Step.Rank;
  stream::Type Ty = Step.Region.Arrays[To].Ty;
  for (unsigned Array : {To, From}) {
    Stream &S =
        K.Streams.emplace_back(Stream{Step.Region.Arrays[Array].Name, Ty});
    std::fill(S.StrideInBytes.begin() + K.firstDim(), S.StrideInBytes.end(),
              std::nullopt);
  }
  K.Nodes = {{Op::Load, Ty, {}, 1}, {Op::Store, Ty, {0}, 0}};
}

void schedule::addCopyBacks(TimeStep &Step) {
  for (unsigned Call : std::vector(Step.StageCalls))
    for (NodeId Id = 0;
         !Step.Origins.count(Call) && Id < Step.Bodies[Call].Nodes.size();
         ++Id) {
      const Node &N = Step.Bodies[Call].Nodes[Id];
      if (N.Opcode != Op::Store)
        continue;
      unsigned Made = Step.Region.Calls[Call].Arrays[N.Index];
      if (Step.Region.Arrays[Made].Next != Made || isCarriedOn(Step, Made))
        continue;
      if (std::optional<unsigned> Source = sourceOf(Step, Call, Id))
        addCopy(Step, *Source, Made);
    }
}
