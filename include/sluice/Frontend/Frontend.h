// The entry point of SluiceFrontend.so, the part of Sluice that needs clang's
// symbols. The plugin loads it only when its host is clang.

#ifndef SLUICE_FRONTEND_FRONTEND_H
#define SLUICE_FRONTEND_FRONTEND_H

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace sluice {
using RegisterPasses = void (*)(llvm::PassBuilder &);
} // namespace sluice

/// Makes clang handle the pragmas, and call Register for its pipeline. Calls
/// after the first do nothing.
extern "C" __attribute__((visibility("default"))) void
sluice_register_frontend(sluice::RegisterPasses Register);

#endif
