// Pointers in memory. A pointer may be stored in an object that does not itself
// escape; it then reaches every load of that place, also by way of copies. When
// the walk is over, origins say which pointers can hold anything else.

#include "Analysis/Distances.h"
#include "Analysis/Flow.h"
#include "Analysis/Library.h"
#include "Analysis/Trust.h"
#include "Rewrite/Initializers.h"
#include "Rewrite/MergedLoads.h"
#include "Types.h"
#include "sluice/Support/Reasons/Split.def"
#include "llvm/IR/IntrinsicInst.h"
#include <numeric>

using namespace llvm;

namespace sluice::splitting {

static constexpr unsigned MaxSlots = 256, MaxCopyDepth = 8,
                          MaxOriginPasses = 64;
static constexpr StringLiteral StoredForOthers =
    "stored where code that cannot be followed may read it";

void Flow::visitInitializer(Object &O, Value *Pointer, Use &U, int64_t Place) {
  User *By = U.getUser();
  if (auto *Holder = dyn_cast<GlobalVariable>(By)) {
    O.IsInInitializer = true;
    Now.InitialPointers.push_back({&O, Pointer, Holder, Place});
    return;
  }
  if (!isa<ConstantStruct, ConstantArray>(By))
    return escape(O, Reason::AddressEscapes, By, StoredForOthers.str());
  if (auto *Struct = dyn_cast<StructType>(By->getType()))
    Place += DL.getStructLayout(Struct)->getElementOffset(U.getOperandNo());
  else
    Place += U.getOperandNo() * sizeOf(U->getType(), DL);
  for (Use &Outer : By->uses())
    visitInitializer(O, Pointer, Outer, Place);
}

void Flow::publish(Object &Pointee, const Offset &Target, Value *Address,
                   const Offset &Shift, Instruction *Writer) {
  Pointee.Homes.insert({Address, Writer});
  for (Object *Holder : SmallVector<Object *>(objectsOf(Address))) {
    Offset Place = Holder->offsetOf(Address).plus(Shift.Constant, Shift.Terms);
    int64_t Period = Holder->Form.ElementSize ? Holder->Form.ElementSize
                     : Place.isConstant()     ? 0
                                              : Place.Terms[0].Stride;
    int64_t Key =
        Period ? int64_t(mod(Place.Constant, Period)) : Place.Constant;
    auto [Entry, Grew] = Holder->Slots.insert(
        {{&Pointee, Key}, Slot{Place, Target.flattened()}});
    Slot &S = Entry->second, Before = S;
    S.Place.absorb(Place, Period);
    S.Target = S.Target.hull(Target);
    Now.Changed |=
        Grew || !(S.Place == Before.Place && S.Target == Before.Target);
    if (Holder->Slots.size() > MaxSlots)
      escape(*Holder, Reason::SplitLimit, Writer, "pointers in one struct");
  }
}

bool Flow::touches(const Object &Holder, const Access &A,
                   const Offset &Place) const {
  Offset At = Holder.offsetOf(A.Address->get());
  if (A.Kind == AccessKind::Gather)
    At = At.plus(0, A.Added);
  if (!mayOverlap(At, A.Size, Place, DL.getPointerSize()))
    return false;
  std::optional<Offset> Trusted = trustedPlaces(Holder, A, Table);
  return !Trusted || mayOverlap(*Trusted, A.Size, Place, DL.getPointerSize());
}

/// Where a pointer at Place may lie within Size bytes that start at Start.
/// Nothing if only a part of it may lie there.
static std::optional<Offset> placeWithin(const Offset &Place, int64_t Width,
                                         const Offset &Start, int64_t Size,
                                         Congruence Sizes) {
  int64_t Step = std::gcd(Place.step(), Start.step());
  int64_t First = Place.Constant - Start.Constant;
  if (!Step)
    return First >= 0 && First + Width <= Size
               ? std::optional(Offset{First, {}})
               : std::nullopt;
  First = mod(First, Step);
  int64_t EndStep = std::gcd(Step, Sizes.Modulus);
  int64_t PastLast = mod(Sizes.Remainder - First, EndStep);
  if (First + Width > Step || EndStep < Width || (PastLast && PastLast < Width))
    return std::nullopt;
  if (First + Step >= Size)
    return Offset{First, {}};
  return Offset{First, {Term::scaled(Step, 0, (Size - First - Width) / Step)}};
}

void Flow::readSlot(Object &Holder, const Access &Read, Object &Pointee,
                    const Slot &S) {
  Instruction &I = Read.instruction();
  std::optional<Offset> Within = placeWithin(
      S.Place, DL.getPointerSize(), Holder.offsetOf(Read.Address->get()),
      Read.Size, Read.sizes());
  Pointee.IsCopiedInMemory |=
      Read.Kind != AccessKind::Load || !I.getType()->isPointerTy();
  if (Within && Read.Kind == AccessKind::CopyOut)
    return publish(Pointee, S.Target, Read.otherEnd().get(), *Within, &I);
  if (Within && Read.Kind == AccessKind::Load) {
    if (I.getType()->isPointerTy() && Read.Size == DL.getPointerSize()) {
      // Offsets are recovered from a loaded address by one division.
      Offset At = S.Target;
      if (auto Old = Pointee.Pointers.find(&I); Old != Pointee.Pointers.end()) {
        At = Old->second.hull(S.Target);
        if (!(At == Old->second) &&
            ++Now.Merges[{&Pointee, &I}][&I].Growths > 2)
          At.widen(Old->second);
      }
      return assign(Pointee, &I, At);
    }
    auto IsStored = [](Use &U) {
      auto *Store = dyn_cast<StoreInst>(U.getUser());
      return Store && Store->isSimple() && U.getOperandNo() == 0;
    };
    if (all_of(I.uses(), IsStored)) {
      for (User *Store : I.users())
        publish(Pointee, S.Target, Store->getOperand(1), *Within,
                cast<Instruction>(Store));
      return;
    }
  }
  escape(Pointee, Reason::AddressEscapes, &I,
         "stored, and may be read as data");
}

bool Flow::matchMemory() {
  Now.Changed = false;
  for (const InitialPointer &P : Now.InitialPointers)
    if (!P.Pointee->Escape)
      publish(*P.Pointee, P.Pointee->offsetOf(P.Pointer), P.Holder,
              {P.Place, {}}, nullptr);
  for (Object &O : Objects)
    for (StoreInst *Store : O.Stores) {
      Value *Pointer = asPointer(Store->getValueOperand());
      if (DL.getTypeStoreSize(Pointer->getType()) != DL.getPointerSize())
        escape(O, Reason::AddressEscapes, Store, StoredForOthers.str());
      if (!O.Escape)
        publish(O, O.offsetOf(Pointer), Store->getPointerOperand(), {}, Store);
    }
  for (Object &Holder : Objects)
    // Copies add slots as we go.
    for (unsigned I = 0; I < Holder.Slots.size() && !Holder.Escape; ++I) {
      auto [Key, S] = Holder.Slots.begin()[I];
      for (const auto &[Address, A] : Holder.Accesses)
        if (!Key.first->Escape && A.reads() && touches(Holder, A, S.Place))
          readSlot(Holder, A, *Key.first, S);
    }
  matchCalls();
  return Now.Changed || !Now.Pending.empty();
}

SetVector<const Object *>
Flow::withHolders(ArrayRef<const Object *> Held) const {
  SetVector<const Object *> All(llvm::from_range, Held);
  for (unsigned I = 0; I < All.size(); ++I)
    for (const auto &[Address, Writer] : All[I]->Homes)
      All.insert_range(objectsOf(Address));
  return All;
}

bool Flow::isReachedByShared(const Object &O, Origin Least) const {
  return any_of(withHolders(&O), [&](const Object *Reached) {
    return !Reached->SharedResults.empty() ||
           any_of(make_first_range(Reached->Homes), [&](Value *Address) {
             Origin From = exactOriginOf(Address);
             return From >= Least && From != Origin::Foreign;
           });
  });
}

Origin Flow::originOf(Value *V) const {
  Origin From = exactOriginOf(V);
  return From == Origin::Tabled ? Origin::Shared : From;
}

Origin Flow::exactOriginOf(Value *V) const {
  if (isa<ConstantPointerNull, UndefValue>(V) || isAbstractMethod(*V))
    return Origin::Known;
  if (objectsOf(V).empty())
    return isNeverComputed(V) ? Origin::Known : Origin::Foreign;
  return Now.Origins.lookup(V);
}

std::optional<ArgumentKind> Flow::kindOf(Value *V) const {
  std::optional<ArgumentKind> Common;
  for (Object *O : objectsOf(V)) {
    const Outline &Form = O->Form;
    int64_t Constant = O->offsetOf(V).Constant;
    ArgumentKind Kind{
        Form.IsDeclared ? Form.Element : nullptr,
        Form.ElementSize,
        Form.ElementSize ? int64_t(mod(Constant, Form.ElementSize)) : Constant,
        Form.isArray(),
        O->isAllOnHeap(),
        O->Pin.has_value()};
    if (Common && !(*Common == Kind))
      return std::nullopt;
    Common = Kind;
  }
  return Common;
}

/// The worst origin of what may have been written at Place.
Origin Flow::contentOrigin(const Object &Holder, const Offset &Place,
                           unsigned Depth) {
  PlaceKey Key(&Holder, {Place.Constant});
  for (const Term &T : Place.Terms)
    Key.second.append({T.Stride, T.Lo, T.Hi});
  // Copies may form a cycle, which the next pass then takes further.
  Origin &SoFar = Now.Contents[Key];
  if (!Now.ContentsSeen.insert(Key).second)
    return SoFar;
  int64_t Width = DL.getPointerSize();
  Origin Worst = Depth > MaxCopyDepth ? Origin::Foreign : SoFar;

  for (const Root &R : Holder.Roots)
    if (auto *Global = dyn_cast<GlobalVariable>(R.Base))
      // A number counts too, as a union may be read as a pointer.
      forEachPart(
          *Global->getInitializer(), 0, DL, [&](int64_t At, Constant &C) {
            if (mayOverlap({At, {}}, sizeOf(C.getType(), DL), Place, Width))
              Worst = std::max(Worst, exactOriginOf(&C));
          });

  for (const auto &[Address, A] : Holder.Accesses) {
    if (Worst == Origin::Foreign || !A.writes() || !touches(Holder, A, Place))
      continue;
    if (A.Kind == AccessKind::Gather) {
      Worst = Origin::Foreign;
      continue;
    }
    Value *Written = A.instruction().getOperand(A.Kind != AccessKind::Store);
    // Zeros over a part of a pointer make another address.
    if (!A.isCopy() && A.Size >= Width &&
        (isa<UndefValue>(Written) ||
         (isa<Constant>(Written) && cast<Constant>(Written)->isNullValue())))
      continue;
    std::optional<Offset> Within = placeWithin(
        Place, Width, Holder.offsetOf(Address->get()), A.Size, A.sizes());
    bool IsStore = A.Kind == AccessKind::Store;
    if (Within && IsStore && asPointer(Written)) {
      Worst = ownBufferOfString(cast<StoreInst>(A.instruction()))
                  ? Origin::Foreign
                  : std::max(Worst, exactOriginOf(asPointer(Written)));
      continue;
    }
    Value *Source = A.isCopy() ? Written
                    : IsStore && isa<LoadInst>(Written)
                        ? getLoadStorePointerOperand(Written)
                        : nullptr;
    if (!Within || !Source) {
      Worst = Origin::Foreign;
      continue;
    }
    Worst = std::max(Worst, exactOriginOf(Source));
    for (Object *From : objectsOf(Source))
      Worst =
          std::max(Worst, contentOrigin(*From,
                                        From->offsetOf(Source).plus(
                                            Within->Constant, Within->Terms),
                                        Depth + 1));
  }
  Now.Changed |= Worst != SoFar;
  return SoFar = Worst;
}

bool Flow::mixesForLoad(Value *V) const {
  auto *Phi = dyn_cast<PHINode>(V);
  return Phi && mergedLoadOf(*Phi) &&
         (!kindOf(V) || any_of(Phi->incoming_values(), [&](Value *Source) {
           return originOf(Source) == Origin::Foreign;
         }));
}

Origin Flow::deriveOrigin(Value *V) {
  bool IsShared =
      any_of(objectsOf(V), [](Object *O) { return !O->SharedResults.empty(); });
  Origin Worst = IsShared ? Origin::Shared : Origin::Known;
  if (const Root *R = objectsOf(V).front()->rootAt(V); R && !R->IsReallocation)
    return R->Kind == RootKind::Wrapper ? Origin::Shared : Worst;
  if (auto *Load = dyn_cast<LoadInst>(V)) {
    Value *Address = Load->getPointerOperand();
    Worst = std::max(Worst, exactOriginOf(Address));
    for (Object *Holder : objectsOf(Address))
      Worst =
          std::max(Worst, contentOrigin(*Holder, Holder->offsetOf(Address), 0));
    return Worst;
  }
  if (mixesForLoad(V))
    return Origin::Shared;
  if (any_of(objectsOf(V), [&](Object *O) { return O->RelayedTo.contains(V); }))
    return std::max(Worst, relayedOrigin(cast<Argument>(*V)));
  SmallVector<Value *, 4> Sources = sources(V);
  for (Value *Source : Sources)
    Worst = std::max(Worst, exactOriginOf(Source));
  auto *Parameter = dyn_cast<Argument>(V);
  if (!Parameter)
    return Worst;
  std::optional<ArgumentKind> Kind = kindOf(V);
  if (Worst > Origin::Tabled || !Kind || Parameter->hasByValAttr() ||
      any_of(Sources, [&](Value *Source) {
        return !objectsOf(Source).empty() && !(kindOf(Source) == Kind);
      }))
    return Origin::Shared;
  Function &F = *Parameter->getParent();
  if (hasOnlyKnownCallers(F))
    return Worst;
  // A virtual destructor is in a table, and may still only be called by name.
  return callersOf(F) && relaysTo(F).empty() ? Origin::Tabled : Origin::Shared;
}

/// Makes O escape if it is stored where we cannot see, or measured against
/// something else.
bool Flow::escapeUnsafeUses(Object &O) {
  for (auto [Address, Writer] : O.Homes)
    if (objectsOf(Address).empty() ? !isNeverComputed(Address)
                                   : originOf(Address) == Origin::Foreign)
      escape(O, Reason::AddressEscapes, Writer, StoredForOthers.str());
  for (Instruction *I : O.Comparisons)
    if (I->getOpcode() == Instruction::Sub && mayRevealAddress(O, *I, FAM))
      escape(O, Reason::AddressAsInteger, I);
  escapeUnknownRelays(O);
  return O.Escape.has_value();
}

void Flow::settleOrigins() {
  Now.Changed = true;
  for (unsigned Pass = 1; std::exchange(Now.Changed, false); ++Pass) {
    Now.ContentsSeen.clear();
    findUncalled();
    for (Object &O : Objects) {
      if (O.Escape)
        continue;
      if (Pass > MaxOriginPasses)
        escape(O, Reason::SplitLimit, nullptr, "chains of stored pointers");
      if (escapeUnsafeUses(O)) {
        Now.Changed = true;
        continue;
      }
      for (const auto &[V, At] : O.Pointers) {
        if (objectsOf(V).front() != &O)
          continue;
        Origin Derived = deriveOrigin(V);
        if (Derived > exactOriginOf(V)) {
          Now.Origins[V] = Derived;
          Now.Changed = true;
        }
      }
    }
  }
}

} // namespace sluice::splitting
