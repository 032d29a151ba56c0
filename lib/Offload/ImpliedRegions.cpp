// Leaving a region runs its queue, so a region inside another would end each
// cascade. A function that any region calls therefore gets none of its own.

#include "ImpliedRegions.h"
#include "Launchers.h"
#include "Variants.h"
#include "sluice/Extract/Directives.h"
#include "sluice/Support/FileAndLine.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace sluice;

using BlockSet = SetVector<BasicBlock *>;

static Function *definedCallee(Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Callee && !Callee->isDeclaration() ? Callee : nullptr;
}

/// Adds the functions that Blocks call, directly or not.
static void addCallees(ArrayRef<BasicBlock *> Blocks,
                       SmallPtrSetImpl<Function *> &Into) {
  SmallVector<BasicBlock *> Work(Blocks);
  while (!Work.empty())
    for (Instruction &I : *Work.pop_back_val())
      if (Function *Callee = definedCallee(I);
          Callee && Into.insert(Callee).second)
        append_range(Work, make_pointer_range(*Callee));
}

namespace {
struct Candidate {
  /// For a loop, only Blocks is known at first.
  MarkedCode Code;
  Loop *TheLoop = nullptr;
  /// If it is a region already.
  CallInst *Begin = nullptr;

  BasicBlock *start() const {
    return TheLoop ? TheLoop->getHeader() : Code.Before;
  }
};

class RegionFinder {
public:
  /// Nests in these blocks need no region, nor do those of their callees.
  void settle(const BlockSet &Region) {
    Settled.insert_range(Region);
    addCallees(Region.getArrayRef(), SettledCallees);
  }
  void ignore(const BlockSet &Blocks) { Settled.insert_range(Blocks); }
  /// Call after those two.
  void addNest(BasicBlock &At);
  void offer(Candidate Region) { Candidates.push_back(std::move(Region)); }
  std::vector<MarkedCode> run(HostTest MayHold);

private:
  LoopInfo &loopsOf(Function &F);
  /// How many nests the blocks reach, counting each call anew.
  double weigh(ArrayRef<BasicBlock *> Blocks);
  double weigh(Function &F);
  void findLoops(ArrayRef<BasicBlock *> Blocks, Loop *Outer,
                 SetVector<Loop *> &Into, SmallPtrSetImpl<Function *> &Seen);
  void markSteps(const Candidate &Region);
  bool frameLoop(Candidate &Region);

  SmallPtrSet<BasicBlock *, 32> Settled;
  SmallPtrSet<Function *, 8> SettledCallees;
  /// The blocks with a nest, and those that lead to one.
  SmallPtrSet<BasicBlock *, 32> Nests, Leading;
  SetVector<Function *> Hosts;
  DenseMap<Function *, double> Weights;
  DenseMap<Function *, std::unique_ptr<LoopInfo>> Loops;
  std::vector<Candidate> Candidates;
};
} // namespace

void RegionFinder::addNest(BasicBlock &At) {
  Nests.insert(&At);
  SmallVector<BasicBlock *> Work = {&At};
  while (!Work.empty()) {
    BasicBlock *BB = Work.pop_back_val();
    Function *F = BB->getParent();
    if (Settled.contains(BB) || SettledCallees.contains(F))
      continue;
    Leading.insert(BB);
    if (Hosts.insert(F))
      for (User *U : F->users())
        if (auto *Call = dyn_cast<CallBase>(U);
            Call && Call->getCalledFunction() == F)
          Work.push_back(Call->getParent());
  }
}

LoopInfo &RegionFinder::loopsOf(Function &F) {
  std::unique_ptr<LoopInfo> &Known = Loops[&F];
  return Known ? *Known
               : *(Known = std::make_unique<LoopInfo>(DominatorTree(F)));
}

