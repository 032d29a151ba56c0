// The link's part: exchanging the bodies of functions and their scalar copies.

#include "sluice/Split/ScalarCopies.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace sluice;

static constexpr StringLiteral Growth =
    InlineConstants::FunctionInlineCostMultiplierAttributeName;

static void moveBody(Function &From, Function &To) {
  To.splice(To.end(), &From);
  for (auto [Old, New] : zip(From.args(), To.args()))
    Old.replaceAllUsesWith(&New);
}

static std::unique_ptr<Function> takeBody(Function &F) {
  std::unique_ptr<Function> Holder(Function::Create(
      F.getFunctionType(), GlobalValue::InternalLinkage, F.getAddressSpace()));
  moveBody(F, *Holder);
  return Holder;
}

/// The splitter replaces such an alias by its function.
static Value *resolved(Value *V) {
  auto *Alias = dyn_cast<GlobalAlias>(V);
  auto *F = Alias ? dyn_cast<Function>(Alias->getAliasee()) : nullptr;
  return F && F->hasLocalLinkage() && Alias->hasLocalLinkage() ? F : V;
}

/// Differs once an instruction of F has been added, removed or edited.
static std::vector<const void *> fingerprint(Function &F) {
  std::vector<const void *> Parts;
  SmallVector<std::pair<unsigned, MDNode *>> Notes;
  for (Instruction &I : instructions(F)) {
    Parts.insert(Parts.end(), {&I, I.getOpcodeName(), I.getType()});
    append_range(Parts, map_range(I.operand_values(), resolved));
    if (auto *Call = dyn_cast<CallBase>(&I))
      Parts.push_back(Call->getAttributes().getRawPointer());
    I.getAllMetadataOtherThanDebugLoc(Notes);
    append_range(Parts, make_second_range(Notes));
  }
  return Parts;
}

/// The block that attachScalarCopies made for Copy. Null if a later pass, such
/// as one that instruments for coverage, has made more of either.
static BasicBlock *attachmentOf(Function &Copy) {
  auto *Call =
      Copy.hasOneUse() ? dyn_cast<CallInst>(Copy.user_back()) : nullptr;
  if (!Call)
    return nullptr;
  BasicBlock *Block = Call->getParent();
  Function &F = *Block->getParent();
  bool IsIntact =
      !Block->isEntryBlock() && pred_empty(Block) && succ_empty(Block) &&
      F.getFunctionType() == Copy.getFunctionType() &&
      none_of(F, [](BasicBlock &Each) { return Each.hasAddressTaken(); });
  return IsIntact ? Block : nullptr;
}

bool ScalarTrial::begin(Module &M) {
  bool Changed = false;
  for (Function &Copy : make_early_inc_range(M)) {
    if (!Copy.hasFnAttribute(ScalarCopyAttribute))
      continue;
    // The linker took another file's body for an inline function.
    if (Copy.use_empty()) {
      Copy.eraseFromParent();
      Changed = true;
      continue;
    }
    BasicBlock *Attachment = attachmentOf(Copy);
    if (!Attachment)
      continue;
    Function &F = *Attachment->getParent();
    Attachment->eraseFromParent();
    Exchange &Made = Exchanges.emplace_back();
    Made.Host = &F;
    Made.Parked = takeBody(F);
    for (Instruction &I : instructions(*Made.Parked))
      for (Use &U : I.operands())
        if (isa<Constant>(U) && !isa<ConstantData>(U)) {
          Made.Operands.emplace_back(&U, resolved(U));
          U.set(PoisonValue::get(U->getType()));
        }
    moveBody(Copy, F);
    F.addFnAttr(Copy.getFnAttribute(Growth));
    Copy.eraseFromParent();
    Made.Fingerprint = fingerprint(F);
  }
  return Changed || !Exchanges.empty();
}

bool ScalarTrial::end(ArrayRef<Function *> Changed) {
  SmallPtrSet<Function *, 16> Rewritten(llvm::from_range, Changed);
  bool AnyRestored = false;
  for (Exchange &Each : std::exchange(Exchanges, {})) {
    auto *F = cast_or_null<Function>(Each.Host);
    if (!F || Rewritten.contains(F) || fingerprint(*F) != Each.Fingerprint ||
        is_contained(make_second_range(Each.Operands), nullptr))
      continue;
    takeBody(*F);
    for (auto &[Operand, Was] : Each.Operands)
      Operand->set(Was);
    moveBody(*Each.Parked, *F);
    F->removeFnAttr(Growth);
    AnyRestored = true;
  }
  return AnyRestored;
}
