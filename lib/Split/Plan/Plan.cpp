// Decides whether an object can be split, then whether it should be. Nothing
// that a user can set reaches the first question.

#include "Plan/Plan.h"
#include "Analysis/Instances.h"
#include "Analysis/Trust.h"
#include "Plan/Cost.h"
#include "Plan/Guards.h"
#include "Plan/TailCalls.h"
#include "Rewrite/Initializers.h"
#include "Types.h"
#include "sluice/Support/Reasons/Nest.def"
#include "sluice/Support/Reasons/Split.def"
#include "llvm/Analysis/LazyValueInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace sluice::splitting {

/// The most that is cut up as one value, or copied through a temporary.
static constexpr int64_t MaxCutBytes = 4096;
static constexpr size_t MaxLeaves = 4096;
static constexpr int64_t MaxInitializerBytes = 16 << 20;

bool Plan::isApartOnStack() const {
  return Where == Placement::Apart && Subject->isAllOnStack();
}

bool Plan::anyLeafIn(const Storage &S,
                     function_ref<bool(const LeafUse &)> Matches) const {
  return any_of(S.Columns, [&](unsigned Index) {
    return any_of(Columns[Index].Leaves, [&](const Section *Leaf) {
      return Matches(Uses[Leaf->Index]);
    });
  });
}

static Reference::Cuts cutsOf(const Access &A) {
  if (A.Kind == AccessKind::Gather)
    return A.TakesCopy ? Reference::Anywhere : Reference::Never;
  if (A.Kind != AccessKind::Load && A.Kind != AccessKind::Store)
    return Reference::Anywhere;
  Type *Ty = getLoadStoreType(&A.instruction());
  const DataLayout &DL = A.instruction().getDataLayout();
  bool HasOddBits = anyNestedType(Ty, [&](Type *T) {
    return T->isTargetExtTy() || T->isX86_AMXTy() ||
           DL.isNonIntegralPointerType(T) ||
           (!T->isAggregateType() && !DL.typeSizeEqualsStoreSize(T));
  });
  if (A.Size > MaxCutBytes || HasOddBits || Ty->isPointerTy() ||
      Ty->isFloatingPointTy())
    return Reference::Never;
  return Ty->isIntegerTy() ? Reference::BetweenMembers : Reference::Anywhere;
}

static Reference referenceFor(const Object &O, const Access &A,
                              Flow &Pointers) {
  Reference R;
  R.At = O.offsetOf(A.Address->get()).plus(O.Form.LeadInBytes);
  if (A.Kind == AccessKind::Gather)
    R.At =
        A.Added.Lo == A.Added.Hi && !A.Added.Lo ? R.At : R.At.plus(0, A.Added);
  R.Size = A.Size;
  R.Sizes = A.sizes();
  R.CanCut = cutsOf(A);
  R.Source = &A.instruction();
  if (std::optional<Offset> Places = trustedPlaces(O, A, Pointers.marks()))
    R.Bound = Places->plus(O.Form.LeadInBytes);
  return R;
}

static Instruction *firstUseOf(Value *V) {
  if (auto *I = dyn_cast<Instruction>(V))
    return I;
  return V->user_empty() ? nullptr : firstUseOf(V->user_back());
}

/// A program that finds that realloc has not moved its block may go on with the
/// old pointers, although the columns have moved.
static bool mayCompareOldAndNew(Instruction &Comparison) {
  SmallPtrSet<const Value *, 4> Blocks[2];
  for (auto [Side, Operand] : zip(Blocks, Comparison.operand_values())) {
    SmallVector<const Value *> Starts;
    if (Operand->getType()->isPointerTy())
      getUnderlyingObjects(Operand, Starts);
    else
      for (AddressOperand A : addressOperands(Operand))
        getUnderlyingObjects(A.Pointer, Starts);
    erase_if(Starts, IsaPred<ConstantPointerNull, UndefValue>);
    Side.insert_range(Starts);
  }
  return !Blocks[0].empty() && !Blocks[1].empty() && Blocks[0] != Blocks[1] &&
         (any_of(Blocks[0], IsaPred<CallBase>) ||
          any_of(Blocks[1], IsaPred<CallBase>));
}

