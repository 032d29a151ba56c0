// Holds, rewrites and folds the libm calls in the copy of a nest.

#include "MathCalls.h"
#include "Names.h"
#include "Operations.h"
#include "Variables.h"
#include "sluice/Extract/Translate.h"
#include "sluice/Stream/Interpreter.h"
#include "sluice/Support/Diagnostics.h"
#include "sluice/Support/Reasons/Nest.def"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/DomConditionCache.h"
#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/SimplifyLibCalls.h"

using namespace llvm;
using namespace sluice;

static constexpr StringLiteral HeldAttribute = "sluice-held",
                               DoubtfulAttribute = "sluice-doubtful";
/// A function this small costs less inlined than called.
static constexpr unsigned MaxWrapperOperations = 4;
static constexpr unsigned MaxTraceDepth = 8;

bool sluice::isHeld(const CallBase &Call) {
  return Call.getAttributes().hasFnAttr(HeldAttribute);
}

bool sluice::isDoubtful(const CallBase &Call, unsigned Argument) {
  return Call.getAttributes().hasParamAttr(Argument, DoubtfulAttribute);
}

static void hold(CallBase &Call) {
  Call.addFnAttr(Attribute::NoBuiltin);
  Call.addFnAttr(Attribute::get(Call.getContext(), HeldAttribute));
}

static void release(CallBase &Call) {
  Call.removeFnAttr(Attribute::NoBuiltin);
  Call.removeFnAttr(HeldAttribute);
}

bool sluice::isIntegerPower(const Instruction &I) {
  auto *Call = dyn_cast<IntrinsicInst>(&I);
  return Call && Call->getIntrinsicID() == Intrinsic::powi &&
         !Call->hasApproxFunc();
}

std::string sluice::libmNameOf(const Instruction &I,
                               const TargetLibraryInfo &Library) {
  if (isIntegerPower(I))
    return "powi";
  std::optional<stream::Node> N = mathOperationOf(I, Library);
  return N && isa<CallInst>(I) && !I.hasApproxFunc() ? N->Callee : "";
}

static void doubt(CallBase &Call, const Use &Argument,
                  const TargetLibraryInfo &Library) {
  if (!libmNameOf(Call, Library).empty())
    hold(Call);
  if (isHeld(Call) || !isa<IntrinsicInst>(Call))
    Call.addParamAttr(Argument.getOperandNo(),
                      Attribute::get(Call.getContext(), DoubtfulAttribute));
}

void sluice::doubtArguments(Function &F, const TargetLibraryInfo &Library,
                            function_ref<bool(Value *)> IsSure) {
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I))
      for (Use &Argument : Call->args())
        if (!IsSure(Argument))
          doubt(*Call, Argument, Library);
}

void sluice::doubtCallee(CallBase &Call, const TargetLibraryInfo &Library) {
  Call.setIsNoInline();
  for (Use &Argument : Call.args())
    doubt(Call, Argument, Library);
}

/// For code that is not optimised. A multiply-add folds with one rounding.
static void holdAll(Function &F, const TargetLibraryInfo &Library) {
  for (Instruction &I : instructions(F))
    if (!libmNameOf(I, Library).empty() || isMultiplyAdd(I))
      hold(cast<CallBase>(I));
}

/// Whether V is made of literals alone, and of the sure arguments of Site.
static bool isTraceable(Value *V, const CallBase *Site, unsigned Depth = 0) {
  if (auto *Parameter = dyn_cast<Argument>(V))
    return Site && !isDoubtful(*Site, Parameter->getArgNo());
  auto Holds = [&](Value *Source) {
    return Source && Depth < MaxTraceDepth &&
           isTraceable(Source, Site, Depth + 1);
  };
  if (auto *Load = dyn_cast<LoadInst>(V)) {
    auto *Slot = dyn_cast<AllocaInst>(Load->getPointerOperand());
    return Slot && Holds(onlyValueOf(*Slot));
  }
  return isa<Constant>(V) || (isa<CastInst, UnaryOperator, BinaryOperator>(V) &&
                              all_of(cast<User>(V)->operands(), Holds));
}

/// At -O0 every function is optnone, but for those that are always inlined.
static bool mayEndUpUnoptimised(const Function &F) {
  SmallSetVector<const Function *, 4> Hosts;
  Hosts.insert(&F);
  for (unsigned I = 0; I < Hosts.size(); ++I) {
    if (Hosts[I]->hasOptNone())
      return true;
    for (const User *U : Hosts[I]->users())
      if (auto *Call = dyn_cast<CallBase>(U);
          Call && Call->hasFnAttr(Attribute::AlwaysInline))
        Hosts.insert(Call->getFunction());
  }
  return false;
}

