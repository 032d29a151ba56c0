// A call of MPI gets a frame of its own, as a checked library call does:
//
//   MPI_Send(b, n, ...);  ->  static int announced(void *b, int n, ...) {
//                               int64_t words[] = {b, n, ...};
//                               int saved = sluice_before_mpi(&send, words);
//                               int result = MPI_Send(b, n, ...);
//                               sluice_after_mpi(&send, words, result, saved);
//                               return result;
//                             }

#include "Messages.h"
#include "Copies.h"
#include "Wrappers.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace sluice;

static constexpr StringLiteral WrapperMark = "sluice-mpi-wrapper";

/// The size of the handles that a call in C takes by value, or 0. None if its
/// arguments do not fit the row.
static std::optional<unsigned> handleSizeOf(const FunctionType &Ty,
                                            const mpi::Function &Row) {
  unsigned HandleSize = 0;
  for (auto [Index, Given] : enumerate(Ty.params())) {
    const mpi::Role R = Row.roleOf(Index);
    if (isHandle(R) && !HandleSize)
      HandleSize = Given->isPointerTy() ? 8 : 4;
    const bool IsInt = isInt(R) || (isHandle(R) && HandleSize == 4);
    if (IsInt                  ? !Given->isIntegerTy(32)
        : R == mpi::Role::Long ? !Given->isIntegerTy(64)
                               : !Given->isPointerTy())
      return std::nullopt;
  }
  return HandleSize;
}

static bool hasPrototype(const CallBase &Call, mpi::Symbol Which) {
  const FunctionType &Ty = *Call.getFunctionType();
  const bool IsClock = Which.Row->Is == mpi::Kind::Clock,
             HasErrorCode = Which.IsFortran && !IsClock;
  if (Ty.isVarArg() || Call.hasByValArgument() ||
      Call.getCallingConv() != CallingConv::C ||
      Ty.getNumParams() != Which.Row->Parameters.size() + HasErrorCode ||
      any_of(Ty.params(), [](Type *Given) {
        return Given->isPointerTy() && Given->getPointerAddressSpace();
      }))
    return false;
  if (IsClock)
    return Ty.getReturnType()->isDoubleTy();
  if (Which.IsFortran)
    return Ty.getReturnType()->isVoidTy() &&
           all_of(Ty.params(), IsaPred<PointerType>);
  return Ty.getReturnType()->isIntegerTy(32) && handleSizeOf(Ty, *Which.Row);
}

std::optional<mpi::Symbol> sluice::matchMPICall(const Value &V) {
  // Without an interface, a call in Fortran need not have its callee's type.
  auto *Call = dyn_cast<CallBase>(&V);
  auto *Callee = Call ? dyn_cast<Function>(Call->getCalledOperand()) : nullptr;
  if (!Callee || !Callee->isDeclaration() || !Callee->hasDefaultVisibility())
    return std::nullopt;
  std::optional<mpi::Symbol> Which = mpi::findSymbol(Callee->getName());
  return Which && canSuspendFor(*Call) && hasPrototype(*Call, *Which)
             ? Which
             : std::nullopt;
}

bool sluice::callsMPI(const Module &M) {
  return any_of(M, [](const Function &F) {
    return F.isDeclaration() && mpi::findSymbol(F.getName());
  });
}

/// The sluice_mpi_function of a call.
static Constant *describe(IRBuilderBase &B, CallBase &Call, mpi::Symbol Which) {
  auto &Callee = *cast<Function>(Call.getCalledOperand());
  // Code that is not position-independent would get the address of a stub.
  Callee.setDSOLocal(false);
  std::optional<unsigned> HandleSize =
      Which.IsFortran ? 0 : handleSizeOf(*Call.getFunctionType(), *Which.Row);
  Constant *Fields = ConstantStruct::getAnon(
      {B.CreateGlobalString(Callee.getName(), "sluice.mpi.name"), &Callee,
       B.getInt32(HandleSize.value_or(0)), B.getInt32(0)});
  return new GlobalVariable(*Callee.getParent(), Fields->getType(), false,
                            GlobalValue::PrivateLinkage, Fields, "sluice.mpi");
}

static Function *makeWrapper(CallBase &Call) {
  Module &M = *Call.getModule();
  const mpi::Symbol Which = *matchMPICall(Call);
  Function *Wrapper =
      makeSyncingFrame(M, Call.getFunctionType(),
                       Call.getCalledOperand()->getName() + ".checked");
  Wrapper->addFnAttr(WrapperMark);
  IRBuilder<> B(&Wrapper->getEntryBlock());
  Type *Int = B.getInt32Ty(), *Word = B.getInt64Ty(), *Pointer = B.getPtrTy();
  SmallVector<Value *> Arguments(make_pointer_range(Wrapper->args()));
  Value *Words = B.CreateAlloca(ArrayType::get(Word, Arguments.size()));
  for (auto [Index, Passed] : enumerate(Arguments))
    B.CreateStore(Passed->getType()->isPointerTy() ? Passed
                                                   : B.CreateSExt(Passed, Word),
                  B.CreateConstInBoundsGEP1_32(Word, Words, Index));
  // The callee may turn out to be a tool's, and then makes an unknown request.
  if (std::optional<size_t> Index = Which.Row->find(mpi::Role::NewPersistent))
    B.CreateCall(M.getOrInsertFunction("sluice_forget_requests", B.getVoidTy(),
                                       Pointer, Word),
                 {Arguments[*Index], B.getInt64(1)});

  Constant *Callee = describe(B, Call, Which);
  Value *Saved = B.CreateCall(
      M.getOrInsertFunction("sluice_before_mpi", Int, Pointer, Pointer),
      {Callee, Words});
  CallInst *Inner =
      B.CreateCall(Call.getFunctionType(), Call.getCalledOperand(), Arguments);
  B.CreateCall(M.getOrInsertFunction("sluice_after_mpi", B.getVoidTy(), Pointer,
                                     Pointer, Int, Int),
               {Callee, Words,
                Inner->getType() == Int ? cast<Value>(Inner) : B.getInt32(0),
                Saved});
  Inner->getType()->isVoidTy() ? B.CreateRetVoid() : B.CreateRet(Inner);
  return Wrapper;
}

void MPIWrappers::announce(CallBase &Call) {
  if (Call.getFunction()->hasFnAttribute(WrapperMark))
    return;
  Function *&Wrapper = Made[{Call.getCalledOperand(), Call.getFunctionType()}];
  if (!Wrapper)
    Wrapper = makeWrapper(Call);
  Call.setCalledFunction(Wrapper);
  letReachAnyMemory(Call);
}
