#ifndef SLUICE_LIB_SPD_LIBRARY_H
#define SLUICE_LIB_SPD_LIBRARY_H

#include "sluice/SPD/Netlist.h"

namespace sluice::spd {

/// Whether the library has a module of this name.
bool isLibraryModule(const std::string &Name);

/// Without the running forms.
std::vector<std::string> libraryModules();

/// Whether S calls the library's mFeedback, whose operand may come later.
bool closesLoop(const Statement &S);

/// The cell that a call of a library module makes, but for its operands, after
/// checking the parameters and the numbers of ports. A lookup's Value is its
/// number of entries.
std::optional<Cell> readLibraryCall(const Statement &S, Diagnostics &Diags);

} // namespace sluice::spd

#endif
