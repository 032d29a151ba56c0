// Threads, shuffles, shared memory and control flow of device functions.

#include "Builder.h"
#include "Math.h"
#include "sluice/Runtime/GPUPhases.h"
#include "sluice/Stream/Lowering.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::gpu;

/// Both families number their address spaces alike.
static constexpr unsigned GlobalSpace = 1, SharedSpace = 3;
static constexpr unsigned SharedAlignment = 16;

Program::Program(const Machine &Target, LLVMContext &C, StringRef Name)
    : Target(Target), IR(Target.createModule(C, Name)) {}

Program::~Program() = default;

static StringRef suffixOf(EntryKind Kind) {
  static constexpr StringLiteral Suffixes[] = {
      "parallel", "fold", "ordered", "claim", "check", "pipeline", "copy"};
  return isPhase(Kind) ? nameOf(phaseOf(Kind))
                       : Suffixes[unsigned(Kind)].data();
}

Builder::Builder(Program &Into, EntryKind Kind, unsigned NumWords,
                 unsigned ThreadsPerBlock)
    : IRBuilder(Into.IR->getContext()), Into(Into),
      EntryIndex(Into.Entries.size()) {
  SmallVector<Type *> Parameters(NumWords > MaxDirectWords ? 1 : NumWords,
                                 getInt64Ty());
  F = Function::Create(FunctionType::get(getVoidTy(), Parameters, false),
                       GlobalValue::ExternalLinkage,
                       Into.IR->getName() + "_" + suffixOf(Kind), *Into.IR);
  F->setDoesNotThrow();
  F->setConvergent();
  F->addFnAttr("target-cpu", machine().name());
  std::string Threads = utostr(ThreadsPerBlock);
  if (isPTX()) {
    F->setCallingConv(CallingConv::PTX_Kernel);
    F->addFnAttr("nvvm.reqntid", Threads);
  } else {
    F->setCallingConv(CallingConv::AMDGPU_KERNEL);
    F->setVisibility(GlobalValue::ProtectedVisibility);
    F->addFnAttr("amdgpu-flat-work-group-size", Threads + "," + Threads);
    F->addFnAttr("uniform-work-group-size", "true");
    // So the function has no hidden arguments: its words are all there is.
    for (const char *Unused :
         {"implicitarg-ptr", "dispatch-ptr", "dispatch-id", "queue-ptr",
          "hostcall-ptr", "heap-ptr", "multigrid-sync-arg", "default-queue",
          "completion-action", "workgroup-id-y", "workgroup-id-z",
          "workitem-id-y", "workitem-id-z", "lds-kernel-id"})
      F->addFnAttr((Twine("amdgpu-no-") + Unused).str());
  }
  SetInsertPoint(newBlock("entry"));

  Entry &E = Into.Entries.emplace_back();
  llvm::copy(machine().name(), E.Architecture);
  E.Kind = Kind;
  E.ThreadsPerBlock = ThreadsPerBlock;
  E.NumWords = NumWords;
  E.IterationsPerThread = 1;
  assert(F->getName().size() < sizeof E.Name && "the name does not fit");
  llvm::copy(F->getName(), E.Name);
}

void Builder::setBlocksPerUnit(unsigned Blocks) {
  if (isPTX())
    F->addFnAttr("nvvm.minctasm", utostr(Blocks));
}

BasicBlock *Builder::newBlock(const char *Name) {
  return BasicBlock::Create(getContext(), Name, F);
}

Value *Builder::word(unsigned Index) {
  assert(Index < entry().NumWords && "no such word");
  if (entry().NumWords <= MaxDirectWords)
    return F->getArg(Index);
  LoadInst *Word = CreateLoad(
      getInt64Ty(),
      CreateConstGEP1_32(getInt64Ty(),
                         CreateIntToPtr(F->getArg(0), getPtrTy(GlobalSpace)),
                         Index));
  Word->setMetadata(LLVMContext::MD_invariant_load,
                    MDNode::get(getContext(), {}));
  return Word;
}

Value *Builder::pointer(unsigned Index) {
  return CreateIntToPtr(word(Index), getPtrTy(GlobalSpace));
}

