// The compile's part: which functions get a copy, and how it reaches the link.

#include "sluice/Split/ScalarCopies.h"
#include "Analysis/Rounding.h"
#include "Types.h"
#include "sluice/Support/Definitions.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Scalar/LowerConstantIntrinsics.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace sluice::splitting;

static constexpr StringLiteral Original = "sluice.original";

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

/// Whether a split may vectorise one of the deepest loops. If not, they are
/// best as clang makes them.
static bool mayVectorise(ArrayRef<Loop *> Loops) {
  unsigned Deepest = 0;
  for (Loop *L : Loops)
    Deepest = std::max(Deepest, L->getLoopDepth());
  return any_of(Loops, [&](Loop *L) {
    return L->getLoopDepth() == Deepest && !hasOrderedSum(*L);
  });
}

static bool wantsCopy(Function &F, ArrayRef<Loop *> Loops,
                      FunctionAnalysisManager &FAM) {
  auto IsWalk = [](Loop *L) {
    return L->isInnermost() && any_of(L->blocks(), [&](BasicBlock *Block) {
             return any_of(*Block,
                           [&](Instruction &I) { return walksStructs(I, *L); });
           });
  };
  // The link might have to warn that it cannot do as the user asked.
  auto IsForced = [](Loop *L) {
    return hasVectorizeTransformation(L) == TM_ForcedByUser;
  };
  return isCallableCC(F.getCallingConv()) &&
         mayVectorise(filter_to_vector(Loops, IsWalk)) &&
         none_of(Loops, IsForced) && sluice::canBeCopied(F) &&
         !findVectorCall(F, FAM) && !roundsByArguments(F);
}

/// How many times larger F gets when its loops are vectorised or unrolled.
static size_t growthOf(Function &F, ArrayRef<Loop *> Loops) {
  // A body that is interleaved four times, and two loops for what remains.
  constexpr unsigned CopiesToCome = 5;
  size_t Size = F.getInstructionCount(), Grown = Size;
  for (Loop *L : Loops)
    if (L->isInnermost())
      for (BasicBlock *Block : L->blocks())
        Grown += CopiesToCome * Block->sizeWithoutDebug();
  return divideNearest(Grown, Size);
}

/// The body shares the metadata of F, whose place it may take. It therefore has
/// no subprogram of its own.
static Function &copyBody(Function &F) {
  Function &Copy = *Function::Create(
      F.getFunctionType(), GlobalValue::InternalLinkage, F.getAddressSpace(),
      F.getName() + ".scalar", F.getParent());
  Copy.setAttributes(F.getAttributes());
  Copy.setCallingConv(F.getCallingConv());
  if (F.hasPersonalityFn())
    Copy.setPersonalityFn(F.getPersonalityFn());
  ValueToValueMapTy Map;
  for (auto [Old, New] : zip(F.args(), Copy.args())) {
    New.setName(Old.getName());
    Map[&Old] = &New;
  }
  SmallVector<BasicBlock *> Blocks;
  for (BasicBlock &Block : F)
    Map[&Block] = Blocks.emplace_back(CloneBasicBlock(&Block, Map, "", &Copy));
  remapInstructionsInBlocks(Blocks, Map);
  DenseMap<DIAssignID *, DIAssignID *> Assignments;
  for (Instruction &I : instructions(Copy))
    at::remapAssignID(Assignments, I);
  return Copy;
}

void sluice::makeScalarCopies(Module &M, ModuleAnalysisManager &MAM) {
  auto &FAM = MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  if (mayMeetVectorCalls(M, FAM))
    return;
  for (Function &F : M) {
    if (F.isDeclaration() || F.hasOptNone())
      continue;
    SmallVector<Loop *, 4> Loops =
        FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder();
    if (!wantsCopy(F, Loops, FAM))
      continue;
    Function &Copy = copyBody(F);
    // What __builtin_constant_p rules out need not link.
    lowerConstantIntrinsics(Copy, FAM.getResult<TargetLibraryAnalysis>(F),
                            /*DT=*/nullptr);
    for (Attribute::AttrKind Kind :
         {Attribute::AlwaysInline, Attribute::MinSize,
          Attribute::OptimizeForSize, Attribute::OptimizeForDebugging})
      Copy.removeFnAttr(Kind);
    Copy.addFnAttr(Attribute::NoInline);
    Copy.addFnAttr(Attribute::OptimizeNone);
    // The value keeps MergeFunctions from giving F the copy of its twin.
    Copy.addFnAttr(ScalarCopyAttribute, Copy.getName());
    // The link should not inline it for being smaller than it will be.
    Copy.addFnAttr(InlineConstants::FunctionInlineCostMultiplierAttributeName,
                   std::to_string(growthOf(F, Loops)));
    Copy.setMetadata(Original,
                     MDNode::get(M.getContext(), ValueAsMetadata::get(&F)));
  }
}

void sluice::attachScalarCopies(Module &M) {
  for (Function &Copy : M) {
    MDNode *Link = Copy.getMetadata(Original);
    if (!Link)
      continue;
    Copy.setMetadata(Original, nullptr);
    auto *F = mdconst::dyn_extract_or_null<Function>(Link->getOperand(0));
    if (!F || F->isDeclaration())
      continue;
    IRBuilder<> B(BasicBlock::Create(M.getContext(), "", F));
    SmallVector<Value *> Arguments;
    for (Argument &Parameter : Copy.args())
      Arguments.push_back(PoisonValue::get(Parameter.getType()));
    B.CreateCall(&Copy, Arguments)->setCallingConv(Copy.getCallingConv());
    B.CreateUnreachable();
  }
}
