// Turns each pair of marks into a marker round the code between them.
//
// Flang may make several loops of one array statement, with temporary arrays
// between them. Extraction tries to make one kernel of the whole. In case it
// cannot, each loop also gets a marker, and the host keeps the arrays.

#include "Descriptors.h"
#include "Flang.h"
#include "Teams.h"
#include "sluice/Extract/Fortran.h"
#include "sluice/Support/FortranMarks.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::fortran;

static constexpr StringLiteral PiecesMetadata = "sluice.pieces";

namespace {
/// The code between two unconditional branches, which are not part of it.
struct Span {
  MarkKind Kind;
  DebugLoc Where;
  /// End is null if the code has no normal end.
  Instruction *Begin, *End;
  Function *Team = nullptr;
  bool HasPieces = false, MayReorderSums = false;
  /// For a lone `!$omp do`.
  std::optional<OpenMPForm> Shared;

  bool isNest() const { return Kind != MarkKind::Region && End; }
};
} // namespace

/// Ends I's block with a branch, and returns that.
static Instruction *splitBefore(Instruction &I) {
  BasicBlock *First = I.getParent();
  First->splitBasicBlock(&I);
  return First->getTerminator();
}

/// With the saving of the stack that its `block` has brought.
static void eraseMark(CallInst &Mark) {
  auto *Save = dyn_cast_or_null<IntrinsicInst>(Mark.getPrevNode());
  Instruction *Restore = Mark.getNextNode();
  Mark.eraseFromParent();
  if (Save && Save->getIntrinsicID() == Intrinsic::stacksave &&
      Save->hasOneUse() && Save->user_back() == Restore) {
    Restore->eraseFromParent();
    Save->eraseFromParent();
  }
}

static SmallVector<Span> takeMarks(Function &F) {
  struct Mark {
    uint64_t Code;
    DebugLoc Where;
    Instruction *Branch;
  };
  SmallVector<CallInst *> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I);
        Call && isCallTo(I, MarkFunction) && Call->arg_size() == 1 &&
        isa<ConstantInt>(Call->getArgOperand(0)) && Call->use_empty())
      Calls.push_back(Call);
  // OpenMP's variables may follow a mark, and must stay in the first block.
  for (Instruction &I : make_early_inc_range(drop_begin(F.getEntryBlock())))
    if (auto *Slot = dyn_cast<AllocaInst>(&I);
        Slot && Slot->isStaticAlloca() && !Calls.empty() &&
        !isa<AllocaInst>(I.getPrevNode()))
      I.moveBefore(F.getEntryBlock().begin());
  SmallVector<Mark> Marks;
  for (CallInst *Call : Calls) {
    Instruction *Next = Call->getNextNode();
    if (boundsLifetime(*Next))
      Next = Next->getNextNode();
    Marks.push_back({cast<ConstantInt>(Call->getArgOperand(0))->getZExtValue(),
                     Call->getDebugLoc(), splitBefore(*Next)});
    eraseMark(*Call);
  }

  // Flang may have copied a loop with marks in it.
  DominatorTree DT(F);
  SmallVector<Span> Spans;
  for (const Mark &Begin : Marks) {
    auto Kind = MarkKind(Begin.Code % NumMarkKinds);
    if (Kind == MarkKind::End)
      continue;
    Span &New = Spans.emplace_back(Span{Kind, Begin.Where, Begin.Branch});
    for (const Mark &End : Marks)
      if (End.Code == Begin.Code - unsigned(Kind) &&
          DT.dominates(Begin.Branch->getParent(), End.Branch->getParent()))
        New.End = End.Branch;
  }
  return Spans;
}

static SmallVector<BasicBlock *> blocksOf(const Span &S) {
  df_iterator_default_set<BasicBlock *> Seen;
  Seen.insert(S.Begin->getParent());
  Seen.insert(S.End->getSuccessor(0));
  BasicBlock *Entry = S.Begin->getSuccessor(0);
  SmallVector<BasicBlock *> Blocks;
  for (BasicBlock *BB : depth_first_ext(Entry, Seen))
    Blocks.push_back(BB);
  return Blocks;
}

/// Flang shares what statements have in common. The address of a member goes
/// back to each use, where it tells what is read.
static void repeatMemberAddresses(Function &F) {
  SmallVector<Instruction *> Steps;
  for (Instruction &I : instructions(F))
    if (auto *Step = dyn_cast<GetElementPtrInst>(&I);
        Step && Step->hasAllConstantIndices())
      Steps.push_back(Step);
  for (Instruction *Step : reverse(Steps))
    for (Use &U : make_early_inc_range(Step->uses()))
      if (auto *By = cast<Instruction>(U.getUser());
          !isa<PHINode>(By) && By->getParent() != Step->getParent()) {
        Instruction *Copy = Step->clone();
        Copy->insertBefore(By->getIterator());
        Copy->setName(Step->getName());
        U = Copy;
      }
}

