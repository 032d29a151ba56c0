// Stream IR as text. Print, parse, print gives the same text.

#ifndef SLUICE_STREAM_TEXT_H
#define SLUICE_STREAM_TEXT_H

#include "sluice/Stream/IR.h"
#include "llvm/Support/Error.h"

namespace sluice::stream {

/// The number on the first line of every module.
constexpr unsigned FormatVersion = 1;

std::string printModule(const Module &M);

/// Parses and verifies. An error has Name, line, column and a caret.
llvm::Expected<Module> parseModule(llvm::StringRef Text,
                                   llvm::StringRef Name = "<stream IR>");

} // namespace sluice::stream

#endif
