// A cascade copies whole boxes of cells, and so more than the program reads.
// Memory between two accesses need not be valid: rows may be objects of their
// own, and two objects that lie near may have been taken for one array.

#ifndef SLUICE_LIB_RUNTIME_CPU_READABLEROWS_H
#define SLUICE_LIB_RUNTIME_CPU_READABLEROWS_H

#include "Geometry/Overlap.h"

namespace sluice::rt {

/// Whether those cells of F can be read that lie from its First to its End,
/// which may leave out corners. The program is certain to access Sure.
bool hasReadableRows(const Footprint &F, const Box &Sure);

} // namespace sluice::rt

#endif
