// The analysis runs only if a region calls unknown code.

#include "HiddenArrays.h"
#include "CxxLibrary.h"
#include "Effects.h"
#include "PointsTo.h"
#include "sluice/Runtime/Lending.h"
#include "sluice/Support/RuntimeFunctions.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace sluice;

static constexpr StringLiteral ReachMark = "sluice.reach",
                               MissMark = "sluice.misses_arrays",
                               PartMark = "sluice.misses_some";

namespace {
/// What a region runs, also in the functions that it calls.
struct RegionCalls {
  SmallVector<CallBase *> Launches, Unknown;
};
} // namespace

static RegionCalls callsOf(CallInst &Begin) {
  RegionCalls Found;
  SetVector<Instruction *> Starts;
  Starts.insert(Begin.getNextNode());
  for (unsigned Next = 0; Next < Starts.size(); ++Next) {
    Instruction *I = Starts[Next];
    EffectAnalysis Effects(*I->getFunction());
    for (; I && (runtimeCallee(*I) != RuntimeFunction::RegionEnd ||
                 I->getOperand(0) != Begin.getArgOperand(0));
         I = I->getNextNode()) {
      if (I->isTerminator())
        for (BasicBlock *Successor : successors(I))
          Starts.insert(&Successor->front());
      auto *Call = dyn_cast<CallBase>(I);
      if (!Call || isa<IntrinsicInst>(Call))
        continue;
      auto Kind = Effects.effectOf(*Call).Kind;
      if (runtimeCallee(*Call) == RuntimeFunction::Launch)
        Found.Launches.push_back(Call);
      else if (Kind == Effect::Visible)
        Starts.insert(&Call->getCalledFunction()->front().front());
      else if ((Kind == Effect::Anything || editsString(*Call)) &&
               canSuspendFor(*Call))
        Found.Unknown.push_back(Call);
    }
  }
  return Found;
}

using ReachMap = DenseMap<Instruction *, uint32_t>;

namespace {
/// The unknown calls of the regions whose nests use only hidden arrays, and of
/// those that have some for a device to keep.
struct MissingCalls {
  MissingCalls(ArrayRef<RegionCalls> Regions, const ReachMap &Reach,
               bool HasDevices) {
    auto IsHidden = [&](CallBase *L) {
      return Reach.lookup(L) & SLUICE_LAUNCH_HIDDEN;
    };
    auto HasHidden = [&](CallBase *L) {
      return Reach.lookup(L) >= SLUICE_LAUNCH_HIDDEN_SOURCE;
    };
    for (const RegionCalls &Region : Regions)
      if (!Region.Launches.empty() && all_of(Region.Launches, IsHidden))
        All.insert_range(Region.Unknown);
      else if (HasDevices && any_of(Region.Launches, HasHidden))
        Some.insert_range(Region.Unknown);
  }
  std::pair<size_t, size_t> count() const { return {All.size(), Some.size()}; }

  SmallSetVector<CallBase *, 16> All, Some;
};
} // namespace

void sluice::markHiddenArrays(Module &M, ArrayRef<CallInst *> Begins,
                              bool HasDevices) {
  SmallVector<RegionCalls> Regions;
  SmallVector<Function *> Hosts;
  SmallPtrSet<CallBase *, 16> Unknown;
  for (CallInst *Begin : Begins) {
    Unknown.insert_range(Regions.emplace_back(callsOf(*Begin)).Unknown);
    Hosts.push_back(Begin->getFunction());
  }
  if (Unknown.empty())
    return;
  ReachMap Reach = findReach(M, Hosts, Unknown, Hiding::LocalVariables);
  MissingCalls Missing(Regions, Reach, HasDevices);
  if (Function *Main = findMain(M);
      Main && Missing.All.size() < Unknown.size()) {
    ReachMap Other = findReach(M, Hosts, Unknown, Hiding::StaticVariables);
    if (MissingCalls More(Regions, Other, HasDevices);
        More.count() > Missing.count()) {
      Reach = std::move(Other);
      Missing = std::move(More);
      // C lets another file call main.
      IRBuilder<> B(&*Main->front().getFirstNonPHIOrDbgOrAlloca());
      B.CreateCall(
          M.getOrInsertFunction("sluice_run_suspended", B.getVoidTy()));
    }
  }
  if (Missing.All.empty() && Missing.Some.empty())
    return;
  LLVMContext &C = M.getContext();
  for (CallBase *Call : Missing.All)
    Call->setMetadata(MissMark, MDNode::get(C, {}));
  for (CallBase *Call : Missing.Some)
    if (!Missing.All.contains(Call))
      Call->setMetadata(PartMark, MDNode::get(C, {}));
  for (auto [I, Flags] : Reach)
    if (Flags &= HasDevices ? UINT32_MAX : SLUICE_LAUNCH_HIDDEN_SOURCE - 1;
        Flags)
      I->setMetadata(ReachMark,
                     MDNode::get(C, ConstantAsMetadata::get(ConstantInt::get(
                                        Type::getInt32Ty(C), Flags))));
}

void sluice::unmarkHiddenArrays(Module &M) {
  unsigned Kinds[] = {M.getMDKindID(ReachMark), M.getMDKindID(MissMark),
                      M.getMDKindID(PartMark)};
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      for (unsigned Kind : Kinds)
        I.setMetadata(Kind, nullptr);
}

uint32_t sluice::reachOf(ArrayRef<Instruction *> Code) {
  uint32_t Flags = 0;
  for (Instruction *I : Code) {
    if (!I->mayReadOrWriteMemory())
      continue;
    MDNode *Mark = I->getMetadata(ReachMark);
    if (!Mark)
      return 0;
    Flags |= mdconst::extract<ConstantInt>(Mark->getOperand(0))->getZExtValue();
  }
  return Flags;
}

void sluice::inheritReach(Instruction &Access, const CallBase &Allocation) {
  Access.setMetadata(ReachMark, Allocation.getMetadata(ReachMark));
}

bool sluice::missesArrays(const CallBase &Call) {
  return Call.hasMetadata(MissMark);
}

bool sluice::missesSomeArrays(const CallBase &Call) {
  return Call.hasMetadata(PartMark);
}
