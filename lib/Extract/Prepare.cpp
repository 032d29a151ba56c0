// Copies a nest, inlines its calls and checks what is left.

#include "Prepare.h"
#include "Fortran/Flang.h"
#include "Guesses.h"
#include "MathCalls.h"
#include "Names.h"
#include "Operations.h"
#include "Spellings.h"
#include "Unroll.h"
#include "Variables.h"
#include "sluice/Extract/Scratch.h"
#include "sluice/Support/CallEffects.h"
#include "sluice/Support/Definitions.h"
#include "sluice/Support/Diagnostics.h"
#include "sluice/Support/FortranWords.h"
#include "sluice/Support/Reasons/Nest.def"
#include "sluice/Support/Reasons/Pragma.def"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/Loads.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace sluice;

static constexpr unsigned MaxInlineDepth = 24;
static constexpr uint64_t MaxStructCopyInBytes = 512;

/// Keeps only that the loop must end, which gives a count to one up to `k + 1`.
static void dropLoopHints(Instruction &I) {
  MDNode *Hints = I.getMetadata(LLVMContext::MD_loop);
  MDNode *Ends = findOptionMDForLoopID(Hints, "llvm.loop.mustprogress");
  I.setMetadata(
      LLVMContext::MD_loop,
      Ends ? makePostTransformationMetadata(I.getContext(), nullptr, {}, {Ends})
           : nullptr);
}

bool sluice::isCallTo(const Value &V, StringRef Name) {
  auto *Call = dyn_cast<CallBase>(&V);
  return Call && Call->getCalledOperand()->getName() == Name;
}

bool sluice::boundsLifetime(const Instruction &I) {
  auto *Call = dyn_cast<IntrinsicInst>(&I);
  return isa<LifetimeIntrinsic>(I) ||
         (Call && is_contained({Intrinsic::stacksave, Intrinsic::stackrestore},
                               Call->getIntrinsicID()));
}

Value *PreparedNest::hostValue(Value *V) const {
  auto *Parameter = dyn_cast<Argument>(V);
  return Parameter && Parameter->getParent() == Body.get()
             ? Inputs[Parameter->getArgNo()]
             : V;
}

/// Whether the host has accessed these bytes on its way into the nest, as with
/// `*sum = 0`. Base is a value of the host's, or else what Slot holds.
static bool isAccessedBefore(const MarkedCode &Code, const Value *Base,
                             const AllocaInst *Slot, const APInt &Offset,
                             Type *Ty) {
  constexpr unsigned MaxBlocks = 4;
  SmallPtrSet<const Value *, 4> Bases;
  const BasicBlock *BB = Code.Before;
  for (unsigned Count = 0; BB && Count != MaxBlocks;
       ++Count, BB = BB->getSinglePredecessor())
    for (const Instruction &I : reverse(*BB)) {
      const Value *Address = getLoadStorePointerOperand(&I);
      if (Address && Address == Slot) {
        if (isa<StoreInst>(I))
          return false;
        if (Bases.contains(&I))
          return true;
      } else if (Address && !I.isVolatile() && getLoadStoreType(&I) == Ty) {
        APInt Own(64, 0);
        Address = Address->stripAndAccumulateConstantOffsets(I.getDataLayout(),
                                                             Own, true);
        if (Own == Offset && Address == Base)
          return true;
        if (Own == Offset)
          Bases.insert(Address);
      }
      // A call or a signal to another thread may end the memory's life.
      auto *Marker = dyn_cast<LifetimeIntrinsic>(&I);
      auto *Marked =
          Marker ? dyn_cast<AllocaInst>(Marker->getArgOperand(0)) : nullptr;
      if (I.isAtomic() ||
          (isa<CallBase>(I) && !(Marked && isLocalScalar(*Marked))))
        return false;
    }
  return false;
}

