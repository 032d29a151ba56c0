// Members are streams that skip elements, and lie a constant distance apart.

#include "sluice/Extract/Members.h"
#include "llvm/IR/Constants.h"

using namespace llvm;
using namespace sluice;

MDNode *sluice::describeMembers(LLVMContext &C, const stream::Kernel &K,
                                ArrayRef<Polynomial> Addresses) {
  auto Skips = [&](unsigned Index) {
    const stream::Stream &S = K.Streams[Index];
    return S.StrideInBytes[stream::InnerDim].value_or(0) > bytesOf(S.Ty);
  };
  SmallVector<int64_t> Numbers;
  bool HasMembers = false;
  for (unsigned Own = 0; Own != K.Streams.size(); ++Own)
    for (unsigned First = Skips(Own) ? 0 : Own;; ++First) {
      std::optional<int64_t> Distance =
          (Addresses[Own] - Addresses[First]).constant();
      if (First != Own && (!Skips(First) || Numbers[2 * First] != First ||
                           !Distance || !isInt<31>(*Distance)))
        continue;
      Numbers.append({First, Distance.value_or(0)});
      HasMembers |= First != Own;
      break;
    }
  if (!HasMembers)
    return nullptr;
  return MDNode::get(
      C, ConstantAsMetadata::get(ConstantDataArray::get(C, Numbers)));
}
