// What a module from sluice-flang needs before its nests are captured.

#ifndef SLUICE_EXTRACT_FORTRAN_H
#define SLUICE_EXTRACT_FORTRAN_H

#include "sluice/Extract/Markers.h"

namespace sluice::fortran {

/// On a call that is left for the unusual case of code that is now in line.
constexpr llvm::StringLiteral RareAttribute = "sluice-rare";

/// Turns the calls of FortranMarks.h into markers, which takeMarkers must take
/// next. It leaves a module without such calls as it is.
void placeMarkers(llvm::Module &M, bool IsOptimised);

/// Does to the debug information what Option, a value of CopiesOption, asks.
void restoreDebugInfo(llvm::Module &M, llvm::StringRef Option);

/// Whether Code is a statement whose loops have markers of their own. If it is
/// refused, those take over, and a remark is enough.
bool hasMarkedPieces(const MarkedCode &Code);

} // namespace sluice::fortran

#endif
