// Compiles a device function's LLVM IR for the host: the GPU's intrinsics
// become calls into Threads.cpp, and each access gets a check.

#include "StandIn.h"
#include "llvm-c/LLJIT.h"
#include "llvm-c/Target.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;
using namespace standin;

static constexpr unsigned SharedSpace = 3;

static Constant *addressOf(Type *PointerTy, uintptr_t Address) {
  return ConstantExpr::getIntToPtr(
      ConstantInt::get(Type::getInt64Ty(PointerTy->getContext()), Address),
      PointerTy);
}

template <typename Result, typename... Parameters>
static Value *call(IRBuilder<> &B, Result (*Host)(Parameters...),
                   ArrayRef<Value *> Arguments = {}) {
  auto *Ty =
      FunctionType::get(std::is_void_v<Result> ? B.getVoidTy() : B.getInt32Ty(),
                        {B.getIntNTy(8 * sizeof(Parameters))...}, false);
  return B.CreateCall(
      Ty, addressOf(B.getPtrTy(), reinterpret_cast<uintptr_t>(Host)),
      Arguments);
}

static Value *replacementOf(IRBuilder<> &B, IntrinsicInst &I, Kernel &K) {
  auto Operand = [&](unsigned Index) { return I.getArgOperand(Index); };
  auto Shuffle = [&](unsigned Index, Value *Source) {
    K.Synchronizes = true;
    return call(B, device::shuffle, {Operand(Index), Source});
  };
  switch (I.getIntrinsicID()) {
  case Intrinsic::nvvm_read_ptx_sreg_tid_x:
  case Intrinsic::amdgcn_workitem_id_x:
    return call(B, device::threadId);
  case Intrinsic::nvvm_read_ptx_sreg_ctaid_x:
  case Intrinsic::amdgcn_workgroup_id_x:
    return call(B, device::blockId);
  case Intrinsic::nvvm_barrier_cta_sync_aligned_all:
  case Intrinsic::amdgcn_s_barrier:
    K.Synchronizes = true;
    return call(B, device::barrier);
  case Intrinsic::nvvm_shfl_sync_up_i32:
    return Shuffle(1, B.CreateSub(call(B, device::lane), Operand(2)));
  case Intrinsic::nvvm_shfl_sync_down_i32:
    return Shuffle(1, B.CreateAdd(call(B, device::lane), Operand(2)));
  case Intrinsic::nvvm_shfl_sync_idx_i32:
    return Shuffle(1, Operand(2));
  case Intrinsic::amdgcn_ds_bpermute:
    return Shuffle(1, B.CreateLShr(Operand(0), 2));
  case Intrinsic::amdgcn_readfirstlane:
    return Shuffle(0, B.getInt32(0));
  default:
    require(!I.getCalledFunction()->isTargetIntrinsic(),
            "a kernel uses only intrinsics that the stand-in knows");
    return nullptr;
  }
}

static void rewrite(Function &F, Kernel &K) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    IRBuilder<> B(&I);
    if (Value *Pointer = getLoadStorePointerOperand(&I)) {
      call(
          B,
          getLoadStoreAddressSpace(&I) == SharedSpace ? device::checkShared
                                                      : device::checkGlobal,
          {B.CreatePtrToInt(Pointer, B.getInt64Ty()),
           B.getInt64(F.getDataLayout().getTypeStoreSize(getLoadStoreType(&I))),
           B.getInt64(getLoadStoreAlignment(&I).value())});
    } else if (isa<FenceInst>(I)) {
      I.eraseFromParent();
    } else if (isa<CallInst>(I) && cast<CallInst>(I).isInlineAsm()) {
      // Assembly advances an address, prefetches, or hides or pins a value.
      auto Wide = [&](unsigned Index) {
        return B.CreateSExt(I.getOperand(Index), B.getInt64Ty());
      };
      if (I.getType()->isPointerTy())
        I.replaceAllUsesWith(
            B.CreatePtrAdd(I.getOperand(0), B.CreateMul(Wide(1), Wide(2))));
      else if (!I.use_empty())
        I.replaceAllUsesWith(I.getOperand(0));
      I.eraseFromParent();
    } else if (auto *Call = dyn_cast<IntrinsicInst>(&I)) {
      if (Value *New = replacementOf(B, *Call, K)) {
        I.replaceAllUsesWith(New);
        I.eraseFromParent();
      }
    }
  }
}

