// Lowers the leaves and memory accesses of a kernel for one thread.

#include "Iteration.h"
#include "sluice/CodeGen/Operations.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::gpu;
using stream::Node;
using stream::NodeId;
using stream::Op;

Iteration::Iteration(Builder &B, const stream::Kernel &K, const Point &Origin,
                     Value *Ahead, Value *Counts)
    : B(B), K(K), Words(K), Origin(Origin), Ahead(Ahead), Counts(Counts),
      Values(K.Nodes.size()) {}

Value *Iteration::counter(unsigned Dim) {
  return Ahead && Dim == K.firstDim() ? B.CreateAdd(Origin[Dim], Ahead)
                                      : Origin[Dim];
}

Value *Iteration::addressOfTap(const Node &N) {
  const stream::Stream &S = K.Streams[N.Index];
  auto Scaled = [&](unsigned Dim, Value *Steps) {
    return B.CreateMul(Steps, S.StrideInBytes[Dim]
                                  ? B.getInt64(*S.StrideInBytes[Dim])
                                  : B.word(Words.stride(N.Index, Dim)));
  };
  // From what all taps and iterations share to what is this access's own.
  Value *Address = B.pointer(Words.base(N.Index));
  for (unsigned Dim = K.firstDim(); Dim < stream::NumDims; ++Dim)
    Address = B.CreatePtrAdd(Address, Scaled(Dim, Origin[Dim]));
  if (Ahead)
    Address = B.CreatePtrAdd(Address, Scaled(K.firstDim(), Ahead));
  for (unsigned Dim = K.firstDim(); Dim < stream::NumDims; ++Dim)
    if (N.Offset[Dim])
      Address = B.CreatePtrAdd(Address,
                               Scaled(Dim, B.getInt64(int64_t(N.Offset[Dim]))));
  return Address;
}

Value *Iteration::emitLeaf(const Node &N) {
  switch (N.Opcode) {
  case Op::Constant:
    return lowerConstant(B.getContext(), N);
  case Op::Scalar:
    return fromWord(B, B.word(Words.Scalars + N.Index), N.Ty);
  case Op::Counter:
    return B.CreateTrunc(counter(N.Index), lowerType(B.getContext(), N.Ty));
  case Op::Past:
    return B.CreateICmpSGE(counter(K.Cuts[N.Index].Dim),
                           B.word(Words.Cuts + N.Index));
  default:
    return Current[N.Index];
  }
}

Value *Iteration::emitAccess(const Node &N) {
  Type *Ty = lowerType(B.getContext(), N.Ty);
  unsigned Size = bytesOf(N.Ty);
  Value *Address = N.isTap() ? addressOfTap(N)
                             : B.CreatePtrAdd(B.pointer(Words.Tables + N.Index),
                                              Values[N.Operands[0]]);
  bool Unchanging = none_of(K.Nodes, [&](const Node &Other) {
    return Other.writes() && Other.isTap() == N.isTap() &&
           Other.Index == N.Index;
  });
  AllocaInst *Result = B.variable(Constant::getNullValue(Ty));
  // Volatile keeps LLVM from merging the rare unaligned access with its twin.
  auto Access = [&](unsigned Alignment) {
    bool Volatile = Alignment != Size;
    if (N.writes()) {
      B.CreateAlignedStore(Values[N.Operands.back()], Address, Align(Alignment),
                           Volatile);
      return;
    }
    LoadInst *Loaded =
        B.CreateAlignedLoad(Ty, Address, Align(Alignment), Volatile);
    if (Unchanging && !Volatile)
      Loaded->setMetadata(LLVMContext::MD_invariant_load,
                          MDNode::get(B.getContext(), {}));
    B.CreateStore(Loaded, Result);
  };
  B.emitIf(B.both(maskOf(N), N.writes() ? Counts : nullptr), [&] {
    if (N.isTap() || provenAlignment(K, N) == Size)
      return Access(Size);
    // Unlike the host, a GPU faults on a member of a packed struct.
    Value *Excess =
        B.CreateAnd(B.CreatePtrToInt(Address, B.getInt64Ty()), Size - 1);
    B.emitIf(B.CreateIsNull(Excess), [&] { Access(Size); }, [&] { Access(1); });
  });
  return B.read(Result);
}

void Iteration::emit(NodeId Id) {
  const Node &N = K.Nodes[Id];
  if (classOf(N.Opcode) == stream::OpClass::Leaf) {
    Values[Id] = emitLeaf(N);
    return;
  }
  if (classOf(N.Opcode) == stream::OpClass::Memory) {
    Values[Id] = emitAccess(N);
    return;
  }
  SmallVector<Value *, 3> Operands;
  for (NodeId Operand : N.Operands)
    Operands.push_back(Values[Operand]);
  Values[Id] = B.emitOperation(N, Operands);
  if (N.Opcode != Op::Sqrt || !N.SetsErrno)
    return;
  Value *Negative =
      B.CreateFCmpOLT(Operands[0], ConstantFP::getZero(Operands[0]->getType()));
  B.emitIf(B.both(B.both(maskOf(N), Counts), Negative), [&] {
    B.CreateStore(B.getInt32(1),
                  B.CreatePtrAdd(B.pointer(Words.at(StatusWord)),
                                 B.getInt64(offsetof(Status, DomainError))));
  });
}

void Iteration::emit(const std::vector<bool> &Wanted) {
  for (NodeId Id = 0; Id < K.Nodes.size(); ++Id)
    if (Wanted[Id])
      emit(Id);
}

Accumulators::Accumulators(Builder &B, const stream::Kernel &K) : B(B), K(K) {
  for (auto [Index, A] : enumerate(K.Accumulators))
    Variables.push_back(B.variable(
        fromWord(B, B.word(KernelWords(K).Accumulators + Index), A.Ty)));
}

void Accumulators::run(Iteration &I, const std::vector<bool> &Wanted) {
  for (AllocaInst *Variable : Variables)
    I.Current.push_back(B.read(Variable));
  I.emit(Wanted);
  for (auto [A, Variable] : zip(K.Accumulators, Variables))
    B.CreateStore(I[A.Next], Variable);
}

void Accumulators::storeResults() {
  Value *Results = B.pointer(KernelWords(K).at(ResultsWord));
  for (auto [Index, Variable] : enumerate(Variables)) {
    Value *Word = toWord(B, B.read(Variable));
    B.CreateStore(Word, B.CreateConstGEP1_32(B.getInt64Ty(), Results, Index));
  }
}
