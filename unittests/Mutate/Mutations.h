// Random changes to a module.

#ifndef SLUICE_UNITTESTS_MUTATE_MUTATIONS_H
#define SLUICE_UNITTESTS_MUTATE_MUTATIONS_H

#include "llvm/IR/Module.h"
#include <random>

namespace sluice {

/// Leaves one function of M, and those that it refers to.
void keepOneFunction(llvm::Module &M, std::mt19937 &Dice);

/// Gives code that was not written for Sluice something for both passes: marks
/// every loop, and makes each local an array of structs.
void addBait(llvm::Module &M);

/// The result may be invalid.
void mutate(llvm::Module &M, std::mt19937 &Dice);

} // namespace sluice

#endif
