// The calls of flang's library that take descriptors, as loops over elements.
// Without optimisation, flang leaves nearly all array syntax to them.
//
// The stub checks ranks and types, and all else that would send the library
// another way.

#include "../Names.h"
#include "Buffers.h"
#include "Descriptors.h"
#include "Flang.h"
#include "sluice/Extract/Fortran.h"
#include "sluice/Support/Callees.h"
#include "sluice/Support/FortranWords.h"
#include "sluice/Support/Reasons/Nest.def"
#include "sluice/Support/Reasons/Pragma.def"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::fortran;

namespace {
/// The elements that a descriptor stands for. Strides are in bytes.
struct Array {
  Type *Element;
  Value *First;
  SmallVector<Value *, 4> Extents, Strides;
};

class Expander : IRBuilder<> {
public:
  Expander(PreparedNest &Nest, CallInst &Call)
      : IRBuilder<>(&Call), Nest(Nest), Call(Call) {}
  /// Each changes nothing if it returns false.
  bool assign();
  bool shift();
  bool reduce(StringRef Name);

private:
  std::optional<Shape> shapeOf(Value *Descriptor) const {
    return fortran::shapeOf(*Nest.hostValue(Descriptor));
  }
  Value *plainBaseOf(Value *Descriptor) const;
  bool isTemporary(Value *Descriptor) const;
  Array read(Value *Descriptor, Shape Like);
  Value *sizeOf(const Array &A) {
    return getInt64(Call.getDataLayout().getTypeAllocSize(A.Element));
  }
  Value *addressIn(const Array &A, ArrayRef<Value *> Indices);
  void forEach(ArrayRef<Value *> Extents,
               function_ref<void(ArrayRef<Value *>)> Body);
  Value *areApart(const Array &A, const Array &B);
  AllocaInst *variable(Value *First, StringRef Name);
  Array temporaryLike(const Array &A);
  void copy(const Array &To, const Array &From);

  PreparedNest &Nest;
  CallInst &Call;
};
} // namespace

StringRef sluice::fortran::libraryCallee(const Value &V) {
  StringRef Name = isa<CallInst>(V) ? calleeName(V) : "";
  return Name.consume_front("_FortranA") ? Name : "";
}

void sluice::fortran::expandMoves(Function &F) {
  SmallVector<CallInst *> Calls;
  for (Instruction &I : instructions(F))
    if (libraryCallee(I) == "MoveAlloc")
      Calls.push_back(cast<CallInst>(&I));
  for (CallInst *Call : Calls) {
    Value *To = Call->getArgOperand(0), *From = Call->getArgOperand(1);
    unsigned NumDims = std::max(rankOf(pointeeOf(To)).value_or(0),
                                rankOf(pointeeOf(From)).value_or(0));
    // A dummy argument has no type in the IR.
    uint64_t TripleInBytes =
        F.getDataLayout().getTypeAllocSize(descriptorType(F.getContext(), 0));
    if (uint64_t Bytes = bytesBehind(*To); !NumDims && Bytes > TripleInBytes)
      NumDims = Bytes / TripleInBytes - 1;
    if (!NumDims || !Call->use_empty() ||
        !isa<ConstantPointerNull>(Call->getArgOperand(2)))
      continue;
    IRBuilder<> B(Call);
    Value *Tests[] = {B.CreateIsNull(load(B, To, Base)),
                      B.CreateIsNotNull(load(B, From, Base)),
                      B.CreateIsNull(load(B, From, Extra)),
                      B.CreateIsNull(load(B, To, Extra)),
                      B.CreateICmpEQ(load(B, From, Rank), B.getInt8(NumDims))};
    Instruction *Usual = nullptr, *Otherwise = nullptr;
    SplitBlockAndInsertIfThenElse(B.CreateAnd(Tests), Call, &Usual, &Otherwise);
    Call->moveBefore(Otherwise->getIterator());
    Call->addFnAttr(Attribute::get(F.getContext(), RareAttribute));
    B.SetInsertPoint(Usual);
    B.CreateMemCpy(To, Align(8), From, Align(8),
                   F.getDataLayout().getTypeAllocSize(
                       descriptorType(F.getContext(), NumDims)));
    store(B, From, Base, Constant::getNullValue(B.getPtrTy()));
  }
}