/// Moves F's body into a function that takes the address of its words.
static void wrapWords(Function &F, StringRef Name) {
  LLVMContext &C = F.getContext();
  auto *Entry = Function::Create(
      FunctionType::get(Type::getVoidTy(C), PointerType::get(C, 0), false),
      GlobalValue::ExternalLinkage, Name, F.getParent());
  Entry->splice(Entry->end(), &F);
  IRBuilder<> B(&Entry->front().front());
  for (Argument &Word : F.args())
    Word.replaceAllUsesWith(B.CreateLoad(
        B.getInt64Ty(), B.CreateConstGEP1_32(B.getInt64Ty(), Entry->getArg(0),
                                             Word.getArgNo())));
}

static LLVMOrcLLJITRef createJIT() {
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmPrinter();
  char *Triple = LLVMGetDefaultTargetTriple();
  LLVMTargetRef Host = nullptr;
  LLVMGetTargetFromTriple(Triple, &Host, nullptr);
  LLVMOrcLLJITBuilderRef Builder = LLVMOrcCreateLLJITBuilder();
  LLVMOrcLLJITBuilderSetJITTargetMachineBuilder(
      Builder,
      LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine(
          LLVMCreateTargetMachine(Host, Triple, "", "", LLVMCodeGenLevelNone,
                                  LLVMRelocPIC, LLVMCodeModelSmall)));
  LLVMOrcLLJITRef JIT = nullptr;
  require(!LLVMOrcCreateLLJIT(&JIT, Builder), "LLVM can compile for the host");
  return JIT;
}

Kernel standin::compileKernel(const std::string &Name,
                              const std::string &Architecture) {
  static LLVMOrcLLJITRef JIT = createJIT();
  static unsigned Count = 0;
  std::string Path = setting("STANDIN_CODE", ".") + "/" +
                     Name.substr(0, Name.rfind('_')) + "." + Architecture +
                     ".ll";
  auto *C = new LLVMContext;
  SMDiagnostic Problem;
  std::unique_ptr<Module> M = parseIRFile(Path, Problem, *C);
  require(M && M->getFunction(Name), "STANDIN_CODE holds each kernel's IR");
  M->setDataLayout(LLVMOrcLLJITGetDataLayoutStr(JIT));
  M->setTargetTriple(Triple(LLVMOrcLLJITGetTripleString(JIT)));
  if (GlobalVariable *Shared = M->getNamedGlobal("sluice_shared")) {
    Shared->replaceAllUsesWith(
        addressOf(Shared->getType(),
                  reinterpret_cast<uintptr_t>(device::sharedMemory())));
    Shared->eraseFromParent();
  }

  Function &F = *M->getFunction(Name);
  Kernel K;
  K.Name = Name;
  K.NumWords = F.arg_size();
  rewrite(F, K);
  std::string Unique = "kernel" + std::to_string(Count++);
  wrapWords(F, Unique);
  for (Function &Other : make_early_inc_range(*M))
    if (Other.getName().starts_with("sluice_"))
      Other.eraseFromParent();

  LLVMOrcExecutorAddress Address = 0;
  LLVMOrcThreadSafeModuleRef Owned = LLVMOrcCreateNewThreadSafeModule(
      wrap(M.release()),
      LLVMOrcCreateNewThreadSafeContextFromLLVMContext(wrap(C)));
  require(!LLVMOrcLLJITAddLLVMIRModule(JIT, LLVMOrcLLJITGetMainJITDylib(JIT),
                                       Owned) &&
              !LLVMOrcLLJITLookup(JIT, &Address, Unique.c_str()),
          "a kernel compiles for the host");
  K.Entry = reinterpret_cast<decltype(K.Entry)>(Address);
  return K;
}
