// How large each integer multiplier has to be. C widens before it multiplies
// and narrows afterwards, and a product of full words would waste DSPs. The
// Verilog spells these sizes out, and the estimate of resources counts them.

#ifndef SLUICE_SPD_PRODUCTS_H
#define SLUICE_SPD_PRODUCTS_H

#include "sluice/SPD/Netlist.h"
#include <map>

namespace sluice::spd {

struct Product {
  /// The low bits of each operand that are multiplied, as signed numbers or
  /// not, and the low bits of the result that anything reads.
  std::array<unsigned, 2> OperandBits = {};
  bool IsSigned = false;
  unsigned ResultBits = 0;

  /// Set if one operand is a constant that a few shifts of the other add up to.
  struct Shift {
    unsigned Distance = 0;
    bool Subtracts = false;
  };
  std::optional<std::vector<Shift>> Shifts;
  /// The operand that is shifted.
  unsigned Variable = 0;
};

/// One for each mMul.
std::map<CellId, Product> sizeProducts(const Netlist &Net);

} // namespace sluice::spd

#endif
