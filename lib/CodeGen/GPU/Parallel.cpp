// Kernels whose iterations are independent. Neighbouring threads take
// neighbouring innermost iterations, so rows of any length fill their lanes.

#include "Iteration.h"
#include "Kernel.h"
#include "sluice/CodeGen/Operations.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::gpu;
using stream::Node;
using stream::NodeId;
using stream::Op;

static constexpr unsigned BlockSize = 256, FoldBlockSize = 512;
static constexpr unsigned MaxFoldSharedInBytes = 48 * 1024;

static Value *extentOf(Builder &B, unsigned Dim) {
  return B.CreateSub(B.word(KernelWords::hi(Dim)),
                     B.word(KernelWords::lo(Dim)));
}

/// Splits Number into counters, innermost first, down to but without the
/// outermost; returns what is left for that.
static Value *placeInnerCounters(Builder &B, const stream::Kernel &K,
                                 Value *Number, Point &At) {
  At.fill(B.getInt64(0));
  for (unsigned Dim = stream::InnerDim; Dim > K.firstDim(); --Dim) {
    Value *Extent = B.CreateTrunc(extentOf(B, Dim), Number->getType());
    Value *Rest = B.CreateUDiv(Number, Extent);
    Value *Digit = B.CreateSub(Number, B.CreateMul(Rest, Extent));
    At[Dim] = B.CreateAdd(B.word(KernelWords::lo(Dim)),
                          B.CreateZExt(Digit, B.getInt64Ty()));
    Number = Rest;
  }
  return B.CreateZExt(Number, B.getInt64Ty());
}

/// Enough loads in flight to hide their latency, and few enough registers.
static unsigned iterationsPerThread(const stream::Kernel &K) {
  if (any_of(K.Nodes, [](const Node &N) { return N.Opcode == Op::Scatter; }))
    return 1;
  size_t Loads =
      count_if(K.Nodes, [](const Node &N) { return N.Opcode == Op::Load; });
  if (Loads > 24 || K.Nodes.size() > 200)
    return 1;
  return Loads > 12 || K.Nodes.size() > 100 ? 2 : 4;
}

namespace {
/// The accumulators of a Parallel function.
class Folds {
public:
  Folds(Builder &B, const stream::Kernel &K) : B(B), K(K) {
    for (const stream::Accumulator &A : K.Accumulators)
      Partials.push_back(B.variable(identity(A)));
  }

  void add(Iteration &I) {
    for (auto [A, Partial] : zip(K.Accumulators, Partials)) {
      ArrayRef<NodeId> Operands = K.Nodes[A.Next].Operands;
      Value *Term = I[Operands[K.Nodes[Operands[0]].Opcode == Op::Current]];
      if (I.counts())
        Term = B.CreateSelect(I.counts(), Term, identity(A));
      B.CreateStore(fold(A, B.read(Partial), Term), Partial);
    }
  }

  /// Folds the block's threads in a fixed tree.
  void finish() {
    if (Partials.empty())
      return;
    Value *Shared = B.allocateShared(BlockSize * sizeof(int64_t));
    Value *Thread = B.threadId();
    Value *Mine = B.CreateGEP(B.getInt64Ty(), Shared, Thread);
    Value *Results = B.CreateGEP(
        B.getInt64Ty(), B.pointer(KernelWords(K).at(ResultsWord)),
        B.CreateMul(B.blockId(), B.getInt32(K.Accumulators.size())));
    for (unsigned Index = 0; Index < Partials.size(); ++Index) {
      const stream::Accumulator &A = K.Accumulators[Index];
      auto Load = [&](unsigned Distance) {
        return B.CreateLoad(
            Partials[Index]->getAllocatedType(),
            B.CreateConstGEP1_32(B.getInt64Ty(), Mine, Distance));
      };
      B.CreateStore(B.read(Partials[Index]), Mine);
      for (unsigned Half = BlockSize / 2; Half; Half /= 2) {
        B.barrier();
        B.emitIf(B.CreateICmpULT(Thread, B.getInt32(Half)), [&] {
          Value *Earlier = Load(0);
          B.CreateStore(fold(A, Earlier, Load(Half)), Mine);
        });
      }
      B.emitIf(B.CreateIsNull(Thread), [&] {
        Value *Word = toWord(B, Load(0));
        B.CreateStore(Word,
                      B.CreateConstGEP1_32(B.getInt64Ty(), Results, Index));
      });
      B.barrier();
    }
  }

private:
  Value *identity(const stream::Accumulator &A) {
    return fromWord(B, B.getInt64(identityOf(*A.Fold, A.Ty)), A.Ty);
  }
  Value *fold(const stream::Accumulator &A, Value *Earlier, Value *Later) {
    return B.emitOperation(K.Nodes[A.Next], {Earlier, Later});
  }

  Builder &B;
  const stream::Kernel &K;
  SmallVector<AllocaInst *, 2> Partials;
};
} // namespace

