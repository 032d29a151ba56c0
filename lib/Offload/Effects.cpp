// Classifies the host's instructions. What is not understood may do anything.

#include "Effects.h"
#include "sluice/Stream/Interpreter.h"
#include "sluice/Support/RuntimeFunctions.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace sluice;

bool sluice::isLocalVariable(const Value &Object) {
  auto *Parameter = dyn_cast<Argument>(&Object);
  return Parameter ? Parameter->hasByValAttr() : isa<AllocaInst>(Object);
}

/// Whether the variable's address goes only to accesses, and to the runtime as
/// a buffer of arguments. Even a callee that keeps no copy could pass it to a
/// launch.
static bool isOnlyAccessed(const Value &Slot) {
  SmallSetVector<const Value *, 16> Pointers;
  Pointers.insert(&Slot);
  for (unsigned I = 0; I < Pointers.size(); ++I)
    for (const Use &U : Pointers[I]->uses()) {
      const User *By = U.getUser();
      if (isa<GetElementPtrInst, PHINode, SelectInst>(By))
        Pointers.insert(By);
      else if (isa<StoreInst>(By)
                   ? U.getOperandNo() != StoreInst::getPointerOperandIndex()
                   : !isa<LoadInst, ICmpInst, LifetimeIntrinsic, MemIntrinsic>(
                         By) &&
                         !runtimeCallee(*By))
        return false;
    }
  return true;
}

bool EffectAnalysis::isPrivate(const Value *Address) {
  const Value *Object = getUnderlyingObject(Address);
  if (auto *Local = dyn_cast<IntrinsicInst>(Object);
      Local && Local->getIntrinsicID() == Intrinsic::threadlocal_address)
    Object = Local->getArgOperand(0);
  if (auto *Global = dyn_cast<GlobalVariable>(Object))
    return Global->isConstant() || Global->getName() == "sluice_pending";
  if (!isLocalVariable(*Object))
    return false;
  auto [Known, IsNew] = Private.try_emplace(Object);
  return IsNew ? Known->second = isOnlyAccessed(*Object) : Known->second;
}

static Value *bytes(const Function &F, uint64_t Count) {
  return ConstantInt::get(Type::getInt64Ty(F.getContext()), Count);
}

bool EffectAnalysis::touchObject(Value *Address, Effect &Into) {
  if (isa<ConstantPointerNull>(Address) || isPrivate(Address))
    return true;
  Value *Object = getUnderlyingObject(Address);
  std::optional<TypeSize> Size;
  if (auto *Slot = dyn_cast<AllocaInst>(Object); Slot && Slot->isStaticAlloca())
    Size = Slot->getAllocationSize(F.getDataLayout());
  else if (auto *Global = dyn_cast<GlobalVariable>(Object);
           Global && Global->hasDefinitiveInitializer() &&
           !Global->isThreadLocal())
    Size = F.getDataLayout().getTypeAllocSize(Global->getValueType());
  if (!Size || Size->isScalable())
    return false;
  Into.Touches.push_back({Object, bytes(F, *Size), true});
  return true;
}

/// For a library function that reaches only its arguments: which of them is a
/// FILE, or -1.
static std::optional<int> streamArgumentOf(StringRef Name) {
  return StringSwitch<std::optional<int>>(Name)
      .Cases({"printf", "puts", "putchar", "sprintf", "snprintf"}, -1)
      .Cases({"__printf_chk", "__sprintf_chk", "__snprintf_chk"}, -1)
      .Cases({"fprintf", "__fprintf_chk", "fflush"}, 0)
      .Cases({"fputs", "fputc", "putc"}, 1)
      .Case("fwrite", 3)
      .Cases({"clock", "clock_gettime", "gettimeofday", "time", "timespec_get"},
             -1)
      .Cases({"omp_get_wtime", "omp_get_max_threads", "omp_get_thread_num"}, -1)
      .Cases({"_ZNSt6chrono3_V212steady_clock3nowEv",
              "_ZNSt6chrono3_V212system_clock3nowEv"},
             -1)
      .Cases(
          {"rand", "random", "drand48", "sqrt", "sqrtf", "sincos", "sincosf"},
          -1)
      .Default(arityOfMathFunction(Name, stream::Type::F32) ||
                       arityOfMathFunction(Name, stream::Type::F64)
                   ? std::optional(-1)
                   : std::nullopt);
}