Value *Builder::threadId() {
  if (isPTX())
    return CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_tid_x, {});
  return CreateIntrinsic(Intrinsic::amdgcn_workitem_id_x, {});
}

Value *Builder::blockId() {
  if (isPTX())
    return CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_ctaid_x, {});
  return CreateIntrinsic(Intrinsic::amdgcn_workgroup_id_x, {});
}

void Builder::barrier() {
  if (isPTX()) {
    CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_aligned_all,
                    {getInt32(0)});
    return;
  }
  SyncScope::ID Block = getContext().getOrInsertSyncScopeID("workgroup");
  CreateFence(AtomicOrdering::Release, Block);
  CreateIntrinsic(Intrinsic::amdgcn_s_barrier, {});
  CreateFence(AtomicOrdering::Acquire, Block);
}

Value *Builder::shuffle32(Value *V, int Distance) {
  unsigned LastLane = machine().lanes() - 1;
  if (isPTX())
    return CreateIntrinsic(Distance < 0 ? Intrinsic::nvvm_shfl_sync_up_i32
                                        : Intrinsic::nvvm_shfl_sync_down_i32,
                           {getInt32(~0U), V, getInt32(std::abs(Distance)),
                            getInt32(Distance < 0 ? 0 : LastLane)});
  Value *Lane = CreateAnd(
      CreateAdd(threadId(), ConstantInt::getSigned(getInt32Ty(), Distance)),
      LastLane);
  return CreateIntrinsic(Intrinsic::amdgcn_ds_bpermute,
                         {CreateShl(Lane, 2), V});
}

Value *Builder::shuffle(Value *V, int Distance) {
  unsigned Bits = V->getType()->getPrimitiveSizeInBits();
  Value *Integer = CreateBitCast(V, getIntNTy(Bits));
  Value *Result = CreateZExtOrTrunc(
      shuffle32(CreateZExtOrTrunc(Integer, getInt32Ty()), Distance),
      Integer->getType());
  if (Bits > 32) {
    Value *High =
        shuffle32(CreateTrunc(CreateLShr(Integer, 32), getInt32Ty()), Distance);
    auto *Pair = FixedVectorType::get(getInt32Ty(), 2);
    Result = CreateInsertElement(Pair, CreateTrunc(Result, getInt32Ty()), 0UL);
    Result = CreateInsertElement(Result, High, 1);
  }
  return CreateBitCast(Result, V->getType());
}

Value *Builder::uniform(Value *V) {
  if (isPTX())
    return CreateIntrinsic(Intrinsic::nvvm_shfl_sync_idx_i32,
                           {getInt32(~0U), V, getInt32(0), getInt32(31)});
  return CreateIntrinsic(Intrinsic::amdgcn_readfirstlane, {getInt32Ty()}, {V});
}

/// Assembly whose result depends only on its operands.
static Value *emitPure(IRBuilderBase &B, StringRef Text, StringRef Constraints,
                       ArrayRef<Value *> Operands) {
  auto Types = to_vector(map_range(Operands, std::mem_fn(&Value::getType)));
  CallInst *Call =
      B.CreateCall(InlineAsm::get(FunctionType::get(Types[0], Types, false),
                                  Text, Constraints, false),
                   Operands);
  Call->setDoesNotAccessMemory();
  Call->setDoesNotThrow();
  Call->addFnAttr(Attribute::WillReturn);
  return Call;
}

Value *Builder::opaque(Value *V) {
  return emitPure(*this, "", isPTX() ? "=r,0" : "=v,0", V);
}

Value *Builder::advance(Value *Pointer, Value *Steps, Value *Stride) {
  if (isPTX())
    return emitPure(*this, "mad.wide.s32 $0, $2, $3, $1;", "=l,l,r,r",
                    {Pointer, Steps, Stride});
  return CreatePtrAdd(Pointer, CreateNSWMul(CreateSExt(Steps, getInt64Ty()),
                                            CreateSExt(Stride, getInt64Ty())));
}

