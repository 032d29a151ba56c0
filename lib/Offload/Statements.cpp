// Makes kernels of a store with its expression, and of memcpy and memset.

#include "Statements.h"
#include "Descriptors.h"
#include "HiddenArrays.h"
#include "Statement.h"
#include "sluice/Extract/Translate.h"
#include "sluice/Extract/Traps.h"
#include "sluice/Runtime/ABI.h"
#include "sluice/Stream/Lowering.h"
#include "sluice/Support/RuntimeFunctions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;
using namespace sluice;
using stream::NodeId;
using stream::Op;

static constexpr unsigned MaxOperations = 64, MaxSinkDistance = 256;
/// A shorter copy is of a struct, not of a grid.
static constexpr uint64_t MinCopyInBytes = 96;

bool sluice::isElement(Value *Address) {
  const Value *Object = getUnderlyingObject(Address, /*MaxLookup=*/0);
  SmallVector<const Value *, 4> Choices;
  getUnderlyingObjects(Object, Choices, nullptr, /*MaxLookup=*/0);
  for (const Value *Choice : Choices) {
    // Other functions may access such a variable unannounced.
    if (auto *Global = dyn_cast<GlobalVariable>(Choice);
        Global && !Global->getValueType()->isArrayTy())
      return false;
    // A manipulator sets a member of the stream that an insertion returns.
    if (auto *Call = dyn_cast<CallBase>(Choice))
      if (std::optional<LibraryCall> Library = matchLibraryCall(*Call);
          Library && Library->Effects->has(CallRole::Ostream))
        return false;
  }
  // The runtime reads a launch's arguments unannounced, so they cannot wait.
  if (auto *Slot = dyn_cast<AllocaInst>(Object))
    return (Slot->getAllocatedType()->isArrayTy() ||
            Slot->isArrayAllocation()) &&
           none_of(Slot->users(),
                   [](const User *U) { return runtimeCallee(*U); });
  return true;
}

/// Whether the load would read the same value just before the store.
static bool canSink(LoadInst &Load, StoreInst &Store, EffectAnalysis &Effects) {
  SmallSetVector<Instruction *, 32> Between;
  Between.insert(&Store);
  for (unsigned Index = 0; Index < Between.size(); ++Index) {
    Instruction *I = Between[Index];
    if (I == &Load)
      continue;
    // An integer could be errno, which the library sets unannounced.
    if (Between.size() > MaxSinkDistance ||
        (I != &Store && (Load.getType()->isIntegerTy() && isa<CallBase>(I)
                             ? I->mayWriteToMemory()
                             : Effects.mayWriteShared(*I))))
      return false;
    SmallVector<Instruction *, 2> Earlier;
    if (I->getPrevNode())
      Earlier.push_back(I->getPrevNode());
    else
      for (BasicBlock *From : predecessors(I->getParent()))
        Earlier.push_back(From->getTerminator());
    if (is_contained(Earlier, &Store))
      return false;
    Between.insert_range(Earlier);
  }
  return true;
}

/// Adds V, after its operands, if it is computed from elements of arrays.
static bool addExpression(Value *V, StoreInst &Store, EffectAnalysis &Effects,
                          SmallSetVector<Instruction *, 16> &Code,
                          unsigned &Budget) {
  auto *I = dyn_cast<Instruction>(V);
  if (!I || Code.contains(I) || !Budget)
    return I && Code.contains(I);
  --Budget;
  bool Reads = false;
  if (auto *Load = dyn_cast<LoadInst>(I))
    Reads = Load->isSimple() && !Load->getPointerAddressSpace() &&
            !I->getType()->isIntegerTy(1) &&
            !Effects.isPrivate(Load->getPointerOperand()) &&
            isElement(Load->getPointerOperand()) &&
            canSink(*Load, Store, Effects);
  else if (isArithmetic(*I) && !I->isIntDivRem())
    for (Value *Operand : I->operands())
      Reads |= addExpression(Operand, Store, Effects, Code, Budget);
  return Reads && Code.insert(I);
}

/// The store, after the loads and arithmetic that nothing else uses.
static SmallVector<Instruction *> findExpression(StoreInst &Store,
                                                 EffectAnalysis &Effects) {
  SmallSetVector<Instruction *, 16> Code;
  unsigned Budget = MaxOperations;
  addExpression(Store.getValueOperand(), Store, Effects, Code, Budget);
  Code.insert(&Store);
  auto IsOperand = [&](const Use &U) {
    auto *By = cast<Instruction>(U.getUser());
    return Code.contains(By) && U.get() != getLoadStorePointerOperand(By);
  };
  for (Instruction *I : to_vector(reverse(Code)))
    if (!all_of(I->uses(), IsOperand))
      Code.remove(I);
  return to_vector(Code);
}