/// The first block of the outermost nest that a block is in.
using NestEntries = DenseMap<BasicBlock *, BasicBlock *>;

/// Other arithmetic is done again after a nest, so that it is no result of
/// that. A later nest gets its own, and so sees how its bounds are related.
static void repeatArithmetic(const Span &S, const NestEntries &Entries) {
  SmallVector<BasicBlock *> Blocks = blocksOf(S);
  SmallPtrSet<BasicBlock *, 16> Inside(from_range, Blocks);
  auto PlaceFor = [&](Use &U) -> BasicBlock * {
    auto *By = cast<Instruction>(U.getUser());
    if (Inside.contains(By->getParent()))
      return nullptr;
    BasicBlock *Entry = Entries.lookup(By->getParent());
    return Entry && Entry != Entries.lookup(Blocks.front())
               ? Entry
               : S.End->getSuccessor(0);
  };
  // Flang shares a read only if it is of a descriptor that never changes.
  auto MayRepeat = [](Instruction &I) {
    auto *Step =
        isa<LoadInst>(I) ? dyn_cast<GEPOperator>(I.getOperand(0)) : nullptr;
    return Step ? rankOf(Step->getSourceElementType()).has_value()
                : !isa<PHINode, AllocaInst>(I) && !I.mayReadOrWriteMemory();
  };
  for (BasicBlock *BB : reverse(Blocks))
    for (Instruction &I : make_filter_range(reverse(*BB), MayRepeat)) {
      SmallDenseMap<BasicBlock *, Instruction *> Copies;
      for (Use &U : make_early_inc_range(I.uses()))
        if (BasicBlock *Place = PlaceFor(U)) {
          Instruction *&Copy = Copies[Place];
          if (!Copy)
            (Copy = I.clone())->insertBefore(Place->begin());
          U = Copy;
        }
    }
}

/// Flang 22 claims that no index of a `cshift` is ever below zero on its way,
/// and may then be optimised wrongly. The original is to agree with the kernel.
static void dropFalseClaim(Instruction &I) {
  if (isa<OverflowingBinaryOperator>(I) && I.hasNoSignedWrap())
    I.setHasNoUnsignedWrap(false);
  for (Function *Team : teamsUnder(I))
    for_each(instructions(*Team), dropFalseClaim);
}

static bool makesTemporary(const BasicBlock *BB) {
  return any_of(*BB, [](const Instruction &I) {
    return isCallTo(I, "malloc") || isa<AllocaInst>(I) ||
           libraryCallee(I).starts_with("Cshift");
  });
}

/// Adds a span for each greatest loop of S without a temporary, and for each
/// call that can become loops. Inside a loop, a single row is not worth it.
static void addPieces(Span &S, SmallVectorImpl<Span> &Pieces) {
  SmallVector<BasicBlock *> Blocks = blocksOf(S);
  if (none_of(Blocks, makesTemporary))
    return;
  DominatorTree DT(*S.Begin->getFunction());
  LoopInfo Loops(DT);
  Loop *Around = Loops.getLoopFor(S.Begin->getParent());
  auto IsSplit = [&](Loop *L) {
    return L == Around || (L && any_of(L->blocks(), makesTemporary));
  };
  SmallVector<std::pair<Instruction *, Instruction *>> Ranges;
  for (BasicBlock *BB : Blocks) {
    Loop *L = Loops.getLoopFor(BB);
    if (L == Around) {
      for (Instruction &I : *BB)
        if (isArrayCall(I) && !libraryCallee(I).starts_with("Cshift"))
          Ranges.push_back({&I, I.getNextNode()});
    } else if (L && BB == L->getHeader() && !IsSplit(L) &&
               IsSplit(L->getParentLoop()) && L->getExitingBlock() == BB &&
               L->getExitBlock() &&
               (L->getParentLoop() == Around || !L->isInnermost())) {
      Ranges.push_back(
          {InsertPreheaderForLoop(L, &DT, &Loops, nullptr, false)
               ->getTerminator(),
           SplitBlockPredecessors(L->getExitBlock(), BB, "", &DT, &Loops)
               ->getTerminator()});
    }
  }
  for (auto [First, End] : Ranges) {
    Instruction *Begin = splitBefore(*First);
    Pieces.push_back({S.Kind, S.Where, Begin, splitBefore(*End)});
    S.HasPieces = true;
  }
}

