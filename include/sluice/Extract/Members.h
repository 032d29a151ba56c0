// Which streams of a kernel are members of one array of structs.

#ifndef SLUICE_EXTRACT_MEMBERS_H
#define SLUICE_EXTRACT_MEMBERS_H

#include "sluice/Extract/Polynomial.h"
#include "llvm/IR/Metadata.h"

namespace sluice {

/// On a stub's launch, and later on its descriptor: an array with two numbers
/// for each stream. Those are the first stream of its array, and its own
/// distance from that in bytes. It is a hint, which code must check.
constexpr llvm::StringLiteral MembersMetadata = "sluice.members";

/// Null if no two streams are such members. Addresses has that of each stream.
llvm::MDNode *describeMembers(llvm::LLVMContext &C, const stream::Kernel &K,
                              llvm::ArrayRef<Polynomial> Addresses);

} // namespace sluice

#endif
