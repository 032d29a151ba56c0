// A compile with -flto vectorises and unrolls before the link, where the wide
// accesses would hide the members that the splitter looks for. Functions with a
// loop over structs are therefore left to the link's own vectoriser. The hold
// ends with the compile.
//
// A held loop is smaller than it will be. No pass should copy it for that
// reason, so the loops around it are held too, and the link's inliner is told.

#include "Analysis/Rounding.h"
#include "Types.h"
#include "sluice/Split/Split.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace sluice::splitting;

static constexpr StringLiteral Held = "sluice.held";
static constexpr StringLiteral AsItIs = "llvm.loop.disable_nonforced";

/// Whether I reaches a member of a struct that changes from one trip to the
/// next.
static bool walksStructs(Instruction &I, const Loop &L) {
  auto *Bulk = dyn_cast<MemIntrinsic>(&I);
  Value *Address = Bulk ? Bulk->getRawDest() : getLoadStorePointerOperand(&I);
  if (!Address || L.isLoopInvariant(Address))
    return false;
  MDNode *Tag = I.getMetadata(LLVMContext::MD_tbaa);
  bool IsMember = Tag && Tag->getNumOperands() >= 3 &&
                  Tag->getOperand(0) != Tag->getOperand(1);
  while (auto *GEP = dyn_cast<GetElementPtrInst>(Address)) {
    if (!L.contains(GEP))
      return false;
    if (!all_of(GEP->indices(), [&](Value *V) { return L.isLoopInvariant(V); }))
      return stripArrays(GEP->getSourceElementType())->isStructTy() || IsMember;
    Address = GEP->getPointerOperand();
  }
  return IsMember && isa<PHINode>(Address) && !L.isLoopInvariant(Address);
}

/// Such a loop stays scalar in any layout.
static bool hasOrderedSum(const Loop &L) {
  return any_of(L.getHeader()->phis(), [&](PHINode &Phi) {
    return any_of(Phi.users(), [&](User *U) {
      return isa<FPMathOperator>(U) && !isa<PHINode, SelectInst>(U) &&
             !cast<Instruction>(U)->hasAllowReassoc() &&
             is_contained(Phi.incoming_values(), U);
    });
  });
}

/// Whether a split may vectorise one of the deepest loops. If not, neighbouring
/// members might as well share vectors now, as they do without Sluice.
static bool mayVectorise(ArrayRef<Loop *> Loops) {
  unsigned Deepest = 0;
  for (Loop *L : Loops)
    Deepest = std::max(Deepest, L->getLoopDepth());
  return any_of(Loops, [&](Loop *L) {
    return L->getLoopDepth() == Deepest && !hasOrderedSum(*L);
  });
}

/// Makes F as costly to inline as it would be had the innermost of Loops been
/// vectorised or unrolled. The last call of a function is still inlined.
static void chargeForGrowth(Function &F, ArrayRef<Loop *> Loops) {
  // A body that is interleaved four times, and two loops for what remains.
  constexpr unsigned CopiesToCome = 5;
  size_t Size = F.getInstructionCount(), Grown = Size;
  for (Loop *L : Loops)
    if (L->isInnermost())
      for (BasicBlock *Block : L->blocks())
        Grown += CopiesToCome * Block->sizeWithoutDebug();
  if (size_t Factor = divideNearest(Grown, Size); Factor > 1)
    F.addFnAttr(InlineConstants::FunctionInlineCostMultiplierAttributeName,
                std::to_string(Factor));
}

void sluice::holdLoopsForLink(Module &M, ModuleAnalysisManager &MAM) {
  auto &FAM = MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  if (mayMeetVectorCalls(M, FAM))
    return;
  LLVMContext &C = M.getContext();
  for (Function &F : M) {
    if (F.isDeclaration() || F.hasFnAttribute(Attribute::NoImplicitFloat))
      continue;
    SmallVector<Loop *, 4> Loops =
        FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder();
    // A loop that the user asked to transform would get a warning.
    if (any_of(Loops, [](Loop *L) {
          return hasVectorizeTransformation(L) == TM_ForcedByUser;
        }))
      continue;
    SmallVector<Loop *, 4> Walks = filter_to_vector<4>(Loops, [](Loop *L) {
      return L->isInnermost() && any_of(L->blocks(), [&](BasicBlock *Block) {
               return any_of(
                   *Block, [&](Instruction &I) { return walksStructs(I, *L); });
             });
    });
    // The link would vectorise and inline it in other ways than without a hold.
    if (Walks.empty() || findVectorCall(F, FAM) || roundsByArguments(F))
      continue;
    F.addFnAttr(Held);
    // The one switch that both vectorisers obey. It stops them in every loop,
    // and the link could not vectorise one that was unrolled instead.
    if (mayVectorise(Walks))
      F.addFnAttr(Attribute::NoImplicitFloat);
    else
      erase_if(Loops, [&](Loop *L) {
        return none_of(Walks, [&](Loop *Walk) { return L->contains(Walk); });
      });
    chargeForGrowth(F, Loops);
    for (Loop *L : Loops)
      if (hasUnrollTransformation(L) == TM_Unspecified)
        L->setLoopID(makePostTransformationMetadata(
            C, L->getLoopID(), {},
            {MDNode::get(C, MDString::get(C, Held)),
             MDNode::get(C, MDString::get(C, AsItIs))}));
  }
}

void sluice::releaseHeldLoops(Module &M) {
  for (Function &F : M) {
    if (!F.hasFnAttribute(Held))
      continue;
    F.removeFnAttr(Held);
    F.removeFnAttr(Attribute::NoImplicitFloat);
    DenseMap<MDNode *, MDNode *> Released;
    for (BasicBlock &Block : F) {
      MDNode *ID = Block.getTerminator()->getMetadata(LLVMContext::MD_loop);
      if (!ID || !findOptionMDForLoopID(ID, Held))
        continue;
      MDNode *&New = Released[ID];
      if (!New)
        New = makePostTransformationMetadata(M.getContext(), ID, {Held, AsItIs},
                                             {});
      Block.getTerminator()->setMetadata(LLVMContext::MD_loop, New);
    }
  }
}
