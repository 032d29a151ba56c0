// The handlers of `#pragma spd`.

#ifndef SLUICE_FRONTEND_PRAGMAS_H
#define SLUICE_FRONTEND_PRAGMAS_H

#include "Tokens.h"

namespace sluice {

/// Where no pragma is expected, clang is left alone until one turns up.
/// Under -sluice-directives, those of OpenMP and OpenACC imply ours.
enum class Pragmas { Expected, Unexpected, Implied };

/// Call before the first token is read. The preprocessor owns all that this
/// creates.
void handlePragmas(const Warner &Warnings, Pragmas Guess);

/// The handlers rely on _Pragma, but in preprocessed input clang expands no
/// macro at all. After this it expands its built-in ones, and still no others.
void allowPragmaOperator(clang::Preprocessor &PP);

} // namespace sluice

#endif
