// Finds what the optimiser may learn about the arguments of a nest's libm
// calls, on any path: by inlining, by splitting a choice, or by peeling or
// unrolling a loop. Where it can learn a value that is known here, folding and
// calling are compared now. For any other, the stub asks `llvm.is.constant`,
// and leaves the work to the original nest if the answer is yes. The constants
// that callers in the file pass, or loops round the nest count, are known here.

#include "Affine.h"
#include "MathCalls.h"
#include "Operations.h"
#include "sluice/Extract/Constants.h"
#include "sluice/Support/Reasons/Nest.def"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace sluice;
using stream::Op;

static constexpr unsigned MaxConstants = 64;
/// Unasked, LLVM unrolls a loop into fewer than 300 instructions. An iteration
/// has at least three: the call, its argument and its use.
static constexpr unsigned MaxUnrolledTrips = 99;
static constexpr unsigned MaxPeeledTrips = 7;

namespace {
/// The constants that the optimiser may find for a value.
struct Knowledge {
  sluice::Constants Constants;
  /// The stub's test of whether it may find others. Null means no.
  Value *Others = nullptr;
};

class MathGuards {
public:
  MathGuards(const PreparedNest &Nest, Stub &Host, const AffineModel &Model,
             CopyAnalyses &Analyses)
      : Nest(Nest), Host(Host), B(Host.B), Model(Model),
        Library(Analyses.get<TargetLibraryAnalysis>(*Nest.Body)),
        Loops(Analyses.get<LoopAnalysis>(*Nest.Body)),
        SE(Analyses.get<ScalarEvolutionAnalysis>(*Nest.Body)) {}

  /// Moved are the calls that go to the stub as they are.
  Error run(ArrayRef<CallInst *> Calls, ArrayRef<CallInst *> Moved);

private:
  Value *either(Value *Left, Value *Right);
  Value *isConstant(Value *OfStub);
  void merge(Knowledge &Into, const Knowledge &More);
  Knowledge of(Value *V);
  Knowledge ofHost(Value *V, Value *Source);
  Knowledge ofCarried(PHINode &Phi);
  Knowledge compute(Instruction &I);
  SmallVector<Value *> sourcesOf(Instruction &I);
  /// Visits each way for all operands to be constants that are known here.
  /// Returns the test of whether there are further ways.
  Value *combine(ArrayRef<Value *> Operands,
                 function_ref<void(ArrayRef<Constant *>)> Visit);
  bool usesHostConstant(CallInst &Call);
  Error forbid(Value *Condition, CallInst &Call, StringRef Why);
  Error guardFolding(CallInst &Call, bool IsMoved);
  Error guardPower(CallInst &Call, unsigned Argument, bool IsMoved);

  const PreparedNest &Nest;
  Stub &Host;
  IRBuilder<> &B;
  const AffineModel &Model;
  const TargetLibraryInfo &Library;
  LoopInfo &Loops;
  ScalarEvolution &SE;
  DenseMap<Value *, Knowledge> Known;
  DenseMap<const SCEV *, SmallVector<Value *>> Stored;
};
} // namespace

static constexpr StringLiteral WhyFolded =
    "the optimiser may fold a libm call, and round it differently; compute its "
    "results before the nest";

Value *MathGuards::either(Value *Left, Value *Right) {
  if (!Left || Right == B.getTrue())
    return Right;
  return !Right || Left == B.getTrue() ? Left : B.CreateOr(Left, Right);
}

Value *MathGuards::isConstant(Value *OfStub) {
  if (isa<Constant>(OfStub))
    return B.getTrue();
  return emitIsConstant(B, OfStub);
}

void MathGuards::merge(Knowledge &Into, const Knowledge &More) {
  Into.Constants.insert_range(More.Constants);
  Into.Others = either(Into.Others, More.Others);
  if (Into.Constants.size() > MaxConstants)
    Into = {{}, B.getTrue()};
}

/// For an invariant V that is the parameter Source, or is read from there.
Knowledge MathGuards::ofHost(Value *V, Value *Source) {
  Knowledge Result;
  if (auto *Load = dyn_cast<LoadInst>(V))
    if (Constant *Fixed = readFixedGlobal(*Load)) {
      Result.Constants.insert(Fixed);
      return Result;
    }
  Result.Others = isConstant(Host.hoist(V));
  if (isa<Argument>(Source) && !Nest.Code->parent().hasOptNone())
    for (Constant *Passed : findHostConstants(Nest.hostValue(Source)))
      if (Passed->getType() == V->getType())
        Result.Constants.insert(Passed);
  return Result;
}

