// Finds the extent of statements without parsing them, and makes new tokens.

#include "Tokens.h"
#include "sluice/Support/EmitFolder.h"
#include "sluice/Support/Journal.h"
#include "clang/Basic/DiagnosticFrontend.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/Support/StringSaver.h"

using namespace clang;
using namespace sluice;

StringRef sluice::wordOf(const Token &Tok) {
  if (Tok.isAnnotation() || !Tok.getIdentifierInfo())
    return {};
  return Tok.getIdentifierInfo()->getName();
}

void Warner::warn(SourceLocation Where, StringRef Subject, ReasonId Why,
                  ArrayRef<std::string> Arguments) const {
  std::string Text =
      Subject.str() + ": " + toString(refuse(Why, {}, Arguments));
  if (!IsImplied)
    PP.Diag(Where, diag::warn_fe_backend_optimization_failure) << Text;
  else if (ShowsMissed)
    PP.Diag(Where, diag::remark_fe_backend_optimization_remark_missed)
        << AddFlagValue("sluice-offload") << Text;
  PresumedLoc Place = PP.getSourceManager().getPresumedLoc(Where);
  if (Generated && Place.isValid())
    journal::add(
        *Generated,
        {unitOf(*Generated), absolutePath(Place.getFilename()),
         Place.getFilename(), Place.getLine(),
         IsImplied ? journal::Outcome::Missed : journal::Outcome::Refused,
         Why->Name.str(), Text});
}

static bool opens(const Token &Tok) {
  return Tok.isOneOf(tok::l_paren, tok::l_square, tok::l_brace);
}

static bool closes(const Token &Tok) {
  return Tok.isOneOf(tok::r_paren, tok::r_square, tok::r_brace);
}

Token TokenReader::operator[](size_t I) {
  while (I >= Taken.size()) {
    if (!Taken.empty() && Taken.back().is(tok::eof))
      return Taken.back();
    Token Next;
    PP.Lex(Next);
    Taken.push_back(Next);
  }
  return Taken[I];
}

size_t TokenReader::skipBrackets(size_t I) {
  if (!opens((*this)[I]))
    return I;
  for (unsigned Depth = 0; (*this)[I].isNot(tok::eof);) {
    Token Tok = (*this)[I++];
    Depth += opens(Tok) - closes(Tok);
    if (!Depth)
      break;
  }
  return I;
}

size_t TokenReader::skipAttributes(size_t I) {
  while (true) {
    if ((*this)[I].is(tok::kw___attribute))
      I = skipBrackets(I + 1);
    else if ((*this)[I].is(tok::l_square) && (*this)[I + 1].is(tok::l_square))
      I = skipBrackets(I);
    else
      return I;
  }
}

size_t TokenReader::skipPragma(size_t I) {
  if (!(*this)[I].isOneOf(tok::annot_pragma_openmp, tok::annot_pragma_openacc))
    return I + 1;
  I += 1 + lineOf(I).size();
  return I + (*this)[I].isNot(tok::eof);
}

ArrayRef<Token> TokenReader::lineOf(size_t I) {
  size_t End = I + 1;
  while (!(*this)[End].isOneOf(tok::annot_pragma_openmp_end,
                               tok::annot_pragma_openacc_end, tok::eof))
    ++End;
  return taken().slice(I + 1, End - I - 1);
}

bool TokenReader::isInsideStatement() const {
  return llvm::count_if(Taken, opens) > llvm::count_if(Taken, closes) ||
         (!Taken.empty() && !Taken.back().isOneOf(tok::semi, tok::r_brace));
}

size_t TokenReader::skipPast(size_t I, tok::TokenKind End) {
  while (true) {
    Token Tok = (*this)[I];
    if (Tok.is(tok::eof) || closes(Tok))
      return I;
    if (Tok.is(End))
      return I + 1;
    I = opens(Tok) ? skipBrackets(I) : I + 1;
  }
}

