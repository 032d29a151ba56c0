// Kernels whose iterations may depend on each other: recurrences, lists that
// scatter, and host statements. gpu::EntryKind says how the back end runs them.

#include "Iteration.h"
#include "Kernels.h"

using namespace sluice;
using namespace sluice::emit;
using namespace sluice::stream;
using gpu::EntryKind;
using gpu::TablePlan;
using llvm::ArrayRef;
using llvm::formatv;
using llvm::function_ref;

static constexpr unsigned BlockSize = 128;
/// A longer body is not printed a second time for the sake of vectors.
static constexpr size_t MaxRepeatedNodes = 200;

static std::string conflictFlag(Iteration &I) {
  return I.status(offsetof(gpu::Status, Conflict));
}

/// Prints Body for each iteration of work-item Me, among Count that share the
/// dimensions with a bit in Shared.
static void printBox(DeviceFunction &F, Iteration &I, const Kernel &K,
                     const std::string &Me, const std::string &Count,
                     const std::string &Shared, function_ref<void()> Body) {
  auto Is = [&](unsigned Dim) {
    return formatv("({0} & {1})", Shared, 1U << Dim).str();
  };
  F.open("if ({0} < {1})", Me, Count);
  bool IsList = K.Rank == 1 && K.Accumulators.empty() &&
                K.Nodes.size() <= MaxRepeatedNodes;
  if (IsList) {
    F.open("if {0}", Is(InnerDim));
    I.At[InnerDim] = F.define("long", I.counter(InnerDim),
                              I.lo(InnerDim) + " + (long)" + F.globalId());
    Body();
    F.Out.otherwise();
    F.open("for (long {0} = {1}; {0} < {2}; ++{0})", I.At[InnerDim],
           I.lo(InnerDim), I.hi(InnerDim));
    Body();
    F.Out.close();
    F.Out.close();
    F.Out.close();
    return;
  }

  Point First;
  std::string Number = Me;
  for (unsigned Dim = NumDims; Dim-- > K.firstDim();) {
    std::string Ways = F.define(
        "uint", I.counter(Dim) + "_ways",
        formatv("{0} ? (uint)({1} - {2}) : 1", Is(Dim), I.hi(Dim), I.lo(Dim)));
    First[Dim] = F.define("long", I.counter(Dim) + "_first",
                          I.lo(Dim) + " + " + Number + " % " + Ways);
    Number += " / " + Ways;
  }
  I.startSums();
  for (unsigned Dim = K.firstDim(); Dim < NumDims; ++Dim) {
    I.At[Dim] = F.Scope.take(I.counter(Dim));
    F.open("for (long {0} = {1}; {0} < ({2} ? {1} + 1 : {3}); ++{0})",
           I.At[Dim], First[Dim], Is(Dim), I.hi(Dim));
  }
  Body();
  for (unsigned Dim = K.firstDim(); Dim < NumDims; ++Dim)
    F.Out.close();
  I.storeSums();
  F.Out.close();
}

/// Claims or checks the granule of one byte of a table.
static void printVisit(DeviceFunction &F, Iteration &I, EntryKind Kind,
                       const std::string &Owner, const std::string &Me,
                       const Expr &Mask) {
  std::string Least = I.extra(gpu::FirstOwnerWord, "first_owner");
  std::string Mine = Least + " + " + Me;
  if (Kind == EntryKind::Claim)
    return F.Out.lineIf(Mask.Text, Owner + " = " + Mine + ";");
  Expr IsClaimed = {Owner + " >= " + Least, Expr::Comparison};
  Expr IsNotMine = {Owner + " != " + Mine, Expr::Comparison};
  F.Out.lineIf(both(Mask, both(IsClaimed, IsNotMine)).Text,
               conflictFlag(I) + " = " + Least + ";");
}

static void printInspection(Dialect D, Program &Into, EntryKind Kind,
                            const Kernel &K, ArrayRef<TablePlan> Tables) {
  bool Claims = Kind == EntryKind::Claim;
  std::vector<const Node *> Accesses;
  std::vector<NodeId> Roots;
  for (const Node &N : K.Nodes) {
    if (!N.isIndirect() || !Tables[N.Index].GranuleInBytes ||
        (Claims && !N.writes()))
      continue;
    Accesses.push_back(&N);
    Roots.push_back(N.Operands[0]);
    Roots.push_back(N.Mask == NoNode ? N.Operands[0] : N.Mask);
  }

  gpu::KernelWords Words(K);
  DeviceFunction F(D, Into, Claims ? "_claim" : "_check", Kind, Words.Total,
                   BlockSize);
  Iteration I(F, K);
  std::string Me = F.define("uint", "me", F.globalId());
  auto Body = [&] {
    std::vector<Expr> Values = I.print(K.slice(Roots), Roots);
    for (auto [Index, N] : llvm::enumerate(Accesses)) {
      std::string Owners =
          F.pointer(Words.at(gpu::OwnersWord) + N->Index,
                    K.Tables[N->Index].Name + "_owners", "uint");
      // An access lies in the granules of its first and last bytes.
      llvm::SmallVector<unsigned, 2> Bytes = {0};
      if (gpu::provenAlignment(K, *N) != bytesOf(N->Ty))
        Bytes.push_back(bytesOf(N->Ty) - 1);
      for (unsigned Byte : Bytes) {
        Expr Offset = {plus(Values[2 * Index].Text, Byte),
                       Byte ? Expr::Sum : Values[2 * Index].Binds};
        printVisit(F, I, Kind,
                   formatv("{0}[(long){1} >> {2}]", Owners,
                           Offset.at(Expr::Unary),
                           llvm::Log2_32(Tables[N->Index].GranuleInBytes)),
                   Me, N->Mask == NoNode ? Expr() : Values[2 * Index + 1]);
      }
    }
  };
  printBox(F, I, K, Me, I.extra(gpu::NumThreadsWord, "workers"),
           I.extra(gpu::ParallelDimsWord, "parallel"), Body);
  F.finish(K.Location + (Claims ? ": each work-item claims what it will write."
                                : ": finds out whether two work-items meet."));
}

void emit::printInOrder(Dialect D, Program &Into, const Kernel &K,
                        ArrayRef<TablePlan> Tables) {
  bool Inspects = !gpu::inspectedNodes(K, Tables).empty();
  if (Inspects)
    for (EntryKind Kind : {EntryKind::Claim, EntryKind::Check})
      printInspection(D, Into, Kind, K, Tables);

  DeviceFunction F(D, Into, "", EntryKind::InOrder, gpu::KernelWords(K).Total,
                   K.Rank ? BlockSize : 1);
  Iteration I(F, K);
  std::string Me = F.define("uint", "me", F.globalId());
  std::string Count = I.extra(gpu::NumThreadsWord, "workers");
  std::string Shared = I.extra(gpu::ParallelDimsWord, "parallel");
  if (Inspects) {
    std::string Alone = F.define(
        "bool", "alone",
        conflictFlag(I) + " == " + I.extra(gpu::FirstOwnerWord, "first_owner"));
    Count = F.define("uint", "count", Alone + " ? 1 : " + Count);
    Shared = F.define("uint", "shared", Alone + " ? 0 : " + Shared);
  }
  printBox(F, I, K, Me, Count, Shared,
           [&] { I.advanceSums(std::vector<bool>(K.Nodes.size(), true)); });
  F.finish(K.Location +
           ": work-items share the dimensions that carry no dependence.");
}
