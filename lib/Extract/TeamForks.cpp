// A new team gets its inputs in one struct of the forking function's.

#include "TeamForks.h"
#include "Variables.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace sluice;

void sluice::emitFork(IRBuilderBase &B, const TeamShape &Shape, Value *Body,
                      ArrayRef<Value *> Arguments) {
  Module &M = *B.GetInsertBlock()->getModule();
  Type *Void = B.getVoidTy(), *Ptr = B.getPtrTy(), *Int = B.getInt32Ty();
  auto Call = [&](FunctionCallee Callee, ArrayRef<Value *> Passed) {
    CallInst *Made = B.CreateCall(Callee, Passed);
    Made->setDoesNotThrow();
    return Made;
  };
  // A size of 0 asks for nothing.
  for (auto [Name, Asked] : {std::pair("__kmpc_push_num_threads", Shape.Size),
                             std::pair("__kmpc_push_proc_bind", Shape.Binding)})
    if (Asked && Asked != B.getInt32(0)) {
      Value *Thread =
          Call(M.getOrInsertFunction("__kmpc_global_thread_num", Int, Ptr),
               Shape.Place);
      Call(M.getOrInsertFunction(Name, Void, Ptr, Int, Int),
           {Shape.Place, Thread, Asked});
    }
  SmallVector<Value *> Passed = {Shape.Place, B.getInt32(Arguments.size()),
                                 Body};
  append_range(Passed, Arguments);
  Call(M.getOrInsertFunction("__kmpc_fork_call",
                             FunctionType::get(Void, {Ptr, Int, Ptr}, true)),
       Passed);
}

namespace {
/// The function of a new team, with its inputs loaded.
struct TeamFunction {
  /// Host gets the fork. The struct has a further member for a Result.
  TeamFunction(IRBuilder<> &Host, const TeamShape &Shape,
               ArrayRef<Value *> Passed, Type *Result = nullptr);

  Function *F;
  /// At the end of F's first block.
  IRBuilder<> B;
  SmallVector<Value *> Inputs;
  /// The address of the result, in the host and in F.
  Value *ResultOfHost = nullptr, *OwnResult = nullptr;
};
} // namespace

TeamFunction::TeamFunction(IRBuilder<> &Host, const TeamShape &Shape,
                           ArrayRef<Value *> Passed, Type *Result)
    : B(Host.getContext()) {
  Function &Parent = *Host.GetInsertBlock()->getParent();
  Type *Ptr = B.getPtrTy();
  F = Function::Create(FunctionType::get(B.getVoidTy(), {Ptr, Ptr, Ptr}, false),
                       GlobalValue::InternalLinkage, Parent.getName() + ".team",
                       Parent.getParent());
  F->addFnAttrs(AttrBuilder(B.getContext(), Parent.getAttributes().getFnAttrs())
                    .removeAttribute(Attribute::Memory)
                    .removeAttribute(Attribute::NoReturn));
  if (Parent.hasPersonalityFn())
    F->setPersonalityFn(Parent.getPersonalityFn());
  B.SetInsertPoint(BasicBlock::Create(B.getContext(), "entry", F));

  SmallVector<Type *> Members;
  for (Value *V : Passed)
    Members.push_back(V->getType());
  if (Result)
    Members.push_back(Result);
  auto *Layout = StructType::get(B.getContext(), Members);
  // As bytes, it is nothing for the splitter to speak of.
  const DataLayout &DL = Parent.getDataLayout();
  AllocaInst *Struct =
      IRBuilder<>(&Parent.getEntryBlock().front())
          .CreateAlloca(
              ArrayType::get(B.getInt8Ty(), DL.getTypeAllocSize(Layout)),
              nullptr, "team.inputs");
  Struct->setAlignment(DL.getPrefTypeAlign(Layout));
  for (auto [Index, V] : enumerate(Passed)) {
    Host.CreateStore(V, Host.CreateStructGEP(Layout, Struct, Index));
    Inputs.push_back(B.CreateLoad(
        V->getType(), B.CreateStructGEP(Layout, F->getArg(2), Index)));
  }
  if (Result) {
    ResultOfHost = Host.CreateStructGEP(Layout, Struct, Passed.size());
    OwnResult = B.CreateStructGEP(Layout, F->getArg(2), Passed.size());
  }
  emitFork(Host, Shape, F, Struct);
}

/// OpenMP's runtime wants the caller's number, as its first or second argument.
static void passThreadNumber(Function &F, Value *Thread) {
  for (Instruction &I : instructions(F)) {
    StringRef Name = calleeName(I);
    if (!Name.starts_with("__kmpc_") || Name.starts_with("__kmpc_fork"))
      continue;
    auto &Call = cast<CallBase>(I);
    for (unsigned Index = 0; Index < std::min(2U, Call.arg_size()); ++Index)
      if (Call.getArgOperand(Index)->getType() == Thread->getType()) {
        Call.setArgOperand(Index, Thread);
        break;
      }
  }
}

