#include "sluice/Target/SPD/Targets.h"
#include "sluice/Stream/NodeBuilder.h"
#include "sluice/Stream/Text.h"
#include "sluice/Support/Diagnostics.h"
#include "sluice/Support/Journal.h"
#include "sluice/Support/Reasons/Hardware.def"
#include "sluice/Support/Reasons/Target.def"
#include "sluice/Target/SPD/Explore.h"
#include "sluice/Verilog/CoreModel.h"
#include "sluice/Verilog/Model.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"

using namespace sluice;
using namespace sluice::spd;
using llvm::Error;
using llvm::Expected;

namespace {
enum class Files { SPD, SPDAndVerilog, SPDAndCore };
} // namespace

static Expected<Device> deviceOf(const TargetContext &Context) {
  Expected<Device> On = findDevice(Context.Opts.FPGA);
  if (!On)
    return refuse(Reason::BadFPGA, Context.Where, {toString(On.takeError())});
  return On;
}

/// The design of the size that suits the device best.
static Expected<std::vector<schedule::Description>>
describeBest(const TargetContext &Context, const stream::Module &M) {
  Expected<Device> On = deviceOf(Context);
  if (!On)
    return On.takeError();
  const Options &Opts = Context.Opts;
  DesignSize S{Opts.VectorLength, M.Regions.empty() ? 1 : Opts.Unroll,
               Opts.Pitch.empty() ? 0 : Opts.Pitch[0],
               Opts.Pitch.size() < 2 ? 0 : Opts.Pitch[1]};
  if (!S.Lanes || !S.Steps) {
    Expected<Exploration> Tried =
        explore(M, *On, {S, Opts.Pitch.empty()}, {}, Context.Where);
    if (!Tried)
      return Tried.takeError();
    S = Tried->Candidates[Tried->Best];
  }
  return std::vector{describe(S)};
}

static Error writeFiles(const TargetContext &Context, const stream::Module &M,
                        const Generated &Design, llvm::ArrayRef<Source> More) {
  for (const Source &Module : Design.Modules)
    if (Error E = emitFile(Context, Module.Name, ".spd", Module.Text))
      return E;
  for (const Source &File : More)
    if (Error E = emitFile(Context, File.Name, "", File.Text))
      return E;
  // What `sluice-spd explore` makes other shapes from.
  return emitFile(Context, Design.Host.Top, ".stream", stream::printModule(M));
}

static void remarkOn(const TargetContext &Context, const stream::Module &M,
                     const schedule::Schedule &Plan, const Generated &Design,
                     const Netlist &Net, const Device &On) {
  auto Remark = [&](const char *Subject, ReasonId Why,
                    llvm::ArrayRef<std::string> Arguments) {
    emitMissed(OffloadPassName, Context.Parent, Subject,
               Refusal(Why, Context.Where, Arguments));
  };
  if (const auto &Ends = Plan.P.EndsCascade)
    Remark("hardware cascade cut short", Reason::CannotFuse,
           {Ends->Location, Ends->Why});
  Timing Times(Net);
  if (Times.Interval > 1)
    Remark("hardware design is slow", Reason::HardwareRecurrence,
           {std::to_string(Times.Interval)});
  Resources Needs = estimateResources(Net, Times, On.Kind);
  if (!Needs.fitsIn(On.Budget))
    Remark("hardware design only for simulation", Reason::TooLargeForFPGA,
           {std::to_string(Needs.DSPs), std::to_string(Needs.RamBlocks),
            std::to_string(Needs.LUTs), On.Name});
  if (!M.Regions.empty())
    return journal::report(Context.remark("SPDDesign")
                               << "in SPD, a design has depth "
                               << llvm::ore::NV("Depth", Plan.Depth)
                               << " and vector length "
                               << llvm::ore::NV("Lanes", Plan.Tile.Lanes),
                           printSchedule(Plan));
  for (auto [R, P] : llvm::zip(Design.Host.Inputs, Net.Inputs)) {
    if (R.What != Role::Table)
      continue;
    const stream::Table &T = M.Kernels.front().Tables[R.Index];
    uint64_t SizeInBytes = uint64_t(T.End) - T.First;
    if (!SizeInBytes || SizeInBytes > uint64_t(P.Entries) * R.StepInBytes)
      Remark("loop may run on the host", Reason::TableMayNotFit,
             {stream::sourceName(T.Name), std::to_string(P.Entries)});
  }
}

template <Files Kind>
static Expected<Image> emitModule(const TargetContext &Context,
                                  const stream::Module &M,
                                  llvm::ArrayRef<schedule::Schedule> Only) {
  Expected<Device> On = deviceOf(Context);
  if (!On)
    return On.takeError();
  Generated Design = emit(M, Only[0], domainsIn(Context.Host));
  Expected<Netlist> Net = Design.elaborate(Context.Where);
  if (!Net)
    return Net.takeError();
  std::string Why;
  std::optional<verilog::Core> Core;
  if (Kind == Files::SPDAndCore &&
      !(Core = verilog::planCore(*Net, Design.Host, Why)))
    return refuse(Reason::DesignRejected, Context.Where, {Why});
  if (!Context.Opts.EmitDir.empty()) {
    std::vector<Source> More;
    if (Kind != Files::SPD)
      More = Core ? verilog::packageCore(*Core) : verilog::generate(*Net);
    verilog::fitProducts(More, multiplierOf(On->Kind));
    if (Error E = writeFiles(Context, M, Design, More))
      return std::move(E);
  }
  remarkOn(Context, M, Only[0], Design, *Net, *On);
  if (Kind == Files::SPD)
    return embedBytes(Context.Host, Design.text());
  std::optional<std::string> Library =
      Core ? verilog::buildCoreLibrary(*Core, Why)
           : verilog::buildLibrary(*Net, Why);
  if (!Library)
    return refuse(Reason::NoModel, Context.Where,
                  {Why.substr(0, Why.find('\n'))});
  return embedBytes(Context.Host, Design.text() + '\0' + *Library);
}

template <Files Kind>
static Expected<Image> emitKernel(const TargetContext &Context,
                                  const stream::Kernel &K) {
  if (Error E = checkKernel(K, Context.Where, [&](const stream::Node &N) {
        return Context.locate(N);
      }))
    return std::move(E);
  stream::Module M = {{K}, {}};
  auto Best = describeBest(Context, M);
  if (!Best)
    return Best.takeError();
  auto Only = schedule::chooseSchedules(M, Best->front(), Context.Where);
  if (!Only)
    return Only.takeError();
  return emitModule<Kind>(Context, M, *Only);
}

const Target sluice::SPDTarget = {"spd", emitKernel<Files::SPD>, describeBest,
                                  emitModule<Files::SPD>,
                                  /*TakesHostStatements=*/false};
const Target sluice::RTLTarget = {"rtl", emitKernel<Files::SPDAndVerilog>,
                                  describeBest,
                                  emitModule<Files::SPDAndVerilog>,
                                  /*TakesHostStatements=*/false};
const Target sluice::AXITarget = {"axi", emitKernel<Files::SPDAndCore>,
                                  describeBest, emitModule<Files::SPDAndCore>,
                                  /*TakesHostStatements=*/false};
