// Walks the nest in program order, and translates its values on demand.

#include "Body.h"
#include "Names.h"
#include "Operations.h"
#include "sluice/Extract/Constants.h"
#include "sluice/Extract/Translate.h"
#include "sluice/Extract/Traps.h"
#include "sluice/Support/Reasons/Nest.def"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace sluice;
using stream::NodeId;
using stream::Op;

static constexpr unsigned MaxDepth = 600;

BodyBuilder::BodyBuilder(const PreparedNest &Nest, Stub &Host,
                         AffineModel &Model, CopyAnalyses &Analyses, Draft &Out)
    : Nest(Nest), Host(Host), Model(Model), Analyses(Analyses),
      Loops(Analyses.get<LoopAnalysis>(*Nest.Body)), Out(Out),
      Nodes(Out.Kernel) {}

NodeId BodyBuilder::fail(ReasonId Why, const Instruction &At,
                         ArrayRef<std::string> Arguments) {
  if (!Failure)
    Failure.emplace(Why, Nest.placeOf(At), Arguments);
  return Nodes.constant(streamTypeOf(At.getType()).value_or(stream::Type::I64),
                        0);
}

/// The elements of the array at Base, as far as the code shows them.
static Type *elementAt(Value &Base, Value &InHost, const DataLayout &DL) {
  Type *Largest = nullptr;
  if (auto *Global = dyn_cast<GlobalVariable>(&InHost))
    Largest = Global->getValueType();
  if (auto *Local = dyn_cast<AllocaInst>(&InHost))
    Largest = Local->getAllocatedType();
  if (Largest)
    return Largest->isArrayTy() ? Largest->getArrayElementType() : nullptr;
  if (!isa<Argument, Instruction>(Base))
    return nullptr;
  for (User *U : Base.users())
    if (auto *Step = dyn_cast<GetElementPtrInst>(U))
      if (Type *Ty = Step->getSourceElementType();
          !Largest || DL.getTypeAllocSize(Ty) > DL.getTypeAllocSize(Largest))
        Largest = Ty;
  return Largest;
}

/// "_0_1" for k[0][1]; empty unless the subscripts are constants.
static std::string subscriptsOf(LoadInst &Load, const PreparedNest &Nest) {
  const DataLayout &DL = Load.getDataLayout();
  int64_t Offset = 0;
  Value *Base =
      GetPointerBaseWithConstantOffset(Load.getPointerOperand(), Offset, DL);
  if (Offset < 0 || isa<GEPOperator>(Base))
    return "";
  std::string Text;
  for (Type *Ty = elementAt(*Base, *Nest.hostValue(Base), DL); Ty;
       Ty = Ty->isArrayTy() ? Ty->getArrayElementType() : nullptr) {
    int64_t Size =
        std::max<int64_t>(DL.getTypeAllocSize(Ty).getKnownMinValue(), 1);
    Text += "_" + std::to_string(Offset / Size);
    if (!(Offset %= Size) && Ty == Load.getType())
      return Text;
  }
  return "";
}

std::string BodyBuilder::nameOf(Value *Invariant) const {
  std::string Name =
      isa<LoadInst, Argument>(Invariant) ? Nest.nameOf(Invariant) : "";
  auto *Load = dyn_cast<LoadInst>(Invariant);
  return Load && !Name.empty() ? Name + subscriptsOf(*Load, Nest) : Name;
}

NodeId BodyBuilder::ofInvariant(Value *HostValue, StringRef Name) {
  if (std::optional<NodeId> Known = translateConstant(Nodes, *HostValue))
    return *Known;
  stream::Type Ty = *streamTypeOf(HostValue->getType());
  unsigned Index = find(Out.Scalars, HostValue) - Out.Scalars.begin();
  if (Index == Out.Scalars.size()) {
    Out.Scalars.push_back(HostValue);
    Out.Kernel.Scalars.push_back({streamName(Name, "value"), Ty});
  }
  return Nodes.make(Op::Scalar, Ty, {}, Index);
}

NodeId BodyBuilder::ofPolynomial(const Polynomial &P) {
  constexpr stream::Type Word = stream::Type::I64;
  std::optional<NodeId> Sum;
  if (P.origin() != 0 || P.isInvariant())
    Sum = ofInvariant(Host.evaluate(P.origin()), "origin");
  for (unsigned Dim = 0; Dim < stream::NumDims; ++Dim) {
    if (!P.has(Dim))
      continue;
    NodeId Term = Nodes.make(Op::Counter, Word, {}, Dim);
    if (P.factorOf(Dim) != 1)
      Term = Nodes.make(
          Op::Mul, Word,
          {Term, ofInvariant(Host.evaluate(P.factorOf(Dim)), "step")});
    Sum = Sum ? Nodes.make(Op::Add, Word, {*Sum, Term}) : Term;
  }
  return *Sum;
}

/// An intrinsic's name comes without its prefix and its types.
static std::string describe(const Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  if (Call && Call->getIntrinsicID())
    return Intrinsic::getBaseName(Call->getIntrinsicID())
        .split('.')
        .second.str();
  return Call ? Call->getCalledOperand()->getName().str() : I.getOpcodeName();
}

