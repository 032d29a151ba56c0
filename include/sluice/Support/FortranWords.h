// Messages are written for C. At a place in Fortran they get Fortran's words.

#ifndef SLUICE_SUPPORT_FORTRANWORDS_H
#define SLUICE_SUPPORT_FORTRANWORDS_H

#include "llvm/IR/DebugLoc.h"
#include "llvm/IR/InstrTypes.h"
#include <string>

namespace sluice {

bool isInFortran(const llvm::DebugLoc &Where);

/// Text, with each phrase that is true only of C replaced.
std::string inFortranWords(std::string Text);

/// What a source at Where calls the callee; empty for a pointer. A function of
/// flang's library is called after its statement or intrinsic procedure.
std::string calledName(const llvm::CallBase &Call, const llvm::DebugLoc &Where);

} // namespace sluice

#endif