/// The first element, if flang has made the descriptor, and not for an
/// allocatable or a pointer; else null.
Value *Expander::plainBaseOf(Value *Descriptor) const {
  Value *Contents = contentsOf(Nest.hostValue(Descriptor));
  return Contents && FindInsertedValue(Contents, Kind) ==
                         ConstantInt::get(Type::getInt8Ty(Context), 0)
             ? FindInsertedValue(Contents, Base)
             : nullptr;
}

/// Flang allocates a temporary in the statement that needs it.
bool Expander::isTemporary(Value *Descriptor) const {
  auto *First = dyn_cast_or_null<CallInst>(plainBaseOf(Descriptor));
  return First && isCallTo(*First, "malloc") && First->getDebugLoc() &&
         Call.getDebugLoc() &&
         First->getDebugLoc().getLine() >= Call.getDebugLoc().getLine();
}

/// Assumes the type and the rank that Like has.
Array Expander::read(Value *Descriptor, Shape Like) {
  Array A = {Like.Element, load(*this, Descriptor, Base)};
  Value *Dense = sizeOf(A);
  assume(Nest, *this,
         CreateICmpEQ(load(*this, Descriptor, Rank), getInt8(Like.NumDims)));
  assume(Nest, *this,
         CreateICmpEQ(load(*this, Descriptor, TypeCode), getInt8(Like.Code)));
  for (unsigned Dim = 0; Dim < Like.NumDims; ++Dim) {
    A.Extents.push_back(load(*this, Descriptor, {Dims, Dim, Extent}));
    A.Strides.push_back(load(*this, Descriptor, {Dims, Dim, Stride}));
    // Flang's own loops find the strides of an allocatable from its extents.
    if (!contentsOf(Nest.hostValue(Descriptor)))
      assume(Nest, *this,
             CreateICmpEQ(std::exchange(A.Strides[Dim], Dense), Dense));
    Dense = CreateMul(Dense, A.Extents[Dim]);
  }
  return A;
}

Value *Expander::addressIn(const Array &A, ArrayRef<Value *> Indices) {
  Value *Offset = getInt64(0);
  for (auto [Stride, Index] : zip(A.Strides, Indices))
    Offset =
        CreateAdd(Offset, CreateMul(CreateSub(Index, getInt64(1)), Stride));
  return CreatePtrAdd(A.First, Offset);
}

/// Indices start at 1, and the first is innermost.
void Expander::forEach(ArrayRef<Value *> Extents,
                       function_ref<void(ArrayRef<Value *>)> Body) {
  SmallVector<Value *> Indices(Extents.size());
  for (unsigned Dim = Extents.size(); Dim--;) {
    BasicBlock *Before = GetInsertBlock();
    BasicBlock *Header = Before->splitBasicBlock(GetInsertPoint());
    BasicBlock *After = Header->splitBasicBlock(Header->begin());
    auto *Latch = BasicBlock::Create(Context, "", Header->getParent(), After);
    Header->getTerminator()->eraseFromParent();
    SetInsertPoint(Header);
    PHINode *Index = CreatePHI(getInt64Ty(), 2),
            *Left = CreatePHI(getInt64Ty(), 2);
    CreateCondBr(CreateICmpSGT(Left, getInt64(0)), Latch, After);
    SetInsertPoint(Latch);
    Index->addIncoming(getInt64(1), Before);
    Index->addIncoming(CreateNSWAdd(Index, getInt64(1)), Latch);
    Left->addIncoming(Extents[Dim], Before);
    Left->addIncoming(CreateSub(Left, getInt64(1)), Latch);
    CreateBr(Header);
    SetInsertPoint(Latch, Latch->begin());
    Indices[Dim] = Index;
  }
  Body(Indices);
  SetInsertPoint(&Call);
}

AllocaInst *Expander::variable(Value *First, StringRef Name) {
  IRBuilder<> Entry(&Nest.Body->getEntryBlock().front());
  AllocaInst *Slot =
      Entry.CreateAlloca(First->getType(), nullptr, Name + CopySuffix);
  CreateStore(First, Slot);
  return Slot;
}

Array Expander::temporaryLike(const Array &A) {
  Array New = A;
  Value *Size = sizeOf(A);
  for (auto [Step, Count] : zip(New.Strides, New.Extents))
    Size = CreateMul(Step = Size, Count);
  New.First = CreateCall(Nest.Body->getParent()->getOrInsertFunction(
                             "malloc", getPtrTy(), getInt64Ty()),
                         Size);
  return New;
}

