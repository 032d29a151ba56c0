// Runs the program on sets of addresses until nothing grows. It starts from
// each function that leads to a region and that unknown code can call. Each
// call has its own frame, so that the many uses of std::swap or std::vector
// stay apart. Integers are followed like pointers, since a launch's arguments
// are integers, and since a program may copy a pointer byte by byte.

#include "PointsTo.h"
#include "AbstractMemory.h"
#include "Descriptors.h"
#include "Harmless.h"
#include "sluice/Runtime/Lending.h"
#include "sluice/Support/CallEffects.h"
#include "sluice/Support/Definitions.h"
#include "sluice/Support/RuntimeFunctions.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;
using namespace sluice;

static constexpr uint64_t MaxSteps = 5000000;
static constexpr unsigned MaxCallDepth = 32;
static constexpr Pointee Unknown, Zero = {Pointee::Zero};
static constexpr int64_t WordInBytes = sizeof(int64_t);

namespace {
/// One function, as reached through one chain of calls.
struct Frame {
  Frame(Function &Code, Frame *Caller) : Code(Code), Caller(Caller) {}

  Function &Code;
  Frame *Caller;
  DenseMap<const Value *, Pointees> Values;
  DenseMap<const CallBase *, Frame *> Callees;
  Pointees Result;
};

class Solver {
public:
  Solver(Module &M, const SmallPtrSetImpl<CallBase *> &UnknownCalls,
         Hiding Which);
  /// Adds a call of F by unknown code.
  void addRoot(Function &F);
  /// Returns false if it gave up.
  bool solve();
  DenseMap<Instruction *, uint32_t> collectReach();

private:
  void run(Frame &In);
  void step(Instruction &I, Frame &In);
  Pointees valueOf(const Value *V, Frame &In);
  Pointees compute(const User &Operation, Frame &In);
  /// IsOfElements says that the operands are pointers into one array.
  Pointees computeSum(const User &Operation, Frame &In, bool IsOfElements);
  /// The value decides what the program does, which can copy it bit by bit.
  void noteTest(const Value *Tested, Frame &In);
  Pointees addressOf(const GEPOperator &Step, Frame &In);
  Pointee objectOf(const GlobalVariable &Global);
  /// The object that I makes in this frame.
  Pointee objectOf(const Instruction &I, Frame &In,
                   AbstractMemory::Storage Kind);
  Pointees call(CallBase &Call, Frame &In);
  Pointees allocate(CallBase &Call, const CallEffects &Row, Frame &In);
  void callRuntime(CallBase &Call, Frame &In);
  void callUnknown(CallBase &Call, Frame &In);
  Frame *frameOf(CallBase &Call, Frame &In);
  const stream::Kernel *kernelLaunchedBy(const CallBase &Launch);
  std::optional<uint32_t> reachOf(Instruction &I, Frame &In);
  bool isOnlyUsedUnderMain(const Constant &Address) const;
  int64_t sizeOf(Type *Ty) const {
    TypeSize Size = DL.getTypeStoreSize(Ty);
    return Size.isScalable() ? AbstractMemory::Whole : Size.getFixedValue();
  }

  const DataLayout &DL;
  const SmallPtrSetImpl<CallBase *> &UnknownCalls;
  Hiding Which;
  /// What unknown code can lead to, other than through main.
  SetVector<const Function *> Reachable;
  AbstractMemory Memory;
  std::deque<Frame> Frames;
  MapVector<Function *, Frame *> Roots;
  DenseMap<const GlobalVariable *, unsigned> Globals;
  DenseMap<std::pair<const Instruction *, Frame *>, unsigned> Made;
  std::map<const Value *, std::optional<stream::Kernel>> Kernels;
  uint64_t NumSteps = 0;
  bool HasGrown = false, HasGivenUp = false;
  /// Whether the sets have once stopped growing. Before that, what a set lacks
  /// says little.
  bool HasSettled = false;
};
} // namespace

static bool isEntryPoint(const Function &F) {
  return !F.hasLocalLinkage() || F.hasAddressTaken();
}

Function *sluice::findMain(Module &M) {
  Function *Main = M.getFunction("main");
  return Main && !Main->isDeclaration() && Main->hasExternalLinkage() &&
                 Main->use_empty()
             ? Main
             : nullptr;
}

