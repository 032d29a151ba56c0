// Taps are subscripts of typed pointers, which the launcher has checked to be
// aligned. Tables are reached by byte offsets.

#include "Iteration.h"

using namespace sluice;
using namespace sluice::emit;
using namespace sluice::stream;
using llvm::ArrayRef;
using llvm::formatv;
using llvm::StringRef;
using llvm::Twine;

std::string emit::subscriptOf(const Point &Counters, const Tap &Offset,
                              const Point &Strides) {
  llvm::SmallVector<std::string, NumDims> Terms;
  for (auto [Counter, By, Stride] : llvm::zip(Counters, Offset, Strides)) {
    if (Stride.empty())
      continue;
    Expr Index = {plus(Counter, By), By ? Expr::Sum : Expr::Atom};
    Terms.push_back(Stride == "1" ? Index.Text
                                  : Index.at(Expr::Product) + " * " + Stride);
  }
  return Terms.empty() ? "0" : llvm::join(Terms, " + ");
}

Point emit::openRowPieces(DeviceFunction &F, const Point &Extents,
                          unsigned Length) {
  std::string InRow = F.define(
      "long", "pieces_in_row",
      formatv("({0}) / {1}", plus(Extents[InnerDim], Length - 1), Length));
  std::string All = InRow, Piece = F.Scope.take("piece");
  for (const std::string &Extent : llvm::drop_end(Extents))
    if (!Extent.empty())
      All += " * " + Extent;
  F.open("for (long {0} = {1}; {0} < {2}; {0} += {3})", Piece, F.groupId(), All,
         F.numGroups());
  Point Cell;
  if (!Extents[0].empty())
    Cell[0] = F.define("long", "plane",
                       formatv("{0} / {1} / {2}", Piece, InRow, Extents[1]));
  if (!Extents[1].empty())
    Cell[1] = F.define("long", "row",
                       formatv("{0} / {1} % {2}", Piece, InRow, Extents[1]));
  Cell[InnerDim] = F.define("long", "column",
                            formatv("{0} % {1} * {2} + (long){3}", Piece, InRow,
                                    Length, F.localId()));
  F.open("if ({0} < {1})", Cell[InnerDim], Extents[InnerDim]);
  return Cell;
}

Iteration::Iteration(DeviceFunction &F, const Kernel &K)
    : F(F), K(K), Words(K) {
  for (unsigned Index = 0; Index < K.Streams.size(); ++Index)
    stream(Index);
  for (unsigned Index = 0; Index < K.Tables.size(); ++Index)
    table(Index);
  for (auto [Index, S] : llvm::enumerate(K.Scalars))
    F.scalar(Words.Scalars + Index, S.Name, S.Ty);
  for (const Accumulator &A : K.Accumulators)
    Sums.push_back(F.Scope.take(A.Name));
}

std::vector<Expr> Iteration::print(const std::vector<bool> &Wanted,
                                   ArrayRef<NodeId> Results) {
  return printBody(F.D, F.Out, F.Scope, K, Wanted, *this, Results);
}

std::string Iteration::lo(unsigned Dim) {
  return F.wide(Words.lo(Dim), counter(Dim) + "_begin");
}

std::string Iteration::hi(unsigned Dim) {
  return F.wide(Words.hi(Dim), counter(Dim) + "_end");
}

std::string Iteration::extra(gpu::KernelWord Word, StringRef Wanted) {
  return F.scalar(Words.at(Word), Wanted, Type::I32);
}

std::string Iteration::status(size_t OffsetInBytes) {
  return formatv("{0}[{1}]",
                 F.pointer(Words.at(gpu::StatusWord), "status", "uint"),
                 OffsetInBytes / sizeof(uint32_t));
}

void Iteration::startSums() {
  for (auto [Index, A] : llvm::enumerate(K.Accumulators))
    F.line("{0} {1} = {2};", typeName(A.Ty), Sums[Index],
           F.scalar(Words.Accumulators + Index, A.Name + "_before", A.Ty));
}

void Iteration::advanceSums(const std::vector<bool> &Wanted) {
  llvm::SmallVector<NodeId> Next;
  for (const Accumulator &A : K.Accumulators)
    Next.push_back(A.Next);
  std::vector<Expr> Values = print(Wanted, Next);
  // One accumulator may take what another is about to give up.
  for (auto [A, Value] : llvm::zip(K.Accumulators, Values))
    if (llvm::is_contained(Sums, Value.Text))
      Value.Text = F.define(typeName(A.Ty), "next_" + A.Name, Value.Text);
  for (auto [Sum, Value] : llvm::zip(Sums, Values))
    F.line("{0} = {1};", Sum, Value.Text);
}

