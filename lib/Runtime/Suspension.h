// What a session keeps while it is set aside for a call of unknown code.

#ifndef SLUICE_LIB_RUNTIME_SUSPENSION_H
#define SLUICE_LIB_RUNTIME_SUSPENSION_H

#include <cstdint>
#include <pthread.h>

namespace sluice::rt {

class Session;

struct Suspension {
  /// The floating-point mode that the launches were made in.
  uint64_t Mode = 0;
  int Errno = 0;
  /// How many forks lay behind the process when the session was last current.
  unsigned NumForks = 0;
  /// Of one whose launches run before its thread forks, exits or ends.
  bool IsListed = false;
  pthread_t Thread = {};
  Session *Next = nullptr;
  /// Whether a launch may yet set errno.
  bool WatchesErrno = false;
  /// Its CurrentLine. The stand-in's may lie in a library that has since gone.
  const char *Line = nullptr;
};

} // namespace sluice::rt

#endif
