// Turns groups of leaves into columns and storages, and prints the result.

#include "Plan/Alignment.h"
#include "Plan/Cost.h"
#include "Types.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Instructions.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;

namespace sluice::splitting {

/// The natural alignment of a leaf, which always divides its size.
static Align alignmentOf(const Section &Leaf, const DataLayout &DL,
                         bool ByType) {
  Type *Ty = Leaf.Ty && ByType ? soleScalarType(Leaf.Ty) : nullptr;
  Ty = Ty ? Ty : Leaf.Ty;
  Align Natural =
      Ty ? DL.getABITypeAlign(Ty) : commonAlignment(Align(8), Leaf.Begin);
  return commonAlignment(Natural, Leaf.size());
}

/// Keeps the source order if that needs no padding, so that neighbours can
/// still be copied together.
static void packRecord(Plan &P, unsigned Index, const DataLayout &DL,
                       bool ByType) {
  Column &C = P.Columns[Index];
  auto AlignOf = [&](const Section *Leaf) {
    return alignmentOf(*Leaf, DL, ByType);
  };
  sort(C.Leaves,
       [](const Section *A, const Section *B) { return A->Index < B->Index; });
  int64_t At = 0;
  if (any_of(C.Leaves, [&](const Section *Leaf) {
        return !isAligned(AlignOf(Leaf), std::exchange(At, At + Leaf->size()));
      }))
    stable_sort(C.Leaves, [&](const Section *A, const Section *B) {
      return AlignOf(A) > AlignOf(B);
    });
  for (const Section *Leaf : C.Leaves) {
    P.Places[Leaf->Index] = {Index, C.RecordSize};
    C.RecordSize += Leaf->size();
    C.Alignment = std::max(C.Alignment, AlignOf(Leaf));
  }
}

/// Without SSE2, x86 moves floats through the x87, which quietens a NaN.
static bool isUsedWithX87(const Plan &P) {
  return any_of(make_second_range(P.Accesses), [](const RoutedAccess &A) {
    const Function &F = *A.Source->instruction().getFunction();
    const Triple &Target = F.getParent()->getTargetTriple();
    StringRef Features = F.getFnAttribute("target-features").getValueAsString();
    return Target.isX86() &&
           (Target.isArch64Bit() ? Features.contains("-sse2")
                                 : !Features.contains("+sse2"));
  });
}

static Type *laneOf(const Column &C, const DataLayout &DL, bool UsesX87) {
  Type *Lane = nullptr;
  for (const Section *Leaf : C.Leaves) {
    Type *Scalar = Leaf->Ty ? soleScalarType(Leaf->Ty) : nullptr;
    if (!Scalar || (Lane && Lane != Scalar) ||
        Leaf->size() % sizeOf(Scalar, DL))
      return nullptr;
    Lane = Scalar;
  }
  // On x86, even moving a bfloat may round it, in a helper that libgcc lacks.
  if (Lane && (Lane->isBFloatTy() ||
               (UsesX87 && (Lane->isFloatTy() || Lane->isDoubleTy()))))
    return Type::getIntNTy(Lane->getContext(), Lane->getScalarSizeInBits());
  return Lane;
}

static void assignStorages(Plan &P, const DataLayout &DL, bool ByType) {
  DenseMap<Type *, unsigned> ByLane;
  bool UsesX87 = isUsedWithX87(P);
  for (auto [Index, C] : enumerate(P.Columns)) {
    Type *Lane = P.Where == Placement::Apart ? laneOf(C, DL, UsesX87) : nullptr;
    C.Storage = P.Where == Placement::InPlace ? 0 : P.Storages.size();
    if (ByType && Lane && !P.lengthVaries())
      C.Storage = ByLane.try_emplace(Lane, C.Storage).first->second;
    if (C.Storage == P.Storages.size())
      P.Storages.emplace_back().Lane = Lane;
    P.Storages[C.Storage].Columns.push_back(Index);
  }
}

bool isRound(int64_t Bytes) {
  constexpr int64_t RoundBytes = 1024;
  return Bytes > RoundBytes + LineBytes &&
         (Bytes + LineBytes - 1) % RoundBytes < 2 * LineBytes - 1;
}

/// An odd number of lines sets round columns apart. One would not do: a load
/// waits for a recent store to the same place in another page.
static int64_t staggered(int64_t Bytes) {
  return isRound(Bytes) ? alignTo(Bytes, LineBytes) | 3 * LineBytes : Bytes;
}

/// The gaps of a length that varies are made at run time.
static bool hasFixedGaps(const Plan &P, const PlanContext &Context) {
  Value *Base = P.Subject->Roots[0].Base;
  const Module &M = isa<Instruction>(Base)
                        ? *cast<Instruction>(Base)->getModule()
                        : *cast<GlobalValue>(Base)->getParent();
  return P.canStagger() && !P.lengthVaries() && P.Columns.size() > 1 &&
         !Context.Settings.ByType && !M.getTargetTriple().isGPU();
}

bool layOut(Plan &P, const Groups &Chosen, const PlanContext &Context) {
  const DataLayout &DL = Context.DL;
  P.Places.resize(P.Parts->leaves().size());
  int64_t Packed = 0, Padded = 0;
  for (const auto &Leaves : Chosen) {
    Column &C = P.Columns.emplace_back();
    C.Leaves = Leaves;
    packRecord(P, P.Columns.size() - 1, DL, Context.Settings.ByType);
    Packed += C.RecordSize * C.rows();
    Padded += alignTo(C.RecordSize, C.Alignment) * C.rows();
  }
  // Gaps apart, no layout is larger than the original, even at the price of
  // alignment.
  int64_t Room = P.lengthVaries() ? P.outerStride() : P.Parts->whole().size();
  if (Packed > Room)
    return false;
  for (Column &C : P.Columns) {
    bool IsArray = C.Leaves[0]->Parent != &P.Parts->whole();
    if (Padded <= Room && (IsArray || P.Where == Placement::InPlace))
      C.RecordSize = alignTo(C.RecordSize, C.Alignment);
    if (IsArray)
      C.Alignment = commonAlignment(C.Alignment, C.RecordSize);
  }

  if (P.Columns.empty())
    return P.Where == Placement::Apart;
  assignStorages(P, DL, Context.Settings.ByType);
  bool HasGaps = hasFixedGaps(P, Context);
  for (Storage &S : P.Storages) {
    stable_sort(S.Columns, [&](unsigned A, unsigned B) {
      return P.Columns[A].Alignment > P.Columns[B].Alignment;
    });
    S.Alignment = P.Where == Placement::Apart
                      ? P.Columns[S.Columns[0]].Alignment
                      : blockAlignment(*P.Subject, DL);
    if (P.Finder == Lookup::Header)
      S.Alignment = commonAlignment(S.Alignment, HeaderBytes);
    for (unsigned Index : S.Columns) {
      Column &C = P.Columns[Index];
      C.Start = S.Size;
      C.Alignment = commonAlignment(S.Alignment, C.Start);
      int64_t Bytes = C.RecordSize * C.rows();
      if (HasGaps && C.RecordSize <= LineBytes)
        Bytes = P.Where == Placement::Apart
                    ? alignTo(staggered(Bytes), C.RecordSize)
                    : staggered(Bytes);
      S.Size += Bytes;
    }
  }
  return true;
}

/// As in "0+80*i+8:4": four bytes at offset 8 in each 80-byte element.
static void printPath(const Section &Leaf, raw_ostream &OS) {
  SmallVector<const Section *> Arrays;
  for (const Section *Array = Leaf.Parent; Array->Parent; Array = Array->Parent)
    Arrays.push_back(Array);
  for (const Section *Array : reverse(Arrays))
    OS << Array->Begin << "+" << Array->Stride << "*i+";
  OS << Leaf.Begin << ":" << Leaf.size();
}

void Plan::print(raw_ostream &OS) const {
  for (const Column &C : Columns) {
    OS << "  storage " << C.Storage << ": " << (lengthVaries() ? "n*" : "")
       << C.rows() << " x {";
    ListSeparator Comma;
    for (const Section *Leaf : C.Leaves) {
      printPath(*Leaf, OS << Comma);
      if (Leaf->Ty)
        Leaf->Ty->print(OS << " ", /*IsForDebug=*/false, /*NoDetails=*/true);
    }
    OS << "}\n";
  }
  for (const Section *Leaf : Parts->leaves())
    if (!Places[Leaf->Index].Column) {
      printPath(*Leaf, OS << "  never read: ");
      OS << "\n";
    }
}

std::string Plan::summary() const {
  size_t Count = Where == Placement::Apart ? Storages.size() : Columns.size();
  std::string Text =
      "into " + std::to_string(Count) + (Count == 1 ? " part" : " parts");
  return Where == Placement::Apart ? Text : Text + ", in place";
}

} // namespace sluice::splitting
