// The stub's checks of what the affine model assumes: that values stay in
// range, and that the rows behind `double **` are evenly spaced.

#include "Affine.h"
#include "Streams.h"
#include "sluice/Support/RuntimeFunctions.h"

using namespace llvm;
using namespace sluice;
using stream::NumDims;

AffineModel::Box AffineModel::boxOf(Cell Where) {
  IRBuilder<> &B = Host.B;
  Box Result;
  for (unsigned Dim = 0; Dim < NumDims; ++Dim) {
    Result.Lo[Dim] = Host.evaluate(Dims[Dim].Lo);
    Result.Hi[Dim] = Host.evaluate(*Dims[Dim].Hi);
  }
  Result.IsEmpty = B.getFalse();
  for (auto [Index, T] : enumerate(Cuts)) {
    Value *&Lo = Result.Lo[T.Cut.Dim], *&Hi = Result.Hi[T.Cut.Dim];
    if (Where.Passed >> Index & 1)
      Lo = B.CreateBinaryIntrinsic(Intrinsic::smax, Lo, Host.evaluate(T.Value));
    if (Where.Ahead >> Index & 1)
      Hi = B.CreateBinaryIntrinsic(Intrinsic::smin, Hi, Host.evaluate(T.Value));
    if ((Where.Passed | Where.Ahead) >> Index & 1)
      Result.IsEmpty = B.CreateOr(B.CreateICmpSGE(Lo, Hi), Result.IsEmpty);
  }
  return Result;
}

std::pair<Value *, Value *> AffineModel::extremes(const Polynomial &P,
                                                  const Box &In) {
  IRBuilder<> &B = Host.B;
  auto Wide = [&](Value *V) { return B.CreateSExt(V, B.getInt128Ty()); };
  Value *Least = Wide(Host.evaluate(P.origin())), *Greatest = Least;
  for (unsigned Dim = FirstDim; Dim < NumDims; ++Dim) {
    if (!P.has(Dim))
      continue;
    Value *Slope = Host.evaluate(P.factorOf(Dim));
    Value *Falls = B.CreateIsNeg(Slope);
    Value *First = In.Lo[Dim], *Last = B.CreateSub(In.Hi[Dim], B.getInt64(1));
    auto Term = [&](Value *IfFalls, Value *IfRises) {
      return B.CreateMul(Wide(B.CreateSelect(Falls, IfFalls, IfRises)),
                         Wide(Slope));
    };
    Least = B.CreateAdd(Least, Term(Last, First));
    Greatest = B.CreateAdd(Greatest, Term(First, Last));
  }
  return {Least, Greatest};
}

void AffineModel::rely(const Piece &P, Cell Within) {
  IRBuilder<> &B = Host.B;
  Cell Where = {P.Where.Passed | Within.Passed, P.Where.Ahead | Within.Ahead};
  for (const Range &R : P.Claims) {
    if (Checked.count({R.Value, R.Min, R.Max, 0, 0}) ||
        !Checked.insert({R.Value, R.Min, R.Max, Where.Passed, Where.Ahead})
             .second)
      continue;
    Box In = boxOf(Where);
    auto [Least, Greatest] = extremes(R.Value, In);
    Type *Wide = B.getInt128Ty();
    Value *Holds = B.CreateAnd(
        B.CreateICmpSGE(Least, ConstantInt::getSigned(Wide, R.Min)),
        B.CreateICmpSLE(Greatest, ConstantInt::getSigned(Wide, R.Max)));
    Host.require(B.CreateOr(Holds, In.IsEmpty),
                 "an index or a bound wraps round");
  }
}

Polynomial AffineModel::checkRows(const Piece &Address, LoadInst &Load) {
  IRBuilder<> &B = Host.B;
  rely(Address);
  Tap Offset = {};
  auto *Table = find_if(RowTables, [&](const RowTable &Known) {
    std::optional<Tap> Between = tapBetween(Known.Address, Address.Value);
    Offset = Between.value_or(Tap());
    return Between;
  });
  bool IsNew = Table == RowTables.end();
  if (IsNew)
    Table = &RowTables.emplace_back(
        RowTable{Address.Value, 0, Host.allocate(1 + NumDims)});

  Box In = boxOf(Address.Where);
  SmallVector<Value *> Words = {Host.evaluate(Table->Address.origin())};
  for (unsigned Dim = 0; Dim < NumDims; ++Dim)
    Words.push_back(Host.evaluate(Table->Address.factorOf(Dim)));
  for (bool IsHi : {false, true})
    for (unsigned Dim = 0; Dim < NumDims; ++Dim)
      Words.push_back(Address.Value.has(Dim)
                          ? B.CreateAdd((IsHi ? In.Hi : In.Lo)[Dim],
                                        B.getInt64(Offset[Dim]))
                          : B.getInt64(IsHi));
  Value *Buffer = Host.allocate(Words.size());
  auto Slot = [&](Value *Base, unsigned Index) {
    return B.CreateConstInBoundsGEP1_32(B.getInt64Ty(), Base, Index);
  };
  for (auto [Index, Word] : enumerate(Words))
    B.CreateStore(Word, Slot(Buffer, Index));
  Host.require(B.CreateNot(In.IsEmpty), "the grid has too few rows");
  Host.require(
      B.CreateIsNotNull(callRuntime(B, RuntimeFunction::RowsMatch,
                                    {Buffer, Slot(Buffer, 1 + NumDims),
                                     Table->Fitted, B.getInt32(IsNew)})),
      "the rows are not evenly spaced");
  auto [Least, Greatest] = extremes(Address.Value, In);
  Host.watch(
      B.CreateTrunc(Least, B.getInt64Ty()),
      B.CreateAdd(B.CreateTrunc(B.CreateSub(Greatest, Least), B.getInt64Ty()),
                  B.getInt64(sizeof(int64_t))));

  if (IsNew) {
    auto Fitted = [&](unsigned Index, Value *Source) {
      return Host.atomFor(
          B.CreateLoad(B.getInt64Ty(), Slot(Table->Fitted, Index)), Source);
    };
    Table->Pointer = Fitted(0, &Load);
    for (unsigned Dim = 0; Dim < NumDims; ++Dim)
      if (Address.Value.has(Dim))
        Table->Pointer =
            Table->Pointer + Fitted(1 + Dim, nullptr) * Polynomial::of(Dim);
  }
  Polynomial Pointer = Table->Pointer;
  for (unsigned Dim = 0; Dim < NumDims; ++Dim)
    Pointer = Pointer.substitute(Dim, Polynomial::of(Dim) + Offset[Dim]);
  return Pointer;
}

Form AffineModel::ofRowPointer(LoadInst &Load) {
  if (!BoundsKnown || !Load.getType()->isPointerTy())
    return {};
  Form Result = formOf(Load.getPointerOperand());
  if (any_of(Result, [](const Piece &P) {
        return P.Value.has(stream::InnerDim) || P.Value.hasUnknown();
      }))
    return {};
  for (Piece &P : Result) {
    if (auto Known = CheckedRows.find(P.Value); Known != CheckedRows.end()) {
      P.Value = Known->second;
      continue;
    }
    // The stub may read only pointers that the nest is certain to read.
    if (!Host.alwaysRuns(*Load.getParent()))
      return {};
    Polynomial Pointer = checkRows(P, Load);
    if (Result.size() == 1)
      CheckedRows[P.Value] = Pointer;
    P.Value = Pointer;
  }
  return Result;
}
