// Kernels whose iterations are independent, and copies. Neighbouring threads
// take neighbouring innermost iterations.

#include "Phases.h"

using namespace sluice;
using namespace sluice::device;
using gpu::EntryKind;
using stream::InnerDim;
using stream::Kernel;
using stream::NumDims;
using stream::Op;

Point device::pointOf(Value Number, const Point &Extents, unsigned FirstDim) {
  Point At;
  for (unsigned Dim = NumDims; Dim-- > FirstDim;) {
    Value Extent = Extents[Dim].to(Number.Ty);
    At[Dim] = Dim == FirstDim ? Number : Number % Extent;
    Number = Number / Extent;
  }
  return At;
}

/// Shares the points of a box among the GridSize threads of a grid.
static void forEachPoint(Builder &B, const Point &Extents, unsigned FirstDim,
                         unsigned BlockSize, Value GridSize,
                         llvm::function_ref<void(const Point &)> Body) {
  auto Volume = [](const Point &Box) { return Box[0] * Box[1] * Box[2]; };
  if (!B.Device.MakesVectors)
    return B.loop("number", B.id(Id::InGrid, Long), Volume(Extents), GridSize,
                  [&](Value N) { Body(pointOf(N, Extents, FirstDim)); });
  // A block takes pieces of rows that are as long as itself.
  Point Pieces = Extents;
  Pieces[InnerDim] =
      B.let("pieces_in_row", (Extents[InnerDim] + (BlockSize - 1)) / BlockSize);
  B.loop("piece", B.id(Id::Block, Long), Volume(Pieces), GridSize / BlockSize,
         [&](Value Piece) {
           Point At = pointOf(Piece, Pieces, FirstDim);
           At[InnerDim] = B.let("column", At[InnerDim] * BlockSize +
                                              B.id(Id::InBlock, Long));
           B.ifThen(At[InnerDim] < Extents[InnerDim], [&] { Body(At); });
         });
}

static void buildGrid(Builder &B, const Kernel &K) {
  Signature S = {EntryKind::Grid, gpu::KernelWords(K).Total, 1};
  B.function(S, K.Location + ": a work-item for each iteration.", [&] {
    BoundKernel Nest(B, K, S.Kind);
    Point Thread;
    for (unsigned Dim = K.firstDim(); Dim < NumDims; ++Dim)
      Thread[Dim] = B.id(Id::InGrid, Long, Dim);
    Iteration I(Nest, Nest.counters(Thread));
    Value Exists = true;
    for (unsigned Dim = K.firstDim(); Dim < NumDims; ++Dim)
      Exists = Exists && I.counter(Dim) < Nest.hi(Dim);
    B.ifThen(Exists, [&] { B.run(I, std::vector(K.Nodes.size(), true)); });
  });
}

unsigned device::iterationsPerThread(const Kernel &K) {
  auto Count = [&](Op O) {
    return llvm::count_if(K.Nodes, [&](auto &N) { return N.Opcode == O; });
  };
  if (Count(Op::Scatter) || Count(Op::Load) > 24 || K.Nodes.size() > 200)
    return 1;
  return Count(Op::Load) > 12 || K.Nodes.size() > 100 ? 2 : 4;
}

/// The iterations of thread Number, so that rows of any length fill the
/// lanes. A kernel of rank 1 is cut into rows as long as a block. Iterations
/// past the end repeat the thread's first and do not count.
static void runThread(const BoundKernel &Nest, Value Number,
                      const Signature &S) {
  Builder &B = Nest.B;
  unsigned Outer = Nest.K.firstDim(), Count = S.IterationsPerThread;
  unsigned Spacing = Nest.K.Rank == 1 ? S.ThreadsPerBlock : 1;
  Point Extents = Nest.extents(Outer), At = pointOf(Number, Extents, Outer);
  Value Rest = At[Outer].to(Long), InRow = Rest & (Spacing - 1);
  At[Outer] = B.let("first", (Rest - InRow) * Count + InRow);
  Point Origin = Nest.counters(At);
  Value Left = B.let("left", Extents[Outer] - At[Outer]);
  B.ifThen(Nest.K.Rank == 1 ? 0 < Left : true, [&] {
    std::vector<Iteration> Iterations = {{Nest, Origin}};
    for (unsigned Ahead = Spacing; Ahead < Count * Spacing; Ahead += Spacing) {
      Value Counts = B.let("counts", Ahead < Left);
      Iterations.emplace_back(Nest, Origin, select(Counts, Ahead, 0), Counts);
    }
    std::vector<bool> Folded = Nest.K.dependsOn(Op::Current), Free = Folded;
    Free.flip();
    B.run(Iterations, Free, termsOfFolds(Nest.K));
    for (Iteration &I : Iterations)
      Nest.advance(I, Folded);
  });
}

stream::Node device::foldOf(const Kernel &K, const stream::Accumulator &A) {
  return A.Fold ? K.Nodes[A.Next] : stream::Node{Op::FAdd, A.Ty};
}

Value device::identityOf(Builder &B, const stream::Accumulator &A) {
  return B.constant(A.Ty, identityOf(A.Fold.value_or(Op::FAdd), A.Ty));
}

