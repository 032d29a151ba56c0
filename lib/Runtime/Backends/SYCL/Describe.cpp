// For sluice-info, which has no SYCL code of its own: the compiler that a build
// would use, and the devices that the toolchain's own tool lists.

#include "sluice/Runtime/Backend.h"
#include "sluice/Runtime/SYCL.h"
#include <cstdio>
#include <fcntl.h>
#include <filesystem>
#include <spawn.h>
#include <sys/wait.h>

using namespace sluice;

/// The first line that a program prints.
static std::string firstLineOf(std::string Program) {
  int Pipe[2];
  if (pipe2(Pipe, O_CLOEXEC))
    return "";
  posix_spawn_file_actions_t Actions;
  posix_spawn_file_actions_init(&Actions);
  posix_spawn_file_actions_adddup2(&Actions, Pipe[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&Actions, STDERR_FILENO, "/dev/null",
                                   O_WRONLY, 0);
  char *Arguments[] = {Program.data(), nullptr};
  pid_t Child = 0;
  bool Started =
      !posix_spawn(&Child, Arguments[0], &Actions, nullptr, Arguments, environ);
  posix_spawn_file_actions_destroy(&Actions);
  close(Pipe[1]);
  std::string Output;
  char Piece[256];
  for (ssize_t Size; (Size = read(Pipe[0], Piece, sizeof Piece)) > 0;)
    Output.append(Piece, Size);
  close(Pipe[0]);
  if (Started)
    waitpid(Child, nullptr, 0);
  return Output.substr(0, Output.find('\n'));
}

int32_t sluice_backend_describe(sluice_message *Message) {
  auto Say = [&](bool Usable, const std::string &Text) {
    std::snprintf(Message->Text, sizeof Message->Text, "%s", Text.c_str());
    return Usable;
  };
  sycl::Compiler Found = sycl::findCompiler();
  if (Found.Path.empty())
    return Say(false, "no SYCL compiler: " + Found.Problem +
                          "; install Intel's DPC++ (conda-forge has "
                          "dpcpp_linux-64), or set SLUICE_SYCL_CXX");
  std::error_code Ignored;
  std::string Lister =
      sycl::findProgram(std::filesystem::canonical(Found.Path, Ignored)
                            .replace_filename("sycl-ls"));
  if (Lister.empty())
    return Say(true, Found.Path + "; a program finds its device when it runs");
  std::string Device = firstLineOf(Lister);
  if (Device.rfind('[', 0) != 0)
    return Say(false, "no SYCL device: sycl-ls lists none; install a driver, "
                      "such as intel-opencl-rt for CPUs");
  return Say(true, Found.Path + "; " + Device);
}
