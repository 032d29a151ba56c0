// __attribute__((annotate("sluice.split"))) and "sluice.nosplit".

#ifndef SLUICE_SPLIT_CAPTURE_ANNOTATIONS_H
#define SLUICE_SPLIT_CAPTURE_ANNOTATIONS_H

#include "Capture/Marks.h"

namespace sluice::splitting {

/// Replaces our annotations, which would count as escapes, by wishes. Returns
/// whether there were any.
bool captureAnnotations(llvm::Module &M, Marks &Table);

} // namespace sluice::splitting

#endif