Solver::Solver(Module &M, const SmallPtrSetImpl<CallBase *> &UnknownCalls,
               Hiding Which)
    : DL(M.getDataLayout()), UnknownCalls(UnknownCalls), Which(Which) {
  if (Which != Hiding::StaticVariables)
    return;
  const Function *Main = findMain(M);
  for (const Function &F : M.getFunctionDefs())
    if (isEntryPoint(F) && &F != Main)
      Reachable.insert(&F);
  for (unsigned I = 0; I < Reachable.size(); ++I)
    for (const Instruction &Each : instructions(*Reachable[I]))
      if (auto *Call = dyn_cast<CallBase>(&Each);
          Call && Call->getCalledFunction())
        Reachable.insert(Call->getCalledFunction());
}

void Solver::addRoot(Function &F) {
  auto [Root, IsNew] = Roots.try_emplace(&F);
  if (!IsNew)
    return;
  Root->second = &Frames.emplace_back(F, nullptr);
  for (Argument &Parameter : F.args())
    Root->second->Values[&Parameter] = {Unknown};
}

bool Solver::isOnlyUsedUnderMain(const Constant &Address) const {
  return all_of(Address.users(), [&](const User *By) {
    if (auto *I = dyn_cast<Instruction>(By))
      return !Reachable.contains(I->getFunction());
    return !isa<GlobalValue>(By) && isOnlyUsedUnderMain(*cast<Constant>(By));
  });
}

Pointee Solver::objectOf(const GlobalVariable &Global) {
  auto [Known, IsNew] = Globals.try_emplace(&Global, Pointee::Unknown);
  if (!IsNew || Global.isThreadLocal())
    return {Known->second, 0};
  if (Global.isConstant() && Global.hasDefinitiveInitializer()) {
    Known->second = Memory.addObject(AbstractMemory::ReadOnly);
  } else if (Which == Hiding::StaticVariables && Global.hasLocalLinkage() &&
             Global.hasDefinitiveInitializer() && !Global.hasSection() &&
             isOnlyUsedUnderMain(Global)) {
    Known->second = Memory.addObject(AbstractMemory::Lasting);
    // What it starts by pointing to has a user that is no instruction.
    Memory.store(Pointee{Known->second}, AbstractMemory::Whole,
                 Global.getInitializer()->isNullValue() ? Zero : Unknown);
  }
  return {Known->second, 0};
}

Pointee Solver::objectOf(const Instruction &I, Frame &In,
                         AbstractMemory::Storage Kind) {
  auto [Known, IsNew] = Made.try_emplace({&I, &In});
  if (IsNew)
    Known->second = Memory.addObject(Kind);
  return {Known->second, 0};
}

Pointees Solver::valueOf(const Value *V, Frame &In) {
  if (isa<Instruction, Argument>(V))
    return In.Values.lookup(V);
  if (auto *Global = dyn_cast<GlobalVariable>(V))
    return {objectOf(*Global)};
  if (isa<ConstantExpr, ConstantAggregate>(V))
    return compute(*cast<User>(V), In);
  if (isa<UndefValue>(V) ||
      (isa<ConstantData>(V) && V->getType()->isPtrOrPtrVectorTy()))
    return {};
  return {Unknown};
}

Pointees Solver::addressOf(const GEPOperator &Step, Frame &In) {
  Pointees Result = valueOf(Step.getPointerOperand(), In);
  APInt Offset(DL.getIndexTypeSizeInBits(Step.getType()), 0);
  bool IsFixed = Step.accumulateConstantOffset(DL, Offset);
  for (Pointee &P : Result)
    if (!IsFixed || P.OffsetInBytes == Pointee::Anywhere ||
        AddOverflow(P.OffsetInBytes, Offset.getSExtValue(), P.OffsetInBytes))
      P.OffsetInBytes = Pointee::Anywhere;
  // A number that is added to null may be any address.
  if (isa<ConstantData>(Step.getPointerOperand()))
    merge(Result, Unknown);
  for (const Value *Index : Step.indices())
    Memory.escape(valueOf(Index, In));
  return Result;
}