/// Every pointer that is rewritten must point into this object and no other.
static std::optional<Fault> checkOrigins(Plan &P, Flow &Pointers) {
  const Object &O = *P.Subject;
  for (Value *V : reverse(P.Used)) {
    Origin From = Pointers.originOf(V);
    P.NeedsSpecialising |= From == Origin::Shared;
    if (From == Origin::Foreign ||
        (From == Origin::Known && Pointers.objectsOf(V).size() > 1))
      return Fault{Reason::MixedPointers, firstUseOf(V)};
  }
  // Code that can reach a holder, however indirectly, can reach the object.
  P.NeedsSpecialising |= Pointers.isReachedByShared(O);
  // A realloc is rewritten as a root, and only a heap block can be given to it.
  for (CallBase *Free : O.Frees)
    if (reallocatedBy(*Free) && !P.NeedsSpecialising &&
        (!O.rootAt(Free) || !O.isAllOnHeap()))
      return Fault{Reason::MixedPointers, Free};
  if (any_of(O.Roots, [](const Root &R) { return R.IsReallocation; }))
    for (Instruction *I : O.Comparisons)
      if (mayCompareOldAndNew(*I))
        return Fault{Reason::AddressEscapes, I,
                     "compared with one that may be from before a realloc"};
  if (!O.Form.ElementSize || (O.Form.LeadInBytes && !O.isAllOnHeap()))
    return Fault{Reason::MixedPointers};
  return std::nullopt;
}

static bool isSingle(const Object &O) {
  if (O.Roots.size() != 1 || O.Roots[0].isOnHeap())
    return false;
  auto *Variable = dyn_cast<AllocaInst>(O.Roots[0].Base);
  return !Variable || (Variable->isStaticAlloca() &&
                       none_of(O.Pointers, [&](const auto &Entry) {
                         auto *Parameter = dyn_cast<Argument>(Entry.first);
                         return Parameter && Parameter->getParent() ==
                                                 Variable->getFunction();
                       }));
}

/// Whether longjmp may return to code that has a pointer to O. It would find
/// registers as they were, and stores that noalias let LLVM delay undone.
static bool outlivesJump(const Object &O) {
  SmallPtrSet<const Function *, 8> Holders;
  for (const auto &[V, At] : O.Pointers)
    if (auto *Parameter = dyn_cast<Argument>(V))
      Holders.insert(Parameter->getParent());
    else if (auto *I = dyn_cast<Instruction>(V))
      Holders.insert(I->getFunction());
  return any_of(Holders, [](const Function *F) { return mayBeReentered(*F); });
}

/// Whether the object can do without an address.
static bool canBeTakenApart(const Plan &P, Flow &Pointers) {
  const Object &O = *P.Subject;
  if (!O.Homes.empty() || !O.Frees.empty() || !O.Relayed.empty() ||
      any_of(O.Roots, [](const Root &R) { return R.isOnHeap(); }) ||
      (any_of(O.Roots,
              [](const Root &R) { return R.Kind == RootKind::Stack; }) &&
       outlivesJump(O)))
    return false;
  bool MayBeNull = false;
  for (const auto &[V, At] : O.Pointers) {
    Origin From = Pointers.originOf(V);
    if (From == Origin::Foreign ||
        (From == Origin::Shared && !P.NeedsSpecialising) ||
        (From == Origin::Known && Pointers.objectsOf(V).size() > 1))
      return false;
    if (!O.Comparisons.empty() && !O.rootAt(V))
      MayBeNull |= any_of(Flow::sources(V), IsaPred<ConstantPointerNull>);
  }
  return all_of(O.Comparisons, [&](Instruction *I) {
    auto *Compare = dyn_cast<ICmpInst>(I);
    if (MayBeNull || (Compare && Compare->isSigned()))
      return false;
    if (isa<ConstantPointerNull>(I->getOperand(1)))
      return !NullPointerIsDefined(
                 I->getFunction(),
                 I->getOperand(1)->getType()->getPointerAddressSpace()) &&
             O.offsetOf(I->getOperand(0)).lowest() >= 0;
    return P.IsSingle && all_of(I->operand_values(), [&](Value *V) {
             std::optional<AddressOperand> Integer = matchAddressOperand(V);
             return O.Pointers.contains(Integer ? Integer->Pointer : V);
           });
  });
}

