// Folding is a transposition. Each segment moves 16 bytes at a time, and then
// no shuffle has to cross the 16-byte parts of a register.

#include "FoldedCopies.h"
#include "Building.h"
#include "sluice/Runtime/CPUFolded.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;
using namespace sluice::cpu;

/// Transposes each square that the vectors make side by side.
static SmallVector<Value *>
transpose(IRBuilderBase &B, SmallVector<Value *> Vectors, unsigned Lanes) {
  const unsigned Side = Vectors.size(), Half = Side / 2;
  for (unsigned Round = 1; Round < Side; Round *= 2) {
    SmallVector<Value *> Zipped;
    for (unsigned I = 0; I != Side; ++I) {
      SmallVector<int, 64> Picks;
      for (unsigned Lane = 0; Lane != Lanes; ++Lane)
        Picks.push_back(Lane % 2 * Lanes + Lane / Side * Side + I % 2 * Half +
                        Lane % Side / 2);
      Zipped.push_back(
          B.CreateShuffleVector(Vectors[I / 2], Vectors[I / 2 + Half], Picks));
    }
    Vectors = std::move(Zipped);
  }
  return Vectors;
}

static void emitFolding(Function &F, unsigned Lanes, Type *Element,
                        Folding Way) {
  IRBuilder<> B(BasicBlock::Create(F.getContext(), "entry", &F));
  const unsigned Side = std::min(Lanes, 8 * SLUICE_FOLDED_PIECE_IN_BYTES /
                                            Element->getScalarSizeInBits());
  auto *Piece = FixedVectorType::get(Element, Side),
       *Whole = FixedVectorType::get(Element, Lanes);
  SmallVector<Value *> Segments;
  for (unsigned Lane = 0; Lane != Lanes; ++Lane)
    Segments.push_back(B.CreateLoad(
        B.getPtrTy(), B.CreateConstGEP1_64(B.getPtrTy(), F.getArg(1), Lane)));
  // The last block overlaps the one before it.
  Value *Last = B.CreateSub(F.getArg(2), B.getInt64(Side));
  emitLoop(B, B.getInt64(0), F.getArg(2), Side, {}, [&](Value *Next) {
    Value *First = B.CreateBinaryIntrinsic(Intrinsic::smin, Next, Last);
    Value *Block = B.CreateGEP(Whole, F.getArg(0), First);
    auto PieceOf = [&](unsigned Lane) {
      return B.CreateGEP(Element, Segments[Lane], First);
    };
    SmallVector<Value *> Vectors;
    for (unsigned I = 0; I != Side; ++I) {
      if (Way == Folding::Out) {
        Vectors.push_back(B.CreateAlignedLoad(
            Whole, B.CreateConstGEP1_64(Whole, Block, I), Align(1)));
        continue;
      }
      SmallVector<Value *> Pieces;
      for (unsigned Lane = I; Lane < Lanes; Lane += Side)
        Pieces.push_back(B.CreateAlignedLoad(Piece, PieceOf(Lane), Align(1)));
      Vectors.push_back(Lanes == Side ? Pieces.front()
                                      : concatenateVectors(B, Pieces));
    }
    for (auto [I, Vector] : enumerate(transpose(B, Vectors, Lanes))) {
      if (Way == Folding::In) {
        B.CreateAlignedStore(Vector, B.CreateConstGEP1_64(Whole, Block, I),
                             Align(1));
        continue;
      }
      for (unsigned Lane = 0; Lane < Lanes; Lane += Side)
        B.CreateAlignedStore(
            B.CreateShuffleVector(Vector, createSequentialMask(Lane, Side, 0)),
            PieceOf(Lane + I), Align(1));
    }
  });
  B.CreateRetVoid();
}

Function *sluice::cpu::foldingFunction(Module &Host, const Isa &Set,
                                       unsigned Lanes, unsigned ElementInBytes,
                                       Folding Way) {
  const std::string Name =
      (Twine(Way == Folding::In ? "sluice.fold." : "sluice.unfold.") +
       Twine(Lanes) + "x" + Twine(ElementInBytes) + "." +
       Twine::utohexstr(xxh3_64bits(Set.Cpu + Set.Features)))
          .str();
  if (Function *Known = Host.getFunction(Name))
    return Known;
  IRBuilder<> B(Host.getContext());
  Function *F = Set.createFunction(
      Host,
      FunctionType::get(B.getVoidTy(),
                        {B.getPtrTy(), B.getPtrTy(), B.getInt64Ty()}, false),
      Name);
  emitFolding(*F, Lanes, B.getIntNTy(8 * ElementInBytes), Way);
  return F;
}
