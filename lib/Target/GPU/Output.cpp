// The device builder whose output is LLVM IR.

#include "Builder.h"
#include "sluice/Runtime/GPUPhases.h"
#include "sluice/Stream/Lowering.h"

using namespace sluice;
using namespace sluice::device;
using llvm::ArrayRef;
using llvm::CmpInst;
using stream::Node;
using stream::NodeId;
using stream::Op;

static constexpr Traits GPUTraits = {/*MakesVectors=*/false, /*BlockSize=*/256,
                                     /*FoldBlockSize=*/512, /*FoldUnroll=*/16,
                                     /*MaxLocalInBytes=*/48 << 10};

namespace {
class IROutput final : public Builder {
public:
  explicit IROutput(gpu::Program &Into) : Builder(GPUTraits), Into(Into) {}

  void function(const Signature &S, const Twine &, Statements Body) override {
    B.emplace(Into, S.Kind, S.NumWords, S.ThreadsPerBlock);
    B->entry().IterationsPerThread = S.IterationsPerThread;
    // Left alone, ptxas saves registers by waiting for each load.
    if (S.Kind == kindOf(gpu::Phase::Columns))
      B->setBlocksPerUnit(2);
    Body();
    B->CreateRetVoid();
  }
  Value word(unsigned Word, const Twine &, Type Ty) override {
    return wrap(fromWord(*B, B->word(Word), Ty.Bits), Ty);
  }
  Ref array(unsigned Word, const Twine &, Type Ty, Use Used) override {
    return {wrap(B->pointer(Word), Ty), Used};
  }
  Ref local(const Twine &, Type Ty, unsigned Size) override {
    return {wrap(B->allocateShared(Size * bytesOf(Ty.Bits)), Ty)};
  }
  Value id(Id Which, Type Ty, [[maybe_unused]] unsigned Dim) override {
    assert(Dim == stream::InnerDim && "a grid has one dimension");
    Value Block = wrap(B->blockId(), UInt), Thread = wrap(B->threadId(), UInt);
    if (Which == Id::InGrid)
      Thread = Block * B->entry().ThreadsPerBlock + Thread;
    return (Which == Id::Block ? Block : Thread).to(Ty);
  }
  Value constant(Type Ty, uint64_t Bits) override {
    return wrap(fromWord(*B, B->getInt64(Bits), Ty.Bits), Ty);
  }
  Value let(const Twine &, Value V) override { return V; }
  Ref variable(const Twine &, Value Initial) override {
    return {wrap(B->variable(ir(Initial)), Initial.Ty)};
  }
  Value atomicAdd(const Ref &To, Value V) override {
    return wrap(B->CreateAtomicRMW(llvm::AtomicRMWInst::Add, addressOf(To),
                                   ir(V.to(UInt)), {},
                                   llvm::AtomicOrdering::Monotonic),
                UInt);
  }
  void ifThen(Value Condition, Statements Then, Statements Else) override {
    B->emitIf(Condition.is(true) ? nullptr : ir(Condition.to(Bool)), Then,
              Else);
  }
  void loop(const Twine &, Value First, Value End, Value Step,
            llvm::function_ref<void(Value)> Body) override {
    B->emitLoop(ir(First.to(End.Ty)), ir(End), ir(Step.to(End.Ty)),
                [&](llvm::Value *Counter) { Body(wrap(Counter, End.Ty)); });
  }
  void loopWhile(const Ref &Condition, Statements Body) override {
    B->emitWhile([&] { return ir(Condition); }, Body);
  }
  void barrier(Memory) override { B->barrier(); }
  Value operate(const Node &N, ArrayRef<Value> Operands) override {
    auto Lowered = llvm::map_range(Operands, [&](Value V) { return ir(V); });
    return wrap(B->emitOperation(N, llvm::to_vector(Lowered)), N.Ty);
  }
  Value convert(Value V, Type To) override {
    return wrap(B->CreateZExtOrTrunc(ir(V), lower(To)), To);
  }
  Value binary(Operator O, Value Left, Value Right, Type Common) override {
    using I = llvm::Instruction;
    llvm::Value *X = ir(Left.to(Common)), *Y = ir(Right.to(Common));
    auto Shr = Common.IsSigned ? I::AShr : I::LShr;
    auto Lt = Common.IsSigned ? CmpInst::ICMP_SLT : CmpInst::ICMP_ULT;
    std::array Opcodes = {I::Add,  I::Sub, I::Mul, I::UDiv,
                          I::URem, Shr,    I::And};
    std::array Tests = {Lt, CmpInst::getInversePredicate(Lt), CmpInst::ICMP_EQ,
                        CmpInst::ICMP_NE};
    if (O == Operator::Both)
      return wrap(B->CreateLogicalAnd(X, Y), Bool);
    // So that a quotient and its remainder share one division.
    if (O == Operator::Rem)
      return Left - Left / Right * Right;
    if (O < Operator::Lt)
      return wrap(B->CreateBinOp(Opcodes[size_t(O)], X, Y), Common);
    return wrap(B->CreateICmp(Tests[size_t(O) - Opcodes.size()], X, Y), Bool);
  }
  Value load(const Ref &From) override {
    llvm::Value *Address = addressOf(From);
    llvm::AllocaInst *Result = B->variable(ir(constant(From.Ty, 0)));
    access(From, Address, [&](llvm::Align Alignment, bool IsVolatile) {
      llvm::LoadInst *Loaded =
          B->CreateAlignedLoad(lower(From.Ty), Address, Alignment, IsVolatile);
      if (From.Used == Use::Read && !IsVolatile)
        Loaded->setMetadata(llvm::LLVMContext::MD_invariant_load,
                            llvm::MDNode::get(B->getContext(), {}));
      B->CreateStore(Loaded, Result);
    });
    return wrap(B->read(Result), From.Ty);
  }
  void store(const Ref &To, Value V, Value Condition) override {
    llvm::Value *Address = addressOf(To);
    auto Store = [&](llvm::Align Alignment, bool IsVolatile) {
      B->CreateAlignedStore(ir(V), Address, Alignment, IsVolatile);
    };
    ifThen(Condition, [&] { access(To, Address, Store); }, nullptr);
  }
  Ref tap(const Iteration &I, const Node &N) override {
    const stream::Kernel &K = I.Nest.K;
    Ref Stream = I.Nest.stream(N.Index);
    llvm::Value *Address = ir(Stream.Base);
    auto Advance = [&](unsigned Dim, Value Steps) {
      std::optional<int64_t> Known = K.Streams[N.Index].StrideInBytes[Dim];
      Value Stride = Known ? constant(Long, *Known)
                           : word(I.Nest.Words.stride(N.Index, Dim), "", Long);
      if (!Steps.is(0))
        Address = B->CreatePtrAdd(Address, ir(Steps * Stride));
    };
    // From what all taps and iterations share to what is this access's own.
    for (unsigned Dim = K.firstDim(); Dim < stream::NumDims; ++Dim)
      Advance(Dim, I.Origin[Dim]);
    if (K.Rank)
      Advance(K.firstDim(), I.Ahead);
    for (unsigned Dim = K.firstDim(); Dim < stream::NumDims; ++Dim)
      Advance(Dim, N.Offset[Dim]);
    return {wrap(Address, N.Ty), Stream.Used};
  }
  void run(llvm::MutableArrayRef<Iteration> Iterations,
           const std::vector<bool> &Wanted, ArrayRef<NodeId>) override {
    // Where every load sees the array as it was, all start before any store.
    const stream::Kernel &K = Iterations.front().Nest.K;
    llvm::SmallVector<NodeId> Stores;
    for (NodeId Id = 0; Id < K.Nodes.size(); ++Id)
      if (Wanted[Id] && K.Nodes[Id].Opcode == Op::Store && K.Rank && !K.Ordered)
        Stores.push_back(Id);
      else if (Wanted[Id])
        for (Iteration &I : Iterations)
          emit(I, Id);
    for (Iteration &I : Iterations)
      for (NodeId Id : Stores)
        emit(I, Id);
  }

private:
  llvm::Type *lower(Type Ty) { return lowerType(B->getContext(), Ty.Bits); }
  Value wrap(llvm::Value *V, Type Ty) {
    Values.push_back(V);
    return {this, Ty, Values.size() - 1};
  }
  llvm::Value *ir(Value V) {
    return Values[(V.Owner ? V : constant(V.Ty, V.Handle)).Handle];
  }
  llvm::Value *addressOf(const Ref &R) {
    return R.Index ? B->CreateGEP(lower(R.Base.Ty), ir(R.Base), ir(*R.Index))
                   : ir(R.Base);
  }
  /// Unlike the host, a GPU faults on a member of a packed struct. Volatile
  /// keeps LLVM from merging that rare access with its twin.
  void access(const Ref &R, llvm::Value *Address,
              llvm::function_ref<void(llvm::Align, bool)> Emit) {
    unsigned Size = bytesOf(R.Ty.Bits);
    if (R.Access != Ref::Unaligned)
      return Emit(llvm::Align(Size), false);
    B->emitIf(
        B->CreateIsNull(B->CreateAnd(toWord(*B, Address), Size - 1)),
        [&] { Emit(llvm::Align(Size), false); },
        [&] { Emit(llvm::Align(1), true); });
  }
  void emit(Iteration &I, NodeId Id) {
    const Node &N = I.Nest.K.Nodes[Id];
    auto Operands = llvm::to_vector(llvm::map_range(
        N.Operands, [&](NodeId Operand) { return I[Operand]; }));
    if (classOf(N.Opcode) == stream::OpClass::Leaf) {
      I[Id] = I.leaf(N);
    } else if (classOf(N.Opcode) == stream::OpClass::Memory) {
      Ref Element = I.access(N, N.isTap() ? 0 : Operands[0]);
      if (N.writes())
        return Element.set(Operands.back(), I.maskOf(N) && I.Counts);
      Ref Result = variable("", constant(N.Ty, 0));
      ifThen(I.maskOf(N), [&] { Result.set(Element); }, nullptr);
      I[Id] = Result;
    } else {
      I[Id] = operate(N, Operands);
      if (N.Opcode != Op::Sqrt || !N.SetsErrno)
        return;
      llvm::Value *X = ir(Operands[0]), *Zero = ir(constant(N.Ty, 0));
      I.domainError(I.maskOf(N) && wrap(B->CreateFCmpOLT(X, Zero), Bool));
    }
  }

  gpu::Program &Into;
  std::optional<gpu::Builder> B;
  std::vector<llvm::Value *> Values;
};
} // namespace

std::unique_ptr<Builder> gpu::irBuilder(Program &Into) {
  return std::make_unique<IROutput>(Into);
}
