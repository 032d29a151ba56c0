#include "CPU/Graph.h"

using namespace sluice::rt;

/// The taps of one stencil become one meeting. A wrapped edge stays apart, and
/// so do two faces that one nest packs.
static void addMeeting(std::vector<Meeting> &Meetings, const Meeting &New) {
  auto IsClose = [](const Box &A, const Box &B) {
    constexpr Point Gap = {4, 4, 4};
    return !isEmpty(intersect(widened(A, Gap), B));
  };
  for (Meeting &Old : Meetings)
    if (IsClose(Old.Distance, New.Distance) && IsClose(Old.To, New.To) &&
        IsClose(Old.From, New.From)) {
      Old = {hull(Old.From, New.From), hull(Old.To, New.To),
             hull(Old.Distance, New.Distance)};
      return;
    }
  Meetings.push_back(New);
}

std::vector<Meeting>
sluice::rt::findDependences(const std::vector<Footprint> &From,
                            const std::vector<Footprint> &To) {
  std::vector<Meeting> Meetings;
  for (const Footprint &A : From)
    for (const Footprint &B : To)
      if (writes(A) || writes(B))
        anyMeeting(A, B, [&](const Meeting &M) {
          addMeeting(Meetings, M);
          return false;
        });
  return Meetings;
}

Graph::Graph(const LaunchGeometry *const *Geometries, uint32_t NumJobs)
    : Edges(NumJobs) {
  std::vector<const LaunchGeometry *> Distinct;
  for (uint32_t J = 0; J != NumJobs; ++J) {
    NodeOfJob.push_back(
        std::find(Distinct.begin(), Distinct.end(), Geometries[J]) -
        Distinct.begin());
    if (NodeOfJob.back() == Distinct.size())
      Distinct.push_back(Geometries[J]);
  }
  Nodes = placeLaunches(Distinct);

  SourcesOfNode.resize(Nodes.size());
  for (uint32_t To = 0; To != Nodes.size(); ++To)
    for (uint32_t From = 0; From != Nodes.size(); ++From) {
      std::vector<Meeting> Found =
          findDependences(Nodes[From].Footprints, Nodes[To].Footprints);
      if (From == To)
        addMeeting(Found, {Nodes[To].Domain, Nodes[To].Domain, UnitBox});
      if (!Found.empty())
        SourcesOfNode[To].push_back({From, std::move(Found)});
    }

  std::vector<uint32_t> Latest(Nodes.size(), NumJobs);
  for (uint32_t J = 0; J != NumJobs; ++J) {
    for (const Source &S : SourcesOfNode[NodeOfJob[J]])
      if (Latest[S.Node] != NumJobs)
        Edges[J].push_back({Latest[S.Node], &S.Meetings});
    Latest[NodeOfJob[J]] = J;
  }
}
