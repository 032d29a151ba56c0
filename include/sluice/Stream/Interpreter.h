// The reference meaning of Stream IR, which every back end is compared against.

#ifndef SLUICE_STREAM_INTERPRETER_H
#define SLUICE_STREAM_INTERPRETER_H

#include "sluice/Stream/IR.h"
#include "llvm/ADT/ArrayRef.h"

namespace sluice::stream {

/// The result of a node that is neither a leaf nor a memory access. Values are
/// bits, zero-extended. OperandTy is the type of the first operand.
uint64_t evaluate(const Node &N, Type OperandTy,
                  llvm::ArrayRef<uint64_t> Operands);

/// Whether Op::Call knows this libm function, and its number of operands.
std::optional<unsigned> arityOfMathFunction(llvm::StringRef Name, Type Ty);

/// Runs a verified kernel on this process's memory. Args is laid out as
/// ArgumentLayout says, and gets the accumulators' results.
void interpret(const Kernel &K, int64_t *Args);

} // namespace sluice::stream

#endif
