// A symbolic interpreter for host code. Values are polynomials over atoms, and
// memory maps addresses that are written alike to their values.

#include "SymbolicRun.h"
#include "sluice/Extract/Nest.h"
#include "sluice/Extract/Scratch.h"
#include "sluice/Support/CallEffects.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace sluice;

/// The first step may be special, and two more show how arrays trade roles.
static constexpr unsigned StepsWanted = 3;
static constexpr unsigned MaxInstructions = 400000, MaxCallDepth = 12;
static constexpr unsigned MaxLaunchesInStep = 64, MaxAttempts = 8;
static constexpr unsigned MaxHelperSize = 300, MaxCopyInBytes = 512;

namespace {
/// The control flow of a function.
struct ControlFlow {
  explicit ControlFlow(Function &F) : Before(F), After(F), Loops(Before) {}
  DominatorTree Before;
  PostDominatorTree After;
  LoopInfo Loops;
};

class SymbolicInterpreter {
public:
  SymbolicInterpreter(CallInst &Begin, const Launchers &Launches,
                      const KernelTable &Kernels,
                      const SmallPtrSetImpl<Instruction *> &Flipped,
                      unsigned Variant)
      : Begin(Begin), Launches(Launches), Kernels(Kernels), Flipped(Flipped),
        Variant(Variant) {}

  enum Status { Running, Returned, Finished, Lost };
  Status play();

  SymbolicRun Result;
  /// The branches that were guessed, in order.
  SmallVector<Instruction *> Guesses;

private:
  using Frame = DenseMap<Value *, Polynomial>;

  Status run(Instruction *From, Frame &Values, Polynomial &Returns,
             unsigned Depth);
  Status call(CallBase &Call, Frame &Values, unsigned Depth);
  Status callRuntime(CallBase &Call, RuntimeFunction Which, Frame &Values);
  void callAllocator(CallBase &Call, const CallEffects &Row, Frame &Values);
  void fitRows(CallBase &Call, Frame &Values);
  void fitNeighbours(CallBase &Call, Frame &Values);
  /// The same atom whenever the runtime is asked the same.
  Polynomial answerTo(std::vector<Polynomial> Question) {
    auto [Same, IsNew] =
        Opaque.try_emplace({Instruction::Call, std::move(Question)});
    return IsNew ? Same->second = fresh() : Same->second;
  }
  void closeStep();
  Polynomial compute(Instruction &I, Frame &Values);
  Polynomial valueOf(Value *V, Frame &Values);
  Polynomial addressOf(GEPOperator &Step, Frame &Values);
  Polynomial &cell(const Polynomial &Address);
  Polynomial load(LoadInst &Load, Frame &Values);
  /// Stores the member of Whole that Path leads to.
  void store(Value *Whole, ArrayRef<unsigned> Path, const Polynomial &Address,
             Frame &Values);
  BasicBlock *follow(Instruction &Last, Frame &Values);
  BasicBlock *guess(Instruction &Last);
  /// Whether a path from From has a launch before Join.
  bool leadsToLaunch(BasicBlock *From, BasicBlock *Join);
  Polynomial fresh() { return Polynomial::of(NextAtom++); }
  ControlFlow &flowOf(Function &F) {
    std::unique_ptr<ControlFlow> &Known = Flows[&F];
    return Known ? *Known : *(Known = std::make_unique<ControlFlow>(F));
  }

  CallInst &Begin;
  const Launchers &Launches;
  const KernelTable &Kernels;
  const SmallPtrSetImpl<Instruction *> &Flipped;
  unsigned Variant;
  DenseMap<Function *, std::unique_ptr<ControlFlow>> Flows;
  /// Many early exits share one join, and would each search all the code.
  DenseMap<std::pair<BasicBlock *, BasicBlock *>, bool> LeadsToLaunch;
  Frame Globals;
  std::map<Polynomial, Polynomial> Memory;
  std::map<std::pair<unsigned, std::vector<Polynomial>>, Polynomial> Opaque;
  /// The size of each block, and those that are free, oldest first.
  std::map<Polynomial, std::vector<Polynomial>> Sizes;
  std::vector<Polynomial> Freed;
  SymbolicStep Current;
  Atom NextAtom = stream::NumDims;
  unsigned Executed = 0;
};
} // namespace

