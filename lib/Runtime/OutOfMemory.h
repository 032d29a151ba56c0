// For what the runtime can do without.

#ifndef SLUICE_LIB_RUNTIME_OUTOFMEMORY_H
#define SLUICE_LIB_RUNTIME_OUTOFMEMORY_H

#include <cerrno>
#include <new>

namespace sluice::rt {

/// What Action returns, or zero if it runs out of memory.
template <typename Function>
auto unlessOutOfMemory(Function Action) -> decltype(Action()) {
  int Saved = errno;
  try {
    return Action();
  } catch (const std::bad_alloc &) {
    errno = Saved;
    return decltype(Action())();
  }
}

} // namespace sluice::rt

#endif
