// Lets launches wait. Until now each launch was a call that did its work at
// once, and the optimiser has respected that. It stays true as far as the
// program can tell, because from a deferred launch onwards every access is
// announced, and everything else that could observe memory first syncs.
// Functions that are called there get a copy that does the same.

#include "Descriptors.h"
#include "Effects.h"
#include "HostLoops.h"
#include "Launchers.h"
#include "Statements.h"
#include "sluice/Offload/Offload.h"
#include "sluice/Runtime/ABI.h"
#include "sluice/Support/Diagnostics.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using namespace sluice;

/// On the begin call of a region that has been through this step.
static constexpr StringLiteral DoneAttribute = "sluice-deferred";
static constexpr unsigned MaxHelperSize = 2000, MaxCopiedSize = 200000;
static constexpr unsigned MaxStatements = 32, MaxBlockLength = 256;
/// Past these, a host loop is not copied: everything runs before it starts.
static constexpr unsigned MaxLoopSize = 10000, MaxVersions = 128;

namespace {
/// What may be true at a point of the host's code.
struct State {
  bool InRegion = false, Pending = false;
};

/// The copies of functions that announce their accesses.
class Copies {
public:
  explicit Copies(Module &M) : Launches(M) {}

  /// Whether a call of Callee may be given a copy.
  bool allows(Function &Callee);
  Function *of(Function &Callee);

  Launchers Launches;
  /// Copies that do not announce yet.
  SmallVector<Function *> Unfinished;

private:
  DenseMap<Function *, bool> Allowed;
  DenseMap<Function *, Function *> Made;
  unsigned CopiedSize = 0;
};

class Announcer {
public:
  Announcer(Function &F, bool IsCopy, Copies &Callees, const Options &Opts)
      : F(F), IsCopy(IsCopy), Callees(Callees), Opts(Opts), Effects(F) {}
  void run();

private:
  Effect effectOf(Instruction &I, State Now);
  State after(Instruction &I, State Now);
  /// Each reachable instruction, with the state before it.
  SmallVector<std::pair<Instruction *, State>> flow();
  bool versionOneLoop();
  void announce(Instruction &I, State Now);
  void explain(Reason Why, DebugLoc Where,
               ArrayRef<std::string> Arguments = {});

  Function &F;
  bool IsCopy;
  Copies &Callees;
  const Options &Opts;
  EffectAnalysis Effects;
  /// Blocks that are entered only with nothing pending, and loops already seen.
  SmallPtrSet<BasicBlock *, 8> Clean, Headers;
  std::set<std::pair<Reason, unsigned>> Explained;
  unsigned NumVersions = 0;
};
} // namespace

/// A copy calls into the runtime, which may run launches on any memory, and
/// passes it pointers that outlive the call.
template <typename Holder>
static void dropMemoryClaims(Holder &H, unsigned NumArguments) {
  AttributeMask Claims;
  for (Attribute::AttrKind Kind :
       {Attribute::Memory, Attribute::NoSync, Attribute::NoFree,
        Attribute::NoCallback, Attribute::Speculatable, Attribute::WillReturn,
        Attribute::NoRecurse, Attribute::NoAlias, Attribute::Captures,
        Attribute::ReadNone, Attribute::ReadOnly, Attribute::WriteOnly,
        Attribute::Initializes, Attribute::Writable, Attribute::DeadOnReturn,
        Attribute::DeadOnUnwind})
    Claims.addAttribute(Kind);
  H.removeFnAttrs(Claims);
  for (unsigned I = 0; I < NumArguments; ++I)
    H.removeParamAttrs(I, Claims);
}

bool Copies::allows(Function &Callee) {
  auto [Known, IsNew] = Allowed.try_emplace(&Callee, false);
  if (!IsNew)
    return Known->second;
  unsigned Size = Callee.getInstructionCount();
  if ((Size > MaxHelperSize && !Launches.contains(Callee)) ||
      CopiedSize + Size > MaxCopiedSize ||
      Callee.hasFnAttribute(Attribute::Naked) || Callee.isPresplitCoroutine() ||
      any_of(Callee, [](BasicBlock &BB) { return BB.hasAddressTaken(); }))
    return false;
  // Assembly may define a label, which must stay unique.
  for (Instruction &I : instructions(Callee))
    if (auto *Call = dyn_cast<CallBase>(&I);
        Call && (Call->cannotDuplicate() || Call->isInlineAsm()))
      return false;
  CopiedSize += Size;
  return Known->second = true;
}

