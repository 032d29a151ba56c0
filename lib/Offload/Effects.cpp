// Classifies the host's instructions. What is not understood may do anything.

#include "Effects.h"
#include "CxxLibrary.h"
#include "Harmless.h"
#include "HiddenArrays.h"
#include "Launchers.h"
#include "PersistentRequests.h"
#include "sluice/Extract/Errno.h"
#include "sluice/Extract/Scratch.h"
#include "sluice/Support/Definitions.h"
#include "sluice/Support/RuntimeFunctions.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace sluice;

bool sluice::canSuspendFor(const CallBase &Call) {
  return isa<CallInst, InvokeInst>(Call) && !isa<IntrinsicInst>(Call) &&
         !Call.isInlineAsm() && !Call.isMustTailCall() &&
         !Call.doesNotReturn() && !Call.hasFnAttr(Attribute::ReturnsTwice) &&
         !Call.hasOperandBundles() && !Call.hasInAllocaArgument() &&
         is_contained({CallingConv::C, CallingConv::Fast},
                      Call.getCallingConv());
}

bool sluice::isLocalVariable(const Value &Object) {
  auto *Parameter = dyn_cast<Argument>(&Object);
  return Parameter ? Parameter->hasByValAttr() : isa<AllocaInst>(Object);
}

const Function *sluice::findJumpingHandler(const Module &M) {
  SmallVector<const Value *> Installers;
  for (StringRef Name : {"signal", "sigaction", "sigset", "bsd_signal",
                         "sysv_signal", "__sysv_signal"})
    if (const Function *Named = M.getFunction(Name))
      Installers.push_back(Named);
  if (Installers.empty())
    return nullptr;
  auto Installs = [&](const User *U) {
    auto *Call = dyn_cast<CallBase>(U);
    return Call && is_contained(Installers, Call->getCalledOperand());
  };
  for (const Function *F :
       withCallers(M, {"longjmp", "_longjmp", "siglongjmp", "__longjmp_chk"}))
    if (any_of(F->users(), Installs) ||
        (F->hasAddressTaken() && F->getReturnType()->isVoidTy() &&
         !F->arg_empty() && F->getArg(0)->getType()->isIntegerTy(32)))
      return F;
  return nullptr;
}

const GlobalValue *sluice::findOwnAllocator(const Module &M) {
  for (StringRef Name : {"free", "realloc", "malloc", "calloc"})
    if (const GlobalValue *Named = M.getNamedValue(Name);
        Named && !Named->isDeclarationForLinker() && !Named->hasLocalLinkage())
      return Named;
  return nullptr;
}

/// Whether the variable's address goes only to accesses, and to the runtime as
/// a buffer of arguments. Even a callee that keeps no copy could pass it to a
/// launch, and so could a statement that gets it from a phi or a select.
static bool isOnlyAccessed(const Value &Slot) {
  SmallSetVector<const Value *, 16> Pointers;
  Pointers.insert(&Slot);
  for (unsigned I = 0; I < Pointers.size(); ++I)
    for (const Use &U : Pointers[I]->uses()) {
      const User *By = U.getUser();
      if (isa<GEPOperator>(By) && By->getType()->isPointerTy()) {
        Pointers.insert(By);
        continue;
      }
      const bool IsAccess =
          isa<StoreInst>(By)
              ? U.getOperandNo() == StoreInst::getPointerOperandIndex()
              : isa<LoadInst, ICmpInst, LifetimeIntrinsic, MemIntrinsic>(By) ||
                    runtimeCallee(*By);
      // A statement in another function may copy a global, and another thread
      // may wait for it.
      if (!IsAccess ||
          (isa<GlobalVariable>(Slot) &&
           (isa<CallBase>(By) || cast<Instruction>(By)->isVolatile())))
        return false;
    }
  return true;
}

