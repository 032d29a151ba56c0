// struct { int *data, size, local[8]; } s;   int *data, size, local[8];
// s.data = s.local;                          data = local, inside = true;
// s.data = malloc(n);                   ->   data = malloc(n), inside = false;
// s.data[i] = x;                             if (inside && i is not in local)
//                                              size = i == -1 ? x : size;
//                                            else data[i] = x;
//
// A pointer is fixed if it is the variable plus a constant. Any other that may
// point into the variable is loose, and has a flag that says whether it does.
// Nothing is assumed about the index: one that leaves the array finds the other
// members in their registers. The members that hold loose pointers are slots.
// Types must show that no loose access is to a slot.

#include "Rewrite/InlineBuffers.h"
#include "Analysis/Distances.h"
#include "Rewrite/Rewrite.h"
#include "Rewrite/Vectors.h"
#include "Types.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TypeBasedAliasAnalysis.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace sluice::splitting {

/// Each loose access has code for every other byte of the variable.
static constexpr int64_t MaxOtherBytes = 64, MaxVariableBytes = 1 << 20;
static constexpr size_t MaxLooseAccesses = 64;

namespace {
struct Span {
  int64_t Begin = 0, End = 0;

  int64_t size() const { return End - Begin; }
  bool overlaps(Span S) const { return Begin < S.End && S.Begin < End; }
  bool contains(Span S) const { return Begin <= S.Begin && S.End <= End; }
};

struct SlotVariables {
  AllocaInst *Pointer = nullptr, *Flag = nullptr;
};

class Detacher {
public:
  Detacher(AllocaInst &Variable, FunctionAnalysisManager &FAM)
      : Variable(Variable), DL(Variable.getDataLayout()), FAM(FAM),
        B(&Variable), Whole{0, sizeOf(Variable.getAllocatedType(), DL)} {}
  /// Changes nothing.
  bool isPossible();
  bool isDeclined(const Marks &Table) const;
  void apply();

private:
  bool followFixed();
  bool followLoose(Use &U);
  bool findBuffer();
  bool areAccessesSeparable();
  Span slotAt(int64_t Offset) const {
    return {Offset, Offset + DL.getPointerSize()};
  }

  Value *flagOf(Value *Pointer);
  void redirect(Instruction &Access, Span Bytes);
  void redirectFill(MemSetInst &Fill, Span Bytes);
  Value *distance(Value *From, Value *To);
  void compare(ICmpInst &Compare);
  void guard(Instruction &Access);

  AllocaInst &Variable;
  const DataLayout &DL;
  FunctionAnalysisManager &FAM;
  IRBuilder<> B;
  Span Whole, Buffer;
  MapVector<Value *, int64_t> Fixed;
  MapVector<Instruction *, Span> FixedAccesses;
  /// The uses of fixed pointers that treat them as loose.
  SmallVector<Use *> Releases;
  SetVector<Value *> Loose;
  SetVector<Instruction *> LooseAccesses;
  SetVector<ICmpInst *> Comparisons;
  MapVector<int64_t, SlotVariables> Slots;
  bool IsMeasured = false;
  AllocaInst *Detached = nullptr;
  DenseMap<Value *, Value *> Flags;
};
} // namespace

/// The size of the plain load, store or fill whose address is U; otherwise 0.
static int64_t bytesAccessed(Use &U, const DataLayout &DL) {
  auto &I = cast<Instruction>(*U.getUser());
  if (I.isVolatile() || I.isAtomic())
    return 0;
  if (auto *Fill = dyn_cast<MemSetInst>(&I)) {
    auto *Length = dyn_cast<ConstantInt>(Fill->getLength());
    return Length ? int64_t(Length->getLimitedValue(MaxBytes)) : 0;
  }
  if (!isa<LoadInst, StoreInst>(I) || U.getOperandNo() != isa<StoreInst>(I))
    return 0;
  TypeSize Size = DL.getTypeStoreSize(getLoadStoreType(&I));
  return Size.isScalable() ? 0 : int64_t(Size.getFixedValue());
}