static void emitAssembly(IRBuilderBase &B, StringRef Text, Value *Operand) {
  B.CreateCall(
      InlineAsm::get(FunctionType::get(B.getVoidTy(), B.getInt64Ty(), false),
                     Text, "l", true),
      toWord(B, Operand));
}

void Builder::pin(Value *V) {
  if (isPTX())
    emitAssembly(*this, "", V);
}

void Builder::prefetch(Value *Address) {
  // LLVM offers its intrinsic only from sm_90 on, though all PTX has this.
  if (isPTX())
    emitAssembly(*this, "prefetch.global.L2 [$0];", Address);
}

Value *Builder::allocateShared(unsigned SizeInBytes) {
  // Sized at the launch, as fixed shared memory is limited to 48 KiB.
  GlobalVariable *Shared = Into.IR->getNamedGlobal("sluice_shared");
  if (!Shared) {
    Shared = new GlobalVariable(*Into.IR, ArrayType::get(getInt8Ty(), 0), false,
                                GlobalValue::ExternalLinkage, nullptr,
                                "sluice_shared", nullptr,
                                GlobalValue::NotThreadLocal, SharedSpace);
    Shared->setAlignment(Align(SharedAlignment));
  }
  unsigned Offset = entry().SharedInBytes;
  entry().SharedInBytes += alignTo(SizeInBytes, SharedAlignment);
  return CreatePtrAdd(Shared, getInt32(Offset));
}

AllocaInst *Builder::variable(Value *Initial) {
  BasicBlock &First = F->getEntryBlock();
  AllocaInst *Result =
      IRBuilder<>(&First, First.begin()).CreateAlloca(Initial->getType());
  CreateStore(Initial, Result);
  return Result;
}

void Builder::emitIf(Value *Condition, function_ref<void()> Then,
                     function_ref<void()> Else) {
  if (!Condition)
    return Then();
  BasicBlock *Taken = newBlock("then"), *After = newBlock("after");
  BasicBlock *Other = Else ? newBlock("else") : After;
  CreateCondBr(Condition, Taken, Other);
  SetInsertPoint(Taken);
  Then();
  CreateBr(After);
  if (Else) {
    SetInsertPoint(Other);
    Else();
    CreateBr(After);
  }
  SetInsertPoint(After);
}

void Builder::emitLoop(Value *First, Value *End, Value *Step,
                       function_ref<void(Value *)> Body) {
  auto Less =
      First->getType()->isIntegerTy(32) ? CmpInst::ICMP_ULT : CmpInst::ICMP_SLT;
  BasicBlock *Before = GetInsertBlock();
  BasicBlock *Head = newBlock("loop"), *After = newBlock("done");
  CreateCondBr(CreateICmp(Less, First, End), Head, After);
  SetInsertPoint(Head);
  PHINode *Counter = CreatePHI(First->getType(), 2);
  Counter->addIncoming(First, Before);
  Body(Counter);
  Value *Next = CreateAdd(Counter, Step);
  Counter->addIncoming(Next, GetInsertBlock());
  CreateCondBr(CreateICmp(Less, Next, End), Head, After);
  SetInsertPoint(After);
}

void Builder::emitWhile(function_ref<Value *()> Condition,
                        function_ref<void()> Body) {
  BasicBlock *Head = newBlock("while"), *After = newBlock("done");
  CreateCondBr(Condition(), Head, After);
  SetInsertPoint(Head);
  Body();
  CreateCondBr(Condition(), Head, After);
  SetInsertPoint(After);
}

Value *Builder::emitOperation(const stream::Node &N,
                              ArrayRef<Value *> Operands) {
  if (N.Opcode == stream::Op::Call)
    return emitMathFunction(*this, N.Callee, Operands);
  stream::Node Plain = N;
  Plain.Contracts = Plain.SetsErrno = false;
  SmallVector<Value *, 3> Safe(Operands);
  // A GPU does not trap, but LLVM may assume that a divisor is not zero.
  if (isDivision(N.Opcode))
    Safe[1] = CreateSelect(CreateIsNull(Safe[1]),
                           ConstantInt::get(Safe[1]->getType(), 1), Safe[1]);
  return lowerOperation(*this, Plain, Safe);
}
