// A shadow follows its pointer through the same phis, selects, parameters and
// results. A pointer that is loaded or relayed has none, but it kept its old
// value, so they are worked out from that:
//
//   %node = load ptr, ptr %from
//   %index = sdiv exact (%node - %block), 80
//
// Where every store can be changed too, memory holds the index instead.

#include "Rewrite/Shadows.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace sluice::splitting {

/// Keeps stored indices, even those just before the object, apart from null.
static constexpr int64_t StoredBias = 16;
static constexpr unsigned MaxMergesSearched = 64;

Value *addScaled(IRBuilderBase &B, Value *Sum, Value *V, int64_t Factor) {
  if (Factor != 1)
    V = B.CreateMul(V, ConstantInt::getSigned(V->getType(), Factor,
                                              /*ImplicitTrunc=*/true));
  if (!Sum || PatternMatch::match(Sum, PatternMatch::m_Zero()))
    return V;
  return PatternMatch::match(V, PatternMatch::m_Zero()) ? Sum
                                                        : B.CreateAdd(Sum, V);
}

static void moveAfter(IRBuilderBase &B, Value &V) {
  if (auto *Parameter = dyn_cast<Argument>(&V))
    return B.SetInsertPointPastAllocas(Parameter->getParent());
  auto &I = cast<Instruction>(V);
  B.SetInsertPoint(*I.getInsertionPointAfterDef());
  B.SetCurrentDebugLocation(I.getDebugLoc());
}

Value *Shadows::storage(Value *Pointer, unsigned Index) {
  return get({Pointer, StorageOf, Index});
}

Value *Shadows::length(Value *Pointer) { return get({Pointer, LengthOf, 0}); }

Value *Shadows::term(Value *Pointer, unsigned Index) {
  return get({Pointer, TermOf, Index});
}

Type *Shadows::typeOf(Shadow S) const {
  return S.What == StorageOf ? O.Roots[0].Base->getType() : Memory.indexType();
}

Value *Shadows::get(Shadow S) {
  for (;;) {
    auto *GEP = dyn_cast<GEPOperator>(S.Pointer);
    if (GEP ? S.What == TermOf && !GEP->hasAllConstantIndices()
            : !isa<AddrSpaceCastOperator, BitCastOperator, FreezeInst>(
                  S.Pointer))
      break;
    S.Pointer = cast<User>(S.Pointer)->getOperand(0);
  }
  auto Key = std::tuple(S.Pointer, unsigned(S.What), S.Index);
  if (Value *Found = Known.lookup(Key))
    return Found;
  Value *Made = make(S);
  return Known[Key] = Made;
}

static Function *functionOf(Value *V) {
  if (auto *Parameter = dyn_cast<Argument>(V))
    return Parameter->getParent();
  return isa<Instruction>(V) ? cast<Instruction>(V)->getFunction() : nullptr;
}

/// The one pointer that a web of phis and selects starts from, or null.
Value *Shadows::commonSource(Value *Merge) const {
  SmallSetVector<Value *, 16> Web;
  Web.insert(Merge);
  Value *Start = nullptr;
  bool MayBeNull = false;
  for (unsigned I = 0; I < Web.size(); ++I) {
    if (Web.size() > MaxMergesSearched)
      return nullptr;
    if (!O.Pointers.contains(Web[I]))
      MayBeNull = true;
    else if (isa<PHINode, SelectInst, GEPOperator, AddrSpaceCastOperator>(
                 Web[I]))
      Web.insert_range(Flow::sources(Web[I]));
    else if (std::exchange(Start, Web[I]))
      return nullptr;
  }
  // A path that brings null need not pass the start.
  return Start == Merge || (MayBeNull && isa_and_nonnull<Instruction>(Start))
             ? nullptr
             : Start;
}

Value *Shadows::make(Shadow S) {
  Value *V = S.Pointer;
  if (S.What == TermOf) {
    if (auto *GEP = dyn_cast<GetElementPtrInst>(V))
      return makeTerm(*GEP, S.Index);
    return isa<LoadInst>(V) || O.RelayedTo.contains(V) ? recoverTerm(*V)
                                                       : makeMerge(S);
  }

  Value *Only = O.Roots[0].Base;
  bool IsAtHand = P.IsSingle &&
                  (isa<Constant>(Only) || (P.Where == Placement::Apart &&
                                           functionOf(V) == functionOf(Only)));
  if (O.rootAt(V) || IsAtHand) {
    const Block &Own = Memory.of(O.rootAt(V) ? V : Only);
    return S.What == LengthOf ? Own.Length : Own.Storages[S.Index];
  }
  if (Value *Source = commonSource(V))
    return get({Source, S.What, S.Index});
  IRBuilder<> B(V->getContext());
  if (P.Finder == Lookup::Sole
          ? !isa<PHINode, SelectInst>(V)
          : P.Finder == Lookup::ByHome && isa<LoadInst>(V)) {
    moveAfter(B, *V);
    return S.What == LengthOf ? Memory.loadLength(B, *V)
                              : Memory.loadBlock(B, *V);
  }
  const Offset &At = O.offsetOf(V);
  if (P.Where == Placement::InPlace && S.What == StorageOf && At.isConstant()) {
    moveAfter(B, *V);
    Value *Start =
        At.Constant ? B.CreatePtrAdd(V, B.getInt64(-At.Constant)) : V;
    return B.CreateAddrSpaceCast(Start, typeOf(S));
  }
  return makeMerge(S);
}

