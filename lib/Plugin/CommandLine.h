// The edge where -sluice-* options are read.

#ifndef SLUICE_PLUGIN_COMMANDLINE_H
#define SLUICE_PLUGIN_COMMANDLINE_H

#include "sluice/Support/Options.h"
#include <optional>

namespace sluice {

/// The options on this process's command line.
OptionText commandLineOptions();

/// The options for M: the command line's, over those stored in M. A bad value
/// is reported as an error through M's context, and gives nothing.
std::optional<Options> optionsFor(const llvm::Module &M);

} // namespace sluice

#endif
