// The passes that open a module's journal and turn it into pages.

#ifndef SLUICE_PLUGIN_PAGEPASSES_H
#define SLUICE_PLUGIN_PAGEPASSES_H

#include "llvm/IR/PassManager.h"

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace sluice {

/// Call before the other passes are registered.
void registerPagePasses(llvm::PassBuilder &PB);

void addOpenJournal(llvm::ModulePassManager &Passes);
/// The journal stays open, for the passes that may follow.
void addWritePages(llvm::ModulePassManager &Passes);

/// For a pass that opt runs by name.
template <typename Pass>
void addWithPages(llvm::ModulePassManager &Passes, Pass Named) {
  addOpenJournal(Passes);
  Passes.addPass(std::move(Named));
  addWritePages(Passes);
}

} // namespace sluice

#endif
