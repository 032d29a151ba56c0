// Kernels whose iterations may depend on each other, and host statements.
//
// The back end finds the dimensions in which streams carry no dependence, and
// starts a thread for each point of those. Tables are inspected on the device,
// so that the host need not wait: each thread claims the cells that it will
// scatter to, then checks that all cells it will reach are its own or nobody's.
// If a check fails, the first thread runs the whole domain.

#include "Iteration.h"
#include "Kernel.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::gpu;
using stream::Node;

static constexpr unsigned BlockSize = 128;

static Value *conflictFlag(Builder &B, const KernelWords &Words) {
  return B.CreatePtrAdd(B.pointer(Words.at(StatusWord)),
                        B.getInt64(offsetof(Status, Conflict)));
}

/// Emits Body for each iteration of this thread's box, then Finish. If Alone
/// holds, thread 0 has the whole domain.
static void emitBox(Builder &B, const stream::Kernel &K, Value *Alone,
                    function_ref<void(const Point &, Value *Thread)> Body,
                    function_ref<void()> Finish = nullptr) {
  KernelWords Words(K);
  Value *Block = B.CreateMul(B.blockId(), B.getInt32(BlockSize));
  Value *Thread = B.CreateAdd(Block, B.threadId());
  Value *One = B.getInt32(1);
  Value *Threads =
      B.CreateSelect(Alone, One, B.word32(Words.at(NumThreadsWord)));
  Value *Parallel = B.CreateSelect(Alone, B.getInt32(0),
                                   B.word32(Words.at(ParallelDimsWord)));
  B.emitIf(B.CreateICmpULT(Thread, Threads), [&] {
    Point Lo, Hi, At;
    At.fill(B.getInt64(0));
    Value *Number = Thread;
    for (unsigned Dim = stream::NumDims; Dim-- > K.firstDim();) {
      Value *First = B.word(Words.lo(Dim)), *End = B.word(Words.hi(Dim));
      Value *Shared = B.CreateIsNotNull(B.CreateAnd(Parallel, 1U << Dim));
      Value *Extent = B.CreateSelect(
          Shared, B.CreateTrunc(B.CreateSub(End, First), B.getInt32Ty()), One);
      Lo[Dim] = B.CreateAdd(
          First, B.CreateZExt(B.CreateURem(Number, Extent), B.getInt64Ty()));
      Hi[Dim] =
          B.CreateSelect(Shared, B.CreateAdd(Lo[Dim], B.getInt64(1)), End);
      Number = B.CreateUDiv(Number, Extent);
    }
    std::function<void(unsigned)> Nest = [&](unsigned Dim) {
      if (Dim == stream::NumDims)
        return Body(At, Thread);
      B.emitLoop(Lo[Dim], Hi[Dim], B.getInt64(1), [&](Value *Counter) {
        At[Dim] = Counter;
        Nest(Dim + 1);
      });
    };
    Nest(K.firstDim());
    if (Finish)
      Finish();
  });
  B.CreateRetVoid();
}

static void emitInspection(Program &Into, EntryKind Kind,
                           const stream::Kernel &K, ArrayRef<TablePlan> Tables,
                           const std::vector<bool> &Needed) {
  KernelWords Words(K);
  Builder B(Into, Kind, Words.Total, BlockSize);
  Value *FirstOwner = B.word32(Words.at(FirstOwnerWord));
  // An access lies in the granules of its first and last bytes.
  auto Visit = [&](const Node &N, Value *Offset, Value *Me) {
    Value *Granule =
        B.CreateAShr(Offset, Log2_32(Tables[N.Index].GranuleInBytes));
    Value *Slot = B.CreateGEP(
        B.getInt32Ty(), B.pointer(Words.at(OwnersWord) + N.Index), Granule);
    if (Kind == EntryKind::Claim) {
      B.CreateStore(Me, Slot);
      return;
    }
    Value *Owner = B.CreateLoad(B.getInt32Ty(), Slot);
    Value *Claimed = B.CreateICmpUGE(Owner, FirstOwner);
    B.emitIf(B.CreateAnd(Claimed, B.CreateICmpNE(Owner, Me)),
             [&] { B.CreateStore(FirstOwner, conflictFlag(B, Words)); });
  };
  emitBox(B, K, B.getFalse(), [&](const Point &At, Value *Thread) {
    Iteration I(B, K, At);
    I.emit(Needed);
    Value *Me = B.CreateAdd(FirstOwner, Thread);
    for (const Node &N : K.Nodes) {
      if (!N.isIndirect() || !Tables[N.Index].GranuleInBytes ||
          (Kind == EntryKind::Claim && !N.writes()))
        continue;
      B.emitIf(I.maskOf(N), [&] {
        Value *Offset = I[N.Operands[0]];
        unsigned Size = bytesOf(N.Ty);
        Visit(N, Offset, Me);
        if (provenAlignment(K, N) != Size)
          Visit(N, B.CreateAdd(Offset, B.getInt64(Size - 1)), Me);
      });
    }
  });
}

void gpu::emitInOrder(Program &Into, const stream::Kernel &K,
                      ArrayRef<TablePlan> Tables) {
  std::vector<bool> Inspected = inspectedNodes(K, Tables);
  if (!Inspected.empty())
    for (EntryKind Kind : {EntryKind::Claim, EntryKind::Check})
      emitInspection(Into, Kind, K, Tables, Inspected);

  KernelWords Words(K);
  Builder B(Into, EntryKind::InOrder, Words.Total, BlockSize);
  Value *Alone = B.getFalse();
  if (!Inspected.empty()) {
    Value *Failed = B.CreateLoad(B.getInt32Ty(), conflictFlag(B, Words));
    Alone = B.CreateICmpEQ(Failed, B.word32(Words.at(FirstOwnerWord)));
  }
  Accumulators Sums(B, K);
  emitBox(
      B, K, Alone,
      [&](const Point &At, Value *) {
        Iteration I(B, K, At);
        Sums.run(I, std::vector<bool>(K.Nodes.size(), true));
      },
      [&] { Sums.storeResults(); });
}
