// Clang outlines an OpenMP loop before any pass runs, so Sluice needs the loop
// without its directives. This reads them, and plans a serial loop that does
// what a team of one thread would. A clause that is not known here is refused.

#include "OpenMP.h"
#include "Directives.h"
#include "Updates.h"
#include "sluice/Support/Reasons/Directive.def"
#include "sluice/Support/Reasons/Pragma.def"
#include "clang/Basic/OperatorPrecedence.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;
using namespace sluice;

template <tok::TokenKind Kind> static bool isOf(const Token &Tok) {
  return Tok.is(Kind);
}

static bool isAssignment(const Token &Tok) {
  return getBinOpPrecedence(Tok.getKind(), true, true) == prec::Assignment;
}

/// Whether Name is one of the functions that OpenMP reserves for
/// questions, which change nothing.
static bool isQuestion(const Token &Name) {
  return isAmong(wordOf(Name), {"omp_get_max_threads", "omp_get_num_procs",
                                "omp_get_num_threads", "omp_get_thread_limit",
                                "omp_in_parallel"});
}

/// Whether Expression asks such a question, and has no side effect.
static bool onlyAsks(ArrayRef<Token> Expression) {
  bool Asks = false;
  for (size_t I = 1; I < Expression.size(); ++I) {
    if (isAssignment(Expression[I]))
      return false;
    if (Expression[I].isNot(tok::l_paren))
      continue;
    if (isQuestion(Expression[I - 1]))
      Asks = true;
    else if (Expression[I - 1].isOneOf(tok::identifier, tok::r_square,
                                       tok::r_paren, tok::r_brace,
                                       tok::greater))
      return false;
  }
  return Asks;
}

static bool hasCall(ArrayRef<Token> Expression) {
  for (size_t I = 1; I < Expression.size(); ++I)
    if (Expression[I].is(tok::l_paren) && Expression[I - 1].is(tok::identifier))
      return true;
  return false;
}

