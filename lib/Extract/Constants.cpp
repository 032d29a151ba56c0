// Constants that come from outside a nest: from callers, globals and the link.

#include "sluice/Extract/Constants.h"
#include "Operations.h"
#include "Variables.h"
#include "sluice/Extract/Nest.h"
#include "sluice/Extract/Translate.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace sluice;

/// Tells our tests from the program's own `__builtin_constant_p`.
static constexpr StringLiteral TestAttribute = "sluice-test";
static constexpr StringLiteral PostponedTest = "sluice.test.",
                               PostponedWatch = "sluice.watched";
static constexpr unsigned MaxTraceDepth = 32, MaxConstants = 32;
/// Unasked, LLVM unrolls a loop into fewer than 300 instructions. One that
/// holds another loop, with a call in that, has at least twelve.
static constexpr unsigned MaxUnrolledTrips = 25;

Value *sluice::emitIsConstant(IRBuilderBase &B, Value *V) {
  CallInst *Test = B.CreateIntrinsic(Intrinsic::is_constant, V->getType(), V);
  Test->addFnAttr(Attribute::get(B.getContext(), TestAttribute));
  return Test;
}

/// Gives Result(argument), but is weak so that only a link may rely on that.
static Function *standIn(Module &M, const Twine &Name, Type *From, Type *To,
                         function_ref<Value *(IRBuilder<> &, Value *)> Result) {
  if (Function *Known = M.getFunction(Name.str()))
    return Known;
  Function *F = Function::createWithDefaultAttr(
      FunctionType::get(To, From, false), GlobalValue::LinkOnceAnyLinkage, 0,
      Name, &M);
  F->setVisibility(GlobalValue::HiddenVisibility);
  F->setDoesNotAccessMemory();
  F->setDoesNotThrow();
  F->setWillReturn();
  IRBuilder<> B(BasicBlock::Create(M.getContext(), "", F));
  B.CreateRet(Result(B, F->getArg(0)));
  return F;
}

static bool postponeTest(Instruction &I) {
  auto *Test = dyn_cast<IntrinsicInst>(&I);
  if (!Test || !Test->hasFnAttr(TestAttribute))
    return false;
  Test->setCalledFunction(standIn(
      *I.getModule(), PostponedTest + Test->getCalledFunction()->getName(),
      Test->getArgOperand(0)->getType(), Test->getType(),
      [](IRBuilder<> &B, Value *) { return B.getFalse(); }));
  return true;
}

/// The vectoriser merges stores before the link, and their metadata is lost.
static bool postponeWatch(Instruction &I) {
  Value *Address = nullptr;
  if (!I.hasMetadata(ReadWatchMetadata) ||
      !match(&I, m_Store(m_PtrToInt(m_Value(Address)), m_Value())) ||
      !isa<GlobalVariable>(getUnderlyingObject(Address)))
    return false;
  Type *Word = getLoadStoreType(&I);
  Function *Watch = standIn(
      *I.getModule(), PostponedWatch, Address->getType(), Word,
      [&](IRBuilder<> &B, Value *V) { return B.CreatePtrToInt(V, Word); });
  if (Watch->getArg(0)->getType() != Address->getType())
    return false;
  I.setOperand(0, IRBuilder<>(&I).CreateCall(Watch, Address));
  return true;
}

bool sluice::postponeToLink(Module &M) {
  bool Changed = false;
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      Changed |= postponeTest(I) || postponeWatch(I);
  return Changed;
}

bool sluice::resumeAtLink(Module &M) {
  bool Changed = false;
  for (Function &StandIn : make_early_inc_range(M)) {
    bool IsWatch = StandIn.getName().starts_with(PostponedWatch);
    if (!IsWatch && !StandIn.getName().starts_with(PostponedTest))
      continue;
    for (User *U : make_early_inc_range(StandIn.users())) {
      auto *Call = cast<CallInst>(U);
      IRBuilder<> B(Call);
      Value *Operand = Call->getArgOperand(0);
      Call->replaceAllUsesWith(IsWatch
                                   ? B.CreatePtrToInt(Operand, Call->getType())
                                   : emitIsConstant(B, Operand));
      Call->eraseFromParent();
    }
    StandIn.eraseFromParent();
    Changed = true;
  }
  return Changed;
}