bool PreparedNest::isDereferenceable(Value *Address, Type *Ty) const {
  const DataLayout &DL = Body->getDataLayout();
  APInt Offset(64, 0);
  Value *Base = Address->stripAndAccumulateConstantOffsets(DL, Offset, true);
  Base = hostValue(Base);
  auto *Load = dyn_cast<LoadInst>(Base);
  Value *Variable = Load ? Load->getPointerOperand() : nullptr;
  auto *Slot = Load ? dyn_cast<AllocaInst>(hostValue(Variable)) : nullptr;
  // Only such a load is sure to give the value with which the nest starts.
  if (isAccessedBefore(*Code, Base, Locals.contains(Variable) ? Slot : nullptr,
                       Offset, Ty))
    return true;
  // `this`, and a reference, are read from a variable.
  if (Slot)
    if (auto *Parameter = dyn_cast_or_null<Argument>(onlyValueOf(*Slot)))
      Base = Parameter;
  bool CanBeNull = false, CanBeFreed = false;
  uint64_t Bytes =
      Base->getPointerDereferenceableBytes(DL, CanBeNull, CanBeFreed);
  // The stub checks that such an argument is present.
  if (uint64_t OfDummy = fortran::bytesBehind(*Base))
    std::tie(Bytes, CanBeNull) = std::pair(OfDummy, false);
  return !CanBeNull && Offset.ult(Bytes) &&
         DL.getTypeStoreSize(Ty).getKnownMinValue() <=
             Bytes - Offset.getZExtValue();
}

DebugLoc PreparedNest::placeOf(const Instruction &I) const {
  const DILocation *Place = I.getDebugLoc();
  while (Place && Place->getInlinedAt() && Code->Where &&
         Place->getFile() != Code->Where->getFile())
    Place = Place->getInlinedAt();
  return Place && Place->getLine() ? DebugLoc(Place) : Code->Where;
}

Error sluice::copyNest(PreparedNest &Nest) {
  const MarkedCode &Code = *Nest.Code;
  NamedAccesses Names(Code);
  SetVector<Value *> Inputs;
  for (BasicBlock *BB : Code.Blocks)
    for (Instruction &I : *BB) {
      if (BB->hasAddressTaken() || isa<IndirectBrInst, CallBrInst>(I))
        return refuse(Reason::EarlyExit, Nest.placeOf(I));
      for (Value *Operand : I.operands()) {
        auto *Defined = dyn_cast<Instruction>(Operand);
        if (isa<Argument>(Operand) ||
            (Defined && !Code.Blocks.contains(Defined->getParent())))
          Inputs.insert(Operand);
      }
    }
  Nest.Inputs = Inputs.takeVector();

  Function &Parent = Code.parent();
  LLVMContext &C = Parent.getContext();
  auto Types =
      to_vector(map_range(Nest.Inputs, [](Value *V) { return V->getType(); }));
  Nest.Body.reset(
      Function::Create(FunctionType::get(Type::getVoidTy(C), Types, false),
                       GlobalValue::InternalLinkage, "sluice.nest",
                       Parent.getParent()),
      EraseFunction());
  Function *Body = Nest.Body.get();
  if (Parent.hasPersonalityFn())
    Body->setPersonalityFn(Parent.getPersonalityFn());
  for (Attribute A : Parent.getAttributes().getFnAttrs())
    if (A.isStringAttribute())
      Body->addFnAttr(A);

  ValueToValueMapTy Map;
  for (Argument &Parameter : Body->args()) {
    Map[Nest.hostValue(&Parameter)] = &Parameter;
    // So that `i < a && i < b` needs no branch to read b.
    auto *Slot = dyn_cast<AllocaInst>(Nest.hostValue(&Parameter));
    if (Slot && Slot->getAllocatedType()->isIntegerTy() &&
        !Slot->isArrayAllocation())
      Body->addParamAttrs(Parameter.getArgNo(),
                          AttrBuilder(C)
                              .addAlignmentAttr(Slot->getAlign())
                              .addDereferenceableAttr(
                                  Slot->getAllocationSize(Slot->getDataLayout())
                                      ->getFixedValue()));
  }
  IRBuilder<> B(BasicBlock::Create(C, "entry", Body));
  SmallVector<BasicBlock *> Copies;
  for (BasicBlock *BB : Code.Blocks) {
    Copies.push_back(CloneBasicBlock(BB, Map, "", Body));
    Map[BB] = Copies.back();
  }
  B.CreateBr(cast<BasicBlock>(Map[Code.Entry]));

  for (auto [BB, Copy] : zip(Code.Blocks, Copies)) {
    for (PHINode &Phi : Copy->phis())
      Phi.removeIncomingValueIf(
          [&](unsigned I) {
            return !Code.Blocks.contains(Phi.getIncomingBlock(I));
          },
          false);
    Instruction *Last = Copy->getTerminator();
    for (unsigned I = 0; I < Last->getNumSuccessors(); ++I) {
      BasicBlock *Next = Last->getSuccessor(I);
      if (Code.Blocks.contains(Next))
        continue;
      B.SetInsertPoint(BasicBlock::Create(C, "exit", Body));
      B.SetCurrentDebugLocation(Last->getDebugLoc());
      Last->setSuccessor(I, B.GetInsertBlock());
      if (Next->isLandingPad())
        B.Insert(Next->getLandingPadInst()->clone());
      if (Next == Code.After) {
        B.CreateRetVoid();
        continue;
      }
      B.CreateCall(Parent.getParent()->getOrInsertFunction(EscapeFunction,
                                                           B.getVoidTy()));
      B.CreateUnreachable();
    }
    if (isa<ReturnInst>(Last))
      return refuse(Reason::EarlyExit, Nest.placeOf(*BB->getTerminator()));
  }
  for (BasicBlock *Copy : Copies)
    for (Instruction &I : *Copy) {
      I.dropDbgRecords();
      I.setMetadata(LLVMContext::MD_DIAssignID, nullptr);
      dropLoopHints(I);
      RemapInstruction(&I, Map,
                       RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);
    }
  return Error::success();
}

