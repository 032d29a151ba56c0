// Reads the Stream IR of each descriptor back, and has the targets compile it.

#include "CascadeEnds.h"
#include "Descriptors.h"
#include "Launchers.h"
#include "sluice/Extract/Directives.h"
#include "sluice/Extract/Members.h"
#include "sluice/Offload/Offload.h"
#include "sluice/Runtime/CPUFolded.h"
#include "sluice/Runtime/Sums.h"
#include "sluice/Stream/Text.h"
#include "sluice/Support/Diagnostics.h"
#include "sluice/Support/Journal.h"
#include "sluice/Support/Reasons/Hardware.def"
#include "sluice/Target/CPU/Folded.h"
#include "sluice/Target/CPU/Inspect.h"
#include "sluice/Target/CPU/Run.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace sluice;
using schedule::Schedule;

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

static std::vector<MemberPlace> membersOf(const GlobalVariable &Descriptor) {
  std::vector<MemberPlace> Members;
  if (const MDNode *Hint = Descriptor.getMetadata(MembersMetadata))
    if (auto *Numbers =
            mdconst::dyn_extract<ConstantDataArray>(Hint->getOperand(0)))
      for (uint64_t I = 0; I != Numbers->getNumElements(); I += 2)
        Members.push_back({unsigned(Numbers->getElementAsInteger(I)),
                           int64_t(Numbers->getElementAsInteger(I + 1))});
  return Members;
}

static bool mayWait(const CallInst &Launch) {
  const auto *Flags = dyn_cast<ConstantInt>(Launch.getArgOperand(2));
  return Flags && Flags->getZExtValue() & SLUICE_LAUNCH_DEFERRED;
}

static bool generateKernel(const TargetContext &Context, bool MayWait,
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
  bool HasDesign = false;
  for (const Target &T : Targets) {
    // Only the CPU takes the host's loops.
    if (!WasAskedFor && (!T.TakesHostStatements || K.Ordered))
      continue;
    Expected<Image> Made = T.EmitKernel ? T.EmitKernel(Context, K) : Image();
    // The targets that take only nests are those of hardware designs.
    HasDesign |= Made && Made->Data && !T.TakesHostStatements;
    if (Made && Made->Data)
      Images.push_back({T.Name, *Made});
    else if (!Made && WasAskedFor)
      (Descriptor.hasMetadata(ImpliedMetadata) ? emitMissed : emitWarning)(
          OffloadPassName, Context.Parent, "loop not offloaded to " + T.Name,
          takeRefusal(Made.takeError()));
    else
      consumeError(Made.takeError());
  }
  CpuKernel Code = {nullptr, emitInspect(Context.Host, K),
                    emitCombine(Context.Host, K)};
  // A nest that goes one iteration at a time runs best as it was written,
  // unless it walks a list that the runtime can fit into a cascade. Nor can
  // its launches wait for a design's cascade without code to fall back on.
  if (!K.Rank || (!WasAskedFor && K.Tables.empty()) || !K.Ordered ||
      HasDesign || overlapsIterations(K) ||
      (K.Rank == 1 && Code.Inspect && K.Cuts.empty() &&
       K.Accumulators.empty())) {
    const std::vector<MemberPlace> Members = membersOf(Descriptor);
    RunFunction Run = emitRun(Context.Host, K, Context.Opts, Members);
    Code.Run = Run.Entry;
    Code.VectorLength = Run.Lanes;
    if (Run.Wider.Data)
      Images.push_back({"cpu", Run.Wider});
    if (Image Lean = emitLean(Context.Host, K, Context.Opts, Members);
        Lean.Data)
      Images.push_back({"cpu-lean", Lean});
    if (Image Folded = WasAskedFor && MayWait
                           ? emitFolded(Context.Host, K, Context.Opts)
                           : Image();
        Folded.Data)
      Images.push_back({SLUICE_FOLDED_IMAGE, Folded});
    if (Run.Sums.Data)
      Images.push_back({SLUICE_SUMS_IMAGE, Run.Sums});
  }
  attachCode(Descriptor, Code, Images);
  return true;
}

/// The schedules of a target. Refused hears of what has none, and why.
static std::vector<Schedule>
planRegion(const TargetContext &Context, const stream::Module &M,
           const Target &T, function_ref<void(const Twine &, Error)> Refused) {
  auto Machines = T.Describe(Context, M);
  if (!Machines) {
    Refused(T.Name, Machines.takeError());
    return {};
  }
  std::vector<Schedule> All;
  for (const schedule::Description &On : *Machines) {
    auto Chosen = chooseSchedules(M, On, Context.Where);
    if (Chosen) {
      append_range(All, *Chosen);
    } else if (T.HasAlternatives) {
      Refused(T.Name + (On.Name == T.Name ? " in work-groups" : " on an FPGA"),
              Chosen.takeError());
    } else {
      Refused(T.Name, Chosen.takeError());
      return {};
    }
  }
  return All;
}

