// The target opencl. An image has code for devices with channels and for those
// without, and the back end takes what suits its device.

#include "sluice/Emit/FPGA.h"
#include "sluice/Emit/OpenCL.h"
#include "sluice/Emit/WorkGroups.h"
#include "sluice/Support/Diagnostics.h"

using namespace llvm;
using namespace sluice;
using emit::Dialect;

static Error addWorkGroups(const TargetContext &Context,
                           Expected<std::vector<emit::Program>> Programs,
                           gpu::ImageBuilder &Into) {
  if (!Programs)
    return Programs.takeError();
  for (const emit::Program &P : *Programs) {
    std::string Source = (preludeOf(Dialect::OpenCL) + P.Source).str();
    Into.add(P.Entries, Source, P.Plan);
    if (Error E = emitFile(Context, P.Name, ".cl", Source))
      return E;
  }
  return Error::success();
}

static Expected<Image> emitKernel(const TargetContext &Context,
                                  const stream::Kernel &K) {
  Expected<emit::Program> P = printKernel(Dialect::OpenCL, Context, K);
  if (!P)
    return P.takeError();
  gpu::ImageBuilder Packed;
  if (Error E = addWorkGroups(Context, std::vector{std::move(*P)}, Packed))
    return std::move(E);
  if (Error E = fpga::addNest(Context, K, Packed))
    return std::move(E);
  return embedBytes(Context.Host, Packed.bytes());
}

/// Either form of cascade may be refused without the other.
static Expected<Image> emitRegion(const TargetContext &Context,
                                  const stream::Module &M) {
  for (const stream::Kernel &K : M.Kernels)
    if (Error E = emit::checkCalls(Context, K))
      return std::move(E);
  auto Note = [&](StringRef Where, Error E) {
    if (E)
      emitMissed(OffloadPassName, Context.Parent,
                 "no fused pipeline for opencl " + Where,
                 takeRefusal(std::move(E)));
  };
  gpu::ImageBuilder Packed;
  Note("on an FPGA", fpga::addChain(Context, M, Packed));
  Note(
      "in work-groups",
      addWorkGroups(Context, printRegion(Dialect::OpenCL, Context, M), Packed));
  return Packed.empty() ? Image() : embedBytes(Context.Host, Packed.bytes());
}

const Target sluice::OpenCLTarget = {"opencl", emitKernel, emitRegion};
