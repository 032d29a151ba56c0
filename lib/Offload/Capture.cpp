// Capture, in order: take the markers, extract every nest while the module is
// still as the front end left it, frame the regions, put in the stubs, and
// predict each region's step.
//
//   nest   ->   if (!stub(inputs)) { sluice_sync(); nest }

#include "CascadeEnds.h"
#include "Descriptors.h"
#include "Harmless.h"
#include "HostCheck.h"
#include "ImpliedRegions.h"
#include "OwnedBlocks.h"
#include "Predict.h"
#include "Regions.h"
#include "Variants.h"
#include "sluice/Extract/Directives.h"
#include "sluice/Extract/Fortran.h"
#include "sluice/Extract/Members.h"
#include "sluice/Extract/Postpone.h"
#include "sluice/Extract/Teams.h"
#include "sluice/Extract/Translate.h"
#include "sluice/Offload/Offload.h"
#include "sluice/Stream/NodeBuilder.h"
#include "sluice/Stream/Text.h"
#include "sluice/Support/Domains.h"
#include "sluice/Support/Journal.h"
#include "sluice/Support/Reasons/Directive.def"
#include "sluice/Support/Reasons/Nest.def"
#include "sluice/Support/Reasons/Offload.def"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"
#include <deque>
#include <set>

using namespace llvm;
using namespace sluice;

namespace {
struct CapturedNest {
  const MarkedCode *Code;
  /// Tried in turn. None if the nest is refused.
  std::vector<Nest> Variants;
  std::optional<Refusal> WhyRefused;
  /// The link may yet take it, so there has been no warning.
  bool AwaitsLink = false;
};

class Capturer {
public:
  Capturer(Module &M, const Options &Opts, const TargetLibraryInfo *Library,
           raw_ostream *Listing, bool LinkFollows)
      : M(M), Opts(Opts), Library(Library), Listing(Listing),
        LinkFollows(LinkFollows) {}
  void run(ArrayRef<MarkedCode> Marked);
  /// For the regions that launch only what run() has captured in a link.
  void predictAtLink();
  /// Returns whether it looked for any.
  bool addImpliedRegionsAtLink();

private:
  bool mayHoldRegion(const Function &F) const {
    return !errorToBool(Hosts.check(F, {}));
  }
  bool liesInNest(const MarkedCode &Code) const;
  CallInst *bracket(const MarkedCode &Region);
  void extract(const MarkedCode &Code);
  void report(const MarkedCode &Code, const NestKernel &Extracted);
  void install(CapturedNest &Captured);
  void predict(const MarkedCode &Code, CallInst &Begin,
               const Launchers &Launches);
  void describe(const MarkedCode &Code, GlobalVariable &Descriptor,
                Prediction &Found);
  std::string uniqueName(StringRef Location);
  void list();

  Module &M;
  const Options &Opts;
  const TargetLibraryInfo *Library;
  raw_ostream *Listing;
  bool LinkFollows;
  HostCheck Hosts{M};
  std::deque<CapturedNest> Nests;
  KernelTable Kernels;
  StringSet<> Names;
  /// Every kernel and region, for the listing.
  stream::Module All;
};
} // namespace

static bool encloses(const MarkedCode &Outer, const MarkedCode &Inner) {
  return Outer.Blocks.contains(Inner.Before);
}

/// Extraction takes what a nest leaves behind from memory.
static void demoteLiveOuts(const MarkedCode &Code) {
  SmallVector<Instruction *> LiveOuts;
  for (BasicBlock *BB : Code.Blocks)
    for (Instruction &I : *BB)
      if (!I.getType()->isTokenTy() && any_of(I.users(), [&](User *U) {
            return !Code.Blocks.contains(cast<Instruction>(U)->getParent());
          }))
        LiveOuts.push_back(&I);
  for (Instruction *I : LiveOuts)
    DemoteRegToStack(*I);
}

