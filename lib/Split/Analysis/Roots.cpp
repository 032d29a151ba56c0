// Finds stack variables, globals and allocations.

#include "Analysis/Roots.h"
#include "Analysis/Offset.h"
#include "Capture/Marks.h"
#include "Types.h"
#include "sluice/Support/Definitions.h"
#include "llvm/Analysis/MemoryBuiltins.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace sluice::splitting {

static constexpr unsigned MaxWrapperSize = 120;

bool Root::isFromOperatorNew() const {
  return Kind == RootKind::Heap &&
         cast<CallBase>(Base)->getCalledFunction()->getName().starts_with(
             "_Zn");
}

static LibFunc libraryFunction(CallBase &Call, FunctionAnalysisManager &FAM) {
  Function *Callee = Call.getCalledFunction();
  LibFunc Which;
  // An operator new that the program defines is followed like any function.
  if (!Callee || Callee->isIntrinsic() || !Callee->isDeclaration() ||
      Call.isNoBuiltin())
    return NotLibFunc;
  auto &Library = FAM.getResult<TargetLibraryAnalysis>(*Call.getFunction());
  return Library.getLibFunc(*Callee, Which) && Library.has(Which) ? Which
                                                                  : NotLibFunc;
}

/// These return memory that is all zero or all undefined, so that it looks the
/// same in any layout. Only realloc brings contents along.
static std::optional<Root> matchAllocation(CallBase &Call,
                                           FunctionAnalysisManager &FAM) {
  Root R{RootKind::Heap, &Call};
  Function *Callee = Call.getCalledFunction();
  bool IsStandIn = Callee && Callee->getName() == AlignedAllocator;
  switch (IsStandIn ? LibFunc_posix_memalign : libraryFunction(Call, FAM)) {
  case LibFunc_posix_memalign:
    if (!IsStandIn)
      return std::nullopt;
    R.SizeArguments = {1};
    break;
  case LibFunc_realloc:
    if (!isa<CallInst>(Call) || Call.isMustTailCall())
      return std::nullopt;
    R.SizeArguments = {1};
    R.IsReallocation = true;
    return R;
  case LibFunc_calloc:
    R.SizeArguments = {0, 1};
    break;
  case LibFunc_aligned_alloc:
  case LibFunc_memalign:
    R.SizeArguments = {1};
    R.HasAlignedSize = true;
    break;
  case LibFunc_malloc:
  case LibFunc_Znwj:
  case LibFunc_Znaj:
  case LibFunc_Znwm:
  case LibFunc_Znam:
  case LibFunc_ZnwmRKSt9nothrow_t:
  case LibFunc_ZnamRKSt9nothrow_t:
  case LibFunc_ZnwmSt11align_val_t:
  case LibFunc_ZnamSt11align_val_t:
  case LibFunc_ZnwmSt11align_val_tRKSt9nothrow_t:
  case LibFunc_ZnamSt11align_val_tRKSt9nothrow_t:
    R.SizeArguments = {0};
    break;
  default:
    return std::nullopt;
  }
  uint64_t Size = 1;
  for (unsigned Argument : R.SizeArguments) {
    auto *Factor = dyn_cast<ConstantInt>(Call.getArgOperand(Argument));
    Size = Factor ? SaturatingMultiply(Size, Factor->getZExtValue()) : 0;
  }
  R.SizeInBytes = Size < MaxBytes ? Size : 0;
  return R;
}

bool isFreedBy(const Use &U, FunctionAnalysisManager &FAM) {
  auto &Call = cast<CallBase>(*U.getUser());
  LibFunc Which = libraryFunction(Call, FAM);
  return U.getOperandNo() == 0 && Which != NotLibFunc &&
         (Which == LibFunc_free ||
          (Which == LibFunc_realloc && matchAllocation(Call, FAM)) ||
          isLibFreeFunction(Call.getCalledFunction(), Which));
}

Value *reallocatedBy(const Value &V) {
  auto *Call = dyn_cast<CallInst>(&V);
  Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Callee && Callee->isDeclaration() && Callee->getName() == "realloc"
             ? Call->getArgOperand(0)
             : nullptr;
}

