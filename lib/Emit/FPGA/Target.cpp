// The target opencl. An image has code for devices with channels and for those
// without, and the back end takes what suits its device.

#include "sluice/Emit/FPGA.h"
#include "sluice/Emit/OpenCL.h"
#include "sluice/Support/Diagnostics.h"

using namespace llvm;
using namespace sluice;

static Error checkCalls(const TargetContext &Context, const stream::Kernel &K) {
  for (const stream::Node &N : K.Nodes)
    if (N.Opcode == stream::Op::Call && !Context.Opts.DeviceMath)
      return refuse(Reason::RoundsDifferently, Context.locate(N), {N.Callee});
  return Error::success();
}

static Expected<Image> emitKernel(const TargetContext &Context,
                                  const stream::Kernel &K) {
  if (Error E = checkCalls(Context, K))
    return std::move(E);
  gpu::ImageBuilder Packed;
  if (Error E = fpga::addNest(Context, K, Packed))
    return std::move(E);
  return embedBytes(Context.Host, Packed.bytes());
}

static Expected<Image> emitRegion(const TargetContext &Context,
                                  const stream::Module &M) {
  for (const stream::Kernel &K : M.Kernels)
    if (Error E = checkCalls(Context, K))
      return std::move(E);
  gpu::ImageBuilder Packed;
  if (Error E = fpga::addChain(Context, M, Packed))
    return std::move(E);
  return embedBytes(Context.Host, Packed.bytes());
}

const Target sluice::OpenCLTarget = {"opencl", emitKernel, emitRegion};
