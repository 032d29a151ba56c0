// A kernel computes the terms of its chains in vectors, and puts them in rows
// on the stack. From there they go one of two ways:
//
// - In order, straight after each vector. The next vector's work then overlaps
//   the chain's latency, as it does in the original.
// - If all chains are sums, a block at a time (ExactSum.cpp). Only a block that
//   cannot be added at once is read back, and runs in order. So do iterations
//   after it, twice as many at each failure, so that a sum that cancels loses
//   next to nothing.
//
// In a trial, the whole box is one block, and nothing runs in order.

#include "Chains.h"
#include "sluice/Runtime/Sums.h"
#include "sluice/Stream/Lowering.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::cpu;
using stream::Kernel;
using stream::Node;
using stream::NodeId;
using stream::Op;

/// A longer block more often has a tie or leaves its binade.
constexpr int64_t MinBlock = 64, MaxBlock = 256, MaxPauseInBlocks = 64;
/// Of a block's terms. The stack may be small.
constexpr int64_t MaxBlockInBytes = 8192;
constexpr unsigned MaxUnroll = 4;

static int64_t bytesOfTerms(const Kernel &K, ArrayRef<NodeId> Terms) {
  int64_t Bytes = 0;
  for (NodeId Id : Terms)
    Bytes += bytesOf(K.Nodes[Id].Ty);
  return Bytes;
}

/// A link has no effect. One that may be contracted is fused only if it stays
/// beside its product.
static bool mayBeLink(const Node &N) {
  return (isFloat(N.Ty) || N.Ty == stream::Type::I1) &&
         classOf(N.Opcode) != stream::OpClass::Memory && N.Opcode != Op::Call &&
         !N.SetsErrno && !N.Contracts && N.Mask == stream::NoNode;
}

std::vector<bool> cpu::findLinks(const Kernel &K) {
  std::vector<bool> IsLink;
  for (const Node &N : K.Nodes)
    IsLink.push_back(
        N.Opcode == Op::Current
            ? !K.Accumulators[N.Index].Fold
            : any_of(N.Operands, [&](NodeId O) { return IsLink[O]; }));
  return IsLink;
}

std::vector<bool> cpu::findVarying(const Kernel &K) {
  std::vector<bool> Varies;
  for (const Node &N : K.Nodes)
    Varies.push_back(
        (N.isTap() && K.Streams[N.Index].varies(stream::InnerDim)) ||
        (N.Opcode == Op::Counter && N.Index == stream::InnerDim) ||
        any_of(N.Operands, [&](NodeId O) { return Varies[O]; }));
  return Varies;
}

/// Whether a product has a negation above or below it. LLVM may move that into
/// a link, which shows if rounding is directed; but only if it sees both.
static bool negatesProduct(const Kernel &K, const std::vector<bool> &Varies,
                           NodeId Id, bool Negates = false, bool Rounds = false,
                           unsigned Depth = 7) {
  const Node &N = K.Nodes[Id];
  if (!Depth || !Varies[Id])
    return false;
  if (N.Opcode == Op::FNeg)
    Negates = true;
  else if (is_contained({Op::FMul, Op::FDiv, Op::FPTrunc}, N.Opcode))
    Rounds = true;
  else if (N.Opcode != Op::FPExt && N.Opcode != Op::Select)
    return false;
  return (Negates && Rounds) || any_of(N.Operands, [&](NodeId Operand) {
           return negatesProduct(K, Varies, Operand, Negates, Rounds,
                                 Depth - 1);
         });
}

std::optional<Chains> cpu::findChains(const Kernel &K) {
  Chains Found;
  std::vector<bool> IsLink = findLinks(K);
  SetVector<NodeId> Terms;
  for (auto [Id, N] : enumerate(K.Nodes)) {
    if (N.Mask != stream::NoNode && IsLink[N.Mask])
      return std::nullopt;
    if (!IsLink[Id])
      continue;
    if (!mayBeLink(N))
      return std::nullopt;
    Found.Links.push_back(Id);
    Terms.insert_range(N.Operands);
  }
  for (auto [Index, A] : enumerate(K.Accumulators))
    if (!A.Fold) {
      Found.Accumulators.push_back(Index);
      Terms.insert(A.Next);
    }
  copy_if(Terms, std::back_inserter(Found.Terms), [&](NodeId Id) {
    return !IsLink[Id] && K.Nodes[Id].Opcode != Op::Constant;
  });
  std::vector<bool> Varies = findVarying(K);
  if (K.Ordered || Found.Links.empty() || Found.Terms.empty() ||
      any_of(Found.Terms,
             [&](NodeId Id) { return negatesProduct(K, Varies, Id); }) ||
      bytesOfTerms(K, Found.Terms) * MinBlock > MaxBlockInBytes)
    return std::nullopt;
  return Found;
}