void sluice::holdCallsOfCopy(const PreparedNest &Nest,
                             const TargetLibraryInfo &Library) {
  const Function &Host = Nest.Code->parent();
  if (Host.hasOptNone())
    holdAll(*Nest.Body, Library);
  else if (mayEndUpUnoptimised(Host))
    doubtArguments(*Nest.Body, Library, [](Value *) { return false; });
  // The OpenMP form is a function of its own, which gets variables by address.
  else if (Nest.Code->Outlined)
    doubtArguments(*Nest.Body, Library,
                   [](Value *V) { return isTraceable(V, nullptr); });
}

static bool isSureToBeInlined(const CallBase &Site) {
  if (Site.hasFnAttr(Attribute::AlwaysInline))
    return true;
  const Function &Callee = *Site.getCalledFunction();
  return !Site.isNoInline() && Callee.size() == 1 &&
         count_if(Callee.front(), [](const Instruction &I) {
           return !isa<AllocaInst, LoadInst, StoreInst, LifetimeIntrinsic,
                       ReturnInst>(I);
         }) <= MaxWrapperOperations;
}

void sluice::inlineHoldingCalls(CallBase &Site, const PreparedNest &Nest,
                                const TargetLibraryInfo &Library) {
  // Inlining folds as it copies, so the callee itself is marked meanwhile.
  Function &Callee = *Site.getCalledFunction();
  SmallVector<std::pair<CallBase *, AttributeList>> Saved;
  for (Instruction &I : instructions(Callee))
    if (auto *Call = dyn_cast<CallBase>(&I))
      Saved.push_back({Call, Call->getAttributes()});

  const Function &Host = Nest.Code->parent();
  const CallBase *Inlined = isSureToBeInlined(Site) ? &Site : nullptr;
  if (Host.hasOptNone() && Callee.hasOptNone() && !Inlined)
    holdAll(Callee, Library);
  else if (Callee.hasOptNone() || mayEndUpUnoptimised(Host))
    doubtArguments(Callee, Library, [](Value *) { return false; });
  else
    doubtArguments(Callee, Library,
                   [&](Value *V) { return isTraceable(V, Inlined); });

  NamedAccesses Names(Site);
  InlineFunctionInfo Info;
  InlineFunction(Site, Info, false, nullptr, /*InsertLifetime=*/false);
  for (auto [Call, Attributes] : Saved)
    Call->setAttributes(Attributes);
}

static bool isLdexp(const Value &V, const TargetLibraryInfo &Library) {
  auto *Call = dyn_cast<CallInst>(&V);
  LibFunc Known;
  return Call && (Call->getIntrinsicID() == Intrinsic::ldexp ||
                  (Library.getLibFunc(*Call, Known) &&
                   is_contained({LibFunc_ldexp, LibFunc_ldexpf}, Known)));
}

static void rewritePowers(Function &Body, CopyAnalyses &Analyses) {
  auto &Library = Analyses.get<TargetLibraryAnalysis>(Body);
  // pow(x, 0.5) becomes a square root where conditions show that x is finite.
  DomConditionCache Conditions;
  SmallVector<CallInst *> Powers;
  for (Instruction &I : instructions(Body)) {
    if (auto *Branch = dyn_cast<BranchInst>(&I);
        Branch && Branch->isConditional())
      Conditions.registerBranch(Branch);
    std::optional<stream::Node> N = mathOperationOf(I, Library);
    auto *Call = dyn_cast<CallInst>(&I);
    if (N && StringRef(N->Callee).starts_with("pow") &&
        any_of(Call->args(), [&](Use &Argument) {
          return isa<ConstantFP>(Argument) &&
                 !isDoubtful(*Call, Argument.getOperandNo());
        }))
      Powers.push_back(Call);
  }
  OptimizationRemarkEmitter Remarks(&Body, nullptr);
  LibCallSimplifier Simplifier(
      Body.getDataLayout(), &Library,
      &Analyses.get<DominatorTreeAnalysis>(Body), &Conditions,
      &Analyses.get<AssumptionAnalysis>(Body), Remarks, nullptr, nullptr);
  for (CallInst *Call : Powers) {
    AttributeList Attributes = Call->getAttributes();
    bool WasHeld = isHeld(*Call), IsApproximate = Call->hasApproxFunc();
    release(*Call);
    // The approximate forms of pow have no nodes.
    Call->setHasApproxFunc(false);
    IRBuilder<> B(Call);
    Value *Same = Simplifier.optimizeCall(Call, B);
    Call->setAttributes(Attributes);
    Call->setHasApproxFunc(IsApproximate);
    if (!Same || Same == Call)
      continue;
    // It has no node, and pow gives an integer power of two exactly as well.
    if (isLdexp(*Same, Library)) {
      cast<Instruction>(Same)->eraseFromParent();
      continue;
    }
    if (auto *New = dyn_cast<CallInst>(Same);
        New && WasHeld && !libmNameOf(*New, Library).empty())
      hold(*New);
    Call->replaceAllUsesWith(Same);
    Call->eraseFromParent();
  }
}

