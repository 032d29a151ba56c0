// A checked library call gets a frame of its own, whose personality syncs if
// the thread is cancelled in the call. That works in C as in C++:
//
//   printf(f, x);   ->   static int checked(const char *f, double x) {
//                          int saved = sluice_before_call(..., f, x);
//                          int result = printf(f, x);
//                          sluice_after_call(saved);
//                          return result;
//                        }
//
// In the same way malloc and free first ask the runtime, and a call that cannot
// reach the launches gets a frame that holds them while it runs.

#include "Wrappers.h"
#include "Copies.h"
#include "Harmless.h"
#include "HiddenArrays.h"
#include "Statements.h"
#include "sluice/Runtime/Calls.h"
#include "sluice/Support/CallEffects.h"
#include "sluice/Support/Definitions.h"
#include "sluice/Support/RuntimeFunctions.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace sluice;

/// A function with one empty block.
static Function *makeWrapper(Module &M, FunctionType *Ty, const Twine &Name) {
  Function *Wrapper = Function::createWithDefaultAttr(
      Ty, GlobalValue::InternalLinkage, 0, Name, &M);
  Wrapper->addFnAttr(Attribute::NoInline);
  BasicBlock::Create(M.getContext(), "entry", Wrapper);
  return Wrapper;
}

Function *sluice::makeSyncingFrame(Module &M, FunctionType *Ty,
                                   const Twine &Name) {
  Function *Wrapper = makeWrapper(M, Ty, Name);
  Wrapper->setUWTableKind(UWTableKind::Default);
  Wrapper->setPersonalityFn(cast<Constant>(
      M.getOrInsertFunction(
           "sluice_call_unwinds",
           FunctionType::get(Type::getInt32Ty(M.getContext()), true))
          .getCallee()));
  return Wrapper;
}

Value *sluice::emitOpenTouch(IRBuilderBase &B, const Touch &T) {
  bool IsString = T.Extent == Touch::String;
  return B.CreateCall(
      B.GetInsertBlock()->getModule()->getOrInsertFunction(
          IsString ? "sluice_touch_string" : "sluice_touch_object",
          IsString ? B.getInt64Ty() : B.getVoidTy(), B.getPtrTy()),
      T.Address);
}

/// Announces what an insertion into a std::ostream reads through this argument,
/// and returns the most bytes that it adds, apart from width and precision.
static Value *emitLengthOfText(IRBuilderBase &B, CallRole Role, Value *Passed) {
  // A sign, a point, a base and an exponent, or else a 64-bit number in octal.
  constexpr unsigned Extras = 32;
  Type *Ty = Passed->getType();
  if (Ty->isFloatingPointTy())
    return B.getInt64(Extras +
                      APFloat::semanticsMaxExponent(Ty->getFltSemantics()) / 3);
  if (Role == CallRole::String)
    return emitOpenTouch(B, {Passed, nullptr, false, Touch::String});
  if (Role == CallRole::Count)
    return Passed;
  if (Role != CallRole::StdString)
    return B.getInt64(Extras);
  // Its first members are the address of its characters, and their number.
  Value *Length = B.CreateLoad(
      B.getInt64Ty(), B.CreateConstInBoundsGEP1_32(B.getPtrTy(), Passed, 1));
  callRuntime(B, RuntimeFunction::Touch,
              {B.CreateLoad(B.getPtrTy(), Passed), Length, B.getInt32(0)});
  return Length;
}