/// Without fused code, the runtime still cascades the nests in skewed tiles.
static void remarkOn(const TargetContext &Context, const CallInst &Begin,
                     const stream::Module &M, StringRef Printed,
                     ArrayRef<NamedImage> Images, size_t NumTargets) {
  const stream::Region &R = M.Regions.front();
  auto Nests = map_range(R.Calls, [&](const stream::Call &C) -> StringRef {
    return M.Kernels[C.Kernel].Name;
  });
  bool IsInterrupted = Begin.hasFnAttr(InterruptedAttribute);
  std::string Text = (Images.empty()  ? "region runs "
                      : IsInterrupted ? "region has fused code for "
                                      : "region fuses ") +
                     join(Nests, ", ");
  if (Images.empty())
    Text += " without fused code";
  else if (Images.size() < NumTargets)
    Text += " (only for " + join(make_first_range(Images), ", ") + ")";
  if (IsInterrupted)
    Text += "; -Rpass-missed=sluice says where its launches stop waiting";
  else if (!Begin.hasFnAttr(CascadesAttribute))
    Text += "; the link decides how long its launches may wait";
  else if (R.Repeats && none_of(M.Kernels, [](const stream::Kernel &K) {
             return !K.Accumulators.empty() || K.SafeWidth == 1;
           }))
    Text += Context.Opts.Unroll
                ? ", and cascades up to " + utostr(Context.Opts.Unroll) +
                      " steps deep"
                : ", and cascades as deep as the caches allow";
  journal::report(Context.remark("Fused") << Text, Printed);
}

static bool generateRegion(const TargetContext &Context, const CallInst &Begin,
                           GlobalVariable &Descriptor,
                           ArrayRef<Target> Targets) {
  StringRef Text = pendingRegionText(Descriptor);
  std::optional<stream::Module> Parsed = open(Context, Text);
  if (!Parsed || Parsed->Regions.size() != 1)
    return false;
  save(Context, Parsed->Regions.front().Name, Text);
  SmallVector<NamedImage> Images;
  auto Refused = [&](const Twine &Who, Error E) {
    emitMissed(OffloadPassName, Context.Parent, "no fused code for " + Who,
               takeRefusal(std::move(E)));
  };
  for (const Target &T : Targets) {
    std::vector<Schedule> Schedules = planRegion(Context, *Parsed, T, Refused);
    if (Schedules.empty())
      continue;
    if (Expected<Image> Made = T.EmitRegion(Context, *Parsed, Schedules))
      Images.push_back({T.Name, *Made});
    else
      Refused(T.Name, Made.takeError());
  }
  remarkOn(Context, Begin, *Parsed, Text, Images, Targets.size());
  attachImages(Descriptor, Images);
  return true;
}

bool sluice::generateCode(Module &M, const Options &Opts,
                          ArrayRef<Target> Targets, bool LinkDefers) {
  bool Changed = false;
  for (RuntimeFunction Which :
       {RuntimeFunction::Launch, RuntimeFunction::RegionBegin})
    for (CallInst *Call : callsTo(M, Which))
      for (auto *Descriptor = dyn_cast<GlobalVariable>(Call->getArgOperand(0));
           Descriptor; Descriptor = Which == RuntimeFunction::Launch
                                        ? nullptr
                                        : alternativeOf(*Descriptor)) {
        TargetContext Context = {M, Opts, *Call->getFunction(),
                                 Call->getDebugLoc()};
        Changed |= Which == RuntimeFunction::Launch
                       ? generateKernel(Context, LinkDefers || mayWait(*Call),
                                        *Descriptor, Targets)
                       : generateRegion(Context, *Call, *Descriptor, Targets);
      }
  return Changed;
}

void sluice::listSchedules(Module &M, const Options &Opts,
                           ArrayRef<Target> Targets, raw_ostream &OS) {
  for (CallInst *Call : callsTo(M, RuntimeFunction::RegionBegin)) {
    TargetContext Context = {M, Opts, *Call->getFunction(),
                             Call->getDebugLoc()};
    auto *Descriptor = dyn_cast<GlobalVariable>(Call->getArgOperand(0));
    std::optional<stream::Module> Parsed =
        open(Context, Descriptor ? pendingRegionText(*Descriptor) : "");
    bool IsKnown = Parsed && Parsed->Regions.size() == 1;
    OS << "region " << (IsKnown ? "@" + Parsed->Regions[0].Name + " " : "")
       << "in " << Context.Parent.getName() << '\n';
    for (const std::string &Name : Opts.Targets) {
      OS << "target " << Name << '\n';
      const auto *T =
          find_if(Targets, [&](const Target &T) { return T.Name == Name; });
      const char *WhyNone =
          T == Targets.end() ? "it runs each nest alone"
          : IsKnown          ? "-sluice-unroll or -sluice-vector-length is 1"
                    : "no step was predicted, or the code is already generated";
      auto Refused = [&](const Twine &Who, Error E) {
        OS << "no schedule for " << Who << ": " << toString(std::move(E))
           << '\n';
        WhyNone = nullptr;
      };
      if (IsKnown && T != Targets.end())
        for (const Schedule &S : planRegion(Context, *Parsed, *T, Refused)) {
          OS << printSchedule(S);
          WhyNone = nullptr;
        }
      if (WhyNone)
        OS << "no schedule for " << Name << ": " << WhyNone << '\n';
    }
  }
}