static void remark(const MarkedCode &Code, StringRef Name, const Twine &Text,
                   const stream::Module *Figure = nullptr) {
  bool IsDrawn = Figure && journal::isOpen(*Code.parent().getParent());
  journal::report(
      OptimizationRemark(OffloadPassName, Name, Code.Where, Code.Before)
          << Text.str(),
      IsDrawn ? printModule(*Figure) : "");
}

std::string Capturer::uniqueName(StringRef Location) {
  auto [File, Line] = Location.rsplit(':');
  std::string Name =
      streamName(sys::path::stem(File), "file") + "_" + streamName(Line, "0");
  replace(Name, '.', '_');
  return stream::uniqueName(Name, Names);
}

void Capturer::report(const MarkedCode &Code, const NestKernel &Extracted) {
  const stream::Kernel &K = Extracted.Kernel;
  if (Extracted.WhyGeneral)
    emitMissed(OffloadPassName, Code.parent(), "nest keeps its order",
               *Extracted.WhyGeneral);
  std::string Text =
      formatv("nest offloaded as the {0} kernel '{1}' of rank {2}",
              K.isStreamKernel() ? "stream" : "general", K.Name, K.Rank);
  SetVector<std::string, std::vector<std::string>, std::set<std::string>>
      Arrays;
  for (const stream::Stream &S : K.Streams)
    Arrays.insert(stream::sourceName(S.Name));
  if (!Arrays.empty())
    Text += ", on " + join(Arrays, ", ");
  if (Extracted.IsInterchanged)
    Text += "; its loops are interchanged to follow its arrays";
  for (const stream::Accumulator &A : K.Accumulators)
    Text +=
        "; '" + stream::sourceName(A.Name) +
        (A.Fold ? "' is reduced in parallel" : "' is carried in source order");
  stream::Module Alone{{K}};
  remark(Code, "Offloaded", Text, &Alone);
}

void Capturer::extract(const MarkedCode &Code) {
  CapturedNest &Captured = Nests.emplace_back(CapturedNest{&Code});
  demoteLiveOuts(Code);
  auto Variants = [&]() -> Expected<std::vector<Nest>> {
    if (Error E = checkSerialForm(Code))
      return std::move(E);
    return extractVariants(Code, {true, Listing != nullptr, Library});
  }();
  if (!Variants && fortran::hasMarkedPieces(Code)) {
    emitMissed(OffloadPassName, Code.parent(),
               "statement keeps its temporary arrays",
               takeRefusal(Variants.takeError()));
    Nests.pop_back();
    return;
  }
  if (!Variants) {
    Refusal &Why =
        Captured.WhyRefused.emplace(takeRefusal(Variants.takeError()));
    // A local whose address goes to such a call counts as an array.
    Captured.AwaitsLink =
        LinkFollows &&
        is_contained({Reason::UnknownCall, Reason::LocalArray}, Why.Why) &&
        callsOtherFiles(Code);
    if (!Captured.AwaitsLink)
      reportRefusal(Code, Why);
    return;
  }
  Captured.Variants = std::move(*Variants);
  for (Nest &Extracted : Captured.Variants)
    for (NestKernel &Each : Extracted.Kernels)
      Each.Kernel.Name = uniqueName(Code.Location);
  for (const NestKernel &Each : Captured.Variants.front().Kernels)
    report(Code, Each);
}

