// How large each integer multiplier has to be. C widens before it multiplies
// and narrows afterwards, and a product of full words would waste DSPs. The
// Verilog spells these sizes out, and the estimate of resources counts them.

#ifndef SLUICE_SPD_PRODUCTS_H
#define SLUICE_SPD_PRODUCTS_H

#include "sluice/SPD/Netlist.h"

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

/// C is an mMul.
Product sizeProduct(const Netlist &Net, const Cell &C);

/// The bits of the unsigned operands that one DSP multiplies.
struct Multiplier {
  unsigned First = 18, Second = 18;
};

/// Whether an mMul is cut into such pieces, and which operand is then first.
std::optional<unsigned> firstFactorInPieces(const Cell &C, const Product &P);

} // namespace sluice::spd

#endif
