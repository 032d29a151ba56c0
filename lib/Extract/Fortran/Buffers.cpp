// In the copy, a buffer is a pure function of its size. So the stub of each
// part computes it like any other value that the nest does not change.

#include "Buffers.h"
#include "Flang.h"
#include "sluice/Extract/Scratch.h"
#include "sluice/Stream/NodeBuilder.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::fortran;

static constexpr StringLiteral BuffersMetadata = "sluice.buffers";

bool sluice::fortran::allowBuffers(const MarkedCode &Code) {
  Instruction *First = Code.Entry->getTerminator();
  if (First->hasMetadata(BuffersMetadata))
    return false;
  First->setMetadata(BuffersMetadata, MDNode::get(First->getContext(), {}));
  return true;
}

bool sluice::fortran::mayHaveBuffers(const PreparedNest &Nest) {
  return Nest.Code->Entry->getTerminator()->hasMetadata(BuffersMetadata);
}

Value *sluice::fortran::emitBuffer(PreparedNest &Nest, CallInst &Array,
                                   unsigned Number) {
  IRBuilder<> B(&Array);
  FunctionCallee Callee = Array.getModule()->getOrInsertFunction(
      ScratchInCopy, B.getPtrTy(), B.getInt32Ty(), B.getInt64Ty());
  auto *Pure = cast<Function>(Callee.getCallee());
  Pure->setDoesNotAccessMemory();
  Pure->setDoesNotThrow();
  Pure->setWillReturn();
  Pure->setSpeculatable();
  Value *Buffer =
      B.CreateCall(Callee, {B.getInt32(Number), Array.getArgOperand(0)});
  assume(Nest, B, B.CreateIsNotNull(Buffer));
  return Buffer;
}

/// Whether Other goes backwards or across through the same array, and so would
/// fail its guard.
static bool crosses(const stream::Stream &Other, const stream::Stream &Own) {
  auto IsReversed = [](auto Steps) {
    auto [First, Second] = Steps;
    return First.value_or(0) && Second == -*First;
  };
  const auto &Theirs = Other.StrideInBytes, &Ours = Own.StrideInBytes;
  return stream::sourceName(Other.Name) == stream::sourceName(Own.Name) &&
         Theirs != Ours &&
         (std::is_permutation(Theirs.begin(), Theirs.end(), Ours.begin()) ||
          any_of(zip(Theirs, Ours), IsReversed));
}

bool sluice::fortran::isIndependent(const Launches &All) {
  const stream::Kernel &K = All.Parts.front().Kernel;
  auto IsCrossed = [&](const stream::Node &N) {
    return N.writes() && any_of(K.Streams, [&](const stream::Stream &S) {
             return crosses(S, K.Streams[N.Index]);
           });
  };
  return All.isOneLaunch() && K.isStreamKernel() && none_of(K.Nodes, IsCrossed);
}

/// Adds By to the taps of a stream, and takes as much from its base.
static void moveTaps(Part &P, unsigned Index, const stream::Tap &By) {
  SmallDenseMap<int64_t, StoreInst *, 32> Words;
  for (Instruction &I : *P.Launch->getParent())
    if (auto *Store = dyn_cast<StoreInst>(&I))
      if (int64_t Offset = 0;
          GetPointerBaseWithConstantOffset(Store->getPointerOperand(), Offset,
                                           I.getDataLayout()) ==
          P.Launch->getArgOperand(1))
        Words[Offset / sizeof(int64_t)] = Store;
  unsigned First = stream::ArgumentLayout::base(Index);
  IRBuilder<> B(Words[First]);
  stream::Stream &S = P.Kernel.Streams[Index];
  for (auto [Dim, Step] : enumerate(By)) {
    Value *Stride = Words[First + 1 + Dim]->getValueOperand();
    Words[First]->setOperand(
        0, B.CreateSub(Words[First]->getValueOperand(),
                       B.CreateMul(Stride, B.getInt64(Step))));
    for (stream::Node &N : P.Kernel.Nodes)
      if (N.isTap() && N.Index == Index)
        N.Offset[Dim] += Step;
    for (auto *Cells : {&S.LiveIn, &S.LiveOut})
      if (*Cells) {
        (*Cells)->Lo[Dim] += Step;
        (*Cells)->Hi[Dim] += Step;
      }
  }
}

/// Fused code saves a copy only if that reads and writes at the same tap. No
/// other nest knows a buffer, so it can have any.
static void alignCopy(Part &Fills, Part &Copies) {
  const std::vector<stream::Node> &Nodes = Copies.Kernel.Nodes;
  auto Filled =
      make_filter_range(Fills.Kernel.Nodes, std::mem_fn(&stream::Node::writes));
  if (!Fills.Kernel.isStreamKernel() || !Copies.Kernel.isStreamKernel() ||
      Fills.Dims != Copies.Dims || !hasSingleElement(Filled) ||
      Nodes.size() != 2 || Nodes[0].Opcode != stream::Op::Load ||
      Nodes[1].Opcode != stream::Op::Store)
    return;
  stream::Tap By;
  for (auto [Step, From, To] : zip(By, Nodes[0].Offset, Nodes[1].Offset))
    Step = To - From;
  moveTaps(Fills, Filled.begin()->Index, By);
  moveTaps(Copies, Nodes[0].Index, By);
}

void sluice::fortran::provideBuffers(Launches &All) {
  Module &M = *All.Stub->getParent();
  SmallDenseMap<Value *, GlobalVariable *> Owners;
  for (Instruction &I : make_early_inc_range(instructions(*All.Stub))) {
    if (!asksForScratch(I))
      continue;
    IRBuilder<> B(&I);
    GlobalVariable *&Owner = Owners[I.getOperand(0)];
    if (!Owner)
      Owner = new GlobalVariable(M, B.getInt8Ty(), /*isConstant=*/false,
                                 GlobalValue::PrivateLinkage, B.getInt8(0),
                                 "sluice.buffer");
    CallInst *Call =
        B.CreateCall(M.getOrInsertFunction(ScratchFunction, B.getPtrTy(),
                                           B.getPtrTy(), B.getInt64Ty()),
                     {Owner, I.getOperand(1)});
    Call->setDoesNotThrow();
    Call->setOnlyAccessesInaccessibleMemory();
    I.replaceAllUsesWith(Call);
    I.eraseFromParent();
  }
  if (Owners.size() == 1 && All.Parts.size() == 2)
    alignCopy(All.Parts[0], All.Parts[1]);
}
