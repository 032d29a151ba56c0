// Clang outlines an OpenMP loop before any pass runs, so Sluice needs the loop
// without its directive. That serial loop means what a team of one thread
// would do, provided that private variables stay private:
//
//   #pragma omp parallel for private(x)      { __typeof__(x) x; __typeof__(i)
//   i; for (i = 0; i < n; i++) ...                for (i = 0; i < n; i++) ... }
//
// lastprivate, linear and reduction variables, and the counters of simd loops,
// end with their serial values, so they need nothing.

#include "OpenMP.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;
using namespace sluice;

static bool isAmong(StringRef Word, std::initializer_list<StringRef> List) {
  return llvm::is_contained(List, Word);
}

/// The name of the directive at I, as words. Its clauses follow them.
static SmallVector<StringRef> directiveWords(TokenReader &In, size_t I) {
  auto Combines = [](StringRef Word) {
    return isAmong(Word, {"parallel", "for", "simd", "loop", "distribute",
                          "taskloop", "target", "teams", "masked", "master"});
  };
  SmallVector<StringRef> Words;
  if (In[I].isNot(tok::annot_pragma_openmp) || wordOf(In[I + 1]).empty())
    return Words;
  do
    Words.push_back(wordOf(In[++I]));
  while (Combines(Words.back()) && Combines(wordOf(In[I + 1])));
  return Words;
}

static std::string directiveName(TokenReader &In, size_t I) {
  return llvm::join(directiveWords(In, I), " ");
}

static bool startsSplitParallelFor(TokenReader &In, size_t I) {
  return directiveName(In, I) == "parallel" &&
         isAmong(directiveName(In, In.skipPragma(I)), {"for", "for simd"});
}

bool sluice::bindsToLoop(TokenReader &In, size_t I) {
  SmallVector<StringRef> Words = directiveWords(In, I);
  if (Words.empty())
    return In[I].is(tok::annot_pragma_loop_hint);
  return startsSplitParallelFor(In, I) ||
         isAmong(Words.back(),
                 {"for", "simd", "loop", "distribute", "taskloop", "tile",
                  "unroll", "reverse", "interchange", "stripe"});
}

namespace {
/// What the clauses of one loop's directives ask for.
class Clauses {
public:
  Clauses(Preprocessor &PP, TokenReader &In) : PP(PP), In(In) {}

  /// Reads the directive at I. Warns and returns false at a clause that a
  /// serial loop cannot honour.
  bool read(size_t I) {
    size_t End = In.skipPragma(I) - 1;
    for (I += 1 + directiveWords(In, I).size(); I < End;) {
      if (In[I].is(tok::comma)) {
        ++I;
        continue;
      }
      size_t Next = std::min(In.skipBrackets(I + 1), End);
      ArrayRef<Token> Arguments;
      if (Next > I + 2)
        Arguments = In.taken().slice(I + 2, Next - I - 3);
      if (!readClause(wordOf(In[I]), Arguments))
        return refuse(I, PP.getSpelling(In[I]));
      I = Next;
    }
    return true;
  }

  /// Makes the counters of the collapsed loops at Body private, where they are
  /// declared outside.
  void privatiseCounters(size_t Body, size_t End) {
    uint64_t Left = Collapse;
    for (size_t I = Body; I < End && Left; ++I) {
      if (In[I].isNot(tok::kw_for))
        continue;
      if (In[I + 2].is(tok::identifier) && In[I + 3].is(tok::equal))
        Private.insert(wordOf(In[I + 2]));
      --Left;
    }
  }

  void declareIn(SerialPlan::Loop &Loop) const {
    for (StringRef Name : FirstPrivate)
      if (!KeepsLastValue.contains(Name))
        Loop.FirstPrivate.push_back(Name);
    for (StringRef Name : Private)
      if (!KeepsLastValue.contains(Name) && !FirstPrivate.contains(Name))
        Loop.Private.push_back(Name);
  }

  bool refuse(size_t I, const std::string &What) {
    In.Warnings.warn(In[I].getLocation(), "loop not offloaded",
                     Reason::OpenMPConstruct, {What});
    return false;
  }

  bool HasReduction = false;

private:
  using Names = llvm::SetVector<StringRef>;

  static bool readNames(ArrayRef<Token> List, Names &Into) {
    for (const Token &Tok : List)
      if (Tok.is(tok::identifier))
        Into.insert(wordOf(Tok));
      else if (Tok.isNot(tok::comma))
        return false;
    return true;
  }