size_t TokenReader::skipStatement(size_t I) {
  // Each turn skips a head, after which another statement follows.
  while (true) {
    I = skipAttributes(I);
    Token Tok = (*this)[I];
    if (Tok.isAnnotation()) {
      I = skipPragma(I);
    } else if (Tok.isOneOf(tok::kw_for, tok::kw_while, tok::kw_switch)) {
      I = skipBrackets(I + 1 + (*this)[I + 1].is(tok::kw_co_await));
    } else if (Tok.is(tok::kw_if)) {
      do
        ++I;
      while ((*this)[I].isOneOf(tok::kw_constexpr, tok::kw_consteval,
                                tok::exclaim));
      I = skipStatement((*this)[I].is(tok::l_paren) ? skipBrackets(I) : I);
      if ((*this)[I].isNot(tok::kw_else))
        return I;
      ++I;
    } else if (Tok.isOneOf(tok::kw_case, tok::kw_default) ||
               (Tok.is(tok::identifier) && (*this)[I + 1].is(tok::colon))) {
      I = skipPast(I, tok::colon);
    } else if (Tok.is(tok::kw_try)) {
      I = skipBrackets(I + 1);
      while ((*this)[I].is(tok::kw_catch))
        I = skipBrackets(skipBrackets(I + 1));
      return I;
    } else if (Tok.is(tok::l_brace)) {
      return skipBrackets(I);
    } else {
      return skipPast(Tok.is(tok::kw_do) ? skipStatement(I + 1) : I, tok::semi);
    }
  }
}

TokenWriter::TokenWriter(Preprocessor &PP, SourceLocation Place)
    : PP(PP), Pragma(PP.getSourceManager().getExpansionLoc(Place)) {}

// The tokens get macro locations, since clang then leaves their indentation
// and their constant conditions alone.
void TokenWriter::write(const Twine &Text) {
  if (Plain.isInvalid()) {
    Token Spelling;
    Spelling.startToken();
    PP.CreateString("spd", Spelling, Pragma, Pragma);
    Plain = Spelling.getLocation();
  }
  lex(Text, Plain);
}

void TokenWriter::writeQuietly(const Twine &Text) {
  if (Quiet.isInvalid()) {
    SourceManager &SM = PP.getSourceManager();
    SourceLocation Start = SM.getLocForStartOfFile(SM.createFileID(
        llvm::MemoryBuffer::getMemBuffer("\nspd\n", "<sluice>"),
        SrcMgr::C_System, /*LoadedID=*/0, /*LoadedOffset=*/0, Pragma));
    // Debuggers should still see the pragma's file and line.
    if (PresumedLoc Place = SM.getPresumedLoc(Pragma); Place.isValid())
      SM.AddLineNote(Start, Place.getLine(),
                     SM.getLineTableFilenameID(Place.getFilename()),
                     /*IsFileEntry=*/false, /*IsFileExit=*/false,
                     SrcMgr::C_System);
    SourceLocation Word = Start.getLocWithOffset(1);
    Quiet = SM.createExpansionLoc(Word, Word, Word, 3);
  }
  lex(Text, Quiet);
}

void TokenWriter::lex(const Twine &Text, SourceLocation Where) {
  // Literal tokens point into the text, so it has to outlive them.
  StringRef Kept = llvm::StringSaver(PP.getPreprocessorAllocator()).save(Text);
  Lexer Raw(SourceLocation(), PP.getLangOpts(), Kept.begin(), Kept.begin(),
            Kept.end());
  while (true) {
    Token Tok;
    Raw.LexFromRawLexer(Tok);
    if (Tok.is(tok::eof))
      return;
    if (Tok.is(tok::raw_identifier))
      PP.LookUpIdentifierInfo(Tok);
    Tok.setLocation(Where);
    Written.push_back(Tok);
  }
}

void TokenWriter::copy(ArrayRef<Token> More) {
  llvm::append_range(Written, More);
}

void TokenWriter::enter(Macros Mode) {
  if (Written.empty())
    return;
  auto Owned = std::make_unique<Token[]>(Written.size());
  llvm::copy(Written, Owned.get());
  PP.EnterTokenStream(std::move(Owned), Written.size(),
                      Mode == Macros::AlreadyExpanded, /*IsReinject=*/false);
}
