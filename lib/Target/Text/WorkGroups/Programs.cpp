// Names and prints the programs of a kernel and of a region.

#include "Function.h"
#include "FusedCode.h"
#include "sluice/Stream/Text.h"
#include "sluice/Support/Diagnostics.h"
#include "sluice/Support/Journal.h"
#include "sluice/Support/Reasons/Target.def"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::emit;

Error emit::checkCalls(const TargetContext &Context, const stream::Kernel &K) {
  for (const stream::Node &N : K.Nodes)
    if (N.Opcode == stream::Op::Call && !Context.Opts.DeviceMath)
      return refuse(Reason::RoundsDifferently, Context.locate(N), {N.Callee});
  return Error::success();
}

Expected<Program> emit::printKernel(Dialect D, const TargetContext &Context,
                                    const stream::Kernel &K) {
  if (Error E = checkCalls(Context, K))
    return std::move(E);
  Program Into = {gpu::symbolFor(K.Name, stream::printModule({{K}, {}}))};
  Into.Plan = buildKernel(*textBuilder(D, Into), K);
  return Into;
}

Expected<std::vector<schedule::Description>>
emit::describe(Dialect D, const TargetContext &Context,
               const stream::Module &M) {
  for (const stream::Kernel &K : M.Kernels)
    if (Error E = checkCalls(Context, K))
      return std::move(E);
  return std::vector{schedule::describeWorkGroups(
      D == Dialect::SYCL ? "sycl" : "opencl", Context.Opts)};
}

std::vector<Program> emit::printRegion(Dialect D, const TargetContext &Context,
                                       const stream::Module &M,
                                       const schedule::Schedule &S) {
  journal::report(Context.remark("WorkGroupCascade")
                      << "on " << ore::NV("Target", S.Machine) << ", "
                      << ore::NV("Depth", S.Depth)
                      << " steps cascade in tiles of "
                      << ore::NV("Rows", S.Size.Groups * S.Size.Rows) << " by "
                      << ore::NV("Cells", S.Size.Lanes) << " cells",
                  printSchedule(S));
  std::string Name = formatv("{0}_x{1}", S.P.Region.Name, S.Depth);
  std::vector<Program> Programs = {
      {gpu::symbolFor(Name, stream::printModule(M))}, {"sluice_copy_box"}};
  printFusedCode(D, Programs.front(), S);
  buildCopyBox(*textBuilder(D, Programs.back()));
  return Programs;
}
