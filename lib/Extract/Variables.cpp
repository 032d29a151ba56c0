// Promotion of a nest's variables. Each becomes an alloca of the copy, which
// SROA then removes.

#include "Variables.h"
#include "Fortran/Flang.h"
#include "Names.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace sluice;

static constexpr uint64_t MaxTemporaryInBytes = 4096;
static constexpr int64_t MaxChoices = 32;

static bool isPlainAccess(const User *U, const Value *Address, Type *Ty) {
  if (auto *Load = dyn_cast<LoadInst>(U))
    return Load->isSimple() && Load->getType() == Ty;
  auto *Store = dyn_cast<StoreInst>(U);
  return Store && Store->isSimple() && Store->getValueOperand() != Address &&
         Store->getValueOperand()->getType() == Ty;
}

bool sluice::isLocalScalar(const AllocaInst &Slot) {
  Type *Ty = Slot.getAllocatedType();
  return Ty->isSingleValueType() && !Slot.isArrayAllocation() &&
         all_of(Slot.users(), [&](const User *U) {
           return isa<LifetimeIntrinsic>(U) || isPlainAccess(U, &Slot, Ty);
         });
}

bool sluice::isLiveAt(const AllocaInst &Slot, const BasicBlock *From) {
  DenseMap<const BasicBlock *, const Instruction *> FirstUse;
  for (const User *U : Slot.users()) {
    auto *I = cast<Instruction>(U);
    // -Og reads each variable as its scope ends, only for the debugger.
    if (auto *Use = dyn_cast_or_null<IntrinsicInst>(
            I->hasOneUse() ? I->user_back() : nullptr);
        Use && Use->getIntrinsicID() == Intrinsic::fake_use)
      continue;
    const Instruction *&First = FirstUse[I->getParent()];
    if (!First || I->comesBefore(First))
      First = I;
  }
  SmallSetVector<const BasicBlock *, 16> Reached;
  Reached.insert(From);
  for (unsigned I = 0; I < Reached.size(); ++I) {
    const Instruction *First = FirstUse.lookup(Reached[I]);
    if (isa_and_nonnull<LoadInst>(First))
      return true;
    if (!First)
      Reached.insert_range(successors(Reached[I]));
  }
  return false;
}

Value *sluice::onlyValueOf(AllocaInst &Slot) {
  if (!isLocalScalar(Slot))
    return nullptr;
  Value *Only = nullptr;
  for (User *U : Slot.users())
    if (auto *Store = dyn_cast<StoreInst>(U)) {
      if (Only)
        return nullptr;
      Only = Store->getValueOperand();
    }
  return Only;
}

/// Makes a variable that starts as *Address and, if IsOutput, ends there. More
/// goes to the output's call.
static AllocaInst *shadow(const PreparedNest &Nest, IRBuilder<> &B,
                          Value *Address, Type *Ty, Value *First, bool IsOutput,
                          ArrayRef<Value *> More = {}) {
  AllocaInst *Slot =
      B.CreateAlloca(Ty, nullptr, Nest.nameOf(Address) + CopySuffix);
  B.CreateStore(First, Slot);
  if (!IsOutput)
    return Slot;
  Function &Body = *Nest.Body;
  FunctionCallee Output = Body.getParent()->getOrInsertFunction(
      OutputFunction, FunctionType::get(B.getVoidTy(), {}, true));
  for (BasicBlock &BB : Body)
    if (auto *Return = dyn_cast<ReturnInst>(BB.getTerminator())) {
      IRBuilder<> End(Return);
      SmallVector<Value *, 3> Arguments = {Address, End.CreateLoad(Ty, Slot)};
      Arguments.append(More.begin(), More.end());
      End.CreateCall(Output, Arguments);
    }
  return Slot;
}

/// A new lifetime forgets the old value, so that it is not carried round a
/// loop.
static void replaceLifetimes(AllocaInst &Slot, uint64_t SizeInBytes) {
  for (User *U : make_early_inc_range(Slot.users()))
    if (auto *Marker = dyn_cast<LifetimeIntrinsic>(U)) {
      IRBuilder<> B(Marker);
      if (Marker->getIntrinsicID() == Intrinsic::lifetime_start)
        B.CreateMemSet(&Slot, B.getInt8(0), SizeInBytes, Slot.getAlign());
      Marker->eraseFromParent();
    }
}

