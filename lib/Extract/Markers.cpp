// Turns both forms of marker into sets of blocks.

#include "sluice/Extract/Markers.h"
#include "Outlined.h"
#include "sluice/Extract/Directives.h"
#include "sluice/Support/Diagnostics.h"
#include "sluice/Support/FileAndLine.h"
#include "sluice/Support/Reasons/Nest.def"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Path.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace sluice;

namespace {
struct Marker {
  CallInst *Call;
  bool IsRegion;
  enum { Begin, End, Annotation } Form;
  /// What follows "spd.offload" in an annotation.
  SmallVector<StringRef, 2> Words;
  /// Whether it only stands for a directive inside a nest.
  bool IsInner = false;
};
} // namespace

static std::optional<Marker> markerOf(Value &V) {
  auto *Call = dyn_cast<CallInst>(&V);
  if (!Call || !Call->getCalledFunction())
    return std::nullopt;
  StringRef Text = Call->getCalledFunction()->getName();
  if (Call->getIntrinsicID() == Intrinsic::annotation) {
    if (!getConstantStringInfo(Call->getArgOperand(1), Text))
      return std::nullopt;
    auto [Kind, Rest] = Text.split(' ');
    if (!is_contained({"spd.region", "spd.offload", "spd.inner"}, Kind))
      return std::nullopt;
    Marker Found{Call, Kind == "spd.region", Marker::Annotation};
    Rest.split(Found.Words, ' ');
    Found.IsInner = Kind == "spd.inner";
    return Found;
  }
  if (!Text.consume_front("sluice."))
    return std::nullopt;
  auto [Kind, Side] = Text.split('.');
  if (!is_contained({"region", "offload", "data", "directive"}, Kind) ||
      (Side != "begin" && Side != "end") || !Call->getType()->isVoidTy())
    return std::nullopt;
  Marker Found{Call, Kind == "region" || Kind == "data",
               Side == "end" ? Marker::End : Marker::Begin};
  if (Kind == "data" || Kind == "directive")
    Found.Words.push_back("directive");
  return Found;
}

/// The location goes into the object file, and -ffile-prefix-map does not reach
/// an annotation's file name. It does reach the debug location's.
static StringRef applyPrefixMap(StringRef File, const DebugLoc &Where) {
  if (!Where || !sys::path::is_absolute(File))
    return File;
  SmallString<128> Mapped(Where->getFilename());
  sys::path::make_absolute(Where->getDirectory(), Mapped);
  return Mapped == File ? File : Where->getFilename();
}

static std::string locationOf(const Marker &M, unsigned Ordinal) {
  const DebugLoc &Where = M.Call->getDebugLoc();
  StringRef File;
  if (M.Form == Marker::Annotation &&
      getConstantStringInfo(M.Call->getArgOperand(2), File))
    if (auto *Line = dyn_cast<ConstantInt>(M.Call->getArgOperand(3)))
      return (applyPrefixMap(File, Where) + ":" + Twine(Line->getZExtValue()))
          .str();
  if (Where)
    return fileAndLine(*Where);
  return (M.Call->getFunction()->getName() + ":" + Twine(Ordinal)).str();
}

/// The branch on an annotation's value, and its successor for a value of 0.
static std::pair<BranchInst *, unsigned> branchOn(CallInst &Annotation) {
  auto *Branch = dyn_cast<BranchInst>(Annotation.getParent()->getTerminator());
  Value *Condition =
      Branch && Branch->isConditional() ? Branch->getCondition() : nullptr;
  // [[likely]] on the statement.
  if (auto *Hint = dyn_cast_or_null<IntrinsicInst>(Condition);
      Hint && Hint->getIntrinsicID() == Intrinsic::expect)
    Condition = Hint->getArgOperand(0);
  auto *Test = dyn_cast_or_null<ICmpInst>(Condition);
  if (!Test || !Test->isEquality() || Test->getOperand(0) != &Annotation)
    return {nullptr, 0};
  return {Branch, Test->getPredicate() == ICmpInst::ICMP_NE};
}

static void noteOutlined(const BasicBlock &BB, MarkedCode &Code) {
  for (const Instruction &I : BB)
    if (auto *Call = dyn_cast<CallBase>(&I))
      for (const Value *Argument : Call->args())
        if (auto *Task = dyn_cast<Function>(Argument))
          Code.Outlined = Task;
}