Knowledge MathGuards::of(Value *V) {
  Knowledge Result = Known.lookup(V);
  if (auto *Literal = dyn_cast<Constant>(V); Literal && !isa<UndefValue>(V))
    Result.Constants.insert(Literal);
  else if (isa<Argument>(V) && !V->getType()->isPointerTy())
    Result = ofHost(V, V);
  return Result;
}

Value *MathGuards::combine(ArrayRef<Value *> Operands,
                           function_ref<void(ArrayRef<Constant *>)> Visit) {
  auto All = map_to_vector(Operands, [&](Value *V) { return of(V); });
  if (any_of(All, [](const Knowledge &K) {
        return K.Constants.empty() && !K.Others;
      }))
    return nullptr;
  uint64_t Ways = 1;
  Value *Each = nullptr, *Some = nullptr;
  for (const Knowledge &K : All) {
    Ways = SaturatingMultiply<uint64_t>(Ways, K.Constants.size());
    Some = either(Some, K.Others);
    if (K.Constants.empty() && K.Others != B.getTrue())
      Each = Each ? B.CreateAnd(Each, K.Others) : K.Others;
  }
  if (Ways > MaxConstants)
    return B.getTrue();
  for (uint64_t Way = 0; Way < Ways; ++Way) {
    SmallVector<Constant *, 3> Chosen;
    uint64_t Rest = Way;
    for (const Knowledge &K : All) {
      Chosen.push_back(K.Constants[Rest % K.Constants.size()]);
      Rest /= K.Constants.size();
    }
    Visit(Chosen);
  }
  return Each ? Each : Some;
}

static bool asksForUnrolling(const MarkedCode &Code) {
  return any_of(Code.Blocks, [](const BasicBlock *BB) {
    MDNode *Hints = BB->getTerminator()->getMetadata(LLVMContext::MD_loop);
    return findOptionMDForLoopID(Hints, "llvm.loop.unroll.enable") ||
           findOptionMDForLoopID(Hints, "llvm.loop.unroll.full") ||
           findOptionMDForLoopID(Hints, "llvm.loop.unroll.count");
  });
}

Knowledge MathGuards::ofCarried(PHINode &Phi) {
  const Loop *L = Loops.getLoopFor(Phi.getParent());
  unsigned Dim = Model.dimensionOf(L);
  Value *Trips = Host.evaluate(*Model.Dims[Dim].Hi - Model.Dims[Dim].Lo);
  Knowledge Result = {{}, isConstant(Trips)};
  if (!asksForUnrolling(*Nest.Code))
    Result.Others = B.CreateAnd(
        Result.Others, B.CreateICmpULE(Trips, B.getInt64(MaxUnrolledTrips)));
  if (Result.Others == B.getFalse())
    Result.Others = nullptr;

  // A test on the counter can single out the first iterations, or a given one.
  if (none_of(Model.Cuts, [&](const Threshold &T) { return T.Cut.Dim == Dim; }))
    return Result;
  merge(Result, of(Phi.getIncomingValueForBlock(L->getLoopPreheader())));
  if (auto *Counter = Phi.getType()->isIntegerTy()
                          ? dyn_cast<SCEVAddRecExpr>(SE.getSCEV(&Phi))
                          : nullptr)
    for (unsigned Trip = 1; Trip < MaxPeeledTrips; ++Trip)
      if (auto *Value = dyn_cast<SCEVConstant>(Counter->evaluateAtIteration(
              SE.getConstant(Phi.getType(), Trip), SE)))
        Result.Constants.insert(Value->getValue());
  for (User *U : Phi.users())
    if (auto *Test = dyn_cast<ICmpInst>(U); Test && Test->isEquality())
      merge(Result, of(Test->getOperand(Test->getOperand(0) == &Phi)));
  return Result;
}

/// Whether the optimiser may know what the array behind Address holds.
static bool isInTable(const Value *Address) {
  auto *Table = dyn_cast<GlobalVariable>(getUnderlyingObject(Address));
  return Table && Table->hasDefinitiveInitializer() &&
         (Table->isConstant() || !Table->getInitializer()->isNullValue());
}

/// The values that compute(I) looks at.
SmallVector<Value *> MathGuards::sourcesOf(Instruction &I) {
  if (auto *Call = dyn_cast<CallInst>(&I))
    return SmallVector<Value *>(Call->args());
  if (isa<SelectInst>(I))
    return {I.getOperand(1), I.getOperand(2)};
  if (!isa<LoadInst>(I))
    return SmallVector<Value *>(I.operands());
  SmallVector<Value *> Sources = Stored.lookup(SE.getSCEV(I.getOperand(0)));
  if (isInTable(I.getOperand(0)))
    Sources.push_back(I.getOperand(0));
  return Sources;
}

