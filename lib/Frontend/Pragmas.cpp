// Gathers the pragmas in front of a statement: ours, directives and loop hints,
// in any order. Whichever comes first starts the gathering.
//
// A handler must not read past its own line, as that could free the lexer that
// called it. So it only enters `_Pragma("__spd_gather")`, whose handler runs
// after that lexer has returned, and reads ahead.

#include "Pragmas.h"
#include "Rewriter.h"
#include "sluice/Support/Reasons/Pragma.def"
#include "clang/Basic/DiagnosticParse.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;
using namespace sluice;

// The preprocessor has no way to ask for a handler. An explicit instantiation
// may name a private member, and this one hands out the table of handlers.
namespace sluice {
PragmaNamespace &handlersOf(Preprocessor &PP);
template <auto Member> struct HandlerAccess {
  friend PragmaNamespace &handlersOf(Preprocessor &PP) { return *(PP.*Member); }
};
template struct HandlerAccess<&Preprocessor::PragmaHandlers>;
} // namespace sluice

namespace {
class Handler : public PragmaHandler {
public:
  using Function = std::function<void(PragmaIntroducer, Token &)>;
  Handler(StringRef Name, Function Run)
      : PragmaHandler(Name), Run(std::move(Run)) {}

  void HandlePragma(Preprocessor &, PragmaIntroducer Introducer,
                    Token &Name) override {
    Run(Introducer, Name);
  }

private:
  Function Run;
};

/// Follows the parser's tokens, to know whether a statement may come next.
class StatementStarts {
public:
  void see(const Token &Tok) {
    if (Tok.is(tok::l_paren))
      ParenIsHead.push_back(AfterKeyword);
    MayStart = Tok.isAnnotation() ||
               Tok.isOneOf(tok::semi, tok::l_brace, tok::r_brace, tok::colon,
                           tok::kw_else, tok::kw_do) ||
               (Tok.is(tok::r_square) && AfterSquare) ||
               (Tok.is(tok::r_paren) && !ParenIsHead.empty() &&
                ParenIsHead.pop_back_val());
    AfterKeyword = Tok.isOneOf(tok::kw_if, tok::kw_constexpr, tok::kw_for,
                               tok::kw_while, tok::kw_switch);
    AfterSquare = Tok.is(tok::r_square);
  }

  bool MayStart = true;

private:
  SmallVector<bool, 16> ParenIsHead;
  bool AfterKeyword = false, AfterSquare = false;
};

class Gatherer : public PPCallbacks {
public:
  Gatherer(const Warner &Warnings, Pragmas Guess)
      : PP(Warnings.PP), Warnings(Warnings), Guess(Guess) {
    addHandler("spd", &Gatherer::readPragma);
    addHandler("sdp", &Gatherer::readMisspeltPragma);
    addHandler("SPD", &Gatherer::readMisspeltPragma);
    addHandler("__spd_gather", &Gatherer::gather);
    if (Guess != Pragmas::Unexpected)
      PP.setTokenWatcher([this](const Token &Tok) { Starts.see(Tok); });
  }

  /// The parser adds its handlers after we start, but before any pragma.
  void PragmaDirective(SourceLocation, PragmaIntroducerKind) override {
    if (Guess == Pragmas::Unexpected || !Wrappers.empty())
      return;
    PragmaNamespace &Top = handlersOf(PP);
    for (StringRef Name :
         {"unroll", "nounroll", "unroll_and_jam", "nounroll_and_jam"})
      wrap(&Top, Name);
    if (PP.getLangOpts().OpenMP)
      wrap(&Top, "omp");
    else if (Guess == Pragmas::Implied)
      readIgnored("omp", diag::warn_pragma_omp_ignored, implicationOfOpenMP);
    if (PP.getLangOpts().OpenACC)
      wrap(&Top, "acc");
    else if (Guess == Pragmas::Implied)
      readIgnored("acc", diag::warn_pragma_acc_ignored, implicationOfOpenACC);
    wrap(Top.FindHandler("clang"), "loop");
    wrap(Top.FindHandler("GCC"), "unroll");
    wrap(Top.FindHandler("GCC"), "nounroll");
  }

private:
  void addHandler(StringRef Name,
                  void (Gatherer::*Run)(SourceLocation, Token &)) {
    PP.AddPragmaHandler(
        new Handler(Name, [this, Run](PragmaIntroducer Introducer, Token &Tok) {
          (this->*Run)(Introducer.Loc, Tok);
        }));
  }

