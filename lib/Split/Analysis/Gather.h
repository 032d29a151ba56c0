// ISPC's way of reaching memory: an address becomes an integer, is broadcast,
// has an offset added in each lane, and feeds a gather or a scatter.

#ifndef SLUICE_SPLIT_ANALYSIS_GATHER_H
#define SLUICE_SPLIT_ANALYSIS_GATHER_H

#include "Analysis/Object.h"

namespace sluice::splitting {

/// The access that the ptrtoint of Address stands for, if that is all it does.
std::optional<Access> matchGather(llvm::Use &Address, Indices &Numbers);

/// The access of a masked load or store whose address is Address. Like a
/// gather, it is never cut.
std::optional<Access> matchMaskedAccess(llvm::Use &Address);

/// Lowers the alignment that the instructions behind A claim.
void limitGatherAlignment(const Access &A, llvm::Align Limit);

} // namespace sluice::splitting

#endif
