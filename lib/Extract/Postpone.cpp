// The postponed function has variables of its own in place of the host's, so
// that extraction finds them as private as they were, and the optimiser can
// keep the host's in registers meanwhile.

#include "sluice/Extract/Postpone.h"
#include "Prepare.h"
#include "Variables.h"
#include "sluice/Extract/Directives.h"
#include "sluice/Support/CallEffects.h"
#include "sluice/Support/Reasons/Nest.def"
#include "sluice/Support/RuntimeFunctions.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace sluice;

/// The first holds the nest's location.
static constexpr StringLiteral PostponedAttribute = "sluice-postponed",
                               OptimisedAttribute = "sluice-optimised";
/// On a variable that starts without the contents of the host's. It holds the
/// name, which the link drops.
static constexpr StringLiteral BlankMetadata = "sluice.blank";

bool sluice::callsOtherFiles(const MarkedCode &Code) {
  TargetLibraryInfoImpl Known(Code.parent().getParent()->getTargetTriple());
  TargetLibraryInfo Library(Known);
  SetVector<BasicBlock *> Blocks = Code.Blocks;
  for (unsigned Index = 0; Index < Blocks.size(); ++Index)
    for (Instruction &I : *Blocks[Index]) {
      auto *Call = dyn_cast<CallBase>(&I);
      if (!Call || Call->isInlineAsm() || isa<IntrinsicInst>(I))
        continue;
      Function *Callee = Call->getCalledFunction();
      if (LibFunc Which; !Callee || (Callee->isDeclarationForLinker() &&
                                     !Library.getLibFunc(*Callee, Which) &&
                                     !matchLibraryCall(*Call)))
        return true;
      if (!Callee->empty() && !Blocks.contains(&Callee->front()))
        Blocks.insert_range(make_pointer_range(*Callee));
    }
  return false;
}

namespace {
/// How one input of the nest gets into the postponed function.
struct Input {
  enum Way { AsItIs, ByValue, ByValueAndBack, Blank } How = AsItIs;
  Value *OfHost;
  /// For ByValue: the variable's only value, if a call anywhere can pass that.
  Value *Only = nullptr;

  AllocaInst *variable() const { return cast<AllocaInst>(OfHost); }
  Type *parameterType() const {
    return How == ByValue ? variable()->getAllocatedType() : OfHost->getType();
  }
};
} // namespace

static Input classify(const MarkedCode &Code, Argument &OfCopy, Value *OfHost) {
  auto *Slot = dyn_cast<AllocaInst>(OfHost);
  if (!Slot || !isLocalScalar(*Slot))
    return {Slot && isTemporaryOf(Code, *Slot) ? Input::Blank : Input::AsItIs,
            OfHost};
  if (any_of(OfCopy.users(), IsaPred<StoreInst>))
    return {isLiveAt(*Slot, Code.After) ? Input::ByValueAndBack
                                        : Input::ByValue,
            OfHost};
  Value *Only = onlyValueOf(*Slot);
  return {Input::ByValue, OfHost,
          isa_and_nonnull<Constant, Argument>(Only) ? Only : nullptr};
}

static uint64_t readableBytesAt(const Value &V, const DataLayout &DL) {
  bool CanBeNull = true, CanBeFreed = false;
  uint64_t Bytes =
      isa<AllocaInst, Argument>(V) && V.getType()->isPointerTy()
          ? V.getPointerDereferenceableBytes(DL, CanBeNull, CanBeFreed)
          : 0;
  return CanBeNull ? 0 : Bytes;
}