bool allocatesOrFrees(CallBase &Call, FunctionAnalysisManager &FAM) {
  return matchAllocation(Call, FAM) || isFreedBy(Call.getOperandUse(0), FAM);
}

Use *sizeOfFreed(CallBase &Free) {
  StringRef Name = Free.getCalledFunction()->getName();
  bool IsSized =
      Free.arg_size() > 1 &&
      (Name.consume_front("_ZdlPv") || Name.consume_front("_ZdaPv")) &&
      (Name.starts_with("m") || Name.starts_with("j"));
  return IsSized ? &Free.getArgOperandUse(1) : nullptr;
}

bool isInstrumented(const Function &F) {
  return F.hasOptNone() || F.hasFnAttribute(Attribute::SanitizeAddress) ||
         F.hasFnAttribute(Attribute::SanitizeHWAddress) ||
         F.hasFnAttribute(Attribute::SanitizeMemory) ||
         F.hasFnAttribute(Attribute::SanitizeMemTag) ||
         F.hasFnAttribute(Attribute::SanitizeThread) ||
         F.hasFnAttribute(Attribute::SanitizeType);
}

bool mayBeReentered(const Function &F) {
  return any_of(instructions(F), [](const Instruction &I) {
    auto *Call = dyn_cast<CallBase>(&I);
    return Call && (Call->hasFnAttr(Attribute::ReturnsTwice) ||
                    Call->getIntrinsicID() == Intrinsic::eh_sjlj_setjmp);
  });
}

bool isFollowable(const Function &F) {
  // With no_caller_saved_registers, LLVM loses a register if results are added.
  return !F.isDeclaration() && !mayBeReplaced(F) && !F.isVarArg() &&
         !F.hasFnAttribute("no_caller_saved_registers") &&
         !F.hasFnAttribute(Attribute::Naked) && !F.isPresplitCoroutine() &&
         !F.hasFnAttribute(Attribute::ReturnsTwice) &&
         none_of(F.args(),
                 [](const Argument &A) {
                   return A.hasInAllocaAttr() || A.hasPreallocatedAttr();
                 }) &&
         none_of(F, [](const BasicBlock &Block) {
           return Block.hasAddressTaken() || Block.getTerminatingMustTailCall();
         });
}

bool hasOnlyKnownCallers(const Function &F) {
  return F.hasLocalLinkage() && all_of(F.uses(), [&](const Use &U) {
           auto *Call = dyn_cast<CallBase>(U.getUser());
           return Call && Call->isCallee(&U) && !Call->isMustTailCall() &&
                  Call->getFunctionType() == F.getFunctionType();
         });
}

namespace {
/// A wrapper is small, and returns a block that it allocated and did not use.
/// A wrong guess costs only an inlining: the result is analysed afresh.
class Wrappers {
public:
  explicit Wrappers(FunctionAnalysisManager &FAM) : FAM(FAM) {}
  bool isCalledBy(CallBase &Call);

private:
  bool allocates(Function &F);

  FunctionAnalysisManager &FAM;
  DenseMap<Function *, bool> Known;
};
} // namespace

bool Wrappers::isCalledBy(CallBase &Call) {
  Function *F = Call.getCalledFunction();
  if (!F || !F->getReturnType()->isPointerTy() || F->isDeclaration() ||
      F == Call.getFunction())
    return false;
  if (auto [Entry, IsNew] = Known.try_emplace(F, false); !IsNew)
    return Entry->second;
  bool Result = allocates(*F);
  return Known[F] = Result;
}