Knowledge MathGuards::compute(Instruction &I) {
  if (isa<PHINode>(I) && Loops.isLoopHeader(I.getParent()))
    return ofCarried(cast<PHINode>(I));
  Knowledge Result;
  if (isa<LoadInst>(I) && Host.isInvariant(&I) && !I.getType()->isPointerTy())
    return ofHost(&I, I.getOperand(0));
  if (isa<PHINode, SelectInst, LoadInst>(I)) {
    for (Value *Source : sourcesOf(I)) {
      Knowledge More = of(Source);
      if (isa<LoadInst>(I) && Source == I.getOperand(0))
        for (Constant *Address : More.Constants.takeVector())
          if (Constant *Element = ConstantFoldLoadFromConstPtr(
                  Address, I.getType(), I.getDataLayout()))
            More.Constants.insert(Element);
      merge(Result, More);
    }
    return Result;
  }
  // A truth value is a choice between two constants.
  if (I.getType()->isIntegerTy(1)) {
    Result.Constants.insert_range(ArrayRef{B.getFalse(), B.getTrue()});
    return Result;
  }
  Result.Others = combine(sourcesOf(I), [&](ArrayRef<Constant *> Operands) {
    auto *Call = dyn_cast<CallInst>(&I);
    if (Constant *Folded =
            Call ? foldCall(*Call, Operands, Library)
                 : ConstantFoldInstOperands(&I, Operands, I.getDataLayout()))
      Result.Constants.insert(Folded);
  });
  return Result;
}

bool MathGuards::usesHostConstant(CallInst &Call) {
  SmallSetVector<Value *, 8> Slice;
  Slice.insert(&Call);
  for (unsigned Index = 0; Index < Slice.size(); ++Index) {
    Value *V = Slice[Index];
    if (isa<Argument, LoadInst>(V))
      if (Knowledge K = of(V); K.Others && !K.Constants.empty())
        return true;
    if (auto *I = dyn_cast<Instruction>(V))
      Slice.insert_range(sourcesOf(*I));
  }
  return false;
}

Error MathGuards::forbid(Value *Condition, CallInst &Call, StringRef Why) {
  if (Condition == B.getTrue())
    return refuse(Reason::FoldedCall, Nest.placeOf(Call),
                  {libmNameOf(Call, Library)});
  if (Condition)
    Host.require(B.CreateNot(Condition), Why);
  return Error::success();
}

/// Whether the optimiser at once turns an integer power into plain arithmetic.
static bool isRewrittenAtOnce(const CallInst &Power) {
  auto *Exponent = dyn_cast<ConstantInt>(Power.getArgOperand(1));
  return Exponent && !isDoubtful(Power, 1) &&
         is_contained({-1, 0, 1, 2}, Exponent->getSExtValue());
}

Error MathGuards::guardFolding(CallInst &Call, bool IsMoved) {
  if (isIntegerPower(Call)
          ? isRewrittenAtOnce(Call)
          : !foldsByOtherFunction(*mathOperationOf(Call, Library)))
    return Error::success();
  bool Differs = false;
  Value *Others = combine(sourcesOf(Call), [&](ArrayRef<Constant *> Arguments) {
    Differs |= errorToBool(checkFold(Call, Arguments, Nest, Library));
  });
  if (IsMoved && !Differs)
    return Error::success();
  return forbid(Differs ? B.getTrue() : Others, Call, WhyFolded);
}

/// Whether the optimiser rewrites a pow with this operand, and inexactly.
static Value *isSpecialOperandOfPow(IRBuilderBase &B, Value *Operand,
                                    bool IsExponent) {
  Type *Ty = Operand->getType();
  unsigned Width = Ty->getScalarSizeInBits();
  Value *Bits = B.CreateBitCast(Operand, B.getIntNTy(Width));
  auto Is = [&](double Number) {
    return B.CreateICmpEQ(
        Bits, B.CreateBitCast(ConstantFP::get(Ty, Number), Bits->getType()));
  };
  if (IsExponent)
    return B.CreateOr({Is(2), Is(-1), Is(0.5)});
  Value *HasNoFraction = B.CreateIsNull(
      B.CreateTrunc(Bits, B.getIntNTy(Ty->getFPMantissaWidth() - 1)));
  Value *IsExact = B.CreateOr({Is(0), Is(1), B.CreateIsNeg(Bits)});
  return B.CreateOr(B.CreateAnd(HasNoFraction, B.CreateNot(IsExact)), Is(10));
}

