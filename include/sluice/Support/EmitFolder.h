// The folder of -sluice-emit-dir, which the compiles of a build share.

#ifndef SLUICE_SUPPORT_EMITFOLDER_H
#define SLUICE_SUPPORT_EMITFOLDER_H

#include "llvm/Support/Error.h"

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace sluice {

std::string absolutePath(llvm::StringRef File);

/// The absolute path of the file that M is compiled from.
std::string unitOf(const llvm::Module &M);

/// The same for F, also after a link.
std::string unitOf(const llvm::Function &F);

/// Writes a file that comes from the source file Unit. The name is made safe,
/// and the file appears whole or not at all. Refuses with CannotWrite, at no
/// place.
llvm::Error writeEmitted(llvm::StringRef Folder, llvm::StringRef Unit,
                         llvm::StringRef Name, llvm::StringRef Extension,
                         llvm::StringRef Contents);

} // namespace sluice

#endif