void sluice::promoteLocals(PreparedNest &Nest) {
  Function &Body = *Nest.Body;
  IRBuilder<> B(Body.getEntryBlock().getTerminator());
  for (Argument &Address : Body.args()) {
    auto *Host = dyn_cast<AllocaInst>(Nest.hostValue(&Address));
    if (!Host || !isLocalScalar(*Host))
      continue;
    Nest.Locals.insert(&Address);
    SmallVector<Use *> Uses(make_pointer_range(Address.uses()));
    bool Written =
        any_of(Address.users(), [](User *U) { return isa<StoreInst>(U); });
    Type *Ty = Host->getAllocatedType();
    Value *First = onlyValueOf(*Host);
    if (!isa_and_nonnull<ConstantInt, ConstantFP, GlobalVariable, Function>(
            First) ||
        Written)
      First = B.CreateAlignedLoad(Ty, &Address, Host->getAlign());
    AllocaInst *Slot = shadow(Nest, B, &Address, Ty, First,
                              Written && isLiveAt(*Host, Nest.Code->After));
    for (Use *U : Uses)
      U->set(Slot);
    replaceLifetimes(*Slot, Body.getDataLayout().getTypeStoreSize(Ty));
  }
}

bool sluice::isTemporaryOf(const MarkedCode &Code, const AllocaInst &Slot) {
  std::optional<TypeSize> Size = Slot.getAllocationSize(Slot.getDataLayout());
  return Size && !Size->isScalable() && *Size <= MaxTemporaryInBytes &&
         all_of(Slot.users(), [&](const User *U) {
           return isa<LifetimeIntrinsic>(U) ||
                  Code.Blocks.contains(cast<Instruction>(U)->getParent());
         });
}

bool sluice::isUsedByOneRun(const MarkedCode &Code, const AllocaInst &Slot) {
  // The blocks in which it begins or ends its life.
  df_iterator_default_set<const BasicBlock *> Ends;
  Ends.insert(Slot.getParent());
  for (const User *U : Slot.users()) {
    const BasicBlock *BB = cast<Instruction>(U)->getParent();
    bool IsInNest = Code.Blocks.contains(BB);
    auto *Marker = dyn_cast<LifetimeIntrinsic>(U);
    if (Marker && IsInNest &&
        Marker->getIntrinsicID() == Intrinsic::lifetime_start)
      return true;
    if (Marker)
      Ends.insert(BB);
    else if (!IsInNest)
      return false;
  }
  const BasicBlock *After = Code.After;
  return !Slot.hasMetadata(ReusedMetadata) &&
         !is_contained(depth_first_ext(After, Ends), Code.Before);
}

SmallVector<Argument *>
sluice::privatizeTemporaries(PreparedNest &Nest,
                             const SmallPtrSetImpl<Value *> &Shared) {
  SmallVector<Argument *> Copies;
  IRBuilder<> B(Nest.Body->getEntryBlock().getTerminator());
  for (Argument &Address : Nest.Body->args()) {
    auto *Host = dyn_cast<AllocaInst>(Nest.hostValue(&Address));
    if (!Host || Nest.Locals.contains(&Address) || Shared.contains(Host) ||
        !isTemporaryOf(*Nest.Code, *Host))
      continue;
    std::optional<TypeSize> Size =
        Host->getAllocationSize(Host->getDataLayout());
    auto *Slot = cast<AllocaInst>(B.Insert(Host->clone(), Host->getName()));
    Address.replaceAllUsesWith(Slot);
    B.CreateMemCpy(Slot, Slot->getAlign(), &Address, Slot->getAlign(), *Size);
    replaceLifetimes(*Slot, *Size);
    Copies.push_back(&Address);
  }
  return Copies;
}

