// Runs clang with the plugin, the runtime and the linker flags added. The other
// functions are the steps that sluice-flang shares. Name is the driver's.

#ifndef SLUICE_TOOLS_DRIVER_H
#define SLUICE_TOOLS_DRIVER_H

#include "Invocation.h"

namespace sluice {

/// Runs Clang ("clang" or "clang++") for the driver called Name. Returns an
/// exit status, unless the process is replaced.
int runDriver(const std::string &Name, const std::string &Clang,
              const Words &Arguments);

void append(Words &To, const Words &More);
/// The program of that name in Sluice's release of LLVM.
std::string findCompiler(const std::string &Compiler);
/// Empty, after an error message, if it is missing.
std::string findPlugin(const std::string &Name);
/// For the passes at a link, and the runtime.
Words linkFlags(const std::string &Name, const Invocation &Call,
                const std::string &Plugin);

/// These return an exit status.
int replaceProcess(const std::string &Name, Words Command);
int runAndWait(const std::string &Name, const Words &Command);
/// For --help and --version.
int describe(const std::string &Name, const Invocation &Call,
             const Words &Command);

} // namespace sluice

#endif