  bool readClause(StringRef Name, ArrayRef<Token> Arguments) {
    if (Name == "private")
      return readNames(Arguments, Private);
    if (Name == "firstprivate")
      return readNames(Arguments, FirstPrivate);
    if (Name == "lastprivate" || Name == "linear") {
      // Modifiers come before the colon of one, and a step after the other's.
      const Token *Colon = llvm::find_if(
          Arguments, [](const Token &Tok) { return Tok.is(tok::colon); });
      if (Colon != Arguments.end())
        Arguments = Name == "linear" ? ArrayRef(Arguments.begin(), Colon)
                                     : ArrayRef(Colon + 1, Arguments.end());
      return readNames(Arguments, KeepsLastValue);
    }
    if (Name == "collapse")
      return Arguments.size() == 1 && Arguments[0].is(tok::numeric_constant) &&
             !StringRef(PP.getSpelling(Arguments[0])).getAsInteger(0, Collapse);
    if (Name == "default")
      return Arguments.size() == 1 &&
             isAmong(wordOf(Arguments[0]), {"shared", "none"});
    HasReduction |= Name == "reduction";
    // These only say how to run the loop. Their arguments are dropped.
    return isAmong(Name, {"reduction", "shared", "schedule", "num_threads",
                          "if", "proc_bind", "nowait", "order", "safelen",
                          "simdlen", "aligned", "nontemporal", "allocate"}) &&
           llvm::none_of(Arguments, [](const Token &Tok) {
             return Tok.isOneOf(tok::plusplus, tok::minusminus, tok::equal,
                                tok::plusequal, tok::minusequal);
           });
  }

  Preprocessor &PP;
  TokenReader &In;
  Names Private, FirstPrivate, KeepsLastValue;
  uint64_t Collapse = 1;
};
} // namespace

/// Adds the loop whose directive is at I to Plan.
static bool planLoop(Preprocessor &PP, TokenReader &In, size_t I,
                     bool IsOutermost, SerialPlan &Plan) {
  Clauses Found(PP, In);
  size_t Begin = I;
  if (startsSplitParallelFor(In, I)) {
    if (!Found.read(I))
      return false;
    I = In.skipPragma(I);
  } else if (!isAmong(directiveName(In, I),
                      {"parallel for", "parallel for simd", "simd"})) {
    return Found.refuse(I, directiveName(In, I));
  }
  if (!Found.read(I))
    return false;

  size_t Body = In.skipPragma(I);
  SerialPlan::Loop &Loop = Plan.Loops.emplace_back();
  Loop = {Begin, Body, In.skipStatement(Body), {}, {}};
  bool IsSimd = directiveWords(In, I).back() == "simd";
  // Of any other directive, -fopenmp-simd honours only the private clause.
  bool IsIgnored = PP.getLangOpts().OpenMPSimd && !IsSimd;
  if (!IsSimd && !IsIgnored)
    Found.privatiseCounters(Body, Loop.End);
  Found.declareIn(Loop);
  if (IsIgnored) {
    Loop.FirstPrivate.clear();
    return true;
  }
  Plan.Reassociate |= IsOutermost && Found.HasReduction;
  return true;
}

std::optional<SerialPlan> sluice::planSerialNest(Preprocessor &PP,
                                                 TokenReader &In, size_t Begin,
                                                 size_t End) {
  SerialPlan Plan;
  bool IsOutermost = true;
  for (size_t I = Begin; I < End;) {
    if (In[I].isNot(tok::annot_pragma_openmp)) {
      IsOutermost &= In[I++].isAnnotation();
      continue;
    }
    if (!planLoop(PP, In, I, IsOutermost, Plan))
      return std::nullopt;
    I = Plan.Loops.back().Body;
  }
  return Plan;
}

static void declarePrivates(const Preprocessor &PP,
                            const SerialPlan::Loop &Loop, TokenWriter &Out) {
  auto Declare = [&](const char *Pattern, StringRef Name) {
    Out.writeQuietly(llvm::join(llvm::split(Pattern, '@'), Name));
  };
  // The type may be an array, so C copies bytes and C++ copies a struct.
  for (StringRef Name : Loop.FirstPrivate)
    Declare(PP.getLangOpts().CPlusPlus
                ? "struct __spd_box_@ { __typeof__(@) __spd_value; } "
                  "__spd_copy_@ = (const __spd_box_@ &)@; "
                  "__typeof__(@) &@ = __spd_copy_@.__spd_value;"
                : "const void *__spd_from_@ = (const void *)&@; "
                  "__typeof_unqual__(@) @; "
                  "__builtin_memcpy(&@, __spd_from_@, sizeof @);",
            Name);
  for (StringRef Name : Loop.Private)
    Declare("__typeof__(@) @;", Name);
}

void sluice::writeSerialNest(const Preprocessor &PP, const SerialPlan &Plan,
                             TokenReader &In, size_t Begin, size_t End,
                             TokenWriter &Out) {
  SmallVector<size_t> OpenUntil;
  auto Loop = Plan.Loops.begin();
  for (size_t I = Begin; I < End;) {
    if (Loop != Plan.Loops.end() && Loop->Begin == I) {
      Out.write("{");
      declarePrivates(PP, *Loop, Out);
      OpenUntil.push_back(Loop->End);
      I = Loop++->Body;
    } else {
      Out.copy(In[I++]);
    }
    while (!OpenUntil.empty() && (OpenUntil.back() <= I || I >= End)) {
      Out.write("}");
      OpenUntil.pop_back();
    }
  }
}