Polynomial SymbolicInterpreter::addressOf(GEPOperator &Step, Frame &Values) {
  SmallMapVector<Value *, APInt, 4> Indices;
  APInt Fixed(64, 0);
  if (Step.getType() != Begin.getArgOperand(0)->getType() ||
      !Step.collectOffset(Begin.getDataLayout(), 64, Indices, Fixed))
    return fresh();
  Polynomial Address =
      valueOf(Step.getPointerOperand(), Values) + Fixed.getSExtValue();
  for (auto &[Index, Scale] : Indices)
    Address = Address + valueOf(Index, Values) * Scale.getSExtValue();
  return Address;
}

Polynomial SymbolicInterpreter::valueOf(Value *V, Frame &Values) {
  if (auto *Known = dyn_cast<ConstantInt>(V);
      Known && Known->getBitWidth() <= 64)
    return Known->getBitWidth() == 1 ? Known->isOne() : Known->getSExtValue();
  if (isa<ConstantPointerNull>(V))
    return 0;
  if (auto *Folded = dyn_cast<ConstantExpr>(V)) {
    if (auto *Step = dyn_cast<GEPOperator>(V))
      return addressOf(*Step, Values);
    Polynomial First = valueOf(Folded->getOperand(0), Values);
    if (Folded->getOpcode() == Instruction::Add)
      return First + valueOf(Folded->getOperand(1), Values);
    if (Folded->getOpcode() == Instruction::Sub)
      return First - valueOf(Folded->getOperand(1), Values);
    return First;
  }
  auto [Known, IsNew] = (isa<Constant>(V) ? Globals : Values).try_emplace(V);
  return IsNew ? Known->second = fresh() : Known->second;
}

Polynomial &SymbolicInterpreter::cell(const Polynomial &Address) {
  auto [Known, IsNew] = Memory.try_emplace(Address);
  return IsNew ? Known->second = fresh() : Known->second;
}

Polynomial SymbolicInterpreter::load(LoadInst &Load, Frame &Values) {
  Polynomial Address = valueOf(Load.getPointerOperand(), Values);
  // `int from = 0;` before the region tells which plane comes first.
  auto *Slot = dyn_cast<AllocaInst>(Load.getPointerOperand());
  if (Slot && Slot->getFunction() == Begin.getFunction() &&
      !Memory.count(Address) &&
      all_of(Slot->users(), IsaPred<LoadInst, StoreInst, LifetimeIntrinsic>)) {
    SmallVector<Value *> Earlier;
    for (User *U : Slot->users())
      if (auto *Store = dyn_cast<StoreInst>(U))
        if (!flowOf(*Slot->getFunction()).Before.dominates(&Begin, Store))
          Earlier.push_back(Store->getValueOperand());
    if (Earlier.size() == 1 && isa<ConstantInt>(Earlier[0]))
      Memory[Address] = valueOf(Earlier[0], Values);
  }
  return cell(Address);
}

void SymbolicInterpreter::store(Value *Whole, ArrayRef<unsigned> Path,
                                const Polynomial &Address, Frame &Values) {
  const DataLayout &DL = Begin.getDataLayout();
  Type *Ty = ExtractValueInst::getIndexedType(Whole->getType(), Path);
  if (!Ty->isAggregateType() || !Ty->isSized() || Ty->isScalableTy() ||
      DL.getTypeAllocSize(Ty) > MaxCopyInBytes) {
    Value *Member = FindInsertedValue(Whole, Path);
    Polynomial Stored = Member ? valueOf(Member, Values) : fresh();
    Memory[Address] = Stored;
    return;
  }
  auto *Struct = dyn_cast<StructType>(Ty);
  SmallVector<unsigned> Inner(Path);
  for (Inner.push_back(0); Inner.back() < (Struct ? Struct->getNumElements()
                                                  : Ty->getArrayNumElements());
       ++Inner.back()) {
    uint64_t Offset =
        Struct ? DL.getStructLayout(Struct)->getElementOffset(Inner.back())
               : Inner.back() * DL.getTypeAllocSize(Ty->getArrayElementType());
    store(Whole, Inner, Address + Offset, Values);
  }
}

