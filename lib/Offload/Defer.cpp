// Lets launches wait. Until now each launch was a call that did its work at
// once, and the optimiser has respected that. It stays true as far as the
// program can tell, because from a deferred launch onwards every access is
// announced, and everything else that could observe memory first syncs.
// Functions that are called there get a copy that does the same.

#include "CascadeEnds.h"
#include "Copies.h"
#include "CxxLibrary.h"
#include "Descriptors.h"
#include "DirectCalls.h"
#include "Effects.h"
#include "GuardedLoads.h"
#include "Harmless.h"
#include "HiddenArrays.h"
#include "HostLoops.h"
#include "LoopAccesses.h"
#include "LoopStatements.h"
#include "PersistentRequests.h"
#include "Statements.h"
#include "StepCounts.h"
#include "Variants.h"
#include "Wrappers.h"
#include "sluice/Extract/Constants.h"
#include "sluice/Extract/Fortran.h"
#include "sluice/Offload/Offload.h"
#include "sluice/Runtime/ABI.h"
#include "sluice/Support/Definitions.h"
#include "sluice/Support/Diagnostics.h"
#include "sluice/Support/FortranWords.h"
#include "sluice/Support/Reasons/Offload.def"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace sluice;

/// On the begin call of a region that has been through this step.
static constexpr StringLiteral DoneAttribute = "sluice-deferred";
static constexpr unsigned MaxStatements = 32;
/// An announcement that is skipped in line adds blocks and a live address, and
/// the register allocator takes time for their product. Past this many in a
/// function, each is one call.
static constexpr unsigned MaxInlineTests = 64;
/// But code generation takes quadratic time in one very long block, so a test
/// in line still ends a block now and then.
static constexpr unsigned MaxCallsInBlock = 256;
/// Past these, a host loop is not copied: everything runs before it starts.
static constexpr unsigned MaxLoopSize = 10000, MaxVersions = 128;

namespace {
/// What may be true at a point of the host's code.
struct State {
  bool InRegion = false, Pending = false;
};

class Announcer {
public:
  Announcer(Function &F, bool IsCopy, Copies &Callees, Wrappers &Wrap,
            MPIWrappers *Messages, const Options &Opts,
            const TargetLibraryInfo &Library)
      : F(F), IsCopy(IsCopy), Callees(Callees), Wrap(Wrap), Messages(Messages),
        Opts(Opts), Library(Library), Effects(F) {}
  /// Returns where it has said that a cascade ends.
  CascadeEnds run();

private:
  Effect effectOf(Instruction &I, State Now);
  State after(Instruction &I, State Now);
  /// Each reachable instruction, with the state before it.
  SmallVector<std::pair<Instruction *, State>> flow();
  void explainLoop(const Loop &L);
  void summariseLoops();
  void offerSimpleLoops();
  /// Gives the loops that Wanted picks, from the outside in, a version that
  /// announces nothing. Returns whether there were any.
  bool versionLoops(function_ref<bool(const Loop &)> Wanted);
  void versionHostLoops();
  void announceTouches(Instruction &I, ArrayRef<Touch> Touches);
  void explainCall(CallBase &Call);
  void announce(Instruction &I, State Now);
  void explain(ReasonId Why, const BasicBlock *In, DebugLoc Where,
               ArrayRef<std::string> Arguments = {}, StringRef OtherFix = "");

  Function &F;
  bool IsCopy;
  Copies &Callees;
  Wrappers &Wrap;
  /// Null unless the module calls MPI.
  MPIWrappers *Messages;
  const Options &Opts;
  const TargetLibraryInfo &Library;
  EffectAnalysis Effects;
  /// Blocks that are entered only with nothing pending.
  SmallPtrSet<BasicBlock *, 8> Clean;
  std::set<std::pair<ReasonId, unsigned>> Explained;
  CascadeEnds Ends;
  unsigned NumAnnounced = 0;
};
} // namespace