Pointees Solver::computeSum(const User &Operation, Frame &In,
                            bool IsOfElements) {
  using namespace PatternMatch;
  const Value *First = nullptr, *Second = nullptr;
  // The optimiser writes end - begin - 1 as end + ~begin.
  bool Subtracts =
      match(&Operation, m_Sub(m_Value(First), m_Value(Second))) ||
      match(&Operation, m_c_Add(m_Value(First), m_Not(m_Value(Second))));
  Pointees Left = valueOf(Subtracts ? First : Operation.getOperand(0), In),
           Right = valueOf(Subtracts ? Second : Operation.getOperand(1), In),
           Result;
  auto IsObject = [](Pointee P) { return P.isObject(); };
  auto HasEscaped = [&](Pointee P) { return Memory.hasEscaped(P); };
  auto Keep = [&](ArrayRef<Pointee> Operand) {
    for (Pointee P : make_filter_range(Operand, IsObject))
      merge(Result, Pointee{P.Object});
  };
  // A null pointer is in no set.
  for (Pointees *Operand : {&Left, &Right})
    if (HasSettled && Operand->empty())
      Operand->push_back(Unknown);
  bool LeftMayBePlain = !all_of(Left, IsObject),
       RightMayBePlain = !all_of(Right, IsObject);
  if (LeftMayBePlain && RightMayBePlain)
    Result = {Unknown};
  if (!Subtracts) {
    Keep(Left);
    Keep(Right);
    return Result;
  }
  if (RightMayBePlain)
    Keep(Left);
  if (none_of(Right, IsObject))
    return Result;
  // A distance within a hidden object, such as a vector's size, does not give
  // it away. Any other may be the distance from null.
  merge(Result, Unknown);
  if (!IsOfElements || any_of(Left, HasEscaped) || any_of(Right, HasEscaped) ||
      (HasSettled &&
       !std::is_permutation(
           Left.begin(), Left.end(), Right.begin(), Right.end(),
           [](Pointee A, Pointee B) { return A.Object == B.Object; }))) {
    Keep(Left);
    Keep(Right);
  }
  return Result;
}

void Solver::noteTest(const Value *Tested, Frame &In) {
  if (!Tested->getType()->isPtrOrPtrVectorTy())
    Memory.escape(valueOf(Tested, In));
}

/// Whether it asks only how an address is aligned, or whether two lie within a
/// fixed distance. Neither tells where a page is.
static bool tellsLittle(const User &Test) {
  using namespace PatternMatch;
  auto *Compare = dyn_cast<ICmpInst>(&Test);
  if (!Compare || !Test.getOperand(0)->getType()->isIntegerTy(64))
    return false;
  auto Address = m_PtrToInt(m_Value());
  auto Small = m_CheckedInt([](const APInt &N) { return N.ule(4096); });
  const Value *Tested = Test.getOperand(0);
  if (match(Tested, m_Sub(Address, Address)))
    return isa<ConstantInt>(Test.getOperand(1));
  return match(Test.getOperand(1), Small) &&
         (match(Tested, m_And(Address, Small)) ||
          match(Tested, m_URem(Address, Small)) ||
          (Compare->isUnsigned() && isa<AddOperator, SubOperator>(Tested)));
}

/// The difference in bytes, if this is how the language subtracts pointers.
/// That is undefined if only one of them is null.
static const User *matchPointerDifference(const User &Operation,
                                          const DataLayout &DL) {
  using namespace PatternMatch;
  auto Bytes = m_Sub(m_Value(), m_Value());
  if (!match(&Operation, m_Exact(m_CombineOr(m_Shr(Bytes, m_ConstantInt()),
                                             m_IDiv(Bytes, m_ConstantInt())))))
    return nullptr;
  // The optimiser may itself have found a division of numbers to be exact.
  auto *Difference = cast<User>(Operation.getOperand(0));
  return computeKnownBits(Difference, DL).countMinTrailingZeros() ? nullptr
                                                                  : Difference;
}

