// Chooses the versions of a kernel, and emits the entry point that picks one by
// the strides and the processor.

#include "sluice/Target/CPU/Run.h"
#include "Body.h"
#include "ChainSteps.h"
#include "Chains.h"
#include "Loops.h"
#include "Members.h"
#include "SharedSums.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::cpu;
using stream::InnerDim;
using stream::Kernel;
using stream::Node;
using stream::Op;

/// The most lanes that keep the kernel's meaning.
static unsigned safeLanesOf(const Kernel &K) {
  bool InOrder = any_of(K.Accumulators, [](auto &A) { return !A.Fold; });
  if (!K.Rank || (InOrder && !findChains(K)) ||
      any_of(K.Nodes, [&](const Node &N) {
        return N.Opcode == Op::Store && !K.Streams[N.Index].varies(InnerDim);
      }))
    return 1;
  return bit_floor(K.SafeWidth);
}

constexpr size_t NodesInCall = 20;

/// libm is called lane by lane. Where calls that always happen are most of the
/// work, vectors would only be emptied and filled.
static bool alwaysCalls(const Kernel &K) {
  size_t NumCalls = count_if(
      callsInRow(K), [](const Node *N) { return N->Mask == stream::NoNode; });
  return NumCalls * NodesInCall >= K.Nodes.size();
}

static unsigned lanesFor(const Kernel &K, const Isa &Set, const Options &Opts) {
  if (!Opts.VectorLength && alwaysCalls(K))
    return 1;
  unsigned Widest = 0;
  for (const Node &N : K.Nodes)
    if (classOf(N.Opcode) == stream::OpClass::Memory &&
        (N.isIndirect() || K.Streams[N.Index].varies(InnerDim)))
      Widest = std::max(Widest, bytesOf(N.Ty));
  return std::min(safeLanesOf(K),
                  Set.lanesFor(Widest ? Widest : 8, Opts.VectorLength));
}

bool sluice::overlapsIterations(const Kernel &K) {
  return safeLanesOf(K) > 1 || planWavefront(K).NumRows > 1;
}

/// With many calls under conditions, a wider version would cost much time to
/// compile and gain none.
static bool isMostlyCalls(const Kernel &K) {
  constexpr size_t MinCalls = 8;
  size_t NumCalls = callsInRow(K).size();
  return NumCalls >= MinCalls && NumCalls * NodesInCall >= K.Nodes.size();
}

/// The versions for dense strides, the widest first.
static SmallVector<Version, 3> versionsOf(const Module &Host, const Kernel &K,
                                          const Options &Opts) {
  SmallVector<Isa, 3> Sets = isasFor(Host, K);
  // The rounding of a sum depends on the lanes, and must not on the processor.
  if (roundsByLanes(K) || isMostlyCalls(K) ||
      lanesFor(K, Sets.front(), Opts) == 1)
    Sets.erase(Sets.begin(), Sets.end() - 1);
  SmallVector<Version, 3> Versions;
  for (const Isa &Set : Sets) {
    unsigned Lanes = lanesFor(K, Set, Opts);
    Versions.push_back({Set, Lanes, Lanes == 1 ? planWavefront(K) : Wavefront(),
                        Version::Dense});
    Versions.back().MayWiden = !Opts.VectorLength;
  }
  return Versions;
}

/// Whether the launch's strides are as assumed; null if they always are.
static Value *hasStrides(IRBuilderBase &B, const Kernel &K,
                         const Arguments &Args, Version::Assumption Assumed) {
  Value *Holds = nullptr;
  for (auto [Index, S] : enumerate(K.Streams))
    for (unsigned Dim = 0; Dim < stream::NumDims; ++Dim) {
      Value *Stride = Args.stride(Index, Dim);
      if (S.StrideInBytes[Dim])
        continue;
      if (Dim == InnerDim && Assumed == Version::Dense)
        Holds = bothMasks(B, Holds,
                          B.CreateICmpEQ(Stride, B.getInt64(bytesOf(S.Ty))));
      else if (K.Ordered)
        Holds = bothMasks(B, Holds, B.CreateIsNotNull(Stride));
    }
  return Holds;
}

/// The version for a recurrence that runs down columns, if it may. With the
/// least skew, the rows of its wavefront share their cache lines.
static std::optional<Version> stridedWavefront(const Kernel &K,
                                               const Isa &Set) {
  Wavefront Wave = planWavefront(K);
  if (Wave.NumRows == 1 || all_of(K.Streams, [](const stream::Stream &S) {
        return S.StrideInBytes[InnerDim].has_value();
      }))
    return std::nullopt;
  Wave.Skew = Wave.LeastSkew;
  return Version{Set, 1, Wave, Version::NonZero};
}

/// On shorter rows, the partial vectors cost more than a chain's latency hides.
static Value *hasLongRows(IRBuilderBase &B, Value *Box) {
  constexpr int64_t MinLength = 16;
  Value *Lo = loadWord(B, Box, InnerDim);
  return B.CreateICmpSGE(
      B.CreateSub(loadWord(B, Box, stream::NumDims + InnerDim), Lo),
      B.getInt64(MinLength));
}

/// Whether the launch's streams lie as expected; null if nothing is.
static Value *hasMembers(IRBuilderBase &B, const Arguments &Args,
                         ArrayRef<MemberPlace> Members) {
  Value *Holds = nullptr;
  auto Require = [&](Value *X, Value *Y) {
    if (X != Y)
      Holds = bothMasks(B, Holds, B.CreateICmpEQ(X, Y));
  };
  for (auto [Index, Place] : enumerate(Members)) {
    if (Place.First == Index)
      continue;
    Require(B.CreateSub(Args.base(Index), Args.base(Place.First)),
            B.getInt64(Place.DistanceInBytes));
    for (unsigned Dim = 0; Dim < stream::NumDims; ++Dim)
      Require(Args.stride(Index, Dim), Args.stride(Place.First, Dim));
  }
  return Holds;
}