bool Detacher::followFixed() {
  Fixed[&Variable] = 0;
  for (unsigned Next = 0; Next < Fixed.size(); ++Next) {
    auto [Pointer, At] = Fixed.begin()[Next];
    if (!Whole.contains({At, At}))
      return false;
    for (Use &U : Pointer->uses()) {
      auto *I = cast<Instruction>(U.getUser());
      auto *GEP = dyn_cast<GEPOperator>(I);
      APInt Step(DL.getIndexTypeSizeInBits(Pointer->getType()), 0);
      if (isa<AddrSpaceCastInst>(I) ||
          (GEP && I->getType()->isPointerTy() &&
           GEP->accumulateConstantOffset(DL, Step) && Step.isSignedIntN(32)))
        Fixed[I] = At + Step.getSExtValue();
      else if (int64_t Size = bytesAccessed(U, DL))
        FixedAccesses[I] = {At, At + Size};
      else if (!I->isLifetimeStartOrEnd())
        Releases.push_back(&U);
    }
  }
  return true;
}

bool Detacher::followLoose(Use &U) {
  auto *I = cast<Instruction>(U.getUser());
  if (isa<GetElementPtrInst, PHINode, SelectInst>(I)) {
    Loose.insert(I);
    return I->getType()->isPointerTy();
  }
  if (auto *Compare = dyn_cast<ICmpInst>(I)) {
    Comparisons.insert(Compare);
    return !Compare->isSigned();
  }
  // Pointers that move together keep their distance.
  if (isa<PtrToIntInst>(I)) {
    IsMeasured = true;
    return all_of(I->users(), [&](User *By) {
      return Operator::getOpcode(By) == Instruction::Sub &&
             all_of(By->operand_values(), IsaPred<PtrToIntInst>) &&
             isOnlyMeasure(*cast<Instruction>(By), FAM);
    });
  }
  if (isa<LoadInst, StoreInst>(I) && bytesAccessed(U, DL)) {
    LooseAccesses.insert(I);
    return true;
  }
  if (!isa<StoreInst>(I) || !FixedAccesses.contains(I) ||
      FixedAccesses[I].size() != DL.getPointerSize())
    return isa<CallInst>(I) && I->getType()->isVoidTy() && isFreedBy(U, FAM);
  Span Slot = FixedAccesses[I];
  if (!Slots.try_emplace(Slot.Begin).second)
    return true;
  for (auto [Access, Bytes] : FixedAccesses) {
    if (!Bytes.overlaps(Slot))
      continue;
    if (!Bytes.contains(Slot) ||
        (!isa<MemSetInst>(Access) && getLoadStoreType(Access) != U->getType()))
      return false;
    if (isa<LoadInst>(Access))
      Loose.insert(Access);
  }
  return true;
}

/// The array member in which all loose pointers start.
bool Detacher::findBuffer() {
  int64_t Lowest = Whole.End, Highest = 0;
  for (Use *U : Releases) {
    Lowest = std::min(Lowest, Fixed[U->get()]);
    Highest = std::max(Highest, Fixed[U->get()]);
  }
  Type *Ty = Variable.getAllocatedType();
  Buffer = Whole;
  while (auto *Struct = dyn_cast<StructType>(Ty)) {
    if (Lowest >= Buffer.End)
      return false;
    const StructLayout &Layout = *DL.getStructLayout(Struct);
    unsigned Field = Layout.getElementContainingOffset(Lowest - Buffer.Begin);
    Ty = Struct->getElementType(Field);
    Buffer.Begin += int64_t(Layout.getElementOffset(Field));
    Buffer.End = Buffer.Begin + sizeOf(Ty, DL);
  }
  return Ty->isArrayTy() && Lowest < Buffer.End && Highest <= Buffer.End &&
         Buffer.size() < Whole.size() &&
         Whole.size() - Buffer.size() <= MaxOtherBytes;
}

