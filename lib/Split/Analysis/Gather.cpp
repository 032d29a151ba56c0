// Matches ptrtoint, insertelement, shufflevector, add, inttoptr and an access,
// in any order that keeps each lane equal to the address plus an offset.

#include "Analysis/Gather.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace sluice::splitting {

/// The type of one lane, if U is the address of a plain or masked access.
static Type *accessedType(Use &U) {
  User *I = U.getUser();
  if (auto *Load = dyn_cast<LoadInst>(I))
    return Load->isSimple() ? Load->getType() : nullptr;
  if (auto *Store = dyn_cast<StoreInst>(I))
    return Store->isSimple() && U.getOperandNo() == 1
               ? Store->getValueOperand()->getType()
               : nullptr;
  auto *Call = dyn_cast<IntrinsicInst>(I);
  Intrinsic::ID ID = Call ? Call->getIntrinsicID() : Intrinsic::not_intrinsic;
  if (ID == Intrinsic::masked_gather && U.getOperandNo() == 0)
    return Call->getType()->getScalarType();
  if (ID == Intrinsic::masked_scatter && U.getOperandNo() == 1)
    return Call->getArgOperand(0)->getType()->getScalarType();
  return nullptr;
}

/// Whether the result holds our lanes and no others.
static bool onlyMovesLanes(Use &U) {
  User *I = U.getUser();
  if (isa<InsertElementInst>(I))
    return U.getOperandNo() == 1 && isa<UndefValue>(I->getOperand(0));
  if (isa<ShuffleVectorInst>(I))
    return U.getOperandNo() == 0 && isa<UndefValue>(I->getOperand(1));
  return isa<IntToPtrInst>(I);
}

std::optional<Access> matchGather(Use &Address, Indices &Numbers) {
  auto *Cast = dyn_cast<PtrToIntInst>(Address.getUser());
  if (!Cast)
    return std::nullopt;
  const DataLayout &DL = Cast->getDataLayout();
  Type *PointerTy = Address->getType();
  if (Cast->getType() != DL.getIntPtrType(PointerTy))
    return std::nullopt;

  Access Result{AccessKind::Gather, &Address};
  std::optional<Offset> Reach;
  SmallVector<std::pair<Instruction *, Offset>> Pending = {{Cast, {}}};
  SmallPtrSet<Instruction *, 8> Seen;
  while (!Pending.empty()) {
    auto [V, At] = Pending.pop_back_val();
    if (!Seen.insert(V).second ||
        (isa<IntToPtrInst>(V) && V->getType()->getScalarType() != PointerTy))
      return std::nullopt;
    for (Use &U : V->uses()) {
      auto *I = cast<Instruction>(U.getUser());
      auto *Other = dyn_cast<Constant>(
          I->getOperand(I->isBinaryOp() && !U.getOperandNo()));
      if (onlyMovesLanes(U) || (I->getOpcode() == Instruction::Or && Other &&
                                Other->isNullValue())) {
        Pending.push_back({I, At});
      } else if (I->getOpcode() == Instruction::Add) {
        ConstantRange Range =
            Numbers.range(I->getOperand(!U.getOperandNo()), I);
        Pending.push_back(
            {I, At.plus(0, Term::scaled(1, Range.getSignedMin().getSExtValue(),
                                        Range.getSignedMax().getSExtValue()))});
      } else if (Type *Ty = accessedType(U); Ty && !Ty->isScalableTy()) {
        Result.Size = std::max<int64_t>(Result.Size, DL.getTypeStoreSize(Ty));
        Result.Lanes.push_back(I);
        Reach ? void(Reach->absorb(At, 0)) : void(Reach = At);
      } else {
        return std::nullopt;
      }
    }
  }
  if (!Reach)
    return std::nullopt;
  // A sum that may be huge may wrap around, to either side.
  unsigned Width =
      std::min(Cast->getType()->getIntegerBitWidth(), Log2_64(Unbounded));
  Result.Added =
      isIntN(Width, Reach->lowest()) && isIntN(Width, Reach->highest())
          ? Term{1, Reach->lowest(), Reach->highest()}
          : Term{1};
  return Result;
}

std::optional<Access> matchMaskedAccess(Use &Address) {
  auto &Call = cast<IntrinsicInst>(*Address.getUser());
  StringRef Name = Call.getCalledFunction()->getName();
  bool IsAVX = Name.starts_with("llvm.x86.avx") &&
               (Name.contains(".maskload.") || Name.contains(".maskstore."));
  if (!IsAVX && Call.getIntrinsicID() != Intrinsic::masked_load &&
      Call.getIntrinsicID() != Intrinsic::masked_store)
    return std::nullopt;
  Type *Ty = Call.getType()->isVoidTy()
                 ? Call.getArgOperand(IsAVX ? 2 : 0)->getType()
                 : Call.getType();
  if (Ty->isScalableTy())
    return std::nullopt;
  Access Result{AccessKind::Gather, &Address,
                int64_t(Call.getDataLayout().getTypeStoreSize(Ty))};
  if (!IsAVX)
    Result.Lanes = {&Call};
  return Result;
}

void limitGatherAlignment(const Access &A, Align Limit) {
  for (Instruction *I : A.Lanes) {
    auto *Call = dyn_cast<CallBase>(I);
    if (!Call) {
      TypeSwitch<Instruction *>(I)
          .Case<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(
              [&](auto *Own) {
                Own->setAlignment(std::min(Own->getAlign(), Limit));
              });
      continue;
    }
    unsigned Pointers = Call->getType()->isVoidTy();
    MaybeAlign Claimed = Call->getParamAlign(Pointers);
    Call->removeParamAttr(Pointers, Attribute::Alignment);
    Call->addParamAttr(
        Pointers, Attribute::getWithAlignment(
                      I->getContext(), std::min(Claimed.valueOrOne(), Limit)));
  }
}

} // namespace sluice::splitting