Pointees Solver::compute(const User &Operation, Frame &In) {
  if (const User *Difference = matchPointerDifference(Operation, DL))
    return computeSum(*Difference, In, /*IsOfElements=*/true);
  Pointees Result;
  auto Take = [&](auto &&Operands) {
    for (const Value *Operand : Operands)
      merge(Result, valueOf(Operand, In));
    return Result;
  };
  if (isa<ConstantAggregate>(Operation))
    return Take(Operation.operands());
  switch (Operator::getOpcode(&Operation)) {
  case Instruction::GetElementPtr:
    return addressOf(cast<GEPOperator>(Operation), In);
  case Instruction::Add:
  case Instruction::Sub:
    return computeSum(Operation, In, /*IsOfElements=*/false);
  case Instruction::ICmp:
  case Instruction::FCmp:
    if (!tellsLittle(Operation))
      for (const Value *Operand : Operation.operands())
        noteTest(Operand, In);
    return {Unknown};
  case Instruction::Select:
    noteTest(Operation.getOperand(0), In);
    return Take(drop_begin(Operation.operands()));
  case Instruction::ExtractElement:
  case Instruction::InsertElement:
    return Take(drop_end(Operation.operands()));
  case Instruction::PHI:
  case Instruction::PtrToInt:
  case Instruction::BitCast:
  case Instruction::Freeze:
  case Instruction::ShuffleVector:
  case Instruction::ExtractValue:
  case Instruction::InsertValue:
    return Take(Operation.operands());
  default:
    for (Pointee P : Pointees(Take(Operation.operands())))
      merge(Result, Pointee{P.Object});
    merge(Result, Unknown);
    return Result;
  }
}

const stream::Kernel *Solver::kernelLaunchedBy(const CallBase &Launch) {
  auto [Known, IsNew] = Kernels.try_emplace(Launch.getArgOperand(0));
  if (IsNew)
    Known->second = kernelOf(Known->first);
  return Known->second ? &*Known->second : nullptr;
}

static Pointees wordAt(Pointees Buffer, unsigned Word) {
  for (Pointee &P : Buffer)
    if (P.OffsetInBytes != Pointee::Anywhere)
      P.OffsetInBytes += Word * WordInBytes;
  return Buffer;
}

/// The runtime keeps no address to itself. What a kernel does to memory, its
/// original does too.
void Solver::callRuntime(CallBase &Call, Frame &In) {
  const stream::Kernel *K = runtimeCallee(Call) == RuntimeFunction::Launch
                                ? kernelLaunchedBy(Call)
                                : nullptr;
  if (K) {
    Memory.store(wordAt(valueOf(Call.getArgOperand(1), In),
                        stream::ArgumentLayout(*K).Accumulators),
                 K->Accumulators.size() * WordInBytes, Unknown);
    return;
  }
  for (Value *Passed : Call.args())
    if (Passed->getType()->isPointerTy())
      Memory.store(valueOf(Passed, In), AbstractMemory::Whole, Unknown);
}

Pointees Solver::allocate(CallBase &Call, const CallEffects &Row, Frame &In) {
  Pointee Block = objectOf(Call, In, AbstractMemory::Lasting);
  if (Row.Kind == CallKind::AllocatesZeros)
    Memory.store(Block, AbstractMemory::Whole, Zero);
  if (Row.Result == CallRole::Pointer)
    return {Block};
  Memory.store(valueOf(Call.getArgOperand(0), In), WordInBytes, Block);
  return {Unknown};
}

void Solver::callUnknown(CallBase &Call, Frame &In) {
  std::optional<LibraryCall> Library = matchLibraryCall(Call);
  bool IsDescribed = Library && Library->IsCertain &&
                     Library->Effects->Kind != CallKind::Sorts;
  Function *Callee = Call.getCalledFunction();
  bool IsDefined = Callee && !Callee->isDeclarationForLinker();
  // Launches may wait while a function of this module lends a pointer on.
  bool RunsAlone =
      !UnknownCalls.contains(&Call) && (!IsDefined || isHarmless(*Callee));
  for (Use &Passed : Call.data_ops()) {
    unsigned Index = Passed.getOperandNo();
    Pointees Value = valueOf(Passed, In);
    bool IsBorrowed =
        Passed->getType()->isPointerTy() && RunsAlone &&
        (Call.doesNotCapture(Index) ||
         (IsDescribed && Index < Library->Effects->Parameters.size() &&
          is_contained({CallRole::Read, CallRole::String, CallRole::Written},
                       Library->Effects->roleOf(Index))));
    if (IsBorrowed) {
      Memory.escape(Memory.load(Value, AbstractMemory::Whole));
      Memory.store(Value, AbstractMemory::Whole, Unknown);
    } else {
      Memory.escape(Value);
    }
  }
  if (IsDefined)
    addRoot(*Callee);
}