/// The arguments of sluice_before_call.
static SmallVector<Value *> describeCall(IRBuilderBase &B, Function &Callee,
                                         LibraryCall Library,
                                         ArrayRef<Value *> Arguments) {
  const CallEffects &Row = *Library.Effects;
  Value *Null = ConstantPointerNull::get(B.getPtrTy());
  Value *Stream = Null, *Size = B.getInt64(1);
  SmallVector<Value *> Text = {Null};
  for (auto [Index, Passed] :
       enumerate(Arguments.take_front(Row.Parameters.size()))) {
    CallRole Role = Row.roleOf(Index);
    if (Role == CallRole::Stream || Role == CallRole::Ostream)
      Stream = Passed;
    else if (Row.has(CallRole::Ostream))
      Size = emitLengthOfText(B, Role, Passed);
    else if (Role == CallRole::Count)
      Size = B.CreateMul(Size, Passed);
    else if (Role == CallRole::String)
      Text = {B.CreateGlobalString("%s", "sluice.format"), Passed};
    else if (Role == CallRole::Format)
      Text = to_vector(Arguments.drop_front(Index));
  }
  if (Row.Kind == CallKind::Flushes)
    Size = B.getInt64(UINT64_MAX);
  unsigned Output = SLUICE_OUTPUT_NONE;
  if (Row.has(CallRole::Ostream))
    Output = SLUICE_OUTPUT_OSTREAM;
  else if (Row.Kind == CallKind::Prints || Row.Kind == CallKind::Flushes)
    Output = Stream == Null ? SLUICE_OUTPUT_STDOUT : SLUICE_OUTPUT_STREAM;
  else if (Row.Kind == CallKind::Draws)
    Output = SLUICE_OUTPUT_RANDOM_STATE;
  // Code that is not position-independent would get the address of a stub.
  if (!Library.IsCertain)
    Callee.setDSOLocal(false);
  SmallVector<Value *> Result = {Library.IsCertain ? Null : &Callee,
                                 B.getInt32(Output), Stream, Size};
  Result.append(Text);
  return Result;
}

/// The call that a wrapper stands for, with the wrapper's own arguments.
static CallInst *emitOriginal(IRBuilderBase &B, CallBase &Call) {
  CallInst *Inner = B.CreateCall(Call.getCalledFunction(),
                                 SmallVector<Value *>(make_pointer_range(
                                     B.GetInsertBlock()->getParent()->args())));
  Inner->setAttributes(Call.getAttributes());
  // It has been simplified as far as the caller's options allow.
  Inner->removeFnAttr(Attribute::Builtin);
  Inner->addFnAttr(Attribute::NoBuiltin);
  return Inner;
}

static void emitReturn(IRBuilderBase &B, Value *Result) {
  Result->getType()->isVoidTy() ? B.CreateRetVoid() : B.CreateRet(Result);
}

Function *Wrappers::makeCheck(CallBase &Call, LibraryCall Library,
                              FunctionType *Ty) {
  Function &Callee = *Call.getCalledFunction();
  Function *Wrapper = makeSyncingFrame(M, Ty, Callee.getName() + ".checked");
  IRBuilder<> B(&Wrapper->getEntryBlock());
  Type *Int = B.getInt32Ty(), *Pointer = B.getPtrTy();

  SmallVector<Value *> Arguments(make_pointer_range(Wrapper->args()));
  auto *BeforeTy = FunctionType::get(
      Int, {Pointer, Int, Pointer, B.getInt64Ty(), Pointer}, true);
  Value *Saved =
      B.CreateCall(M.getOrInsertFunction("sluice_before_call", BeforeTy),
                   describeCall(B, Callee, Library, Arguments));
  CallInst *Inner = emitOriginal(B, Call);
  B.CreateCall(M.getOrInsertFunction("sluice_after_call", B.getVoidTy(), Int),
               Saved);
  emitReturn(B, Inner);
  return Wrapper;
}

