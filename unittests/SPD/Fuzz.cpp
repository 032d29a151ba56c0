// One input for both parsers, in libFuzzer's form. Whatever is accepted goes on
// through the tools that trust the parser.

#include "sluice/SPD/Timing.h"
#include "sluice/Stream/Text.h"
#include "sluice/Target/SPD/Emit.h"
#include "sluice/Verilog/Verilog.h"

using namespace sluice;

static void require(bool Holds) {
  if (!Holds)
    std::abort();
}

static bool trySPD(const std::string &Text) {
  spd::Design D;
  spd::Diagnostics Diags;
  bool Accepted = D.add({"fuzz", Text}, Diags);
  require(Accepted == !Diags.numErrors());
  check(D, Diags);
  for (const std::unique_ptr<spd::Module> &M : D.Modules) {
    std::optional<spd::Netlist> Net = elaborate(D, *M, Diags);
    if (!Net || spd::Timing(*Net).LatencyInCycles > 10'000)
      continue;
    spd::Packet P(*Net, 70);
    simulate(*Net, P);
    verilog::generate(*Net);
  }
  return Accepted;
}

static bool tryStreamIR(const std::string &Text) {
  llvm::Expected<stream::Module> M = stream::parseModule(Text);
  if (!M) {
    llvm::consumeError(M.takeError());
    return false;
  }
  std::string Printed = printModule(*M);
  llvm::Expected<stream::Module> Again = stream::parseModule(Printed);
  require(Again && printModule(*Again) == Printed);
  std::vector<stream::Module> Units;
  for (const stream::Kernel &K : M->Kernels)
    Units.push_back({{K}, {}});
  for (const stream::Region &R : M->Regions)
    Units.push_back({M->Kernels, {R}});
  for (const stream::Module &Unit : Units) {
    auto Plans = schedule::chooseSchedules(Unit, spd::describe({2, 2}));
    spd::Diagnostics Diags;
    if (Plans)
      require(spd::Design().add(
          {"fuzz", spd::emit(Unit, Plans->front()).text()}, Diags));
    else
      require(toString(Plans.takeError()).find("by a fault") ==
              std::string::npos);
  }
  return true;
}

/// Returns whether either parser accepts Text.
bool fuzzParsers(const std::string &Text) {
  return trySPD(Text) || tryStreamIR(Text);
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char *Data, size_t Size) {
  fuzzParsers({Data, Size});
  return 0;
}
