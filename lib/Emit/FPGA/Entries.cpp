// Turns nests and chains into the entries of an image, and into files.

#include "Chain.h"
#include "KernelWriter.h"
#include "Nest.h"
#include "sluice/Emit/FPGA.h"
#include "sluice/Support/Journal.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::fpga;
using gpu::EntryKind;

namespace {
struct Program {
  StringRef Name;
  EntryKind Kind;
  unsigned NumWords, Lanes;
  std::string Plan;
  StringRef Architecture = ChannelArchitecture, Extension = ".fpga.cl";
};
} // namespace

/// Print gives the source for a symbol. The symbol is a hash of that source, so
/// that a prebuilt binary serves only the code that it was made from.
static Error add(const TargetContext &Context, gpu::ImageBuilder &Into,
                 const Program &P, function_ref<std::string(StringRef)> Print) {
  std::string Symbol = gpu::symbolFor(P.Name, prelude() + Print("sluice_0"));
  // One binary is made from many files, and two may hold the same kernel.
  std::string Source =
      formatv("{0}\n#ifndef {1}_seen\n#define {1}_seen\n{2}#endif\n", prelude(),
              Symbol, Print(Symbol));
  gpu::Entry E = {{}, {}, P.Kind, 1, 0, P.NumWords, P.Lanes};
  copy(P.Architecture, E.Architecture);
  copy(Symbol, E.Name);
  Into.add(E, Source, P.Plan);
  return emitFile(Context, P.Name, P.Extension, Source);
}

Error fpga::addNest(const TargetContext &Context, const stream::Kernel &K,
                    gpu::ImageBuilder &Into) {
  NestPlan Plan = planNest(K, Context.Opts);
  auto Print = [&](StringRef Symbol) { return printNest(K, Plan, Symbol); };
  Program P = {K.Name, EntryKind::InOrder, gpu::KernelWords(K).Total,
               Plan.Shape.Lanes,
               gpu::bytesOfArray<gpu::TablePlan>(gpu::planTables(K)).str()};
  if (Error E = add(Context, Into, P, Print))
    return E;

  std::optional<NestPlan> Piped = planPipedNest(K, Context.Opts);
  if (!Piped)
    return Error::success();
  Plan = std::move(*Piped);
  PipePlan Header = {Plan.Shape.Lanes, uint32_t(Plan.Shape.Before[InnerDim]),
                     uint32_t(Plan.Inputs.size()),
                     uint32_t(Plan.Outputs.size())};
  P.Plan = (gpu::bytesOfArray<PipePlan>(Header) +
            gpu::bytesOfArray<PipePort>(Plan.Inputs) +
            gpu::bytesOfArray<PipePort>(Plan.Outputs))
               .str();
  P.Architecture = PipeArchitecture;
  P.Extension = ".pipes.cl";
  return add(Context, Into, P, Print);
}

static std::string printCopy(StringRef Symbol) {
  using stream::Type;
  emit::SourceWriter Out;
  Out.comment("Copies a box of cells, to bring a chain's results home.");
  Frame Cells(NumDims, 1, {});
  KernelWriter W(Out, Cells, Symbol);
  View From = W.view("from", gpu::CopyFromWord, {});
  View To = W.view("to", gpu::CopyToWord, {});
  Bounds Box = {{"0", "0", "0"}, W.point("extent", gpu::CopyExtentWord)};
  std::string Size = W.word("size", gpu::CopyElementSizeWord);
  W.sweep(Box, [&] {
    for (Type Ty : {Type::I8, Type::I16, Type::I32, Type::I64})
      Out.lineIf(Size + " == " + utostr(bytesOf(Ty)),
                 cellAt(Ty, W.address(To)).Text + " = " +
                     cellAt(Ty, W.address(From)).Text + ";");
  });
  W.finish();
  return Out.text();
}

Error fpga::addChain(const TargetContext &Context, const stream::Module &Given,
                     gpu::ImageBuilder &Into) {
  Expected<stream::Module> M = gpu::prepareForTiles(Context, Given);
  if (!M)
    return M.takeError();
  Expected<Chain> C = chooseChain(Context, *M);
  if (!C)
    return C.takeError();
  journal::report(OptimizationRemark("sluice-offload", "FPGAChain",
                                     Context.Where, &Context.Parent.front())
                  << "on an FPGA, a chain of "
                  << ore::NV("Kernels", C->writer() + 1) << " kernels and "
                  << ore::NV("Channels", C->Channels.size())
                  << " channels has depth "
                  << ore::NV("Depth", C->P.Asked.Depth) << " and vector length "
                  << ore::NV("Lanes", C->Shape.Lanes) << ", and buffers "
                  << ore::NV("Bytes", C->bufferedInBytes()) << " bytes");

  gpu::CascadeWords Words(C->P, Given, C->Shape.Lanes);
  // The chain cuts its own strips, so to the back end it is one tile.
  gpu::TilePlan Tile = {{INT32_MAX, INT32_MAX, INT32_MAX}};
  if (Error E = add(
          Context, Into,
          {C->P.Region.Name, EntryKind::Pipeline, Words.Total, C->Shape.Lanes,
           Words.plan(Tile), ChannelArchitecture, ".chain.fpga.cl"},
          [&](StringRef Symbol) { return printChain(*C, Words, Symbol); }))
    return E;
  return add(Context, Into, {"copy", EntryKind::CopyBox, gpu::NumCopyWords, 1},
             printCopy);
}