void Expander::copy(const Array &To, const Array &From) {
  forEach(To.Extents, [&](ArrayRef<Value *> At) {
    Value *Element = CreateLoad(From.Element, addressIn(From, At));
    CreateStore(Element, addressIn(To, At));
  });
}

/// False also for some arrays that do not meet.
Value *Expander::areApart(const Array &A, const Array &B) {
  auto EndsBefore = [&](const Array &Low, const Array &High) {
    Value *Holds =
        CreateICmpULT(CreatePtrToInt(addressIn(Low, Low.Extents), getInt64Ty()),
                      CreatePtrToInt(High.First, getInt64Ty()));
    for (Value *Step : concat<Value *const>(A.Strides, B.Strides))
      Holds = CreateAnd(Holds, CreateIsNotNeg(Step));
    return Holds;
  };
  Value *IsBelow = EndsBefore(A, B);
  return CreateOr(IsBelow, EndsBefore(B, A));
}

bool Expander::assign() {
  Value *To = Call.getArgOperand(0), *From = Call.getArgOperand(1);
  std::optional<Shape> OfTo = shapeOf(To), OfFrom = shapeOf(From);
  OfTo = OfTo ? OfTo : declaredShapeOf(Call);
  OfTo = OfTo ? OfTo : OfFrom;
  OfFrom = OfFrom ? OfFrom : OfTo;
  if (!OfTo || OfTo->Element != OfFrom->Element || !OfTo->NumDims)
    return false;
  Array Left = read(To, *OfTo), Right = read(From, *OfFrom);
  // A section needs no allocation, and may move with the loops round it.
  if (!plainBaseOf(To))
    assume(Nest, *this, CreateIsNotNull(Left.First));
  for (auto [Ours, Theirs] : zip(Left.Extents, Right.Extents))
    assume(Nest, *this, CreateICmpEQ(Ours, Theirs));
  if (Right.Extents.empty()) {
    Value *Scalar = CreateLoad(Right.Element, Right.First);
    forEach(Left.Extents, [&](ArrayRef<Value *> At) {
      CreateStore(Scalar, addressIn(Left, At));
    });
    return true;
  }
  if (isTemporary(From)) {
    // Nothing else overlaps it.
  } else if (Left.Extents.size() > stream::NumDims) {
    assume(Nest, *this, areApart(Left, Right));
  } else if (mayHaveBuffers(Nest)) {
    Array Between = temporaryLike(Left);
    copy(Between, Right);
    Right = Between;
  } else {
    Nest.Body->addFnAttr(IndependentAttribute);
  }
  copy(Left, Right);
  return true;
}

/// Its result is left to removeTemporaries.
bool Expander::shift() {
  Value *Result = Call.getArgOperand(0), *From = Call.getArgOperand(1);
  Value *By = Call.getArgOperand(2);
  // Only the form for any rank has a dimension, and its shift in a descriptor.
  bool HasAnyRank = By->getType()->isPointerTy();
  std::optional<Shape> Like = shapeOf(Result), OfShift = shapeOf(By);
  auto *Along =
      HasAnyRank ? dyn_cast<ConstantInt>(Call.getArgOperand(3)) : getInt32(1);
  if (!Like || !Along || Along->getZExtValue() - 1 >= Like->NumDims ||
      (HasAnyRank && (!OfShift || OfShift->NumDims)))
    return false;
  Array Old = read(From, *Like);
  if (HasAnyRank) {
    Array Shift = read(By, *OfShift);
    By =
        CreateSExtOrTrunc(CreateLoad(Shift.Element, Shift.First), getInt64Ty());
  }
  unsigned Shifted = Along->getZExtValue() - 1;
  Value *Period = Old.Extents[Shifted];
  assume(Nest, *this, CreateICmpSLE(By, Period));
  assume(Nest, *this, CreateICmpSGE(By, CreateNeg(Period)));

  Array New = temporaryLike(Old);
  for (unsigned Dim = 0; Dim < New.Extents.size(); ++Dim) {
    store(*this, Result, {Dims, Dim, LowerBound}, getInt64(1));
    store(*this, Result, {Dims, Dim, Extent}, New.Extents[Dim]);
    store(*this, Result, {Dims, Dim, Stride}, New.Strides[Dim]);
  }
  store(*this, Result, Base, New.First);
  forEach(Old.Extents, [&](ArrayRef<Value *> At) {
    SmallVector<Value *> Source(At);
    Value *Index = CreateNSWAdd(At[Shifted], By);
    Value *IsBelow = CreateICmpSLT(Index, getInt64(1));
    Value *IsAbove = CreateICmpSGT(Index, Period);
    Value *Wrap = CreateSelect(IsAbove, CreateNeg(Period), getInt64(0));
    Source[Shifted] = CreateAdd(Index, CreateSelect(IsBelow, Period, Wrap));
    Value *Element = CreateLoad(Old.Element, addressIn(Old, Source));
    CreateStore(Element, addressIn(New, At));
  });
  return true;
}