bool Chains::areSums(const Module &Host, const Kernel &K) const {
  return all_of(Accumulators, [&](unsigned Which) {
    return ExactSum::takes(Host, K, Links, Which);
  });
}

/// In memory, a condition takes a byte.
static Type *storedType(LLVMContext &C, stream::Type Ty, unsigned Lanes) {
  return lowerType(C, Ty == stream::Type::I1 ? stream::Type::I8 : Ty, Lanes);
}

ChainEmitter::ChainEmitter(IRBuilderBase &B, const Kernel &K, Chains Found,
                           unsigned Lanes, ArrayRef<AllocaInst *> AllTotals)
    : B(B), K(K), Parts(std::move(Found)), Lanes(Lanes) {
  BasicBlock &Entry = B.GetInsertBlock()->getParent()->getEntryBlock();
  const bool AreSums = Parts.areSums(*Entry.getModule(), K);
  Block = std::min<int64_t>(MaxBlock,
                            MaxBlockInBytes / bytesOfTerms(K, Parts.Terms));
  for (unsigned Which : Parts.Accumulators)
    Totals.push_back(AllTotals[Which]);
  uint64_t Bytes = 0;
  for (NodeId Id : Parts.Terms) {
    RowOffsets.push_back(Bytes);
    Bytes +=
        alignTo(((AreSums ? Block : 0) + Lanes) * bytesOf(K.Nodes[Id].Ty), 64);
  }
  Rows = IRBuilder<>(&Entry, Entry.begin())
             .CreateAlloca(ArrayType::get(B.getInt8Ty(), Bytes));
  Rows->setAlignment(Align(64));
  if (!AreSums)
    return;
  for (unsigned Which : Parts.Accumulators)
    Sums.emplace_back(B, K, Parts.Links, Which, Lanes);
  Held = createVariable(B, B.getInt64(0));
  if (Function *F = Entry.getParent(); F->arg_size() > 3)
    Shortcuts = F->getArg(3);
  // Most sums start at 0, and then grow too fast for a block.
  Pause = createVariable(
      B, B.CreateSelect(isTrial(), B.getInt64(0), B.getInt64(Block)));
  NextPause = createVariable(B, B.getInt64(0));
  aim();
}

Value *ChainEmitter::isTrial() {
  return Shortcuts ? B.CreateIsNotNull(Shortcuts) : B.getFalse();
}

Value *ChainEmitter::slot(unsigned Term, Value *Index) {
  return B.CreateGEP(
      storedType(B.getContext(), K.Nodes[Parts.Terms[Term]].Ty, 1),
      B.CreatePtrAdd(Rows, B.getInt64(RowOffsets[Term])), Index);
}

/// A value for each constant of K, and null for the other nodes.
static std::vector<Value *> constantsOf(LLVMContext &C, const Kernel &K,
                                        unsigned Lanes) {
  std::vector<Value *> Values;
  for (const Node &N : K.Nodes)
    Values.push_back(N.Opcode == Op::Constant ? lowerConstant(C, N, Lanes)
                                              : nullptr);
  return Values;
}

/// Carries Running through the iteration at Index of the rows.
void ChainEmitter::runOne(Value *Index, MutableArrayRef<Value *> Running) {
  std::vector<Value *> Values = constantsOf(B.getContext(), K, 1);
  for (auto [Term, Id] : enumerate(Parts.Terms)) {
    stream::Type Ty = K.Nodes[Id].Ty;
    Value *Read =
        B.CreateLoad(storedType(B.getContext(), Ty, 1), slot(Term, Index));
    Values[Id] = Ty == stream::Type::I1 ? B.CreateIsNeg(Read) : Read;
  }
  for (NodeId Id : Parts.Links) {
    const Node &N = K.Nodes[Id];
    auto Operands =
        map_to_vector(N.Operands, [&](NodeId O) { return Values[O]; });
    Values[Id] = N.Opcode == Op::Current
                     ? Running[find(Parts.Accumulators, N.Index) -
                               Parts.Accumulators.begin()]
                     : lowerOperation(B, N, Operands);
  }
  for (auto [Which, Next] : zip(Parts.Accumulators, Running))
    Next = Values[K.Accumulators[Which].Next];
}

/// Carries the totals through the first End iterations of the rows.
void ChainEmitter::runInOrder(Value *End) {
  auto Running =
      map_to_vector(Totals, [&](AllocaInst *T) { return valueOf(B, T); });
  int64_t Unroll = End == B.getInt64(Lanes) ? std::min(Lanes, MaxUnroll) : 1;
  emitLoop(B, B.getInt64(0), End, Unroll, Running, [&](Value *First) {
    for (int64_t Next : seq(Unroll))
      runOne(B.CreateAdd(First, B.getInt64(Next)), Running);
  });
  for (auto [Last, Total] : zip(Running, Totals))
    B.CreateStore(Last, Total);
}