/// As docs/pragmas.md has it. Until the marker is taken, a value of the code
/// need not dominate its uses after the code.
static void placeMarker(const Span &S) {
  BasicBlock *Before = S.Begin->getParent();
  LLVMContext &C = Before->getContext();
  BasicBlock *Entry = Before->splitBasicBlock(S.Begin);
  if (S.HasPieces)
    S.Begin->setMetadata(PiecesMetadata, MDNode::get(C, {}));
  IRBuilder<> B(BasicBlock::Create(C, "", Before->getParent()));
  BasicBlock *Skipped = B.GetInsertBlock();
  if (S.Team)
    B.CreateIntrinsic(Intrinsic::fake_use, {}, {S.Team});
  BasicBlock *After =
      S.End ? S.End->getParent()->splitBasicBlock(S.End) : nullptr;
  if (S.Shared)
    S.Shared->End->setSuccessor(0, std::exchange(After, S.Shared->Entry));
  if (After)
    B.CreateBr(After);
  else
    B.CreateUnreachable();

  Before->getTerminator()->eraseFromParent();
  B.SetInsertPoint(Before);
  B.SetCurrentDebugLocation(S.Where);
  std::string Words = S.Kind == MarkKind::Region ? "spd.region" : "spd.offload";
  if (S.Shared)
    Words += " openmp shared";
  if (S.MayReorderSums)
    Words += " reassociate";
  if (S.Kind == MarkKind::Implied)
    Words += " directive";
  GlobalVariable *Text = B.CreateGlobalString(Words);
  Text->setSection("llvm.metadata");
  Value *Marker =
      B.CreateIntrinsic(Intrinsic::annotation, {B.getInt32Ty(), B.getPtrTy()},
                        {B.getInt32(0), Text,
                         Constant::getNullValue(B.getPtrTy()), B.getInt32(0)});
  B.CreateCondBr(B.CreateIsNotNull(Marker), Skipped, Entry);
}

/// Flang's loops for array syntax count from 1, in 64 bits.
static bool isArraySyntax(const Instruction &I) {
  return isArrayCall(I) ||
         (isa<PHINode>(I) && &I == &I.getParent()->front() &&
          is_contained(I.operand_values(),
                       ConstantInt::get(Type::getInt64Ty(I.getContext()), 1)));
}

/// Returns whether a nest has array syntax.
static bool placeMarkersIn(Function &F) {
  bool HasArraySyntax = false;
  SmallVector<Span> Spans = takeMarks(F), Pieces;
  if (Spans.empty())
    return false;
  repeatMemberAddresses(F);
  // Each nest comes after those that dominate it.
  DominatorTree DT(F);
  DT.updateDFSNumbers();
  SmallVector<Span *> Nests;
  for (Span &S : Spans)
    if (S.isNest() && DT.isReachableFromEntry(S.Begin->getParent()))
      Nests.push_back(&S);
  sort(Nests, [&](Span *First, Span *Second) {
    return DT[First->Begin->getParent()]->getDFSNumIn() <
           DT[Second->Begin->getParent()]->getDFSNumIn();
  });
  NestEntries Entries;
  for (Span *S : Nests)
    for (BasicBlock *BB : blocksOf(*S))
      if (DT.dominates(S->Begin->getParent(), BB) &&
          !DT.dominates(S->End->getSuccessor(0), BB))
        Entries.try_emplace(BB, S->Begin->getSuccessor(0));
  for (Span *S : Nests)
    repeatArithmetic(*S, Entries);

  for (Span *S : Nests) {
    SmallVector<BasicBlock *> Blocks = blocksOf(*S);
    for (BasicBlock *BB : Blocks)
      for (Instruction &I : *BB) {
        dropFalseClaim(I);
        S->Team = S->Team ? S->Team : teamBodyOf(I);
        HasArraySyntax |= isArraySyntax(I);
      }
    S->MayReorderSums = mayReorderSums(Blocks);
    if (isSharedLoop(Blocks, *S->End))
      S->Shared = splitForms(Blocks, *S->End);
    else
      addPieces(*S, Pieces);
  }
  for (const Span &S : concat<Span>(Spans, Pieces))
    placeMarker(S);
  return HasArraySyntax;
}

void sluice::fortran::placeMarkers(Module &M, bool IsOptimised) {
  Function *Mark = M.getFunction(MarkFunction);
  if (!Mark || !Mark->isDeclaration())
    return;
  noteDeclarations(M);
  bool HasArraySyntax = false;
  for (Function &F : M.getFunctionDefs()) {
    F.addFnAttr(FortranAttribute);
    // As clang says it. Which constants are folded depends on that.
    if (!IsOptimised && !F.hasFnAttribute(Attribute::AlwaysInline) &&
        !F.hasOptSize()) {
      F.addFnAttr(Attribute::OptimizeNone);
      F.addFnAttr(Attribute::NoInline);
    }
    expandMoves(F);
    HasArraySyntax |= placeMarkersIn(F);
  }
  if (HasArraySyntax)
    noteLowerBounds(M);
  if (Mark->use_empty())
    Mark->eraseFromParent();
}

bool sluice::fortran::hasMarkedPieces(const MarkedCode &Code) {
  return Code.Entry->getTerminator()->hasMetadata(PiecesMetadata);
}