bool EffectAnalysis::isPrivate(const Value *Address) {
  const Value *Object = getUnderlyingObject(Address, /*MaxLookup=*/0);
  if (auto *Local = dyn_cast<IntrinsicInst>(Object);
      Local && Local->getIntrinsicID() == Intrinsic::threadlocal_address)
    Object = Local->getArgOperand(0);
  auto *Global = dyn_cast<GlobalVariable>(Object);
  if (Global && (Global->isConstant() || Global->getName() == "sluice_pending"))
    return true;
  // An element of an array may yet go to a statement, in any function.
  if (Global ? !Global->hasLocalLinkage() || Global->hasSection() ||
                   Global->getValueType()->isArrayTy()
             : !isLocalVariable(*Object))
    return false;
  auto [Known, IsNew] = Private.try_emplace(Object);
  return IsNew ? Known->second = isOnlyAccessed(*Object) : Known->second;
}

static Value *bytes(const Function &F, uint64_t Count) {
  return ConstantInt::get(Type::getInt64Ty(F.getContext()), Count);
}

/// The size of a variable that is there wherever the function runs.
static std::optional<TypeSize> sizeOf(const Value &Object,
                                      const DataLayout &DL) {
  if (auto *Slot = dyn_cast<AllocaInst>(&Object);
      Slot && Slot->isStaticAlloca())
    return Slot->getAllocationSize(DL);
  if (auto *Global = dyn_cast<GlobalVariable>(&Object);
      Global && Global->hasDefinitiveInitializer() &&
      !Global->isThreadLocal() && !Global->getAddressSpace())
    return DL.getTypeAllocSize(Global->getValueType());
  return std::nullopt;
}

bool EffectAnalysis::touchObject(Value *Address, bool Writes, Effect &Into) {
  // A choice of strings is common in a progress line.
  constexpr unsigned MaxChoices = 16;
  SmallSetVector<Value *, 4> Objects;
  Objects.insert(getUnderlyingObject(Address));
  for (unsigned I = 0; I < Objects.size(); ++I) {
    Value *Object = Objects[I];
    if (isa<ConstantPointerNull, Function>(Object) || isPrivate(Object))
      continue;
    if (isa<PHINode, SelectInst>(Object) && Objects.size() < MaxChoices) {
      for (Value *Choice : cast<User>(Object)->operands())
        if (Choice->getType()->isPointerTy())
          Objects.insert(getUnderlyingObject(Choice));
      continue;
    }
    std::optional<TypeSize> Size = sizeOf(*Object, F.getDataLayout());
    if (!Size || Size->isScalable())
      return false;
    Into.Touches.push_back({Object, bytes(F, *Size), Writes});
  }
  return true;
}

bool EffectAnalysis::touchArgument(CallBase &Call, const CallEffects &Row,
                                   unsigned Index, Effect &Into) {
  Value *Passed = Call.getArgOperand(Index);
  auto TouchExactly = [&](Value *SizeInBytes, bool Writes) {
    if (!isa<ConstantPointerNull>(Passed) && !isPrivate(Passed))
      Into.Touches.push_back({Passed, SizeInBytes, Writes});
    return true;
  };
  // No time is longer. A string starts with its address and its length.
  constexpr unsigned PointerInBytes = 8, TwoWordsInBytes = 2 * PointerInBytes;
  switch (CallRole Role = Row.roleOf(Index)) {
  case CallRole::Pointer:
  case CallRole::Stream:
  case CallRole::Ostream:
    return true;
  case CallRole::Manipulator:
    return isa<Function>(Passed) && Passed->getName().starts_with("_ZSt");
  case CallRole::Time:
  case CallRole::StdString:
    return TouchExactly(bytes(F, TwoWordsInBytes), Role == CallRole::Time);
  case CallRole::String:
    if (!touchObject(Passed, false, Into))
      Into.Touches.push_back({Passed, nullptr, false, Touch::String});
    return true;
  default:
    if (Row.allocates())
      return TouchExactly(bytes(F, PointerInBytes), true);
    if (Row.has(CallRole::Ostream))
      return TouchExactly(Call.getArgOperand(Index + 1), false);
    return touchObject(Passed, Role == CallRole::Written, Into);
  }
}

