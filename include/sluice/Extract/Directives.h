// Marked code that stands for a directive of OpenMP or OpenACC. A front end
// says so by the word "directive" in an annotation, or by other brackets:
//
//   call void @sluice.directive.begin()      call void @sluice.data.begin()
//   the loops of a nest                      the code of a data directive
//   call void @sluice.directive.end()        call void @sluice.data.end()
//
// Such code is *implied*: nobody asked for it. A nest that is refused gets a
// remark and stays as it was. The front end need not mark any region, as the
// outermost loops that reach implied nests become regions.

#ifndef SLUICE_EXTRACT_DIRECTIVES_H
#define SLUICE_EXTRACT_DIRECTIVES_H

#include "sluice/Extract/Markers.h"
#include "sluice/Support/Diagnostics.h"

namespace sluice {

/// takeMarkers leaves these on the terminator of MarkedCode::Entry.
constexpr llvm::StringLiteral ImpliedMetadata = "sluice.implied",
                              SharedMetadata = "sluice.shared";

/// And this on an implied nest's copy of a firstprivate variable. It holds the
/// variable's name.
constexpr llvm::StringLiteral CopyMetadata = "sluice.firstprivate";

inline bool isImplied(const MarkedCode &Code) {
  return Code.Entry->getTerminator()->hasMetadata(ImpliedMetadata);
}

/// Whether it is a lone `omp for`, which each thread of a team reaches.
inline bool isShared(const MarkedCode &Code) {
  return Code.Entry->getTerminator()->hasMetadata(SharedMetadata);
}

/// The blocks of the nest's OpenMP form, from its entry on. Empty if there is
/// none.
llvm::SetVector<llvm::BasicBlock *> openMPFormOf(const MarkedCode &Code);

/// Refuses a nest whose serial form would use other variables than its OpenMP
/// form does.
llvm::Error checkSerialForm(const MarkedCode &Code);

/// Says that the code is not offloaded: in a remark if it is implied, and else
/// in a warning.
void reportRefusal(const MarkedCode &Code, const Refusal &Why);

} // namespace sluice

#endif
