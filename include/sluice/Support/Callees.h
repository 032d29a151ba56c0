// What a call calls.

#ifndef SLUICE_SUPPORT_CALLEES_H
#define SLUICE_SUPPORT_CALLEES_H

#include "llvm/IR/Function.h"
#include "llvm/IR/InstrTypes.h"

namespace sluice {

/// The name of the function that V calls; or empty.
inline llvm::StringRef calleeName(const llvm::Value &V) {
  auto *Call = llvm::dyn_cast<llvm::CallBase>(&V);
  return Call && llvm::isa<llvm::Function>(Call->getCalledOperand())
             ? Call->getCalledOperand()->getName()
             : "";
}

} // namespace sluice

#endif
