// Cuts Stream IR into tokens.

#include "Lexer.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;
using sluice::stream::Lexer;

Lexer::Lexer(StringRef Text, StringRef Name)
    : Text(Text), Name(Name), Rest(Text) {
  Rest.consume_front("\xEF\xBB\xBF");
  take();
}

static bool isWordCharacter(char C) {
  return isAlnum(C) || StringRef("_.+-").contains(C);
}

StringRef Lexer::take() {
  StringRef Taken = Token;
  for (Rest = Rest.ltrim(); Rest.starts_with(";"); Rest = Rest.ltrim())
    Rest = Rest.drop_until([](char C) { return C == '\n' || C == '\r'; });

  size_t Length = std::min<size_t>(1, Rest.size());
  if (Rest.starts_with("\""))
    Length = std::min(Rest.find_first_of("\"\n", 1), Rest.size() - 1) + 1;
  else if (Length &&
           (Rest[0] == '%' || Rest[0] == '@' || isWordCharacter(Rest[0])))
    Length += Rest.drop_front().take_while(isWordCharacter).size();
  Token = Rest.take_front(Length);
  Rest = Rest.drop_front(Length);
  return Taken;
}

bool Lexer::accept(StringRef Wanted) {
  if (Token != Wanted)
    return false;
  take();
  return true;
}

void Lexer::expect(StringRef Wanted) {
  if (!accept(Wanted))
    fail(Token, "expected '" + Wanted + "'");
}

StringRef Lexer::name(char Sigil) {
  if (Token.size() < 2 || Token[0] != Sigil)
    fail(Token, "expected a name that starts with '" + Twine(Sigil) + "'");
  return take().substr(1);
}

std::string Lexer::string() {
  if (Token.size() < 2 || Token.front() != '"' || Token.back() != '"') {
    fail(Token, "expected a string in quotes");
    return "";
  }
  std::string Result;
  for (StringRef S = take().drop_front().drop_back(); !S.empty();) {
    if (S.consume_front("\\\\")) {
      Result += '\\';
    } else if (S.size() >= 3 && S[0] == '\\' && isHexDigit(S[1]) &&
               isHexDigit(S[2])) {
      Result += char(hexFromNibbles(S[1], S[2]));
      S = S.drop_front(3);
    } else {
      Result += S.front();
      S = S.drop_front();
    }
  }
  return Result;
}

void Lexer::fail(StringRef Where, const Twine &Message) {
  if (failed())
    return;
  SourceMgr Sources;
  Sources.AddNewSourceBuffer(MemoryBuffer::getMemBuffer(Text, Name, false), {});
  raw_string_ostream OS(Failure);
  Sources.PrintMessage(OS, SMLoc::getFromPointer(Where.data()),
                       SourceMgr::DK_Error, Message, {}, {}, false);
  Token = Rest = Text.substr(Text.size());
}

Error Lexer::takeError() const {
  return failed() ? createStringError(Failure) : Error::success();
}
