// The middle of a row in several passes (Passes.h).

#include "LoopEmitter.h"
#include "sluice/Stream/Lowering.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::cpu;
using stream::InnerDim;
using stream::NodeId;

/// The stack may be small.
constexpr int64_t MaxScratchInBytes = 8192, LongestPiece = 512;

/// In cells; 0 if there is no room.
static int64_t lengthOfPiece(const RowPasses &Passes, unsigned Lanes) {
  // Each piece starts with a wait. Shared rows stay in the second cache.
  constexpr int64_t PieceWithoutScratch = 2048;
  if (!Passes.BytesInCell)
    return PieceWithoutScratch;
  const int64_t Unit = std::max(Lanes, 16U);
  const int64_t NumUnits =
      std::min(LongestPiece, MaxScratchInBytes / Passes.BytesInCell) / Unit;
  // The slots must not crowd a set themselves.
  return (NumUnits - (NumUnits && NumUnits % 8 == 0)) * Unit;
}

void LoopEmitter::preparePasses() {
  // Only AVX has been measured.
  if (!S.MayWiden || S.Set.VectorInBytes != 32)
    return;
  Passes = planPasses(Interior);
  if (!lengthOfPiece(Passes, S.Lanes))
    Passes = {};
  for (const RowPass &Pass : Passes.All)
    prepare(Pass.Part);
}

/// Whether the rows at At crowd one set of the cache.
Value *LoopEmitter::gainsByPasses(const Position &At) {
  constexpr uint64_t WayInBytes = 4096, NearInBytes = 128;
  Body Here(B, Interior, Args, S.Set, 1, At, nullptr);
  auto AddressOf = [&](NodeId Id) {
    return B.CreatePtrToInt(Here.addressOf(Interior.Nodes[Id]), B.getInt64Ty());
  };
  Value *Most = B.getInt64(0);
  for (NodeId Chosen : Passes.Suspects) {
    Value *From = plus(AddressOf(Chosen), -int64_t(NearInBytes));
    Value *Count = B.getInt64(0);
    for (NodeId Id : Passes.Rows) {
      Value *Place =
          B.CreateAnd(B.CreateSub(AddressOf(Id), From), WayInBytes - 1);
      Count = B.CreateAdd(
          Count,
          B.CreateZExt(B.CreateICmpULT(Place, B.getInt64(2 * NearInBytes)),
                       B.getInt64Ty()));
    }
    Most = max(Most, Count);
  }
  Value *Gains = B.CreateICmpSGE(Most, B.getInt64(Passes.RowsInCrowd));
  // The guards let an output meet an input only cell for cell.
  for (auto [Store, Load] : Passes.Apart)
    Gains =
        B.CreateAnd(Gains, B.CreateICmpNE(AddressOf(Store), AddressOf(Load)));
  return B.CreateAnd(Gains, roundsToNearest());
}

/// Runs the columns [First, End), which are whole vectors.
void LoopEmitter::emitPasses(Position At, Value *First, Value *End) {
  const unsigned Lanes = S.Lanes;
  const int64_t Length = lengthOfPiece(Passes, Lanes);
  BasicBlock &Entry = B.GetInsertBlock()->getParent()->getEntryBlock();
  AllocaInst *Scratch = IRBuilder<>(&Entry, Entry.begin())
                            .CreateAlloca(ArrayType::get(
                                B.getInt8Ty(), Length * Passes.BytesInCell));
  Scratch->setAlignment(Align(64));
  auto EmitVector = [&](const RowPass &Pass, Value *Cell) {
    auto SlotOf = [&](NodeId Id) {
      return B.CreatePtrAdd(
          B.CreateGEP(lowerType(B.getContext(), Interior.Nodes[Id].Ty, 1),
                      Scratch, Cell),
          B.getInt64(Length * Passes.Slots.lookup(Id)));
    };
    Body Values =
        iterate(Pass.Part, Lanes, At, nullptr, [&](NodeId Id) -> Value * {
          if (Id >= Interior.Nodes.size())
            return Cell;
          if (!is_contained(Pass.In, Id))
            return nullptr;
          return B.CreateAlignedLoad(
              lowerType(B.getContext(), Interior.Nodes[Id].Ty, Lanes),
              SlotOf(Id), Align(1));
        });
    for (NodeId Id : Pass.Out)
      B.CreateAlignedStore(Values[Id], SlotOf(Id), Align(1));
  };
  emitLoop(B, First, End, Length, {}, [&](Value *Start) {
    Value *Stop = min(plus(Start, Length), End);
    for (const RowPass &Pass : Passes.All)
      emitLoop(B, Start, Stop, Lanes, {}, [&](Value *X) {
        At[InnerDim] = X;
        EmitVector(Pass, B.CreateSub(X, Start));
      });
  });
}