/// The objects that one loop writes and a loop beside it reads. No register can
/// pass between those, but a scratch array can.
static SmallPtrSet<Value *, 4>
findPassedSideways(Function &Body, ArrayRef<Instruction *> Accesses) {
  LoopInfo Loops((DominatorTree(Body)));
  auto ObjectOf = [](Instruction *I) {
    return getUnderlyingObject(getLoadStorePointerOperand(I));
  };
  DenseMap<Value *, SmallPtrSet<Loop *, 2>> Writers;
  for (Instruction *I : Accesses)
    if (Loop *L = Loops.getLoopFor(I->getParent()); L && isa<StoreInst>(I))
      Writers[ObjectOf(I)].insert(L);
  SmallPtrSet<Value *, 4> Found;
  for (Instruction *I : Accesses)
    if (Loop *L = Loops.getLoopFor(I->getParent());
        L && isa<LoadInst>(I) && any_of(Writers[ObjectOf(I)], [&](Loop *Other) {
          return !L->contains(Other) && !Other->contains(L);
        }))
      Found.insert(ObjectOf(I));
  return Found;
}

void sluice::expandLocalIndices(Function &Body) {
  const DataLayout &DL = Body.getDataLayout();
  SmallVector<Instruction *> Accesses;
  for (Instruction &I : instructions(Body))
    if (Value *Address = getLoadStorePointerOperand(&I);
        Address && isPlainAccess(&I, Address, getLoadStoreType(&I)))
      Accesses.push_back(&I);

  SmallPtrSet<Value *, 4> Scratch = findPassedSideways(Body, Accesses);
  for (Instruction *I : Accesses) {
    Value *Base = getLoadStorePointerOperand(I);
    SmallMapVector<Value *, APInt, 4> Indices;
    APInt Fixed(64, 0);
    for (GEPOperator *Step; (Step = dyn_cast<GEPOperator>(Base)) &&
                            !Step->getPointerAddressSpace() &&
                            Step->collectOffset(DL, 64, Indices, Fixed);)
      Base = Step->getPointerOperand();
    auto *Slot = dyn_cast<AllocaInst>(Base);
    if (!Slot || Indices.size() != 1 || !Slot->isStaticAlloca() ||
        Scratch.contains(Slot))
      continue;
    auto [Index, Scale] = Indices.front();
    Type *Ty = getLoadStoreType(I);
    int64_t Stride = Scale.getSExtValue(), First = Fixed.getSExtValue();
    int64_t Room = Slot->getAllocationSize(DL)->getKnownMinValue() -
                   DL.getTypeStoreSize(Ty).getKnownMinValue();
    if (Stride <= 0 || Room / Stride >= MaxChoices || !isInt<32>(First))
      continue;

    IRBuilder<> B(I);
    auto *Store = dyn_cast<StoreInst>(I);
    Value *Wide = B.CreateSExtOrTrunc(Index, B.getInt64Ty());
    Value *Loaded = Constant::getNullValue(Ty);
    for (int64_t Offset = mod(First, Stride); Offset <= Room;
         Offset += Stride) {
      Value *Element = B.CreateInBoundsPtrAdd(Slot, B.getInt64(Offset));
      Value *Old = B.CreateAlignedLoad(Ty, Element, Align(1));
      Value *IsMeant =
          B.CreateICmpEQ(Wide, B.getInt64((Offset - First) / Stride));
      if (Store)
        B.CreateAlignedStore(
            B.CreateSelect(IsMeant, Store->getValueOperand(), Old), Element,
            Align(1));
      else
        Loaded = B.CreateSelect(IsMeant, Old, Loaded);
    }
    if (!Store)
      I->replaceAllUsesWith(Loaded);
    I->eraseFromParent();
  }
}

/// For loops that test at the top, whose bodies all run.
static bool runsInEveryIteration(const BasicBlock *BB, const LoopInfo &Loops,
                                 const DominatorTree &DT) {
  if (!Loops.getLoopFor(BB))
    return false;
  for (Loop *L = Loops.getLoopFor(BB); L; L = L->getParentLoop()) {
    if (!L->getLoopLatch() || !DT.dominates(BB, L->getLoopLatch()))
      return false;
    BB = L->getHeader();
  }
  return all_of(*BB->getParent(), [&](const BasicBlock &Last) {
    return !isa<ReturnInst>(Last.getTerminator()) || DT.dominates(BB, &Last);
  });
}

