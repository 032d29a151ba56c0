#include "MPI/Requests.h"
#include <map>
#include <mutex>

using namespace sluice::rt;

void ActiveRequests::add(intptr_t Request,
                         const std::vector<Footprint> &Buffers) {
  constexpr size_t Capacity = 1024;
  if (Entries.size() == Capacity)
    clear();
  auto Entry = std::find_if(Entries.begin(), Entries.end(),
                            [&](auto &Old) { return Old.first == Request; });
  auto &Written = Entry == Entries.end()
                      ? Entries.emplace_back(Request, 0).second
                      : Entry->second;
  Written.clear();
  std::copy_if(Buffers.begin(), Buffers.end(), std::back_inserter(Written),
               writes);
}

const std::vector<Footprint> *ActiveRequests::find(intptr_t Request) const {
  for (const auto &[Handle, Written] : Entries)
    if (Handle == Request)
      return &Written;
  return nullptr;
}

using PersistentRequests =
    std::map<intptr_t, std::pair<intptr_t, std::vector<Footprint>>>;

static std::mutex Lock;
/// It is never destroyed, as an exit handler may start a request.
static PersistentRequests *ByVariable;

void sluice::rt::rememberPersistent(intptr_t Variable, intptr_t Request,
                                    const std::vector<Footprint> &Buffers) {
  constexpr size_t Capacity = 1 << 16;
  std::lock_guard Guard(Lock);
  if (!ByVariable)
    ByVariable = new PersistentRequests;
  if (ByVariable->size() == Capacity)
    ByVariable->clear();
  ByVariable->insert_or_assign(Variable, std::pair(Request, Buffers));
}

std::optional<std::vector<Footprint>>
sluice::rt::findPersistent(intptr_t Variable, intptr_t Request) {
  std::lock_guard Guard(Lock);
  if (ByVariable)
    if (auto Found = ByVariable->find(Variable);
        Found != ByVariable->end() && Found->second.first == Request)
      return Found->second.second;
  return std::nullopt;
}

void sluice::rt::forgetPersistent(intptr_t Address, uint64_t SizeInBytes) {
  std::lock_guard Guard(Lock);
  if (ByVariable)
    ByVariable->erase(ByVariable->lower_bound(Address),
                      ByVariable->lower_bound(Address + intptr_t(SizeInBytes)));
}