void ChainEmitter::addToBlock(Body &Values, unsigned NumLanes, Value *Active) {
  std::vector<Value *> Terms = constantsOf(B.getContext(), K, Lanes);
  for (NodeId Id : Parts.Terms)
    Terms[Id] =
        NumLanes == Lanes ? Values[Id] : B.CreateVectorSplat(Lanes, Values[Id]);
  if (NumLanes != Lanes)
    Active = B.CreateNot(lanesFrom(B, B.getInt64(0), B.getInt64(1), Lanes));
  for (ExactSum &Sum : Sums)
    Sum.add(Terms, Active);
}

/// Brings the totals up to date, and decides how the next iterations run.
void ChainEmitter::endBlock() {
  Value *AllHold = B.getTrue(), *Zero = B.getInt64(0);
  SmallVector<Value *> Results;
  for (auto [Sum, Total] : zip(Sums, Totals)) {
    auto [Result, Holds] = Sum.end(valueOf(B, Total));
    Results.push_back(Result);
    AllHold = B.CreateAnd(AllHold, Holds);
  }
  emitIf(
      B, AllHold,
      [&] {
        for (auto [Result, Total] : zip(Results, Totals))
          B.CreateStore(Result, Total);
        B.CreateStore(Zero, NextPause);
      },
      [&] {
        runInOrder(valueOf(B, Held));
        Value *Next = valueOf(B, NextPause);
        B.CreateStore(Next, Pause);
        B.CreateStore(B.CreateBinaryIntrinsic(
                          Intrinsic::smin,
                          B.CreateAdd(B.CreateShl(Next, 1), B.getInt64(Block)),
                          B.getInt64(MaxPauseInBlocks * Block)),
                      NextPause);
        aim();
      });
  for (ExactSum &Sum : Sums)
    Sum.clear();
}

/// Whenever a total has moved in order, and so perhaps to another binade.
void ChainEmitter::aim() {
  for (auto [Sum, Total] : zip(Sums, Totals))
    Sum.aimAt(valueOf(B, Total));
}

void ChainEmitter::take(Body &Values, unsigned NumLanes, Value *Active) {
  assert((NumLanes == Lanes || (NumLanes == 1 && !Active)) &&
         "a vector, or one iteration");
  Value *Count = B.getInt64(NumLanes), *Zero = B.getInt64(0);
  if (Active)
    Count = B.CreateUnaryIntrinsic(
        Intrinsic::ctpop,
        B.CreateZExt(B.CreateBitCast(Active, B.getIntNTy(NumLanes)),
                     B.getInt64Ty()));
  // Nothing is held during a pause.
  Value *First = Held ? valueOf(B, Held) : Zero;
  for (auto [Term, Id] : enumerate(Parts.Terms))
    B.CreateAlignedStore(
        B.CreateSExtOrBitCast(
            Values[Id], storedType(B.getContext(), K.Nodes[Id].Ty, NumLanes)),
        slot(Term, First), Align(1));
  if (Sums.empty())
    return runInOrder(Count);
  emitIf(
      B, B.CreateICmpSGT(valueOf(B, Pause), Zero),
      [&] {
        runInOrder(Count);
        B.CreateStore(B.CreateSub(valueOf(B, Pause), Count), Pause);
        emitRarely(B, B.CreateICmpSLE(valueOf(B, Pause), Zero), [&] { aim(); });
      },
      [&] {
        addToBlock(Values, NumLanes, Active);
        B.CreateStore(B.CreateAdd(First, Count), Held);
        emitRarely(B, B.CreateICmpSGE(valueOf(B, Held), B.getInt64(Block)),
                   [&] {
                     emitIf(B, B.CreateNot(isTrial()), [&] { endBlock(); });
                     B.CreateStore(Zero, Held);
                   });
      });
}

void ChainEmitter::finish() {
  if (!Held)
    return;
  if (!Shortcuts)
    return runInOrder(valueOf(B, Held));
  emitIf(
      B, isTrial(),
      [&] {
        for (auto [Sum, Total, Which] : zip(Sums, Totals, Parts.Accumulators)) {
          Value *Own = B.CreatePtrAdd(
              Shortcuts, B.getInt64(Which * sizeof(sluice_shortcut)));
          B.CreateStore(Sum.endTrial(valueOf(B, Total), Own), Total);
        }
      },
      [&] { runInOrder(valueOf(B, Held)); });
}