Effect EffectAnalysis::effectOfLibraryCall(CallBase &Call,
                                           LibraryCall Library) {
  const CallEffects &Row = *Library.Effects;
  if (is_contained({CallKind::Reads, CallKind::Sorts, CallKind::Rare},
                   Row.Kind))
    return {Effect::Anything};
  bool KeepsToItself =
      Row.Kind == CallKind::Math || Row.Kind == CallKind::Harmless;
  bool HasFormat = Call.getFunctionType()->isVarArg();
  Effect Result = {Library.IsCertain && KeepsToItself && !HasFormat
                       ? Effect::Known
                       : Effect::Checked};
  for (auto [Index, Passed] : enumerate(Call.args()))
    if (Passed->getType()->isPointerTy() &&
        !touchArgument(Call, Row, Index, Result))
      return {Effect::Anything};
  return Result;
}

Effect EffectAnalysis::effectOfIntrinsic(CallBase &Call) {
  Effect Result;
  if (auto *Block = dyn_cast<MemIntrinsic>(&Call)) {
    auto *Copy = dyn_cast<MemTransferInst>(Block);
    if (Block->isVolatile() || Block->getDestAddressSpace() ||
        (Copy && Copy->getSourceAddressSpace()))
      return {Effect::Anything};
    if (Copy && !isPrivate(Copy->getRawSource()))
      Result.Touches.push_back(
          {Copy->getRawSource(), Copy->getLength(), false});
    if (!isPrivate(Block->getRawDest()))
      Result.Touches.push_back({Block->getRawDest(), Block->getLength(), true});
    return Result;
  }
  switch (Call.getIntrinsicID()) {
  case Intrinsic::lifetime_end:
    return touchObject(Call.getArgOperand(0), true, Result)
               ? Result
               : Effect{Effect::Anything};
  case Intrinsic::lifetime_start:
  case Intrinsic::assume:
  case Intrinsic::experimental_noalias_scope_decl:
  case Intrinsic::fake_use:
  case Intrinsic::prefetch:
  case Intrinsic::stacksave:
    return Result;
  default:
    return {Effect::Anything};
  }
}

/// Whether the language or the callee's own code says that it uses no memory.
static bool isConst(const CallBase &Call) {
  // What the optimiser learnt from one definition says nothing of another.
  const Function *Callee = Call.getCalledFunction();
  return Call.doesNotAccessMemory() && Call.doesNotThrow() &&
         !Call.hasByValArgument() &&
         (!Callee || Callee->isDeclarationForLinker() ||
          !mayBeReplaced(*Callee));
}

void EffectAnalysis::touchCopies(CallBase &Call, Effect &Into) {
  for (Use &Passed : Call.args())
    if (Type *Ty = Call.getParamByValType(Passed.getOperandNo());
        Ty && !isPrivate(Passed))
      Into.Touches.push_back(
          {Passed, bytes(F, F.getDataLayout().getTypeAllocSize(Ty)), false});
}

Effect EffectAnalysis::effectOfHarmlessCall(CallBase &Call) {
  Effect Result = {Effect::Suspending};
  touchCopies(Call, Result);
  for (auto [Index, Passed] : enumerate(Call.args())) {
    Type *Ty = Passed->getType();
    if (Ty->isPointerTy() ? Ty->getPointerAddressSpace() != 0
                          : Ty->isAggregateType() || Ty->isPtrOrPtrVectorTy())
      return {Effect::Anything};
    if (Ty->isPointerTy() && !Call.isByValArgument(Index) &&
        !touchObject(Passed, true, Result))
      Result.Touches.push_back({Passed, nullptr, true, Touch::Object});
  }
  return Result;
}