double RegionFinder::weigh(ArrayRef<BasicBlock *> Blocks) {
  double Sum = 0;
  for (BasicBlock *BB : Blocks) {
    if (!Leading.contains(BB))
      continue;
    Sum += Nests.contains(BB);
    for (Instruction &I : *BB)
      if (Function *Callee = definedCallee(I); Hosts.contains(Callee))
        Sum += weigh(*Callee);
  }
  return Sum;
}

double RegionFinder::weigh(Function &F) {
  if (!Weights.try_emplace(&F).second)
    return Weights[&F];
  double Sum = weigh(to_vector(make_pointer_range(F)));
  return Weights[&F] = Sum;
}

/// The loops with nests that are next inside Outer, there or in callees.
void RegionFinder::findLoops(ArrayRef<BasicBlock *> Blocks, Loop *Outer,
                             SetVector<Loop *> &Into,
                             SmallPtrSetImpl<Function *> &Seen) {
  for (BasicBlock *BB : Blocks) {
    if (!Leading.contains(BB))
      continue;
    if (Loop *L = loopsOf(*BB->getParent()).getLoopFor(BB); L && L != Outer) {
      while (L->getParentLoop() && L->getParentLoop() != Outer)
        L = L->getParentLoop();
      Into.insert(L);
      continue;
    }
    for (Instruction &I : *BB)
      if (Function *Callee = definedCallee(I);
          Hosts.contains(Callee) && Seen.insert(Callee).second)
        findLoops(to_vector(make_pointer_range(*Callee)), nullptr, Into, Seen);
  }
}

/// The outermost loop may only repeat a whole run. So the time loop is taken to
/// be the innermost one that has half the nests of the loop round it.
void RegionFinder::markSteps(const Candidate &Region) {
  SetVector<Loop *> Outermost;
  SmallPtrSet<Function *, 8> Seen = {Region.start()->getParent()};
  findLoops(Region.Code.Blocks.getArrayRef(), nullptr, Outermost, Seen);
  for (Loop *Time : Outermost) {
    while (true) {
      SetVector<Loop *> Inner;
      findLoops(Time->getBlocks(), Time, Inner, Seen);
      double Half = weigh(Time->getBlocks()) / 2;
      Inner.remove_if([&](Loop *L) { return weigh(L->getBlocks()) < Half; });
      if (Inner.size() != 1)
        break;
      Time = Inner.front();
    }
    if (Time->getHeader()->isEHPad())
      continue;
    IRBuilder<> B(&*Time->getHeader()->getFirstInsertionPt());
    if (runtimeCallee(*B.GetInsertPoint()) != RuntimeFunction::Step)
      callRuntime(B, RuntimeFunction::Step);
  }
}

bool RegionFinder::frameLoop(Candidate &Region) {
  Loop &L = *Region.TheLoop;
  MarkedCode &Code = Region.Code;
  Function &F = *L.getHeader()->getParent();
  Code.Kind = MarkedCode::Region;
  Code.Entry = L.getHeader();
  Code.Where = L.getStartLoc();
  Code.Location =
      Code.Where ? fileAndLine(*Code.Where) : (F.getName() + ":0").str();
  Code.Before = L.getLoopPreheader();
  if (!Code.Before && !Code.Entry->isEHPad())
    Code.Before = InsertPreheaderForLoop(&L, nullptr, nullptr, nullptr, false);
  return Code.Before;
}

/// Erases the calls that frame and pace a region. The optimiser may have given
/// it several begins in its function, which go together.
static void removeRegion(const Candidate &Region,
                         SmallSetVector<Instruction *, 16> &Doomed) {
  for (Instruction &I : instructions(*Region.Begin->getFunction())) {
    std::optional<RuntimeFunction> Which = runtimeCallee(I);
    if (Which == RuntimeFunction::Step
            ? Region.Code.Blocks.contains(I.getParent())
            : (Which == RuntimeFunction::RegionBegin ||
               Which == RuntimeFunction::RegionEnd) &&
                  I.getOperand(0) == Region.Begin->getOperand(0))
      Doomed.insert(&I);
  }
}