/// An offset whose term can stand for every stored pointer, if all the stores
/// and loads can be rewritten.
static std::optional<Offset>
chooseStoredForm(const Object &O, LoadInst &Element, Flow &Pointers) {
  const Offset &Form = O.offsetOf(&Element);
  auto Fits = [&](Value *V) {
    const Offset &At = O.offsetOf(V);
    return Pointers.originOf(V) == Origin::Known &&
           Pointers.objectsOf(V).size() == 1 &&
           V->getType() == O.Roots[0].Base->getType() &&
           At.step() % Form.step() == 0 &&
           (At.Constant - Form.Constant) % Form.step() == 0 &&
           Form.step() == O.Form.ElementSize;
  };
  for (StoreInst *Store : O.Stores)
    if (!O.Pointers.contains(Store->getValueOperand()) ||
        !Fits(Store->getValueOperand()))
      return std::nullopt;
  for (const auto &[V, At] : O.Pointers)
    if (isa<LoadInst>(V) && !Fits(V))
      return std::nullopt;
  if (O.IsInInitializer || !O.Relayed.empty() ||
      any_of(Pointers.withHolders(&O),
             [](const Object *Holder) { return Holder->Pin; }))
    return std::nullopt;
  return Offset{int64_t(mod(Form.Constant, Form.step())), Form.Terms};
}

/// Any file may define operator new, so it must be asked for the same size.
static bool isFromOperatorNew(const Root &R) {
  return R.Kind == RootKind::Heap &&
         cast<CallBase>(R.Base)->getCalledFunction()->getName().starts_with(
             "_Zn");
}

bool Plan::canStagger() const {
  if (any_of(Subject->Roots, isFromOperatorNew))
    return false;
  return !lengthVaries() || Subject->isAllOnHeap() || isApartOnStack();
}

/// Whether Bytes is a multiple of ElementSize, or is too large to allocate.
static bool isWholeElements(Value *Bytes, int64_t ElementSize,
                            PlanContext &Context) {
  using namespace PatternMatch;
  Value *Product, *Overflows = nullptr;
  if (match(Bytes,
            m_Select(m_Value(Overflows), m_AllOnes(), m_Value(Product))) ||
      match(Bytes, m_Select(m_Value(), m_Value(Product), m_AllOnes())))
    Bytes = Product;
  const APInt *Factor;
  if (match(Bytes, m_ExtractValue<0>(m_Value(Product))))
    return Overflows &&
           match(Overflows, m_ExtractValue<1>(m_Specific(Product))) &&
           match(Product, m_Intrinsic<Intrinsic::umul_with_overflow>(
                              m_Value(), m_APInt(Factor))) &&
           !Factor->urem(ElementSize);
  if (!Context.Pointers.numbers().congruence(Bytes).isMultipleOf(ElementSize))
    return false;
  if (isPowerOf2_64(ElementSize) || !mayHaveWrapped(Bytes, Context.DL))
    return true;
  auto *Multiply = dyn_cast<Instruction>(Bytes);
  return match(Bytes, m_Mul(m_Value(), m_APInt(Factor))) &&
         !Factor->urem(ElementSize) &&
         Context.FAM.getResult<LazyValueAnalysis>(*Multiply->getFunction())
                 .getConstantRangeAtUse(Multiply->getOperandUse(0),
                                        /*UndefAllowed=*/false)
                 .unsignedMulMayOverflow(*Factor) ==
             ConstantRange::OverflowResult::NeverOverflows;
}

static std::optional<Fault> choosePlacement(Plan &P, PlanContext &Context) {
  Flow &Pointers = Context.Pointers;
  const Object &O = *P.Subject;
  Type *PointerTy = O.Roots[0].Base->getType();
  if (any_of(O.Roots,
             [&](const Root &R) { return R.Base->getType() != PointerTy; }))
    return Fault{Reason::MixedPointers};
  if (!P.firstGuarded() && canBeTakenApart(P, Pointers)) {
    P.Where = Placement::Apart;
    return std::nullopt;
  }
  for (const Root &R : O.Roots)
    if (isFromOperatorNew(R) && !P.NeedsSpecialising &&
        (O.Form.LeadInBytes ||
         !isWholeElements(cast<CallBase>(R.Base)->getArgOperand(0),
                          O.Form.ElementSize, Context)))
      return Fault{Reason::BlockWouldGrow, cast<CallBase>(R.Base)};
  // The pointers that come without anything beside them.
  Instruction *Loaded = nullptr;
  LoadInst *Element = nullptr;
  for (Value *V : P.Used)
    if (auto *Load = dyn_cast<LoadInst>(V)) {
      Loaded = Load;
      Element = O.offsetOf(V).isConstant() ? Element : Load;
    } else if (O.RelayedTo.contains(V)) {
      Loaded = cast<Instruction>(O.Relayed.front()->getUser());
      if (!O.offsetOf(V).isConstant())
        return Fault{Reason::AddressEscapes, Loaded,
                     "passed to a thread or through a function pointer, at an "
                     "offset that varies"};
    }
  bool IsFromNew = any_of(O.Roots, isFromOperatorNew);
  if (!Element && !(Loaded && P.lengthVaries())) {
    P.Finder = Lookup::Carried;
  } else if (std::optional<Function *> Scope =
                 scopeOfLatestInstance(O, Pointers, Context.FAM)) {
    P.Finder = Lookup::Sole;
    P.SoleScope = *Scope;
  } else if (!Element && O.isAllOnHeap() && !IsFromNew) {
    P.Finder = Lookup::Header;
    // If no lane is active, there may be no header to read.
    for (const auto &[Address, A] : O.Accesses)
      if (A.Kind == AccessKind::Gather &&
          isa<IntrinsicInst, PtrToIntInst>(A.instruction()))
        return Fault{Reason::AddressEscapes, &A.instruction(),
                     "stored, and used under a mask, where it may be null"};
  } else if (!P.NeedsSpecialising) {
    if (!Element && IsFromNew)
      return Fault{Reason::BlockWouldGrow, Loaded};
    return Fault{Reason::ElementPointerStored, Element ? Element : Loaded};
  }
  if (P.Finder == Lookup::Sole && Element)
    P.StoredAs = chooseStoredForm(O, *Element, Pointers);
  if (P.StoredAs)
    P.Used = Pointers.usedPointers(O, /*WithStored=*/true);
  return std::nullopt;
}

