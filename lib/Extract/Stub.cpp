// Hoists invariant values into the stub, and ends it with the launch.

#include "Stub.h"
#include "Operations.h"
#include "StaleReads.h"
#include "Variables.h"
#include "sluice/Extract/Constants.h"
#include "sluice/Extract/Errno.h"
#include "sluice/Extract/Nest.h"
#include "sluice/Extract/Translate.h"
#include "sluice/Extract/Traps.h"
#include "sluice/Support/Definitions.h"
#include "sluice/Support/RuntimeFunctions.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace sluice;

static constexpr unsigned MaxExpressionDepth = 200;

Stub::Stub(const PreparedNest &Nest, CopyAnalyses &Analyses)
    : B(Nest.Body->getContext()), Nest(Nest), Analyses(Analyses),
      Code(Function::Create(
          FunctionType::get(B.getInt1Ty(),
                            Nest.Body->getFunctionType()->params(), false),
          GlobalValue::InternalLinkage, "sluice.stub",
          Nest.Body->getParent())) {
  Code->setAttributes(Nest.Body->getAttributes());
  B.SetInsertPoint(BasicBlock::Create(B.getContext(), "", Code.get()));
  // Even the bounds may come from these.
  for (Function *Callee : Nest.Exported)
    require(emitIsBoundHere(B, *Callee),
            "the program replaces a function that the nest calls");
  for (auto [Address, Size] : Nest.Watches)
    watch(Code->getArg(Address), Code->getArg(Size));
}

bool Stub::alwaysRuns(const BasicBlock &BB) {
  return Analyses.get<PostDominatorTreeAnalysis>(*Nest.Body)
      .dominates(&BB, &Nest.Body->getEntryBlock());
}

/// The outermost struct that Address is a fixed member of, and its type.
static std::pair<Value *, Type *> structAround(Value *Address) {
  std::pair<Value *, Type *> Found;
  for (GEPOperator *Step; (Step = dyn_cast<GEPOperator>(Address));
       Address = Found.first) {
    if (!Step->getSourceElementType()->isStructTy() ||
        !Step->hasAllConstantIndices() ||
        !cast<Constant>(Step->getOperand(1))->isNullValue())
      break;
    Found = {Step->getPointerOperand(), Step->getSourceElementType()};
  }
  return Found;
}

bool Stub::isSafeToLoad(LoadInst &Load) {
  Value *Address = Load.getPointerOperand();
  if (alwaysRuns(*Load.getParent()) ||
      Nest.isDereferenceable(Address, Load.getType()))
    return true;
  // A struct is whole if the nest is certain to read another of its members.
  auto Struct = structAround(Address);
  return Struct.first && any_of(instructions(*Nest.Body), [&](Instruction &I) {
           auto *Other = dyn_cast<LoadInst>(&I);
           return Other && alwaysRuns(*I.getParent()) &&
                  structAround(Other->getPointerOperand()) == Struct;
         });
}

bool Stub::canHoist(Instruction &I) {
  if (auto *Load = dyn_cast<LoadInst>(&I))
    return isSafeToLoad(*Load);
  if (I.isIntDivRem())
    return I.getType()->isIntegerTy();
  if (mathOperationOf(I, Analyses.get<TargetLibraryAnalysis>(*Nest.Body)))
    return !I.mayWriteToMemory() || alwaysRuns(*I.getParent());
  return !isa<PHINode>(I) && !I.mayReadOrWriteMemory() &&
         isSafeToSpeculativelyExecute(&I);
}

bool Stub::isInvariant(Value *V, unsigned Depth) {
  auto *I = dyn_cast<Instruction>(V);
  if (!I)
    return true;
  if (auto [Known, IsNew] = Invariant.try_emplace(V, false); !IsNew)
    return Known->second;
  auto Holds = [&](Value *Operand) { return isInvariant(Operand, Depth + 1); };
  bool Result = false;
  if (Depth > MaxExpressionDepth)
    Result = false;
  else if (isa<PHINode>(I) && I->getNumOperands() == 1)
    Result = Holds(I->getOperand(0));
  else if (std::optional<Choice> C = matchChoice(I))
    Result = Holds(C->Condition) && Holds(C->IfTrue) && Holds(C->IfFalse);
  else
    Result = !isa<PHINode>(I) && all_of(I->operands(), Holds) && canHoist(*I);
  return Invariant[V] = Result;
}

