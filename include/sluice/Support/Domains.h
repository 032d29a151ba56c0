// A kernel's domain is an argument of each launch, so Stream IR does not have
// it. For people who read a design, its bounds are kept as the source has them:
// first on the launch, and then on the kernel's descriptor.

#ifndef SLUICE_SUPPORT_DOMAINS_H
#define SLUICE_SUPPORT_DOMAINS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringMap.h"
#include <string>
#include <vector>

namespace llvm {
class GlobalObject;
class Instruction;
class Module;
} // namespace llvm

namespace sluice {

/// For each loop, outermost first: its first value, and its end.
using DomainText = std::vector<std::pair<std::string, std::string>>;

void noteDomain(llvm::Instruction &Launch, const DomainText &Bounds);
void moveDomain(llvm::Instruction &Launch, llvm::GlobalObject &Descriptor,
                llvm::StringRef Kernel);
/// By the names of the kernels.
llvm::StringMap<DomainText> domainsIn(const llvm::Module &M);

} // namespace sluice

#endif
