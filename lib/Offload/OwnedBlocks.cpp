// The conditions are no wider than those of LLVM's GlobalsAA, so the optimiser
// learns nothing that it would not know without Sluice.

#include "OwnedBlocks.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/MemoryBuiltins.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;

/// The lists of scopes take room for the square of this.
static constexpr unsigned MaxOwners = 128;

namespace {
struct Accesses {
  SmallVector<Instruction *> All;
  bool AreFreed = false;
};
} // namespace

static LibFunc libraryFunctionOf(const CallBase &Call,
                                 const TargetLibraryInfo &Library) {
  LibFunc Known = NotLibFunc;
  return Library.getLibFunc(Call, Known) &&
                 Call.getCalledFunction()->isDeclaration()
             ? Known
             : NotLibFunc;
}

/// Returns false if the pointer goes to more than accesses, tests and `free`.
static bool addAccesses(Value &Pointer, const TargetLibraryInfo &Library,
                        Accesses &Found) {
  return all_of(Pointer.uses(), [&](Use &U) {
    auto *By = cast<Instruction>(U.getUser());
    if (isa<GetElementPtrInst>(By))
      return By->getType()->isPointerTy() && addAccesses(*By, Library, Found);
    if (auto *Call = dyn_cast<CallBase>(By))
      return Found.AreFreed =
                 libraryFunctionOf(*Call, Library) == LibFunc_free ||
                 getFreedOperand(Call, &Library) == &Pointer;
    if (isa<ICmpInst>(By))
      return isa<ConstantPointerNull>(By->getOperand(1));
    Found.All.push_back(By);
    return isa<LoadInst>(By) ||
           (isa<StoreInst>(By) &&
            U.getOperandNo() == StoreInst::getPointerOperandIndex());
  });
}

/// An allocator of the program's own may be inlined, and reuse a block unseen.
static bool isNewBlock(Value &Stored, const TargetLibraryInfo &Library) {
  auto *Call = dyn_cast<CallBase>(&Stored);
  return Call && libraryFunctionOf(*Call, Library) != NotLibFunc &&
         isNoAliasCall(Call) && Call->hasOneUse();
}

/// Empty unless the variable is the only way to its blocks.
static Accesses accessesThrough(GlobalVariable &Owner,
                                const TargetLibraryInfo &Library) {
  Accesses Found;
  auto KeepsOwner = [&](User *By) {
    if (auto *Load = dyn_cast<LoadInst>(By))
      return Load->getType()->isPointerTy() &&
             addAccesses(*Load, Library, Found);
    auto *Store = dyn_cast<StoreInst>(By);
    return Store && (isa<ConstantPointerNull>(Store->getValueOperand()) ||
                     isNewBlock(*Store->getValueOperand(), Library));
  };
  if (!Owner.hasLocalLinkage() || !Owner.hasDefinitiveInitializer() ||
      !isa<ConstantPointerNull>(Owner.getInitializer()) || Owner.hasSection() ||
      !all_of(Owner.users(), KeepsOwner))
    return {};
  return Found;
}

void sluice::scopeOwnedBlocks(Module &M, const TargetLibraryInfo &Library,
                              bool KeepsCalls) {
  SmallVector<Accesses> Owners;
  for (GlobalVariable &Global : M.globals())
    if (Accesses Found = accessesThrough(Global, Library);
        !Found.All.empty() && (KeepsCalls || !Found.AreFreed) &&
        Owners.size() < MaxOwners)
      Owners.push_back(std::move(Found));
  if (Owners.size() < 2)
    return;
  LLVMContext &C = M.getContext();
  MDBuilder Builder(C);
  MDNode *Domain = Builder.createAnonymousAliasScopeDomain("sluice.blocks");
  SmallVector<Metadata *> Scopes;
  while (Scopes.size() != Owners.size())
    Scopes.push_back(Builder.createAnonymousAliasScope(Domain));
  for (auto [Index, Found] : enumerate(Owners)) {
    SmallVector<Metadata *> Others = Scopes;
    Others.erase(Others.begin() + Index);
    for (auto [Kind, List] :
         {std::pair(LLVMContext::MD_alias_scope, MDNode::get(C, Scopes[Index])),
          std::pair(LLVMContext::MD_noalias, MDNode::get(C, Others))})
      for (Instruction *I : Found.All)
        I->setMetadata(Kind, MDNode::concatenate(I->getMetadata(Kind), List));
  }
}
