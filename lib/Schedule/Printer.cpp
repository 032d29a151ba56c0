// Prints a pipeline for people and tests.

#include "sluice/Schedule/Pipeline.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace sluice::schedule;
using llvm::formatv;

std::string sluice::schedule::printPipeline(const Pipeline &P) {
  auto Offset = [&](const Tap &T) {
    return formatv("[{0}]", llvm::drop_begin(T, P.firstDim())).str();
  };
  auto Timing = [&](const auto &Item) {
    return " lag " + Offset(Item.Lag) + " halo " + Offset(Item.Halo.Lo) + ".." +
           Offset(Item.Halo.Hi);
  };
  auto Name = [&](const Buffer &B) {
    return "@" + P.Region.Arrays[B.Array].Name +
           (B.Step ? "." + std::to_string(B.Step) : "");
  };

  std::string Text;
  llvm::raw_string_ostream OS(Text);
  OS << formatv("pipeline @{0} {1} depth {2} lanes {3}\n", P.Region.Name,
                P.Asked.Shape == Form::Exact ? "exact" : "interior",
                P.Asked.Depth, P.Asked.Lanes);
  for (unsigned Call : P.CallsAside)
    OS << "  aside @" << P.Bodies[Call].Name << "\n";
  for (const Buffer &B : P.Buffers)
    if (B.LiveIn != NoVersion)
      OS << formatv("  in v{0} = {1}{2} delay {3}\n", B.LiveIn, Name(B),
                    Timing(P.Versions[B.LiveIn]),
                    Offset(P.Versions[B.LiveIn].Delay));
  for (const Stage &S : P.Stages) {
    OS << formatv("  stage @{0} step {1}{2}\n", P.bodyOf(S).Name, S.Step,
                  Timing(S));
    for (const Read &R : S.Reads)
      OS << "    read v" << R.Version << Offset(R.Offset) << "\n";
    for (const Write &W : S.Writes) {
      OS << "    write v" << W.New << Offset(W.Offset);
      if (W.Wire != NoVersion)
        OS << " wire v" << W.Wire;
      if (W.Old != NoVersion)
        OS << " else v" << W.Old;
      OS << " delay " << Offset(P.Versions[W.New].Delay) << "\n";
    }
  }
  for (const Buffer &B : P.Buffers)
    if (B.LiveOut != NoVersion)
      OS << "  out " << Name(B) << " = v" << B.LiveOut << "\n";
  return Text;
}
