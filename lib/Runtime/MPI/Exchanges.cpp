// A session's part in an exchange of halos: the touches of messages and of the
// loops that pack them, and the pace that keeps ranks in step.

#include "Session.h"

using namespace sluice::rt;

void Session::touchInLoop(const std::vector<Footprint> &Accesses) {
  makeCurrent(Accesses.data(), Accesses.size(), Cone::Faces);
  countTouches(TouchesInCall);
}

void Session::touchForMessage(const Footprint *Accesses, size_t Count,
                              Cone::Extent Wanted) {
  makeCurrent(Accesses, Count, Wanted);
  updatePending();
}

/// No launch uses the buffer of a pending request. But a device may have copied
/// it along with its surroundings, and an inspector may have looked at it.
void Session::awaitRequest(intptr_t Request) {
  if (!Link.holds() && Ranges.empty())
    return;
  if (const std::vector<Footprint> *Written = Requests.find(Request)) {
    makeCurrent(Written->data(), Written->size(), Cone::Faces);
  } else {
    Link.sync();
    Ranges.clear();
  }
  updatePending();
}

/// A rank that runs a batch keeps its neighbours waiting. So all must do that
/// in the same steps, also after one of them has had to run its queue early.
std::optional<bool> Session::paceWithRanks() {
  if (uint32_t Best = RunsFaces ? Cone::depthForFaces(Waiting) : 0)
    DepthWithFaces = DepthWithFaces ? std::min(DepthWithFaces, Best) : Best;
  if (!DepthWithFaces)
    return std::nullopt;
  return (StepsInRegion - 1) % DepthWithFaces == 0;
}
