// Where the elements of an array start, in a block that has no type.
//
// GEPs cannot tell: LLVM turns `(block + 8)[i].x` into `block[i] + 8`. Nor can
// the size, as other data may lie on both sides of the array. But the TBAA tag
// of an access to a member gives that member's offset in its struct.

#ifndef SLUICE_SPLIT_ANALYSIS_PHASE_H
#define SLUICE_SPLIT_ANALYSIS_PHASE_H

#include "Analysis/Object.h"

namespace sluice::splitting {

/// The offset of O's elements modulo their size, if some access shows it and
/// none shows another.
std::optional<int64_t> provenPhase(const Object &O, llvm::StructType &Element,
                                   const llvm::DataLayout &DL);

} // namespace sluice::splitting

#endif