/// Once the optimiser finds both factors constant, it rounds their product by
/// itself. The stub then passes that product and 1. Empty if it cannot happen,
/// or makes no difference.
SmallVector<NodeId, 3> BodyBuilder::ofInvariantFactors(CallInst &MultiplyAdd) {
  const Function &Parent = Nest.Code->parent();
  Value *Left = MultiplyAdd.getArgOperand(0),
        *Right = MultiplyAdd.getArgOperand(1);
  Type *Ty = Left->getType();
  if (Parent.hasOptNone() || !Host.isInvariant(Left) ||
      !Host.isInvariant(Right) || !fusesMultiplyAdd(Parent, Ty))
    return {};
  Value *First = Host.hoist(Left), *Second = Host.hoist(Right);
  if (isa<Constant>(First) && isa<Constant>(Second))
    return {};
  IRBuilder<> &B = Host.B;
  Value *Known = emitIsConstant(B, First);
  Known = B.CreateAnd(Known, emitIsConstant(B, Second));
  // Either it folds or it is dead, so it cannot trap.
  auto *Product = cast<Instruction>(B.CreateFMul(First, Second));
  Product->setMetadata(NeedsNoMaskMetadata, MDNode::get(B.getContext(), {}));
  return {ofInvariant(B.CreateSelect(Known, Product, First), nameOf(Left)),
          ofInvariant(B.CreateSelect(Known, ConstantFP::get(Ty, 1), Second),
                      nameOf(Right))};
}

NodeId BodyBuilder::translate(Instruction &I) {
  if (auto *Phi = dyn_cast<PHINode>(&I))
    return Loops.isLoopHeader(I.getParent()) ? ofCarried(*Phi) : ofMerge(*Phi);
  if (auto *Test = dyn_cast<ICmpInst>(&I))
    if (std::optional<NodeId> Cuts = asCuts(*Test))
      return *Cuts;

  auto *Call = dyn_cast<CallInst>(&I);
  SmallVector<NodeId, 3> Operands;
  if (isMultiplyAdd(I) && isArithmetic(I))
    Operands = ofInvariantFactors(*Call);
  for (Value *Operand :
       drop_begin(Call ? Call->args() : I.operands(), Operands.size())) {
    if (!streamTypeOf(Operand->getType()))
      return fail(Reason::UnsupportedType, I,
                  {describeType(*Operand->getType())});
    Operands.push_back(valueOf(Operand));
  }
  if (std::optional<stream::Node> N =
          mathOperationOf(I, Analyses.get<TargetLibraryAnalysis>(*Nest.Body))) {
    N->Operands = Operands;
    if (N->Opcode == Op::Call || N->SetsErrno)
      N->Mask = maskOf(I);
    return Nodes.add(std::move(*N));
  }
  if (!isArithmetic(I))
    return fail(Reason::UnsupportedOperation, I, {describe(I)});
  if (I.isIntDivRem() && !isSafeToSpeculativelyExecute(&I))
    Operands[1] = Nodes.select(maskOf(I), Operands[1],
                               Nodes.constant(Nodes[Operands[1]].Ty, 1));
  return translateArithmetic(Nodes, I, Operands, Nest.Code->parent());
}

NodeId BodyBuilder::valueOf(Value *V) {
  if (auto Known = Values.find(V); Known != Values.end())
    return Known->second;
  NodeId Result;
  if (Host.isInvariant(V)) {
    Result = ofInvariant(Host.hoist(V), nameOf(V));
  } else if (Depth > MaxDepth) {
    Result = fail(Reason::TooLarge, *cast<Instruction>(V),
                  {std::to_string(MaxDepth) + " operations in one expression"});
  } else {
    SaveAndRestore Deeper(Depth, Depth + 1);
    Result = translate(*cast<Instruction>(V));
  }
  return Values[V] = Result;
}

Error BodyBuilder::run() {
  ReversePostOrderTraversal<Function *> Order(Nest.Body.get());
  for (BasicBlock *BB : Order)
    Position.try_emplace(BB, Position.size());
  for (PHINode &Phi : Model.Dims[Model.FirstDim].L->getHeader()->phis())
    findChain(Phi);

  for (BasicBlock *BB : Order)
    for (Instruction &I : *BB) {
      if (Failure)
        break;
      DebugLoc Where = Nest.placeOf(I);
      Nodes.Line = Where ? Where.getLine() : 0;
      Nodes.Column = Where ? Where.getCol() : 0;
      auto *Store = dyn_cast<StoreInst>(&I);
      if (isCallTo(I, OutputFunction)) {
        addOutput(cast<CallInst>(I));
      } else if (Store || (isa<LoadInst>(I) && !I.getType()->isPointerTy() &&
                           !Host.isInvariant(&I))) {
        Type *Ty = getLoadStoreType(&I);
        if (!streamTypeOf(Ty) || Ty->isIntegerTy(1)) {
          fail(Reason::UnsupportedType, I, {describeType(*Ty)});
          break;
        }
        NodeId Stored =
            Store ? valueOf(Store->getValueOperand()) : stream::NoNode;
        NodeId Loaded =
            access(I, getLoadStorePointerOperand(&I), maskOf(I), Stored);
        Values[&I] = Loaded;
      } else if (streamTypeOf(I.getType()) &&
                 I.getType()->isFloatingPointTy() && !isa<PHINode>(I)) {
        // Taking these in order keeps the recursion shallow. Integers wait, as
        // most are only parts of addresses.
        valueOf(&I);
      }
    }
  if (!Failure)
    closeAccumulators();
  return Failure ? make_error<Refusal>(std::move(*Failure)) : Error::success();
}
