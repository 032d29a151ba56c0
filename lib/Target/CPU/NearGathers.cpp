// An index that is computed from the counter mostly creeps along a row, as in
// `a[rows[i]][j]`, `a[i / 4][j / 4]` or `a[(int)(j * scale)]`. Where a test
// shows that a vector's elements are close together, one load gets them all.

#include "Body.h"
#include "sluice/Stream/Lowering.h"
#include "llvm/Analysis/VectorUtils.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::cpu;
using stream::Node;

constexpr unsigned BytesInWord = 4;

/// How many elements a permute can pick N's lanes from; or 0.
static unsigned spanOfPermute(const Isa &Set, const Node &N, unsigned Lanes) {
  const unsigned Bytes = bytesOf(N.Ty);
  return Set.HasPermutes && Bytes >= BytesInWord &&
                 Lanes * Bytes <= Set.VectorInBytes
             ? Set.VectorInBytes / Bytes
             : 0;
}

/// The elements at these places after Address, of which the last lane's is the
/// farthest.
static Value *loadAndPermute(IRBuilderBase &B, const Isa &Set, Type *Ty,
                             Value *Address, Value *Places) {
  const unsigned Lanes = cast<FixedVectorType>(Ty)->getNumElements(),
                 Each = Ty->getScalarSizeInBits() / 8 / BytesInWord,
                 NumWords = Set.VectorInBytes / BytesInWord;
  auto *Words = FixedVectorType::get(B.getInt32Ty(), NumWords);
  SmallVector<int, 16> Owners;
  SmallVector<uint32_t, 16> Parts;
  for (unsigned Word = 0; Word != NumWords; ++Word) {
    Owners.push_back(std::min(Word / Each, Lanes - 1));
    Parts.push_back(Word % Each);
  }
  Value *Starts =
      B.CreateMul(B.CreateShuffleVector(
                      B.CreateZExtOrTrunc(
                          Places, Places->getType()->getWithNewBitWidth(32)),
                      Owners),
                  ConstantInt::get(Words, Each));
  Value *End =
      B.CreateAdd(B.CreateShuffleVector(
                      Starts, SmallVector<int, 16>(NumWords, NumWords - 1)),
                  ConstantInt::get(Words, Each));
  Value *Loaded = B.CreateMaskedLoad(
      Words, Address, Align(1), B.CreateICmpSLT(B.CreateStepVector(Words), End),
      Constant::getNullValue(Words));
  Value *Picked = pickWords(
      B, Loaded,
      B.CreateOr(Starts, ConstantDataVector::get(B.getContext(), Parts)));
  return B.CreateBitCast(
      B.CreateShuffleVector(Picked, createSequentialMask(0, Lanes * Each, 0)),
      Ty);
}

Value *Body::gatherNear(const Node &N, const IndexedOffset &Offset) {
  Value *Indices = B.CreateFreeze(Values[Offset.Index]);
  Type *IndexTy = Indices->getType();
  auto Everywhere = [&](int Lane) {
    return B.CreateShuffleVector(Indices, SmallVector<int, 32>(Lanes, Lane));
  };
  Value *First = Everywhere(0), *Last = Everywhere(Lanes - 1);
  Value *Places = B.CreateSub(Indices, First);
  const auto AtMost = Offset.IsSigned ? CmpInst::ICMP_SLE : CmpInst::ICMP_ULE;
  const unsigned Span =
      Offset.Moves == IndexedOffset::Creeps ? spanOfPermute(Set, N, Lanes) : 0;
  Value *Fits = B.CreateAnd(
      B.CreateAnd(B.CreateICmp(AtMost, First, Indices),
                  B.CreateICmp(AtMost, Indices, Last)),
      Span ? B.CreateICmpULT(Places, ConstantInt::get(IndexTy, Span))
           : B.CreateICmpEQ(Places, B.CreateStepVector(IndexTy)));

  Type *Ty = lowerType(B.getContext(), N.Ty, Lanes);
  auto LoadRun = [&] {
    auto Term = [&](Value *Vector, uint64_t Scale) {
      return B.CreateMul(B.CreateIntCast(B.CreateExtractElement(Vector, 0UL),
                                         B.getInt64Ty(), Offset.IsSigned),
                         B.getInt64(Scale));
    };
    Value *Start =
        B.CreateAdd(Args.table(N.Index), B.getInt64(Offset.Constant));
    for (auto [Id, Scale] : Offset.OfRow)
      Start = B.CreateAdd(Start, Term(Values[Id], Scale));
    Value *Address = B.CreatePtrAdd(B.CreateIntToPtr(Start, B.getPtrTy()),
                                    Term(Indices, Offset.Scale));
    return Span ? loadAndPermute(B, Set, Ty, Address, Places)
                : B.CreateAlignedLoad(Ty, Address, Align(1));
  };
  return emitIfAll(B, bothMasks(B, maskOf(N), Fits), LoadRun,
                   [&] { return load(N); });
}
