// What elaboration does to a netlist once its modules are expanded, in order.

#ifndef SLUICE_LIB_SPD_PASSES_H
#define SLUICE_LIB_SPD_PASSES_H

#include "sluice/SPD/Netlist.h"

namespace sluice::spd {

/// Sets each cell's Held and Works from the range of its values, and makes a
/// few cheap cells of each division by a constant.
void applyRanges(Netlist &Net);

/// Drops the cells that no output needs, and brings those of each loop
/// together. Returns the name of a cell that cannot be in the loop that it is
/// in, if there is one.
std::optional<std::string> orderCells(Netlist &Net);

/// Sets each cell's BitsRead, and the Works of multipliers.
void findBitsRead(Netlist &Net);

} // namespace sluice::spd

#endif
