// Writes an OpenMP nest as a team of one thread runs it:
//
//   private(x)        { __typeof__(x) x; LOOP }
//   linear(k : 2)     { k0 = k; n = 0; for (...) { k = k0 + n++ * 2; ... } }
//   reduction(* : p)  { old = p; p = 1; LOOP; p = old * p; }
//
// A lastprivate variable ends with its serial value, so it needs nothing. Types
// are not known yet. One for which this is not enough leaves the annotation
// "spd.clause NAME" in the nest, which extraction then refuses.

#include "OpenMP.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace clang;
using namespace sluice;

namespace {
/// A type that a reduction may have, and the identities of max and min.
struct Arithmetic {
  StringRef Type, Least, Greatest;
};

class SerialWriter {
public:
  SerialWriter(const LangOptions &Language, TokenWriter &Out, bool IsImplied,
               bool HasOpenMPForm)
      : Language(Language), Out(Out), IsImplied(IsImplied),
        HasOpenMPForm(HasOpenMPForm) {}

  /// These two go round a loop, and for the outermost also round its marker:
  /// the host combines, so that the nest ends with its loop.
  void declareReductions(const SerialPlan::Loop &Loop);
  void combineReductions(const SerialPlan::Loop &Loop);

  void beginLoop(const SerialPlan::Loop &Loop);
  void beginIteration(const SerialPlan::Loop &Loop);
  /// Goes before the statement's semicolon.
  void checkUpdate(const SerialPlan::Update &Update, ArrayRef<Token> Term);

private:
  /// Writes Pattern, with Name for each @.
  void write(const Twine &Pattern, StringRef Name = "");
  /// An expression that is For(type) if @ has an arithmetic type.
  std::string byType(llvm::function_ref<StringRef(const Arithmetic &)> For,
                     StringRef Otherwise) const;
  /// The variable of a reduction, or a stand-in for one of another type.
  std::string reduced() const;
  void startReduction(SerialPlan::Reduction Variable);
  void declareCopy(StringRef Name);
  void declarePrivates(const SerialPlan::Loop &Loop);

  const LangOptions &Language;
  TokenWriter &Out;
  bool IsImplied, HasOpenMPForm;
};
} // namespace

void SerialWriter::write(const Twine &Pattern, StringRef Name) {
  std::string Text = Pattern.str();
  Out.writeQuietly(llvm::join(llvm::split(Text, '@'), Name));
}

std::string
SerialWriter::byType(llvm::function_ref<StringRef(const Arithmetic &)> For,
                     StringRef Otherwise) const {
  const Arithmetic Types[] = {
      {Language.Bool ? "bool" : "_Bool", "0", "1"},
      {"char", Language.CharIsSigned ? "-128" : "0",
       Language.CharIsSigned ? "127" : "255"},
      {"signed char", "-128", "127"},
      {"unsigned char", "0", "255"},
      {"short", "-32768", "32767"},
      {"unsigned short", "0", "65535"},
      {"int", "~(int)(~0U / 2)", "(int)(~0U / 2)"},
      {"unsigned", "0", "~0U"},
      {"long", "~(long)(~0UL / 2)", "(long)(~0UL / 2)"},
      {"unsigned long", "0", "~0UL"},
      {"long long", "~(long long)(~0ULL / 2)", "(long long)(~0ULL / 2)"},
      {"unsigned long long", "0", "~0ULL"},
      {"float", "-0x1.fffffep127f", "0x1.fffffep127f"},
      {"double", "-0x1.fffffffffffffp1023", "0x1.fffffffffffffp1023"}};
  std::string Text = "_Generic(@, ";
  for (const Arithmetic &T : Types)
    Text += (T.Type + ": " + For(T) + ", ").str();
  return (Text + "default: " + Otherwise + ")").str();
}

std::string SerialWriter::reduced() const {
  return byType([](const Arithmetic &) { return "@"; }, "__spd_started");
}

void SerialWriter::declareReductions(const SerialPlan::Loop &Loop) {
  if (Loop.Reductions.empty())
    return;
  write("{ int __spd_started = 0;");
  for (SerialPlan::Reduction Variable : Loop.Reductions)
    write("__typeof__(" + reduced() + ") __spd_old_@ = 0;", Variable.Name);
}

