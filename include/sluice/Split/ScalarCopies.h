// A compile with -flto vectorises and unrolls before the link, where the wide
// accesses would hide the members that the splitter looks for. So a function
// with a loop over structs also brings a copy of itself from before that. The
// link uses the copy only if it changes it. Any other function is clang's own,
// and so is inlined, and rounds, as without Sluice.

#ifndef SLUICE_SPLIT_SCALARCOPIES_H
#define SLUICE_SPLIT_SCALARCOPIES_H

#include "llvm/IR/PassManager.h"
#include "llvm/IR/ValueHandle.h"

namespace sluice {

constexpr llvm::StringLiteral ScalarCopyAttribute = "sluice-scalar-copy";

/// Runs before the compile's vectorisers.
void makeScalarCopies(llvm::Module &M, llvm::ModuleAnalysisManager &MAM);

/// Runs after them. Each function calls its copy from a block that cannot be
/// reached. So the copy lives as long as the function does, and a link without
/// the plugin drops it.
void attachScalarCopies(llvm::Module &M);

/// The part of a link during which the copies stand in for their functions.
class ScalarTrial {
public:
  /// Both return whether the module changed.
  bool begin(llvm::Module &M);
  /// Gives a function its own body back, unless the copy has been edited or is
  /// among Changed.
  bool end(llvm::ArrayRef<llvm::Function *> Changed = {});

private:
  struct Exchange {
    llvm::WeakVH Host;
    /// Holds the body of Host. It is in no module, and uses nothing of one.
    std::unique_ptr<llvm::Function> Parked;
    std::vector<std::pair<llvm::Use *, llvm::WeakVH>> Operands;
    std::vector<const void *> Fingerprint;
  };
  std::vector<Exchange> Exchanges;
};

} // namespace sluice

#endif
