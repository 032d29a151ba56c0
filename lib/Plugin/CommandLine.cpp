// Registers the table of options with LLVM's command line.

#include "CommandLine.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CommandLine.h"
#include <list>

using namespace llvm;
using namespace sluice;

using TextOption = cl::opt<std::string>;

static std::string spellingOf(const OptionInfo &Info) {
  return ("sluice-" + Info.Name).str();
}

static TextOption *findOption(const OptionInfo &Info) {
  return static_cast<TextOption *>(
      cl::getRegisteredOptions().lookup(spellingOf(Info)));
}

namespace {
struct Flag {
  /// A second copy of the plugin shares the first one's options: to register
  /// a name twice aborts the host.
  explicit Flag(const OptionInfo &Info) : Spelling(spellingOf(Info)) {
    if (!findOption(Info))
      Value.emplace(StringRef(Spelling), cl::desc(Info.Help),
                    cl::ValueOptional);
  }

  std::string Spelling;
  std::optional<TextOption> Value;
};
} // namespace

static const std::list<Flag> Flags(allOptions().begin(), allOptions().end());

OptionText sluice::commandLineOptions() {
  OptionText Text;
  for (const OptionInfo &Info : allOptions())
    if (TextOption *Given = findOption(Info);
        Given && Given->getNumOccurrences())
      Text[Info.Name.str()] = *Given;
  return Text;
}

std::optional<Options> sluice::optionsFor(const Module &M) {
  OptionText Text = commandLineOptions();
  Text.merge(loadOptions(M));
  Expected<Options> Parsed = parseOptions(Text);
  if (Parsed)
    return std::move(*Parsed);
  // Every pass asks, and one error is enough.
  std::string Problem = toString(Parsed.takeError());
  if (!M.getContext().getDiagHandlerPtr()->HasErrors)
    M.getContext().emitError(Problem);
  return std::nullopt;
}