/// That of Run has three parameters, and that of a trial four.
static FunctionType *typeOfRun(LLVMContext &C, bool IsTrial) {
  const SmallVector<Type *> Pointers(3 + IsTrial, PointerType::getUnqual(C));
  return FunctionType::get(Type::getVoidTy(C), Pointers, false);
}

/// Ends the function that B is in, and hands on its arguments. Others are null.
static void jumpTo(IRBuilderBase &B, Function *Callee) {
  SmallVector<Value *> Passed(
      make_pointer_range(B.GetInsertBlock()->getParent()->args()));
  Passed.resize(Callee->arg_size(), ConstantPointerNull::get(B.getPtrTy()));
  B.CreateCall(Callee, Passed)->setTailCall();
  B.CreateRetVoid();
}

static RunFunction emitVersions(Module &Host, const Kernel &K,
                                const Options &Opts,
                                ArrayRef<MemberPlace> Members, bool IsTrial) {
  IRBuilder<> B(Host.getContext());
  FunctionType *Ty = typeOfRun(B.getContext(), IsTrial);
  auto EmitVersion = [&](const Kernel &Of, const Version &S) {
    Function *F = S.Set.createFunction(Host, Ty, "sluice.run." + K.Name);
    F->addFnAttr(Attribute::NoInline);
    emitLoops(*F, Of, S);
    return F;
  };
  SmallVector<Version, 3> Versions = versionsOf(Host, K, Opts);
  for (Version &S : Versions)
    S.Members = Members;
  const Version &Own = Versions.back();
  RunFunction Result{Own.Set.createFunction(Host, Ty, "sluice.run." + K.Name),
                     Own.Lanes};
  Function *Entry = Result.Entry;
  B.SetInsertPoint(BasicBlock::Create(B.getContext(), "entry", Entry));
  auto Jump = [&](const Kernel &Of, const Version &S) {
    jumpTo(B, EmitVersion(Of, S));
  };
  // Leave ends with a jump.
  auto LeaveIf = [&](Value *Condition, function_ref<void()> Leave) {
    auto *Taken = BasicBlock::Create(B.getContext(), "version", Entry);
    auto *Other = BasicBlock::Create(B.getContext(), "other", Entry);
    B.CreateCondBr(Condition, Taken, Other);
    B.SetInsertPoint(Taken);
    Leave();
    B.SetInsertPoint(Other);
  };
  auto JumpToWidest = [&](const Kernel &Of, ArrayRef<Version> Choices) {
    for (const Version &S : drop_end(Choices)) {
      Value *Supported =
          B.CreateLoad(B.getInt32Ty(), Host.getOrInsertGlobal("sluice_cpu_isa",
                                                              B.getInt32Ty()));
      LeaveIf(B.CreateICmpUGE(Supported, B.getInt32(S.Set.Level)),
              [&] { Jump(Of, S); });
    }
    Jump(Of, Choices.back());
  };

  const Arguments Args(B, K, Entry->getArg(0));
  Value *Fits = hasStrides(B, K, Args, Version::Dense);
  Fits = bothMasks(B, Fits, hasMembers(B, Args, Members));
  if (Own.Lanes > 1 && findChains(K))
    Fits = bothMasks(B, Fits, hasLongRows(B, Entry->getArg(1)));
  if (Fits)
    LeaveIf(B.CreateNot(Fits), [&] {
      if (std::optional<Version> Strided = stridedWavefront(K, Own.Set))
        LeaveIf(hasStrides(B, K, Args, Version::NonZero),
                [&] { Jump(K, *Strided); });
      Jump(K, {Own.Set});
    });
  if (std::optional<AlikeMembers> Alike = findAlikeMembers(K))
    LeaveIf(Alike->fit(B, Args, Entry->getArg(1)), [&] {
      SmallVector<Version, 3> Choices = versionsOf(Host, Alike->Dense, Opts);
      for (Version &S : Choices)
        S.NumMembers = Alike->Streams.size();
      JumpToWidest(Alike->Dense, Choices);
    });
  JumpToWidest(K, Versions);
  finishFunction(*Entry);

  if (Versions.size() > 1) {
    SmallVector<uint32_t> Lanes;
    for (const Version &S : reverse(Versions))
      Lanes.push_back(S.Lanes);
    Result.Wider =
        embedConstant(Host, ConstantDataArray::get(B.getContext(), Lanes));
  }
  return Result;
}

RunFunction sluice::emitRun(Module &Host, const Kernel &Source,
                            const Options &Opts,
                            ArrayRef<MemberPlace> Members) {
  const Kernel K = settleSteps(Host, Source);
  const std::optional<SharedSums> Shared =
      versionsOf(Host, K, Opts).back().Lanes > 1 ? findSharedSums(Host, K)
                                                 : std::nullopt;
  RunFunction Result = emitVersions(Host, K, Opts, Members, Shared.has_value());
  if (!Shared)
    return Result;
  Function *Whole = Result.Entry, *Terms = Whole;
  if (Shared->Terms)
    Terms =
        emitVersions(Host, *Shared->Terms, Opts, {}, /*IsTrial=*/true).Entry;
  Result.Sums = Shared->embed(K, *Whole, *Terms);
  Result.Entry = isasFor(Host, K).back().createFunction(
      Host, typeOfRun(Host.getContext(), /*IsTrial=*/false),
      "sluice.run." + K.Name);
  IRBuilder<> B(BasicBlock::Create(Host.getContext(), "entry", Result.Entry));
  jumpTo(B, Whole);
  return Result;
}