/// The sum of those terms of Source that make up one term of Into, or null.
Value *Shadows::gatherTerms(IRBuilderBase &B, Value *Source, const Offset &Into,
                            unsigned Index) {
  Value *Sum = nullptr;
  for (auto [Own, T] : enumerate(O.offsetOf(Source).Terms))
    if (Into.termFor(T.Stride) == Index)
      Sum = addScaled(B, Sum, term(Source, Own),
                      T.Stride / Into.Terms[Index].Stride);
  return Sum;
}

Value *Shadows::makeTerm(GetElementPtrInst &GEP, unsigned Index) {
  IRBuilder<> B(&GEP);
  const Offset &At = O.offsetOf(&GEP);
  Value *Sum = gatherTerms(B, GEP.getPointerOperand(), At, Index);
  Displacement Move = *Numbers.displacement(cast<GEPOperator>(GEP));
  for (const Subscript &S : Move.Subscripts)
    if (At.termFor(O.strideOf(S)) == Index)
      Sum = addScaled(B, Sum, Numbers.emitCount(B, S, Memory.indexType()),
                      S.unit() * S.Values.Modulus / At.Terms[Index].Stride);
  return Sum ? Sum : ConstantInt::get(Memory.indexType(), 0);
}

/// Moves B to a place after Load, and returns the biased index that it loads.
Value *Shadows::storedTerm(IRBuilderBase &B, LoadInst &Load) {
  Value *&Word = Words[&Load];
  if (!Word) {
    moveAfter(B, Load);
    Word = B.CreatePtrToInt(&Load, Memory.indexType());
  }
  moveAfter(B, *Word);
  return Word;
}

void Shadows::encode(StoreInst &Store) {
  IRBuilder<> B(&Store);
  Value *Pointer = Store.getValueOperand();
  int64_t Stride = P.StoredAs->step();
  Value *Word =
      addScaled(B, gatherTerms(B, Pointer, *P.StoredAs, 0),
                ConstantInt::get(Memory.indexType(), 1),
                (O.offsetOf(Pointer).Constant - P.StoredAs->Constant) / Stride +
                    StoredBias);
  Store.setOperand(0,
                   B.CreateSelect(B.CreateIsNull(Pointer),
                                  Constant::getNullValue(Pointer->getType()),
                                  B.CreateIntToPtr(Word, Pointer->getType())));
}

/// Gives comparisons and frees the address that the load used to yield.
void Shadows::decode(LoadInst &Load) {
  Value *Start = storage(&Load, 0);
  IRBuilder<> B(Load.getContext());
  Value *Word = storedTerm(B, Load);
  if (auto *Found = dyn_cast<Instruction>(Start);
      Found && cast<Instruction>(Word)->comesBefore(Found))
    moveAfter(B, *Found);
  int64_t Stride = P.StoredAs->step();
  Value *Bytes = addScaled(B, addScaled(B, nullptr, Word, Stride),
                           ConstantInt::get(Word->getType(), 1),
                           P.StoredAs->Constant - StoredBias * Stride);
  Value *Address = B.CreateSelect(B.CreateIsNull(Word),
                                  Constant::getNullValue(Load.getType()),
                                  B.CreatePtrAdd(Start, Bytes));
  Load.replaceUsesWithIf(Address, [&](Use &U) { return U.getUser() != Word; });
  Load.setMetadata(LLVMContext::MD_align, nullptr);
  Load.setMetadata(LLVMContext::MD_dereferenceable, nullptr);
  Load.setMetadata(LLVMContext::MD_dereferenceable_or_null, nullptr);
  Pending.eraseIfUnused(Address);
}

