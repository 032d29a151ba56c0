// Chooses the form of each kernel, and names the programs.

#include "Kernels.h"
#include "Tiles.h"
#include "sluice/Stream/Text.h"
#include "sluice/Support/Diagnostics.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Module.h"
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
  std::vector<gpu::TablePlan> Tables = gpu::planTables(K);
  Into.Plan = gpu::bytesOfArray<gpu::TablePlan>(Tables).str();
  bool Independent = K.Rank && !K.Ordered;
  auto Folds = [](const stream::Accumulator &A) { return A.Fold.has_value(); };
  if (Independent && K.Accumulators.empty())
    printGrid(D, Into, K);
  else if (Independent && all_of(K.Accumulators, Folds))
    printTreeFold(D, Into, K);
  else if (!Independent || !printOrderedFold(D, Into, K))
    printInOrder(D, Into, K, Tables);
  return Into;
}

static void remarkOn(const TargetContext &Context, const Tiling &T,
                     StringRef Target) {
  Context.Host.getContext().diagnose(
      OptimizationRemark("sluice-offload", "WorkGroupCascade", Context.Where,
                         &Context.Parent.front())
      << "on " << ore::NV("Target", Target) << " "
      << ore::NV("Devices", T.Shape.For == gpu::Processors ? "CPUs" : "GPUs")
      << ", " << ore::NV("Depth", T.P.Asked.Depth)
      << " steps cascade in tiles of " << ore::NV("Rows", T.Shape.Height)
      << " by " << ore::NV("Cells", T.Shape.Width) << " cells");
}

Expected<std::vector<Program>> emit::printRegion(Dialect D,
                                                 const TargetContext &Context,
                                                 const stream::Module &M) {
  for (const stream::Kernel &K : M.Kernels)
    if (Error E = checkCalls(Context, K))
      return std::move(E);
  StringRef Target = D == Dialect::SYCL ? "sycl" : "opencl";
  Expected<std::vector<Tiling>> Tilings = chooseTilings(Context, M, Target);
  if (!Tilings)
    return Tilings.takeError();
  std::vector<Program> Programs;
  for (const Tiling &T : *Tilings) {
    remarkOn(Context, T, Target);
    std::string Name =
        formatv("{0}_x{1}_{2}", M.Regions.front().Name, T.P.Asked.Depth,
                T.Shape.For == gpu::Processors ? "cpu" : "gpu");
    Programs.push_back({gpu::symbolFor(Name, stream::printModule(M))});
    printCascade(D, Programs.back(), T, M);
  }
  Programs.push_back({"sluice_copy_box"});
  printCopyBox(D, Programs.back());
  return Programs;
}