/// Copies Blocks into F, which returns where they go on to After.
static void copyBlocks(const SetVector<BasicBlock *> &Blocks, BasicBlock *After,
                       Function &F, ValueToValueMapTy &Map) {
  SmallVector<BasicBlock *> Copies;
  for (BasicBlock *BB : Blocks)
    Map[BB] = Copies.emplace_back(CloneBasicBlock(BB, Map, "", &F));
  for (BasicBlock *BB : Blocks)
    for (BasicBlock *Next : successors(BB)) {
      if (Map.count(Next))
        continue;
      IRBuilder<> B(BasicBlock::Create(F.getContext(), "exit", &F));
      Map[Next] = B.GetInsertBlock();
      if (Next == After) {
        B.CreateRetVoid();
        continue;
      }
      // OpenMP lets no exception leave the loop.
      if (Next->isLandingPad())
        B.Insert(Next->getLandingPadInst()->clone());
      B.CreateIntrinsic(Intrinsic::trap, {});
      B.CreateUnreachable();
    }
  for (BasicBlock *Copy : Copies)
    for (Instruction &I : *Copy) {
      I.dropDbgRecords();
      RemapInstruction(&I, Map,
                       RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);
    }
}

void sluice::forkForLoop(MarkedCode &Loop, const TeamShape &Shape,
                         const SmallPtrSetImpl<Value *> &Fresh) {
  SetVector<BasicBlock *> Form = openMPFormOf(Loop), Blocks = Form;
  // Clang has one pad that terminates for the whole function.
  for (BasicBlock *BB : Form)
    for (BasicBlock *Next : successors(BB))
      if (Next->isLandingPad() && isa<UnreachableInst>(Next->getTerminator()))
        Blocks.insert(Next);

  SetVector<Value *> Outside;
  auto NoteOperands = [&](User &U) {
    for (Value *Operand : U.operands())
      if (auto *I = dyn_cast<Instruction>(Operand);
          I ? !Blocks.contains(I->getParent()) : isa<Argument>(Operand))
        Outside.insert(Operand);
  };
  for (BasicBlock *BB : Blocks)
    for_each(*BB, NoteOperands);
  for (unsigned Index = 0; Index < Outside.size(); ++Index)
    if (Fresh.contains(Outside[Index]))
      NoteOperands(*cast<AllocaInst>(Outside[Index]));

  // The fork is written apart, and takes the form's place in the end.
  IRBuilder<> Host(
      BasicBlock::Create(Loop.Before->getContext(), "", &Loop.parent()));
  Host.SetCurrentDebugLocation(Loop.Where);
  SmallVector<Value *> Taken, Passed;
  SmallVector<AllocaInst *> Own;
  for (Value *V : Outside) {
    auto *Slot = dyn_cast<AllocaInst>(V);
    bool IsScalar = Slot && isLocalScalar(*Slot);
    if (IsScalar || Fresh.contains(V))
      Own.push_back(Slot);
    if (Fresh.contains(V))
      continue;
    Taken.push_back(V);
    Passed.push_back(IsScalar ? Host.CreateLoad(Slot->getAllocatedType(), V)
                              : V);
  }
  TeamFunction Team(Host, Shape, Passed);

  ValueToValueMapTy Map;
  for (auto [Old, New] : zip(Taken, Team.Inputs))
    Map[Old] = New;
  for (AllocaInst *Slot : Own) {
    Instruction *Copy = Team.B.Insert(Slot->clone());
    RemapInstruction(Copy, Map, RF_NoModuleLevelChanges);
    if (!Fresh.contains(Slot)) {
      // The optimiser is to know what it knew, as that decides libm's results.
      Value *Only = onlyValueOf(*Slot);
      Team.B.CreateStore(isa_and_nonnull<Constant>(Only) ? Only : &*Map[Slot],
                         Copy);
    }
    Map[Slot] = Copy;
  }
  Value *Thread = Team.B.CreateLoad(Team.B.getInt32Ty(), Team.F->getArg(0));
  copyBlocks(Blocks, Loop.After, *Team.F, Map);
  Team.B.CreateBr(cast<BasicBlock>(Map[Form.front()]));
  passThreadNumber(*Team.F, Thread);
  stripDebugInfo(*Team.F);

  Host.CreateBr(Loop.After);
  detachDeadBlocks(Form.getArrayRef(), nullptr);
  Form.front()->getTerminator()->eraseFromParent();
  Form.front()->splice(Form.front()->end(), Host.GetInsertBlock());
  Host.GetInsertBlock()->eraseFromParent();
  Loop.Outlined = Team.F;
}

void sluice::forkForCall(CallBase &Original, const TeamShape &Shape) {
  auto *Invoke = dyn_cast<InvokeInst>(&Original);
  CallBase &Call = Invoke ? *changeToCall(Invoke) : Original;
  SmallSetVector<Value *, 8> Passed;
  for (Value *Operand : Call.operands())
    if (!isa<Constant>(Operand))
      Passed.insert(Operand);
  IRBuilder<> Host(&Call);
  TeamFunction Team(Host, Shape, Passed.getArrayRef(),
                    Call.use_empty() ? nullptr : Call.getType());

  IRBuilder<> &B = Team.B;
  auto *IsFirst = cast<Instruction>(
      B.CreateIsNull(B.CreateLoad(B.getInt32Ty(), Team.F->getArg(1))));
  B.SetInsertPoint(
      SplitBlockAndInsertIfThen(IsFirst, B.CreateRetVoid(), false));
  Instruction *Copy = B.Insert(Call.clone());
  for (auto [Old, New] : zip(Passed, Team.Inputs))
    Copy->replaceUsesOfWith(Old, New);
  if (Team.OwnResult) {
    B.CreateStore(Copy, Team.OwnResult);
    Call.replaceAllUsesWith(Host.CreateLoad(Call.getType(), Team.ResultOfHost));
  }
  stripDebugInfo(*Team.F);
  Call.eraseFromParent();
}