std::vector<Ref> device::foldBlock(const BoundKernel &Nest, unsigned Size,
                                   llvm::ArrayRef<unsigned> Accumulators) {
  Builder &B = Nest.B;
  const Kernel &K = Nest.K;
  Value Me = B.let("me", B.id(Id::InBlock));
  std::vector<Ref> Trees;
  for (unsigned Which : Accumulators) {
    const stream::Accumulator &A = K.Accumulators[Which];
    Trees.push_back(B.local(A.Name + "_tree", A.Ty, Size));
    Trees.back()[Me].set(Nest.Sums[Which]);
  }
  B.loop("level", 0, Value(llvm::Log2_32(Size)).to(UInt), 1, [&](Value Level) {
    Value Gap = B.let("gap", Size / 2 >> Level);
    B.barrier();
    B.ifThen(Me < Gap, [&] {
      for (auto [Which, Tree] : llvm::zip(Accumulators, Trees))
        Tree[Me].set(B.operate(foldOf(K, K.Accumulators[Which]),
                               {Tree[Me], Tree[Me + Gap]}));
    });
  });
  for (Ref &Tree : Trees)
    Tree = Tree[0];
  return Trees;
}

static void storePartialResults(const BoundKernel &Nest, unsigned Size) {
  Builder &B = Nest.B;
  unsigned Count = Nest.Sums.size();
  std::vector<Ref> Partial =
      foldBlock(Nest, Size, llvm::to_vector(llvm::seq(Count)));
  Ref Results = Nest.array(gpu::ResultsWord, "results", ULong);
  B.ifThen(B.id(Id::InBlock) == 0, [&] {
    for (unsigned I = 0; I < Count; ++I)
      Results[B.id(Id::Block) * Count + I].set(toWord(Partial[I]));
  });
}

static void buildParallel(Builder &B, const Kernel &K) {
  bool InRows = B.Device.MakesVectors, Folds = !K.Accumulators.empty();
  if (InRows && !Folds)
    return buildGrid(B, K);
  // Many accumulators need a smaller block, for their trees to fit.
  unsigned Size = B.Device.BlockSize;
  while (Size > 1 && Size * K.Accumulators.size() * sizeof(int64_t) >
                         B.Device.MaxLocalInBytes)
    Size /= 2;
  Signature S = {EntryKind::Parallel, gpu::KernelWords(K).Total, Size,
                 InRows ? 1 : iterationsPerThread(K)};
  B.function(S, K.Location + ": each work-group leaves a partial result.", [&] {
    BoundKernel Nest(B, K, S.Kind);
    Value GridSize = Nest.word(gpu::GridSizeWord, "workers");
    if (InRows) {
      forEachPoint(B, Nest.extents(K.firstDim()), K.firstDim(), Size, GridSize,
                   [&](const Point &At) {
                     Iteration I(Nest, Nest.counters(At));
                     Nest.advance(I, std::vector(K.Nodes.size(), true));
                   });
      return storePartialResults(Nest, Size);
    }
    Value Me = B.id(Id::InGrid), End = Nest.word(gpu::NumThreadsWord, "count");
    auto Run = [&](Value N) { runThread(Nest, N, S); };
    if (!Folds)
      return B.ifThen(Me < End, [&] { Run(Me); });
    B.loop("number", Me, End, GridSize, Run);
    storePartialResults(Nest, Size);
  });
}

std::string device::buildKernel(Builder &B, const stream::Kernel &K) {
  bool Independent = K.Rank && !K.Ordered;
  auto Folds = [](const stream::Accumulator &A) { return A.Fold.has_value(); };
  if (Independent && llvm::all_of(K.Accumulators, Folds))
    buildParallel(B, K);
  else if (!Independent || !buildOrderedFold(B, K))
    buildInOrder(B, K);
  std::string Plan =
      gpu::bytesOfArray<gpu::TablePlan>(gpu::planTables(K)).str();
  if (std::optional<gpu::PhasePlan> Shape = buildPhases(B, K))
    Plan += gpu::bytesOfArray<gpu::PhasePlan>(*Shape);
  return Plan;
}

/// The bytes at a point of the sluice_view at Word.
static Ref bytesAt(Builder &B, unsigned Word, llvm::StringRef Name,
                   const Point &At) {
  Value Offset = 0;
  for (unsigned Dim = 0; Dim < NumDims; ++Dim) {
    llvm::StringRef Counter = counterName(Dim, NumDims);
    Offset =
        Offset + At[Dim] * B.word(Word + 1 + Dim, Name + "_d" + Counter, Long);
  }
  return B.array(Word, Name, Byte, Use::Written)[B.let(Name + "_at", Offset)];
}

void device::buildCopyBox(Builder &B) {
  auto Copy = [&](Point At) {
    At = {B.let("plane", At[0]), B.let("row", At[1]), At[InnerDim]};
    Ref From = bytesAt(B, gpu::CopyFromWord, "from", At);
    Ref To = bytesAt(B, gpu::CopyToWord, "to", At);
    Value Size = B.word(gpu::CopyElementSizeWord, "size", Long);
    for (stream::Type Ty : {Byte.Bits, stream::Type::I16, UInt.Bits, Long.Bits})
      B.ifThen(Size == bytesOf(Ty), [&] {
        From.Ty = To.Ty = Ty;
        To.set(From);
      });
  };
  Signature S = {gpu::EntryKind::CopyBox, gpu::NumCopyWords,
                 B.Device.BlockSize};
  B.function(S, "Copies a box, to bring a cascade's results home.", [&] {
    Point Extents;
    for (unsigned Dim = 0; Dim < NumDims; ++Dim)
      Extents[Dim] = B.word(gpu::CopyExtentWord + Dim,
                            counterName(Dim, NumDims) + "_count", Long);
    forEachPoint(B, Extents, 0, S.ThreadsPerBlock,
                 B.word(gpu::CopyGridSizeWord, "workers", Long), Copy);
  });
}
