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

/// Completes Command, which has only the compiler's path, and runs it.
using Completion = int (*)(const std::string &Name, Words Command,
                           Invocation Call, const std::string &Plugin);
/// Leaves all to Complete, unless Arguments are for the compiler's front end.
int runCompiler(const std::string &Name, const std::string &Compiler,
                const Words &Arguments, Completion Complete);

void append(Words &To, const Words &More);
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