static bool collectAnnotated(const Marker &M, const DominatorTree &DT,
                             MarkedCode &Code) {
  auto [Branch, IfZero] = branchOn(*M.Call);
  if (!Branch)
    return false;
  Code.Entry = Branch->getSuccessor(IfZero);
  BasicBlock *Other = Branch->getSuccessor(!IfZero);
  if (Code.Entry->getSinglePredecessor() != Code.Before)
    return false;
  // Where the other arm is empty, it may lead straight to the end.
  if (Other->getSinglePredecessor() != Code.Before)
    Code.After = Other;
  for (BasicBlock &BB : Code.parent()) {
    if (!DT.isReachableFromEntry(&BB))
      continue;
    if (Other != Code.After && DT.dominates(Other, &BB))
      noteOutlined(BB, Code);
    if (DT.dominates(Code.Entry, &BB))
      Code.Blocks.insert(&BB);
    else if (!Code.After && DT.dominates(Other, &BB))
      for (BasicBlock *Next : successors(&BB))
        if (!DT.dominates(Other, Next) && !Next->isEHPad())
          Code.After = Next;
  }
  return true;
}

/// Each marker call has been made the last thing before a branch.
static bool collectBracketed(const Marker &M, const DominatorTree &DT,
                             MarkedCode &Code) {
  Code.Entry = Code.Before->getSingleSuccessor();
  SmallVector<std::pair<BasicBlock *, unsigned>> Work = {{Code.Entry, 0}};
  while (!Work.empty()) {
    auto [BB, Depth] = Work.pop_back_val();
    if (!DT.dominates(Code.Entry, BB))
      return false;
    if (!Code.Blocks.insert(BB))
      continue;
    Instruction *Last = BB->getTerminator()->getPrevNode();
    std::optional<Marker> Inner = Last ? markerOf(*Last) : std::nullopt;
    if (Inner && Inner->IsRegion == M.IsRegion) {
      if (Inner->Form == Marker::Begin) {
        ++Depth;
      } else if (Inner->Form == Marker::End && !Depth--) {
        Code.After = BB->getSingleSuccessor();
        continue;
      }
    }
    for (BasicBlock *Next : successors(BB))
      Work.push_back({Next, Depth});
  }
  return Code.After;
}

static void removeMarker(const Marker &M) {
  if (M.Form == Marker::Annotation) {
    auto [Branch, IfZero] = branchOn(*M.Call);
    if (Branch) {
      bool KeepsOther = is_contained(M.Words, "openmp");
      Value *Test = Branch->getCondition();
      Branch->setCondition(
          ConstantInt::getBool(Branch->getContext(), KeepsOther == IfZero));
      ConstantFoldTerminator(Branch->getParent());
      RecursivelyDeleteTriviallyDeadInstructions(Test);
    }
    M.Call->replaceAllUsesWith(M.Call->getArgOperand(0));
  }
  M.Call->eraseFromParent();
}

static SmallVector<Marker> markersIn(Function &F) {
  SmallVector<Marker> Markers;
  for (Instruction &I : instructions(F))
    if (std::optional<Marker> Found = markerOf(I))
      Markers.push_back(std::move(*Found));
  return Markers;
}

/// Makes Other, which is the empty arm of the nest's marker, lead to a copy of
/// the nest and its own variables.
static void copyAsOtherForm(const MarkedCode &Code, BasicBlock &Other) {
  Function &F = Code.parent();
  ValueToValueMapTy Map;
  for (Instruction &I : F.getEntryBlock())
    if (isa<AllocaInst>(I) && !I.use_empty() && all_of(I.users(), [&](User *U) {
          return Code.Blocks.contains(cast<Instruction>(U)->getParent());
        }))
      Map[&I] = IRBuilder<>(&I).Insert(I.clone(), I.getName());
  SmallVector<BasicBlock *> Copies;
  for (BasicBlock *BB : Code.Blocks)
    Map[BB] = Copies.emplace_back(CloneBasicBlock(BB, Map, "", &F));
  remapInstructionsInBlocks(Copies, Map);
  for (auto [BB, Copy] : zip(Code.Blocks, Copies))
    for (BasicBlock *Next : successors(BB))
      if (!Code.Blocks.contains(Next))
        for (PHINode &Phi : Next->phis()) {
          Value *Old = Phi.getIncomingValueForBlock(BB);
          Phi.addIncoming(Map.count(Old) ? &*Map[Old] : Old, Copy);
        }
  Other.getTerminator()->setSuccessor(0, cast<BasicBlock>(Map[Code.Entry]));
}