void Stub::forgetVariants() {
  Invariant.clear();
  Hoisted.clear();
  GuardedSources.clear();
}

Value *Stub::insertOnce(Instruction *I) {
  SmallVectorImpl<Instruction *> &Similar = Made[I->getOperand(0)];
  Value *Same = nullptr;
  for (Instruction *Other : Similar)
    if (Other->isIdenticalTo(I))
      Same = Other;
  if (!Same && !isa<CallInst>(I))
    Same = ConstantFoldInstruction(I, Code->getDataLayout());
  if (Same) {
    I->deleteValue();
    return Same;
  }
  Similar.push_back(B.Insert(I));
  return I;
}

/// For a libm call whose arguments may be stale. If it changes errno, the stub
/// undoes that and leaves it to the original.
static Value *keepingErrno(Stub &Host, function_ref<Value *()> Call) {
  IRBuilder<> &B = Host.B;
  CallInst *Errno =
      B.CreateCall(B.GetInsertBlock()->getModule()->getOrInsertFunction(
          "__errno_location", B.getPtrTy()));
  Errno->setDoesNotAccessMemory();
  Errno->setDoesNotThrow();
  Errno->addFnAttr(Attribute::WillReturn);
  auto Own = [&](Instruction *Access) {
    Access->setMetadata(OwnErrnoMetadata, MDNode::get(B.getContext(), {}));
    return Access;
  };
  Value *Old = Own(B.CreateLoad(B.getInt32Ty(), Errno)), *Result = Call();
  Value *IsSame = B.CreateICmpEQ(Own(B.CreateLoad(B.getInt32Ty(), Errno)), Old);
  BasicBlock *Testing = B.GetInsertBlock();
  Host.require(IsSame,
               "a libm call that is the same for the whole nest sets errno");
  Instruction *Test = Testing->getTerminator();
  IRBuilder<> Undo(
      BasicBlock::Create(B.getContext(), "", Testing->getParent()));
  Own(Undo.CreateStore(Old, Errno));
  Undo.CreateBr(Test->getSuccessor(1));
  Test->setSuccessor(1, Undo.GetInsertBlock());
  return Result;
}

Value *Stub::hoist(Value *V) {
  if (Value *Known = Hoisted.lookup(V))
    return Known;
  if (auto *Parameter = dyn_cast<Argument>(V))
    return Code->getArg(Parameter->getArgNo());
  auto *I = dyn_cast<Instruction>(V);
  if (!I)
    return V;
  Value *Result = nullptr;
  if (isa<PHINode>(I) && I->getNumOperands() == 1) {
    Result = hoist(I->getOperand(0));
  } else if (std::optional<Choice> C = matchChoice(I)) {
    Value *Condition = hoist(C->Condition), *IfTrue = hoist(C->IfTrue);
    Result =
        insertOnce(SelectInst::Create(Condition, IfTrue, hoist(C->IfFalse)));
  } else {
    if (auto *Load = dyn_cast<LoadInst>(I))
      guardRead(*Load);
    Instruction *Copy = I->clone();
    for (Use &Operand : Copy->operands())
      Operand = hoist(Operand);
    Copy->setDebugLoc({});
    Copy->dropUBImplyingAttrsAndUnknownMetadata();
    Copy->dropPoisonGeneratingAnnotations();
    if (auto *Load = dyn_cast<LoadInst>(Copy))
      Load->setAlignment(Align(1));
    // A division that traps here is one that the nest does not reach.
    if (Copy->isIntDivRem() && !isSafeToSpeculativelyExecute(I)) {
      Value *Divisor = insertOnce(new FreezeInst(Copy->getOperand(1)));
      auto Is = [&](Value *X, const APInt &Bits) {
        return insertOnce(new ICmpInst(CmpInst::ICMP_EQ, X, B.getInt(Bits)));
      };
      unsigned Width = I->getType()->getIntegerBitWidth();
      Value *Traps = Is(Divisor, APInt::getZero(Width));
      if (is_contained({Instruction::SDiv, Instruction::SRem},
                       I->getOpcode())) {
        Copy->setOperand(0, insertOnce(new FreezeInst(Copy->getOperand(0))));
        Value *Least = Is(Copy->getOperand(0), APInt::getSignedMinValue(Width));
        Value *Overflows = insertOnce(BinaryOperator::CreateAnd(
            Least, Is(Divisor, APInt::getAllOnes(Width))));
        Traps = insertOnce(BinaryOperator::CreateOr(Traps, Overflows));
      }
      Copy->setOperand(1, insertOnce(SelectInst::Create(
                              Traps, B.getIntN(Width, 1), Divisor)));
    }
    auto Insert = [&] { return insertOnce(Copy); };
    Result = I->mayWriteToMemory() && mayBeStale(I, Nest, Analyses)
                 ? keepingErrno(*this, Insert)
                 : Insert();
    Copies.emplace_back(I, Result);
    // An output has a watch of its own, which any other read must trip.
    if (isa<LoadInst>(I) && isa<LoadInst>(Result) &&
        !I->hasMetadata(FirstValueMetadata))
      Loads.insert(cast<LoadInst>(Result));
  }
  return Hoisted[V] = Result;
}