Effect EffectAnalysis::effectOfCall(CallBase &Call) {
  Effect Result;
  Function *Callee = Call.getCalledFunction();
  if (runtimeCallee(Call) ||
      (Call.doesNotAccessMemory() && Call.doesNotThrow() &&
       !Call.getAttributes().hasAttrSomewhere(Attribute::ByVal)))
    return Result;
  if (auto *Block = dyn_cast<MemIntrinsic>(&Call);
      Block && !Block->isVolatile()) {
    if (auto *Copy = dyn_cast<MemTransferInst>(Block);
        Copy && !isPrivate(Copy->getRawSource()))
      Result.Touches.push_back(
          {Copy->getRawSource(), Copy->getLength(), false});
    if (!isPrivate(Block->getRawDest()))
      Result.Touches.push_back({Block->getRawDest(), Block->getLength(), true});
    return Result;
  }
  if (isa<LifetimeIntrinsic>(Call))
    return Call.getIntrinsicID() == Intrinsic::lifetime_start ||
                   touchObject(Call.getArgOperand(0), Result)
               ? Result
               : Effect{Effect::Anything};
  if (isa<AssumeInst, NoAliasScopeDeclInst>(Call) ||
      Call.getIntrinsicID() == Intrinsic::prefetch)
    return Result;
  if (!Callee || Call.hasFnAttr(Attribute::ReturnsTwice) ||
      Call.isMustTailCall())
    return {Effect::Anything};

  if (!Callee->isDeclaration()) {
    // The caller makes the copy of an argument that is passed by value.
    for (Use &Passed : Call.args())
      if (Type *Ty = Call.getParamByValType(Passed.getOperandNo());
          Ty && !isPrivate(Passed))
        Result.Touches.push_back(
            {Passed, bytes(F, F.getDataLayout().getTypeAllocSize(Ty)), false});
    Result.Kind = Callee->isInterposable() ? Effect::Anything : Effect::Visible;
    return Result;
  }
  std::optional<int> Stream = streamArgumentOf(Callee->getName());
  if (!Stream)
    return {Effect::Anything};
  for (Use &Passed : Call.args())
    if (Passed->getType()->isPointerTy() &&
        int(Passed.getOperandNo()) != *Stream && !touchObject(Passed, Result))
      return {Effect::Anything};
  return Result;
}

Effect EffectAnalysis::effectOf(Instruction &I) {
  if (auto *Call = dyn_cast<CallBase>(&I))
    return effectOfCall(*Call);
  if (!I.mayReadOrWriteMemory())
    return {};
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

bool EffectAnalysis::mayWriteShared(Instruction &I, unsigned CallDepth) {
  constexpr unsigned MaxCallDepth = 2, MaxCalleeSize = 300;
  if (runtimeCallee(I))
    return true;
  Effect E = effectOf(I);
  if (E.Kind == Effect::Anything ||
      any_of(E.Touches, [](const Touch &T) { return T.Writes; }))
    return true;
  if (E.Kind == Effect::Known)
    return false;
  Function &Callee = *cast<CallBase>(I).getCalledFunction();
  EffectAnalysis Inner(Callee);
  return CallDepth == MaxCallDepth ||
         Callee.getInstructionCount() > MaxCalleeSize ||
         any_of(instructions(Callee), [&](Instruction &Step) {
           return Inner.mayWriteShared(Step, CallDepth + 1);
         });
}

Effect EffectAnalysis::effectOfReturn() {
  Effect Result;
  for (Argument &Parameter : F.args())
    if (Type *Ty = Parameter.getParamByValType(); Ty && !isPrivate(&Parameter))
      Result.Touches.push_back(
          {&Parameter, bytes(F, F.getDataLayout().getTypeAllocSize(Ty)), true});
  for (Instruction &I : instructions(F))
    if (isa<AllocaInst>(I) && !touchObject(&I, Result))
      return {Effect::Anything};
  return Result;
}