  /// Puts Run in the place of one of the parser's handlers, and gives it that.
  /// The parser owns its handler, and in the end takes ours out of the table by
  /// name.
  template <typename Function>
  void replace(PragmaHandler *Parent, StringRef Name, Function Run) {
    PragmaNamespace *Table = Parent ? Parent->getIfNamespace() : nullptr;
    PragmaHandler *Inner = Table ? Table->FindHandler(Name) : nullptr;
    if (!Inner)
      return;
    Wrappers.push_back(std::make_unique<Handler>(
        Name, [=](PragmaIntroducer Introducer, Token &Tok) {
          Run(*Inner, Introducer, Tok);
        }));
    Table->RemovePragmaHandler(Inner);
    Table->AddPragma(Wrappers.back().get());
  }

  /// Makes one of the parser's handlers start a gathering.
  void wrap(PragmaHandler *Parent, StringRef Name) {
    replace(
        Parent, Name,
        [this](PragmaHandler &Inner, PragmaIntroducer Introducer, Token &Tok) {
          Inner.HandlePragma(PP, Introducer, Tok);
          // A handler that succeeds leaves its tokens on top of the lexer.
          if (!PP.getCurrentLexer())
            startGathering(Introducer.Loc);
        });
  }

  /// For directives that the parser would skip, with one Warning in a file.
  void readIgnored(StringRef Name, unsigned Warning,
                   Implication (*Implies)(ArrayRef<StringRef>)) {
    replace(&handlersOf(PP), Name,
            [=](PragmaHandler &, PragmaIntroducer Introducer, Token &Tok) {
              if (!PP.getDiagnostics().isIgnored(Warning, Tok.getLocation())) {
                PP.Diag(Tok, Warning);
                PP.getDiagnostics().setSeverity(Warning,
                                                diag::Severity::Ignored, {});
              }
              SmallVector<StringRef> Line;
              for (PP.LexUnexpandedToken(Tok); Tok.isNot(tok::eod);
                   PP.LexUnexpandedToken(Tok))
                Line.push_back(wordOf(Tok));
              Implication What = Implies(Line);
              if (What == Implication::None || isReadAhead())
                return;
              Asked.imply(What, Introducer.Loc, position());
              startGathering(Introducer.Loc);
            });
  }

  size_t position() const { return Reading ? Reading->taken().size() : 0; }

  /// Whether this is part of loops that a directive joins.
  bool isReadAhead() const {
    return llvm::any_of(Rewriting,
                        std::mem_fn(&TokenReader::isInsideStatement));
  }

  void skipLine(Token &Tok) {
    while (Tok.isNot(tok::eod))
      PP.LexUnexpandedToken(Tok);
  }

  void readPragma(SourceLocation Pragma, Token &Tok) {
    if (Guess == Pragmas::Unexpected)
      Guess = Pragmas::Expected;
    PP.LexUnexpandedToken(Tok);
    StringRef Kind = wordOf(Tok);
    if (Kind != "region" && Kind != "offload")
      return warnUnknown("spd", Tok);
    readClauses(Kind, Tok);

    if (Kind == "offload") {
      Asked.Offload = Pragma;
    } else {
      Asked.Region = Pragma;
      Asked.RegionPosition = position();
    }
    startGathering(Pragma);
  }

  void readMisspeltPragma(SourceLocation, Token &Tok) {
    StringRef Name = wordOf(Tok);
    PP.LexUnexpandedToken(Tok);
    if (wordOf(Tok) == "region" || wordOf(Tok) == "offload")
      warnUnknown(Name, Tok);
  }