bool sluice::promoteWrittenScalars(PreparedNest &Nest, CopyAnalyses *Unrolled) {
  Function &Body = *Nest.Body;
  BasicBlock &Entry = Body.getEntryBlock();
  SmallPtrSet<const Value *, 8> Indexed, Filled;
  MapVector<std::tuple<Value *, int64_t, Type *>, SmallVector<Instruction *>>
      Cells;
  for (Instruction &I : instructions(Body)) {
    Value *Address = getLoadStorePointerOperand(&I);
    if (!Address || !isPlainAccess(&I, Address, getLoadStoreType(&I)) ||
        I.hasMetadata(FirstValueMetadata))
      continue;
    APInt Offset(64, 0);
    Value *Base = Address->stripAndAccumulateConstantOffsets(
        Body.getDataLayout(), Offset, true);
    if (isa<GEPOperator>(Base))
      Indexed.insert(getUnderlyingObject(Base));
    if (isa<GEPOperator>(Base) && isa<StoreInst>(I))
      Filled.insert(getUnderlyingObject(Base));
    auto *Load = dyn_cast<LoadInst>(Base);
    if (isa<Argument, GlobalVariable>(Base) ||
        (Load && Nest.Locals.contains(Load->getPointerOperand())))
      Cells[{Base, Offset.getSExtValue(), getLoadStoreType(&I)}].push_back(&I);
  }

  DominatorTree DT(Body);
  LoopInfo Loops(DT);
  auto AlwaysRuns = [&](const Instruction *I) {
    return runsInEveryIteration(I->getParent(), Loops, DT);
  };
  bool HasSiblings = any_of(Loops.getLoopsInPreorder(), [](const Loop *L) {
    return L->getSubLoops().size() > 1;
  });
  bool Changed = false;
  for (auto &[Cell, Accesses] : Cells) {
    auto [Base, Offset, Ty] = Cell;
    auto *Global = dyn_cast<GlobalVariable>(Base);
    if (none_of(Accesses, IsaPred<StoreInst>) || Ty->isAggregateType() ||
        (Global && Global->isConstant()))
      continue;
    // Unrolling may yet turn up more accesses of an array's element.
    if (!Unrolled && Indexed.contains(Base))
      continue;
    // Carried in a register, it would hide that the iterations depend.
    if (Body.hasFnAttribute(fortran::IndependentAttribute) &&
        any_of(Accesses, [&](const Instruction *I) {
          const Loop *L = Loops.getLoopFor(I->getParent());
          return isa<StoreInst>(I) && L && L->isInnermost();
        }))
      continue;
    // The end of a scratch row is part of that row.
    if (HasSiblings && Filled.contains(Base))
      continue;
    auto *Defined = dyn_cast<Instruction>(Base);
    IRBuilder<> B(Defined ? Defined->getNextNode() : &Entry.front());
    Value *Address = B.CreatePtrAdd(Base, B.getInt64(Offset));
    inheritName(*Address, *Accesses.front());
    if (!Nest.isDereferenceable(Address, Ty) &&
        !(Unrolled && any_of(Accesses, AlwaysRuns)))
      continue;
    // The host makes this load only once it knows that the loops run.
    LoadInst *First = B.CreateAlignedLoad(Ty, Address, Align(1));
    First->setMetadata(FirstValueMetadata, MDNode::get(B.getContext(), {}));
    SmallVector<Value *, 1> IfUnstored;
    if (none_of(Accesses, [&](const Instruction *I) {
          return isa<StoreInst>(I) && AlwaysRuns(I);
        }))
      IfUnstored.push_back(First);
    AllocaInst *Slot = shadow(Nest, B, Address, Ty, First, true, IfUnstored);
    for (Instruction *I : Accesses)
      I->setOperand(isa<StoreInst>(I), Slot);
    Changed = true;
  }
  return Changed;
}

Value *sluice::valueIfUnstored(const CallInst &Output) {
  if (Output.arg_size() > 2)
    return Output.getArgOperand(2);
  // A store in every iteration, of a short loop that turns out to have none.
  SmallSetVector<Value *, 8> Choices;
  Choices.insert(Output.getArgOperand(1));
  for (unsigned I = 0; I < Choices.size(); ++I) {
    Value *V = Choices[I];
    if (isa<PHINode, SelectInst>(V))
      Choices.insert_range(cast<Instruction>(V)->operand_values());
    else if (auto *Load = dyn_cast<LoadInst>(V);
             Load && Load->hasMetadata(FirstValueMetadata) &&
             Load->getPointerOperand() == Output.getArgOperand(0))
      return Load;
  }
  return nullptr;
}