void Capturer::install(CapturedNest &Captured) {
  const MarkedCode &Code = *Captured.Code;
  if (Captured.AwaitsLink) {
    if (!isShared(Code) && postponeNest(Code))
      return;
    reportRefusal(Code, *Captured.WhyRefused);
  }
  if (Captured.Variants.empty() && isImplied(Code))
    return;
  GlobalVariable *Alone = describeRegion(M, Code.Location, Opts);
  Instruction *ToOriginal = Code.Before->getTerminator();
  IRBuilder<> B(ToOriginal);
  B.SetCurrentDebugLocation(Code.Where);
  if (Captured.Variants.empty()) {
    callRuntime(B, RuntimeFunction::Fallback,
                {Alone, B.CreateGlobalString(
                            "the nest at " + Code.Location + " was refused: " +
                                Captured.WhyRefused->info().Name.str(),
                            "sluice.why")});
    markRefusedLoops(Code);
  }

  for (Nest &Extracted : Captured.Variants) {
    for (NestKernel &Each : Extracted.Kernels) {
      GlobalVariable *Descriptor = describeKernel(
          Each.Kernel, *Alone, /*IsHostStatement=*/false, Each.Positions);
      if (isImplied(Code))
        Descriptor->setMetadata(ImpliedMetadata,
                                MDNode::get(M.getContext(), {}));
      moveDomain(*Each.Launch, *Descriptor, Each.Kernel.Name);
      Descriptor->setMetadata(MembersMetadata,
                              Each.Launch->getMetadata(MembersMetadata));
      Kernels[Descriptor] = &Each.Kernel;
      All.Kernels.push_back(Each.Kernel);
      Each.Launch->setArgOperand(0, Descriptor);
    }
    for (Instruction &I : instructions(*Extracted.Stub))
      if (runtimeCallee(I) == RuntimeFunction::Fallback)
        I.setOperand(0, Alone);
  }
  if (Captured.Variants.empty())
    return;
  if (!isShared(Code))
    return chainStubs(Code, Captured.Variants, *Alone);
  emitMissed(OffloadPassName, Code.parent(), "loop not offloaded in a team",
             takeRefusal(refuse(
                 Reason::TeamIsNeeded, Code.Where,
                 {"no team in this file calls it by name"},
                 "start the team in this file, or give the loop a team of its "
                 "own with 'omp parallel for'")));
  Instruction *InTeam = nullptr;
  chainStubs(requireLoneThread(Code, InTeam), Captured.Variants, *Alone);
  B.SetInsertPoint(InTeam);
  callRuntime(B, RuntimeFunction::Fallback,
              {Alone, B.CreateGlobalString("the loop is shared by a team that "
                                           "its file does not start",
                                           "sluice.why")});
}

void Capturer::predict(const MarkedCode &Code, CallInst &Begin,
                       const Launchers &Launches) {
  std::vector<Prediction> Found = predictSteps(Begin, Launches, Kernels);
  if (Found.empty()) {
    if (any_of(Nests, [](const CapturedNest &N) { return N.AwaitsLink; }))
      remark(Code, "Region",
             "region queues its nests as they are launched; the link may yet "
             "predict its step");
    else if (Launches.contains(*Begin.getFunction()))
      remark(Code, "Fused",
             "region queues its nests as they are launched; its step cannot "
             "be predicted, so it has no fused code");
    else
      remark(Code, "Region",
             "region launches no nest of this file; those of other files "
             "cascade under -flto");
    return;
  }
  auto *Descriptor = cast<GlobalVariable>(Begin.getArgOperand(0));
  for (Prediction &Each : Found) {
    if (&Each != &Found.front()) {
      GlobalVariable *Next = describeRegion(M, Code.Location, Opts);
      setAlternative(*std::exchange(Descriptor, Next), *Next);
    }
    describe(Code, *Descriptor, Each);
  }
}

void Capturer::predictAtLink() {
  Launchers Launches(M);
  for (CallInst *Begin : callsTo(M, RuntimeFunction::RegionBegin)) {
    auto *Descriptor = dyn_cast<GlobalVariable>(Begin->getArgOperand(0));
    MarkedCode Code = {MarkedCode::Region, Begin->getParent()};
    Code.Location = Descriptor ? unpredictedLocation(*Descriptor) : "";
    Code.Where = Begin->getDebugLoc();
    if (!Code.Location.empty() && Launches.contains(*Begin->getFunction()))
      predict(Code, *Begin, Launches);
  }
}