Polynomial SymbolicInterpreter::compute(Instruction &I, Frame &Values) {
  if (auto *Load = dyn_cast<LoadInst>(&I))
    return load(*Load, Values);
  if (auto *Step = dyn_cast<GEPOperator>(&I))
    return addressOf(*Step, Values);
  if (isa<AllocaInst>(I) || !I.getType()->isIntOrPtrTy())
    return fresh();

  std::vector<Polynomial> Of;
  SmallVector<Constant *> Known;
  for (Value *Operand : I.operands()) {
    Of.push_back(valueOf(Operand, Values));
    if (Of.back().constant() && Operand->getType()->isIntegerTy())
      Known.push_back(ConstantInt::getSigned(Operand->getType(),
                                             *Of.back().constant(), true));
  }
  if (Known.size() == Of.size())
    if (auto *Folded = dyn_cast_or_null<ConstantInt>(
            ConstantFoldInstOperands(&I, Known, I.getDataLayout())))
      return valueOf(Folded, Values);

  switch (I.getOpcode()) {
  case Instruction::Add:
    return Of[0] + Of[1];
  case Instruction::Sub:
    return Of[0] - Of[1];
  case Instruction::Mul:
    if ((Of[0] * Of[1]).isAffine())
      return Of[0] * Of[1];
    break;
  case Instruction::SExt:
  case Instruction::ZExt:
  case Instruction::Trunc:
  case Instruction::PtrToInt:
  case Instruction::IntToPtr:
  case Instruction::Freeze:
    return Of[0];
  case Instruction::Select:
    if (Of[0].constant())
      return Of[Of[0] != 0 ? 1 : 2];
    break;
  case Instruction::SRem:
  case Instruction::URem:
  case Instruction::And: {
    // (t + 2) % 2 is t % 2, wherever t starts.
    int64_t Period = Of[1].constant().value_or(-1),
            Shift = Of[0].coefficient({});
    Period +=
        I.getOpcode() == Instruction::And && isMask_32(Period) && Period > 0;
    if (Period > 0)
      Of[0] = Of[0] - Shift + mod(Shift, Period);
    break;
  }
  default:
    break;
  }
  if (auto *Test = dyn_cast<CmpInst>(&I))
    Of.emplace_back(Test->getPredicate());
  auto [Same, IsNew] = Opaque.try_emplace({I.getOpcode(), std::move(Of)});
  return IsNew ? Same->second = fresh() : Same->second;
}

/// Rows start where their table's first entry points, and have its pitch.
void SymbolicInterpreter::fitRows(CallBase &Call, Frame &Values) {
  if (valueOf(Call.getArgOperand(3), Values) == 0)
    return;
  Polynomial Table = valueOf(Call.getArgOperand(0), Values),
             Rows = valueOf(Call.getArgOperand(2), Values), Start = cell(Table);
  Memory[Rows] = cell(Start);
  for (unsigned Word = 1; Word <= stream::NumDims; ++Word) {
    Polynomial Stride = cell(Table + sizeof(int64_t) * Word);
    Memory[Rows + sizeof(int64_t) * Word] =
        Stride == 0 ? 0 : answerTo({Start, Stride});
  }
}

void SymbolicInterpreter::fitNeighbours(CallBase &Call, Frame &Values) {
  auto Argument = [&](unsigned Index) {
    return valueOf(Call.getArgOperand(Index), Values);
  };
  for (int64_t Word = 0; Word <= 2 * Argument(4).constant().value_or(0); ++Word)
    Memory[Argument(5) + sizeof(int64_t) * Word] =
        answerTo({Argument(0), Argument(2), Argument(3), Word});
}

