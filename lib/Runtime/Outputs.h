// The stdout and stderr that only other processes read.

#ifndef SLUICE_LIB_RUNTIME_OUTPUTS_H
#define SLUICE_LIB_RUNTIME_OUTPUTS_H

#include <cstdio>
#include <sys/stat.h>

namespace sluice::rt {

/// Whether the file was stdout or stderr when the runtime was loaded, and the
/// process had no way open to read it back.
bool isOwnOutput(const struct stat &File);

/// Whether this is a file on a disk, which the process has no way open to read.
bool isWriteOnlyFile(int Descriptor, const struct stat &File);

/// The stream for /dev/stdout or /dev/stderr, and else null. Opening these anew
/// would empty a log that they are redirected to.
std::FILE *standardStreamAt(const char *Path);

} // namespace sluice::rt

#endif