bool Detacher::areAccessesSeparable() {
  Function &F = *Variable.getFunction();
  AAResults ByType(FAM.getResult<TargetLibraryAnalysis>(F));
  ByType.addAAResult(FAM.getResult<TypeBasedAA>(F));
  for (auto [Access, Bytes] : FixedAccesses) {
    if (!Whole.contains(Bytes))
      return false;
    if (isa<MemSetInst>(Access))
      continue;
    bool IsSlot = Slots.contains(Bytes.Begin);
    if (Buffer.overlaps(Bytes) && (IsSlot || !Buffer.contains(Bytes)))
      return false;
    MemoryLocation Place = MemoryLocation::get(Access);
    if (IsSlot && any_of(LooseAccesses, [&](Instruction *Other) {
          return !ByType.isNoAlias(Place, MemoryLocation::get(Other));
        }))
      return false;
  }
  // An aligned access lies wholly in the array, or wholly beside it. On x86,
  // choosing between bfloats may round them.
  return all_of(LooseAccesses, [&](Instruction *Access) {
    Type *Ty = getLoadStoreType(Access);
    int64_t Size = DL.getTypeStoreSize(Ty);
    return Ty->isSingleValueType() && !Ty->getScalarType()->isBFloatTy() &&
           isPowerOf2_64(Size) &&
           std::min(getLoadStoreAlignment(Access), Variable.getAlign()) >=
               Align(Size) &&
           Buffer.Begin % Size == 0 && Buffer.End % Size == 0;
  });
}

bool Detacher::isPossible() {
  if (Whole.size() > MaxVariableBytes || !followFixed() || !findBuffer() ||
      !all_of(Releases, [&](Use *U) { return followLoose(*U); }))
    return false;
  for (unsigned Next = 0; Next < Loose.size(); ++Next)
    if (!all_of(Loose[Next]->uses(), [&](Use &U) { return followLoose(U); }))
      return false;
  // LLVM may have left nothing of a slot but phis.
  bool IsChosen = !Slots.empty() || any_of(Releases, [](Use *U) {
    return isa<PHINode, SelectInst>(U->getUser());
  });
  return IsChosen && LooseAccesses.size() <= MaxLooseAccesses &&
         areAccessesSeparable();
}

bool Detacher::isDeclined(const Marks &Table) const {
  return wishOf(Variable) == Wish::NoSplit ||
         any_of(make_first_range(FixedAccesses), [&](Instruction *Access) {
           return Table.wish(*Access, Side::Read) == Wish::NoSplit ||
                  Table.wish(*Access, Side::Write) == Wish::NoSplit;
         });
}

Value *Detacher::flagOf(Value *Pointer) {
  return Flags.lookup_or(Pointer, B.getFalse());
}

void Detacher::redirectFill(MemSetInst &Fill, Span Bytes) {
  if (Bytes.overlaps(Buffer)) {
    int64_t From = std::max(Bytes.Begin, Buffer.Begin);
    B.CreateMemSet(
        B.CreateConstGEP1_64(B.getInt8Ty(), Detached, From - Buffer.Begin),
        Fill.getValue(), std::min(Bytes.End, Buffer.End) - From, Align(1));
  }
  for (auto [At, Slot] : Slots)
    if (Bytes.overlaps(slotAt(At))) {
      B.CreateMemSet(Slot.Pointer, Fill.getValue(), slotAt(At).size(),
                     Align(1));
      B.CreateStore(B.getFalse(), Slot.Flag);
    }
}

void Detacher::redirect(Instruction &Access, Span Bytes) {
  B.SetInsertPoint(&Access);
  if (auto *Fill = dyn_cast<MemSetInst>(&Access))
    return redirectFill(*Fill, Bytes);
  bool IsStore = isa<StoreInst>(Access);
  if (Buffer.contains(Bytes)) {
    int64_t At = Bytes.Begin - Buffer.Begin;
    Access.setOperand(IsStore,
                      B.CreateConstGEP1_64(B.getInt8Ty(), Detached, At));
    setLoadStoreAlignment(&Access, commonAlignment(Detached->getAlign(), At));
  } else if (SlotVariables Slot = Slots.lookup(Bytes.Begin); Slot.Pointer) {
    Access.setOperand(IsStore, Slot.Pointer);
    setLoadStoreAlignment(&Access, Slot.Pointer->getAlign());
    Access.dropUnknownNonDebugMetadata();
    if (IsStore)
      B.CreateStore(flagOf(Access.getOperand(0)), Slot.Flag);
  }
}