void SymbolicInterpreter::closeStep() {
  if (!Current.empty())
    Result.Steps.push_back(std::exchange(Current, {}));
}

SymbolicInterpreter::Status
SymbolicInterpreter::callRuntime(CallBase &Call, RuntimeFunction Which,
                                 Frame &Values) {
  switch (Which) {
  case RuntimeFunction::Step:
    // What comes before the time loop is no step of it.
    if (!std::exchange(Result.Repeats, true))
      Current.clear();
    closeStep();
    return Result.Steps.size() == StepsWanted ? Finished : Running;
  case RuntimeFunction::RegionEnd:
    if (Call.getArgOperand(0) != Begin.getArgOperand(0))
      return Running;
    if (!Result.Repeats || Result.Steps.empty())
      closeStep();
    return Finished;
  case RuntimeFunction::RowsMatch:
    fitRows(Call, Values);
    return Running;
  case RuntimeFunction::NeighboursMatch:
    fitNeighbours(Call, Values);
    return Running;
  case RuntimeFunction::Launch:
    break;
  default:
    return Running;
  }
  const stream::Kernel *K = Kernels.lookup(Call.getArgOperand(0));
  if (!K || Current.size() == MaxLaunchesInStep)
    return Lost;
  Polynomial Args = valueOf(Call.getArgOperand(1), Values);
  SymbolicLaunch &Launch = Current.emplace_back();
  Launch.Descriptor = cast<GlobalVariable>(Call.getArgOperand(0));
  for (unsigned Stream = 0; Stream < K->Streams.size(); ++Stream)
    for (auto [Index, Word] : enumerate(Launch.Views.emplace_back()))
      Word = cell(Args + sizeof(int64_t) *
                             (stream::ArgumentLayout::base(Stream) + Index));
  for (unsigned I = 0; I < K->Accumulators.size(); ++I)
    cell(Args + sizeof(int64_t) *
                    (stream::ArgumentLayout(*K).Accumulators + I)) = fresh();
  Values[&Call] = 1;
  return Running;
}

/// As the runtime does, it gives a block that was freed to the next request for
/// its size.
void SymbolicInterpreter::callAllocator(CallBase &Call, const CallEffects &Row,
                                        Frame &Values) {
  if (Row.Kind == CallKind::Frees) {
    if (Polynomial Block = valueOf(Call.getArgOperand(0), Values);
        Sizes.count(Block))
      Freed.push_back(Block);
    return;
  }
  std::vector<Polynomial> Size;
  for (auto [Index, Passed] : enumerate(Call.args()))
    if (Row.roleOf(Index) == CallRole::Count)
      Size.push_back(valueOf(Passed, Values));
  auto Old =
      find_if(Freed, [&](const Polynomial &P) { return Sizes[P] == Size; });
  Polynomial Block = Old == Freed.end() ? fresh() : *Old;
  if (Old != Freed.end())
    Freed.erase(Old);
  Sizes[Block] = Size;
  if (Row.Result == CallRole::Pointer) {
    Values[&Call] = Block;
  } else {
    Memory[valueOf(Call.getArgOperand(0), Values)] = Block;
    Values[&Call] = 0;
  }
}