void SerialWriter::startReduction(SerialPlan::Reduction Variable) {
  std::string Identity = byType(
      [&](const Arithmetic &T) {
        return llvm::StringSwitch<StringRef>(Variable.Operator)
            .Case("max", T.Least)
            .Case("min", T.Greatest)
            .Case("&", "-1")
            .Cases({"*", "&&"}, "1")
            .Default("0");
      },
      "__builtin_annotation(0, \"spd.clause reduction\")");
  write("__spd_old_@ = " + reduced() + "; " + reduced() + " = " + Identity +
            ";",
        Variable.Name);
}

void SerialWriter::combineReductions(const SerialPlan::Loop &Loop) {
  if (Loop.Reductions.empty())
    return;
  std::string Own = reduced();
  write("if (__spd_started) {");
  for (auto [Name, Operator] : Loop.Reductions)
    if (Operator == "min" || Operator == "max")
      write(Own + " = __spd_old_@" + (Operator == "min" ? " < " : " > ") + Own +
                " ? __spd_old_@ : " + Own + ";",
            Name);
    else
      write(Own + " = __spd_old_@ " + Operator + " " + Own + ";", Name);
  write("} }");
}

// The type may be an array, so C copies bytes and C++ copies a struct.
void SerialWriter::declareCopy(StringRef Name) {
  StringRef Mark = IsImplied ? "__attribute__((annotate(\"spd.copy @\")))" : "";
  if (!Language.CPlusPlus) {
    // Only an array is sure to have an address, as others may be `register`.
    write("const void *__spd_from_@ = (const void *)__builtin_choose_expr("
          "__builtin_types_compatible_p(__typeof_unqual__(@), "
          "__typeof__((void)0, @)), (__typeof__((void)0, @)[1]){@}, @); "
          "__typeof_unqual__(@) @ " +
              Mark +
              "; "
              "__builtin_memcpy(&@, __spd_from_@, sizeof @);",
          Name);
    return;
  }
  auto Choose = [](StringRef Test, StringRef Then, StringRef Else) {
    return ("__builtin_choose_expr(" + Test + ", " + Then + ", " + Else + ")")
        .str();
  };
  // No struct can hold a variable-length array or a pointer to one. The array
  // is left to the OpenMP form.
  StringRef IsScalar = "__is_scalar(__typeof__(@))";
  StringRef IsVariable =
      HasOpenMPForm ? "!__builtin_constant_p(sizeof(__typeof__(@)))" : "0";
  std::string Scalar = Choose(IsScalar, "@", "'0'");
  std::string Boxed =
      Choose((IsScalar + " || " + IsVariable).str(), "\"\"", "@");
  write("__typeof__(" + Scalar + ") __spd_scalar_@ " + Mark + " = " + Scalar +
            "; struct __spd_box_@ { __typeof__(" + Boxed +
            ") __spd_value; } __spd_copy_@ " + Mark + " = (__spd_box_@ &)" +
            Boxed + "; (void)" +
            Choose(IsVariable,
                   "__builtin_annotation(0, \"spd.clause firstprivate\")",
                   "0") +
            ";",
        Name);
  // A constant integer is taken by value, so that it stays a constant.
  std::string Own =
      Choose("__builtin_classify_type(@) <= 4 && "
             "__is_same(__typeof__(@), const __typeof__(@))",
             "(__typeof__(__spd_scalar_@))__spd_scalar_@",
             Choose(IsScalar, "__spd_scalar_@",
                    Choose(IsVariable, "@", "__spd_copy_@.__spd_value")));
  write("const __decltype((" + Own + ")) __spd_own_@ = " + Own +
            "; __decltype(__spd_own_@) @ = __spd_own_@;",
        Name);
}

void SerialWriter::declarePrivates(const SerialPlan::Loop &Loop) {
  for (StringRef Name : Loop.FirstPrivate)
    declareCopy(Name);
  for (StringRef Name : Loop.Private)
    write("__typeof__(@) @;", Name);
  // Its copy would be constructed, assigned from and destroyed.
  if (Language.CPlusPlus)
    for (StringRef Name : Loop.LastPrivate)
      write("if (!__is_trivial(__typeof__(@))) "
            "(void)__builtin_annotation(0, \"spd.clause lastprivate\");",
            Name);
}

