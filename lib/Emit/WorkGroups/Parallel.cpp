// Functions whose iterations are independent. Neighbouring work-items take
// neighbouring cells of a row in a way that the device's compiler can see, as
// that is how it makes vectors for a CPU.

#include "Iteration.h"
#include "Kernels.h"

using namespace sluice;
using namespace sluice::emit;
using namespace sluice::stream;
using gpu::EntryKind;
using llvm::formatv;

static constexpr unsigned BlockSize = 128;
/// Half of what every device has.
static constexpr unsigned MaxLocalInBytes = 16 << 10;

/// Bools have no size that devices agree on.
static Type storedAs(Type Ty) { return Ty == Type::I1 ? Type::I8 : Ty; }

void emit::printGrid(Dialect D, Program &Into, const Kernel &K) {
  DeviceFunction F(D, Into, "", EntryKind::Grid, gpu::KernelWords(K).Total, 1);
  Iteration I(F, K);
  llvm::SmallVector<std::string, NumDims> Tests;
  for (unsigned Dim = K.firstDim(); Dim < NumDims; ++Dim) {
    I.At[Dim] = F.define("long", I.counter(Dim),
                         I.lo(Dim) + " + (long)" + F.globalId(Dim));
    Tests.push_back(I.At[Dim] + " < " + I.hi(Dim));
  }
  F.Out.block("if (" + llvm::join(Tests, " && ") + ")",
              [&] { I.print(std::vector<bool>(K.Nodes.size(), true)); });
  F.finish(K.Location + ": a work-item for each iteration.");
}

static Point defineExtents(DeviceFunction &F, Iteration &I, const Kernel &K) {
  Point Extents;
  for (unsigned Dim = K.firstDim(); Dim < NumDims; ++Dim)
    Extents[Dim] = F.define("long", I.counter(Dim) + "_count",
                            I.hi(Dim) + " - " + I.lo(Dim));
  return Extents;
}

void emit::printTreeFold(Dialect D, Program &Into, const Kernel &K) {
  DeviceFunction F(D, Into, "", EntryKind::Parallel, gpu::KernelWords(K).Total,
                   BlockSize);
  Iteration I(F, K);
  for (auto [A, Sum] : llvm::zip(K.Accumulators, I.Sums))
    F.line("{0} {1} = {2};", typeName(A.Ty), Sum,
           printConstant(D, A.Ty, identityOf(*A.Fold, A.Ty)).Text);
  Point Cell = openRowPieces(F, defineExtents(F, I, K), BlockSize);
  for (unsigned Dim = K.firstDim(); Dim < NumDims; ++Dim)
    I.At[Dim] = F.define("long", I.counter(Dim), I.lo(Dim) + " + " + Cell[Dim]);
  I.advanceSums(std::vector<bool>(K.Nodes.size(), true));
  F.Out.close();
  F.Out.close();

  F.Out.blank();
  F.Out.comment("A fixed tree, so that every run gives the same bits.");
  std::string Me = F.define("int", "me", F.localId());
  std::string Gap = F.Scope.take("gap");
  std::vector<std::string> Trees;
  for (auto [A, Sum] : llvm::zip(K.Accumulators, I.Sums)) {
    Trees.push_back(F.local(Sum + "_tree", storedAs(A.Ty), BlockSize));
    F.line("{0}[{1}] = {2};", Trees.back(), Me, Sum);
  }
  F.open("for (int {0} = {1}; {0} > 0; {0} /= 2)", Gap, BlockSize / 2);
  F.barrier();
  F.open("if ({0} < {1})", Me, Gap);
  for (auto [A, Tree] : llvm::zip(K.Accumulators, Trees)) {
    Expr Mine = {formatv("{0}[{1}]", Tree, Me), Expr::Postfix};
    Expr Other = {formatv("{0}[{1} + {2}]", Tree, Me, Gap), Expr::Postfix};
    F.line("{0} = {1};", Mine.Text,
           printOperation(D, K.Nodes[A.Next], A.Ty, {Mine, Other}).Text);
  }
  F.Out.close();
  F.Out.close();
  F.open("if ({0} == 0)", Me);
  for (auto [Index, Tree] : llvm::enumerate(Trees))
    I.storeResult(plus(formatv("{0} * {1}", F.groupId(), Trees.size()).str(),
                       int64_t(Index)),
                  Index, {Tree + "[0]", Expr::Postfix});
  F.Out.close();
  F.finish(K.Location + ": each work-group leaves a partial result.");
}

