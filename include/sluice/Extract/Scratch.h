// A stub's request for an array of its own (sluice/Runtime/Scratch.h).

#ifndef SLUICE_EXTRACT_SCRATCH_H
#define SLUICE_EXTRACT_SCRATCH_H

#include "sluice/Support/Callees.h"

namespace sluice {

/// The first is the runtime's, which touches none of the program's memory. The
/// copy of a nest has the second, a pure function of a number and the size.
constexpr llvm::StringLiteral ScratchFunction = "sluice_scratch",
                              ScratchInCopy = "sluice.scratch";

inline bool asksForScratch(const llvm::Value &V) {
  return calleeName(V) == ScratchFunction || calleeName(V) == ScratchInCopy;
}

} // namespace sluice

#endif