/// Moves the blocks of Copy into a new function, whose first parameter says
/// whether to run them.
static Function *wrap(PreparedNest &Copy, ArrayRef<Input> Inputs) {
  Function &Body = *Copy.Body;
  IRBuilder<> B(Body.getContext());
  SmallVector<Type *> Types = {B.getInt1Ty()};
  for (const Input &In : Inputs)
    Types.push_back(In.parameterType());
  Function *F = Function::Create(FunctionType::get(B.getInt1Ty(), Types, false),
                                 GlobalValue::InternalLinkage,
                                 "sluice.postponed", Body.getParent());
  F->addFnAttrs(AttrBuilder(B.getContext(), Body.getAttributes().getFnAttrs()));
  F->setPersonalityFn(Body.hasPersonalityFn() ? Body.getPersonalityFn()
                                              : nullptr);
  F->splice(F->end(), &Body);

  // Any other way out than the nest's normal end returns false.
  auto *Done = BasicBlock::Create(B.getContext(), "", F);
  for (BasicBlock &BB : drop_end(*F)) {
    Instruction *Last = BB.getTerminator(), *Before = Last->getPrevNode();
    if (isa<ReturnInst>(Last)) {
      ReplaceInstWithInst(Last, BranchInst::Create(Done));
    } else if (Before && isCallTo(*Before, EscapeFunction)) {
      Before->eraseFromParent();
      ReplaceInstWithInst(Last,
                          ReturnInst::Create(B.getContext(), B.getFalse()));
    }
  }
  IRBuilder<> End(ReturnInst::Create(B.getContext(), B.getTrue(), Done));
  B.SetInsertPoint(F->getEntryBlock().getTerminator());
  B.SetCurrentDebugLocation({});
  for (auto [In, Old, New] : zip(Inputs, Body.args(), drop_begin(F->args()))) {
    if (Value *Passed = In.How == Input::AsItIs ? In.OfHost : In.Only)
      if (uint64_t Bytes = readableBytesAt(*Passed, F->getDataLayout()))
        F->addDereferenceableParamAttr(New.getArgNo(), Bytes);
    if (In.How == Input::AsItIs) {
      New.setName(In.OfHost->getName());
      Old.replaceAllUsesWith(&New);
      continue;
    }
    Instruction *Own = B.Insert(In.variable()->clone(), In.OfHost->getName());
    Own->dropUnknownNonDebugMetadata();
    Old.replaceAllUsesWith(Own);
    Type *Ty = In.variable()->getAllocatedType();
    if (In.How == Input::Blank) {
      if (!isUsedByOneRun(*Copy.Code, *In.variable()))
        Own->setMetadata(ReusedMetadata, MDNode::get(B.getContext(), {}));
      Own->setMetadata(
          BlankMetadata,
          MDNode::get(B.getContext(),
                      MDString::get(B.getContext(),
                                    In.OfHost->getName().split('.').first)));
    } else if (In.How == Input::ByValue) {
      B.CreateStore(isa_and_nonnull<Constant>(In.Only) ? In.Only : &New, Own);
    } else {
      B.CreateStore(B.CreateLoad(Ty, &New), Own);
      End.CreateStore(End.CreateLoad(Ty, Own), &New);
    }
  }
  return F;
}

/// Makes F return false unless its first argument is true. The launch that it
/// seems to make then tells the steps of a region, and prevents their
/// prediction.
static void addTest(Function &F, const MarkedCode &Code) {
  BasicBlock &Entry = F.getEntryBlock();
  BasicBlock *Runs = Entry.splitBasicBlock(Entry.getTerminator());
  IRBuilder<> B(BasicBlock::Create(F.getContext(), "", &F));
  B.CreateRet(B.getFalse());
  auto *Test = BranchInst::Create(Runs, B.GetInsertBlock(), F.getArg(0));
  ReplaceInstWithInst(Entry.getTerminator(), Test);
  Test->setMetadata(GuardMetadata, MDNode::get(F.getContext(), {}));
  Test->setDebugLoc(Code.Where);
  if (isImplied(Code))
    Runs->getTerminator()->setMetadata(ImpliedMetadata,
                                       MDNode::get(F.getContext(), {}));
  B.SetInsertPoint(Runs->getTerminator());
  Constant *Null = Constant::getNullValue(B.getPtrTy());
  callRuntime(B, RuntimeFunction::Launch, {Null, Null, B.getInt32(0)});
}

static void callBeforeNest(Function &F, const MarkedCode &Code,
                           ArrayRef<Input> Inputs) {
  Instruction *ToOriginal = Code.Before->getTerminator();
  IRBuilder<> B(ToOriginal), Frame(&Code.parent().getEntryBlock().front());
  IRBuilder<> Done(BasicBlock::Create(F.getContext(), "", &Code.parent()));
  B.SetCurrentDebugLocation(Code.Where);
  SmallVector<Value *> Arguments = {B.getFalse()};
  for (const Input &In : Inputs) {
    if (In.How == Input::AsItIs || In.How == Input::Blank || In.Only) {
      Arguments.push_back(In.How == Input::Blank
                              ? PoisonValue::get(In.parameterType())
                          : In.Only ? In.Only
                                    : In.OfHost);
      continue;
    }
    Type *Ty = In.variable()->getAllocatedType();
    Arguments.push_back(B.CreateLoad(Ty, In.OfHost));
    if (In.How == Input::ByValueAndBack) {
      Value *Carrier = Frame.CreateAlloca(Ty);
      B.CreateStore(std::exchange(Arguments.back(), Carrier), Carrier);
      Done.CreateStore(Done.CreateLoad(Ty, Carrier), In.OfHost);
    }
  }
  Done.CreateBr(Code.After);
  CallInst *IsDone = B.CreateCall(&F, Arguments);
  IsDone->setDoesNotThrow();
  BasicBlock *Original = Code.Before->splitBasicBlock(ToOriginal);
  ReplaceInstWithInst(
      Code.Before->getTerminator(),
      BranchInst::Create(Done.GetInsertBlock(), Original, IsDone));
}

