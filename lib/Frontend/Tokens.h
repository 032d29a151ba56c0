// Reading and writing runs of tokens, between the preprocessor and the parser.

#ifndef SLUICE_FRONTEND_TOKENS_H
#define SLUICE_FRONTEND_TOKENS_H

#include "sluice/Support/Diagnostics.h"
#include "clang/Lex/Token.h"
#include <optional>
#include <vector>

namespace clang {
class Preprocessor;
} // namespace clang

namespace llvm {
class Module;
} // namespace llvm

namespace sluice {

using Tokens = std::vector<clang::Token>;

/// The spelling of an identifier or keyword; empty for any other token.
llvm::StringRef wordOf(const clang::Token &Tok);

/// Where the warnings about pragmas go.
struct Warner {
  clang::Preprocessor &PP;
  /// The module that this parse generates, for its journal; or null.
  llvm::Module *Generated;
  /// Whether -Rpass-missed asks for Sluice's remarks.
  bool ShowsMissed = false;
  /// For a nest that a directive implies: a warning is then only such a remark.
  bool IsImplied = false;

  /// Reports "Subject: message [Name]; fix" under -Wpass-failed.
  void warn(clang::SourceLocation Where, llvm::StringRef Subject, ReasonId Why,
            llvm::ArrayRef<std::string> Arguments = {}) const;
};

/// The tokens that come next, taken from the preprocessor as they are asked
/// for. Positions are indices; past the end of the file, all tokens are eof.
class TokenReader {
public:
  explicit TokenReader(const Warner &Warnings)
      : Warnings(Warnings), PP(Warnings.PP) {}

  Warner Warnings;

  clang::Token operator[](size_t I);
  /// All that has been taken. The caller must give it back.
  llvm::ArrayRef<clang::Token> taken() const { return Taken; }

  /// Each of these returns the position after what starts at I.
  size_t skipBrackets(size_t I);
  size_t skipAttributes(size_t I);
  /// A directive or a loop hint.
  size_t skipPragma(size_t I);
  size_t skipStatement(size_t I);

  /// The words and clauses of the directive at I, until more is taken.
  llvm::ArrayRef<clang::Token> lineOf(size_t I);
  /// Whether what has been taken ends in the middle of a statement.
  bool isInsideStatement() const;

private:
  size_t skipPast(size_t I, clang::tok::TokenKind End);

  clang::Preprocessor &PP;
  Tokens Taken;
};

/// Puts together the tokens that stand for a pragma.
class TokenWriter {
public:
  TokenWriter(clang::Preprocessor &PP, clang::SourceLocation Place);

  /// Writes Text as if a macro at the pragma had expanded to it.
  void write(const llvm::Twine &Text);
  /// The same, but as if from a system header, where clang does not warn.
  void writeQuietly(const llvm::Twine &Text);
  void copy(llvm::ArrayRef<clang::Token> More);

  enum class Macros { Expand, AlreadyExpanded };
  /// Makes what was written the preprocessor's next tokens.
  void enter(Macros Mode);

private:
  void lex(const llvm::Twine &Text, clang::SourceLocation Where);

  clang::Preprocessor &PP;
  clang::SourceLocation Pragma, Plain, Quiet;
  Tokens Written;
};

} // namespace sluice

#endif
