// C widens bytes and shorts to 32 bits. Most arithmetic on them can be done on
// 16, in half as many registers.

#ifndef SLUICE_TARGET_CPU_SHORTNODES_H
#define SLUICE_TARGET_CPU_SHORTNODES_H

#include "sluice/Stream/IR.h"

namespace sluice::cpu {

/// What it takes to compute a node from the low 16 bits of its operands.
enum class Shortening : uint8_t {
  Impossible,
  /// Its high bits come out wrong, and nothing depends on them.
  Partial,
  /// The result is extended so, and the operation is done so.
  Signed,
  Unsigned
};

std::vector<Shortening> findShortNodes(const stream::Kernel &K);

/// The operation on 16 bits.
stream::Node shorten(stream::Node N, Shortening How);

} // namespace sluice::cpu

#endif