namespace {
struct GlobalUses {
  SmallVector<Use *> Watches;
  bool IsWritten = false;
};
} // namespace

/// Whether Address is only accessed, and watched as something that is read.
static bool isOnlyWatched(Value &Address, GlobalUses &Found) {
  return all_of(Address.uses(), [&](Use &U) {
    User *By = U.getUser();
    // It cannot be removed, as a stub that is being built may hold it.
    if (isa<ConstantExpr, ConstantAggregate>(By) &&
        !cast<Constant>(By)->isConstantUsed())
      return true;
    if (auto *Load = dyn_cast<LoadInst>(By))
      return Load->isSimple();
    if (auto *Store = dyn_cast<StoreInst>(By);
        Store && U.getOperandNo() == StoreInst::getPointerOperandIndex()) {
      Found.IsWritten = true;
      return Store->isSimple();
    }
    if (isa<PtrToIntOperator>(By) ||
        (isa<GEPOperator>(By) && Address.getType()->isPointerTy()))
      return isOnlyWatched(*By, Found);
    Found.Watches.push_back(&U);
    if (auto *Call = dyn_cast<CallInst>(By))
      return Call->getCalledOperand()->getName().starts_with(PostponedWatch);
    return isa<StoreInst>(By) && isa<PtrToIntOperator>(Address) &&
           cast<StoreInst>(By)->hasMetadata(ReadWatchMetadata);
  });
}

/// Empty unless no pointer of the program's can lead to the variable.
static std::optional<GlobalUses> usesIfHidden(GlobalVariable &Global) {
  GlobalUses Found;
  if (!Global.hasLocalLinkage() || !Global.hasDefinitiveInitializer() ||
      !isOnlyWatched(Global, Found) || (Found.IsWritten && Global.hasSection()))
    return std::nullopt;
  return Found;
}

Constant *sluice::readFixedGlobal(LoadInst &Load) {
  const DataLayout &DL = Load.getDataLayout();
  APInt Offset(DL.getIndexTypeSizeInBits(Load.getPointerOperandType()), 0);
  auto *Global = dyn_cast<GlobalVariable>(
      Load.getPointerOperand()->stripAndAccumulateConstantOffsets(DL, Offset,
                                                                  true));
  const std::optional<GlobalUses> Uses =
      Global ? usesIfHidden(*Global) : std::nullopt;
  return Uses && !Uses->IsWritten
             ? ConstantFoldLoadFromConst(Global->getInitializer(),
                                         Load.getType(), Offset, DL)
             : nullptr;
}

bool sluice::unwatchHiddenGlobals(Module &M) {
  bool Changed = false;
  for (GlobalVariable &Global : M.globals()) {
    const std::optional<GlobalUses> Uses = usesIfHidden(Global);
    if (!Uses || Uses->Watches.empty())
      continue;
    for (Use *Watch : Uses->Watches)
      Watch->set(Constant::getNullValue(Watch->get()->getType()));
    Global.removeDeadConstantUsers();
    // Or else a region would announce its reads, by address.
    if (!Uses->IsWritten)
      Global.setConstant(true);
    Changed = true;
  }
  return Changed;
}

namespace {
class HostTracer {
public:
  Constants of(Value *V, unsigned Depth = 0);
  /// Whether only inlining or unrolling can show some of the constants.
  bool DependsOnSize = false;

private:
  Constants ofParameter(Argument &Parameter, unsigned Depth);
  Constants ofCounter(AllocaInst &Slot);

  DenseMap<Value *, Constants> Known;
};
} // namespace

