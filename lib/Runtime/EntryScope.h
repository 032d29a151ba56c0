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

} // namespace sluice::rt

#endif
