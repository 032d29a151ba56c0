// What an entry point of the runtime holds while it works.

#ifndef SLUICE_LIB_RUNTIME_ENTRYSCOPE_H
#define SLUICE_LIB_RUNTIME_ENTRYSCOPE_H

#include "Session.h"
#include "Traps.h"
#include <cerrno>

namespace sluice::rt {

class EntryScope {
public:
  ~EntryScope() {
    Session *Own = Session::current();
    int Raised = Own ? Own->takeErrno() : 0;
    Errno = Raised ? Raised : Saved;
  }

private:
  NoCancellation Uncancelled;
  TrapMask Masked;
  KeptLoaderError Kept;
  int &Errno = errno;
  int Saved = Errno;
};

/// Runs everything if Action fails, or has no memory.
template <typename Function> void syncUnless(Function Action) {
  EntryScope Scope;
  bool Succeeded = false;
  try {
    Succeeded = Action();
  } catch (const std::bad_alloc &) {
    Succeeded = false;
  }
  if (!Succeeded && sluice_pending)
    Session::current()->sync();
}

} // namespace sluice::rt

#endif
