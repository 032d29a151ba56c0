// Finds how far a kernel's gathers and scatters reach, by running just the
// nodes that compute their offsets; and folds two partial results into one.

#include "sluice/Target/CPU/Inspect.h"
#include "Body.h"
#include "sluice/Stream/Lowering.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::cpu;
using stream::Node;
using stream::NumDims;
using stream::Op;

static Function *createHelper(Module &Host, const stream::Kernel &K,
                              const Isa &Set, StringRef Role,
                              unsigned NumPointers, IRBuilder<> &B) {
  SmallVector<Type *> Pointers(NumPointers, B.getPtrTy());
  Function *F = Set.createFunction(
      Host, FunctionType::get(B.getVoidTy(), Pointers, false),
      "sluice." + Role + "." + K.Name);
  B.SetInsertPoint(BasicBlock::Create(B.getContext(), "entry", F));
  return F;
}

static Value *wordAt(IRBuilder<> &B, Value *Words, unsigned Index) {
  return B.CreateConstInBoundsGEP1_32(B.getInt64Ty(), Words, Index);
}

std::vector<bool> sluice::indexingSlice(const stream::Kernel &K) {
  SmallVector<stream::NodeId> Roots;
  for (const Node &N : K.Nodes)
    if (N.isIndirect()) {
      Roots.push_back(N.Operands[0]);
      if (N.Mask != stream::NoNode)
        Roots.push_back(N.Mask);
    }
  return K.slice(Roots);
}

Function *sluice::emitInspect(Module &Host, const stream::Kernel &K) {
  std::vector<bool> Needed = indexingSlice(K);
  for (auto [N, IsNeeded] : zip(K.Nodes, Needed)) {
    // In an ordered kernel, an index may be written before it is read.
    bool MayChange = N.Opcode == Op::Load && K.Ordered &&
                     any_of(K.Nodes, [&N = N](const Node &W) {
                       return W.Opcode == Op::Store && W.Index == N.Index;
                     });
    if (IsNeeded && (MayChange || N.Opcode == Op::Gather ||
                     N.Opcode == Op::Current || N.SetsErrno))
      return nullptr;
  }
  if (K.Tables.empty())
    return nullptr;

  IRBuilder<> B(Host.getContext());
  Isa Set = isasFor(Host, K).back();
  Function *F = createHelper(Host, K, Set, "inspect", 3, B);
  Arguments Args(B, K, F->getArg(0));
  SmallVector<Value *> Ranges;
  for (size_t Table = 0; Table < K.Tables.size(); ++Table)
    Ranges.append({B.getInt64(INT64_MAX), B.getInt64(INT64_MIN)});

  Position At;
  std::function<void(unsigned)> EmitFrom = [&](unsigned Dim) {
    if (Dim < NumDims) {
      auto Bound = [&](unsigned Word) {
        return B.CreateLoad(B.getInt64Ty(), wordAt(B, F->getArg(1), Word));
      };
      Value *Lo = Bound(Dim), *Hi = Bound(NumDims + Dim);
      emitLoop(B, Lo, Hi, 1, Ranges, [&](Value *Counter) {
        At[Dim] = Counter;
        EmitFrom(Dim + 1);
      });
      return;
    }
    Body Values(B, K, Args, Set, 1, At, nullptr);
    for (auto [Id, N] : enumerate(K.Nodes)) {
      if (Needed[Id])
        Values.emit(Id);
      if (!N.isIndirect())
        continue;
      Value *Offset = Values[N.Operands[0]], *Happens = Values.maskOf(N);
      auto Widen = [&](Value *&Limit, Intrinsic::ID Bound, Value *By) {
        Value *Wider = B.CreateBinaryIntrinsic(Bound, Limit, By);
        Limit = Happens ? B.CreateSelect(Happens, Wider, Limit) : Wider;
      };
      Widen(Ranges[2 * N.Index], Intrinsic::smin, Offset);
      Widen(Ranges[2 * N.Index + 1], Intrinsic::smax,
            B.CreateAdd(Offset, B.getInt64(bytesOf(N.Ty))));
    }
  };
  EmitFrom(0);
  for (auto [Index, Limit] : enumerate(Ranges))
    B.CreateStore(Limit, wordAt(B, F->getArg(2), Index));
  B.CreateRetVoid();
  finishFunction(*F);
  return F;
}

Function *sluice::emitCombine(Module &Host, const stream::Kernel &K) {
  if (K.Accumulators.empty() ||
      any_of(K.Accumulators,
             [](const stream::Accumulator &A) { return !A.Fold; }))
    return nullptr;
  return emitCombineOfFolds(Host, K);
}

Function *sluice::emitCombineOfFolds(Module &Host, const stream::Kernel &K) {
  IRBuilder<> B(Host.getContext());
  Function *F = createHelper(Host, K, isasFor(Host, K).back(), "combine", 2, B);
  for (auto [Index, A] : enumerate(K.Accumulators)) {
    if (!A.Fold)
      continue;
    SmallVector<Value *, 2> Parts;
    for (Argument &Words : F->args())
      Parts.push_back(fromWord(
          B, B.CreateLoad(B.getInt64Ty(), wordAt(B, &Words, Index)), A.Ty));
    B.CreateStore(toWord(B, lowerOperation(B, {*A.Fold, A.Ty}, Parts)),
                  wordAt(B, F->getArg(0), Index));
  }
  B.CreateRetVoid();
  return F;
}
