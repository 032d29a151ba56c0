// One self-contained HTML page for each source file: its text, beside what
// happened to each struct and nest.

#ifndef SLUICE_PAGE_PAGE_H
#define SLUICE_PAGE_PAGE_H

#include "llvm/Support/Error.h"

namespace llvm {
class Module;
} // namespace llvm

namespace sluice {

/// Writes the page of each file in M's journal. Refuses with CannotWrite.
llvm::Error writePages(const llvm::Module &M, llvm::StringRef Folder);

} // namespace sluice

#endif