Constants HostTracer::ofParameter(Argument &Parameter, unsigned Depth) {
  Function &F = *Parameter.getParent();
  Constants Result;
  // If all calls agree, the optimiser needs no inlining.
  bool AllKnown = F.hasLocalLinkage() && !F.hasAddressTaken(), Inlines = false;
  for (User *U : F.users())
    if (auto *Call = dyn_cast<CallBase>(U);
        Call && Call->getCalledFunction() == &F) {
      Constants Passed = of(Call->getArgOperand(Parameter.getArgNo()), Depth);
      AllKnown &= !Passed.empty();
      Inlines |= !Call->isNoInline() && !F.isInterposable();
      Result.insert_range(Passed);
    }
  if (AllKnown && Result.size() == 1)
    return Result;
  if (!Inlines)
    return {};
  DependsOnSize |= !Result.empty();
  return Result;
}

/// Whether Test ends a block that a later one jumps back to. Clang gives only
/// such a jump the loop's metadata.
static bool isLoopTest(const Instruction &Test) {
  const BasicBlock *BB = Test.getParent();
  return is_contained(Test.users(), BB->getTerminator()) &&
         any_of(predecessors(BB), [](const BasicBlock *From) {
           return From->getTerminator()->hasMetadata(LLVMContext::MD_loop);
         });
}

/// The values of a variable that short loops count from a constant to another.
Constants HostTracer::ofCounter(AllocaInst &Slot) {
  SmallVector<const APInt *> Starts;
  SmallVector<APInt> Steps;
  SmallVector<std::pair<CmpPredicate, const APInt *>> Tests;
  auto Counter = m_Load(m_Specific(&Slot));
  const APInt *Number = nullptr;
  for (User *U : Slot.users()) {
    if (match(U, m_Store(m_APInt(Number), m_Value())))
      Starts.push_back(Number);
    else if (match(U, m_Store(m_Add(Counter, m_APInt(Number)), m_Value())))
      Steps.push_back(*Number);
    else if (match(U, m_Store(m_Sub(Counter, m_APInt(Number)), m_Value())))
      Steps.push_back(-*Number);
    for (User *Test : U->users())
      if (CmpPredicate P; match(Test, m_ICmp(P, Counter, m_APInt(Number))) &&
                          isLoopTest(*cast<Instruction>(Test)))
        Tests.push_back({P, Number});
  }
  Constants Result;
  for (const APInt *Start : Starts)
    for (const APInt &Step : Steps)
      for (auto [P, Bound] : Tests) {
        unsigned Width = Bound->getBitWidth();
        if (Start->getBitWidth() != Width || Step.getBitWidth() != Width)
          continue;
        Constants Trips;
        APInt At = *Start;
        for (unsigned Trip = 0;
             Trip < MaxUnrolledTrips && ICmpInst::compare(At, *Bound, P);
             ++Trip, At += Step)
          Trips.insert(ConstantInt::get(Slot.getContext(), At));
        if (!ICmpInst::compare(At, *Bound, P))
          Result.insert_range(Trips);
      }
  DependsOnSize |= !Result.empty();
  return Result;
}

Constants HostTracer::of(Value *V, unsigned Depth) {
  if (auto [Found, IsNew] = Known.try_emplace(V);
      !IsNew || ++Depth > MaxTraceDepth)
    return Found->second;
  Constants Result;
  auto Add = [&](Constant *Folded) {
    if (Folded && Result.size() < MaxConstants)
      Result.insert(Folded);
  };
  if (isa<ConstantInt, ConstantFP>(V)) {
    Add(cast<Constant>(V));
  } else if (auto *Parameter = dyn_cast<Argument>(V)) {
    for_each(ofParameter(*Parameter, Depth), Add);
  } else if (auto *Slot = dyn_cast<AllocaInst>(V)) {
    if (Value *Only = onlyValueOf(*Slot))
      Result = of(Only, Depth);
    else
      Result = ofCounter(*Slot);
  } else if (auto *Load = dyn_cast<LoadInst>(V)) {
    if (isa<AllocaInst>(Load->getPointerOperand()))
      Result = of(Load->getPointerOperand(), Depth);
  } else if (isa<CastInst, UnaryOperator>(V)) {
    auto *I = cast<Instruction>(V);
    if (!I->getOperand(0)->getType()->isPointerTy())
      for (Constant *Operand : of(I->getOperand(0), Depth))
        Add(ConstantFoldInstOperands(I, Operand, I->getDataLayout()));
  } else if (auto *I = dyn_cast<BinaryOperator>(V)) {
    for (Constant *Left : of(I->getOperand(0), Depth))
      for (Constant *Right : of(I->getOperand(1), Depth))
        Add(ConstantFoldInstOperands(I, {Left, Right}, I->getDataLayout()));
  }
  return Known[V] = Result;
}