Frame *Solver::frameOf(CallBase &Call, Frame &In) {
  auto [Known, IsNew] = In.Callees.try_emplace(&Call);
  Function *Callee = Call.getCalledFunction();
  if (!IsNew || !Callee || Callee->isDeclaration() || Callee->isVarArg() ||
      mayBeReplaced(*Callee) || isHarmless(*Callee) ||
      Callee->hasFnAttribute(Attribute::Naked))
    return Known->second;
  unsigned Depth = 0;
  for (Frame *Each = &In; Each; Each = Each->Caller)
    if (&Each->Code == Callee || ++Depth == MaxCallDepth)
      return nullptr;
  return Known->second = &Frames.emplace_back(*Callee, &In);
}

Pointees Solver::call(CallBase &Call, Frame &In) {
  // After a longjmp to here, launches that were set aside would be missed.
  HasGivenUp |= Call.hasFnAttr(Attribute::ReturnsTwice) ||
                Call.getIntrinsicID() == Intrinsic::eh_sjlj_setjmp;
  if (auto *Block = dyn_cast<MemIntrinsic>(&Call)) {
    auto *Length = dyn_cast<ConstantInt>(Block->getLength());
    int64_t Size = Length ? Length->getSExtValue() : AbstractMemory::Whole;
    Pointees To = valueOf(Block->getRawDest(), In),
             Second = valueOf(Block->getArgOperand(1), In);
    auto *Byte = dyn_cast<Constant>(Block->getArgOperand(1));
    if (isa<MemTransferInst>(Block))
      Memory.copy(To, Second, Size);
    else
      Memory.store(To, Size,
                   Byte && Byte->isNullValue() ? Pointees{Zero} : Second);
    return {};
  }
  if (isa<LifetimeIntrinsic, AssumeInst>(Call) ||
      Call.getIntrinsicID() == Intrinsic::fake_use)
    return {};
  if (isa<IntrinsicInst>(Call) && Call.doesNotAccessMemory())
    return compute(Call, In);
  if (runtimeCallee(Call)) {
    callRuntime(Call, In);
    return {Unknown};
  }
  // The runtime checks that these are the system's.
  if (std::optional<LibraryCall> Library = matchLibraryCall(Call)) {
    if (Library->Effects->allocates())
      return allocate(Call, *Library->Effects, In);
    if (Library->Effects->Kind == CallKind::Frees)
      return {};
  }
  Frame *Inner = frameOf(Call, In);
  if (!Inner) {
    callUnknown(Call, In);
    return {Unknown};
  }
  for (Argument &Parameter : Inner->Code.args()) {
    Pointees Passed = valueOf(Call.getArgOperand(Parameter.getArgNo()), In);
    // The copy is taken for the original.
    if (Parameter.hasByValAttr())
      Memory.markLocal(Passed);
    HasGrown |= merge(Inner->Values[&Parameter], Passed);
  }
  run(*Inner);
  return Inner->Result;
}

void Solver::step(Instruction &I, Frame &In) {
  Pointees Result;
  if (auto *Call = dyn_cast<CallBase>(&I)) {
    Result = call(*Call, In);
  } else if (isa<AllocaInst>(I)) {
    Result = {objectOf(I, In, AbstractMemory::Local)};
  } else if (auto *Load = dyn_cast<LoadInst>(&I)) {
    for (Pointee P : Memory.load(valueOf(Load->getPointerOperand(), In),
                                 sizeOf(I.getType())))
      if (P.Object != Pointee::Zero || !I.getType()->isPtrOrPtrVectorTy())
        merge(Result, P.isObject() ? P : Unknown);
  } else if (auto *Store = dyn_cast<StoreInst>(&I)) {
    Value *Stored = Store->getValueOperand();
    Memory.store(valueOf(Store->getPointerOperand(), In),
                 sizeOf(Stored->getType()),
                 isa<ConstantPointerNull>(Stored) ? Pointees{Zero}
                                                  : valueOf(Stored, In));
  } else if (auto *Return = dyn_cast<ReturnInst>(&I)) {
    if (Return->getReturnValue())
      HasGrown |= merge(In.Result, valueOf(Return->getReturnValue(), In));
  } else if (I.mayReadOrWriteMemory()) {
    for (Value *Operand : I.operands())
      Memory.escape(valueOf(Operand, In));
    Result = {Unknown};
  } else if (isa<BranchInst, SwitchInst>(I)) {
    noteTest(I.getOperand(0), In);
  } else if (!I.isTerminator()) {
    Result = compute(I, In);
  }
  NumSteps += 1 + Result.size() * Result.size() / 4;
  if (!I.getType()->isVoidTy())
    HasGrown |= merge(In.Values[&I], Result);
}