Effect Announcer::effectOf(Instruction &I, State Now) {
  if (isa<ReturnInst, ResumeInst>(I))
    return !Now.Pending                   ? Effect()
           : IsCopy && isa<ReturnInst>(I) ? Effects.effectOfReturn()
                                          : Effect{Effect::Anything};
  if ((!Now.Pending && !(Now.InRegion && Callees.Launches.contains(I))) ||
      (Messages && isAnnouncedByLoop(I)))
    return {};
  Effect Result = Effects.effectOf(I);
  if (Result.Kind != Effect::Visible)
    return Result;
  switch (Callees.treatmentOf(cast<CallBase>(I), Effects)) {
  case Copies::Needless:
    return {Effect::Known, Result.Touches};
  case Copies::Copied:
    return Result;
  case Copies::Refused:
    break;
  }
  return {Effect::Anything};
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

void Announcer::explain(ReasonId Why, const BasicBlock *In, DebugLoc Where,
                        ArrayRef<std::string> Arguments, StringRef OtherFix) {
  Ends.insert(In);
  Refusal R(Why, std::move(Where), Arguments);
  R.OtherFix = OtherFix;
  if (Explained.insert({Why, R.Where ? R.Where.getLine() : 0}).second)
    emitMissed(OffloadPassName, F, "a cascade ends here", R);
}

static std::string describe(const CallBase &Call, const std::string &Callee) {
  if (Call.getIntrinsicID() == Intrinsic::stackrestore)
    return "the end of a variable-length array's scope";
  if (Call.getIntrinsicID() != Intrinsic::not_intrinsic)
    return "this built-in operation";
  if (Call.isInlineAsm())
    return "inline assembly";
  if (StringRef(Callee).starts_with("__kmpc_"))
    return "the OpenMP team that runs this";
  return Callee.empty() ? "a call through a pointer"
                        : "this call of '" + Callee + "'";
}

void Announcer::explainCall(CallBase &Call) {
  auto *Callee = dyn_cast<Function>(Call.getCalledOperand());
  std::optional<LibraryCall> Known = matchLibraryCall(Call);
  if (Call.doesNotReturn() || Call.hasFnAttr(fortran::RareAttribute) ||
      (Known && Known->Effects->Kind == CallKind::Rare))
    return;
  std::string Name = calledName(Call, Call.getDebugLoc());
  if (startsUnknownRequests(Call))
    explain(Reason::UntrackedCall, Call.getParent(), Call.getDebugLoc(),
            {describe(Call, Name)},
            "keep its requests in a local or static variable, whose address "
            "only MPI and this file's functions get");
  else if (Callee && Callee->getName().starts_with("_FortranA"))
    explain(Reason::UntrackedCall, Call.getParent(), Call.getDebugLoc(),
            {"this '" + Name + "'"},
            Name == "write"
                ? "write only scalars and strings, or do it less often"
                : "do it less often");
  else if (Callee && Callees.isLeftToLinker(*Callee))
    explain(Reason::ReplaceableCall, Call.getParent(), Call.getDebugLoc(),
            {Name});
  else if (Callee && Callee->isDeclaration() && !Known && canSuspendFor(Call) &&
           !Callee->getName().starts_with("__kmpc_"))
    explain(Reason::OpaqueCall, Call.getParent(), Call.getDebugLoc(), {Name},
            looksLikeLibraryFunction(*Callee) ? "call it less often" : "");
  else
    explain(Reason::UntrackedCall, Call.getParent(), Call.getDebugLoc(),
            {describe(Call, Name)});
}

void Announcer::explainLoop(const Loop &L) {
  // A loop over the neighbours of a rank is short.
  if (!Messages || none_of(L.blocks(), [](BasicBlock *BB) {
        return any_of(*BB, [](Instruction &I) { return matchMPICall(I); });
      }))
    explain(Reason::HostLoop, L.getHeader(), L.getStartLoc(), {},
            otherFixFor(L));
}

void Announcer::summariseLoops() {
  DenseMap<Instruction *, State> States(from_range, flow());
  hoistGuardedLoads(F, Library, [&](BasicBlock &Header) {
    return States.lookup(Header.getTerminator()).Pending;
  });
  States = DenseMap<Instruction *, State>(from_range, flow());
  announceLoopsAtOnce(
      F, Library,
      [&](Instruction &I) { return effectOf(I, States.lookup(&I)); },
      [&](const Loop &L) { explainLoop(L); });
}

void Announcer::offerSimpleLoops() {
  SmallPtrSet<BasicBlock *, 16> Pending;
  for (auto [I, Now] : flow())
    if (I->isTerminator() && Now.InRegion && Now.Pending)
      Pending.insert(I->getParent());
  offerLoops(F, Library, Opts, [&](const Loop &L) {
    // One that sweeps a grid row by row is better left whole.
    return Pending.contains(L.getHeader()) && otherFixFor(L).empty() &&
           !roundsByLoopForm(L, Library) &&
           (L.isOutermost() ||
            any_of(L.getParentLoop()->blocks(), [&](BasicBlock *BB) {
              return Callees.Launches.contains(*BB);
            }));
  });
  Effects.forget();
}

bool Announcer::versionLoops(function_ref<bool(const Loop &)> Wanted) {
  SmallPtrSet<BasicBlock *, 16> Announcing;
  for (auto [I, Now] : flow())
    if (Effect E = effectOf(*I, Now);
        E.Kind != Effect::Known || !E.Touches.empty())
      Announcing.insert(I->getParent());
  DominatorTree DT(F);
  LoopInfo Loops(DT);
  SmallPtrSet<Loop *, 8> Covered;
  SmallVector<Loop *> Versioned;
  for (Loop *L : Loops.getLoopsInPreorder()) {
    if (Covered.contains(L->getParentLoop())) {
      Covered.insert(L);
      continue;
    }
    if (none_of(L->blocks(),
                [&](BasicBlock *BB) { return Announcing.contains(BB); }) ||
        any_of(
            L->blocks(),
            [&](BasicBlock *BB) { return Callees.Launches.contains(*BB); }) ||
        !Wanted(*L))
      continue;
    Covered.insert(L);
    size_t Size = 0;
    for (BasicBlock *BB : L->blocks())
      Size += BB->size();
    if (Size <= MaxLoopSize && Versioned.size() < MaxVersions &&
        !roundsByLoopForm(*L, Library) && prepareForVersion(*L, Loops, DT)) {
      Versioned.push_back(L);
    } else if (BasicBlock *Before = ensurePreheader(*L, Loops, DT)) {
      IRBuilder<> B(Before->getTerminator());
      callRuntime(B, RuntimeFunction::Sync);
    }
  }
  for (Loop *L : Versioned)
    Clean.insert(addAnnouncedVersion(*L));
  Effects.forget();
  return !Versioned.empty();
}

/// An announcing loop hands over to its plain version between two iterations.
/// One of those may be a large part of the work, so its innermost loops can
/// hand over by themselves.
void Announcer::versionHostLoops() {
  auto IsPlain = [&](BasicBlock *BB) { return Clean.contains(BB); };
  auto Explain = [&](const Loop &L) {
    explainLoop(L);
    return true;
  };
  if (versionLoops(Explain))
    versionLoops([&](const Loop &L) {
      return L.isInnermost() && none_of(successors(L.getHeader()), IsPlain);
    });
}

void Announcer::announceTouches(Instruction &I, ArrayRef<Touch> Touches) {
  IRBuilder<> B(&I);
  ++NumAnnounced;
  bool IsInline =
      NumAnnounced <= MaxInlineTests || NumAnnounced % MaxCallsInBlock == 0;
  if (IsInline)
    B.SetInsertPoint(SplitBlockAndInsertIfThen(emitIsPending(B), &I, false));
  for (const Touch &T : Touches) {
    if (T.Extent != Touch::Bytes) {
      emitOpenTouch(B, T);
      continue;
    }
    Value *Size = B.CreateZExtOrTrunc(T.SizeInBytes, B.getInt64Ty());
    if (IsInline)
      callRuntime(B, RuntimeFunction::Touch,
                  {T.Address, Size, B.getInt32(T.Writes)});
    else
      Wrap.emitTouch(B, T.Address, Size, T.Writes);
  }
}

/// A statement's launch has its flags from the start.
static uint64_t flagsOf(CallBase &Launch) {
  auto *Given = dyn_cast<ConstantInt>(Launch.getArgOperand(2));
  return (Given ? Given->getZExtValue() : 0) | reachOf(&Launch);
}

void Announcer::announce(Instruction &I, State Now) {
  auto *Call = dyn_cast<CallBase>(&I);
  if (runtimeCallee(I))
    letReachAnyMemory(*Call);
  if (runtimeCallee(I) == RuntimeFunction::Launch && Now.InRegion) {
    Call->setArgOperand(
        2, ConstantInt::get(Call->getArgOperand(2)->getType(),
                            SLUICE_LAUNCH_DEFERRED | flagsOf(*Call)));
    if (std::optional<stream::Kernel> K = kernelOf(Call->getArgOperand(0));
        K && !Call->hasFnAttr(LaterVariantAttribute) &&
        !isHostStatement(*cast<GlobalVariable>(Call->getArgOperand(0))))
      if (K->SafeWidth == 1 || !K->Accumulators.empty())
        explain(K->SafeWidth == 1 ? Reason::GeneralKernel : Reason::Reduction,
                I.getParent(), I.getDebugLoc());
  }
  Effect E = effectOf(I, Now);
  if (E.Kind == Effect::Visible) {
    Call->setCalledFunction(Callees.of(*Call->getCalledFunction()));
    letReachAnyMemory(*Call);
  }
  if (!Now.Pending)
    return;
  if (E.Kind == Effect::Checked && matchMPICall(I)) {
    Messages->announce(*Call);
  } else if (E.Kind == Effect::Checked && !Call) {
    announceTest(cast<LoadInst>(I));
  } else if (E.Kind == Effect::Checked) {
    editsString(*Call) ? announceEdit(*Call) : Wrap.check(*Call, Opts);
    letReachAnyMemory(*Call);
  }
  if (E.Kind == Effect::Anything) {
    IRBuilder<> B(&I);
    callRuntime(B, RuntimeFunction::Sync);
    if (Call)
      explainCall(*Call);
  } else if (!E.Touches.empty()) {
    announceTouches(I, E.Touches);
  }
  if (E.Kind == Effect::Suspending && missesSomeArrays(*Call))
    explainCall(*Call);
  if (E.Kind == Effect::Suspending)
    Wrap.suspendFor(*Call);
}

CascadeEnds Announcer::run() {
  forwardTemporaries(F, to_vector(make_first_range(flow())));
  if (Messages)
    summariseLoops();
  else
    offerSimpleLoops();
  versionHostLoops();
  unsigned Statements = 0;
  for (auto [I, Now] : flow())
    if (Now.InRegion && Now.Pending && Statements < MaxStatements &&
        !(Messages && (isAnnouncedByLoop(*I) || changesRequests(*I))))
      Statements += offerStatement(*I, Effects, Opts);
  Effects.forget();

  // Blocks are about to be split, and only the first holds fixed allocas.
  BasicBlock &Entry = F.getEntryBlock();
  for (Instruction &I : make_early_inc_range(Entry))
    if (auto *Slot = dyn_cast<AllocaInst>(&I);
        Slot && Slot->isStaticAlloca() && &I != &Entry.front())
      I.moveBefore(Entry.begin());
  for (auto [I, Now] : flow())
    announce(*I, Now);
  if (Messages)
    forgetLoopAnnouncements(F);
  return Ends;
}

bool sluice::deferLaunches(Module &M, const Options &Opts,
                           const TargetLibraryInfo *Library) {
  SmallSetVector<Function *, 8> Hosts;
  SmallVector<CallInst *> Begins;
  const GlobalValue *Allocator = findOwnAllocator(M);
  for (CallInst *Begin : callsTo(M, RuntimeFunction::RegionBegin)) {
    if (Begin->hasFnAttr(DoneAttribute))
      continue;
    if (!Allocator) {
      Begins.push_back(Begin);
      continue;
    }
    Begin->addFnAttr(Attribute::get(M.getContext(), InterruptedAttribute));
    emitMissed(OffloadPassName, *Begin->getFunction(),
               "each nest of this region runs at once",
               Refusal(Reason::OwnAllocator, Begin->getDebugLoc(),
                       {Allocator->getName().str()}));
  }
  for (CallInst *Begin : Begins)
    Hosts.insert(Begin->getFunction());
  MPIWrappers OfMPI, *Messages = callsMPI(M) ? &OfMPI : nullptr;
  bool StartsRequests = false;
  if (!Hosts.empty()) {
    makeCallsDirect(Hosts.getArrayRef());
    StartsRequests = Messages && markPersistentRequests(M, Hosts.getArrayRef());
    markHarmlessFunctions(M, Opts);
    markHiddenArrays(
        M, Begins,
        any_of(std::array{"cuda", "hsa", "sycl", "opencl"},
               [&](const char *Name) { return Opts.hasTarget(Name); }));
  }

  Copies Callees(M);
  Wrappers Wrap(M);
  CascadeEnds Ends;
  for (Function *F : Hosts)
    Ends.insert_range(
        Announcer(*F, false, Callees, Wrap, Messages, Opts, *Library).run());
  while (!Callees.Unfinished.empty())
    Ends.insert_range(Announcer(*Callees.Unfinished.pop_back_val(), true,
                                Callees, Wrap, Messages, Opts, *Library)
                          .run());
  if (StartsRequests)
    reportPersistentRequests(M, OfMPI);
  for (CallInst *Begin : Begins)
    noteCascadeEnds(*Begin, Ends);
  for (CallInst *Begin : callsTo(M, RuntimeFunction::RegionBegin))
    Begin->addFnAttr(Attribute::get(M.getContext(), DoneAttribute));
  if (Hosts.empty())
    return false;
  unmarkHiddenArrays(M);
  countSteps(M, *Library, mayChooseGPU(Opts));
  return true;
}