Constant *Wrappers::allocator() {
  if (Allocator)
    return Allocator;
  LLVMContext &C = M.getContext();
  Type *Int = Type::getInt32Ty(C), *Pointer = PointerType::getUnqual(C);
  SmallVector<Constant *> Functions = allocatorFunctions(M);
  auto *ListTy = ArrayType::get(Pointer, Functions.size());
  // Were it constant, code that is not position-independent would get stubs.
  auto *List = new GlobalVariable(
      M, ListTy, /*isConstant=*/false, GlobalValue::PrivateLinkage,
      ConstantArray::get(ListTy, Functions), "sluice.allocator.functions");
  Constant *Fields =
      ConstantStruct::getAnon({ConstantInt::get(Int, 0),
                               ConstantInt::get(Int, Functions.size()), List});
  return Allocator = new GlobalVariable(M, Fields->getType(), false,
                                        GlobalValue::PrivateLinkage, Fields,
                                        "sluice.allocator");
}

Function *Wrappers::makeAllocation(CallBase &Call, const CallEffects &Row,
                                   const Options &Opts) {
  Function *Wrapper =
      makeWrapper(M, Call.getFunctionType(),
                  Call.getCalledFunction()->getName() + ".reusing");
  LLVMContext &C = M.getContext();
  IRBuilder<> B(&Wrapper->getEntryBlock());
  Type *Word = B.getInt64Ty(), *Pointer = B.getPtrTy();
  const Align Usual(16);
  Value *ToClear = ConstantPointerNull::get(B.getPtrTy());
  if (Row.Kind == CallKind::AllocatesZeros) {
    ToClear = B.CreateAlloca(Word);
    B.CreateStore(B.getInt64(0), ToClear);
  }
  Value *Size = B.getInt64(1), *Alignment = B.getInt64(Usual.value());
  for (Argument &Passed : Wrapper->args())
    if (CallRole Role = Row.roleOf(Passed.getArgNo()); Role == CallRole::Count)
      Size = B.CreateIntrinsic(Intrinsic::umul_fix_sat, Word,
                               {Size, &Passed, B.getInt32(0)});
    else if (Role == CallRole::Alignment)
      Alignment = &Passed;
  Value *Block = B.CreateCall(
      M.getOrInsertFunction("sluice_allocate", Pointer, Pointer, Word, Word,
                            B.getInt32Ty(), Pointer),
      {allocator(), Size, Alignment, B.getInt32(reachOf(&Call)), ToClear});
  auto *Got = BasicBlock::Create(C, "got", Wrapper),
       *Original = BasicBlock::Create(C, "original", Wrapper);
  B.CreateCondBr(B.CreateIsNull(Block), Original, Got);
  B.SetInsertPoint(Original);
  B.CreateRet(emitOriginal(B, Call));

  B.SetInsertPoint(Got);
  if (Row.Result != CallRole::Pointer) {
    B.CreateStore(Block, Wrapper->getArg(0));
    B.CreateRet(B.getInt32(0));
    return Wrapper;
  }
  B.SetInsertPoint(B.CreateRet(Block));
  if (Row.Kind == CallKind::AllocatesZeros) {
    Value *Length = B.CreateLoad(Word, ToClear);
    CallInst *Clear = B.CreateMemSet(Block, B.getInt8(0), Length, Usual);
    inheritReach(*Clear, Call);
    EffectAnalysis Effects(*Wrapper);
    offerStatement(*Clear, Effects, Opts);
    B.SetInsertPoint(Clear);
    callRuntime(B, RuntimeFunction::Touch, {Block, Length, B.getInt32(1)});
  }
  return Wrapper;
}

Function *Wrappers::makeFree(CallBase &Call) {
  Function *Wrapper =
      makeWrapper(M, Call.getFunctionType(),
                  Call.getCalledFunction()->getName() + ".later");
  IRBuilder<> B(&Wrapper->getEntryBlock());
  Value *IsTaken =
      B.CreateCall(M.getOrInsertFunction("sluice_free", B.getInt32Ty(),
                                         B.getPtrTy(), B.getPtrTy()),
                   {allocator(), Wrapper->getArg(0)});
  Value *IsLeft = B.CreateIsNull(IsTaken);
  B.SetInsertPoint(SplitBlockAndInsertIfThen(IsLeft, B.CreateRetVoid(), false));
  emitOriginal(B, Call);
  return Wrapper;
}

