#include "Analysis/Rounding.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace sluice::splitting {

static bool mayApproximate(const Instruction &I) {
  return isa<FPMathOperator>(I) && I.hasApproxFunc();
}

CallBase *findVectorCall(Function &F, FunctionAnalysisManager &FAM) {
  auto &Library = FAM.getResult<TargetLibraryAnalysis>(F);
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I);
        Call && Call->getCalledFunction() &&
        Library.isFunctionVectorizable(Call->getCalledFunction()->getName()) &&
        !mayApproximate(I))
      return Call;
  return nullptr;
}

bool mayMeetVectorCalls(Module &M, FunctionAnalysisManager &FAM) {
  // Every vector library has this function.
  return any_of(M,
                [&](Function &F) {
                  return !F.isDeclaration() &&
                         FAM.getResult<TargetLibraryAnalysis>(F)
                             .isFunctionVectorizable("sinf");
                }) &&
         none_of(M, [](Function &F) {
           return any_of(instructions(F), mayApproximate);
         });
}

bool roundsByArguments(Function &F) {
  if (F.hasFnAttribute(Attribute::NoInline))
    return false;
  // Folding rounds a known product. If the addend is known too, it does not.
  bool Fuses =
      !F.getParent()->getTargetTriple().isX86() ||
      F.getFnAttribute("target-features").getValueAsString().contains("+fma");
  SmallPtrSet<Value *, 16> Computed;
  auto IsKnown = [&](Value *V) {
    return isa<Argument, Constant>(V) || Computed.contains(V);
  };
  for (BasicBlock *Block : ReversePostOrderTraversal(&F))
    for (Instruction &I : *Block) {
      if (auto *Call = dyn_cast<IntrinsicInst>(&I);
          Call && Call->getIntrinsicID() == Intrinsic::fmuladd &&
          all_of(drop_end(Call->args(), Fuses), IsKnown))
        return true;
      if (!isa<LoadInst, AllocaInst>(I) && all_of(I.operand_values(), IsKnown))
        Computed.insert(&I);
    }
  return false;
}

} // namespace sluice::splitting
