// Follows direct calls upwards from each launch.

#include "Launchers.h"
#include "sluice/Offload/Offload.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace sluice;

bool sluice::hasCapturedCode(const Module &M) {
  return M.getFunction("sluice_launch") || M.getFunction("sluice_region_begin");
}

SmallVector<CallInst *> sluice::callsTo(Module &M, RuntimeFunction Which) {
  SmallVector<CallInst *> Calls;
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (runtimeCallee(I) == Which)
        Calls.push_back(cast<CallInst>(&I));
  return Calls;
}

Launchers::Launchers(Module &M) {
  SmallVector<const Function *> Work;
  if (const Function *Launch = M.getFunction("sluice_launch"))
    Work.push_back(Launch);
  while (!Work.empty()) {
    const Function *Callee = Work.pop_back_val();
    if (!Functions.insert(Callee).second)
      continue;
    for (const User *U : Callee->users())
      if (auto *Call = dyn_cast<CallBase>(U);
          Call && Call->getCalledFunction() == Callee)
        Work.push_back(Call->getFunction());
  }
}

bool Launchers::contains(const Instruction &I) const {
  auto *Call = dyn_cast<CallBase>(&I);
  return Call && Functions.contains(Call->getCalledFunction());
}

bool Launchers::contains(const BasicBlock &BB) const {
  return any_of(BB, [&](const Instruction &I) { return contains(I); });
}

void Launchers::addCopy(const Function &Original, const Function &Copy) {
  if (Functions.contains(&Original))
    Functions.insert(&Copy);
}