Error MathGuards::guardPower(CallInst &Call, unsigned Argument, bool IsMoved) {
  SmallSetVector<Value *, 4> Choices;
  Choices.insert(Call.getArgOperand(Argument));
  // A sure constant has had its turn at being rewritten.
  if (isa<Constant>(Choices[0]) && !isDoubtful(Call, Argument))
    return Error::success();
  Value *Special = nullptr;
  auto Test = [&](Value *Operand) {
    Value *Holds = isSpecialOperandOfPow(B, Operand, Argument == 1);
    Special = either(Special, Holds == B.getFalse() ? nullptr : Holds);
  };
  auto TestAll = [&](const Knowledge &K) {
    for_each(make_filter_range(K.Constants, IsaPred<ConstantFP>), Test);
  };
  for (unsigned Index = 0; Index < Choices.size(); ++Index) {
    Value *V = Choices[Index];
    auto *I = dyn_cast<Instruction>(V);
    if (Host.isInvariant(V)) {
      if (!isa<Constant>(V))
        TestAll(of(V));
      if (!IsMoved)
        Test(Host.hoist(V));
    } else if (isa<SelectInst, PHINode>(I) &&
               !Loops.isLoopHeader(I->getParent())) {
      Choices.insert_range(sourcesOf(*I));
    } else {
      Knowledge K = of(V);
      TestAll(K);
      Special = either(Special, K.Others);
    }
  }
  return forbid(Special, Call,
                "the optimiser may round this pow differently; write its "
                "constant in the call");
}

Error MathGuards::run(ArrayRef<CallInst *> Calls, ArrayRef<CallInst *> Moved) {
  for (Instruction &I : instructions(*Nest.Body))
    if (auto *Store = dyn_cast<StoreInst>(&I))
      Stored[SE.getSCEV(Store->getPointerOperand())].push_back(
          Store->getValueOperand());
  SetVector<Value *> Slice(Calls.begin(), Calls.end());
  Slice.insert_range(Moved);
  for (unsigned Index = 0; Index < Slice.size(); ++Index)
    if (auto *I = dyn_cast<Instruction>(Slice[Index]))
      Slice.insert_range(sourcesOf(*I));
  for (BasicBlock *BB : ReversePostOrderTraversal<Function *>(Nest.Body.get()))
    for (Instruction &I : *BB)
      if (Slice.contains(&I))
        Known.insert({&I, compute(I)});

  bool IsOptimised = !Nest.Code->parent().hasOptNone();
  for (auto [Index, Call] : enumerate(concat<CallInst *const>(Calls, Moved))) {
    bool IsMoved = Index >= Calls.size();
    if (IsMoved && !usesHostConstant(*Call))
      continue;
    if (Error E = guardFolding(*Call, IsMoved))
      return E;
    if (IsOptimised && !isIntegerPower(*Call) &&
        StringRef(libmNameOf(*Call, Library)).starts_with("pow"))
      for (unsigned Argument : {0, 1})
        if (Error E = guardPower(*Call, Argument, IsMoved))
          return E;
  }
  return Error::success();
}

Error sluice::guardMathCalls(const PreparedNest &Nest, Stub &Host,
                             const AffineModel &Model, CopyAnalyses &Analyses,
                             const TargetLibraryInfo *HostLibrary) {
  auto &Library = Analyses.get<TargetLibraryAnalysis>(*Nest.Body);
  bool IsOptimised = !Nest.Code->parent().hasOptNone();
  SmallVector<CallInst *> Calls, Moved;
  for (Instruction &I : instructions(*Nest.Body)) {
    std::optional<stream::Node> N = mathOperationOf(I, Library);
    auto *Call = dyn_cast<CallInst>(&I);
    if (!Call || (!N && !isIntegerPower(I)) || Call->hasApproxFunc())
      continue;
    StringRef Name = Call->getCalledFunction()->getName();
    if (N && (N->Opcode == Op::Call || N->SetsErrno) && IsOptimised &&
        HostLibrary && hasVectorForm(*Call, *N, *HostLibrary))
      return refuse(Reason::VectorLibrary, Nest.placeOf(I),
                    {N->Callee.empty() ? Name.str() : N->Callee});
    if (N && N->Opcode != Op::Call)
      continue;
    // A call that moves to the stub as it is meets the same optimiser there,
    // unless its function is no longer inlined.
    if (IsOptimised ? isHeld(*Call) || !Host.isInvariant(Call)
                    : isDoubtful(*Call, 0))
      Calls.push_back(Call);
    else if (IsOptimised)
      Moved.push_back(Call);
  }
  Error Result =
      Calls.empty() && Moved.empty()
          ? Error::success()
          : MathGuards(Nest, Host, Model, Analyses).run(Calls, Moved);
  releaseHeldCalls(*Host.B.GetInsertBlock()->getParent());
  return Result;
}