void Wrappers::check(CallBase &Call, const Options &Opts) {
  LibraryCall Library = *matchLibraryCall(Call);
  const CallEffects &Row = *Library.Effects;
  SmallVector<Type *> Parameters;
  for (Value *Passed : Call.args())
    Parameters.push_back(Passed->getType());
  auto *Ty = FunctionType::get(Call.getType(), Parameters, false);
  Function *&Wrapper =
      Checks[{Call.getCalledFunction(), Ty, Call.getAttributes(),
              Row.allocates() ? reachOf(&Call) : Library.IsCertain}];
  if (!Wrapper)
    Wrapper = Row.allocates()               ? makeAllocation(Call, Row, Opts)
              : Row.Kind == CallKind::Frees ? makeFree(Call)
                                            : makeCheck(Call, Library, Ty);
  Call.setCalledFunction(Wrapper);
  for (Attribute::AttrKind Kind : {Attribute::Builtin, Attribute::AllocKind})
    Call.removeFnAttr(Kind);
}

Function *Wrappers::makeSuspension(CallBase &Call, FunctionType *Ty) {
  LLVMContext &C = M.getContext();
  auto *Callee = dyn_cast<Function>(Call.getCalledOperand());
  Function *Wrapper =
      makeWrapper(M, Ty, (Callee ? Callee->getName() : "call") + ".suspending");
  // Arguments are passed on as the caller would have passed them.
  letReachAnyMemory(Call);
  AttributeList Passing = Call.getAttributes().removeFnAttributes(C);
  Wrapper->setAttributes(
      Passing.addFnAttributes(C, {C, Wrapper->getAttributes().getFnAttrs()}));
  for (StringRef Name :
       {"target-cpu", "target-features", "min-legal-vector-width"})
    if (Call.getFunction()->hasFnAttribute(Name))
      Wrapper->addFnAttr(Call.getFunction()->getFnAttribute(Name));
  Wrapper->setCallingConv(Call.getCallingConv());
  Wrapper->setUWTableKind(UWTableKind::Default);
  IRBuilder<> B(&Wrapper->getEntryBlock());
  Type *Int = B.getInt32Ty(), *Pointer = B.getPtrTy();
  Wrapper->setPersonalityFn(
      cast<Constant>(M.getOrInsertFunction("__gcc_personality_v0",
                                           FunctionType::get(Int, true))
                         .getCallee()));

  SmallVector<Value *> Arguments(make_pointer_range(Wrapper->args()));
  Value *Target = Callee ? Callee : Arguments.pop_back_val();
  // C's functions count as never unwinding, but a cancelled thread does unwind.
  if (Callee && !Callee->isDeclaration())
    Target = emitOpaque(B, Target);
  Value *Suspended = B.CreateCall(
      M.getOrInsertFunction("sluice_suspend", Pointer, Pointer),
      Callee && isHarmless(*Callee) ? Constant::getNullValue(Pointer)
                                    : allocator());
  FunctionCallee Resume =
      M.getOrInsertFunction("sluice_resume", B.getVoidTy(), Pointer, Int);
  auto *Returns = BasicBlock::Create(C, "returns", Wrapper),
       *Unwinds = BasicBlock::Create(C, "unwinds", Wrapper);
  InvokeInst *Inner = B.CreateInvoke(Call.getFunctionType(), Target, Returns,
                                     Unwinds, Arguments);
  Inner->setAttributes(Passing);
  Inner->addFnAttr(Attribute::NoBuiltin);
  Inner->setCallingConv(Call.getCallingConv());
  B.SetInsertPoint(Returns);
  B.CreateCall(Resume, {Suspended, B.getInt32(0)});
  emitReturn(B, Inner);
  B.SetInsertPoint(Unwinds);
  LandingPadInst *Exception =
      B.CreateLandingPad(StructType::get(Pointer, Int), 0);
  Exception->setCleanup(true);
  B.CreateCall(Resume, {Suspended, B.getInt32(1)});
  B.CreateResume(Exception);
  return Wrapper;
}