Constants sluice::findHostConstants(Value *V) {
  HostTracer Tracer;
  Constants Result = Tracer.of(V);
  return Tracer.DependsOnSize ? Result : Constants();
}

/// The values of L that may be constant in some copy of its body.
static SmallPtrSet<const Value *, 32> findUnrolledConstants(const Loop &L) {
  SmallPtrSet<const Value *, 32> Found;
  auto IsKnown = [&](const Value *V) {
    auto *Global = dyn_cast<GlobalVariable>(getUnderlyingObject(V));
    return Global && !Global->isConstant()
               ? false
               : isa<Constant>(V) || Found.contains(V);
  };
  SmallVector<const Instruction *> Work;
  for (const BasicBlock *BB : L.blocks())
    append_range(Work, make_pointer_range(*BB));
  while (!Work.empty()) {
    const Instruction *I = Work.pop_back_val();
    // Unrolling tells the low bits of a counter, and so the result of a test.
    bool MayBeKnown =
        isa<PHINode, SelectInst>(I)
            ? any_of(drop_begin(I->operand_values(), isa<SelectInst>(I)),
                     IsKnown)
            : isa<ICmpInst>(I) || all_of(I->operand_values(), IsKnown);
    if (MayBeKnown && L.contains(I) && Found.insert(I).second)
      for (const User *By : I->users())
        Work.push_back(cast<Instruction>(By));
  }
  return Found;
}

/// Whether L or a loop inside it ends at a constant, and so may be unrolled in
/// full.
static bool mayUnrollFully(const Loop &L) {
  SmallVector<BasicBlock *> Exiting;
  for (const Loop *Each : L.getLoopsInPreorder())
    Each->getExitingBlocks(Exiting);
  return any_of(Exiting, [](BasicBlock *BB) {
    return match(BB->getTerminator(), m_Br(m_c_ICmp(m_Value(), m_ConstantInt()),
                                           m_BasicBlock(), m_BasicBlock()));
  });
}

bool sluice::roundsByLoopForm(const Loop &L, const TargetLibraryInfo &Library) {
  if (L.getHeader()->getParent()->hasOptNone())
    return false;
  SmallPtrSet<const Value *, 32> Known = findUnrolledConstants(L);
  auto MayBeConstant = [&](const Value *V) {
    return isa<Constant>(V) || Known.contains(V);
  };
  const bool MayUnroll = mayUnrollFully(L);
  for (const BasicBlock *BB : L.blocks())
    for (const Instruction &I : *BB) {
      // LLVM rounds a product of two constants by itself.
      if (MayUnroll && isMultiplyAdd(I) && MayBeConstant(I.getOperand(0)) &&
          MayBeConstant(I.getOperand(1)) &&
          fusesMultiplyAdd(*BB->getParent(), I.getType()))
        return true;
      std::optional<stream::Node> N = mathOperationOf(I, Library);
      auto *Call = dyn_cast<CallInst>(&I);
      if (!N || !Call || N->Opcode != stream::Op::Call)
        continue;
      if (hasVectorForm(*Call, *N, Library) ||
          (foldsByOtherFunction(*N) && Known.contains(Call)) ||
          (StringRef(N->Callee).starts_with("pow") &&
           any_of(Call->args(), [&](Value *V) { return Known.contains(V); })))
        return true;
    }
  return false;
}