bool sluice::postponeNest(const MarkedCode &Code) {
  PreparedNest Copy{&Code};
  // What an OpenMP directive allows does not travel.
  if (Code.Outlined || Code.Reassociate || errorToBool(copyNest(Copy)))
    return false;
  SmallVector<Input> Inputs;
  for (auto [OfCopy, OfHost] : zip(Copy.Body->args(), Copy.Inputs))
    if (Inputs.emplace_back(classify(Code, OfCopy, OfHost)).How ==
            Input::AsItIs &&
        any_of(OfCopy.users(), IsaPred<LifetimeIntrinsic>))
      return false;

  Function *F = wrap(Copy, Inputs);
  addTest(*F, Code);
  F->addFnAttr(PostponedAttribute, Code.Location);
  if (!Code.parent().hasOptNone())
    F->addFnAttr(OptimisedAttribute);
  for (Attribute::AttrKind Kind :
       {Attribute::OptimizeNone, Attribute::NoInline, Attribute::NoProfile,
        Attribute::NoSanitizeCoverage,
        Attribute::DisableSanitizerInstrumentation})
    F->addFnAttr(Kind);
  // This keeps the optimiser from looking at its calls.
  Module &M = *F->getParent();
  appendToCompilerUsed(M, F);
  if (Function *Escape = M.getFunction(EscapeFunction);
      Escape && Escape->use_empty())
    Escape->eraseFromParent();
  callBeforeNest(*F, Code, Inputs);
  return true;
}

static MarkedCode resume(Function &F) {
  MarkedCode Code;
  Code.Location = F.getFnAttribute(PostponedAttribute).getValueAsString();
  if (F.hasFnAttribute(OptimisedAttribute))
    F.removeFnAttr(Attribute::OptimizeNone);
  F.removeFnAttr(Attribute::NoInline);
  Code.Before = &F.getEntryBlock();
  auto *Test = cast<BranchInst>(Code.Before->getTerminator());
  Code.Where = Test->getDebugLoc();
  Code.Entry = Test->getSuccessor(0);
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (runtimeCallee(I) == RuntimeFunction::Launch)
      I.eraseFromParent();
  ReplaceInstWithInst(Test, BranchInst::Create(Test->getSuccessor(1)));
  Code.Blocks.insert(Code.Entry);
  for (BasicBlock &BB : drop_begin(F))
    if (auto *Return = dyn_cast<ReturnInst>(BB.getTerminator()); !Return)
      Code.Blocks.insert(&BB);
    else if (Return->getReturnValue() == ConstantInt::getTrue(F.getContext()))
      Code.After = &BB;
  return Code;
}

std::vector<MarkedCode> sluice::resumeNests(Module &M) {
  std::vector<MarkedCode> Resumed;
  for (Function &F : M.getFunctionDefs())
    if (F.hasFnAttribute(PostponedAttribute) &&
        F.getEntryBlock().getTerminator()->hasMetadata(GuardMetadata))
      Resumed.push_back(resume(F));
  if (!Resumed.empty())
    removeFromUsedLists(M, [](Constant *C) {
      auto *F = dyn_cast<Function>(C);
      return F && F->hasFnAttribute(PostponedAttribute);
    });
  return Resumed;
}

/// The analysis of a scratch array leaves addresses that nothing uses.
static bool isNeeded(Argument &OfStub) {
  SmallSetVector<User *, 16> Users;
  Users.insert_range(OfStub.users());
  for (unsigned Index = 0; Index < Users.size(); ++Index) {
    if (!wouldInstructionBeTriviallyDead(cast<Instruction>(Users[Index])))
      return true;
    Users.insert_range(Users[Index]->users());
  }
  return false;
}

Error sluice::checkResumed(const MarkedCode &Code, const Nest &Extracted) {
  for (auto [Parameter, OfHost] :
       zip(Extracted.Stub->args(), Extracted.Inputs)) {
    auto *Slot = dyn_cast<AllocaInst>(OfHost);
    MDNode *Blank = Slot ? Slot->getMetadata(BlankMetadata) : nullptr;
    if (!Blank || !isNeeded(Parameter))
      continue;
    StringRef Name = cast<MDString>(Blank->getOperand(0))->getString();
    return refuse(Reason::LocalAtLink, Code.Where, {Name.str()});
  }
  return Error::success();
}

void sluice::finishResumed(Function &Postponed) {
  EliminateUnreachableBlocks(Postponed);
  Postponed.setPersonalityFn(nullptr);
  Postponed.removeDeadConstantUsers();
  // The call's own place is the nest's.
  for (Instruction &I : instructions(Postponed))
    I.setDebugLoc({});
  for (User *U : make_early_inc_range(Postponed.users())) {
    InlineFunctionInfo Info;
    if (auto *Call = dyn_cast<CallBase>(U))
      InlineFunction(*Call, Info);
  }
  Postponed.removeFnAttr(PostponedAttribute);
  if (Postponed.use_empty())
    Postponed.eraseFromParent();
}