/// The iterations of thread Number. A kernel of rank 1 is cut into rows as long
/// as a block. Those past the end repeat the thread's first and do not count.
static void emitThread(Builder &B, const stream::Kernel &K, Value *Number,
                       Folds &Partials) {
  unsigned Outer = K.firstDim(), Count = B.entry().IterationsPerThread;
  unsigned Spacing = K.Rank == 1 ? BlockSize : 1;
  Point Origin;
  Value *Rest = placeInnerCounters(B, K, Number, Origin);
  Value *InRow = B.CreateAnd(Rest, Spacing - 1);
  Value *First = B.CreateAdd(
      B.CreateMul(B.CreateSub(Rest, InRow), B.getInt64(Count)), InRow);
  Origin[Outer] = B.CreateAdd(B.word(KernelWords::lo(Outer)), First);
  Value *Left = B.CreateSub(extentOf(B, Outer), First);

  B.emitIf(K.Rank == 1 ? B.CreateICmpSGT(Left, B.getInt64(0)) : nullptr, [&] {
    SmallVector<Iteration, 4> Iterations;
    Iterations.emplace_back(B, K, Origin);
    for (unsigned I = 1; I < Count; ++I) {
      Value *Ahead = B.getInt64(uint64_t(I) * Spacing);
      Value *Counts = B.CreateICmpSLT(Ahead, Left);
      Iterations.emplace_back(
          B, K, Origin, B.CreateSelect(Counts, Ahead, B.getInt64(0)), Counts);
    }
    // Every load sees the array as it was, so all can start before any store.
    std::vector<bool> Folded = K.dependsOn(Op::Current);
    for (NodeId Id = 0; Id < K.Nodes.size(); ++Id)
      if (!Folded[Id] && K.Nodes[Id].Opcode != Op::Store)
        for (Iteration &I : Iterations)
          I.emit(Id);
    for (Iteration &I : Iterations) {
      for (NodeId Id = 0; Id < K.Nodes.size(); ++Id)
        if (K.Nodes[Id].Opcode == Op::Store)
          I.emit(Id);
      Partials.add(I);
    }
  });
}

void gpu::emitParallel(Program &Into, const stream::Kernel &K) {
  KernelWords Words(K);
  Builder B(Into, EntryKind::Parallel, Words.Total, BlockSize);
  B.entry().IterationsPerThread = iterationsPerThread(K);
  Folds Partials(B, K);
  Value *Block = B.CreateMul(B.blockId(), B.getInt32(BlockSize));
  Value *First = B.CreateAdd(Block, B.threadId());
  Value *End = B.word32(Words.at(NumThreadsWord));
  auto Thread = [&](Value *Number) { emitThread(B, K, Number, Partials); };
  if (K.Accumulators.empty())
    B.emitIf(B.CreateICmpULT(First, End), [&] { Thread(First); });
  else
    B.emitLoop(First, End, B.word32(Words.at(GridSizeWord)), Thread);
  Partials.finish();
  B.CreateRetVoid();
}

/// The block runs a chunk of iterations and leaves in shared memory what the
/// accumulators need of each; one thread then folds those in source order.
bool gpu::emitOrderedFold(Program &Into, const stream::Kernel &K) {
  std::vector<bool> Folded = K.dependsOn(Op::Current), Free = Folded;
  Free.flip();
  std::optional<std::vector<NodeId>> Found = termsOfFolds(K);
  if (!Found)
    return false;
  const std::vector<NodeId> &Terms = *Found;
  if (Terms.size() * FoldBlockSize * sizeof(int64_t) > MaxFoldSharedInBytes)
    return false;

  KernelWords Words(K);
  Builder B(Into, EntryKind::OrderedFold, Words.Total, FoldBlockSize);
  SmallVector<Value *> Slots;
  for (NodeId Id : Terms)
    Slots.push_back(B.allocateShared(FoldBlockSize * bytesOf(K.Nodes[Id].Ty)));
  Accumulators Sums(B, K);

  auto Produce = [&](Value *Number, Value *Slot) {
    Point At;
    Value *Rest = placeInnerCounters(B, K, Number, At);
    At[K.firstDim()] = B.CreateAdd(B.word(Words.lo(K.firstDim())), Rest);
    Iteration I(B, K, At);
    I.emit(Free);
    for (auto [Id, Shared] : zip(Terms, Slots))
      B.CreateStore(I[Id], B.CreateGEP(I[Id]->getType(), Shared, Slot));
  };
  auto Consume = [&](Value *Slot) {
    Iteration I(B, K, {});
    for (auto [Id, Shared] : zip(Terms, Slots)) {
      Type *Ty = lowerType(B.getContext(), K.Nodes[Id].Ty);
      I[Id] = B.CreateLoad(Ty, B.CreateGEP(Ty, Shared, Slot));
    }
    Sums.run(I, Folded);
  };

  constexpr unsigned Unroll = 16;
  Value *Thread = B.threadId(), *Total = B.word32(Words.at(NumThreadsWord));
  Value *Zero = B.getInt32(0), *Chunk = B.getInt32(FoldBlockSize);
  B.emitLoop(Zero, Total, Chunk, [&](Value *First) {
    Value *Count = B.CreateBinaryIntrinsic(Intrinsic::umin,
                                           B.CreateSub(Total, First), Chunk);
    B.emitIf(B.CreateICmpULT(Thread, Count),
             [&] { Produce(B.CreateAdd(First, Thread), Thread); });
    B.barrier();
    B.emitIf(B.CreateIsNull(Thread), [&] {
      Value *Whole = B.CreateAnd(Count, ~(Unroll - 1));
      B.emitLoop(Zero, Whole, B.getInt32(Unroll), [&](Value *Slot) {
        for (unsigned I = 0; I < Unroll; ++I)
          Consume(B.CreateNUWAdd(Slot, B.getInt32(I)));
      });
      B.emitLoop(Whole, Count, B.getInt32(1), Consume);
    });
    B.barrier();
  });
  B.emitIf(B.CreateIsNull(Thread), [&] { Sums.storeResults(); });
  B.CreateRetVoid();
  return true;
}
