// Runs clang with the plugin, the runtime and the linker flags added.

#ifndef SLUICE_TOOLS_DRIVER_H
#define SLUICE_TOOLS_DRIVER_H

#include <string>
#include <vector>

namespace sluice {

/// Runs Clang ("clang" or "clang++") for the driver called Name. Returns an
/// exit status, unless the process is replaced.
int runDriver(const std::string &Name, const std::string &Clang,
              const std::vector<std::string> &Arguments);

} // namespace sluice

#endif
