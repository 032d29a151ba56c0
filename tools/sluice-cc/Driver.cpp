// Builds clang's command line and runs it. Everything is found from the
// driver's own path, so that an installed tree can be moved.

#include "Driver.h"
#include "sluice/Runtime/SYCL.h"
#include <algorithm>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace sluice;

static constexpr char Help[] = R"(
%s is %s with the Sluice plugin and runtime. It takes %s's options, and:
%s  -###                      Show all that the driver adds, and run nothing
  -Rpass=sluice             Say what was split and offloaded
  -Rpass-missed=sluice      Say what was not, and why
)";
static constexpr char OptionHelp[] =
#include "OptionHelp.inc"
    ;

static bool exists(const std::string &Path) {
  return access(Path.c_str(), F_OK) == 0;
}

void sluice::append(Words &To, const Words &More) {
  To.insert(To.end(), More.begin(), More.end());
}

/// The lib/ beside the bin/ that holds this program.
static std::string findLibraryFolder() {
  char Buffer[PATH_MAX];
  ssize_t Length = readlink("/proc/self/exe", Buffer, sizeof(Buffer));
  std::string Path(Buffer, Length < 0 ? 0 : Length);
  Path = Path.substr(0, Path.rfind('/'));
  return Path.substr(0, Path.rfind('/')) + "/lib";
}

/// The program of that name in Sluice's release of LLVM.
static std::string findCompiler(const std::string &Compiler) {
  std::string Configured = SLUICE_LLVM_BIN "/" + Compiler;
  return exists(Configured) ? Configured : Compiler + "-" SLUICE_LLVM_MAJOR;
}

/// Empty, after an error message, if it is missing.
static std::string findPlugin(const std::string &Name) {
  std::string Plugin = findLibraryFolder() + "/Sluice.so";
  if (exists(Plugin))
    return Plugin;
  std::fprintf(stderr,
               "%s: error: %s is missing; keep Sluice's bin/ and lib/ side "
               "by side\n",
               Name.c_str(), Plugin.c_str());
  return "";
}

static const char *compilerBehind(const std::string &Name) {
  return Name == "sluice-flang" ? "flang" : "clang";
}

static Words compileFlags(const Invocation &Call, const std::string &Plugin) {
  Words Flags = {"-fpass-plugin=" + Plugin,
                 "-D__SLUICE__=" SLUICE_VERSION_NUMBER};
  // Without -g, a remark can name a local variable only by its name in the IR.
  if (Call.WantsRemarks)
    Flags.push_back("-fno-discard-value-names");
  // A plain -mllvm would also reach the assembler, which has no plugin.
  for (const std::string &Option : Call.Options)
    append(Flags, {"-Xclang", "-mllvm", "-Xclang", Option});
  return Flags;
}

static Words linkTimePassFlags(const std::string &Name, const Invocation &Call,
                               const std::string &Plugin) {
  // lld optimises bitcode inputs whether or not the link says -flto.
  if ((Call.LTO == LTOMode::None && Call.Linker != "lld") ||
      Call.Arch == "nvptx64")
    return {};
  Words Flags;
  if (Call.Linker.empty()) {
    Flags.push_back("-fuse-ld=lld");
  } else if (Call.Linker.find("lld", Call.Linker.rfind('/') + 1) ==
             std::string::npos) {
    if (Call.LTO == LTOMode::Full)
      std::fprintf(stderr,
                   "%s: warning: linker '%s' cannot load Sluice, which does "
                   "its work at the link under -flto; use -fuse-ld=lld\n",
                   Name.c_str(), Call.Linker.c_str());
    return {};
  }
  append(Flags, {"-Xlinker", "--load-pass-plugin=" + Plugin});
  // Options are parsed before the pass plugin loads, so -load it as well.
  if (!Call.Options.empty())
    append(Flags, {"-Xlinker", "-plugin-opt=-load=" + Plugin});
  for (const std::string &Option : Call.Options)
    append(Flags, {"-Xlinker", "-plugin-opt=" + Option});
  return Flags;
}

static Words runtimeFlags(const Invocation &Call, const std::string &Folder) {
  std::string Runtime =
      Folder + (Call.IsStatic ? "/libsluice-rt.a" : "/libsluice-rt.so");
  if (Call.Arch != SLUICE_HOST_ARCH || (Call.IsStatic && Call.IsBare) ||
      !exists(Runtime))
    return {};
  if (Call.IsStatic)
    return {"-Xlinker", Runtime, "-lstdc++", "-lm"};
  // By path, as a -L could shadow the system's libraries; and as needed, so
  // that a program without pragmas does not depend on it.
  return {"-Wl,--push-state,--as-needed,-Bdynamic",
          "-Xlinker",
          Runtime,
          "-Wl,--pop-state,-rpath",
          "-Xlinker",
          Folder};
}

