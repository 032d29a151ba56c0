// Functions that a rewrite adds for its rare paths.

#ifndef SLUICE_SPLIT_REWRITE_HELPERS_H
#define SLUICE_SPLIT_REWRITE_HELPERS_H

#include "llvm/IR/Function.h"

namespace sluice::splitting {

/// A private function without a body, for the same target as Caller. It is not
/// inlined, so Caller gets neither its code nor its frame.
inline llvm::Function *makeHelper(llvm::FunctionType *Ty,
                                  const llvm::Twine &Name,
                                  llvm::Function &Caller) {
  using namespace llvm;
  Function *F = Function::Create(Ty, GlobalValue::InternalLinkage, Name,
                                 Caller.getParent());
  for (Attribute Each : Caller.getAttributes().getFnAttrs())
    if (Each.hasAttribute(Attribute::UWTable) ||
        (Each.isStringAttribute() &&
         is_contained({"target-cpu", "target-features", "tune-cpu",
                       "frame-pointer", "probe-stack"},
                      Each.getKindAsString())))
      F->addFnAttr(Each);
  F->addFnAttr(Attribute::NoInline);
  return F;
}

} // namespace sluice::splitting

#endif
