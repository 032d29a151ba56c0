// Treats neighbouring narrow elements as one word. AVX has masks for words, and
// shifts take a word apart faster than shuffles do.

#include "Narrow.h"
#include "llvm/Analysis/VectorUtils.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::cpu;

constexpr unsigned BitsInWord = 32;

static unsigned lanesOf(Type *Ty) {
  return cast<FixedVectorType>(Ty)->getNumElements();
}

static bool isLittleEndian(IRBuilderBase &B) {
  return B.GetInsertBlock()->getDataLayout().isLittleEndian();
}

/// Whether to avoid LLVM's code for a missing mask, which is a branch for each
/// lane. That does no harm with a few.
static bool masksByWord(IRBuilderBase &B, const Isa &Set, Type *Ty) {
  constexpr unsigned MinLanes = 16;
  unsigned Bits = Ty->getScalarSizeInBits();
  return Bits >= 8 && Bits < BitsInWord && !Set.masks(Bits / 8) &&
         lanesOf(Ty) >= MinLanes && isLittleEndian(B);
}

static Type *wordsIn(IRBuilderBase &B, Type *Ty) {
  return FixedVectorType::get(B.getIntNTy(BitsInWord),
                              Ty->getPrimitiveSizeInBits() / BitsInWord);
}

/// The words of a Ty that lie wholly in Mask. It removes their lanes from Mask.
static Value *takeWords(IRBuilderBase &B, Type *Ty, Value *&Mask) {
  Type *Words = wordsIn(B, Ty);
  Value *Whole = B.CreateICmpEQ(B.CreateBitCast(B.CreateSExt(Mask, Ty), Words),
                                Constant::getAllOnesValue(Words));
  Value *Taken = B.CreateBitCast(B.CreateSExt(Whole, Words), Ty);
  Mask = B.CreateAnd(Mask, B.CreateIsNull(Taken));
  return Whole;
}

/// Emits a loop over the lanes of Mask.
static void forEachLane(IRBuilderBase &B, Value *Mask,
                        function_ref<void(Value *Lane)> Emit) {
  Value *Left = B.CreateBitCast(Mask, B.getIntNTy(lanesOf(Mask->getType())));
  Value *Count = B.CreateUnaryIntrinsic(Intrinsic::ctpop, Left);
  emitLoop(B, B.getInt64(0), B.CreateZExt(Count, B.getInt64Ty()), 1, Left,
           [&](Value *) {
             Emit(B.CreateBinaryIntrinsic(Intrinsic::cttz, Left, B.getTrue()));
             Left = B.CreateAnd(
                 Left, B.CreateSub(Left, ConstantInt::get(Left->getType(), 1)));
           });
}

Value *cpu::loadMasked(IRBuilderBase &B, const Isa &Set, Type *Ty,
                       Value *Address, Value *Mask) {
  Value *Known = Constant::getNullValue(Ty);
  if (!masksByWord(B, Set, Ty))
    return B.CreateMaskedLoad(Ty, Address, Align(1), Mask, Known);
  Mask = B.CreateFreeze(Mask);
  if (Set.HasMasks) {
    Type *Words = wordsIn(B, Ty);
    Value *Whole = takeWords(B, Ty, Mask);
    Known = B.CreateBitCast(B.CreateMaskedLoad(Words, Address, Align(1), Whole,
                                               Constant::getNullValue(Words)),
                            Ty);
  }
  AllocaInst *Loaded = createVariable(B, Known);
  Type *Element = Ty->getScalarType();
  forEachLane(B, Mask, [&](Value *Lane) {
    Value *Read = B.CreateAlignedLoad(
        Element, B.CreateGEP(Element, Address, Lane), Align(1));
    Value *IsIt = B.CreateICmpEQ(
        B.CreateStepVector(Ty),
        B.CreateVectorSplat(lanesOf(Ty), B.CreateTrunc(Lane, Element)));
    Value *All = B.CreateVectorSplat(lanesOf(Ty), Read);
    B.CreateStore(B.CreateSelect(IsIt, All, valueOf(B, Loaded)), Loaded);
  });
  return valueOf(B, Loaded);
}

void cpu::storeMasked(IRBuilderBase &B, const Isa &Set, Value *Stored,
                      Value *Address, Value *Mask) {
  Type *Ty = Stored->getType();
  if (!masksByWord(B, Set, Ty)) {
    B.CreateMaskedStore(Stored, Address, Align(1), Mask);
    return;
  }
  Mask = B.CreateFreeze(Mask);
  if (Set.HasMasks) {
    Value *Whole = takeWords(B, Ty, Mask);
    B.CreateMaskedStore(B.CreateBitCast(Stored, wordsIn(B, Ty)), Address,
                        Align(1), Whole);
  }
  // Indexed by a variable, this stays in memory.
  AllocaInst *Copy = createVariable(B, Stored);
  Type *Element = Ty->getScalarType();
  forEachLane(B, Mask, [&](Value *Lane) {
    Value *Each = B.CreateLoad(Element, B.CreateGEP(Element, Copy, Lane));
    B.CreateAlignedStore(Each, B.CreateGEP(Element, Address, Lane), Align(1));
  });
}

/// The integer that Gap lanes of Ty make up, if it fits a word; else null.
static Type *pixelOf(IRBuilderBase &B, Type *Ty, unsigned Gap) {
  unsigned Bits = Gap * Ty->getScalarSizeInBits();
  return Bits >= 16 && Bits <= BitsInWord && isPowerOf2_32(Bits) &&
                 isLittleEndian(B)
             ? B.getIntNTy(Bits)
             : nullptr;
}

Value *cpu::pickChannel(IRBuilderBase &B, Value *Low, Value *High,
                        unsigned Gap) {
  auto *Ty = cast<VectorType>(Low->getType());
  const unsigned Half = lanesOf(Ty) / Gap;
  if (Type *Pixel = pixelOf(B, Ty, Gap)) {
    Type *Pixels = FixedVectorType::get(Pixel, Half);
    Low = B.CreateBitCast(Low, Pixels);
    High = B.CreateLShr(B.CreateBitCast(High, Pixels),
                        (Gap - 1) * Ty->getScalarSizeInBits());
    return B.CreateTrunc(concatenateVectors(B, {Low, High}),
                         FixedVectorType::get(Ty->getScalarType(), 2 * Half));
  }
  SmallVector<int, 16> Picks = createStrideMask(0, Gap, 2 * Half);
  for (int &Pick : drop_begin(Picks, Half))
    Pick += Gap - 1;
  return B.CreateShuffleVector(Low, High, Picks);
}

Value *cpu::joinChannels(IRBuilderBase &B, ArrayRef<Value *> Channels) {
  Type *Ty = Channels.front()->getType();
  Type *Pixel = pixelOf(B, Ty, Channels.size());
  if (!Pixel)
    return B.CreateShuffleVector(
        concatenateVectors(B, Channels),
        createInterleaveMask(lanesOf(Ty), Channels.size()));
  Value *Joined = Constant::getNullValue(Ty->getWithNewType(Pixel));
  for (auto [Place, Channel] : enumerate(Channels))
    Joined = B.CreateOr(B.CreateShl(B.CreateZExt(Channel, Joined->getType()),
                                    Place * Ty->getScalarSizeInBits()),
                        Joined);
  return Joined;
}
