// Drives LLVM's GPU back ends. Their defaults keep subnormals and round
// division and square root correctly; fusing is switched off here, which also
// makes PTX name a rounding mode, so that the driver may not fuse either.

#include "Machine.h"
#include "sluice/Support/Diagnostics.h"
#include "sluice/Support/Reasons/Target.def"
#include "llvm-c/Error.h"
#include "llvm-c/Transforms/PassBuilder.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::gpu;

/// The first architecture whose shuffles name their lanes.
static constexpr unsigned OldestSM = 70;

static unsigned numberOfSM(StringRef Name) {
  unsigned Number = 0;
  return Name.consume_front("sm_") && !Name.getAsInteger(10, Number) ? Number
                                                                     : 0;
}

Expected<Machine> Machine::create(Family Kind, StringRef Name, DebugLoc Where) {
  Machine Result;
  Result.Kind = Kind;
  Result.Name = Name.str();
  Result.Where = Where;
  bool IsPTX = Kind == Family::NVPTX;
  Triple Platform(IsPTX ? "nvptx64-nvidia-cuda" : "amdgcn-amd-amdhsa");
  std::string Why;
  const llvm::Target *Found = TargetRegistry::lookupTarget(Platform, Why);
  if (!Found)
    return Result.fail(Why);
  std::unique_ptr<MCSubtargetInfo> Known(
      Found->createMCSubtargetInfo(Platform, "", ""));
  bool Supported = IsPTX ? numberOfSM(Name) >= OldestSM
                         : Name.starts_with("gfx9") || Name.starts_with("gfx1");
  if (!Supported || !Known->isCPUStringValid(Name) || Name.contains('-'))
    return refuse(Reason::UnknownArchitecture, Where,
                  {Name.str(), IsPTX ? "cuda" : "hsa",
                   IsPTX ? "sm_70 or sm_90" : "gfx90a or gfx1100"});
  TargetOptions Settings;
  Settings.AllowFPOpFusion = FPOpFusion::Strict;
  Result.Backend.reset(
      Found->createTargetMachine(Platform, Name, "", Settings, Reloc::PIC_));
  return Result;
}

unsigned Machine::lanes() const { return name().starts_with("gfx9") ? 64 : 32; }

Error Machine::fail(const Twine &Why) const {
  return refuse(Reason::NoDeviceCode, Where, {Name, Why.str()});
}

std::unique_ptr<Module> Machine::createModule(LLVMContext &C,
                                              StringRef ModuleName) const {
  auto M = std::make_unique<Module>(ModuleName, C);
  M->setTargetTriple(Backend->getTargetTriple());
  M->setDataLayout(Backend->createDataLayout());
  // Version 5 changes only hidden arguments, which we have none of. HSA cannot
  // be asked whether it loads that, and ROCm before 5.2 does not.
  if (Kind == Family::AMDGPU)
    M->addModuleFlag(Module::Error, "amdhsa_code_object_version", 400);
  return M;
}

Error Machine::optimize(Module &M) const {
  assert(!verifyModule(M, &errs()) && "device code is malformed");
  LLVMPassBuilderOptionsRef Settings = LLVMCreatePassBuilderOptions();
  Error Status = unwrap(LLVMRunPasses(
      wrap(&M),
      "function(sroa,early-cse,instcombine<no-verify-fixpoint>,adce,"
      "simplifycfg,loop-mssa(licm),early-cse,adce)",
      reinterpret_cast<LLVMTargetMachineRef>(Backend.get()), Settings));
  LLVMDisposePassBuilderOptions(Settings);
  return Status ? fail(toString(std::move(Status))) : Error::success();
}

Expected<std::string> Machine::compile(Module &M) const {
  // Without a handler, an error in the back end would end the host compiler.
  std::string Errors;
  M.getContext().setDiagnosticHandlerCallBack(
      [](const DiagnosticInfo *Info, void *Into) {
        raw_string_ostream OS(*static_cast<std::string *>(Into));
        DiagnosticPrinterRawOStream Printer(OS);
        if (Info->getSeverity() == DS_Error)
          Info->print(Printer);
      },
      &Errors);
  SmallString<0> Code;
  raw_svector_ostream OS(Code);
  legacy::PassManager Passes;
  if (Backend->addPassesToEmitFile(Passes, OS, nullptr,
                                   Kind == Family::NVPTX
                                       ? CodeGenFileType::AssemblyFile
                                       : CodeGenFileType::ObjectFile))
    Errors = "LLVM cannot write it";
  else
    Passes.run(M);
  M.getContext().setDiagnosticHandlerCallBack(nullptr);
  if (!Errors.empty())
    return fail(StringRef(Errors).trim());
  if (Kind == Family::NVPTX)
    return Code.str().str();
  return link(Code);
}

/// What a tool makes of Input. Its arguments end with `INPUT -o OUTPUT`.
Expected<std::string> Machine::runTool(StringRef Path,
                                       SmallVector<StringRef> Arguments,
                                       StringRef Input, bool IsQuiet) const {
  SmallString<128> From, To;
  std::error_code Status = sys::fs::createTemporaryFile("sluice", "in", From);
  FileRemover RemoveInput(From, !Status);
  if (!Status)
    Status = sys::fs::createTemporaryFile("sluice", "out", To);
  FileRemover RemoveOutput(To, !Status);
  if (!Status)
    Status = errorToErrorCode(writeToOutput(From, [&](raw_ostream &OS) {
      OS << Input;
      return Error::success();
    }));
  if (Status)
    return refuse(Reason::NoTemporaryFile, Where, {Status.message()});
  Arguments.append({From, "-o", To});
  SmallVector<std::optional<StringRef>> Streams(IsQuiet ? 3 : 0, StringRef());
  if (sys::ExecuteAndWait(Path, Arguments, std::nullopt, Streams))
    return fail(Path + " failed");
  auto Made = MemoryBuffer::getFile(To);
  if (!Made)
    return fail(Made.getError().message());
  return (*Made)->getBuffer().str();
}

/// HSA loads only shared objects, and libLLVM has no linker.
Expected<std::string> Machine::link(StringRef Object) const {
  ErrorOr<std::string> Linker =
      sys::findProgramByName("ld.lld", {SLUICE_LLVM_TOOLS_DIR});
  if (!Linker)
    Linker = sys::findProgramByName("ld.lld");
  if (!Linker)
    return refuse(Reason::NoLinker, Where);
  return runTool(*Linker,
                 {"ld.lld", "-shared", "--no-undefined", "--threads=1"}, Object,
                 /*IsQuiet=*/false);
}

std::string Machine::withMachineCode(std::string Code) const {
  // The default architecture stands for any GPU, and few are of just that one.
  if (Kind != Family::NVPTX || numberOfSM(Name) == OldestSM)
    return Code;
  ErrorOr<std::string> Assembler = sys::findProgramByName("ptxas");
  if (!Assembler)
    return Code;
  std::optional<std::string> Binary = expectedToOptional(runTool(
      *Assembler, {"ptxas", "--gpu-name", Name}, Code, /*IsQuiet=*/true));
  // The driver is not told the size, and would take anything else for text.
  if (!Binary || !StringRef(*Binary).starts_with("\177ELF"))
    return Code;
  constexpr unsigned Alignment = 16;
  Code.resize(alignTo(Code.size() + 1, Alignment));
  return Code + *Binary;
}