SymbolicInterpreter::Status
SymbolicInterpreter::call(CallBase &Call, Frame &Values, unsigned Depth) {
  Values.erase(&Call);
  if (std::optional<RuntimeFunction> Which = runtimeCallee(Call))
    return callRuntime(Call, *Which, Values);
  if (auto *Copy = dyn_cast<MemTransferInst>(&Call)) {
    uint64_t Bytes = valueOf(Copy->getLength(), Values).constant().value_or(0);
    for (uint64_t Offset = 0; Offset < Bytes && Bytes <= MaxCopyInBytes;
         Offset += 4) {
      Polynomial Word = cell(valueOf(Copy->getRawSource(), Values) + Offset);
      cell(valueOf(Copy->getRawDest(), Values) + Offset) = Word;
    }
    return Running;
  }
  if (std::optional<LibraryCall> Library = matchLibraryCall(Call);
      Library && (Library->Effects->allocates() ||
                  Library->Effects->Kind == CallKind::Frees))
    callAllocator(Call, *Library->Effects, Values);
  Function *Callee = Call.getCalledFunction();
  if ((Callee && Callee->isIntrinsic() && Call.doesNotAccessMemory()) ||
      asksForScratch(Call)) {
    Polynomial Pure = compute(Call, Values);
    Values[&Call] = Pure;
  }
  if (!Callee || Callee->isDeclaration() || Depth == MaxCallDepth ||
      (!Launches.contains(Call) &&
       Callee->getInstructionCount() > MaxHelperSize))
    return Running;
  Frame Inner;
  for (Argument &Parameter : Callee->args())
    Inner[&Parameter] =
        valueOf(Call.getArgOperand(Parameter.getArgNo()), Values);
  Polynomial Returns;
  Status Outcome =
      run(&Callee->getEntryBlock().front(), Inner, Returns, Depth + 1);
  Values[&Call] = Returns;
  return Outcome == Returned ? Running : Outcome;
}

bool SymbolicInterpreter::leadsToLaunch(BasicBlock *From, BasicBlock *Join) {
  // Each block that is reached, and the one before it.
  SmallMapVector<BasicBlock *, BasicBlock *, 16> Reached;
  Reached.insert({From, nullptr});
  for (unsigned I = 0; I < Reached.size(); ++I) {
    BasicBlock *BB = Reached.begin()[I].first;
    auto Known = LeadsToLaunch.find({BB, Join});
    bool IsKnown = Known != LeadsToLaunch.end();
    if (BB == Join || (IsKnown && !Known->second))
      continue;
    if (IsKnown || Launches.contains(*BB)) {
      for (; BB; BB = Reached.lookup(BB))
        LeadsToLaunch[{BB, Join}] = true;
      return true;
    }
    for (BasicBlock *Next : successors(BB))
      Reached.insert({Next, BB});
  }
  for (BasicBlock *BB : make_first_range(Reached))
    LeadsToLaunch[{BB, Join}] = false;
  return false;
}

BasicBlock *SymbolicInterpreter::guess(Instruction &Last) {
  DomTreeNode *Node = flowOf(*Last.getFunction()).After[Last.getParent()];
  BasicBlock *Join =
      Node && Node->getIDom() ? Node->getIDom()->getBlock() : nullptr;
  unsigned Count = Last.getNumSuccessors(), Choice = 0;
  while (Choice < Count && !leadsToLaunch(Last.getSuccessor(Choice), Join))
    ++Choice;
  // A test of a container's size throws, but hardly ever.
  if (Choice == Count &&
      isa<UnreachableInst>(Last.getSuccessor(0)->getTerminator()))
    Choice = 1;
  Guesses.push_back(&Last);
  return Last.getSuccessor((Choice + Flipped.contains(&Last)) % Count);
}

BasicBlock *SymbolicInterpreter::follow(Instruction &Last, Frame &Values) {
  if (MDNode *Number = Last.getMetadata(VariantMetadata)) {
    std::optional<int64_t> Holds =
        valueOf(cast<BranchInst>(Last).getCondition(), Values).constant();
    Result.HasOtherVariants |= !Holds;
    return Last.getSuccessor(
        !Holds.value_or(mdconst::extract<ConstantInt>(Number->getOperand(0))
                            ->equalsInt(Variant)));
  }
  if (Last.getNumSuccessors() == 1 || isa<InvokeInst>(Last) ||
      Last.hasMetadata(GuardMetadata))
    return Last.getSuccessor(0);
  if (!isa<BranchInst, SwitchInst>(Last))
    return nullptr;
  auto *Switch = dyn_cast<SwitchInst>(&Last);
  Value *Condition =
      Switch ? Switch->getCondition() : cast<BranchInst>(Last).getCondition();
  std::optional<int64_t> Known = valueOf(Condition, Values).constant();
  if (!Known)
    return guess(Last);
  if (!Switch)
    return Last.getSuccessor(!*Known);
  return Switch
      ->findCaseValue(cast<ConstantInt>(
          ConstantInt::getSigned(Condition->getType(), *Known, true)))
      ->getCaseSuccessor();
}

