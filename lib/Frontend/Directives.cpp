// These go by tokens: without -fopenmp and -fopenacc clang keeps nothing of a
// directive, and with them the marker has to be there before the parser is.

#include "Directives.h"
#include "sluice/Support/Reasons/Directive.def"
#include "llvm/ADT/StringExtras.h"

using namespace clang;
using namespace sluice;

static SmallVector<StringRef> leadingWords(ArrayRef<Token> Line) {
  auto Combines = [](StringRef Word) {
    return isAmong(Word, {"parallel", "for", "simd", "loop", "distribute",
                          "taskloop", "target", "teams", "masked", "master"});
  };
  SmallVector<StringRef> Words;
  for (const Token &Tok : Line) {
    StringRef Word = wordOf(Tok);
    if (Word.empty() ||
        (!Words.empty() && !(Combines(Words.back()) && Combines(Word))))
      break;
    Words.push_back(Word);
  }
  return Words;
}

SmallVector<StringRef> sluice::directiveWords(TokenReader &In, size_t I) {
  if (In[I].isNot(tok::annot_pragma_openmp))
    return {};
  return leadingWords(In.lineOf(I));
}

bool sluice::goesOnInNextLine(TokenReader &In, size_t I) {
  SmallVector<StringRef> Words = directiveWords(In, I);
  if (Words.empty() || isAmong(wordOf(In[I + 1 + Words.size()]),
                               {"data", "update", "enter", "exit", "sections"}))
    return false;
  size_t NextLine = In.skipPragma(I);
  SmallVector<StringRef> Next = directiveWords(In, NextLine);
  if (Next.empty() || !bindsToLoop(In, NextLine))
    return false;
  if (Words.back() == "parallel")
    return isAmong(Next.front(), {"for", "loop"});
  if (Words.back() == "teams")
    return isAmong(Next.front(), {"distribute", "loop"});
  return Words.back() == "target" && Next.front() == "teams";
}

bool sluice::bindsToLoop(TokenReader &In, size_t I) {
  if (In[I].is(tok::annot_pragma_openacc))
    return llvm::any_of(In.lineOf(I).take_front(2),
                        [](const Token &Tok) { return wordOf(Tok) == "loop"; });
  SmallVector<StringRef> Words = directiveWords(In, I);
  if (Words.empty())
    return In[I].is(tok::annot_pragma_loop_hint);
  return isAmong(Words.back(),
                 {"for", "simd", "loop", "distribute", "taskloop", "tile",
                  "unroll", "reverse", "interchange", "stripe"}) ||
         goesOnInNextLine(In, I);
}

bool sluice::joinsLoops(ArrayRef<Token> Directives) {
  return llvm::any_of(Directives, [](const Token &Tok) {
    return isAmong(wordOf(Tok), {"collapse", "tile", "stripe", "interchange"});
  });
}

bool sluice::unwrapLoneLoop(TokenReader &In, size_t I) {
  if (directiveWords(In, I) != SmallVector<StringRef>{"parallel"} ||
      llvm::none_of(In.lineOf(I), [](const Token &Tok) {
        return wordOf(Tok) == "reduction";
      }))
    return false;
  size_t Open = In.skipPragma(I), Loop = Open + 1;
  if (In[Open].isNot(tok::l_brace) ||
      In[Loop].isNot(tok::annot_pragma_openmp) ||
      In[Loop + 1].isNot(tok::kw_for))
    return false;
  size_t Close = In.skipStatement(Loop);
  // Without the braces, an `else` might go to an `if` in the loop.
  if (In[Close].is(tok::r_brace) && In[Close + 1].isNot(tok::kw_else)) {
    In.drop(Close);
    In.drop(Open);
    return true;
  }
  // The loop has been read ahead, so no pass will hear of it.
  In.Warnings.IsImplied = true;
  In.Warnings.warn(In[Loop].getLocation(), "loop not offloaded",
                   Reason::TeamIsNeeded,
                   {"it has a reduction over its threads"});
  In.Warnings.IsImplied = false;
  return false;
}

static StringRef wordAt(ArrayRef<Token> Line, size_t I) {
  return I < Line.size() ? wordOf(Line[I]) : "";
}

Implication sluice::implicationOfOpenMP(ArrayRef<Token> Line) {
  if (wordAt(Line, 0) == "target" && wordAt(Line, 1) == "data")
    return Implication::Region;
  return llvm::any_of(leadingWords(Line),
                      [](StringRef Word) {
                        return isAmong(Word, {"for", "distribute", "loop"});
                      })
             ? Implication::Nest
             : Implication::None;
}

Implication sluice::implicationOfOpenACC(ArrayRef<Token> Line) {
  StringRef First = wordAt(Line, 0);
  if (First == "data")
    return Implication::Region;
  if (First == "kernels")
    return Implication::Nests;
  bool IsLoop =
      First == "loop" || (First == "parallel" && wordAt(Line, 1) == "loop");
  return IsLoop && llvm::none_of(
                       Line,
                       [](const Token &Tok) { return wordOf(Tok) == "seq"; })
             ? Implication::Nest
             : Implication::None;
}

bool sluice::onlyRepeats(TokenReader &In, size_t I) {
  size_t Body = In.skipBrackets(I + 1), End = In.skipStatement(I);
  while (I < Body && !In[I + 1].isOneOf(tok::equal, tok::semi))
    ++I;
  if (In[I].isNot(tok::identifier))
    return false;
  bool HasLoop = false;
  for (size_t J = Body; J < End; ++J) {
    if (wordOf(In[J]) == wordOf(In[I]))
      return false;
    HasLoop |= In[J].is(tok::kw_for);
  }
  return HasLoop;
}