void Capturer::describe(const MarkedCode &Code, GlobalVariable &Descriptor,
                        Prediction &Found) {
  stream::Region &R = Found.Step.Regions.front();
  R.Name = uniqueName(Code.Location);
  R.Location = Code.Location;
  describeStep(Descriptor, Found.Step, Found.Descriptors);

  stream::Region &Listed = All.Regions.emplace_back(R);
  for (stream::Call &C : Listed.Calls)
    C.Kernel = find_if(All.Kernels,
                       [&](const stream::Kernel &K) {
                         return K.Name == Found.Step.Kernels[C.Kernel].Name;
                       }) -
               All.Kernels.begin();
}

void Capturer::list() {
  auto Width = [](unsigned Lanes) {
    return Lanes == stream::UnboundedWidth ? "unbounded"
                                           : std::to_string(Lanes);
  };
  *Listing << printModule(All);
  for (const CapturedNest &Captured : Nests) {
    if (Captured.Variants.empty())
      continue;
    for (const NestKernel &N : Captured.Variants.front().Kernels) {
      *Listing << "\n; kernel @" << N.Kernel.Name << '\n';
      for (StringRef Line : split(StringRef(N.Sets).rtrim(), '\n'))
        *Listing << ';' << Line << '\n';
      *Listing << ";  safe vector width: " << Width(N.Kernel.SafeWidth) << '\n';
      *Listing << ";  transformation: " << N.Transformation << '\n';
    }
  }
  for (const stream::Region &R : All.Regions) {
    unsigned Least = stream::UnboundedWidth;
    for (const stream::Call &C : R.Calls)
      Least = std::min(Least, All.Kernels[C.Kernel].SafeWidth);
    *Listing << "\n; region @" << R.Name
             << "\n;  safe vector width: " << Width(Least) << '\n';
  }
}

/// A directive on an inner loop would only launch single rows, so it counts for
/// nothing even in a nest that is refused.
bool Capturer::liesInNest(const MarkedCode &Code) const {
  return any_of(Nests, [&](const CapturedNest &Outer) {
    return (!Outer.Variants.empty() || isImplied(Code)) &&
           encloses(*Outer.Code, Code);
  });
}

/// The same for a directive in a function that only nests call.
static bool isCalledByNests(const MarkedCode &Code,
                            ArrayRef<MarkedCode> Marked) {
  const Function &F = Code.parent();
  return isImplied(Code) && !F.use_empty() &&
         all_of(F.users(), [&](const User *U) {
           auto *Call = dyn_cast<CallBase>(U);
           return Call && any_of(Marked, [&](const MarkedCode &Outer) {
                    return Outer.Kind == MarkedCode::Nest &&
                           Outer.Blocks.contains(Call->getParent());
                  });
         });
}

CallInst *Capturer::bracket(const MarkedCode &Region) {
  return bracketRegion(Region, *describeRegion(M, Region.Location, Opts));
}

