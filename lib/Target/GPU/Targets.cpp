// Makes an image: the same programs for each architecture that is asked for.

#include "sluice/Target/GPU/Targets.h"
#include "FusedCode.h"
#include "Math.h"
#include "sluice/Stream/Text.h"
#include "sluice/Support/Diagnostics.h"
#include "sluice/Support/Journal.h"
#include "sluice/Support/Reasons/Target.def"
#include "sluice/Target/Device/Merging.h"
#include "llvm/IR/Module.h"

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

  std::string bytes() const { return Packed.bytes(); }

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

using ProgramAdder =
    function_ref<Error(const Machine &, LLVMContext &, ImageWriter &)>;

static Expected<std::string> writeImage(Family Kind,
                                        const TargetContext &Context,
                                        ProgramAdder AddPrograms) {
  ImageWriter Writer(Context);
  for (const std::string &Name : architecturesOf(Kind, Context.Opts)) {
    Expected<Machine> Target = Machine::create(Kind, Name, Context.Where);
    if (!Target)
      return Target.takeError();
    LLVMContext C;
    if (Error E = AddPrograms(*Target, C, Writer))
      return std::move(E);
  }
  return Writer.bytes();
}

static Expected<Image> emitImage(Family Kind, const TargetContext &Context,
                                 ProgramAdder AddPrograms) {
  Expected<std::string> Bytes = writeImage(Kind, Context, AddPrograms);
  if (!Bytes)
    return Bytes.takeError();
  return embedBytes(Context.Host, *Bytes);
}

/// The image of the merger, of which a module has one.
static Expected<Constant *> mergerOf(Family Kind,
                                     const TargetContext &Context) {
  const std::string Name =
      "sluice.merger." + join(architecturesOf(Kind, Context.Opts), ".");
  if (GlobalVariable *Made = Context.Host.getNamedGlobal(Name))
    return Made;
  Expected<Image> Made = emitImage(
      Kind, Context, [](const Machine &Target, LLVMContext &C, ImageWriter &W) {
        Program P(Target, C, "sluice_merged");
        buildMerger(*irBuilder(P));
        return W.add(P);
      });
  if (!Made)
    return Made.takeError();
  Made->Data->setName(Name);
  return Made->Data;
}

/// Embeds an image, with its assignments and the trailer.
static Image embedMerging(Module &Host, std::string Bytes,
                          ArrayRef<Assignment> Assignments, Constant *Merger) {
  memcpy(Bytes.data() + offsetof(ImageHeader, Version), &MergingImageVersion,
         sizeof MergingImageVersion);
  Bytes += bytesOfArray(Assignments);
  Bytes += bytesOfArray<uint64_t>(Assignments.size());
  Constant *Data = ConstantStruct::getAnon(
      {ConstantDataArray::getString(Host.getContext(), Bytes, false), Merger});
  auto *Global =
      new GlobalVariable(Host, Data->getType(), true,
                         GlobalValue::PrivateLinkage, Data, "sluice.image");
  Global->setAlignment(Align(16));
  return {Global, Bytes.size() + sizeof MergingTrailer::Merger};
}

template <Family Kind>
static Expected<Image> emitKernelImage(const TargetContext &Context,
                                       const stream::Kernel &K) {
  if (Error E = checkCalls(Context, K))
    return std::move(E);
  std::string Symbol = symbolFor(K.Name, stream::printModule({{K}, {}}));
  Expected<std::string> Bytes =
      writeImage(Kind, Context,
                 [&](const Machine &Target, LLVMContext &C, ImageWriter &W) {
                   Program P(Target, C, Symbol);
                   P.Plan = buildKernel(*irBuilder(P), K);
                   return W.add(P);
                 });
  if (!Bytes)
    return Bytes.takeError();
  const std::vector<Assignment> Assignments = device::assignmentsOf(K);
  if (Assignments.empty())
    return embedBytes(Context.Host, *Bytes);
  Expected<Constant *> Merger = mergerOf(Kind, Context);
  if (!Merger)
    return Merger.takeError();
  return embedMerging(Context.Host, std::move(*Bytes), Assignments, *Merger);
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
