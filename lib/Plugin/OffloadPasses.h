// The offload passes and their places in the pipelines.

#ifndef SLUICE_PLUGIN_OFFLOADPASSES_H
#define SLUICE_PLUGIN_OFFLOADPASSES_H

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace sluice {

void registerOffloadPasses(llvm::PassBuilder &PB);

} // namespace sluice

#endif