/// A directive on an inner loop has two forms. A nest keeps the serial one, and
/// all other code that with OpenMP.
static void chooseInnerForms(Function &F) {
  if (none_of(markersIn(F), std::mem_fn(&Marker::IsInner)))
    return;
  auto NestOf = [&](const Marker &M) {
    MarkedCode Code = {MarkedCode::Nest, M.Call->getParent()};
    if (M.Form == Marker::Annotation && !M.IsRegion && !M.IsInner)
      collectAnnotated(M, DominatorTree(F), Code);
    return Code;
  };
  auto HasInner = [](BasicBlock *BB) {
    return any_of(*BB, [](Instruction &I) {
      std::optional<Marker> Found = markerOf(I);
      return Found && Found->IsInner;
    });
  };
  SmallVector<Marker> Markers = markersIn(F);
  for (const Marker &M : reverse(Markers)) {
    MarkedCode Code = NestOf(M);
    if (is_contained(M.Words, "openmp") || none_of(Code.Blocks, HasInner))
      continue;
    auto [Branch, IfZero] = branchOn(*M.Call);
    copyAsOtherForm(Code, *Branch->getSuccessor(!IfZero));
    M.Call->setArgOperand(1, IRBuilder<>(M.Call).CreateGlobalString(
                                 "spd.offload openmp " + join(M.Words, " ")));
  }
  Markers = markersIn(F);
  SmallPtrSet<BasicBlock *, 32> InNests;
  for (const Marker &M : Markers)
    InNests.insert_range(NestOf(M).Blocks);
  for (Marker &M : Markers)
    if (M.IsInner) {
      if (InNests.contains(M.Call->getParent()))
        M.Words.clear();
      removeMarker(M);
    }
  EliminateUnreachableBlocks(F);
}

static void takeMarkersFrom(Function &F, std::vector<MarkedCode> &Into) {
  chooseInnerForms(F);
  SmallVector<Marker> Markers = markersIn(F);
  for (const Marker &M : Markers)
    if (M.Form != Marker::Annotation)
      M.Call->getParent()->splitBasicBlock(M.Call->getNextNode());

  DominatorTree DT(F);
  unsigned Ordinal = 0;
  SmallVector<std::pair<BasicBlock *, StringRef>> Traits;
  for (const Marker &M : Markers) {
    if (M.Form == Marker::End || !DT.isReachableFromEntry(M.Call->getParent()))
      continue;
    MarkedCode Code;
    Code.Kind = M.IsRegion ? MarkedCode::Region : MarkedCode::Nest;
    Code.Before = M.Call->getParent();
    Code.Location = locationOf(M, ++Ordinal);
    Code.Where = M.Call->getDebugLoc();
    Code.Reassociate = is_contained(M.Words, "reassociate");
    if (M.Form == Marker::Annotation ? collectAnnotated(M, DT, Code)
                                     : collectBracketed(M, DT, Code)) {
      FoldSingleEntryPHINodes(Code.Entry);
      if (is_contained(M.Words, "directive"))
        Traits.push_back({Code.Entry, ImpliedMetadata});
      if (is_contained(M.Words, "shared"))
        Traits.push_back({Code.Entry, SharedMetadata});
      Into.push_back(std::move(Code));
    } else {
      emitWarning("sluice-offload", F, "marker ignored",
                  Refusal(Reason::BadMarker, Code.Where,
                          {M.Call->getCalledFunction()->getName().str()}));
    }
  }
  for_each(Markers, removeMarker);
  for (auto [Entry, Trait] : Traits)
    Entry->getTerminator()->setMetadata(Trait, MDNode::get(F.getContext(), {}));
}

/// Turns the annotations "spd.copy NAME" of variables into metadata.
static void takeCopyMarks(Function &Annotate) {
  LLVMContext &Context = Annotate.getContext();
  for (User *U : make_early_inc_range(Annotate.users())) {
    auto *Call = cast<CallBase>(U);
    StringRef Name;
    if (!getConstantStringInfo(Call->getArgOperand(1), Name) ||
        !Name.consume_front("spd.copy "))
      continue;
    if (auto *Slot = dyn_cast<AllocaInst>(Call->getArgOperand(0)))
      Slot->setMetadata(CopyMetadata,
                        MDNode::get(Context, MDString::get(Context, Name)));
    Call->eraseFromParent();
  }
}

std::vector<MarkedCode> sluice::takeMarkers(Module &M) {
  inlineOutlined(M);
  SmallPtrSet<Function *, 8> Marked;
  SmallVector<Function *> Declarations;
  for (Function &F : M) {
    if (F.getIntrinsicID() == Intrinsic::var_annotation)
      takeCopyMarks(F);
    if (F.getIntrinsicID() != Intrinsic::annotation &&
        !F.getName().starts_with("sluice."))
      continue;
    for (User *U : F.users())
      if (std::optional<Marker> Found = markerOf(*U)) {
        Marked.insert(Found->Call->getFunction());
        if (!is_contained(Declarations, &F))
          Declarations.push_back(&F);
      }
  }
  std::vector<MarkedCode> Result;
  for (Function &F : M)
    if (Marked.contains(&F))
      takeMarkersFrom(F, Result);
  for (Function *F : Declarations)
    if (F->isDeclaration() && F->use_empty())
      F->eraseFromParent();
  return Result;
}
