// The pass that reads what sluice-flang has put into a source.

#ifndef SLUICE_PLUGIN_FORTRANPASSES_H
#define SLUICE_PLUGIN_FORTRANPASSES_H

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace sluice {

void registerFortranPasses(llvm::PassBuilder &PB);

} // namespace sluice

#endif
