#include "Analysis/Phase.h"
#include "Types.h"
#include "llvm/IR/Constants.h"

using namespace llvm;

namespace sluice::splitting {

/// Whether a TBAA type, !{name, type, offset, type, offset...}, has the fields
/// of Struct. Names cannot be compared, as they do not survive linking.
static bool describes(const MDNode &Node, StructType &Struct,
                      const DataLayout &DL) {
  unsigned NumFields = Node.getNumOperands() / 2;
  ArrayRef<TypeSize> Offsets = DL.getStructLayout(&Struct)->getMemberOffsets();
  // Clang spells out the padding at the end of a class that may be a base.
  if (Struct.isPacked() && Offsets.size() == NumFields + 1)
    Offsets = Offsets.drop_back();
  if (NumFields < 2 || Offsets.size() != NumFields ||
      !isa<MDString>(Node.getOperand(0)))
    return false;
  return all_of(seq(NumFields), [&](unsigned Field) {
    auto *At =
        mdconst::dyn_extract<ConstantInt>(Node.getOperand(2 * Field + 2));
    return At && At->equalsInt(Offsets[Field]);
  });
}

/// The offset in Element of the scalar that I loads or stores, by its tag.
static std::optional<int64_t> memberOffset(Instruction &I, StructType &Element,
                                           const DataLayout &DL) {
  MDNode *Tag = I.getMetadata(LLVMContext::MD_tbaa);
  if (!Tag || Tag->getNumOperands() < 3 || !isa<LoadInst, StoreInst>(I) ||
      getLoadStoreType(&I)->isVectorTy())
    return std::nullopt;
  auto *Base = dyn_cast<MDNode>(Tag->getOperand(0));
  auto *At = mdconst::dyn_extract<ConstantInt>(Tag->getOperand(2));
  if (!Base || !At || !describes(*Base, Element, DL))
    return std::nullopt;
  return At->getSExtValue();
}

std::optional<int64_t> provenPhase(const Object &O, StructType &Element,
                                   const DataLayout &DL) {
  int64_t Size = sizeOf(&Element, DL);
  std::optional<int64_t> Phase;
  for (const auto &[Address, A] : O.Accesses) {
    std::optional<int64_t> Member = memberOffset(A.instruction(), Element, DL);
    if (!Member)
      continue;
    const Offset &At = O.offsetOf(Address->get());
    int64_t Shown = mod(At.Constant - *Member, Size);
    if (At.step() % Size || Phase.value_or(Shown) != Shown)
      return std::nullopt;
    Phase = Shown;
  }
  return Phase;
}

} // namespace sluice::splitting