Effect EffectAnalysis::effectOfCall(CallBase &Call) {
  // Nothing can be announced between such a call and its return.
  if (Call.isMustTailCall())
    return {Effect::Anything};
  if (runtimeCallee(Call) || asksForScratch(Call) || isConst(Call))
    return {};
  Function *Callee = Call.getCalledFunction();
  if (Callee && Callee->isIntrinsic())
    return effectOfIntrinsic(Call);
  Effect Result = {Effect::Anything};
  if (Call.hasFnAttr(Attribute::ReturnsTwice))
    return Result;
  if (matchMPICall(Call) && !startsUnknownRequests(Call))
    return {Effect::Checked};
  if (editsString(Call) && !missesArrays(Call))
    return {Effect::Checked};
  if (std::optional<LibraryCall> Library = matchLibraryCall(Call))
    Result = effectOfLibraryCall(Call, *Library);
  else if (Callee && !Callee->isDeclarationForLinker() &&
           !Callee->isInterposable())
    Result = {Effect::Visible};
  if (Result.Kind == Effect::Known || Result.Kind == Effect::Checked)
    return Result;
  // A call without a prototype need not have its callee's type.
  if (auto *Named = dyn_cast<Function>(Call.getCalledOperand());
      Named && isHarmless(*Named) && canSuspendFor(Call))
    return effectOfHarmlessCall(Call);
  if (missesArrays(Call) || missesSomeArrays(Call))
    Result.Kind = Effect::Suspending;
  if (Result.Kind != Effect::Anything)
    touchCopies(Call, Result);
  return Result;
}

Effect EffectAnalysis::effectOf(Instruction &I) {
  if (auto *Call = dyn_cast<CallBase>(&I))
    return effectOfCall(*Call);
  if (!I.mayReadOrWriteMemory() || I.hasMetadata(OwnErrnoMetadata))
    return {};
  if (testsGuard(I))
    return {Effect::Checked};
  Value *Address = getLoadStorePointerOperand(&I);
  if (!Address || I.isAtomic() || Address->getType()->getPointerAddressSpace())
    return {Effect::Anything};
  if (isPrivate(Address))
    return {};
  TypeSize Size = F.getDataLayout().getTypeStoreSize(getLoadStoreType(&I));
  if (I.isVolatile() || Size.isScalable())
    return {Effect::Anything};
  return {Effect::Known, {{Address, bytes(F, Size), isa<StoreInst>(I)}}};
}

bool EffectAnalysis::mayReach(Instruction &I, Reach How, unsigned CallDepth) {
  constexpr unsigned MaxCallDepth = 2, MaxCalleeSize = 300;
  if (runtimeCallee(I))
    return true;
  Effect E = effectOf(I);
  if ((E.Kind != Effect::Known && E.Kind != Effect::Visible) ||
      any_of(E.Touches, [&](const Touch &T) {
        return T.Writes || How == Reach::ReadsOrWrites;
      }))
    return true;
  if (E.Kind == Effect::Known)
    return false;
  Function &Callee = *cast<CallBase>(I).getCalledFunction();
  EffectAnalysis Inner(Callee);
  return CallDepth == MaxCallDepth || mayBeReplaced(Callee) ||
         Callee.getInstructionCount() > MaxCalleeSize ||
         any_of(instructions(Callee), [&](Instruction &Step) {
           return Inner.mayReach(Step, How, CallDepth + 1);
         });
}

Effect EffectAnalysis::effectOfReturn() {
  Effect Result;
  for (Argument &Parameter : F.args())
    if (Type *Ty = Parameter.getParamByValType(); Ty && !isPrivate(&Parameter))
      Result.Touches.push_back(
          {&Parameter, bytes(F, F.getDataLayout().getTypeAllocSize(Ty)), true});
  for (Instruction &I : instructions(F))
    if (isa<AllocaInst>(I) && !touchObject(&I, true, Result))
      return {Effect::Anything};
  return Result;
}