/// For two pointers into the variable. Local addresses may have only 32 bits.
Value *Detacher::distance(Value *From, Value *To) {
  Value *Start = B.CreatePtrToInt(B.CreateAddrSpaceCast(From, To->getType()),
                                  B.getInt32Ty());
  return B.CreateSub(B.CreatePtrToInt(To, B.getInt32Ty()), Start);
}

/// A pointer that has left the array may have the address of something else.
void Detacher::compare(ICmpInst &Compare) {
  B.SetInsertPoint(&Compare);
  Value *X = Compare.getOperand(0), *Y = Compare.getOperand(1);
  Value *Result = B.CreateICmp(Compare.getPredicate(), X, Y);
  if (Compare.isEquality())
    Result =
        B.CreateSelect(B.CreateICmpEQ(flagOf(X), flagOf(Y)), Result,
                       B.getInt1(Compare.getPredicate() == ICmpInst::ICMP_NE));
  Value *Inside =
      B.CreateICmp(Compare.getSignedPredicate(), distance(Y, X), B.getInt32(0));
  Compare.replaceAllUsesWith(
      B.CreateSelect(B.CreateAnd(flagOf(X), flagOf(Y)), Inside, Result));
  Compare.eraseFromParent();
}

void Detacher::guard(Instruction &Access) {
  Type *Ty = getLoadStoreType(&Access);
  int64_t Size = DL.getTypeStoreSize(Ty);
  Value *Pointer = getLoadStorePointerOperand(&Access);
  setLoadStoreAlignment(&Access, Align(Size));
  B.SetInsertPoint(&Access);
  Value *Offset = distance(Detached, Pointer);
  Value *Strays = B.CreateAnd(
      flagOf(Pointer), B.CreateICmpUGE(Offset, B.getInt32(Buffer.size())));
  Instruction *Slow, *Fast;
  SplitBlockAndInsertIfThenElse(Strays, &Access, &Slow, &Fast);
  BasicBlock *Join = Access.getParent();
  Access.moveBefore(Fast->getIterator());

  B.SetInsertPoint(Slow);
  Value *Found = PoisonValue::get(Ty);
  for (Span Side : {Span{0, Buffer.Begin}, Span{Buffer.End, Whole.End}})
    for (int64_t At = Side.Begin; At + Size <= Side.End; At += Size) {
      Value *Member = B.CreateConstGEP1_64(B.getInt8Ty(), &Variable, At);
      Value *Old = B.CreateAlignedLoad(Ty, Member, Align(Size));
      Value *IsMeant = B.CreateICmpEQ(
          Offset, ConstantInt::getSigned(B.getInt32Ty(), At - Buffer.Begin));
      if (isa<LoadInst>(Access))
        Found = B.CreateSelect(IsMeant, Old, Found);
      else
        B.CreateAlignedStore(B.CreateSelect(IsMeant, Access.getOperand(0), Old),
                             Member, Align(Size));
    }
  if (!isa<LoadInst>(Access))
    return;
  PHINode *Loaded = PHINode::Create(Ty, 2, "", Join->begin());
  Access.replaceAllUsesWith(Loaded);
  Loaded->addIncoming(Found, Slow->getParent());
  Loaded->addIncoming(&Access, Fast->getParent());
}

