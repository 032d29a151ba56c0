// Carries out a plan. Nothing here can refuse.

#ifndef SLUICE_SPLIT_REWRITE_REWRITE_H
#define SLUICE_SPLIT_REWRITE_REWRITE_H

#include "Plan/Plan.h"
#include "Rewrite/Edits.h"

namespace sluice::splitting {

/// A new local variable, and the one scalar type that it holds, if any.
struct NewLocal {
  llvm::WeakVH Variable;
  llvm::Type *Lane;
};

/// Names the functions that were changed; it outlives a change of signature.
constexpr llvm::StringLiteral ChangedAttribute = "sluice-split-changed";

/// The plans of one round must have no instruction in common. The module is
/// valid again after Pending.apply().
void applySplit(const Plan &P, Flow &Pointers, Edits &Pending,
                std::vector<NewLocal> &Locals);

/// Makes room in Owner for the notes at this distance. It is then never split.
void widenOwner(const Object &Owner, int64_t Distance);

/// A link may inline the allocator, and nothing would then stand between two
/// uses of one block. Alias facts only hold within each, as the columns of the
/// next lie elsewhere. This keeps the uses in order. It follows applySplit.
void fenceHeapBlocks(const Object &O);

} // namespace sluice::splitting

#endif