  void warnUnknown(StringRef Name, Token &Tok) {
    std::string Word = Tok.is(tok::eod) ? "" : PP.getSpelling(Tok);
    std::string Fix = "'#pragma spd region' or '#pragma spd offload'";
    for (StringRef Known : {"region", "offload"})
      if (Known.edit_distance_insensitive(Word) <= 2)
        Fix = ("'#pragma spd " + Known + "'").str();
    Warnings.warn(Tok.getLocation(), "pragma ignored", Reason::UnknownPragma,
                  {StringRef((Name + " " + Word).str()).rtrim().str(), Fix});
    skipLine(Tok);
  }

  /// There are no clauses; each gets a warning, and the pragma still holds.
  void readClauses(StringRef Kind, Token &Tok) {
    unsigned Depth = 0;
    for (PP.LexUnexpandedToken(Tok); Tok.isNot(tok::eod);
         PP.LexUnexpandedToken(Tok)) {
      if (Tok.is(tok::l_paren)) {
        ++Depth;
      } else if (Depth) {
        Depth -= Tok.is(tok::r_paren);
      } else if (Tok.isNot(tok::comma)) {
        ReasonId Why = llvm::StringSwitch<ReasonId>(wordOf(Tok))
                           .Case("vector_length", Reason::VectorLengthClause)
                           .Case("unroll_count", Reason::UnrollCountClause)
                           .Case("connect", Reason::ConnectClause)
                           .Default(Reason::UnknownClause);
        Warnings.warn(Tok.getLocation(), "clause ignored", Why,
                      {Kind.str(), PP.getSpelling(Tok)});
      }
    }
  }

  void startGathering(SourceLocation Pragma) {
    if (Reading)
      return;
    TokenWriter Out(PP, Pragma);
    Out.write("_Pragma(\"__spd_gather\")");
    Out.enter(TokenWriter::Macros::Expand);
  }

  void gather(SourceLocation, Token &Tok) {
    skipLine(Tok);
    // The watcher has not seen what an outer statement has read ahead.
    Asked.BraceIsBlock = Starts.MayStart || !Rewriting.empty();
    TokenReader In(Warnings);
    size_t Statement = 0;
    {
      llvm::SaveAndRestore Guard(Reading, &In);
      while (In[Statement].isOneOf(tok::annot_pragma_openmp,
                                   tok::annot_pragma_openacc,
                                   tok::annot_pragma_loop_hint))
        Statement = In.skipPragma(Statement);
    }
    Rewriting.push_back(&In);
    Requests Own = std::exchange(Asked, {});
    // What is read ahead implies nothing, and so gets no marker.
    if (Guess == Pragmas::Implied &&
        joinsLoops(In.taken().take_front(Statement)))
      In.skipStatement(Statement);
    rewriteStatement(PP, Own, In, Statement);
    Rewriting.pop_back();
  }

  Preprocessor &PP;
  Warner Warnings;
  Pragmas Guess;
  std::vector<std::unique_ptr<Handler>> Wrappers;
  StatementStarts Starts;
  Requests Asked;
  /// Set while the pragmas in front of a statement are being read.
  TokenReader *Reading = nullptr;
  /// Those of the statements that are being rewritten, outermost first.
  SmallVector<TokenReader *> Rewriting;
};
} // namespace

void sluice::handlePragmas(const Warner &Warnings, Pragmas Guess) {
  Warnings.PP.addPPCallbacks(std::make_unique<Gatherer>(Warnings, Guess));
}

void sluice::allowPragmaOperator(Preprocessor &PP) {
  struct MacroDisabler : PPCallbacks {
    void MacroDefined(const Token &, const MacroDirective *Macro) override {
      const_cast<MacroInfo *>(Macro->getMacroInfo())->DisableMacro();
    }
  };
  PP.SetEnableMacroExpansion();
  PP.addPPCallbacks(std::make_unique<MacroDisabler>());
}
