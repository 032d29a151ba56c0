// Annotations stay in the module, so that a link still finds them.

#include "Harmless.h"
#include "Launchers.h"
#include "sluice/Support/FortranWords.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace sluice;

static constexpr StringLiteral Annotation = "sluice.harmless",
                               Mark = "sluice-harmless";

/// With its namespaces and classes, but without parameters.
static std::string sourceNameOf(const Function &F) {
  for (const User *U : F.users())
    if (auto *Call = dyn_cast<CallBase>(U); Call &&
                                            Call->getCalledOperand() == &F &&
                                            isInFortran(Call->getDebugLoc()))
      return calledName(*Call, Call->getDebugLoc());
  std::string Symbol = F.getName().str();
  ItaniumPartialDemangler Parts;
  if (Parts.partialDemangle(Symbol.c_str()) || !Parts.isFunction())
    return Symbol;
  std::unique_ptr<char, decltype(&free)> Name(
      Parts.getFunctionName(nullptr, nullptr), free);
  return Name ? Name.get() : Symbol;
}

static SmallSetVector<Function *, 4> findDeclared(Module &M,
                                                  const Options &Opts) {
  SmallSetVector<Function *, 4> Found;
  if (!Opts.Harmless.empty())
    for (Function &F : M)
      if (is_contained(Opts.Harmless, F.getName()) ||
          is_contained(Opts.Harmless, sourceNameOf(F)))
        Found.insert(&F);
  GlobalVariable *List = M.getNamedGlobal("llvm.global.annotations");
  if (!List || !List->hasInitializer())
    return Found;
  for (Value *Operand : List->getInitializer()->operands()) {
    auto *Entry = cast<Constant>(Operand);
    if (StringRef Text; Entry->getNumOperands() >= 2 &&
                        getConstantStringInfo(Entry->getOperand(1), Text) &&
                        Text == Annotation)
      if (auto *F = dyn_cast<Function>(
              Entry->getOperand(0)->stripPointerCastsAndAliases()))
        Found.insert(F);
  }
  return Found;
}

bool sluice::keepHarmlessFunctions(Module &M, const Options &Opts) {
  bool Changed = false;
  for (Function *F : findDeclared(M, Opts)) {
    if (!F->isDeclarationForLinker()) {
      // Code without calls announces its own accesses well enough.
      if (none_of(instructions(*F), [](const Instruction &I) {
            return isa<CallBase>(I) && !isa<IntrinsicInst>(I);
          }))
        continue;
      if (!F->hasFnAttribute(Attribute::AlwaysInline))
        F->addFnAttr(Attribute::NoInline);
      F->addFnAttr(Mark);
    }
    appendToCompilerUsed(M, F);
    Changed = true;
  }
  return Changed;
}

void sluice::markHarmlessFunctions(Module &M, const Options &Opts) {
  // The optimiser may have taken a parameter from one that was not kept whole.
  for (Function *F : findDeclared(M, Opts))
    if (!F->hasLocalLinkage() || F->hasAddressTaken())
      F->addFnAttr(Mark);
  Launchers Launches(M);
  for (Function &F : M)
    if (Launches.contains(F) || (F.hasLocalLinkage() && !F.hasAddressTaken()))
      F.removeFnAttr(Mark);
}

bool sluice::isHarmless(const Function &F) { return F.hasFnAttribute(Mark); }
