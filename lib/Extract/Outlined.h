// Puts back the code that the front end had to give a function of its own.

#ifndef SLUICE_EXTRACT_OUTLINED_H
#define SLUICE_EXTRACT_OUTLINED_H

namespace llvm {
class Module;
} // namespace llvm

namespace sluice {

/// Inlines each function with the annotation "spd.inline". Its code then uses
/// the caller's variables directly, as if it had been generated there.
void inlineOutlined(llvm::Module &M);

} // namespace sluice

#endif