/// A host variable that starts its life inside the nest has no valid address
/// before it, where the launch is.
static void dropHostLifetimes(PreparedNest &Nest) {
  for (Argument &Address : Nest.Body->args())
    for (User *U : make_early_inc_range(Address.users()))
      if (auto *Marker = dyn_cast<LifetimeIntrinsic>(U)) {
        if (Marker->getIntrinsicID() == Intrinsic::lifetime_start)
          Nest.Temporaries.insert(Address.getArgNo());
        Marker->eraseFromParent();
      }
}

/// Other features could round a multiply-add differently.
static bool hasOtherTarget(const Function &Callee, const Function &Body) {
  return Callee.getFnAttribute("target-features") !=
         Body.getFnAttribute("target-features");
}

static SmallVector<CallBase *> findInlinableCalls(Function &Body) {
  SmallVector<CallBase *> Calls;
  for (Instruction &I : instructions(Body))
    if (auto *Call = dyn_cast<CallBase>(&I))
      if (Function *Callee = Call->getCalledFunction())
        if (!Callee->isDeclaration() && !Callee->isInterposable() &&
            isInlineViable(*Callee).isSuccess() &&
            !hasOtherTarget(*Callee, Body))
          Calls.push_back(Call);
  return Calls;
}

/// Leaves the copy simplified.
static void inlineCalls(PreparedNest &Nest, Variant &Which,
                        CopyAnalyses &Analyses,
                        function_ref<void()> BeforeInliningGuess) {
  Function &Body = *Nest.Body;
  for (unsigned Depth = 0; Depth < MaxInlineDepth; ++Depth) {
    SmallVector<CallBase *> Calls = findInlinableCalls(Body);
    // Only by now is it clear which pointers are not constants.
    if (Calls.empty() && Depth &&
        guessCallees(Nest, Which, Analyses.get<TargetLibraryAnalysis>(Body))) {
      if (!Nest.WhyMissed.empty())
        BeforeInliningGuess();
      Calls = findInlinableCalls(Body);
    }
    if (Calls.empty() && Depth)
      return;
    unsigned Size = Body.getInstructionCount();
    for (CallBase *Call : Calls) {
      // Unoptimised code shrinks several times over.
      if (Size > 4 * MaxNestInstructions)
        return Analyses.simplify(Body);
      Function &Callee = *Call->getCalledFunction();
      Size += Callee.getInstructionCount();
      // C leaves open whether a call uses an inline definition.
      if (mayBeReplaced(Callee) && !Callee.hasAvailableExternallyLinkage())
        Nest.Exported.insert(&Callee);
      inlineHoldingCalls(*Call, Nest,
                         Analyses.get<TargetLibraryAnalysis>(Body));
    }
    for (Instruction &I : instructions(Body))
      I.dropDbgRecords();
    dropHints(Body);
    Analyses.simplify(Body);
  }
}

/// Cuts the copy of a struct into scalars.
static void expandCopies(Function &Body) {
  for (Instruction &I : make_early_inc_range(instructions(Body))) {
    auto *Copy = dyn_cast<MemIntrinsic>(&I);
    if (!Copy)
      continue;
    auto *Length = dyn_cast<ConstantInt>(Copy->getLength());
    auto *Transfer = dyn_cast<MemTransferInst>(Copy);
    if (!Length || Length->getZExtValue() > MaxStructCopyInBytes ||
        Copy->isVolatile() ||
        (!Transfer && !isa<ConstantInt>(Copy->getArgOperand(1))))
      continue;
    uint64_t Step =
        MinAlign(Length->getZExtValue(),
                 std::min(Copy->getDestAlign().valueOrOne(), Align(8)).value());
    IRBuilder<> B(Copy);
    auto At = [&](Value *Base, uint64_t Index) {
      return B.CreateInBoundsPtrAdd(Base, B.getInt64(Index * Step));
    };
    SmallVector<Value *> Parts(Length->getZExtValue() / Step);
    for (auto [Index, Part] : enumerate(Parts))
      if (Transfer)
        Part =
            B.CreateAlignedLoad(B.getIntNTy(8 * Step),
                                At(Transfer->getRawSource(), Index), Align(1));
      else
        Part = B.getInt(APInt::getSplat(
            8 * Step, cast<ConstantInt>(Copy->getArgOperand(1))->getValue()));
    for (auto [Index, Part] : enumerate(Parts))
      B.CreateAlignedStore(Part, At(Copy->getRawDest(), Index), Align(1));
    Copy->eraseFromParent();
  }
}