/// A process has one C++ library. A SYCL toolchain that brings a newer one than
/// the system's, as conda's does, finds no device unless that one is loaded.
static Words syclFlags(const Invocation &Call) {
  auto Asks = [](const std::string &Option) {
    return Option.rfind("-sluice-targets=", 0) == 0 &&
           Option.find("sycl") != std::string::npos;
  };
  if (std::none_of(Call.Options.begin(), Call.Options.end(), Asks))
    return {};
  std::string Compiler = sycl::findCompiler().Path;
  std::string Folder = sycl::libraryFolderOf(Compiler);
  std::string Theirs = Folder + "/libstdc++.so.6";
  auto Release = [](const std::string &Library) {
    std::error_code Ignored;
    return std::filesystem::canonical(Library, Ignored).filename();
  };
  Dl_info Ours;
  if (Compiler.empty() || !dladdr(dlsym(RTLD_NEXT, "__cxa_throw"), &Ours) ||
      strverscmp(Release(Theirs).c_str(), Release(Ours.dli_fname).c_str()) <= 0)
    return {};
  return {"-Wl,--push-state,--no-as-needed,-Bdynamic",
          "-Xlinker",
          Theirs,
          "-Wl,--pop-state,-rpath",
          "-Xlinker",
          Folder};
}

Words sluice::linkFlags(const std::string &Name, const Invocation &Call,
                        const std::string &Plugin) {
  Words Flags = linkTimePassFlags(Name, Call, Plugin);
  if (Words Runtime = runtimeFlags(Call, findLibraryFolder());
      !Runtime.empty()) {
    append(Flags, Runtime);
    append(Flags, syclFlags(Call));
  }
  return Flags;
}

static void appendQuietly(Words &Command, const Words &Flags) {
  Command.push_back("--start-no-unused-arguments");
  append(Command, Flags);
  Command.push_back("--end-no-unused-arguments");
}

int sluice::replaceProcess(const std::string &Name, Words Command) {
  std::vector<char *> Pointers;
  for (std::string &Word : Command)
    Pointers.push_back(Word.data());
  Pointers.push_back(nullptr);
  execvp(Pointers[0], Pointers.data());
  std::fprintf(stderr,
               "%s: error: cannot run %s: %s; Sluice works with "
               "%s " SLUICE_LLVM_MAJOR " only, so install that\n",
               Name.c_str(), Pointers[0], std::strerror(errno),
               compilerBehind(Name));
  return 127;
}

int sluice::runAndWait(const std::string &Name, const Words &Command) {
  static volatile pid_t Child;
  Child = fork();
  if (Child == 0)
    _exit(replaceProcess(Name, Command));
  // So that an interrupt ends the compiler, and the caller still cleans up.
  for (int Signal : {SIGINT, SIGTERM, SIGHUP})
    if (Child > 0 &&
        std::signal(Signal, [](int Which) { kill(Child, Which); }) == SIG_IGN)
      std::signal(Signal, SIG_IGN);
  int Status = 0;
  if (Child < 0 || waitpid(Child, &Status, 0) < 0)
    return 1;
  return WIFEXITED(Status) ? WEXITSTATUS(Status) : 1;
}

/// Only the linker can tell whether the program needs the runtime.
static int linkForOtherMachine(const std::string &Name, const Invocation &Call,
                               const Words &Command) {
  int Status = runAndWait(Name, Command);
  if (Status)
    std::fprintf(stderr,
                 "%s: note: the runtime here is for " SLUICE_HOST_ARCH
                 "; if sluice_* symbols are undefined, build it for %s and "
                 "add -lsluice-rt\n",
                 Name.c_str(), Call.Arch.c_str());
  return Status;
}

/// The compiler's text comes first: build systems read its version from line
/// one.
int sluice::describe(const std::string &Name, const Invocation &Call,
                     const Words &Command) {
  int Status = runAndWait(Name, Command);
  if (Call.WantsHelp)
    std::printf(Help, Name.c_str(), compilerBehind(Name), compilerBehind(Name),
                OptionHelp);
  else
    std::printf("%s: Sluice " SLUICE_VERSION "\n", Name.c_str());
  return Status;
}

int sluice::runCompiler(const std::string &Name, const std::string &Compiler,
                        const Words &Arguments, Completion Complete) {
  Words Command = {findCompiler(Compiler)};
  if (!Arguments.empty() &&
      (Arguments[0].rfind("-cc1", 0) == 0 || Arguments[0] == "-fc1")) {
    append(Command, Arguments);
    return replaceProcess(Name, Command);
  }
  std::string Plugin = findPlugin(Name);
  return Plugin.empty()
             ? 1
             : Complete(Name, Command, parseInvocation(Arguments), Plugin);
}

static int runClang(const std::string &Name, Words Command, Invocation Call,
                    const std::string &Plugin) {
  appendQuietly(Command, compileFlags(Call, Plugin));
  append(Command, Call.Arguments);
  if (Call.links())
    appendQuietly(Command, linkFlags(Name, Call, Plugin));
  if (Call.WantsHelp || Call.WantsVersion)
    return describe(Name, Call, Command);
  // Pragmas are refused for any other machine than these.
  if (Call.links() && Call.Arch != SLUICE_HOST_ARCH &&
      (Call.Arch == "x86_64" || Call.Arch == "aarch64"))
    return linkForOtherMachine(Name, Call, Command);
  return replaceProcess(Name, Command);
}

int sluice::runDriver(const std::string &Name, const std::string &Clang,
                      const Words &Arguments) {
  return runCompiler(Name, Clang, Arguments, runClang);
}
