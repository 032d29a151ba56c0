// The compiler works in a folder of its own, and no shell sees its arguments.

#include "Compiler.h"
#include "sluice/Runtime/SYCL.h"
#include "sluice/Support/Diagnostics.h"
#include "sluice/Support/Reasons/Target.def"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/StringSaver.h"

using namespace llvm;
using namespace sluice;

static constexpr size_t MaxLogInBytes = 8 << 10;

/// All but the files. The user's flags come last, and so win.
static SmallVector<StringRef> commandFor(StringRef Compiler,
                                         StringSaver &Saver) {
  SmallVector<StringRef> Command = {Compiler, "-std=c++17", "-O2", "-fPIC",
                                    "-shared"};
  StringRef Name = sys::path::filename(Compiler);
  // Intel's compiler, by whatever name, starts from fast, inexact arithmetic.
  Command.append({"-ffp-model=precise", "-ffp-contract=off"});
  if (!Name.contains("acpp")) {
    // Kernels that never run are then never built for the device.
    Command.append({"-fsycl", "-fsycl-device-code-split=per_kernel"});
    // No model makes it round these correctly on a GPU.
    Command.append({"-foffload-fp32-prec-div", "-foffload-fp32-prec-sqrt"});
  }
  // Libraries of different modules have functions of the same names.
  Command.append({"-Wl,-Bsymbolic-functions", "-s"});

  // The program then finds the SYCL runtime without any set-up.
  Command.append({"-Xlinker", "-rpath", "-Xlinker",
                  Saver.save(sycl::libraryFolderOf(Compiler.str()))});
  SmallVector<const char *> Extra;
  if (const char *Flags = getenv("SLUICE_SYCL_FLAGS"))
    cl::TokenizeGNUCommandLine(Flags, Saver, Extra);
  append_range(Command, Extra);
  return Command;
}

static std::string contentsOf(const Twine &Path) {
  auto File = MemoryBuffer::getFile(Path);
  return File ? (*File)->getBuffer().str() : "";
}

Expected<std::string> sycl::compile(StringRef Source, StringRef FileName,
                                    const DebugLoc &Where) {
  Compiler Found = findCompiler();
  if (Found.Path.empty())
    return refuse(Reason::NoSYCLCompiler, Where, {Found.Problem});

  SmallString<128> Folder;
  auto CannotWrite = [&](std::error_code Status) {
    return refuse(Reason::NoTemporaryFile, Where, {Status.message()});
  };
  if (std::error_code Status =
          sys::fs::createUniqueDirectory("sluice-sycl", Folder))
    return CannotWrite(Status);
  scope_exit Remove([&] { sys::fs::remove_directories(Folder); });
  BumpPtrAllocator Memory;
  StringSaver Saver(Memory);
  StringRef Input = Saver.save(Folder + "/" + FileName);
  StringRef Output = Saver.save(Folder + "/library.so");
  StringRef Log = Saver.save(Folder + "/log");
  if (Error E = writeToOutput(Input, [&](raw_ostream &OS) {
        OS << Source;
        return Error::success();
      }))
    return CannotWrite(errorToErrorCode(std::move(E)));

  SmallVector<StringRef> Command = commandFor(Found.Path, Saver);
  Command.append({Input, "-o", Output});
  std::string Problem;
  int Status = sys::ExecuteAndWait(Found.Path, Command, std::nullopt,
                                   {StringRef(), Log, Log}, 0, 0, &Problem);
  std::string Library = contentsOf(Output);
  if (!Status && !Library.empty())
    return Library;
  std::string Said = Problem + contentsOf(Log);
  return refuse(
      Reason::SYCLCompilerFailed, Where,
      {join(Command, " "),
       "\n" + StringRef(Said).take_front(MaxLogInBytes).rtrim().str() + "\n"});
}