void SerialWriter::beginLoop(const SerialPlan::Loop &Loop) {
  for (const SerialPlan::Hint &Hint : Loop.Hints) {
    write("(void)(long)((");
    Out.copy(Hint.Expression);
    write(Hint.IsCondition ? ") ? 1 : 0);" : "));");
  }
  for (const SerialPlan::Linear &Variable : Loop.Linears) {
    write("const __typeof__(@) __spd_start_@ = @; long __spd_trip_@ = 0; "
          "const long __spd_step_@ = (long)(",
          Variable.Name);
    Out.copy(Variable.Step);
    write(Variable.Step.empty() ? "1);" : ");");
  }
  for (SerialPlan::Reduction Variable : Loop.Reductions)
    startReduction(Variable);
  if (!Loop.Reductions.empty())
    write("__spd_started = 1;");
  declarePrivates(Loop);
}

void SerialWriter::beginIteration(const SerialPlan::Loop &Loop) {
  for (const SerialPlan::Linear &Variable : Loop.Linears)
    write("@ = __spd_start_@ + __spd_trip_@++ * __spd_step_@;", Variable.Name);
}

// Without a copy, the terms meet the old value one by one. That changes only
// the order of a floating-point result, and nothing in arithmetic that wraps
// round. It is wrong where each step truncates a real number or tests for zero.
// An array must hold integers: its copy's zeros would turn an untouched -0 to
// +0.
void SerialWriter::checkUpdate(const SerialPlan::Update &Update,
                               ArrayRef<Token> Term) {
  auto [Name, Operator] = Update.Variable;
  bool SuitsBool = Operator != "+" && Operator != "^";
  write(", (void)(");
  // A class with subscripts has a combiner of its own. Arrays count as
  // pointers.
  std::string Element = Name.str();
  for (unsigned Dim = 0; Dim < Update.Rank; ++Dim, Element += "[0]")
    write("(__builtin_classify_type(@) == 5) * ", Element);
  write(byType(
            [&](const Arithmetic &T) {
              if (T.Type == "float" || T.Type == "double")
                return Update.Rank ? "0" : "2";
              return T.Greatest != "1" || SuitsBool ? "1" : "0";
            },
            "0") +
            " + (__builtin_classify_type((" + (Term.empty() ? "1" : ""),
        Element);
  Out.copy(Term);
  // The classes up to 4 are integers, characters, enumerations and truth
  // values.
  write(")) <= 4) >= 2 ? 0 : "
        "__builtin_annotation(0, \"spd.clause reduction\"))");
}

void sluice::writeSerialNest(const Preprocessor &PP, const SerialPlan &Plan,
                             TokenReader &In, size_t Begin, size_t End,
                             TokenWriter &Out,
                             llvm::function_ref<void()> WriteChoice) {
  SerialWriter Writer(PP.getLangOpts(), Out, In.Warnings.IsImplied,
                      Plan.HasOpenMPForm);
  const SerialPlan::Loop &First = Plan.Loops.front();
  if (First.IsOutermost)
    Writer.declareReductions(First);
  WriteChoice();

  struct Block {
    size_t End;
    /// The loop whose reductions end with the block, if any.
    const SerialPlan::Loop *Combines;
  };
  SmallVector<Block> Open;
  auto Next = Plan.Loops.begin();
  for (size_t I = Begin; I < End;) {
    for (const SerialPlan::Loop &Loop :
         llvm::make_range(Plan.Loops.begin(), Next))
      if (Loop.IterationBegin == I && !Loop.Linears.empty()) {
        Out.write("{");
        Writer.beginIteration(Loop);
        Open.push_back({Loop.IterationEnd, nullptr});
      }
    for (const SerialPlan::Loop &Loop : Plan.Loops)
      for (const SerialPlan::Update &Update : Loop.Updates)
        if (Update.End == I)
          Writer.checkUpdate(Update,
                             In.taken().slice(Update.Begin, I - Update.Begin));
    if (Next != Plan.Loops.end() && Next->Begin == I) {
      const SerialPlan::Loop &Loop = *Next++;
      if (!Loop.IsOutermost)
        Writer.declareReductions(Loop);
      Out.write("{");
      Writer.beginLoop(Loop);
      Open.push_back({Loop.End, Loop.IsOutermost ? nullptr : &Loop});
      I = Loop.Body;
    } else {
      Out.copy(In[I++]);
    }
    while (!Open.empty() && (Open.back().End <= I || I >= End)) {
      Out.write("}");
      if (const SerialPlan::Loop *Ended = Open.pop_back_val().Combines)
        Writer.combineReductions(*Ended);
    }
  }
  if (First.IsOutermost)
    Writer.combineReductions(First);
}
