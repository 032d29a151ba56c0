// Finds how far a kernel's gathers and scatters reach, by running just the
// nodes that compute their offsets; and folds two partial results into one.

#include "sluice/Target/CPU/Inspect.h"
#include "Body.h"
#include "sluice/Stream/Lowering.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::cpu;
using stream::InnerDim;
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

namespace {

/// Emits the loops of an inspector.
class Inspector {
public:
  Inspector(IRBuilder<> &B, const stream::Kernel &K,
            const std::vector<bool> &Needed, const Isa &Set,
            const Arguments &Args, unsigned Lanes)
      : B(B), K(K), Needed(Needed), Set(Set), Args(Args), Lanes(Lanes) {}

  /// The box's rows must have at least as many iterations as there are lanes.
  void emit(Value *Box, Value *Results) {
    Type *Ty = lowerType(B.getContext(), stream::Type::I64, Lanes);
    for (size_t Table = 0; Table < K.Tables.size(); ++Table)
      Ranges.append({ConstantInt::getSigned(Ty, INT64_MAX),
                     ConstantInt::getSigned(Ty, INT64_MIN)});
    emitFrom(0, Box);
    for (auto [Index, Limit] : enumerate(Ranges))
      B.CreateStore(Lanes == 1 ? Limit
                    : Index % 2
                        ? B.CreateIntMaxReduce(Limit, /*IsSigned=*/true)
                        : B.CreateIntMinReduce(Limit, /*IsSigned=*/true),
                    wordAt(B, Results, Index));
  }

private:
  void emitFrom(unsigned Dim, Value *Box) {
    if (Dim == NumDims)
      return emitIteration();
    const unsigned Step = Dim == InnerDim ? Lanes : 1;
    Value *Lo = loadWord(B, Box, Dim), *Hi = loadWord(B, Box, NumDims + Dim);
    Value *Last = B.CreateSub(Hi, B.getInt64(Step));
    emitLoop(B, Lo, Hi, Step, Ranges, [&](Value *Counter) {
      // The last vector of a row overlaps the one before.
      At[Dim] = Step == 1
                    ? Counter
                    : B.CreateBinaryIntrinsic(Intrinsic::smin, Counter, Last);
      emitFrom(Dim + 1, Box);
    });
  }

  void emitIteration() {
    Body Values(B, K, Args, Set, Lanes, At, nullptr);
    // Apart from Ranges, so that the next iteration waits for one operation.
    SmallVector<Value *> Own(Ranges.size());
    auto Widen = [&](Value *&Limit, size_t Index, Value *By) {
      Limit =
          Limit ? B.CreateBinaryIntrinsic(
                      Index % 2 ? Intrinsic::smax : Intrinsic::smin, Limit, By)
                : By;
    };
    for (auto [Id, N] : enumerate(K.Nodes)) {
      if (Needed[Id])
        Values.emit(Id);
      if (!N.isIndirect())
        continue;
      Value *Offset = Values[N.Operands[0]], *Happens = Values.maskOf(N);
      auto Note = [&](size_t Index, Value *Limit, int64_t Neutral) {
        if (Happens)
          Limit =
              B.CreateSelect(Happens, Limit,
                             ConstantInt::getSigned(Limit->getType(), Neutral));
        Widen(Own[Index], Index, Limit);
      };
      Note(2 * N.Index, Offset, INT64_MAX);
      Note(2 * N.Index + 1,
           B.CreateAdd(Offset,
                       ConstantInt::get(Offset->getType(), bytesOf(N.Ty))),
           INT64_MIN);
    }
    for (auto [Index, Limit] : enumerate(Own))
      if (Limit)
        Widen(Ranges[Index], Index, Limit);
  }

  IRBuilder<> &B;
  const stream::Kernel &K;
  const std::vector<bool> &Needed;
  const Isa &Set;
  const Arguments &Args;
  unsigned Lanes;
  Position At;
  /// For each table, the least offset and the greatest end so far.
  SmallVector<Value *> Ranges;
};

} // namespace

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
  Value *Box = F->getArg(1), *Results = F->getArg(2);
  const Arguments Args(B, K, F->getArg(0));
  Arguments Dense = Args;
  Dense.assumeDense(K);
  auto EmitScalar = [&] {
    Inspector(B, K, Needed, Set, Args, 1).emit(Box, Results);
  };
  // Before AVX2, x86 is slow to compare vectors of 64-bit offsets.
  const unsigned Lanes = Set.lanesFor(sizeof(int32_t), 0);
  if (!K.Rank || (Host.getTargetTriple().isX86() && !Set.HasPermutes)) {
    EmitScalar();
  } else {
    Value *Fits =
        B.CreateICmpSGE(B.CreateSub(loadWord(B, Box, NumDims + InnerDim),
                                    loadWord(B, Box, InnerDim)),
                        B.getInt64(Lanes));
    for (auto [N, IsNeeded] : zip(K.Nodes, Needed))
      if (IsNeeded && N.isTap())
        Fits = B.CreateAnd(B.CreateICmpEQ(Args.stride(N.Index, InnerDim),
                                          Dense.stride(N.Index, InnerDim)),
                           Fits);
    emitIf(
        B, Fits,
        [&] { Inspector(B, K, Needed, Set, Dense, Lanes).emit(Box, Results); },
        EmitScalar);
  }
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
      Parts.push_back(fromWord(B, loadWord(B, &Words, Index), A.Ty));
    B.CreateStore(toWord(B, lowerOperation(B, {*A.Fold, A.Ty}, Parts)),
                  wordAt(B, F->getArg(0), Index));
  }
  B.CreateRetVoid();
  return F;
}
