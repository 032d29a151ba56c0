// The runtime may be loaded long after the program has sent its output to one
// of its own threads. So it looks for the other end among the descriptors.

#include "Outputs.h"
#include "Process.h"
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <dirent.h>
#include <linux/magic.h>
#include <sys/socket.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

using namespace sluice::rt;

/// Zero where the descriptor was closed, or could be read back.
static struct stat Stdout, Stderr;

static bool isSameFile(const struct stat &A, const struct stat &B) {
  return A.st_mode && A.st_dev == B.st_dev && A.st_ino == B.st_ino;
}

/// Whether what is written to Output may be read from Input.
static bool mayLeadTo(const struct stat &Output, const struct stat &Input) {
  if (!S_ISCHR(Output.st_mode))
    return isSameFile(Output, Input);
  // Linux's numbers for pseudo-terminals, and for the master of any of them.
  return major(Output.st_rdev) == 136 && S_ISCHR(Input.st_mode) &&
         Input.st_rdev == makedev(5, 2);
}

static bool hasOtherPeer(int Socket) {
  ucred Peer = {};
  socklen_t Size = sizeof Peer;
  syscall(SYS_getsockopt, Socket, SOL_SOCKET, SO_PEERCRED, &Peer, &Size);
  return Peer.pid > 0 && Peer.pid != getpid();
}

/// Whether the process holds a descriptor that reads the output, or cannot
/// tell.
static bool mayReadBack(const struct stat &Output) {
  DIR *List = opendir("/proc/self/fd");
  if (!List)
    return true;
  bool Found = false;
  while (const dirent *Entry = Found ? nullptr : readdir(List)) {
    char Path[sizeof "/proc/self/fd/" + sizeof Entry->d_name];
    std::snprintf(Path, sizeof Path, "/proc/self/fd/%s", Entry->d_name);
    long Descriptor = std::strtol(Entry->d_name, nullptr, 10);
    // The mode of the link is that of the descriptor.
    struct stat Input, Link;
    Found = Descriptor != STDOUT_FILENO && Descriptor != STDERR_FILENO &&
            !stat(Path, &Input) && mayLeadTo(Output, Input) &&
            !lstat(Path, &Link) && Link.st_mode & S_IRUSR;
  }
  closedir(List);
  return Found;
}

static void note(int Descriptor, struct stat &Output) {
  if (fstat(Descriptor, &Output) ||
      (S_ISSOCK(Output.st_mode) ? !hasOtherPeer(Descriptor)
                                : mayReadBack(Output)))
    Output = {};
}

[[gnu::constructor(102)]] static void noteOwnOutputs() {
  NoCancellation Uncancelled;
  int Saved = errno;
  note(STDOUT_FILENO, Stdout);
  note(STDERR_FILENO, Stderr);
  errno = Saved;
}

bool sluice::rt::isOwnOutput(const struct stat &File) {
  return isSameFile(Stdout, File) || isSameFile(Stderr, File);
}

bool sluice::rt::isWriteOnlyFile(int Descriptor, const struct stat &File) {
  // One of the kernel's own files is the process's memory.
  struct statfs System;
  return S_ISREG(File.st_mode) && !syscall(SYS_fstatfs, Descriptor, &System) &&
         System.f_type != PROC_SUPER_MAGIC && !mayReadBack(File);
}

std::FILE *sluice::rt::standardStreamAt(const char *Path) {
  if (!std::strcmp(Path, "/dev/stdout"))
    return stdout;
  return std::strcmp(Path, "/dev/stderr") ? nullptr : stderr;
}