void Solver::run(Frame &In) {
  for (Instruction &I : instructions(In.Code)) {
    HasGivenUp |= NumSteps + Memory.numSteps() > MaxSteps;
    if (HasGivenUp)
      return;
    step(I, In);
  }
}

bool Solver::solve() {
  do {
    HasGrown = false;
    for (unsigned I = 0; I < Roots.size(); ++I) {
      Frame &Root = *Roots.begin()[I].second;
      run(Root);
      Memory.escape(Root.Result);
    }
    HasGrown |= Memory.settle();
  } while ((HasGrown || !std::exchange(HasSettled, true)) && !HasGivenUp);
  return !HasGivenUp;
}

std::optional<uint32_t> Solver::reachOf(Instruction &I, Frame &In) {
  Pointees Reached;
  uint32_t Sources = 0;
  if (Value *Address = getLoadStorePointerOperand(&I)) {
    Reached = valueOf(Address, In);
  } else if (auto *Block = dyn_cast<MemIntrinsic>(&I)) {
    Reached = valueOf(Block->getRawDest(), In);
    if (auto *Copy = dyn_cast<MemTransferInst>(Block))
      merge(Reached, valueOf(Copy->getRawSource(), In));
  } else if (runtimeCallee(I) == RuntimeFunction::Launch) {
    const stream::Kernel *K = kernelLaunchedBy(cast<CallBase>(I));
    if (!K)
      return 0;
    Pointees Args = valueOf(I.getOperand(1), In);
    const unsigned NumStreams = K->Streams.size();
    for (unsigned Source = 0; Source < NumStreams + K->Tables.size();
         ++Source) {
      const unsigned Word =
          Source < NumStreams
              ? stream::ArgumentLayout::base(Source)
              : stream::ArgumentLayout(*K).Tables + (Source - NumStreams);
      Pointees Base = Memory.load(wordAt(Args, Word), WordInBytes);
      if (Source < SLUICE_MAX_HIDDEN_SOURCES &&
          Memory.reachOf(Base) == SLUICE_LAUNCH_HIDDEN)
        Sources |= uint32_t(SLUICE_LAUNCH_HIDDEN_SOURCE) << Source;
      merge(Reached, Base);
    }
  } else if (isa<CallBase>(I) && Made.count({&I, &In})) {
    Reached = {objectOf(I, In, AbstractMemory::Lasting)};
  } else {
    return std::nullopt;
  }
  return Memory.reachOf(Reached) | Sources;
}

DenseMap<Instruction *, uint32_t> Solver::collectReach() {
  DenseMap<Instruction *, uint32_t> Result;
  for (Frame &In : Frames)
    for (Instruction &I : instructions(In.Code))
      if (std::optional<uint32_t> Flags = reachOf(I, In)) {
        if (Which != Hiding::LocalVariables &&
            *Flags & SLUICE_LAUNCH_LOCAL_ARRAYS)
          *Flags &= ~(SLUICE_LAUNCH_HIDDEN | SLUICE_LAUNCH_LOCAL_ARRAYS);
        uint32_t &All = Result.try_emplace(&I, *Flags).first->second;
        const uint32_t Local = (All | *Flags) & SLUICE_LAUNCH_LOCAL_ARRAYS;
        All &= *Flags;
        All |= All & SLUICE_LAUNCH_HIDDEN ? Local : 0;
      }
  return Result;
}

DenseMap<Instruction *, uint32_t>
sluice::findReach(Module &M, ArrayRef<Function *> Hosts,
                  const SmallPtrSetImpl<CallBase *> &UnknownCalls,
                  Hiding Which) {
  Solver Program(M, UnknownCalls, Which);
  SetVector<Function *> Callers(llvm::from_range, Hosts);
  for (unsigned I = 0; I < Callers.size(); ++I) {
    if (isEntryPoint(*Callers[I]))
      Program.addRoot(*Callers[I]);
    for (User *By : Callers[I]->users())
      if (auto *Call = dyn_cast<CallBase>(By))
        Callers.insert(Call->getFunction());
  }
  return Program.solve() ? Program.collectReach()
                         : DenseMap<Instruction *, uint32_t>();
}
