// Runs both passes on mutants of IR files, each in a process of its own under
// caps on time and memory. A mutant that crashes, runs out or ends as invalid
// IR is kept, and its command for opt is printed.

#include "Mutations.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/PluginLoader.h"
#include "llvm/Support/SourceMgr.h"
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using namespace sluice;

static cl::list<std::string> Inputs(cl::Positional, cl::OneOrMore,
                                    cl::desc("IR files"));
static cl::opt<unsigned> First("seed", cl::desc("The first mutant's number"));
static cl::opt<unsigned> Count("count", cl::init(100),
                               cl::desc("How many mutants"));
static cl::opt<unsigned> MaxMutations("mutations", cl::init(4),
                                      cl::desc("The most in one mutant"));
static cl::opt<bool> Bait("bait", cl::desc("Mark all loops, and add structs"));
static cl::opt<std::string> Folder("keep", cl::init("."),
                                   cl::desc("Where failing mutants go"));

static constexpr StringLiteral Pipelines[] = {
    "sluice-offload,sluice-split", "sluice-offload,sluice-split<by-type>",
    "function(sroa,early-cse,simplifycfg),sluice-offload,"
    "sluice-split<assume-member-bounds>",
    "function(sroa,instcombine<no-verify-fixpoint>),sluice-split,"
    "sluice-offload,sluice-split"};
static constexpr rlim_t CapInSeconds = 20, CapInBytes = rlim_t(4) << 30;

namespace {
/// Shared with the child processes.
struct Tally {
  unsigned Valid, Offloaded, Split;
};

struct RemarkCounter : DiagnosticHandler {
  explicit RemarkCounter(Tally &Total) : Total(Total) {}
  bool isAnyRemarkEnabled() const override { return false; }
  bool isPassedOptRemarkEnabled(StringRef Pass) const override {
    return Pass.starts_with("sluice");
  }
  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    if (auto *Remark = dyn_cast<OptimizationRemark>(&Info)) {
      Total.Offloaded += Remark->getRemarkName() == "Offloaded";
      Total.Split += Remark->getRemarkName() == "Split";
    }
    return true;
  }

  Tally &Total;
};
} // namespace

static void runPasses(Module &M, const PassPlugin &Plugin, StringRef Pipeline) {
  PassBuilder PB;
  LoopAnalysisManager LAM;
  FunctionAnalysisManager FAM;
  CGSCCAnalysisManager CGAM;
  ModuleAnalysisManager MAM;
  Plugin.registerPassBuilderCallbacks(PB);
  PB.registerLoopAnalyses(LAM);
  PB.registerFunctionAnalyses(FAM);
  PB.registerCGSCCAnalyses(CGAM);
  PB.registerModuleAnalyses(MAM);
  PB.crossRegisterProxies(LAM, FAM, CGAM, MAM);
  ModulePassManager Passes;
  ExitOnError()(PB.parsePassPipeline(Passes, Pipeline));
  Passes.run(M, MAM);
}

/// Writes the mutant to Path unless it is invalid. Returns whether it did.
static bool makeMutant(Module &M, unsigned Seed, const std::string &Path) {
  std::mt19937 Dice(Seed);
  keepOneFunction(M, Dice);
  if (Bait)
    addBait(M);
  for (unsigned Left = MaxMutations ? 1 + Dice() % MaxMutations : 0; Left;
       --Left)
    mutate(M, Dice);
  if (verifyModule(M))
    return false;
  std::error_code Status;
  raw_fd_ostream(Path, Status) << M;
  return !Status;
}

static void cap(int Resource, rlim_t Most) {
  rlimit Limit = {Most, Most};
  setrlimit(Resource, &Limit);
}

/// Returns whether all went well. LLVM's mutators may crash too: that is not
/// counted.
static bool tryMutant(Module &M, unsigned Seed, const PassPlugin &Plugin,
                      Tally &Total) {
  std::string Path = formatv("{0}/mutant-{1}.ll", Folder.getValue(), Seed);
  StringRef Pipeline = Pipelines[Seed / Inputs.size() % std::size(Pipelines)];
  unsigned ValidBefore = Total.Valid;
  if (!fork()) {
    cap(RLIMIT_CPU, CapInSeconds);
    cap(RLIMIT_AS, CapInBytes);
    cap(RLIMIT_CORE, 0);
    if (!makeMutant(M, Seed, Path))
      _exit(0);
    ++Total.Valid;
    runPasses(M, Plugin, Pipeline);
    _exit(verifyModule(M, &errs()));
  }
  int Status = 1;
  wait(&Status);
  if (!Status || Total.Valid == ValidBefore) {
    unlink(Path.c_str());
    return true;
  }
  errs() << "status " << Status << ": -passes='" << Pipeline << "' " << Path
         << '\n';
  return false;
}

int main(int Argc, char **Argv) {
  cl::ParseCommandLineOptions(Argc, Argv, "Give -load=Sluice.so first.\n");
  PassPlugin Plugin = ExitOnError()(PassPlugin::Load(
      PluginLoader::getNumPlugins() ? PluginLoader::getPlugin(0)
                                    : "Sluice.so"));
  Tally &Total =
      *static_cast<Tally *>(mmap(nullptr, sizeof(Tally), PROT_READ | PROT_WRITE,
                                 MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  unsigned Failed = 0;
  for (auto [Index, Path] : enumerate(Inputs)) {
    LLVMContext C;
    C.setDiagnosticHandler(std::make_unique<RemarkCounter>(Total));
    SMDiagnostic Problem;
    std::unique_ptr<Module> M = parseIRFile(Path, Problem, C);
    if (!M) {
      Problem.print(Argv[0], errs());
      return 2;
    }
    for (unsigned Seed = First + Index; Seed < First + Count;
         Seed += Inputs.size())
      Failed += !tryMutant(*M, Seed, Plugin, Total);
  }
  outs() << formatv("{0} valid mutants, {1} nests offloaded, {2} objects "
                    "split, {3} failures\n",
                    Total.Valid, Total.Offloaded, Total.Split, Failed);
  return Failed != 0;
}