/// May be poison for a null pointer, which is never accessed.
Value *Shadows::recoverTerm(Value &Pointer) {
  const Offset &At = O.offsetOf(&Pointer);
  IRBuilder<> B(Pointer.getContext());
  if (P.StoredAs) {
    int64_t Stride = P.StoredAs->step();
    Value *Word = storedTerm(B, cast<LoadInst>(Pointer));
    Value *Index =
        addScaled(B, Word, ConstantInt::get(Word->getType(), 1),
                  (P.StoredAs->Constant - At.Constant) / Stride - StoredBias);
    return At.step() == Stride
               ? Index
               : B.CreateExactSDiv(Index, ConstantInt::get(Word->getType(),
                                                           At.step() / Stride));
  }
  Value *Start = storage(&Pointer, 0);
  moveAfter(B, isa<Instruction>(Start) ? *Start : Pointer);
  Type *Ty = Memory.indexType();
  Value *Bytes = B.CreateSub(
      B.CreatePtrToInt(B.CreateAddrSpaceCast(&Pointer, Start->getType()), Ty),
      B.CreatePtrToInt(Start, Ty));
  Bytes = addScaled(B, Bytes, ConstantInt::get(Ty, 1), -At.Constant);
  return B.CreateExactSDiv(Bytes, ConstantInt::get(Ty, At.Terms[0].Stride));
}

/// A local that is taken apart can be reached only through parameters. Several
/// may lead to it if no callee writes to it.
static bool isUnaliasedIn(const Plan &P, Function &F, const Storage &S) {
  return P.isApartOnStack() && (!P.anyLeafIn(S, [](const LeafUse &Use) {
           return Use.IsWrittenRemotely;
         }) || count_if(F.args(), [&](Argument &A) {
                 return P.Subject->Pointers.contains(&A);
               }) == 1);
}

/// Whether each pointer to a local leads to a live one: none is null, and none
/// comes out of the function that made it.
static bool isAlwaysLive(const Plan &P) {
  const Object &O = *P.Subject;
  return P.isApartOnStack() && !P.lengthVaries() &&
         all_of(P.Used, [&](Value *V) {
           return !isa<CallBase>(V) &&
                  all_of(Flow::sources(V), [&](Value *Source) {
                    return O.Pointers.contains(Source);
                  });
         });
}

/// Whether callers and callees agree on where a floating-point argument goes.
/// One that is compiled without SSE looks for it elsewhere.
static bool canPassFloats(const Plan &P) {
  auto Features = [](const Function *F) {
    return F->getFnAttribute("target-features");
  };
  return all_of(P.Used, [&](Value *V) {
    auto *Parameter = dyn_cast<Argument>(V);
    return !Parameter || all_of(Parameter->getParent()->users(), [&](User *U) {
      return Features(functionOf(U)) == Features(Parameter->getParent());
    });
  });
}

Shadows::Shadows(const Plan &P, const Blocks &Memory, Indices &Numbers,
                 Edits &Pending)
    : P(P), O(*P.Subject), Memory(Memory), Numbers(Numbers), Pending(Pending),
      IsAlwaysLive(isAlwaysLive(P)),
      CanPassFloats(IsAlwaysLive && canPassFloats(P)) {}

/// Whether S leads to one scalar that cannot change during a call.
bool Shadows::goesByValue(Shadow S) const {
  if (S.What != StorageOf || !IsAlwaysLive)
    return false;
  const Storage &Own = P.Storages[S.Index];
  return Own.Lane && (CanPassFloats || Own.Lane->isIntOrPtrTy()) &&
         Memory.dataLayout().getTypeSizeInBits(Own.Lane) ==
             uint64_t(8 * Own.Size) &&
         !P.anyLeafIn(Own, [](const LeafUse &Use) {
           return Use.IsWrittenRemotely || Use.IsIndexed;
         });
}

/// The callee keeps the value in a variable of its own, until it is promoted.
Value *Shadows::receiveByValue(Shadow S, const Twine &Name) {
  const Storage &Own = P.Storages[S.Index];
  auto *Given = cast<Instruction>(Pending.addParameter(
      *cast<Argument>(S.Pointer)->getParent(), Own.Lane, Name, {}));
  Worklist.push_back({S, Given});
  IRBuilder<> B(Given->getNextNode());
  AllocaInst *Copy =
      B.CreateAlloca(Own.Lane, typeOf(S)->getPointerAddressSpace());
  Copy->setAlignment(Own.Alignment);
  B.CreateAlignedStore(Given, Copy, Own.Alignment);
  return Copy;
}

/// What lets later passes hoist the loads of a storage.
AttributeSet Shadows::attributesOf(const Storage &S, Function &F) {
  AttrBuilder Facts(F.getContext());
  if (isUnaliasedIn(P, F, S))
    Facts.addAttribute(Attribute::NoAlias).addAttribute(LocalPartAttribute);
  if (IsAlwaysLive)
    Facts.addDereferenceableAttr(S.Size).addAlignmentAttr(S.Alignment);
  return AttributeSet::get(F.getContext(), Facts);
}