void Capturer::run(ArrayRef<MarkedCode> Marked) {
  MarkedProgram Program;
  SmallVector<const MarkedCode *> &Regions = Program.OwnRegions;
  for (const MarkedCode &Code : Marked) {
    if (Error E = Hosts.check(Code.parent(), Code.Where)) {
      Refusal Why = takeRefusal(std::move(E));
      // The device side of a CUDA or HIP file sees the host's pragmas too.
      if (!M.getTargetTriple().isGPU())
        reportRefusal(Code, Why);
    } else if (liesInNest(Code) || isCalledByNests(Code, Marked)) {
      continue;
    } else if (Code.Kind == MarkedCode::Nest) {
      extract(Code);
      if (!Nests.empty() && Nests.back().Code == &Code &&
          (!Nests.back().Variants.empty() || Nests.back().AwaitsLink))
        Program.Nests.push_back(&Code);
    } else if (none_of(Regions, [&](const MarkedCode *Outer) {
                 return encloses(*Outer, Code);
               })) {
      (isImplied(Code) ? Program.DataRegions : Regions).push_back(&Code);
    }
  }

  std::vector<MarkedCode> Implied = findImpliedRegions(
      Program, [&](const Function &F) { return mayHoldRegion(F); });
  // One of ours may lie inside, and then adds blocks.
  SmallVector<std::pair<const MarkedCode *, CallInst *>> Begins;
  for (const MarkedCode &Code : Implied) {
    Begins.push_back({&Code, bracket(Code)});
    if (LinkFollows)
      Begins.back().second->addFnAttr(
          Attribute::get(M.getContext(), ProvisionalAttribute));
  }
  for (const MarkedCode *Code : Regions)
    Begins.push_back({Code, bracket(*Code)});
  for (CapturedNest &Captured : Nests)
    install(Captured);
  Launchers Launches(M);
  for (const MarkedCode *Code : Regions)
    markSteps(*Code, Launches);
  for (auto [Code, Begin] : Begins)
    predict(*Code, *Begin, Launches);
  if (Listing)
    list();
}

bool Capturer::addImpliedRegionsAtLink() {
  if (!Opts.Directives)
    return false;
  for (const MarkedCode &Code : findImpliedRegionsAtLink(
           M, [&](const Function &F) { return mayHoldRegion(F); })) {
    bracket(Code);
    remark(Code, "Region",
           "the link makes this loop a region, which queues its nests as they "
           "are launched");
  }
  return true;
}

/// A program may count on the optimiser to inline a C `inline` function, and
/// have no external definition of it. A launch would make it too large for
/// that.
static void keepInlining(Function &F) {
  if (!F.hasAvailableExternallyLinkage())
    return;
  for (User *U : F.users())
    if (auto *Call = dyn_cast<CallBase>(U);
        Call && Call->getCalledFunction() == &F && !Call->isNoInline() &&
        !Call->hasFnAttr(Attribute::AlwaysInline) &&
        Call->getFunction()->getFnAttribute("target-features") ==
            F.getFnAttribute("target-features")) {
      Call->addFnAttr(Attribute::AlwaysInline);
      keepInlining(*Call->getFunction());
    }
}

bool sluice::captureOffload(Module &M, const Options &Opts,
                            const TargetLibraryInfo *Library,
                            raw_ostream *Listing, LinkTimeWork Later) {
  std::vector<MarkedCode> Marked = takeMarkers(M);
  SmallSetVector<Function *, 8> Changed;
  auto Parent = [](const MarkedCode &Code) { return &Code.parent(); };
  Changed.insert_range(map_range(Marked, Parent));
  if (!Marked.empty())
    scopeOwnedBlocks(M, *Library, /*KeepsCalls=*/Later == LinkTimeWork::None);
  std::vector<DissolvedTeam> Teams = dissolveTeams(M, Marked);
  Changed.insert_range(map_range(Marked, Parent));
  Capturer(M, Opts, Library, Listing, Later == LinkTimeWork::Full).run(Marked);
  Launchers Launches(M);
  for (const DissolvedTeam &Team : Teams)
    if (!Launches.contains(*Team.Call))
      restoreTeam(Team);
  for (Function *F : Changed) {
    EliminateUnreachableBlocks(*F);
    keepInlining(*F);
  }
  return keepHarmlessFunctions(M, Opts) || !Changed.empty();
}

bool sluice::captureAtLink(Module &M, const Options &Opts,
                           const TargetLibraryInfo *Library) {
  std::vector<MarkedCode> Resumed = resumeNests(M);
  Capturer Capture(M, Opts, Library, nullptr, false);
  if (Resumed.empty())
    return Capture.addImpliedRegionsAtLink();
  Capture.run(Resumed);
  for (const MarkedCode &Code : Resumed)
    finishResumed(Code.parent());
  Capture.addImpliedRegionsAtLink();
  Capture.predictAtLink();
  return true;
}