/// Defines the counters of iteration Number.
static void placeCounters(DeviceFunction &F, Iteration &I, const Kernel &K,
                          const Point &Extents, std::string Number) {
  for (unsigned Dim = NumDims; Dim-- > K.firstDim();) {
    std::string Extent = "(uint)" + Extents[Dim];
    I.At[Dim] = F.define("long", I.counter(Dim),
                         I.lo(Dim) + " + " + Number +
                             (Dim == K.firstDim() ? "" : " % " + Extent));
    Number += " / " + Extent;
  }
}

bool emit::printOrderedFold(Dialect D, Program &Into, const Kernel &K) {
  std::optional<std::vector<NodeId>> Terms = gpu::termsOfFolds(K);
  if (!Terms)
    return false;
  llvm::erase_if(*Terms,
                 [&](NodeId Id) { return K.Nodes[Id].Opcode == Op::Constant; });
  if (Terms->size() * BlockSize * sizeof(int64_t) > MaxLocalInBytes)
    return false;
  std::vector<bool> Folded = K.dependsOn(Op::Current), Free = Folded;
  Free.flip();

  DeviceFunction F(D, Into, "", EntryKind::OrderedFold,
                   gpu::KernelWords(K).Total, BlockSize);
  // For the work-item that folds, each term is a leaf.
  Kernel Folding = K;
  Iteration I(F, K), Folder(F, Folding);
  Folder.Sums = I.Sums;
  I.startSums();
  Point Extents = defineExtents(F, I, K);
  std::string Me = F.define("uint", "me", F.localId());
  std::string Total = I.extra(gpu::NumThreadsWord, "iterations");
  std::string First = F.Scope.take("first"), Slot = F.Scope.take("slot");
  F.open("for (uint {0} = 0; {0} < {1}; {0} += {2})", First, Total, BlockSize);
  std::string Number = F.define("uint", "number", First + " + " + Me);
  F.open("if ({0} < {1})", Number, Total);
  placeCounters(F, I, K, Extents, Number);
  for (auto [Id, Value] : llvm::zip(*Terms, I.print(Free, *Terms))) {
    Node &Term = Folding.Nodes[Id];
    std::string Shared = F.local("terms", storedAs(Term.Ty), BlockSize);
    F.line("{0}[{1}] = {2};", Shared, Me, Value.Text);
    Folder.Given[Id] = {formatv("{0}[{1}]", Shared, Slot), Expr::Postfix};
    Term = {Op::Scalar, Term.Ty};
    Folded[Id] = true;
  }
  F.Out.close();
  F.barrier();
  for (auto [Id, N] : llvm::enumerate(K.Nodes))
    Folded[Id] = Folded[Id] || N.Opcode == Op::Constant;
  F.open("if ({0} == 0)", Me);
  F.open("for (uint {0} = 0; {0} < {1} && {2} + {0} < {3}; ++{0})", Slot,
         BlockSize, First, Total);
  Folder.advanceSums(Folded);
  F.Out.close();
  F.Out.close();
  F.barrier();
  F.Out.close();
  F.Out.block("if (" + Me + " == 0)", [&] { I.storeSums(); });
  F.finish(K.Location + ": one work-group computes the terms, and one "
                        "work-item takes them in source order.");
  return true;
}

void emit::printCopyBox(Dialect D, Program &Into) {
  DeviceFunction F(D, Into, "", EntryKind::CopyBox, gpu::NumCopyWords,
                   BlockSize);
  Point Extents, From, To;
  for (unsigned Dim = 0; Dim < NumDims; ++Dim) {
    llvm::StringRef Counter = counterName(Dim, NumDims);
    Extents[Dim] = F.wide(gpu::CopyExtentWord + Dim, Counter + "_count");
    From[Dim] = F.wide(gpu::CopyFromWord + 1 + Dim, "from_d" + Counter);
    To[Dim] = F.wide(gpu::CopyToWord + 1 + Dim, "to_d" + Counter);
  }
  Point Cell = openRowPieces(F, Extents, BlockSize);
  for (Type Ty : {Type::I8, Type::I16, Type::I32, Type::I64})
    F.Out.lineIf(formatv("{0} == {1}",
                         F.narrow(gpu::CopyElementSizeWord, "size"),
                         bytesOf(Ty))
                     .str(),
                 formatv("*({0})({1} + {2}) = *({0})({3} + {4});",
                         F.pointerTo(typeName(Ty)),
                         F.pointer(gpu::CopyToWord, "to", "uchar"),
                         subscriptOf(Cell, {}, To),
                         F.pointer(gpu::CopyFromWord, "from", "uchar"),
                         subscriptOf(Cell, {}, From)));
  F.Out.close();
  F.Out.close();
  F.finish("Copies a box of cells, to bring a cascade's results home.");
}