static bool isRemote(const Plan &P, const Access &A) {
  Value *Base = A.Address->get();
  while (isa<GEPOperator, AddrSpaceCastOperator>(Base))
    Base = cast<User>(Base)->getOperand(0);
  if (P.Subject->rootAt(Base))
    return false;
  auto *Variable = dyn_cast<Instruction>(P.Subject->Roots[0].Base);
  return !P.IsSingle ||
         (Variable && Variable->getFunction() != A.instruction().getFunction());
}

static std::optional<Fault> routeAccesses(Plan &P, PlanContext &Context) {
  const Object &O = *P.Subject;
  std::vector<Reference> References;
  std::vector<std::optional<int64_t>> Shifts;
  for (const auto &[Address, A] : O.Accesses) {
    References.push_back(referenceFor(O, A, Context.Pointers));
    Shifts.push_back(narrowToMember(O, A, References.back(), Context));
  }
  for (const Root &R : O.Roots) {
    auto *Global = dyn_cast<GlobalVariable>(R.Base);
    if (!Global || Global->getInitializer()->isNullValue())
      continue;
    if (R.SizeInBytes > MaxInitializerBytes)
      return Fault{Reason::SplitLimit, nullptr, "the size of an initialiser"};
    forEachAddress(*Global->getInitializer(), Context.DL,
                   [&](int64_t At, Constant &C) {
                     int64_t Size = sizeOf(C.getType(), Context.DL);
                     References.push_back({{At, {}}, Size, {0, Size}});
                   });
  }
  P.Parts = std::make_unique<Shape>(
      O.Form, References,
      ShapeRules{Context.Settings.ByType,
                 Context.Settings.AssumeMemberBounds && !O.Form.IsGuessed,
                 O.isAllOnStack()},
      Context.DL);
  for (const Reference &R : References)
    if (!P.Parts->contains(R))
      return Fault{Reason::AccessOutsideObject, R.Source};
  if (P.Parts->leaves().size() > MaxLeaves)
    return Fault{Reason::SplitLimit, nullptr, "members"};

  for (auto [Entry, R, Shift] : zip(O.Accesses, References, Shifts)) {
    RoutedAccess &A = P.Accesses[Entry.first];
    A = {&Entry.second, P.Parts->route(R)};
    A.IsRemote = isRemote(P, Entry.second);
    A.IsGuarded = Shift.has_value();
    A.Way.OffsetInScope += Shift.value_or(0);
    if (A.IsGuarded && !canGuard(P, A.Way))
      return Fault{Reason::OffsetCrossesMembers, R.Source};
    SmallSetVector<const Section *, 4> Leaves;
    for (const Piece &Each : Shape::pieces(A.Way, 0, A.size()))
      Leaves.insert(Each.Leaf);
    A.Leaves.assign(Leaves.begin(), Leaves.end());
  }
  return std::nullopt;
}

