// Reads the Stream IR of each descriptor back, and has the targets compile it.

#include "Descriptors.h"
#include "Launchers.h"
#include "sluice/CodeGen/Inspect.h"
#include "sluice/CodeGen/Run.h"
#include "sluice/Offload/Offload.h"
#include "sluice/Stream/Text.h"
#include "sluice/Support/Diagnostics.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace sluice;

/// The module behind a descriptor that has no code yet.
static std::optional<stream::Module> open(const TargetContext &Context,
                                          StringRef Text) {
  if (Text.empty())
    return std::nullopt;
  Expected<stream::Module> Parsed = stream::parseModule(Text);
  if (Parsed)
    return std::move(*Parsed);
  emitWarning(OffloadPassName, Context.Parent, "loop not offloaded",
              Refusal(Reason::UnreadableStream, Context.Where,
                      {toString(Parsed.takeError())}));
  return std::nullopt;
}

static void save(const TargetContext &Context, StringRef Name, StringRef Text) {
  if (Error E = emitFile(Context, Name, ".stream", Text))
    emitWarning(OffloadPassName, Context.Parent, "Stream IR not written",
                takeRefusal(std::move(E)));
}

static bool generateKernel(const TargetContext &Context,
                           GlobalVariable &Descriptor,
                           ArrayRef<Target> Targets) {
  StringRef Text = pendingKernelText(Descriptor);
  std::optional<stream::Module> Parsed = open(Context, Text);
  if (!Parsed || Parsed->Kernels.size() != 1)
    return false;
  const stream::Kernel &K = Parsed->Kernels.front();
  bool WasAskedFor = !isHostStatement(Descriptor);
  if (WasAskedFor)
    save(Context, K.Name, Text);
  SmallVector<NamedImage> Images;
  for (const Target &T : Targets) {
    if (!WasAskedFor && !T.TakesHostStatements)
      continue;
    Expected<Image> Made = T.EmitKernel ? T.EmitKernel(Context, K) : Image();
    if (Made && Made->Data)
      Images.push_back({T.Name, *Made});
    else if (!Made && WasAskedFor)
      emitWarning(OffloadPassName, Context.Parent,
                  "loop not offloaded to " + T.Name,
                  takeRefusal(Made.takeError()));
    else
      consumeError(Made.takeError());
  }
  CpuKernel Code = {nullptr, emitInspect(Context.Host, K),
                    emitCombine(Context.Host, K)};
  // A nest that goes one iteration at a time runs best as it was written,
  // unless it walks a list that the runtime can fit into a cascade.
  if (!K.Rank || !K.Ordered || overlapsIterations(K) ||
      (K.Rank == 1 && Code.Inspect && K.Cuts.empty() &&
       K.Accumulators.empty())) {
    RunFunction Run = emitRun(Context.Host, K, Context.Opts);
    Code.Run = Run.Entry;
    Code.VectorLength = Run.Lanes;
    if (Run.Wider.Data)
      Images.push_back({"cpu", Run.Wider});
  }
  attachCode(Descriptor, Code, Images);
  return true;
}

static bool generateRegion(const TargetContext &Context,
                           GlobalVariable &Descriptor,
                           ArrayRef<Target> Targets) {
  StringRef Text = pendingRegionText(Descriptor);
  std::optional<stream::Module> Parsed = open(Context, Text);
  if (!Parsed || Parsed->Regions.size() != 1)
    return false;
  save(Context, Parsed->Regions.front().Name, Text);
  SmallVector<NamedImage> Images;
  for (const Target &T : Targets) {
    Expected<Image> Made =
        T.EmitRegion ? T.EmitRegion(Context, *Parsed) : Image();
    if (!Made)
      emitMissed(OffloadPassName, Context.Parent,
                 "no fused pipeline for " + T.Name,
                 takeRefusal(Made.takeError()));
    else if (Made->Data)
      Images.push_back({T.Name, *Made});
  }
  attachImages(Descriptor, Images);
  return true;
}

bool sluice::generateCode(Module &M, const Options &Opts,
                          ArrayRef<Target> Targets) {
  bool Changed = false;
  for (RuntimeFunction Which :
       {RuntimeFunction::Launch, RuntimeFunction::RegionBegin})
    for (CallInst *Call : callsTo(M, Which))
      if (auto *Descriptor = dyn_cast<GlobalVariable>(Call->getArgOperand(0))) {
        TargetContext Context = {M, Opts, *Call->getFunction(),
                                 Call->getDebugLoc()};
        Changed |= (Which == RuntimeFunction::Launch
                        ? generateKernel
                        : generateRegion)(Context, *Descriptor, Targets);
      }
  return Changed;
}