/// Whether the rest of a schedule clause is `, size`, and not `, modifier :`.
static bool isChunkSize(ArrayRef<Token> Rest) {
  return Rest[0].is(tok::comma) &&
         (Rest.size() < 3 || Rest[2].isNot(tok::colon));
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
    IsSimd = directiveWords(In, I).back() == "simd";
    for (I += 1 + directiveWords(In, I).size(); I < End;) {
      if (In[I].is(tok::comma)) {
        ++I;
        continue;
      }
      size_t Next = std::min(In.skipBrackets(I + 1), End);
      ArrayRef<Token> Arguments;
      if (Next > I + 2)
        Arguments = In.taken().slice(I + 2, Next - I - 3);
      Clause = I;
      if (!readClause(wordOf(In[I]), Arguments))
        return refuse(I, PP.getSpelling(In[I]));
      I = Next;
    }
    return true;
  }

  /// Finds the iteration of the collapsed loops, those of their counters that
  /// are declared outside, and the other names in their heads.
  void readLoops(SerialPlan::Loop &Loop) {
    uint64_t Left = Collapse;
    Names Assigned;
    for (size_t I = Loop.Body; I < Loop.End && Left; ++I) {
      if (In[I].isNot(tok::kw_for))
        continue;
      size_t Name = I + 2;
      while (In[Name].is(tok::l_paren))
        ++Name;
      if (In[Name].is(tok::identifier) &&
          In[Name + 1 + (Name - I - 2)].is(tok::equal))
        Counters.insert(wordOf(In[Name]));
      size_t Body = In.skipBrackets(I + 1);
      for (; Name < Body; ++Name) {
        StringRef Word = wordOf(In[Name]);
        if (In[Name + 1].is(tok::equal))
          Assigned.insert(Word);
        if (!Assigned.contains(Word) && !Counters.contains(Word) &&
            !In[Name - 1].isOneOf(tok::period, tok::arrow))
          Bounds.insert(Word);
      }
      if (!--Left) {
        Loop.IterationBegin = Body;
        Loop.IterationEnd = In.skipStatement(Loop.IterationBegin);
      }
    }
  }

  bool hasOuterCounters() const { return !Counters.empty(); }
  /// Whether a clause may bring such a counter back from the device.
  bool mapsCounter() const {
    return llvm::any_of(Counters, [&](StringRef Name) {
      return MapsAll || Mapped.contains(Name);
    });
  }

  /// Reports and returns false if the loop's result may depend on which
  /// iterations a thread gets. Copies are checked later, in the IR.
  bool checkAnyTeamWillDo(const SerialPlan::Loop &Loop) {
    auto Refuse = [&](size_t I, StringRef Name) {
      In.Warnings.warn(In[I].getLocation(), "loop not offloaded",
                       Reason::ThreadVariable, {Name.str()});
      return false;
    };
    for (StringRef Name : FirstPrivate)
      if (keepsLastValue(Name))
        return Refuse(Loop.Body, Name);
    for (SerialPlan::Reduction Variable : Reductions)
      if (isAmong(Variable.Operator, {"+", "*", "^"}))
        if (size_t Use = findOtherUse(In, Variable, Loop); Use < Loop.End)
          return Refuse(Use, Variable.Name);
    return true;
  }

  /// Whether the loop may need a firstprivate variable to be a constant. Only
  /// an integer's copy is one.
  bool mayNeedConstantCopy(const SerialPlan::Loop &Loop) const {
    bool IsConstant = false;
    for (size_t I = Loop.Body; I < Loop.End; ++I) {
      if (In[I].isOneOf(tok::kw_constexpr, tok::kw_static_assert, tok::semi))
        IsConstant = In[I].isNot(tok::semi) && In[I - 1].isNot(tok::kw_if);
      if (IsConstant && FirstPrivate.contains(wordOf(In[I])))
        return true;
    }
    return false;
  }

  /// Whether the loop names a private variable as `this->x` or `space::x`,
  /// which a local copy does not hide.
  bool qualifiesPrivate(const SerialPlan::Loop &Loop) const {
    return llvm::any_of(llvm::seq(Loop.Body, Loop.End), [&](size_t I) {
      return ((In[I - 1].is(tok::coloncolon) && wordOf(In[I - 2]) != "std") ||
              (In[I - 1].is(tok::arrow) && In[I - 2].is(tok::kw_this))) &&
             (Private.contains(wordOf(In[I])) ||
              FirstPrivate.contains(wordOf(In[I])));
    });
  }

  /// The clause, if any, whose fresh copy would hide a variable from the loop's
  /// bounds. Clang computes them from the original.
  StringRef clauseOfBound() const {
    for (StringRef Name : Private)
      if (Bounds.contains(Name))
        return "private";
    for (SerialPlan::Reduction Variable : Reductions)
      if (Bounds.contains(Variable.Name))
        return "reduction";
    return "";
  }

  void privatiseCounters() { Private.insert_range(Counters); }

  void declarePrivatesIn(SerialPlan::Loop &Loop) const {
    for (StringRef Name : Private)
      if (!keepsLastValue(Name) && !FirstPrivate.contains(Name))
        Loop.Private.push_back(Name);
  }

  /// Warns and returns false if a reduction needs a copy of an array.
  bool declareRestIn(SerialPlan::Loop &Loop) {
    for (StringRef Name : FirstPrivate)
      if (!keepsLastValue(Name))
        Loop.FirstPrivate.push_back(Name);
    for (StringRef Name : LastPrivate)
      if (!Counters.contains(Name))
        Loop.LastPrivate.push_back(Name);
    for (const SerialPlan::Linear &Variable : Linears)
      if (!Counters.contains(Variable.Name))
        Loop.Linears.push_back(Variable);
    // Without a copy of its own, a sum goes on through the loops round this.
    for (SerialPlan::Reduction Variable : Reductions) {
      if (findUpdates(In, Variable, Loop, /*IsArray=*/true))
        continue;
      if (auto Section = Sections.find(Variable.Name);
          Section != Sections.end())
        return refuse(Section->second, "reduction");
      if (Loop.IsOutermost ||
          !findUpdates(In, Variable, Loop, /*IsArray=*/false))
        Loop.Reductions.push_back(Variable);
    }
    if (!PP.getLangOpts().OpenMPSimd)
      Loop.Hints = Hints;
    return true;
  }

  bool refuse(size_t I, const std::string &What) {
    In.Warnings.warn(In[I].getLocation(), "loop not offloaded",
                     Reason::OpenMPConstruct, {What});
    return false;
  }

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

  bool keepsLastValue(StringRef Name) const {
    return LastPrivate.contains(Name) ||
           llvm::any_of(Linears, [&](const SerialPlan::Linear &Variable) {
             return Variable.Name == Name;
           });
  }

  bool readReduction(ArrayRef<Token> Arguments) {
    if (Arguments.size() < 3 || Arguments[1].isNot(tok::colon) ||
        hasCall(Arguments))
      return false;
    Names Variables;
    int Depth = 0;
    for (size_t I = 2; I < Arguments.size(); ++I) {
      const Token &Tok = Arguments[I];
      if (Tok.is(tok::l_square) && !Depth++)
        Sections.try_emplace(wordOf(Arguments[I - 1]), Clause);
      if (!Depth && !readNames(Tok, Variables))
        return false;
      Depth -= Tok.is(tok::r_square);
    }
    const char *Sign = tok::getPunctuatorSpelling(Arguments[0].getKind());
    StringRef Operator = Sign ? Sign : wordOf(Arguments[0]);
    for (StringRef Name : Variables)
      Reductions.push_back({Name, Operator == "-" ? "+" : Operator});
    return isAmong(Operator,
                   {"+", "-", "*", "&", "|", "^", "&&", "||", "min", "max"});
  }

  bool readLinear(ArrayRef<Token> Arguments) {
    ArrayRef<Token> List = Arguments.take_until(isOf<tok::colon>);
    ArrayRef<Token> Step = Arguments.drop_front(List.size());
    Step = Step.drop_front(!Step.empty());
    Names Variables;
    if (!readNames(List, Variables) || llvm::any_of(Step, isOf<tok::comma>) ||
        hasCall(Step) ||
        (!Step.empty() && isAmong(wordOf(Step[0]), {"val", "ref", "uval"})))
      return false;
    for (StringRef Name : Variables)
      Linears.push_back({Name, Step});
    return true;
  }

  /// The serial loop ignores the value, but still has its side effects.
  bool readHint(StringRef Name, ArrayRef<Token> Arguments) {
    if (Name == "schedule")
      while (!Arguments.empty() && !isChunkSize(Arguments))
        Arguments = Arguments.drop_front();
    // That comma, or a modifier.
    if (Name == "schedule" && !Arguments.empty())
      Arguments = Arguments.drop_front();
    else if (Arguments.size() > 2 && Arguments[1].is(tok::colon))
      Arguments = Arguments.drop_front(2);
    if (!Arguments.empty() && !onlyAsks(Arguments))
      Hints.push_back({Arguments, Name == "if"});
    // A combined directive may evaluate its condition for each of its parts.
    return !(Name == "if" && IsSimd && hasCall(Arguments));
  }

  bool readClause(StringRef Name, ArrayRef<Token> Arguments) {
    if (llvm::any_of(Arguments, [](const Token &Tok) {
          return Tok.isOneOf(tok::plusplus, tok::minusminus, tok::equal,
                             tok::plusequal, tok::minusequal);
        }))
      return false;
    if (Name == "private")
      return readNames(Arguments, Private);
    if (Name == "firstprivate")
      return readNames(Arguments, FirstPrivate);
    if (Name == "lastprivate") {
      bool HasModifier = Arguments.size() > 2 && Arguments[1].is(tok::colon);
      // Clang's `conditional` remembers earlier runs of the loop.
      return !(HasModifier && In.Warnings.IsImplied) &&
             readNames(Arguments.drop_front(HasModifier ? 2 : 0), LastPrivate);
    }
    if (Name == "linear")
      return readLinear(Arguments);
    if (Name == "reduction")
      return readReduction(Arguments);
    if (Name == "collapse")
      return Arguments.size() == 1 && Arguments[0].is(tok::numeric_constant) &&
             !StringRef(PP.getSpelling(Arguments[0])).getAsInteger(0, Collapse);
    if (Name == "default")
      return Arguments.size() == 1 &&
             isAmong(wordOf(Arguments[0]), {"shared", "none"});
    if (isAmong(Name, {"if", "num_threads", "schedule"}))
      return readHint(Name, Arguments);
    if (isAmong(Name, {"allocate", "device", "num_teams", "thread_limit",
                       "dist_schedule"}))
      return !hasCall(Arguments) || onlyAsks(Arguments);
    // Without a device, clang maps nothing.
    if (Name == "defaultmap" && !Arguments.empty() &&
        isAmong(wordOf(Arguments[0]), {"firstprivate", "private"}))
      return false;
    MapsAll |= Name == "defaultmap";
    if (Name == "map")
      Mapped.insert_range(llvm::map_range(Arguments, wordOf));
    if (isAmong(Name,
                {"map", "defaultmap", "is_device_ptr", "has_device_addr"}))
      return true;
    // These have only names and constants, and only say how to run the loop.
    return isAmong(Name, {"shared", "proc_bind", "nowait", "order", "safelen",
                          "simdlen", "aligned", "nontemporal"});
  }

  Preprocessor &PP;
  TokenReader &In;
  Names Private, FirstPrivate, LastPrivate, Counters, Bounds, Mapped;
  bool MapsAll = false;
  std::vector<SerialPlan::Reduction> Reductions;
  /// The reductions of array sections, and where their clauses are.
  llvm::StringMap<size_t> Sections;
  /// Where the clause starts that is being read.
  size_t Clause = 0;
  std::vector<SerialPlan::Linear> Linears;
  std::vector<SerialPlan::Hint> Hints;
  bool IsSimd = false;
  uint64_t Collapse = 1;
};
} // namespace

