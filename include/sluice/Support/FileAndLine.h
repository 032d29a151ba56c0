// A place in the source, as the report names it.

#ifndef SLUICE_SUPPORT_FILEANDLINE_H
#define SLUICE_SUPPORT_FILEANDLINE_H

#include "llvm/IR/DebugInfoMetadata.h"

namespace sluice {

inline std::string fileAndLine(const llvm::DILocation &Where) {
  return (Where.getFilename() + ":" + llvm::Twine(Where.getLine())).str();
}

} // namespace sluice

#endif
