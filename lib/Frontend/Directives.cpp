// Tokens only tell where the marker of a pragma may stand, and what the
// directives are that clang skips without -fopenmp and -fopenacc.

#include "Directives.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace clang;
using namespace sluice;

static SmallVector<StringRef> leadingWords(ArrayRef<StringRef> Line) {
  auto Combines = [](StringRef Word) {
    return isAmong(Word, {"parallel", "for", "simd", "loop", "distribute",
                          "taskloop", "target", "teams", "masked", "master"});
  };
  SmallVector<StringRef> Words;
  for (StringRef Word : Line) {
    if (Word.empty() ||
        (!Words.empty() && !(Combines(Words.back()) && Combines(Word))))
      break;
    Words.push_back(Word);
  }
  return Words;
}

/// The name of the OpenMP directive at I, as words. Its clauses follow them.
static SmallVector<StringRef> directiveWords(TokenReader &In, size_t I) {
  if (In[I].isNot(tok::annot_pragma_openmp))
    return {};
  return leadingWords(llvm::map_to_vector(In.lineOf(I), wordOf));
}

bool sluice::areOneDirective(ArrayRef<StringRef> Outer,
                             ArrayRef<StringRef> Inner) {
  if (Outer.back() == "parallel")
    return isAmong(Inner.front(), {"for", "loop"});
  if (Outer.back() == "teams")
    return isAmong(Inner.front(), {"distribute", "loop"});
  return Outer.back() == "target" && Inner.front() == "teams";
}

/// Whether the OpenMP directive at I and the next are one loop directive.
static bool goesOnInNextLine(TokenReader &In, size_t I) {
  SmallVector<StringRef> Words = directiveWords(In, I);
  if (Words.empty() || isAmong(wordOf(In[I + 1 + Words.size()]),
                               {"data", "update", "enter", "exit", "sections"}))
    return false;
  size_t NextLine = In.skipPragma(I);
  SmallVector<StringRef> Next = directiveWords(In, NextLine);
  return !Next.empty() && bindsToLoop(In, NextLine) &&
         areOneDirective(Words, Next);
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
    return isAmong(wordOf(Tok),
                   {"collapse", "ordered", "tile", "stripe", "interchange"});
  });
}

Implication sluice::implicationOfOpenMP(ArrayRef<StringRef> Words) {
  if (Words.size() >= 2 && Words[0] == "target" && Words[1] == "data")
    return Implication::Region;
  return llvm::any_of(leadingWords(Words),
                      [](StringRef Word) {
                        return isAmong(Word, {"for", "distribute", "loop"});
                      })
             ? Implication::Nest
             : Implication::None;
}

Implication sluice::implicationOfOpenACC(ArrayRef<StringRef> Words) {
  StringRef First = Words.empty() ? "" : Words[0];
  if (First == "data")
    return Implication::Region;
  if (First == "kernels")
    return Implication::Nests;
  bool IsLoop = First == "loop" ||
                (First == "parallel" && Words.size() > 1 && Words[1] == "loop");
  return IsLoop && !llvm::is_contained(Words, "seq") ? Implication::Nest
                                                     : Implication::None;
}