void Detacher::apply() {
  auto Make = [&](Type *Ty, const Twine &Suffix) {
    AllocaInst *Made = B.CreateAlloca(Ty, Variable.getAddressSpace(), nullptr,
                                      Variable.getName() + Suffix);
    setSplitResult(*Made);
    return Made;
  };
  Detached = Make(ArrayType::get(B.getInt8Ty(), Buffer.size()), ".array");
  // A distance from another object may show the alignment.
  if (IsMeasured)
    Detached->setAlignment(commonAlignment(Variable.getAlign(), Buffer.Begin));
  for (Instruction *Access : LooseAccesses)
    Detached->setAlignment(
        std::max(Detached->getAlign(),
                 Align(DL.getTypeStoreSize(getLoadStoreType(Access)))));
  for (auto &[At, Slot] : Slots) {
    Slot = {Make(B.getPtrTy(), ".pointer"), Make(B.getInt1Ty(), ".inside")};
    B.CreateStore(B.getFalse(), Slot.Flag);
  }
  DenseMap<Value *, Value *> Starts;
  for (Use *U : Releases) {
    Value *&Start = Starts[U->get()];
    if (!Start)
      Start = B.CreateAddrSpaceCast(
          B.CreateConstGEP1_64(B.getInt8Ty(), Detached,
                               Fixed[U->get()] - Buffer.Begin),
          U->get()->getType());
    U->set(Start);
    Flags[Start] = B.getTrue();
  }
  for (User *U : Variable.users())
    if (auto *Marker = dyn_cast<LifetimeIntrinsic>(U)) {
      Instruction *Copy = Marker->clone();
      Copy->setOperand(0, Detached);
      Copy->insertBefore(Marker->getIterator());
    }

  // Flags form cycles, so all are made before any is given its operands.
  Value *Later = PoisonValue::get(B.getInt1Ty());
  for (Value *V : Loose) {
    auto *I = cast<Instruction>(V);
    B.SetInsertPoint(I);
    I->dropPoisonGeneratingFlags();
    if (isa<LoadInst>(I))
      Flags[I] =
          B.CreateLoad(B.getInt1Ty(), Slots[FixedAccesses[I].Begin].Flag);
    else if (isa<PHINode>(I))
      Flags[I] = B.CreatePHI(B.getInt1Ty(), I->getNumOperands());
    else
      Flags[I] = B.Insert(SelectInst::Create(
          isa<SelectInst>(I) ? I->getOperand(0) : B.getTrue(), Later, Later));
  }
  for (Value *V : Loose) {
    auto *I = cast<Instruction>(V), *Flag = cast<Instruction>(Flags[V]);
    if (auto *Phi = dyn_cast<PHINode>(I))
      for (auto [In, From] : zip(Phi->incoming_values(), Phi->blocks()))
        cast<PHINode>(Flag)->addIncoming(flagOf(In), From);
    else if (!isa<LoadInst>(I))
      for (unsigned Arm : {1, 2})
        Flag->setOperand(Arm,
                         flagOf(I->getOperand(isa<SelectInst>(I) ? Arm : 0)));
  }

  for (auto [Access, Bytes] : FixedAccesses)
    redirect(*Access, Bytes);
  for (ICmpInst *Compare : Comparisons)
    compare(*Compare);
  for (Instruction *Access : LooseAccesses)
    guard(*Access);
  setSplitResult(Variable);
  Variable.getFunction()->addFnAttr(ChangedAttribute);
}

bool detachInlineBuffer(const Object &O, PlanContext &Context,
                        function_ref<void()> Announce) {
  auto *Variable = dyn_cast<AllocaInst>(O.Roots[0].Base);
  if (!Variable || O.Roots.size() > 1 || !Variable->isStaticAlloca() ||
      Variable->isArrayAllocation() ||
      Variable->getAllocatedType()->isScalableTy())
    return false;
  Function &F = *Variable->getFunction();
  if (!(Context.Settings.Force || isGPU(F, Context.FAM)) || isInstrumented(F) ||
      mayBeReentered(F))
    return false;
  Detacher Work(*Variable, Context.FAM);
  if (!Work.isPossible() || Work.isDeclined(Context.Pointers.marks()))
    return false;
  Announce();
  Work.apply();
  return true;
}

} // namespace sluice::splitting