Function *Copies::of(Function &Callee) {
  Function *&Copy = Made[&Callee];
  if (Copy)
    return Copy;
  ValueToValueMapTy Map;
  Copy = CloneFunction(&Callee, Map);
  Copy->setName(Callee.getName() + ".announced");
  Copy->setLinkage(GlobalValue::InternalLinkage);
  Copy->setComdat(nullptr);
  dropMemoryClaims(*Copy, Copy->arg_size());
  Launches.addCopy(Callee, *Copy);
  Unfinished.push_back(Copy);
  return Copy;
}

Effect Announcer::effectOf(Instruction &I, State Now) {
  if (isa<ReturnInst, ResumeInst>(I))
    return !Now.Pending                   ? Effect()
           : IsCopy && isa<ReturnInst>(I) ? Effects.effectOfReturn()
                                          : Effect{Effect::Anything};
  if (!Now.Pending && !(Now.InRegion && Callees.Launches.contains(I)))
    return {};
  Effect Result = Effects.effectOf(I);
  if (Result.Kind == Effect::Visible &&
      !Callees.allows(*cast<CallBase>(I).getCalledFunction()))
    return {Effect::Anything};
  return Result;
}

State Announcer::after(Instruction &I, State Now) {
  std::optional<RuntimeFunction> Which = runtimeCallee(I);
  if (Which == RuntimeFunction::RegionBegin)
    return {Now.InRegion || !cast<CallInst>(I).hasFnAttr(DoneAttribute),
            Now.Pending};
  if (Which == RuntimeFunction::RegionEnd)
    return {IsCopy, false};
  if (Which == RuntimeFunction::Sync ||
      effectOf(I, Now).Kind == Effect::Anything)
    return {Now.InRegion, false};
  return {Now.InRegion,
          Now.Pending || (Now.InRegion && Callees.Launches.contains(I))};
}

SmallVector<std::pair<Instruction *, State>> Announcer::flow() {
  DenseMap<BasicBlock *, State> OnEntry = {
      {&F.getEntryBlock(), {IsCopy, IsCopy}}};
  SmallSetVector<BasicBlock *, 16> Work;
  Work.insert(&F.getEntryBlock());
  while (!Work.empty()) {
    BasicBlock *BB = Work.pop_back_val();
    State Now = OnEntry[BB];
    for (Instruction &I : *BB)
      Now = after(I, Now);
    for (BasicBlock *Next : successors(BB)) {
      auto [Known, IsNew] = OnEntry.try_emplace(Next);
      State Old = Known->second;
      State New = {Old.InRegion || Now.InRegion,
                   Old.Pending || (Now.Pending && !Clean.contains(Next))};
      Known->second = New;
      if (IsNew || New.InRegion != Old.InRegion || New.Pending != Old.Pending)
        Work.insert(Next);
    }
  }
  SmallVector<std::pair<Instruction *, State>> Result;
  for (BasicBlock &BB : F)
    if (auto Known = OnEntry.find(&BB); Known != OnEntry.end()) {
      State Now = Known->second;
      for (Instruction &I : BB) {
        if (Now.InRegion || Now.Pending)
          Result.push_back({&I, Now});
        Now = after(I, Now);
      }
    }
  return Result;
}

void Announcer::explain(Reason Why, DebugLoc Where,
                        ArrayRef<std::string> Arguments) {
  if (Explained.insert({Why, Where ? Where.getLine() : 0}).second)
    emitMissed(OffloadPassName, F, "a cascade ends here",
               Refusal(Why, std::move(Where), Arguments));
}

bool Announcer::versionOneLoop() {
  SmallPtrSet<BasicBlock *, 16> Announcing;
  for (auto [I, Now] : flow())
    if (Effect E = effectOf(*I, Now);
        E.Kind != Effect::Known || !E.Touches.empty())
      Announcing.insert(I->getParent());
  DominatorTree DT(F);
  LoopInfo Loops(DT);
  for (Loop *L : Loops.getLoopsInPreorder()) {
    if (none_of(L->blocks(),
                [&](BasicBlock *BB) { return Announcing.contains(BB); }) ||
        any_of(L->blocks(), [&](BasicBlock *BB) {
          return Callees.Launches.contains(*BB) || Headers.contains(BB);
        }))
      continue;
    Headers.insert_range(L->blocks());
    explain(Reason::HostLoop, L->getStartLoc());
    size_t Size = 0;
    for (BasicBlock *BB : L->blocks())
      Size += BB->size();
    if (BasicBlock *Before = L->getLoopPreheader();
        Before && (Size > MaxLoopSize || ++NumVersions > MaxVersions)) {
      IRBuilder<> B(Before->getTerminator());
      callRuntime(B, RuntimeFunction::Sync);
      continue;
    }
    SmallPtrSet<BasicBlock *, 32> Old(llvm::from_range, make_pointer_range(F));
    if (BasicBlock *Plain = addAnnouncedVersion(*L, Loops, DT))
      Clean.insert(Plain);
    for (BasicBlock &BB : F)
      if (!Old.contains(&BB))
        Headers.insert(&BB);
    return true;
  }
  return false;
}