Polynomial Stub::atomFor(Value *V, Value *Source, bool Signed) {
  Type *Word = B.getInt64Ty();
  if (V->getType() != Word)
    V = insertOnce(CastInst::Create(
        CastInst::getCastOpcode(V, Signed, Word, Signed), V, Word));
  if (auto *Known = dyn_cast<ConstantInt>(V))
    return Known->getSExtValue();
  auto *Found =
      find_if(Atoms, [&](const KnownValue &A) { return A.Word == V; });
  unsigned Index = Found - Atoms.begin();
  if (Found == Atoms.end())
    Atoms.push_back({V, Source});
  return Polynomial::of(stream::NumDims + Index);
}

std::string Stub::nameOf(Atom A) const {
  return streamName(sourceOf(A) ? Nest.nameOf(sourceOf(A)) : "", "p");
}

Value *Stub::evaluate(const Polynomial &P) {
  Value *&Sum = Evaluated[P];
  if (Sum)
    return Sum;
  for (const auto &[M, Coefficient] : P.terms()) {
    Value *Term =
        M.empty() || Coefficient != 1 ? B.getInt64(Coefficient) : nullptr;
    for (Atom A : M) {
      Value *Factor = Atoms[A - stream::NumDims].Word;
      Term = Term ? B.CreateMul(Factor, Term) : Factor;
    }
    Sum = Sum ? B.CreateAdd(Term, Sum) : Term;
  }
  return Sum = Sum ? Sum : B.getInt64(0);
}

Value *Stub::choose(const Polynomial &Test, const Polynomial &IfNegative,
                    const Polynomial &Otherwise) {
  Value *IsNegative = insertOnce(
      new ICmpInst(CmpInst::ICMP_SLT, evaluate(Test), B.getInt64(0)));
  Value *First = evaluate(IfNegative);
  return insertOnce(SelectInst::Create(insertOnce(new FreezeInst(IsNegative)),
                                       First, evaluate(Otherwise)));
}

BasicBlock *Stub::exitBlock(bool Done) {
  BasicBlock *&Exit = Exits[Done];
  if (!Exit) {
    Exit = BasicBlock::Create(B.getContext(), "", Code.get());
    IRBuilder<> End(Exit);
    End.CreateRet(End.getInt1(Done));
  }
  return Exit;
}

void Stub::branchUnless(Value *Condition, BasicBlock *Otherwise) {
  auto *Next = BasicBlock::Create(B.getContext(), "", Code.get());
  B.CreateCondBr(B.CreateFreeze(Condition), Next, Otherwise)
      ->setMetadata(GuardMetadata, MDNode::get(B.getContext(), {}));
  B.SetInsertPoint(Next);
}