NodeId Statement::addInput(stream::NodeBuilder &Nodes, Value &V) {
  if (std::optional<NodeId> Known = translateConstant(Nodes, V))
    return *Known;
  const size_t Index = find(Scalars, &V) - Scalars.begin();
  if (Index == Scalars.size()) {
    Kernel.Scalars.push_back({"value", *streamTypeOf(V.getType())});
    Scalars.push_back(&V);
  }
  return Nodes.make(Op::Scalar, Kernel.Scalars[Index].Ty, {}, Index);
}

bool Statement::finish() {
  stream::Renumbering Old = removeUnused(Kernel);
  return Old.Streams.size() == Addresses.size() &&
         Old.Tables.size() == Tables.size() &&
         Old.Scalars.size() == Scalars.size();
}

static std::optional<Statement> matchStore(StoreInst &Store,
                                           EffectAnalysis &Effects) {
  Type *Ty = Store.getValueOperand()->getType();
  if (!Store.isSimple() || Store.getPointerAddressSpace() ||
      !streamTypeOf(Ty) || Ty->isIntegerTy(1) ||
      !isElement(Store.getPointerOperand()))
    return std::nullopt;
  Statement S;
  S.Code = findExpression(Store, Effects);
  bool ReadsGrid = any_of(S.Code, IsaPred<LoadInst>);
  // An integer at a fixed offset is most likely a counter in a struct.
  if ((Effects.isPrivate(Store.getPointerOperand()) && !ReadsGrid) ||
      (Ty->isIntegerTy() &&
       !isa<GEPOperator>(
           Store.getPointerOperand()->stripInBoundsConstantOffsets())))
    return std::nullopt;

  stream::Kernel &K = S.Kernel;
  stream::NodeBuilder Nodes(K);
  DenseMap<Value *, NodeId> Values;
  auto ValueOf = [&](Value *V) {
    auto Found = Values.find(V);
    return Found == Values.end() ? S.addInput(Nodes, *V) : Found->second;
  };
  for (Instruction *I : S.Code) {
    Value *Address = getLoadStorePointerOperand(I);
    auto *Call = dyn_cast<CallInst>(I);
    SmallVector<NodeId, 3> Operands;
    for (Value *Operand : Call ? Call->args() : I->operands())
      if (Operand != Address)
        Operands.push_back(ValueOf(Operand));
    if (!Address) {
      Values[I] = translateArithmetic(Nodes, *I, Operands, *I->getFunction());
      continue;
    }
    stream::Type Element = *streamTypeOf(getLoadStoreType(I));
    unsigned Stream = 0;
    while (Stream < K.Streams.size() &&
           (S.Addresses[Stream] != Address || K.Streams[Stream].Ty != Element))
      ++Stream;
    if (Stream == K.Streams.size()) {
      K.Streams.push_back(
          {streamName(getUnderlyingObject(Address)->getName(), "cell"),
           Element});
      S.Addresses.push_back(Address);
    }
    Values[I] = Nodes.make(I == &Store ? Op::Store : Op::Load, Element,
                           Operands, Stream);
  }
  return S.finish() ? std::optional(std::move(S)) : std::nullopt;
}

static std::optional<Statement> matchBlock(MemIntrinsic &Block) {
  auto *Fixed = dyn_cast<ConstantInt>(Block.getLength());
  auto *Copy = dyn_cast<MemTransferInst>(&Block);
  auto *Byte = dyn_cast<ConstantInt>(Block.getArgOperand(1));
  if (Block.isVolatile() || Block.getDestAddressSpace() ||
      (Copy ? Copy->getSourceAddressSpace() != 0 : !Byte) ||
      !Block.getLength()->getType()->isIntegerTy(64) ||
      (Fixed && Fixed->getZExtValue() < MinCopyInBytes))
    return std::nullopt;
  Align Common = Block.getDestAlign().valueOrOne();
  if (Copy)
    Common = std::min(Common, Copy->getSourceAlign().valueOrOne());
  if (Fixed)
    Common = commonAlignment(Common, Fixed->getZExtValue());
  stream::Type Element = Common == 8   ? stream::Type::I64
                         : Common >= 4 ? stream::Type::I32
                                       : stream::Type::I8;
  Statement S = {{}, {Block.getRawDest()}, {}, {}, {&Block}};
  S.Kernel.Rank = 1;
  S.Kernel.Streams.push_back({"to", Element, {0, 0, bytesOf(Element)}});
  if (Copy) {
    S.Kernel.Streams.push_back({"from", Element, {0, 0, bytesOf(Element)}});
    S.Addresses.push_back(Copy->getRawSource());
  }
  stream::NodeBuilder Nodes(S.Kernel);
  Nodes.make(Op::Store, Element,
             Copy ? Nodes.make(Op::Load, Element, {}, 1)
                  : Nodes.constant(
                        Element,
                        APInt::getSplat(64, Byte->getValue()).getZExtValue()));
  return S;
}