void Announcer::announce(Instruction &I, State Now) {
  auto *Call = dyn_cast<CallBase>(&I);
  if (runtimeCallee(I) == RuntimeFunction::Launch && Now.InRegion) {
    Call->setArgOperand(2, ConstantInt::get(Call->getArgOperand(2)->getType(),
                                            SLUICE_LAUNCH_DEFERRED));
    if (std::optional<stream::Kernel> K = kernelOf(Call->getArgOperand(0)))
      if (K->SafeWidth == 1 || !K->Accumulators.empty())
        explain(K->SafeWidth == 1 ? Reason::GeneralKernel : Reason::Reduction,
                I.getDebugLoc());
  }
  Effect E = effectOf(I, Now);
  if (E.Kind == Effect::Visible) {
    Call->setCalledFunction(Callees.of(*Call->getCalledFunction()));
    dropMemoryClaims(*Call, Call->arg_size());
    Call->setMetadata(LLVMContext::MD_noalias, nullptr);
    Call->setMetadata(LLVMContext::MD_alias_scope, nullptr);
  }
  if (!Now.Pending || (E.Kind != Effect::Anything && E.Touches.empty()))
    return;

  IRBuilder<> B(&I);
  B.SetInsertPoint(SplitBlockAndInsertIfThen(emitIsPending(B), &I, false));
  if (E.Kind == Effect::Anything) {
    callRuntime(B, RuntimeFunction::Sync);
    if (Call && !Call->doesNotReturn())
      explain(Reason::OpaqueCall, I.getDebugLoc(),
              {Call->getCalledFunction()
                   ? demangle(Call->getCalledFunction()->getName())
                   : "the callee"});
  }
  for (const Touch &T : E.Touches)
    callRuntime(B, RuntimeFunction::Touch,
                {T.Address, B.CreateZExtOrTrunc(T.SizeInBytes, B.getInt64Ty()),
                 B.getInt32(T.Writes)});
}

void Announcer::run() {
  forwardTemporaries(F, to_vector(make_first_range(flow())));
  while (versionOneLoop())
    ;
  unsigned Statements = 0;
  for (auto [I, Now] : flow())
    if (Now.InRegion && Now.Pending && Statements < MaxStatements)
      Statements += offerStatement(*I, Effects, Opts);
  Effects.forget();

  // Blocks are about to be split, and only the first holds fixed allocas.
  BasicBlock &Entry = F.getEntryBlock();
  for (Instruction &I : make_early_inc_range(Entry))
    if (auto *Slot = dyn_cast<AllocaInst>(&I);
        Slot && Slot->isStaticAlloca() && &I != &Entry.front())
      I.moveBefore(Entry.begin());
  auto Reached = flow();
  // A split moves the rest of its block, so cut long ones up first.
  unsigned Length = 0;
  for (Instruction *I : reverse(make_first_range(Reached))) {
    Length = I->isTerminator() ? 0 : Length + 1;
    if (Length > MaxBlockLength && isa<LoadInst, StoreInst>(I)) {
      I->getParent()->splitBasicBlock(I);
      Length = 0;
    }
  }
  for (auto [I, Now] : Reached)
    announce(*I, Now);
}

bool sluice::deferLaunches(Module &M, const Options &Opts) {
  SmallSetVector<Function *, 8> Hosts;
  for (CallInst *Begin : callsTo(M, RuntimeFunction::RegionBegin))
    if (!Begin->hasFnAttr(DoneAttribute))
      Hosts.insert(Begin->getFunction());

  Copies Callees(M);
  for (Function *F : Hosts)
    Announcer(*F, false, Callees, Opts).run();
  while (!Callees.Unfinished.empty())
    Announcer(*Callees.Unfinished.pop_back_val(), true, Callees, Opts).run();
  for (CallInst *Begin : callsTo(M, RuntimeFunction::RegionBegin))
    Begin->addFnAttr(Attribute::get(M.getContext(), DoneAttribute));
  return !Hosts.empty();
}