void sluice::rewriteAndHoldCalls(const PreparedNest &Nest,
                                 CopyAnalyses &Analyses) {
  if (Nest.Code->parent().hasOptNone())
    return;
  Function &Body = *Nest.Body;
  rewritePowers(Body, Analyses);

  SmallPtrSet<const Value *, 32> Written, Varying;
  for (Instruction &I : instructions(Body))
    if (auto *Store = dyn_cast<StoreInst>(&I))
      Written.insert(getUnderlyingObject(Store->getPointerOperand()));
  for (BasicBlock *BB : ReversePostOrderTraversal<Function *>(&Body))
    for (Instruction &I : *BB)
      if (isa<PHINode, SelectInst, AllocaInst>(I) ||
          (isa<LoadInst>(I) &&
           Written.contains(getUnderlyingObject(I.getOperand(0)))) ||
          any_of(I.operands(), [&](Value *V) { return Varying.contains(V); }))
        Varying.insert(&I);
  doubtArguments(Body, Analyses.get<TargetLibraryAnalysis>(Body),
                 [&](Value *V) { return !Varying.contains(V); });
}

Constant *sluice::foldCall(CallInst &Call, ArrayRef<Constant *> Arguments,
                           const TargetLibraryInfo &Library) {
  AttributeList Attributes = Call.getAttributes();
  release(Call);
  Function *Callee = Call.getCalledFunction();
  Constant *Folded = canConstantFoldCallTo(&Call, Callee)
                         ? ConstantFoldCall(&Call, Callee, Arguments, &Library)
                         : nullptr;
  Call.setAttributes(Attributes);
  return Folded;
}

/// What an integer power gives when it is not folded.
static APFloat bySquaring(APFloat Base, int64_t Exponent) {
  const APFloat One = APFloat::getOne(Base.getSemantics());
  APFloat Power = One;
  for (uint64_t Left = AbsoluteValue(Exponent); Left; Left /= 2) {
    Power = Left % 2 ? Power * Base : Power;
    Base = Base * Base;
  }
  return Exponent < 0 ? One / Power : Power;
}

Error sluice::checkFold(CallInst &Call, ArrayRef<Constant *> Arguments,
                        const PreparedNest &Nest,
                        const TargetLibraryInfo &Library) {
  auto *Folded =
      dyn_cast_or_null<ConstantFP>(foldCall(Call, Arguments, Library));
  if (!Folded || Folded->isNaN() ||
      !all_of(Arguments, IsaPred<ConstantFP, ConstantInt>))
    return Error::success();
  auto BitsOf = [](const Constant *C) {
    return cast<ConstantFP>(C)->getValue().bitcastToAPInt().getZExtValue();
  };
  std::optional<stream::Node> N = mathOperationOf(Call, Library);
  if (N ? evaluate(*N, N->Ty, map_to_vector(Arguments, BitsOf)) ==
              BitsOf(Folded)
        : Folded->isExactlyValue(
              bySquaring(cast<ConstantFP>(Arguments[0])->getValue(),
                         cast<ConstantInt>(Arguments[1])->getSExtValue())))
    return Error::success();
  return refuse(Reason::FoldedCall, Nest.placeOf(Call),
                {libmNameOf(Call, Library)});
}

Error sluice::foldHeldCalls(const PreparedNest &Nest,
                            const TargetLibraryInfo &Library) {
  if (Nest.Code->parent().hasOptNone())
    return Error::success();
  SmallVector<WeakVH> Calls;
  for (BasicBlock *BB : ReversePostOrderTraversal<Function *>(Nest.Body.get()))
    for (Instruction &I : *BB)
      if (!libmNameOf(I, Library).empty() && isHeld(cast<CallInst>(I)))
        Calls.push_back(&I);
  for (Value *Remaining : Calls) {
    auto *Call = cast_or_null<CallInst>(Remaining);
    if (!Call || !all_of(Call->args(), IsaPred<ConstantFP, ConstantInt>))
      continue;
    auto Arguments =
        map_to_vector(Call->args(), [](Value *V) { return cast<Constant>(V); });
    if (Error E = checkFold(*Call, Arguments, Nest, Library))
      return E;
    // A call that folds sets no errno.
    if (Constant *Folded = foldCall(*Call, Arguments, Library)) {
      Call->setDoesNotAccessMemory();
      replaceAndRecursivelySimplify(Call, Folded, &Library);
    }
  }
  return Error::success();
}

void sluice::releaseHeldCalls(Function &Stub) {
  for (Instruction &I : instructions(Stub)) {
    auto *Call = dyn_cast<CallInst>(&I);
    if (!Call)
      continue;
    for (Use &Argument : Call->args()) {
      Call->removeParamAttr(Argument.getOperandNo(), DoubtfulAttribute);
      if (isHeld(*Call) && isa<Constant>(Argument) &&
          Argument->getType()->isFloatingPointTy())
        Argument = IRBuilder<>(Call).CreateArithmeticFence(Argument,
                                                           Argument->getType());
    }
    if (isHeld(*Call))
      release(*Call);
  }
}