Value *Shadows::makeMerge(Shadow S) {
  Value *V = S.Pointer;
  Type *Ty = typeOf(S);
  Value *Poison = PoisonValue::get(Ty);
  std::string Name = (V->getName() + (S.What == TermOf     ? ".index"
                                      : S.What == LengthOf ? ".length"
                                                           : ".part"))
                         .str();
  Value *Made;
  if (auto *Phi = dyn_cast<PHINode>(V)) {
    auto *Own = PHINode::Create(Ty, Phi->getNumIncomingValues(), Name,
                                Phi->getIterator());
    for (BasicBlock *From : Phi->blocks())
      Own->addIncoming(Poison, From);
    Made = Own;
  } else if (auto *Select = dyn_cast<SelectInst>(V)) {
    auto *Own = SelectInst::Create(Select->getCondition(), Poison, Poison, Name,
                                   Select->getIterator(), Select);
    Own->setDebugLoc(Select->getDebugLoc());
    Made = Own;
  } else if (auto *Parameter = dyn_cast<Argument>(V)) {
    if (goesByValue(S))
      return receiveByValue(S, Name);
    Function &F = *Parameter->getParent();
    Made = Pending.addParameter(F, Ty, Name,
                                S.What == StorageOf
                                    ? attributesOf(P.Storages[S.Index], F)
                                    : AttributeSet());
  } else {
    auto &Call = cast<CallBase>(*V);
    Function *F = Call.getCalledFunction();
    auto [Entry, IsNew] = Results.try_emplace({F, unsigned(S.What), S.Index});
    if (IsNew) {
      Entry->second = Pending.addResult(*F, Ty);
      Worklist.push_back({S, F, Entry->second});
    }
    return Pending.receive(Call, Entry->second);
  }
  Worklist.push_back({S, Made});
  return Made;
}

/// The value that S has when its pointer is Source.
Value *Shadows::convert(IRBuilderBase &B, Value *Source, Shadow S) {
  if (!O.Pointers.contains(Source))
    return Constant::getNullValue(typeOf(S));
  if (S.What != TermOf)
    return get({Source, S.What, S.Index});
  const Offset &Into = O.offsetOf(S.Pointer);
  int64_t Share = (*Into.spread(O.offsetOf(Source).Constant))[S.Index];
  return addScaled(B, gatherTerms(B, Source, Into, S.Index),
                   ConstantInt::get(typeOf(S), 1),
                   Share / Into.Terms[S.Index].Stride);
}

void Shadows::finish(const Unfinished &U) {
  Value *V = U.Wanted.Pointer;
  auto At = [&](Instruction *Before, Value *Source) {
    IRBuilder<> B(Before);
    return convert(B, Source, U.Wanted);
  };
  if (auto *Phi = dyn_cast<PHINode>(V)) {
    SmallDenseMap<BasicBlock *, Value *> ByBlock;
    for (auto [Index, From] : enumerate(Phi->blocks())) {
      Value *&Incoming = ByBlock[From];
      if (!Incoming)
        Incoming = At(From->getTerminator(), Phi->getIncomingValue(Index));
      cast<PHINode>(U.Made)->setIncomingValue(Index, Incoming);
    }
  } else if (auto *Select = dyn_cast<SelectInst>(V)) {
    auto *Own = cast<SelectInst>(U.Made);
    Own->setTrueValue(At(Own, Select->getTrueValue()));
    Own->setFalseValue(At(Own, Select->getFalseValue()));
  } else if (auto *Parameter = dyn_cast<Argument>(V)) {
    for (User *Caller : Parameter->getParent()->users()) {
      auto *Call = cast<CallBase>(Caller);
      Value *Passed = At(Call, Call->getArgOperand(Parameter->getArgNo()));
      if (goesByValue(U.Wanted))
        Passed = IRBuilder<>(Call).CreateAlignedLoad(
            U.Made->getType(), Passed, P.Storages[U.Wanted.Index].Alignment);
      Pending.pass(*Call, U.Made, Passed);
    }
  } else {
    for (BasicBlock &Block : cast<Function>(*U.Made))
      if (auto *Return = dyn_cast<ReturnInst>(Block.getTerminator()))
        Pending.give(*Return, U.Result, At(Return, Return->getReturnValue()));
  }
}

void Shadows::finish() {
  if (P.StoredAs)
    for (StoreInst *Store : O.Stores)
      encode(*Store);
  if (P.Finder == Lookup::ByHome)
    for (StoreInst *Store : O.Stores) {
      Value *Pointer = Flow::asPointer(Store->getValueOperand());
      IRBuilder<> B(Store);
      Value *Start = storage(Pointer, 0);
      Memory.publish(B, *Store, Start,
                     P.lengthVaries() ? length(Pointer) : nullptr);
    }
  for (size_t I = 0; I < Worklist.size(); ++I)
    finish(Unfinished(Worklist[I]));
  if (P.StoredAs)
    for (const auto &[V, At] : O.Pointers)
      if (auto *Load = dyn_cast<LoadInst>(V))
        decode(*Load);
}

} // namespace sluice::splitting