/// Whether a serial loop can do what the directive with this name does.
static bool hasSerialForm(StringRef Name, bool IsOutermost,
                          const LangOptions &Language) {
  if (isAmong(Name, {"for", "for simd"}))
    return IsOutermost;
  // A device of OpenMP's own would have its own copy of the data.
  if (Name.consume_front("target ")) {
    if (!IsOutermost || !Language.OMPTargetTriples.empty() ||
        Language.OpenMPIsTargetDevice)
      return false;
    if (Name.consume_front("teams "))
      return isAmong(Name, {"loop", "distribute", "distribute simd",
                            "distribute parallel for",
                            "distribute parallel for simd"});
  }
  return isAmong(
      Name, {"parallel for", "parallel for simd", "parallel loop", "simd"});
}

/// Adds the loop whose directive is at I to Plan.
static bool planLoop(Preprocessor &PP, TokenReader &In, size_t I,
                     bool IsOutermost, SerialPlan &Plan) {
  SmallVector<size_t, 2> Lines = {I};
  SmallVector<StringRef> Words = directiveWords(In, I);
  while (goesOnInNextLine(In, Lines.back())) {
    Lines.push_back(In.skipPragma(Lines.back()));
    Words.append(directiveWords(In, Lines.back()));
  }
  Clauses Found(PP, In);
  std::string Name = llvm::join(Words, " ");
  if (!hasSerialForm(Name, IsOutermost, PP.getLangOpts()))
    return Found.refuse(I, Name);
  if (!llvm::all_of(Lines, [&](size_t Line) { return Found.read(Line); }))
    return false;

  SerialPlan::Loop &Loop = Plan.Loops.emplace_back();
  Loop.Begin = I;
  Loop.Body = In.skipPragma(Lines.back());
  Loop.End = In.skipStatement(Loop.Body);
  Loop.IsOutermost = IsOutermost;
  Found.readLoops(Loop);
  // Of any other directive, -fopenmp-simd honours only the private clause.
  bool HasThreads = !PP.getLangOpts().OpenMPSimd;
  bool IsSimd = Words.back() == "simd", IsIgnored = !HasThreads && !IsSimd;
  bool IsTarget = HasThreads && Words.front() == "target";
  bool IsShared = HasThreads && Words.front() == "for";
  Plan.IsShared |= IsShared;
  // The counters of a simd loop end with their serial values, but those of a
  // target stay on the device. Where neither is sure, the loop is left alone.
  if ((IsSimd || Words.back() == "loop") && Found.hasOuterCounters() &&
      (IsTarget ? Found.mapsCounter() : IsShared || !IsSimd))
    return Found.refuse(I, Name);
  if (IsTarget || (!IsSimd && !IsIgnored))
    Found.privatiseCounters();
  if (In.Warnings.IsImplied && HasThreads && !Found.checkAnyTeamWillDo(Loop))
    return false;
  if (HasThreads && Found.mayNeedConstantCopy(Loop))
    return Found.refuse(I, "firstprivate");
  if (Found.qualifiesPrivate(Loop))
    return Found.refuse(I, "private");
  if (StringRef Clause = Found.clauseOfBound(); !Clause.empty())
    return Found.refuse(I, Clause.str());
  Found.declarePrivatesIn(Loop);
  return IsIgnored || Found.declareRestIn(Loop);
}

std::optional<SerialPlan> sluice::planSerialNest(Preprocessor &PP,
                                                 TokenReader &In, size_t Begin,
                                                 size_t End) {
  SerialPlan Plan;
  bool IsOutermost = true;
  for (size_t I = Begin; I < End;) {
    if (In[I].isNot(tok::annot_pragma_openmp)) {
      IsOutermost &= In[I].isAnnotation();
      I = In.skipPragma(I);
      continue;
    }
    if (!planLoop(PP, In, I, IsOutermost, Plan))
      return std::nullopt;
    I = Plan.Loops.back().Body;
  }
  return Plan;
}