Error sluice::refuseCallThrough(const PreparedNest &Nest, const Instruction &At,
                                Value *Pointer) {
  std::string Name = Nest.nameOf(Pointer);
  return refuse(Reason::UnknownCall, Nest.placeOf(At),
                {Name.empty() ? "(pointer)" : Name},
                "move it out of the loop, or call the function by its name");
}

/// The local, if Call is a memset or memcpy of all of it; else null. Clang
/// makes such a call of an initialiser, so the source may have none.
static Value *localFilledBy(const PreparedNest &Nest, CallBase &Call) {
  auto *Fill = dyn_cast<MemIntrinsic>(&Call);
  if (!Fill)
    return nullptr;
  auto *Slot = dyn_cast<AllocaInst>(Nest.hostValue(Fill->getDest()));
  std::optional<TypeSize> Size =
      Slot ? Slot->getAllocationSize(Call.getDataLayout()) : std::nullopt;
  return Size && Fill->getLengthInBytes() == Size->getFixedValue()
             ? Fill->getDest()
             : nullptr;
}

static Error refuseCall(const PreparedNest &Nest, CallBase &Call) {
  DebugLoc Where = Nest.placeOf(Call);
  StringRef Text;
  if (Call.getIntrinsicID() == Intrinsic::annotation &&
      getConstantStringInfo(Call.getArgOperand(1), Text) &&
      Text.consume_front("spd.clause "))
    return refuse(Reason::OpenMPConstruct, Where, {Text.str()});
  Function *Callee = Call.getCalledFunction();
  constexpr StringLiteral MoveOut = "move it out of the loop";
  if (Call.isInlineAsm())
    return refuse(Reason::UnknownCall, Where, {"asm"}, MoveOut);
  if (!Callee)
    return refuseCallThrough(Nest, Call, Call.getCalledOperand());

  if (fortran::isFortran(*Nest.Body))
    if (Error E = fortran::refuseLibraryCall(Call, Where))
      return E;

  std::string Name = calledName(Call, Where);
  std::optional<LibraryCall> Known = matchLibraryCall(Call);
  bool IsMath = Known && Known->Effects->Kind == CallKind::Math;
  if (isa<ConstrainedFPIntrinsic>(Call) || (IsMath && Call.isStrictFP()))
    return refuse(Reason::StrictFloatingPoint, Where);
  if (IsMath && Known->Effects->Naming == CallNaming::Reserved &&
      !Known->IsCertain && Callee->isDeclaration())
    return refuse(Reason::NotBuiltin, Where, {Name});
  if (!Callee->isDeclaration() && hasOtherTarget(*Callee, *Nest.Body))
    return refuse(Reason::OtherTarget, Where, {"'" + Name + "'"});
  if (!Callee->isDeclaration())
    return refuse(Reason::UnknownCall, Where, {Name},
                  "move it out of the loop, or let it be inlined: without "
                  "recursion, variable arguments or the attribute weak");
  if (Value *Local = localFilledBy(Nest, Call))
    return refuse(Reason::LocalArray, Where, {Nest.nameOf(Local)},
                  "do not initialise it as a whole: set its elements in one "
                  "loop, before they are read");
  if (isa<MemIntrinsic>(Call))
    return refuse(
        Reason::UnknownCall, Where,
        {Intrinsic::getBaseName(Call.getIntrinsicID()).split('.').second.str()},
        "write it as a loop over the elements");
  return refuse(Reason::UnknownCall, Where, {Name},
                Known || looksLikeLibraryFunction(*Callee) ? StringRef(MoveOut)
                                                           : "");
}

static Error checkSize(const PreparedNest &Nest) {
  if (Nest.Body->getInstructionCount() > MaxNestInstructions)
    return refuse(Reason::TooLarge, Nest.Code->Where,
                  {std::to_string(MaxNestInstructions) + " operations"});
  return Error::success();
}