static Value *launch(IRBuilder<> &B, const Statement &S,
                     GlobalVariable &Descriptor) {
  Value *Zero = B.getInt64(0), *One = B.getInt64(1);
  SmallVector<Value *> Words = {Zero, Zero, Zero,
                                One,  One,  S.Count ? S.Count : One};
  for (auto [Index, Address] : enumerate(S.Addresses))
    Words.append(
        {toWord(B, Address), Zero, Zero, S.Count ? S.Strides[Index] : Zero});
  for (Value *Table : S.Tables)
    Words.push_back(toWord(B, Table));
  for (Value *Scalar : S.Scalars)
    Words.push_back(toWord(B, B.CreateFreeze(Scalar)));
  BasicBlock &Entry = B.GetInsertBlock()->getParent()->getEntryBlock();
  Value *Args = IRBuilder<>(&Entry, Entry.begin())
                    .CreateAlloca(ArrayType::get(B.getInt64Ty(), Words.size()),
                                  nullptr, "sluice.args");
  for (auto [Index, Word] : enumerate(Words))
    B.CreateStore(Word,
                  B.CreateConstInBoundsGEP1_32(B.getInt64Ty(), Args, Index));
  return B.CreateIsNotNull(
      callRuntime(B, RuntimeFunction::Launch,
                  {&Descriptor, Args,
                   B.getInt32(SLUICE_LAUNCH_DEFERRED | reachOf(S.Code))}));
}

void Statement::offer(IRBuilder<> &B, Value *IsFit, BasicBlock *Original,
                      BasicBlock *After, const Options &Opts) {
  Function &F = *Original->getParent();
  const DebugLoc Where = B.getCurrentDebugLocation();
  std::string Line = std::to_string(Where ? Where.getLine() : 0);
  Kernel.Name = "statement_" + Line;
  Kernel.Location =
      (Where ? Where->getFilename() : F.getName()).str() + ":" + Line;
  inheritTarget(Kernel, F);
  GlobalVariable *Descriptor = describeKernel(
      Kernel, *describeRegion(*F.getParent(), Kernel.Location, Opts), true);

  auto *Offer = BasicBlock::Create(F.getContext(), "offer", &F, Original);
  Value *Worthwhile = emitIsPending(B);
  // A link may yet inline the statement into a function with another target.
  if (any_of(Code, [](Instruction *Part) { return isMultiplyAdd(*Part); }))
    Worthwhile = B.CreateAnd(Worthwhile, emitFusesAs(B, F));
  B.CreateCondBr(IsFit ? B.CreateAnd(Worthwhile, IsFit) : Worthwhile, Offer,
                 Original);
  B.SetInsertPoint(Offer);
  B.CreateCondBr(launch(B, *this, *Descriptor), After, Original);
}

void sluice::forwardTemporaries(Function &F, ArrayRef<Instruction *> Within) {
  SmallSetVector<AllocaInst *, 4> Slots;
  SmallPtrSet<AllocaInst *, 16> Seen;
  for (Instruction *I : Within) {
    auto *Store = dyn_cast<StoreInst>(I);
    auto *Slot =
        Store ? dyn_cast<AllocaInst>(Store->getPointerOperand()) : nullptr;
    if (Slot && Seen.insert(Slot).second &&
        Slot->getAllocatedType()->isFloatingPointTy() &&
        Slot->isStaticAlloca() && isAllocaPromotable(Slot) &&
        all_of(Slot->users(), [&](User *U) {
          return cast<Instruction>(U)->getParent() == I->getParent();
        }))
      Slots.insert(Slot);
  }
  if (Slots.empty())
    return;
  DominatorTree DT(F);
  PromoteMemToReg(Slots.getArrayRef(), DT);
}

bool sluice::offerStatement(Instruction &I, EffectAnalysis &Effects,
                            const Options &Opts) {
  std::optional<Statement> S;
  if (auto *Store = dyn_cast<StoreInst>(&I))
    S = matchStore(*Store, Effects);
  else if (isa<MemTransferInst, MemSetInst>(I) &&
           !Effects.effectOf(I).Touches.empty())
    S = matchBlock(cast<MemIntrinsic>(I));
  if (!S)
    return false;

  for (Instruction *Part : drop_end(S->Code))
    Part->moveBefore(I.getIterator());
  BasicBlock *Before = I.getParent();
  BasicBlock *Original = Before->splitBasicBlock(S->Code.front());
  BasicBlock *After = Original->splitBasicBlock(I.getNextNode());
  Before->getTerminator()->eraseFromParent();
  IRBuilder<> B(Before);
  B.SetCurrentDebugLocation(I.getDebugLoc());
  Value *IsFit = nullptr;
  if (auto *Block = dyn_cast<MemIntrinsic>(&I)) {
    Value *Size = Block->getLength(),
          *Element = B.getInt64(bytesOf(S->Kernel.Streams[0].Ty));
    S->Count = B.CreateUDiv(Size, Element);
    S->Strides.assign(S->Addresses.size(), Element);
    IsFit = B.CreateAnd(B.CreateIsNotNull(Size),
                        B.CreateIsNull(B.CreateURem(Size, Element)));
  }
  S->offer(B, IsFit, Original, After, Opts);
  return true;
}
