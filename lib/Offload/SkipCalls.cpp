// On a tiny grid a call into the runtime takes as long as the nest. This skips
// the calls that would do nothing:
//
//   sluice_step();             if (sluice_pending) sluice_step();
//   Args = {...};         ->   if (sluice_pending || volume >= K.TrifleVolume)
//   sluice_launch(&K, Args);     Args = {...}, sluice_launch(&K, Args);
//
// It comes last, so that the other steps see the calls alone.

#include "Launchers.h"
#include "Messages.h"
#include "PlainLaunch.h"
#include "PlainTimeLoops.h"
#include "StepCounts.h"
#include "sluice/Extract/Traps.h"
#include "sluice/Offload/Offload.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace sluice;

/// On a call that has been through this step.
static constexpr StringLiteral DoneAttribute = "sluice-skippable";

/// In one function. Each test adds blocks, which slow the compiler down.
static constexpr unsigned MaxGuardedSyncs = 128;

/// Makes Call happen only under Condition; otherwise it answers 0.
static void guard(CallInst &Call, Value *Condition) {
  BasicBlock *Before = Call.getParent();
  Instruction *End = SplitBlockAndInsertIfThen(
      Condition, &Call, /*Unreachable=*/false,
      MDBuilder(Call.getContext()).createUnlikelyBranchWeights());
  if (!Call.use_empty()) {
    PHINode *Answer = IRBuilder<>(&Call).CreatePHI(Call.getType(), 2);
    Call.replaceAllUsesWith(Answer);
    Answer->addIncoming(&Call, End->getParent());
    Answer->addIncoming(Constant::getNullValue(Call.getType()), Before);
  }
  Call.moveBefore(End->getIterator());
}

static void guardLaunch(CallInst &Launch) {
  std::optional<PlainLaunch> Plain = PlainLaunch::match(Launch);
  if (!Plain)
    return;
  SmallVector<Instruction *> Stores = argumentStores(Launch);
  IRBuilder<> B(&Launch);
  Value *IsLarge = B.CreateNot(Plain->emitIsSmall(B));
  guard(Launch, B.CreateOr(emitIsPending(B), IsLarge));
  for (Instruction *Store : Stores)
    Store->moveBefore(Launch.getIterator());
}

/// Code that leaves the running thread's sluice_pending in its result.
static InlineAsm *pendingReader(const Module &M) {
  const Triple &Target = M.getTargetTriple();
  if (!Target.isAArch64() && !Target.isX86_64())
    return nullptr;
  Type *Word = Type::getInt64Ty(M.getContext());
  return InlineAsm::get(
      FunctionType::get(Word, /*isVarArg=*/false),
      Target.isAArch64() ? "mrs x16, tpidr_el0\n"
                           "adrp $0, :gottprel:sluice_pending\n"
                           "ldr $0, [$0, :gottprel_lo12:sluice_pending]\n"
                           "ldr ${0:w}, [x16, $0]"
                         : "movq sluice_pending@GOTTPOFF(%rip), $0\n"
                           "movl %fs:($0), ${0:k}",
      Target.isAArch64() ? "=&r,~{x16}" : "=r", /*hasSideEffects=*/true);
}

/// A fiber may go on in another thread after any call. LLVM finds the address
/// of a thread-local variable once for a whole function, and would then test
/// the flag of the thread that the fiber has left.
static bool rereadThreadPointer(Module &M) {
  GlobalVariable *Pending = M.getNamedGlobal("sluice_pending");
  InlineAsm *Reader = Pending ? pendingReader(M) : nullptr;
  if (!Reader)
    return false;
  SmallVector<LoadInst *> Loads;
  for (User *Address : Pending->users())
    for (User *Each : Address->users())
      if (auto *Load = dyn_cast<LoadInst>(Each))
        Loads.push_back(Load);
  for (LoadInst *Load : Loads) {
    IRBuilder<> B(Load);
    CallInst *Read = B.CreateCall(Reader);
    Read->setDoesNotThrow();
    Read->setOnlyAccessesInaccessibleMemory();
    Load->replaceAllUsesWith(B.CreateTrunc(Read, Load->getType()));
    RecursivelyDeleteTriviallyDeadInstructions(Load);
  }
  return !Loads.empty();
}

bool sluice::skipIdleCalls(Module &M, const Options &Opts) {
  SmallSetVector<Function *, 4> Fresh;
  for (CallInst *Step : callsTo(M, RuntimeFunction::Step))
    if (!Step->hasFnAttr(DoneAttribute))
      Fresh.insert(Step->getFunction());
  bool Changed = false;
  Launchers Launches(M);
  for (Function *F : Fresh)
    Changed |= addPlainTimeLoops(*F, Launches);

  // Ranks run their batches in the same steps, so each must count them all.
  // So must the choice of a GPU.
  const bool CountsSteps = callsMPI(M) || mayChooseGPU(Opts);
  DenseMap<Function *, unsigned> NumSyncs;
  for (RuntimeFunction Which :
       {RuntimeFunction::Launch, RuntimeFunction::Step, RuntimeFunction::Sync})
    for (CallInst *Call : callsTo(M, Which)) {
      if (Which == RuntimeFunction::Sync &&
          ++NumSyncs[Call->getFunction()] > MaxGuardedSyncs)
        continue;
      // Fixed allocas must stay in the entry block.
      if (Call->hasFnAttr(DoneAttribute) || Call->getFunction()->hasOptNone() ||
          any_of(make_range(Call->getIterator(), Call->getParent()->end()),
                 IsaPred<AllocaInst>))
        continue;
      Call->addFnAttr(Attribute::get(M.getContext(), DoneAttribute));
      Changed = true;
      IRBuilder<> B(Call);
      if (Which == RuntimeFunction::Launch)
        guardLaunch(*Call);
      else if (Which != RuntimeFunction::Step || !CountsSteps)
        guard(*Call, emitIsPending(B));
    }
  Changed |= sinkTrapMasks(M);
  return rereadThreadPointer(M) || Changed;
}