/// A copy within the object goes part by part if its ends are alike and the
/// order cannot matter, and otherwise through a temporary.
static std::optional<Fault> checkCopies(Plan &P) {
  for (auto &[Address, A] : P.Accesses) {
    auto *Other = A.Source->isCopy() ? P.Accesses.find(&A.Source->otherEnd())
                                     : P.Accesses.end();
    if (Other == P.Accesses.end())
      continue;
    const Route &Own = A.Way, &Theirs = Other->second.Way;
    if (Own.Scope->isLeaf() && Theirs.Scope->isLeaf())
      continue;
    int64_t Stride = Own.Scope->Stride;
    A.IsMirrored = Own.Scope == Theirs.Scope &&
                   Own.OffsetInScope == Theirs.OffsetInScope &&
                   (isa<MemCpyInst>(A.Source->instruction()) ||
                    (!Own.OffsetInScope && A.size() % Stride == 0) ||
                    Own.OffsetInScope + A.size() <= Stride);
    if (!A.IsMirrored && (A.Source->Length || A.size() > MaxCutBytes))
      return Fault{Reason::IrregularCopy, &A.Source->instruction()};
  }
  return std::nullopt;
}

/// A leak checker reads the pointers in globals and on the heap.
static bool mayKeepBlock(const Plan &P, const Access &A, const Section &Leaf) {
  if (P.Subject->isAllOnStack() || !A.writes() || A.Kind == AccessKind::Set)
    return false;
  Type *Ty = A.Kind == AccessKind::Store ? getLoadStoreType(&A.instruction())
                                         : nullptr;
  return (Ty && Ty->isPtrOrPtrVectorTy()) ||
         (Leaf.Ty &&
          anyNestedType(Leaf.Ty, [](Type *T) { return T->isPointerTy(); }));
}

static void summariseUses(Plan &P) {
  P.Uses.resize(P.Parts->leaves().size());
  bool HasGuards = P.firstGuarded();
  for (const Section *Leaf : P.Parts->leaves()) {
    P.MostRows = std::max(P.MostRows, Leaf->Parent->Rows);
    // An access that fails its guard may reach any leaf.
    P.Uses[Leaf->Index].IsRead = HasGuards;
  }
  for (const auto &[Address, A] : P.Accesses) {
    const Access &Source = *A.Source;
    bool Moves = Source.Length || Source.Kind == AccessKind::Gather ||
                 !P.Subject->offsetOf(Address->get()).isConstant();
    for (const Section *Leaf : A.Leaves) {
      LeafUse &Use = P.Uses[Leaf->Index];
      Use.IsRead |= Source.reads() && !A.IsMirrored;
      Use.IsRead |= mayKeepBlock(P, Source, *Leaf);
      Use.IsIndexed |= Moves;
      Use.IsUsedAlone |=
          A.Leaves.size() == 1 || !isa<MemIntrinsic>(Source.instruction());
      Use.IsRemote |= A.IsRemote;
      Use.IsWrittenRemotely |= A.IsRemote && Source.writes();
    }
  }
}

static Wish wishFor(const Object &O, const Marks &Table) {
  Wish Result = Wish::None;
  for (const Root &R : O.Roots)
    Result = std::max(Result, wishOf(*R.Base));
  for (const auto &[Address, A] : O.Accesses)
    Result = std::max(Result, Table.wish(A.instruction(), A.side()));
  return Result;
}

/// An access that ties a whole element together is the better explanation of
/// why nothing is gained.
static Fault explainNoGain(const Plan &P) {
  if (Instruction *Guarded = P.firstGuarded())
    return {Reason::OffsetCrossesMembers, Guarded};
  Type *Element = P.Subject->Form.Element;
  for (const Section *Each = P.Parts->leaves().front(); Each->Parent;
       Each = Each->Parent) {
    if (Each->size() != Each->Parent->Stride)
      continue;
    if (Each->isLeaf() && Element && anyNestedType(Element, isUnion))
      return {Reason::UnionOverlay, Each->JoinedBy};
    if (Each->JoinedBy)
      return {Reason::OffsetCrossesMembers, Each->JoinedBy};
  }
  return {Reason::SplitDoesNotPay};
}

/// The paper's rule: a column for each scalar type in each array.
static Groups groupByType(const Plan &P) {
  MapVector<std::pair<const Section *, const void *>,
            SmallVector<const Section *, 4>>
      Buckets;
  for (const Section *Leaf : P.Parts->leaves()) {
    Type *Scalar = Leaf->Ty ? soleScalarType(Leaf->Ty) : nullptr;
    if (Leaf->Ty || P.Uses[Leaf->Index].IsRead)
      Buckets[{Leaf->Parent, Scalar ? static_cast<const void *>(Scalar) : Leaf}]
          .push_back(Leaf);
  }
  Groups Result;
  for (auto &[Key, Leaves] : Buckets)
    Result.push_back(std::move(Leaves));
  return Result;
}