void Stub::require(Value *Condition, StringRef Why) {
  if (Condition == B.getTrue())
    return;
  BasicBlock *&Fallback = Fallbacks[Why];
  if (!Fallback) {
    Fallback = BasicBlock::Create(B.getContext(), "", Code.get());
    IRBuilder<> Failed(Fallback);
    callRuntime(Failed, RuntimeFunction::Fallback,
                {Constant::getNullValue(B.getPtrTy()),
                 Failed.CreateGlobalString(Why, "sluice.why")});
    Failed.CreateBr(exitBlock(false));
  }
  branchUnless(Condition, Fallback);
}

void Stub::leaveUnless(Value *Condition, bool Done) {
  branchUnless(Condition, exitBlock(Done));
}

void Stub::watch(Value *Address, Value *SizeInBytes) {
  Ranges.push_back({Address, SizeInBytes});
}

Value *Stub::allocate(unsigned NumWords) {
  IRBuilder<> Entry(&Code->getEntryBlock(), Code->getEntryBlock().begin());
  return Entry.CreateAlloca(ArrayType::get(B.getInt64Ty(), NumWords), nullptr,
                            "sluice.args");
}

bool Stub::needsWatch(const Value *Address) const {
  if (auto *Parameter = dyn_cast<Argument>(Address))
    return !Nest.Locals.contains(Nest.Body->getArg(Parameter->getArgNo()));
  auto *Global = dyn_cast<GlobalVariable>(getUnderlyingObject(Address));
  return !Global || !Global->isConstant();
}

bool Stub::reads(const Instruction &I) const {
  return is_contained(make_first_range(Copies), &I);
}

SmallVector<std::pair<Value *, Value *>> Stub::watches() {
  SmallVector<std::pair<Value *, Value *>> All = Ranges;
  for (LoadInst *Load : Loads)
    if (needsWatch(Load->getPointerOperand()))
      All.emplace_back(
          B.CreatePtrToInt(Load->getPointerOperand(), B.getInt64Ty()),
          B.getInt64(Code->getDataLayout().getTypeStoreSize(Load->getType())));
  return All;
}

Stub::Output Stub::outputOf(const CallInst &Call) {
  Value *First = valueIfUnstored(Call);
  return {hoist(Call.getArgOperand(0)), nullptr, 0,
          Call.getArgOperand(1)->getType(), First ? hoist(First) : nullptr};
}

/// Makes sure that the result has the first value's bits if nothing is stored,
/// and that memory really holds those.
void Stub::prepareUnstored(const stream::Kernel &K, const Output &Out) {
  // Folding in the identity can change these.
  if (!Out.Value && K.Accumulators[Out.Accumulator].Fold &&
      Out.Ty->isFloatingPointTy())
    require(B.CreateNot(B.createIsFPClass(Out.IfUnstored, fcNan | fcSubnormal)),
            "a reduction starts as NaN or subnormal");
  // For a variable that it knows to be unset, the optimiser makes a value up.
  if (auto *Load = dyn_cast<LoadInst>(Out.IfUnstored)) {
    IRBuilder<> Before(Load);
    Load->setOperand(LoadInst::getPointerOperandIndex(),
                     emitOpaque(Before, Load->getPointerOperand()));
  }
}

void Stub::storeOutput(const Output &Out, Value *Result) {
  auto *Next = BasicBlock::Create(B.getContext(), "", Code.get());
  // Only a new value proves that the source stores. Until then the memory may
  // be read-only, or changed by another thread since the first value was read.
  if (Out.IfUnstored) {
    auto BitsOf = [&](Value *V) {
      return B.CreateFreeze(B.CreateBitOrPointerCast(
          V, B.getIntNTy(Code->getDataLayout().getTypeSizeInBits(Out.Ty))));
    };
    auto *Changed = BasicBlock::Create(B.getContext(), "", Code.get());
    Value *Old = BitsOf(Out.IfUnstored);
    B.CreateCondBr(B.CreateICmpNE(Old, BitsOf(Result)), Changed, Next);
    B.SetInsertPoint(Changed);
  }
  B.CreateAlignedStore(Result, Out.Address, Align(1));
  B.CreateBr(Next);
  B.SetInsertPoint(Next);
}

