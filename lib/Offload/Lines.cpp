// Tells the runtime which line each call that may run the queue stands for, so
// that the report can name what ended a cascade.
//
//   sluice_sync();   ->   sluice_at("main.c:42"); sluice_sync();

#include "StepCounts.h"
#include "sluice/Offload/Offload.h"
#include "sluice/Support/Callees.h"
#include "sluice/Support/FileAndLine.h"
#include "sluice/Support/RuntimeFunctions.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace sluice;

static constexpr StringLiteral At = "sluice_at";

/// Launches name their own nest, and steps and regions end no cascade early.
static bool mayEndCascade(const Instruction &I) {
  if (std::optional<RuntimeFunction> Which = runtimeCallee(I))
    return is_contained({RuntimeFunction::Touch, RuntimeFunction::Sync,
                         RuntimeFunction::RowsMatch,
                         RuntimeFunction::NeighboursMatch},
                        *Which);
  StringRef Name = calleeName(I);
  return Name.starts_with("sluice_") && Name != At && !isStepCount(I) &&
         I.getModule()->getFunction(Name)->isDeclaration();
}

/// Our own function round a library call, which stands for its caller's line.
static bool isWrapper(const Function &F) {
  return F.hasLocalLinkage() && !F.getSubprogram() &&
         any_of(instructions(F), mayEndCascade);
}

bool sluice::nameLines(Module &M) {
  SmallPtrSet<const Value *, 8> Wrappers;
  for (const Function &F : M)
    if (isWrapper(F))
      Wrappers.insert(&F);
  StringMap<Constant *> Names;
  for (Function &F : M)
    for (Instruction &I : instructions(F)) {
      auto *Call = dyn_cast<CallBase>(&I);
      if (!Call || Wrappers.contains(&F) ||
          (!mayEndCascade(I) && !Wrappers.contains(Call->getCalledOperand())) ||
          (I.getPrevNode() && calleeName(*I.getPrevNode()) == At))
        continue;
      const DILocation *Where = I.getDebugLoc();
      std::string Text = Where && Where->getLine() ? fileAndLine(*Where)
                                                   : demangle(F.getName());
      IRBuilder<> B(&I);
      Constant *&Name = Names[Text];
      if (!Name)
        Name = B.CreateGlobalString(Text, "sluice.line");
      B.CreateCall(M.getOrInsertFunction(At, B.getVoidTy(), B.getPtrTy()), Name)
          ->setDoesNotThrow();
    }
  return !Names.empty();
}