bool Expander::reduce(StringRef Name) {
  std::optional<Shape> Like = shapeOf(Call.getArgOperand(0));
  Like = Like ? Like : declaredShapeOf(Call);
  Type *Ty = Call.getType();
  if (!Like || Like->Element != Ty ||
      !isa<ConstantPointerNull>(Call.getArgOperand(4)))
    return false;
  Array A = read(Call.getArgOperand(0), *Like);
  for (Value *Count : A.Extents)
    assume(Nest, *this, CreateICmpSGT(Count, getInt64(0)));
  bool IsSum = Name.starts_with("Sum"), IsMax = Name.starts_with("Max");
  Constant *Zero = Constant::getNullValue(Ty);
  Value *Running = variable(IsSum ? Zero : ConstantFP::getQNaN(Ty),
                            calledName(Call, Call.getDebugLoc()));
  Value *Lost = variable(Zero, "correction");
  forEach(A.Extents, [&](ArrayRef<Value *> At) {
    Value *X = CreateLoad(Ty, addressIn(A, At)), *Old = CreateLoad(Ty, Running);
    if (!IsSum) {
      CreateStore(emitExtreme(*this,
                              IsMax ? CmpInst::FCMP_OGT : CmpInst::FCMP_OLT, X,
                              Old),
                  Running);
      return;
    }
    // The library's sum is Kahan's. It drops a correction that would give NaN.
    Value *Term = CreateFSub(X, CreateLoad(Ty, Lost));
    Value *IsNaN = CreateFCmpUNO(Term, Term);
    Value *Sum = CreateFAdd(Old, CreateSelect(IsNaN, X, Term));
    CreateStore(Sum, Running);
    CreateStore(
        CreateSelect(IsNaN, Zero, CreateFSub(CreateFSub(Sum, Old), Term)),
        Lost);
  });
  Call.replaceAllUsesWith(CreateLoad(Ty, Running));
  return true;
}

bool sluice::fortran::isArrayCall(const Value &V) {
  return is_contained({"Assign", "AssignTemporary", "Cshift", "CshiftVector",
                       "SumReal4", "SumReal8", "MaxvalReal4", "MaxvalReal8",
                       "MinvalReal4", "MinvalReal8"},
                      libraryCallee(V));
}

void sluice::fortran::expandArrayCalls(PreparedNest &Nest) {
  SmallVector<CallInst *> Calls;
  for (Instruction &I : instructions(*Nest.Body))
    if (isArrayCall(I))
      Calls.push_back(cast<CallInst>(&I));
  for (CallInst *Call : Calls) {
    Expander E(Nest, *Call);
    StringRef Name = libraryCallee(*Call);
    if (Name.starts_with("Assign")   ? E.assign()
        : Name.starts_with("Cshift") ? E.shift()
                                     : E.reduce(Name))
      Call->eraseFromParent();
  }
}

Error sluice::fortran::refuseLibraryCall(const CallBase &Call,
                                         const DebugLoc &Where) {
  if (StringRef Construct = calleeName(Call);
      Construct.consume_front("__kmpc_")) {
    bool IsLoop =
        Construct.contains("static_") || Construct.starts_with("dispatch_");
    return refuse(Reason::OpenMPConstruct, Where,
                  {IsLoop ? "do" : Construct.str()},
                  "put the directive on a loop that has no other construct "
                  "inside it");
  }
  StringRef Routine = libraryCallee(Call);
  if (Routine.empty())
    return Error::success();
  if (Routine.starts_with("Stop"))
    return refuse(Reason::EarlyExit, Where);
  std::string Name = calledName(Call, Where);
  bool IsLoop =
      is_contained({"=", "all", "any", "count", "cshift", "dot_product",
                    "eoshift", "matmul", "maxval", "minval", "norm2", "product",
                    "reshape", "spread", "sum", "transpose"},
                   StringRef(Name));
  return refuse(Reason::UnknownCall, Where, {Name},
                IsLoop ? "move it out of the loop, or write it as a 'do' loop"
                       : "move it out of the loop");
}
