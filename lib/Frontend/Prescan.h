// Guesses, before parsing starts, whether a file has Sluice's pragmas.

#ifndef SLUICE_FRONTEND_PRESCAN_H
#define SLUICE_FRONTEND_PRESCAN_H

namespace clang {
class Preprocessor;
} // namespace clang

namespace sluice {

/// Searches the text of the main file, the command line and the user's headers.
/// It errs towards yes; it misses pragmas in system headers and behind an
/// #include of a macro.
bool mayHavePragmas(clang::Preprocessor &PP);

} // namespace sluice

#endif