static Groups oneGroupPerLeaf(const Plan &P) {
  Groups Result;
  for (const Section *Leaf : P.Parts->leaves())
    if (P.Uses[Leaf->Index].IsRead)
      Result.push_back({Leaf});
  return Result;
}

/// Whether the plan leaves every byte where it was.
static bool changesNothing(const Plan &P, bool ByType) {
  if (P.Columns.size() != 1)
    return false;
  if (ByType && P.Where == Placement::Apart && P.Storages[0].Lane &&
      P.Subject->Roots[0].Kind == RootKind::Stack)
    return P.lengthVaries();
  return P.Columns[0].RecordSize == P.Columns[0].Leaves[0]->Parent->Stride;
}

/// The layout decides how a loop is vectorised, and so which iterations get the
/// vector form of a libm call.
static std::optional<Fault> checkVectorLibrary(const Object &O,
                                               FunctionAnalysisManager &FAM) {
  SetVector<Function *> Functions;
  for (const auto &[Address, A] : O.Accesses)
    Functions.insert(A.instruction().getFunction());
  for (Function *F : Functions) {
    auto &Library = FAM.getResult<TargetLibraryAnalysis>(*F);
    for (Instruction &I : instructions(*F)) {
      auto *Call = dyn_cast<CallBase>(&I);
      Function *Callee = Call ? Call->getCalledFunction() : nullptr;
      if (!Callee || !Library.isFunctionVectorizable(Callee->getName()) ||
          (isa<FPMathOperator>(I) && I.hasApproxFunc()))
        continue;
      StringRef Name = Callee->getName();
      Name.consume_front("llvm.");
      return Fault{Reason::VectorLibrary, Call, Name.split('.').first.str()};
    }
  }
  return std::nullopt;
}

std::variant<Plan, Fault> planSplit(const Object &O, PlanContext &Context) {
  const SplitSettings &Settings = Context.Settings;
  if (O.Pin)
    return *O.Pin;
  Wish Wanted = wishFor(O, Context.Pointers.marks());
  if (Wanted == Wish::NoSplit)
    return Fault{Reason::SplitDeclined};
  for (const auto &[Address, A] : O.Accesses)
    if (Function &F = *A.instruction().getFunction(); isInstrumented(F))
      return Fault{Reason::InstrumentedCode, &A.instruction(),
                   demangle(F.getName())};
  // A nest that waits for the link is in such a function, and its variables
  // carry marks that their parts would not.
  for (const Root &R : O.Roots)
    if (auto *Variable = dyn_cast<AllocaInst>(R.Base);
        Variable && isInstrumented(*Variable->getFunction()))
      return Fault{Reason::InstrumentedCode, Variable,
                   demangle(Variable->getFunction()->getName())};

  Plan P;
  P.Subject = &O;
  P.Used = Context.Pointers.usedPointers(O);
  P.IsSingle = isSingle(O);
  std::optional<Fault> Refused;
  if ((Refused = checkOrigins(P, Context.Pointers)) ||
      (Refused = routeAccesses(P, Context)) || (Refused = checkCopies(P)))
    return *Refused;
  if (P.Parts->leaves().size() == 1 && (!Settings.ByType || P.lengthVaries()))
    return explainNoGain(P);
  if ((Refused = choosePlacement(P, Context)))
    return *Refused;
  if ((Refused = planLoans(P, Context)))
    return *Refused;
  summariseUses(P);

  Groups Chosen;
  if (Settings.ByType) {
    Chosen = groupByType(P);
  } else if (Settings.Force) {
    Chosen = oneGroupPerLeaf(P);
  } else if (std::optional<Groups> Best = groupByCost(P, Context)) {
    Chosen = std::move(*Best);
  } else if (Wanted == Wish::Split) {
    Chosen = oneGroupPerLeaf(P);
  } else {
    return explainNoGain(P);
  }
  if (!layOut(P, Chosen, Context))
    return explainNoGain(P);
  if (changesNothing(P, Settings.ByType))
    return explainNoGain(P);
  if ((Refused = checkTailCalls(P)) ||
      (Refused = checkVectorLibrary(O, Context.FAM)))
    return *Refused;
  return P;
}

} // namespace sluice::splitting
