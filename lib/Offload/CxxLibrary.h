// What C++'s own support code reaches: the calls into libstdc++ that change the
// text of a std::string, and the test of whether a static is initialised.

#ifndef SLUICE_OFFLOAD_CXXLIBRARY_H
#define SLUICE_OFFLOAD_CXXLIBRARY_H

#include "llvm/IR/Instructions.h"

namespace sluice {

bool editsString(const llvm::Instruction &I);
/// Announces, before such a call, what it will reach.
void announceEdit(llvm::CallBase &Call);

bool testsGuard(const llvm::Instruction &I);
void announceTest(llvm::LoadInst &Test);

} // namespace sluice

#endif
