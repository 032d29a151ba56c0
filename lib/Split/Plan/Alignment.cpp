#include "Plan/Alignment.h"

using namespace llvm;

namespace sluice::splitting {

Align blockAlignment(const Object &O, const DataLayout &DL) {
  Align Least(Value::MaximumAlignment);
  for (const Root &R : O.Roots)
    Least = std::min(Least, R.isOnHeap() ? Align(DL.getPointerSize())
                                         : R.Base->getPointerAlignment(DL));
  return Least;
}

Align keptAlignment(const Plan &P, const Section &Leaf, const DataLayout &DL) {
  const Object &O = *P.Subject;
  Align Old = commonAlignment(blockAlignment(O, DL), O.Form.LeadInBytes);
  for (const Section *Each = &Leaf; Each->Parent; Each = Each->Parent)
    Old = commonAlignment(commonAlignment(Old, Each->Begin), Each->Stride);
  const Place &New = P.Places[Leaf.Index];
  const Column &C = P.Columns[*New.Column];
  return commonAlignment(
      commonAlignment(std::min(Old, C.Alignment), C.RecordSize),
      New.OffsetInRecord);
}

} // namespace sluice::splitting