SymbolicInterpreter::Status SymbolicInterpreter::run(Instruction *I,
                                                     Frame &Values,
                                                     Polynomial &Returns,
                                                     unsigned Depth) {
  while (++Executed < MaxInstructions) {
    if (auto *Call = dyn_cast<CallBase>(I)) {
      if (Status Outcome = call(*Call, Values, Depth); Outcome != Running)
        return Outcome;
    } else if (auto *Store = dyn_cast<StoreInst>(I)) {
      store(Store->getValueOperand(), {},
            valueOf(Store->getPointerOperand(), Values), Values);
    } else if (!I->isTerminator() && !isa<PHINode>(I)) {
      Polynomial Computed = compute(*I, Values);
      Values[I] = Computed;
    }
    if (!I->isTerminator()) {
      I = I->getNextNode();
      continue;
    }
    if (auto *Return = dyn_cast<ReturnInst>(I)) {
      Returns = Return->getReturnValue()
                    ? valueOf(Return->getReturnValue(), Values)
                    : 0;
      return Returned;
    }

    BasicBlock *From = I->getParent(), *Next = follow(*I, Values);
    if (!Next)
      return Finished;
    // A loop without launches is skipped, by the way that its test leaves it.
    Loop *L = flowOf(*From->getParent()).Loops.getLoopFor(Next);
    if (L && !L->contains(From) && none_of(L->blocks(), [&](BasicBlock *BB) {
          return Launches.contains(*BB);
        })) {
      SmallVector<Loop::Edge> Exits;
      L->getExitEdges(Exits);
      auto *Normal =
          find_if(Exits, [](Loop::Edge E) { return !E.second->isEHPad(); });
      if (Normal == Exits.end())
        return Lost;
      std::tie(From, Next) = *Normal;
    }
    SmallVector<Polynomial, 4> Incoming;
    for (PHINode &Phi : Next->phis())
      Incoming.push_back(valueOf(Phi.getIncomingValueForBlock(From), Values));
    for (auto [Phi, Value] : zip(Next->phis(), Incoming))
      Values[&Phi] = Value;
    I = &Next->front();
  }
  return Lost;
}

SymbolicInterpreter::Status SymbolicInterpreter::play() {
  Frame Values;
  Polynomial Returns;
  return run(Begin.getNextNode(), Values, Returns, 0);
}

SymbolicRun sluice::runSymbolically(CallInst &Begin, const Launchers &Launches,
                                    const KernelTable &Kernels,
                                    unsigned Variant) {
  SmallPtrSet<Instruction *, 8> Flipped;
  SymbolicRun Best;
  for (unsigned Attempt = 0; Attempt < MaxAttempts; ++Attempt) {
    SymbolicInterpreter Run(Begin, Launches, Kernels, Flipped, Variant);
    SymbolicInterpreter::Status Outcome = Run.play();
    if (Outcome == SymbolicInterpreter::Lost)
      break;
    if (Run.Result.Steps.size() > Best.Steps.size())
      Best = std::move(Run.Result);
    if (Best.Steps.size() == StepsWanted ||
        (!Best.Repeats && !Best.Steps.empty()))
      break;
    // It left the region early, so take back the last guess.
    auto Guesses = reverse(Run.Guesses);
    if (none_of(Guesses, [&](Instruction *Branch) {
          return Flipped.insert(Branch).second;
        }))
      break;
  }
  return Best;
}