void Wrappers::suspendFor(CallBase &Call) {
  SmallVector<Value *> Arguments(Call.args());
  if (!isa<Function>(Call.getCalledOperand()))
    Arguments.push_back(Call.getCalledOperand());
  auto *Ty = FunctionType::get(
      Call.getType(),
      map_to_vector(Arguments, [](Value *V) { return V->getType(); }), false);
  Function *Wrapper = makeSuspension(Call, Ty);
  IRBuilder<> B(&Call);
  CallBase *New = nullptr;
  if (auto *Invoke = dyn_cast<InvokeInst>(&Call))
    New = B.CreateInvoke(Wrapper, Invoke->getNormalDest(),
                         Invoke->getUnwindDest(), Arguments);
  else
    New = B.CreateCall(Wrapper, Arguments);
  New->setAttributes(Call.getAttributes().removeFnAttributes(M.getContext()));
  New->setCallingConv(Call.getCallingConv());
  New->takeName(&Call);
  Call.replaceAllUsesWith(New);
  Call.eraseFromParent();
}

/// Address as a base and a constant. Many addresses share a base, and then only
/// that needs a register.
static std::pair<Value *, Value *> splitAddress(IRBuilderBase &B,
                                                Value *Address) {
  const DataLayout &DL = B.GetInsertBlock()->getDataLayout();
  SmallMapVector<Value *, APInt, 4> Indices;
  APInt Offset(64, 0);
  while (auto *Step = dyn_cast<GEPOperator>(Address)) {
    auto MoreIndices = Indices;
    APInt NewOffset = Offset;
    if (!Step->collectOffset(DL, 64, MoreIndices, NewOffset))
      break;
    Indices = std::move(MoreIndices);
    Offset = std::move(NewOffset);
    Address = Step->getPointerOperand();
  }
  for (auto &[Index, Scale] : Indices)
    Address = B.CreatePtrAdd(
        Address, B.CreateMul(B.CreateSExtOrTrunc(Index, B.getInt64Ty()),
                             B.getInt(Scale)));
  return {Address, B.getInt(Offset)};
}

void Wrappers::emitTouch(IRBuilderBase &B, Value *Address, Value *SizeInBytes,
                         bool Writes) {
  if (!TouchAt) {
    Type *Word = B.getInt64Ty();
    TouchAt = makeWrapper(
        M,
        FunctionType::get(B.getVoidTy(),
                          {B.getPtrTy(), Word, Word, B.getInt32Ty()}, false),
        "sluice.touch_at");
    TouchAt->setDoesNotThrow();
    IRBuilder<> In(&TouchAt->getEntryBlock());
    callRuntime(In, RuntimeFunction::Touch,
                {In.CreatePtrAdd(TouchAt->getArg(0), TouchAt->getArg(1)),
                 TouchAt->getArg(2), TouchAt->getArg(3)});
    In.CreateRetVoid();
    Zero = new GlobalVariable(M, B.getInt8Ty(), /*isConstant=*/true,
                              GlobalValue::PrivateLinkage, B.getInt8(0),
                              "sluice.zero");
  }
  auto [Base, Offset] = splitAddress(B, Address);
  // The code generator would hoist each plain constant out of the time loop,
  // and then take time for every block to put it back. Added to a widened load,
  // it stays an immediate.
  Value *Unknown = B.CreateLoad(B.getInt8Ty(), Zero, /*isVolatile=*/true);
  Offset = B.CreateAdd(B.CreateZExt(Unknown, B.getInt64Ty()), Offset);
  B.CreateCall(TouchAt, {Base, Offset, SizeInBytes, B.getInt32(Writes)});
}