std::vector<MarkedCode> RegionFinder::run(HostTest MayHold) {
  for (Function *F : Hosts)
    if (!loopsOf(*F).empty() && MayHold(*F))
      for (Loop *L : reverse(loopsOf(*F))) {
        Candidates.push_back({{}, L});
        Candidates.back().Code.Blocks.insert_range(L->blocks());
      }
  llvm::erase_if(Candidates, [&](const Candidate &C) {
    return !C.Begin && weigh(C.Code.Blocks.getArrayRef()) == 0;
  });
  SmallPtrSet<Function *, 8> Covered = SettledCallees;
  for (const Candidate &C : Candidates)
    addCallees(C.Code.Blocks.getArrayRef(), Covered);

  SmallVector<Candidate *> Chosen;
  SmallSetVector<Instruction *, 16> Doomed;
  for (Candidate &C : Candidates) {
    bool IsInner =
        Covered.contains(C.start()->getParent()) ||
        Settled.contains(C.start()) ||
        any_of(Candidates, [&](const Candidate &Other) {
          return &Other != &C && Other.Code.Blocks.contains(C.start());
        });
    if (IsInner && C.Begin)
      removeRegion(C, Doomed);
    else if (!IsInner && !C.Begin)
      Chosen.push_back(&C);
  }
  for (Instruction *I : Doomed)
    I->eraseFromParent();

  std::vector<MarkedCode> Regions;
  for (Candidate *C : Chosen)
    if (!C->TheLoop || frameLoop(*C)) {
      markSteps(*C);
      Regions.push_back(C->Code);
    }
  return Regions;
}

std::vector<MarkedCode> sluice::findImpliedRegions(const MarkedProgram &Program,
                                                   HostTest MayHold) {
  RegionFinder Finder;
  for (const MarkedCode *Region : Program.OwnRegions)
    Finder.settle(Region->Blocks);
  for (const MarkedCode *Nest : Program.Nests)
    Finder.ignore(Nest->Blocks);
  for (const MarkedCode *Nest : Program.Nests)
    if (isImplied(*Nest))
      Finder.addNest(*Nest->Before);
  for (const MarkedCode *Region : Program.DataRegions)
    Finder.offer({*Region});
  return Finder.run(MayHold);
}

/// The blocks that lie wholly between a begin call and its ends.
static BlockSet blocksAfter(CallInst &Begin) {
  auto Frames = [&](BasicBlock *BB) {
    return BB == Begin.getParent() || any_of(*BB, [&](Instruction &I) {
             return runtimeCallee(I) == RuntimeFunction::RegionEnd &&
                    I.getOperand(0) == Begin.getOperand(0);
           });
  };
  BlockSet Blocks;
  SmallVector<BasicBlock *> Work(successors(Begin.getParent()));
  // The region may be over within one block.
  for (Instruction *I = &Begin; I; I = I->getNextNode())
    if (runtimeCallee(*I) == RuntimeFunction::RegionEnd)
      return Blocks;
  while (!Work.empty())
    if (BasicBlock *BB = Work.pop_back_val(); !Frames(BB) && Blocks.insert(BB))
      append_range(Work, successors(BB));
  return Blocks;
}

std::vector<MarkedCode> sluice::findImpliedRegionsAtLink(Module &M,
                                                         HostTest MayHold) {
  RegionFinder Finder;
  for (CallInst *Begin : callsTo(M, RuntimeFunction::RegionBegin)) {
    MarkedCode Code = {MarkedCode::Region, Begin->getParent()};
    Code.Blocks = blocksAfter(*Begin);
    if (Begin->hasFnAttr(ProvisionalAttribute))
      Finder.offer({Code, nullptr, Begin});
    else
      Finder.settle(Code.Blocks);
  }
  for (CallInst *Launch : callsTo(M, RuntimeFunction::Launch))
    if (!Launch->hasFnAttr(LaterVariantAttribute))
      Finder.addNest(*Launch->getParent());
  return Finder.run(MayHold);
}
