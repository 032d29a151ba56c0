// The struct splitter's passes and their places in the pipelines.

#ifndef SLUICE_PLUGIN_SPLITPASSES_H
#define SLUICE_PLUGIN_SPLITPASSES_H

#include <memory>

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace sluice {

class ScalarTrial;

/// Begins a link's trial of scalar copies, before any pass edits a function.
std::shared_ptr<ScalarTrial> registerEarlySplitPasses(llvm::PassBuilder &PB);
void registerSplitPasses(llvm::PassBuilder &PB,
                         const std::shared_ptr<ScalarTrial> &Trial);

} // namespace sluice

#endif