static bool usesReals(const Instruction &I) {
  auto IsReal = [](const Value *V) {
    return V->getType()->isFloatingPointTy();
  };
  return IsReal(&I) || any_of(I.operand_values(), IsReal);
}

void Stub::maskSpeculation() {
  SmallPtrSet<const Value *, 32> Certain = findCertainValues(
      *Nest.Body, [&](const BasicBlock &BB) { return alwaysRuns(BB); });
  SmallPtrSet<const Value *, 32> OfSource;
  for (const auto &[Source, Copy] : Copies)
    if (Certain.contains(Source) && !(usesReals(cast<Instruction>(*Source)) &&
                                      mayBeStale(Source, Nest, Analyses)))
      OfSource.insert(Copy);
  maskTraps(*Code, OfSource);
}

OwnedFunction Stub::finish(stream::Kernel &K, SmallVector<Value *> Words,
                           ArrayRef<Output> Outputs) {
  const DataLayout &DL = Code->getDataLayout();
  auto Watch = [&](Value *Address, Type *Ty) {
    if (!needsWatch(Address))
      return;
    Words.append({B.CreatePtrToInt(Address, B.getInt64Ty()),
                  B.getInt64(DL.getTypeStoreSize(Ty))});
    ++K.NumWatches;
  };
  for (const Output &Out : Outputs)
    Watch(Out.Address, Out.Ty);
  K.NumWrittenWatches = K.NumWatches;
  size_t FirstRead = Words.size();
  for (LoadInst *Load : Loads)
    Watch(Load->getPointerOperand(), Load->getType());
  size_t FirstRange = Words.size();
  for (auto [Address, Size] : Ranges)
    Words.append({Address, Size});
  K.NumWatches += Ranges.size();
  for (const Output &Out : Outputs)
    if (Out.IfUnstored)
      prepareUnstored(K, Out);
  maskSpeculation();

  Value *Args = allocate(Words.size());
  auto Slot = [&](unsigned Index) {
    return B.CreateConstInBoundsGEP1_32(B.getInt64Ty(), Args, Index);
  };
  for (auto [Index, Word] : enumerate(Words)) {
    StoreInst *Store = B.CreateStore(Word, Slot(Index));
    if (FirstRead <= Index && Index < FirstRange && !((Index - FirstRead) % 2))
      Store->setMetadata(ReadWatchMetadata, MDNode::get(B.getContext(), {}));
  }
  leaveUnless(B.CreateIsNotNull(callRuntime(
                  B, RuntimeFunction::Launch,
                  {Constant::getNullValue(B.getPtrTy()), Args, B.getInt32(0)})),
              false);
  unsigned Results = stream::ArgumentLayout(K).Accumulators;
  auto ResultOf = [&](const Output &Out) {
    return B.CreateLoad(Out.Reduced ? Out.Reduced->getType() : Out.Ty,
                        Slot(Results + Out.Accumulator));
  };
  for (const Output &Out : Outputs) {
    if (Value *Result = Out.IsWrongIfZero ? ResultOf(Out) : nullptr)
      leaveUnless(
          B.CreateFCmpUNE(Result, ConstantFP::getZero(Result->getType())),
          false);
    if (Out.IsWrongIfInfinite)
      leaveUnless(B.createIsFPClass(ResultOf(Out), ~fcInf), false);
  }
  SmallVector<Value *> Finals;
  for (const Output &Out : Outputs) {
    if (Out.Derived)
      Hoisted[Out.Reduced] = ResultOf(Out);
    Finals.push_back(Out.Value     ? Out.Value
                     : Out.Derived ? hoist(Out.Derived)
                                   : ResultOf(Out));
  }
  for (auto [Out, Final] : zip(Outputs, Finals))
    storeOutput(Out, Final);
  B.CreateBr(exitBlock(true));
  return std::move(Code);
}