static Error checkInstructions(const PreparedNest &Nest,
                               const TargetLibraryInfo &Library) {
  if (Error E = checkSize(Nest))
    return E;
  // A call is the cause of any unwinding that follows it, so blame calls first.
  Instruction *Escape = nullptr;
  for (Instruction &I : instructions(*Nest.Body)) {
    if (I.isVolatile() || I.isAtomic())
      return refuse(Reason::VolatileAccess, Nest.placeOf(I));
    auto *Call = dyn_cast<CallBase>(&I);
    if (!Call || isCallTo(I, OutputFunction) || isCallTo(I, GuessFunction) ||
        asksForScratch(I))
      continue;
    if (isCallTo(I, EscapeFunction)) {
      Escape = &I;
    } else if (!isa<CallInst>(I) ||
               (!boundsLifetime(I) && !mathOperationOf(I, Library) &&
                !(isa<IntrinsicInst>(I) && Call->doesNotAccessMemory()))) {
      return refuseCall(Nest, *Call);
    }
  }
  if (Escape)
    return refuse(Reason::EarlyExit, Nest.placeOf(*Escape));
  return Error::success();
}

Expected<PreparedNest> sluice::prepareNest(const MarkedCode &Code,
                                           CopyAnalyses &Analyses,
                                           Variant *Which) {
  Variant FirstVariant;
  Which = Which ? Which : &FirstVariant;
  if (!Code.After || isa<PHINode>(Code.After->front()))
    return refuse(Reason::EarlyExit, Code.Where);
  SmallPtrSet<Value *, 4> Shared;
  while (true) {
    Analyses.forget();
    Which->rewind();
    PreparedNest Nest{&Code};
    if (Error E = copyNest(Nest))
      return std::move(E);
    Function &Body = *Nest.Body;
    auto Library = [&]() -> const TargetLibraryInfo & {
      return Analyses.get<TargetLibraryAnalysis>(Body);
    };
    bool IsFortran = fortran::isFortran(Body);
    if (IsFortran)
      fortran::expandCopy(Nest, *Which);
    holdCallsOfCopy(Nest, Library());
    promoteLocals(Nest);
    auto Temporaries = privatizeTemporaries(Nest, Shared);
    dropHostLifetimes(Nest);
    // What a guess makes private, a run with another guess may read.
    auto FindInDoubt = [&] {
      SmallVector<Value *> Found;
      for (Argument *Address : Temporaries)
        if (auto *Slot = cast<AllocaInst>(Nest.hostValue(Address));
            !Address->use_empty() && !isUsedByOneRun(Code, *Slot))
          Found.push_back(Slot);
      return Found;
    };
    unsigned Before = Shared.size();
    inlineCalls(Nest, *Which, Analyses,
                [&] { Shared.insert_range(FindInDoubt()); });
    // Each further step would be slow, and would be done for each variant.
    if (Error E = checkSize(Nest))
      return std::move(E);
    if (IsFortran)
      if (Error E = fortran::respellCopy(Nest, Analyses))
        return std::move(E);
    expandComplexCalls(Nest, Analyses);
    respellTests(Body, Analyses);
    expandRoundingCalls(Body, Library());
    rewriteAndHoldCalls(Nest, Analyses);
    Analyses.forget();
    if (promoteWrittenScalars(Nest, nullptr))
      Analyses.simplify(Body);
    // A counter whose address is known elsewhere was in memory until now.
    if (IsFortran)
      fortran::respellDoLoops(Body, Analyses);
    unrollShortLoops(Body, Analyses);
    if (SmallVector<Value *> InDoubt = FindInDoubt();
        guessShortBounds(Nest, *Which, Analyses)) {
      Shared.insert_range(InDoubt);
      unrollShortLoops(Body, Analyses);
    }
    expandLocalIndices(Body);
    Analyses.simplify(Body);
    expandCopies(Body);
    if (Error E = foldHeldCalls(Nest, Library()))
      return std::move(E);
    Analyses.forget();
    promoteWrittenScalars(Nest, &Analyses);
    Analyses.simplify(Body);

    for (Argument *Address : Temporaries)
      if (!Address->use_empty())
        Shared.insert(Nest.hostValue(Address));
    if (Shared.size() != Before)
      continue;
    if (Error E = checkInstructions(Nest, Library()))
      return std::move(E);
    rotateLoops(Body, Analyses);
    return std::move(Nest);
  }
}
