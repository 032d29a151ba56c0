// The tokens of Stream IR. The first error sticks, and the input then looks
// finished, so that a parser needs no check after each token.

#ifndef SLUICE_STREAM_LEXER_H
#define SLUICE_STREAM_LEXER_H

#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"

namespace sluice::stream {

class Lexer {
public:
  Lexer(llvm::StringRef Text, llvm::StringRef Name);

  bool atEnd() const { return Token.empty(); }
  llvm::StringRef peek() const { return Token; }
  llvm::StringRef take();
  bool accept(llvm::StringRef Wanted);
  void expect(llvm::StringRef Wanted);
  /// A name that starts with Sigil, without it.
  llvm::StringRef name(char Sigil);
  std::string string();

  template <typename Integer> Integer number() {
    Integer Value = 0;
    if (Token.getAsInteger(10, Value))
      fail(Token, "expected a whole number in range");
    take();
    return Value;
  }

  /// Where is a token, or a part of one.
  void fail(llvm::StringRef Where, const llvm::Twine &Message);
  bool failed() const { return !Failure.empty(); }
  llvm::Error takeError() const;

private:
  llvm::StringRef Text, Name, Rest, Token;
  std::string Failure;
};

} // namespace sluice::stream

#endif
