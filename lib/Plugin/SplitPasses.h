// The struct splitter's passes and their places in the pipelines.

#ifndef SLUICE_PLUGIN_SPLITPASSES_H
#define SLUICE_PLUGIN_SPLITPASSES_H

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace sluice {

void registerSplitPasses(llvm::PassBuilder &PB);

} // namespace sluice

#endif
