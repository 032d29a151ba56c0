// Registers the table of options with LLVM's command line.

#include "CommandLine.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CommandLine.h"
#include <list>

using namespace llvm;
using namespace sluice;

namespace {
struct Flag {
  explicit Flag(const OptionInfo &Info)
      : Name(Info.Name), Spelling(("sluice-" + Info.Name).str()),
        Value(StringRef(Spelling), cl::desc(Info.Help), cl::ValueOptional) {}

  StringRef Name;
  std::string Spelling;
  cl::opt<std::string> Value;
};
} // namespace

static const std::list<Flag> Flags(allOptions().begin(), allOptions().end());

OptionText sluice::commandLineOptions() {
  OptionText Text;
  for (const Flag &F : Flags)
    if (F.Value.getNumOccurrences())
      Text[F.Name.str()] = F.Value;
  return Text;
}

std::optional<Options> sluice::optionsFor(const Module &M) {
  OptionText Text = commandLineOptions();
  Text.merge(loadOptions(M));
  Expected<Options> Parsed = parseOptions(Text);
  if (Parsed)
    return std::move(*Parsed);
  M.getContext().emitError(toString(Parsed.takeError()));
  return std::nullopt;
}
