// A bound names its array by size and field offset alone, because type names do
// not survive linking. Every member that fits counts, which errs on the side of
// keeping members together.

#include "Analysis/Members.h"
#include "Types.h"

using namespace llvm;

namespace sluice::splitting {

static void flatten(Member M, const DataLayout &DL, bool TightVectors,
                    std::vector<Member> &Into) {
  M.End = M.Begin + (TightVectors && M.Ty->isVectorTy()
                         ? DL.getTypeStoreSize(M.Ty).getFixedValue()
                         : sizeOf(M.Ty, DL));
  if (M.End == M.Begin)
    return;
  auto *Struct = dyn_cast<StructType>(M.Ty);
  if (Struct && !isUnion(Struct)) {
    for (auto [Index, Field] : enumerate(Struct->elements())) {
      int64_t At = DL.getStructLayout(Struct)->getElementOffset(Index);
      flatten({{M.Begin + At, 0},
               Field,
               nullptr,
               0,
               At,
               isTrailingField(Struct, Index)},
              DL, TightVectors, Into);
    }
    return;
  }
  if (M.Ty->isArrayTy()) {
    M.Element = stripArrays(M.Ty);
    M.ElementSize = sizeOf(M.Element, DL);
  }
  Into.push_back(M);
}

std::vector<Member> membersOf(Type *Ty, const DataLayout &DL,
                              bool TightVectors) {
  std::vector<Member> Members;
  if (Ty)
    flatten({{0, 0}, Ty}, DL, TightVectors, Members);
  return Members;
}

Occurrence findArray(const Member &M, const MemberBound &Bound,
                     const DataLayout &DL) {
  Occurrence Found;
  int64_t Size = M.End - M.Begin;
  if (Size < Bound.ArrayBytes)
    return Found;
  if (M.Element && M.FieldOffset >= 0) {
    Found.Itself =
        Bound.FieldOffset < 0
            ? Size % Bound.ArrayBytes == 0
            : Size == Bound.ArrayBytes && M.FieldOffset == Bound.FieldOffset;
    Found.Trailing = Found.Itself && M.IsTrailing;
  }
  Type *Inner = M.Element ? M.Element : M.Ty;
  if (!Inner || isUnion(Inner) || Inner->isIntegerTy(8)) {
    Found.Hidden = !Found.Itself;
    return Found;
  }
  if (M.Element && Inner->isStructTy())
    for (const Member &Nested : membersOf(Inner, DL, /*TightVectors=*/false)) {
      Occurrence Deeper = findArray(Nested, Bound, DL);
      Found.Inside |= Deeper.any();
      Found.Trailing |= Deeper.Trailing;
    }
  return Found;
}

} // namespace sluice::splitting