void Iteration::storeResult(const Twine &Index, unsigned Accumulator,
                            const Expr &Value) {
  F.line("{0}[{1}] = {2};",
         F.pointer(Words.at(gpu::ResultsWord), "results", "ulong"), Index,
         toWord(F.D, K.Accumulators[Accumulator].Ty, Value).Text);
}

void Iteration::storeSums() {
  for (auto [Index, Sum] : llvm::enumerate(Sums))
    storeResult(Twine(Index), Index, {Sum});
}

Expr Iteration::leaf(NodeId Id) {
  const Node &N = K.Nodes[Id];
  if (auto It = Given.find(Id); It != Given.end())
    return It->second;
  auto Counter = [&](unsigned Dim) { return At[Dim].empty() ? "0" : At[Dim]; };
  switch (N.Opcode) {
  case Op::Scalar:
    return {F.scalar(Words.Scalars + N.Index, K.Scalars[N.Index].Name, N.Ty)};
  case Op::Counter:
    return fromWord(F.D, N.Ty, {Counter(N.Index)});
  case Op::Past:
    return {Counter(K.Cuts[N.Index].Dim) +
                " >= " + F.wide(Words.Cuts + N.Index, "cut"),
            Expr::Comparison};
  default:
    return {Sums[N.Index]};
  }
}

bool Iteration::isWritten(bool IsTable, uint64_t Index) const {
  return llvm::any_of(K.Nodes, [&](const Node &N) {
    return N.writes() && N.isIndirect() == IsTable && N.Index == Index;
  });
}

std::string Iteration::stream(unsigned Index) {
  const Stream &S = K.Streams[Index];
  return F.pointer(Words.base(Index), S.Name,
                   (isWritten(false, Index) ? "" : "const ") + typeName(S.Ty));
}

std::string Iteration::table(unsigned Index) {
  return F.pointer(Words.Tables + Index, K.Tables[Index].Name,
                   isWritten(true, Index) ? "uchar" : "const uchar");
}

/// Whether a typed access could be unaligned, or alias one of another type.
bool Iteration::needsBytes(const Node &Access) const {
  if (!Access.isIndirect() || bytesOf(Access.Ty) == 1)
    return false;
  return gpu::provenAlignment(K, Access) != bytesOf(Access.Ty) ||
         (isWritten(true, Access.Index) &&
          llvm::any_of(K.Nodes, [&](const Node &N) {
            return N.isIndirect() && N.Index == Access.Index &&
                   N.Ty != Access.Ty;
          }));
}

/// The cell; or if it needs bytes, its address.
Expr Iteration::cell(const Node &Access, const Expr &Offset) {
  if (Access.isIndirect()) {
    std::string Address =
        table(Access.Index) + " + " + Offset.at(Expr::Product);
    if (needsBytes(Access))
      return {Address, Expr::Sum};
    StringRef Qualifier = Access.writes() ? "" : "const ";
    return {formatv("*({0})({1})", F.pointerTo(Qualifier + typeName(Access.Ty)),
                    Address),
            Expr::Unary};
  }
  const Stream &S = K.Streams[Access.Index];
  std::string Name = stream(Access.Index);
  Point Strides;
  for (unsigned Dim = K.firstDim(); Dim < NumDims; ++Dim)
    if (!S.StrideInBytes[Dim])
      Strides[Dim] = F.stride(Words.stride(Access.Index, Dim),
                              Name + "_d" + counter(Dim), S.Ty);
    else if (S.varies(Dim))
      Strides[Dim] = llvm::itostr(*S.StrideInBytes[Dim] / int(bytesOf(S.Ty)));
  return {Name + "[" + subscriptOf(At, Access.Offset, Strides) + "]",
          Expr::Postfix};
}

Expr Iteration::read(NodeId Id, const Expr &Offset) {
  const Node &N = K.Nodes[Id];
  Expr Cell = cell(N, Offset);
  return needsBytes(N) ? F.loadBytes(N.Ty, Cell.Text) : Cell;
}

void Iteration::write(NodeId Id, const Expr &Offset, const Expr &Value,
                      const Expr &Mask) {
  const Node &N = K.Nodes[Id];
  Expr Cell = cell(N, Offset);
  F.Out.lineIf(Mask.Text, needsBytes(N) ? F.storeBytes(N.Ty, Cell.Text, Value)
                                        : Cell.Text + " = " + Value.Text + ";");
}

void Iteration::domainError(const Expr &Condition) {
  F.Out.lineIf(Condition.Text,
               status(offsetof(gpu::Status, DomainError)) + " = 1;");
}