bool Wrappers::allocates(Function &F) {
  if (F.getInstructionCount() > MaxWrapperSize || !isFollowable(F) ||
      F.hasOptNone())
    return false;
  SmallVector<const Value *> Returned;
  for (Instruction &I : instructions(F)) {
    if (auto *Return = dyn_cast<ReturnInst>(&I))
      getUnderlyingObjects(Return->getReturnValue(), Returned);
    if (auto *Call = dyn_cast<CallBase>(&I);
        Call && Call->getCalledOperand() == &F)
      return false;
  }
  erase_if(Returned, IsaPred<ConstantPointerNull, UndefValue>);
  for (Instruction &I : instructions(F)) {
    auto *GEP = dyn_cast<GetElementPtrInst>(&I);
    auto *Store = dyn_cast<StoreInst>(&I);
    bool IsUse = (GEP && !GEP->hasAllConstantIndices()) ||
                 (Store && Store->getValueOperand()->getType()->isPointerTy());
    if (IsUse &&
        is_contained(Returned, getUnderlyingObject(getPointerOperand(&I))))
      return false;
  }
  return !Returned.empty() && all_of(Returned, [&](const Value *V) {
    auto *Call = dyn_cast<CallBase>(const_cast<Value *>(V));
    if (!Call)
      return false;
    std::optional<Root> Allocation = matchAllocation(*Call, FAM);
    return Allocation ? !Allocation->IsReallocation : isCalledBy(*Call);
  });
}

static bool isOfInterest(Type *Ty, const DataLayout &DL) {
  Type *Element = stripArrays(Ty);
  return (Element->isStructTy() || Element->isPointerTy()) && Ty->isSized() &&
         !Ty->isScalableTy() && sizeOf(Ty, DL) > 0 &&
         sizeOf(Ty, DL) < MaxBytes &&
         !anyNestedType(Ty, [](Type *T) { return T->isTargetExtTy(); });
}

/// The size that a wrapper always asks for, or the product of the integers that
/// it is given, or zero.
static int64_t likelySize(CallBase &Wrapper, FunctionAnalysisManager &FAM) {
  for (Instruction &I : instructions(*Wrapper.getCalledFunction()))
    if (auto *Call = dyn_cast<CallBase>(&I))
      if (std::optional<Root> Inner = matchAllocation(*Call, FAM);
          Inner && Inner->SizeInBytes)
        return Inner->SizeInBytes;
  uint64_t Size = 1;
  for (Value *Argument : Wrapper.args())
    if (auto *Factor = dyn_cast<ConstantInt>(Argument))
      Size = SaturatingMultiply(Size, Factor->getLimitedValue());
    else if (Argument->getType()->isIntegerTy())
      return 0;
  return Size < MaxBytes ? Size : 0;
}

std::vector<Root> findRoots(Module &M, FunctionAnalysisManager &FAM) {
  const DataLayout &DL = M.getDataLayout();
  std::vector<Root> Roots;
  for (GlobalVariable &G : M.globals())
    if (G.hasInitializer() && !G.hasAppendingLinkage() &&
        isOfInterest(G.getValueType(), DL))
      Roots.push_back({RootKind::Global, &G, sizeOf(G.getValueType(), DL),
                       G.getValueType()});

  Wrappers Wrapper(FAM);
  for (Function &F : M)
    for (Instruction &I : instructions(F)) {
      if (auto *Variable = dyn_cast<AllocaInst>(&I)) {
        Type *Ty = Variable->getAllocatedType();
        if (!isOfInterest(Ty, DL) || Variable->isSwiftError() ||
            Variable->isUsedWithInAlloca())
          continue;
        uint64_t Size =
            Variable->getAllocationSize(DL).value_or(TypeSize::getZero());
        if (Size < MaxBytes)
          Roots.push_back({RootKind::Stack, &I, int64_t(Size), Ty});
      }
      auto *Call = dyn_cast<CallBase>(&I);
      if (!Call || !Call->getType()->isPointerTy() || Call->isMustTailCall())
        continue;
      if (std::optional<Root> Allocation = matchAllocation(*Call, FAM))
        Roots.push_back(*Allocation);
      else if (Wrapper.isCalledBy(*Call))
        Roots.push_back({RootKind::Wrapper, Call});
    }
  DenseMap<int64_t, Type *> Structs = listedStructsBySize(M);
  for (Root &R : Roots)
    if (R.isOnHeap() && !Structs.empty())
      R.Declared = Structs.lookup(R.Kind == RootKind::Wrapper
                                      ? likelySize(cast<CallBase>(*R.Base), FAM)
                                      : R.SizeInBytes);
  return Roots;
}

} // namespace sluice::splitting
