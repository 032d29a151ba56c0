// The forward walk. Each use of a pointer is either understood and recorded, or
// is an escape. Offsets at merges only grow, and a range that keeps growing
// loses its end, so the walk stops.

#include "Analysis/Flow.h"
#include "Analysis/Gather.h"
#include "Analysis/Library.h"
#include "sluice/Support/Reasons/Split.def"
#include "llvm/ADT/IntEqClasses.h"
#include "llvm/IR/EHPersonalities.h"
#include "llvm/IR/IntrinsicInst.h"
#include <numeric>

using namespace llvm;

namespace sluice::splitting {

static constexpr unsigned MaxObjectsPerPointer = 64, MaxGrowths = 2,
                          MaxMemoryPasses = 32;

Flow::Flow(Module &M, FunctionAnalysisManager &FAM, bool MayHope)
    : DL(M.getDataLayout()), FAM(FAM), Table(M), MayHope(MayHope) {
  std::vector<Group> Groups;
  for (const Root &R : findRoots(M, FAM))
    Groups.push_back({R});
  for (const Root &R : functionRoots(M))
    Groups.push_back({R});
  // The congruences only weaken, so this ends.
  do
    run(Groups);
  while (!confirmDifferences());

  if (std::vector<Group> Joined = groupByUse(); Joined.size() != Groups.size())
    do
      run(Joined);
    while (!confirmDifferences());
}

static bool isPrivate(const GlobalVariable &G) {
  return G.hasLocalLinkage() && !G.hasSection() && !G.hasImplicitSection() &&
         !G.isExternallyInitialized() && !G.isThreadLocal() &&
         !G.hasMetadata(LLVMContext::MD_associated);
}

void Flow::run(ArrayRef<Group> Groups) {
  Objects.clear();
  Now = Progress();
  Numbers.emplace(DL, FAM, AssumedDifferences);
  for (const Group &Roots : Groups) {
    Object &O = Objects.emplace_back();
    O.Roots = Roots;
    // The walk can use an element size only if it is sure of it.
    if (Outline Form = guessOutline(O, DL, *Numbers); Form.IsDeclared)
      O.Form = Form;
    for (const Root &R : Roots) {
      auto *Global = dyn_cast<GlobalVariable>(R.Base);
      if (Global && !isPrivate(*Global))
        escape(O, Reason::VisibleOutside, nullptr);
      if (Global &&
          (Global->hasComdat() || Global->hasMetadata(LLVMContext::MD_type)))
        pin(O, Reason::VisibleOutside, nullptr);
      if (R.Kind == RootKind::Wrapper)
        Now.Wrappers.insert(R.Base);
      assign(O, R.Base, {});
    }
  }
  drain();
  for (unsigned Pass = 1; matchMemory(); ++Pass) {
    drain();
    for (Object &O : Objects)
      if (Pass >= MaxMemoryPasses && !O.Homes.empty())
        escape(O, Reason::SplitLimit, nullptr, "chains of stored pointers");
  }
  for (Object &O : Objects)
    O.Form = guessOutline(O, DL, *Numbers);
  settleOrigins();
}

/// Two pointers that are subtracted point into the same object, or are null.
Congruence Flow::differenceOf(AddressOperand A, AddressOperand B) {
  Origin From = originOf(A.Pointer);
  if (objectsOf(A.Pointer).empty() ||
      From > (MayHope ? Origin::Shared : Origin::Known))
    return {};
  HasHoped |= From == Origin::Shared;
  // If they are null, only what was added to either is left.
  Congruence Result = Congruence::get(std::gcd(A.Addend, B.Addend), 0);
  for (Object *O : objectsOf(A.Pointer)) {
    const Offset &X = O->offsetOf(A.Pointer), &Y = O->offsetOf(B.Pointer);
    Result = Result.join(
        Congruence::get(std::gcd(X.step(), Y.step()),
                        X.Constant + A.Addend - Y.Constant - B.Addend));
  }
  return Result;
}

bool Flow::confirmDifferences() {
  bool Confirmed = true;
  for (auto &[Sub, Assumed] : AssumedDifferences) {
    Congruence Actual = Assumed;
    for (AddressOperand A : addressOperands(Sub->getOperand(0)))
      for (AddressOperand B : addressOperands(Sub->getOperand(1)))
        Actual = Actual.join(differenceOf(A, B));
    Confirmed &= std::exchange(Assumed, Actual) == Actual;
  }
  return Confirmed;
}

std::vector<Flow::Group> Flow::groupByUse() const {
  DenseMap<const Object *, unsigned> Numbering;
  for (const Object &O : Objects)
    Numbering.try_emplace(&O, Numbering.size());
  IntEqClasses Classes(Objects.size());
  for (const Object &O : Objects)
    if (!O.Escape && !O.Pin && O.isCandidate())
      for (Value *V : usedPointers(O))
        if (originOf(V) == Origin::Known)
          for (Object *Other : objectsOf(V))
            // On the heap, only the group's own walk will tell the element.
            if (!Other->Pin && (Other->isAllOnHeap() ||
                                Other->Form.ElementSize == O.Form.ElementSize))
              Classes.join(Numbering[&O], Numbering[Other]);
  Classes.compress();
  std::vector<Group> Groups(Classes.getNumClasses());
  for (auto [Index, O] : enumerate(Objects))
    append_range(Groups[Classes[Index]], O.Roots);
  return Groups;
}

ArrayRef<Object *> Flow::objectsOf(Value *V) const {
  auto Found = Now.Owners.find(V);
  return Found == Now.Owners.end() ? ArrayRef<Object *>() : Found->second;
}

Value *Flow::asPointer(Value *V) {
  if (auto *Cast = dyn_cast<PtrToIntInst>(V);
      Cast && Cast->getType() == Cast->getDataLayout().getIntPtrType(
                                     Cast->getOperand(0)->getType()))
    V = Cast->getOperand(0);
  return V->getType()->isPointerTy() ? V : nullptr;
}

SmallVector<Value *, 4> Flow::sources(Value *V) {
  SmallVector<Value *, 4> Result;
  if (auto *Phi = dyn_cast<PHINode>(V)) {
    append_range(Result, Phi->incoming_values());
  } else if (auto *Select = dyn_cast<SelectInst>(V)) {
    Result = {Select->getTrueValue(), Select->getFalseValue()};
  } else if (auto *Parameter = dyn_cast<Argument>(V)) {
    Function *F = Parameter->getParent();
    for (User *U : F->users())
      if (auto *Call = dyn_cast<CallBase>(U);
          Call && Call->getCalledFunction() == F)
        Result.push_back(Call->getArgOperand(Parameter->getArgNo()));
  } else if (Value *Old = reallocatedBy(*V)) {
    Result = {Old};
  } else if (auto *Call = dyn_cast<CallBase>(V)) {
    for (BasicBlock &Block : *Call->getCalledFunction())
      if (auto *Return = dyn_cast<ReturnInst>(Block.getTerminator()))
        Result.push_back(Return->getReturnValue());
  } else if (isa<GEPOperator, AddrSpaceCastOperator, BitCastOperator,
                 FreezeInst>(V)) {
    Result = {cast<User>(V)->getOperand(0)};
  }
  return Result;
}

SetVector<Value *> Flow::usedPointers(const Object &O, bool WithStored) const {
  SetVector<Value *> Used;
  if (WithStored) {
    for (StoreInst *Store : O.Stores)
      Used.insert(asPointer(Store->getValueOperand()));
    for (Use *Passed : O.Relayed)
      Used.insert(Passed->get());
  }
  for (const auto &[Address, A] : O.Accesses)
    Used.insert(Address->get());
  for (CallBase *Free : O.Frees)
    if (sizeOfFreed(*Free))
      Used.insert(Free->getArgOperand(0));
  // A block and the one that replaces it share a layout.
  for (CallBase *Free : O.Frees)
    if (Value *Old = reallocatedBy(*Free))
      Used.insert_range(ArrayRef<Value *>{Free, Old});
  for (const Root &R : O.Roots)
    if (R.IsReallocation)
      Used.insert(R.Base);
  // A variable that is taken apart leaves no address to pass. Another file's
  // copy of an inline function may have reads that this one has lost.
  bool MayLoseAddress = !O.isAllOnHeap() && O.Homes.empty();
  for (const auto &[V, At] : O.Pointers)
    if (auto *Parameter = dyn_cast<Argument>(V);
        Parameter &&
        (MayLoseAddress || !Parameter->getParent()->isDefinitionExact()))
      Used.insert(V);
  for (unsigned I = 0; I < Used.size(); ++I)
    if (!O.rootAt(Used[I]))
      for (Value *Source : sources(Used[I]))
        if (O.Pointers.contains(Source))
          Used.insert(Source);
  return Used;
}

void Flow::escape(Object &O, ReasonId Why, User *Culprit, std::string Detail) {
  if (O.Escape)
    return;
  // A constant has no place in the source, but its users have.
  while (Culprit && isa<ConstantExpr>(Culprit) && !Culprit->user_empty())
    Culprit = Culprit->user_back();
  O.Escape = {Why, dyn_cast_or_null<Instruction>(Culprit), std::move(Detail)};
  for (const auto &[V, At] : O.Pointers)
    erase(Now.Owners[V], &O);
}

void Flow::pin(Object &O, ReasonId Why, Instruction *Culprit,
               std::string Detail) {
  if (!O.Pin)
    O.Pin = {Why, Culprit, std::move(Detail)};
}

/// U cannot be redirected, and may read or write anything in these bytes.
void Flow::useInPlace(Object &O, Use &U, int64_t Bytes, ReasonId Why,
                      std::string Detail) {
  pin(O, Why, cast<Instruction>(U.getUser()), std::move(Detail));
  if (Bytes)
    O.Accesses[&U] = {AccessKind::Gather, &U, Bytes};
}

void Flow::assign(Object &O, Value *V, const Offset &At) {
  if (O.Escape)
    return;
  auto [Entry, IsNew] = O.Pointers.insert({V, At});
  if (!IsNew && std::exchange(Entry->second, At) == At)
    return;
  if (IsNew)
    Now.Owners[V].push_back(&O);
  if (std::abs(At.Constant) > MaxBytes)
    return escape(O, Reason::AccessOutsideObject, dyn_cast<User>(V));
  if (objectsOf(V).size() > MaxObjectsPerPointer)
    return escape(O, Reason::SplitLimit, dyn_cast<User>(V),
                  "objects that share one pointer");
  Now.Pending.push_back({&O, V});
}

void Flow::merge(Object &O, Value *V, const void *Edge, const Offset &At) {
  Arrivals &All = Now.Merges[{&O, V}];
  Arrival &This = All[Edge];
  This.At = At;
  auto Found = O.Pointers.find(V);
  if (Found == O.Pointers.end())
    return assign(O, V, At);

  const Offset &Before = Found->second;
  Offset After = Before;
  if (!After.absorb(At, O.Form.ElementSize))
    return;
  // A new stride changes how the other edges are laid out.
  auto SameStrides = [](const Offset &A, const Offset &B) {
    return equal(A.Terms, B.Terms, [](const Term &X, const Term &Y) {
      return X.Stride == Y.Stride;
    });
  };
  for (Offset Last = Before; !SameStrides(Last, After);) {
    Last = After;
    for (const auto &[Key, Other] : All)
      After.absorb(Other.At, O.Form.ElementSize);
  }
  if (++This.Growths > MaxGrowths)
    After.widen(Before);
  assign(O, V, After);
}

void Flow::drain() {
  for (; !Now.Pending.empty(); Now.Pending.pop_front()) {
    auto [O, V] = Now.Pending.front();
    for (Use &U : V->uses()) {
      if (O->Escape)
        break;
      visit(*O, U);
    }
  }
}

void Flow::visitGEP(Object &O, GEPOperator &GEP) {
  std::optional<Displacement> Move = Numbers->displacement(GEP);
  if (!Move)
    return escape(O, Reason::OffsetCrossesMembers, &GEP);
  SmallVector<Term, 2> Added;
  for (const Subscript &S : Move->Subscripts) {
    // Any element will do, so there is no need to ask for a range.
    Added.push_back(O.strideOf(S) == O.Form.ElementSize
                        ? Term{O.Form.ElementSize}
                        : Numbers->term(S, cast<Instruction>(&GEP)));
  }
  assign(O, &GEP, O.offsetOf(GEP.getPointerOperand()).plus(Move->Bytes, Added));
}

void Flow::visitPhi(Object &O, Use &U) {
  auto &Phi = cast<PHINode>(*U.getUser());
  Offset At = O.offsetOf(U.get());
  auto IsStep = [&](Value *V) {
    auto *GEP = dyn_cast<GEPOperator>(V);
    return GEP && GEP->getPointerOperand() == &Phi &&
           GEP->hasAllConstantIndices();
  };
  std::optional<Term> Walk;
  if (count_if(Phi.incoming_values(), IsStep) == 1)
    Walk = Numbers->walk(Phi);
  if (Walk && !IsStep(U.get()))
    return merge(O, &Phi, &U, At.plus(0, *Walk));
  // The walk's own term already counts every step that is taken.
  if (Walk &&
      any_of(At.Terms, [&](const Term &T) { return T.Stride == Walk->Stride; }))
    return;
  merge(O, &Phi, &U, At);
}

/// A global is a constant too, but other files may read one that has no user.
static bool isDeadConstant(const User *U) {
  return isa<Constant>(U) && !isa<GlobalValue>(U) &&
         !cast<Constant>(U)->isConstantUsed();
}

/// Adds the differences and comparisons that are all that Cast is used for.
static bool collectComparisons(Value &Cast, Object &O) {
  SmallSetVector<Value *, 4> Integers;
  Integers.insert(&Cast);
  for (unsigned Next = 0; Next < Integers.size(); ++Next)
    for (User *U : Integers[Next]->users()) {
      if (isDeadConstant(U))
        continue;
      if (isa<PHINode, SelectInst>(U) || matchAddressOperand(U)) {
        Integers.insert(U);
        continue;
      }
      auto *I = dyn_cast<Instruction>(U);
      if (!I || (I->getOpcode() != Instruction::Sub && !isa<ICmpInst>(I)) ||
          any_of(I->operand_values(),
                 [](Value *V) { return addressOperands(V).empty(); }))
        return false;
      O.Comparisons.insert(I);
    }
  return true;
}

void Flow::visitInteger(Object &O, Use &U) {
  User *Cast = U.getUser();
  if (Cast->getType() == DL.getIntPtrType(U->getType()) &&
      collectComparisons(*Cast, O))
    return;
  // LLVM copies a struct of one pointer, such as a closure, as an integer.
  if (asPointer(Cast) && all_of(Cast->users(), [](User *By) {
        return isa<StoreInst>(By) && cast<StoreInst>(By)->isSimple();
      }))
    return O.Stores.insert_range(map_range(Cast->users(), CastTo<StoreInst>));
  std::optional<Access> Gather = matchGather(U, *Numbers);
  if (!Gather)
    return escape(O, Reason::AddressAsInteger, Cast);
  O.Accesses[&U] = *Gather;
}

/// A volatile access keeps its address. An atomic one may get another, but is
/// never cut up or dropped, and no pointer is followed through it.
void Flow::visitOrdered(Object &O, Use &U) {
  auto &I = cast<Instruction>(*U.getUser());
  bool IsStore = isa<StoreInst>(I);
  Type *Ty = (isa<LoadInst>(I) ? &I : I.getOperand(!IsStore))->getType();
  if (U.getOperandNo() != unsigned(IsStore) || Ty->isScalableTy())
    return escape(O, Reason::VolatileOrAtomicMember, &I);
  int64_t Bytes = DL.getTypeStoreSize(Ty);
  if (I.isVolatile() || I.getModule()->getTargetTriple().isGPU())
    return useInPlace(O, U, Bytes, Reason::VolatileOrAtomicMember);
  Access &Whole = O.Accesses[&U] = {AccessKind::Gather, &U, Bytes};
  Whole.Lanes = {&I};
}

void Flow::visit(Object &O, Use &U) {
  User *By = U.getUser();
  auto *I = dyn_cast<Instruction>(By);
  if (isDeadConstant(By))
    return;
  // Funclets leave no room for new instructions between some blocks.
  if (Function *F = I ? I->getFunction() : nullptr;
      F && F->hasPersonalityFn() &&
      isScopedEHPersonality(classifyEHPersonality(F->getPersonalityFn())))
    return escape(O, Reason::AddressEscapes, I,
                  "used among exception funclets");

  switch (Operator::getOpcode(By)) {
  case Instruction::GetElementPtr:
    return visitGEP(O, cast<GEPOperator>(*By));
  case Instruction::AddrSpaceCast:
  case Instruction::BitCast:
  case Instruction::Freeze:
    if (!By->getType()->isPointerTy())
      break;
    return assign(O, By, Offset(O.offsetOf(U.get())));
  case Instruction::PHI:
    return visitPhi(O, U);
  case Instruction::Select:
    return merge(O, By, &U, Offset(O.offsetOf(U.get())));
  case Instruction::Ret:
    return visitReturn(O, cast<ReturnInst>(*By));
  case Instruction::Call:
  case Instruction::Invoke:
    return visitCall(O, U);
  case Instruction::CallBr:
    return escape(O, Reason::AddressInAssembly, By);
  case Instruction::ICmp:
    O.Comparisons.insert(I);
    return;
  case Instruction::PtrToInt:
  case Instruction::PtrToAddr:
    return visitInteger(O, U);
  case Instruction::AtomicRMW:
  case Instruction::AtomicCmpXchg:
    return visitOrdered(O, U);
  case Instruction::Load:
  case Instruction::Store: {
    if (I->isVolatile() || I->isAtomic())
      return visitOrdered(O, U);
    if (auto *Store = dyn_cast<StoreInst>(I); Store && U.getOperandNo() == 0) {
      if (std::optional<int64_t> Bytes = ownBufferOfString(*Store))
        return useInPlace(O, U, *Bytes, Reason::AddressEscapes,
                          "kept by a std::string in it");
      O.Stores.insert(Store);
      return;
    }
    TypeSize Size = DL.getTypeStoreSize(getLoadStoreType(I));
    if (Size.isScalable())
      break;
    O.Accesses[&U] = {isa<LoadInst>(I) ? AccessKind::Load : AccessKind::Store,
                      &U, int64_t(Size.getFixedValue())};
    return;
  }
  default:
    if (isa<GlobalVariable, ConstantAggregate>(By))
      return visitInitializer(O, U.get(), U, 0);
  }
  escape(O, Reason::AddressEscapes, By,
         "used in a way that cannot be followed");
}

} // namespace sluice::splitting
