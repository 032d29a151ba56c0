// The handlers of `#pragma spd`.

#ifndef SLUICE_FRONTEND_PRAGMAS_H
#define SLUICE_FRONTEND_PRAGMAS_H

namespace clang {
class Preprocessor;
} // namespace clang

namespace llvm {
class Module;
} // namespace llvm

namespace sluice {

/// Where no pragma is expected, clang is left alone until one turns up.
/// Under -sluice-directives, those of OpenMP and OpenACC imply ours.
enum class Pragmas { Expected, Unexpected, Implied };

/// Call before the first token is read. PP owns all that this creates.
/// Warnings also go into the journal of Generated, which may be null.
/// ShowsMissed says whether -Rpass-missed names Sluice.
void handlePragmas(clang::Preprocessor &PP, Pragmas Guess,
                   llvm::Module *Generated, bool ShowsMissed);

/// The handlers rely on _Pragma, but in preprocessed input clang expands no
/// macro at all. After this it expands its built-in ones, and still no others.
void allowPragmaOperator(clang::Preprocessor &PP);

} // namespace sluice

#endif
