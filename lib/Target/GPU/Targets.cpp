// Makes an image: the same programs for each architecture that is asked for.

#include "sluice/Target/GPU/Targets.h"
#include "FusedCode.h"
#include "Math.h"
#include "sluice/Stream/Text.h"
#include "sluice/Support/Diagnostics.h"
#include "sluice/Support/Journal.h"
#include "sluice/Support/Reasons/Target.def"

using namespace llvm;
using namespace sluice;
using namespace sluice::gpu;
using schedule::Description;
using schedule::Schedule;

namespace {
class ImageWriter {
public:
  explicit ImageWriter(const TargetContext &Context) : Context(Context) {}

  /// Compiles P, and writes its files under -sluice-emit-dir.
  Error add(Program &P) {
    if (Error E = P.Target.optimize(*P.IR))
      return E;
    std::string Name = (P.IR->getName() + "." + P.Target.name()).str(), Text;
    if (!Context.Opts.EmitDir.empty())
      raw_string_ostream(Text) << *P.IR;
    if (Error E = emitFile(Context, Name, ".ll", Text))
      return E;
    Expected<std::string> Code = P.Target.compile(*P.IR);
    if (!Code)
      return Code.takeError();
    Packed.add(P.Entries, P.Target.withMachineCode(*Code), P.Plan);
    return emitFile(Context, Name, P.Target.extension(), *Code);
  }

  Image finish() { return embedBytes(Context.Host, Packed.bytes()); }

private:
  const TargetContext &Context;
  ImageBuilder Packed;
};
} // namespace

static Error checkCalls(const TargetContext &Context, const stream::Kernel &K) {
  for (const stream::Node &N : K.Nodes) {
    if (N.Opcode != stream::Op::Call)
      continue;
    if (!hasMathFunction(N.Callee))
      return refuse(Reason::NotOnGPU, Context.locate(N), {N.Callee});
    if (!Context.Opts.DeviceMath)
      return refuse(Reason::RoundsDifferently, Context.locate(N), {N.Callee});
  }
  return Error::success();
}

static ArrayRef<std::string> architecturesOf(Family Kind, const Options &Opts) {
  return Kind == Family::NVPTX ? Opts.CUDAArchitectures : Opts.HSAArchitectures;
}

static Expected<Image>
emitImage(Family Kind, const TargetContext &Context,
          function_ref<Error(const Machine &, LLVMContext &, ImageWriter &)>
              AddPrograms) {
  ImageWriter Writer(Context);
  for (const std::string &Name : architecturesOf(Kind, Context.Opts)) {
    Expected<Machine> Target = Machine::create(Kind, Name, Context.Where);
    if (!Target)
      return Target.takeError();
    LLVMContext C;
    if (Error E = AddPrograms(*Target, C, Writer))
      return std::move(E);
  }
  return Writer.finish();
}

template <Family Kind>
static Expected<Image> emitKernelImage(const TargetContext &Context,
                                       const stream::Kernel &K) {
  if (Error E = checkCalls(Context, K))
    return std::move(E);
  std::string Symbol = symbolFor(K.Name, stream::printModule({{K}, {}}));
  return emitImage(Kind, Context,
                   [&](const Machine &Target, LLVMContext &C, ImageWriter &W) {
                     Program P(Target, C, Symbol);
                     P.Plan = buildKernel(*irBuilder(P), K);
                     return W.add(P);
                   });
}

template <Family Kind>
static Expected<std::vector<Description>> describe(const TargetContext &Context,
                                                   const stream::Module &M) {
  for (const stream::Kernel &K : M.Kernels)
    if (Error E = checkCalls(Context, K))
      return std::move(E);
  std::vector<Description> All;
  for (const std::string &Name : architecturesOf(Kind, Context.Opts)) {
    Expected<Machine> Target = Machine::create(Kind, Name, Context.Where);
    if (!Target)
      return Target.takeError();
    All.push_back(schedule::describeWarps(Name, Target->lanes(), Context.Opts));
  }
  return All;
}

static void remarkOn(const TargetContext &Context, const Schedule &S) {
  journal::report(
      Context.remark("GPUCascade")
          << "on " << ore::NV("Architecture", S.Machine) << ", "
          << ore::NV("Depth", S.Depth) << " steps cascade in tiles of "
          << ore::NV("Rows", S.hasRows() ? S.Tile.Pitch[1] : 1) << " by "
          << ore::NV("Cells", S.Tile.Pitch[2]) << " cells",
      printSchedule(S));
}

template <Family Kind>
static Expected<Image> emitRegionImage(const TargetContext &Context,
                                       const stream::Module &M,
                                       ArrayRef<Schedule> Schedules) {
  std::string Text = stream::printModule(M);
  return emitImage(
      Kind, Context,
      [&](const Machine &Target, LLVMContext &C, ImageWriter &W) -> Error {
        auto Own = make_filter_range(Schedules, [&](const Schedule &S) {
          return S.Machine == Target.name();
        });
        remarkOn(Context, *Own.begin());
        // Programs of their own, so that the driver compiles only those used.
        for (const Schedule &S : Own) {
          std::string Name = formatv("{0}_x{1}", S.P.Region.Name, S.Depth);
          Program P(Target, C,
                    symbolFor(Name, Text + Twine(Context.Opts.VectorLength)));
          emitFusedCode(P, S);
          if (Error E = W.add(P))
            return E;
        }
        Program P(Target, C, "sluice_box");
        buildCopyBox(*irBuilder(P));
        return W.add(P);
      });
}

const sluice::Target sluice::CUDATarget = {
    "cuda", emitKernelImage<Family::NVPTX>, describe<Family::NVPTX>,
    emitRegionImage<Family::NVPTX>};
const sluice::Target sluice::HSATarget = {
    "hsa", emitKernelImage<Family::AMDGPU>, describe<Family::AMDGPU>,
    emitRegionImage<Family::AMDGPU>};
