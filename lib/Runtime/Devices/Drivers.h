// The threads that a vendor's driver starts. Like the runtime's own, they must
// not take the program's signals, nor keep the process alive after the last of
// the program's threads has ended.

#ifndef SLUICE_LIB_RUNTIME_DEVICES_DRIVERS_H
#define SLUICE_LIB_RUNTIME_DEVICES_DRIVERS_H

#include "Process.h"

namespace sluice::rt {

/// Stands around a call in which a driver may start threads. They inherit
/// blocked signals, and a name that tells them from the program's.
class DriverStart {
public:
  DriverStart();
  ~DriverStart();

private:
  BlockedSignals Blocked;
  char OwnName[16] = "";
};

/// Whether the program's own code can destroy the memory of a started device.
bool hasResettableDevice();

/// The main thread is ending, and the process goes on.
void noteMainThreadEnd();

void resetDriversAfterFork();

} // namespace sluice::rt

#endif
