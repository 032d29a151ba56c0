// From SPD text to modules. After an error it goes on at the next semicolon.

#include "Resolve.h"
#include <algorithm>
#include <charconv>
#include <cstring>
#include <map>
#include <set>

using namespace sluice::spd;

namespace {

struct Token {
  enum Kind { End, Word, Number, Sign } What = End;
  std::string_view Text;
  size_t Offset = 0;
};

bool isDigit(char C) { return C >= '0' && C <= '9'; }
bool isLetter(char C) {
  return C == '_' || (C >= 'a' && C <= 'z') || (C >= 'A' && C <= 'Z');
}

class Lexer {
public:
  explicit Lexer(std::string_view Text) : Text(Text) {}

  Token next() {
    skipSpace();
    size_t Start = At;
    Token::Kind What = Token::Sign;
    if (At == Text.size()) {
      What = Token::End;
    } else if (isLetter(peek())) {
      What = Token::Word;
      while (isLetter(peek()) || isDigit(peek()))
        ++At;
    } else if (isDigit(peek()) || (peek() == '.' && isDigit(peek(1)))) {
      What = Token::Number;
      while (isLetter(peek()) || isDigit(peek()) || peek() == '.' ||
             ((peek() == '-' || peek() == '+') && (Text[At - 1] | 32) == 'e'))
        ++At;
    } else if (!take("###") && !take("::")) {
      for (++At; (peek() & 0xC0) == 0x80;)
        ++At;
    }
    AfterComma = Text.substr(Start, At - Start) == ",";
    return {What, Text.substr(Start, At - Start), Start};
  }

private:
  char peek(size_t Ahead = 0) const {
    return At + Ahead < Text.size() ? Text[At + Ahead] : '\0';
  }
  bool sees(std::string_view What) const {
    return Text.substr(At, What.size()) == What;
  }
  bool take(std::string_view What) {
    if (!sees(What))
      return false;
    At += What.size();
    return true;
  }

  /// Lines mean nothing, so a backslash that ends one is a space.
  bool takeContinuation() {
    size_t After = Text.find_first_not_of("\\ \t", At);
    if (After != Text.npos && Text[After] != '\n' && Text[After] != '\r')
      return false;
    At = std::min(After, Text.size());
    return true;
  }

  void skipSpace() {
    while (At < Text.size()) {
      if (sees("//") || (peek() == '#' && !(AfterComma && sees("###"))))
        At = std::min(Text.find_first_of("\r\n", At), Text.size());
      else if (std::string_view(" \t\r\n\f\v").find(peek()) != Text.npos)
        ++At;
      else if (!(peek() == '\\' && takeContinuation()) && !take("\xC2\xA0") &&
               !take("\xEF\xBB\xBF"))
        return;
    }
  }

  std::string_view Text;
  size_t At = 0;
  bool AfterComma = false;
};

class Parser {
public:
  Parser(const Source &File, Diagnostics &Diags)
      : File(File), Diags(Diags), Tokens(File.Text), Current(Tokens.next()) {}

  std::vector<std::unique_ptr<Module>> run() {
    if (Current.What == Token::End)
      Diags.error(here(), "no module here; start one with 'Name ID;'");
    while (Current.What != Token::End && !Diags.isFull()) {
      if (statement() && expect(";"))
        continue;
      if (Modules.empty())
        break;
      while (Current.What != Token::End && !accept(";"))
        advance();
    }
    return std::move(Modules);
  }

private:
  static constexpr unsigned MaxNesting = 200;

  Location here() const { return {&File, Current.Offset}; }
  void advance() {
    PreviousEnd = Current.Offset + Current.Text.size();
    Current = Tokens.next();
  }
  bool accept(std::string_view Text) {
    if (Current.Text != Text)
      return false;
    advance();
    return true;
  }
  bool fail(Location Where, const std::string &Message) {
    Diags.error(Where, Message);
    return false;
  }
  bool expected(const std::string &What) {
    if (Current.What == Token::End || What == "';'")
      return fail({&File, PreviousEnd}, "expected " + What);
    return fail(here(), "expected " + What);
  }
  bool expect(const char *Text) {
    return accept(Text) || expected(std::string("'") + Text + "'");
  }

  bool word(std::string &Into, const char *What = "a name") {
    if (Current.What != Token::Word)
      return expected(What);
    Into = Current.Text;
    advance();
    return true;
  }

  bool integer(uint64_t &Into, uint64_t Max, const char *What) {
    const char *End = Current.Text.data() + Current.Text.size();
    auto [Stop, Error] = std::from_chars(Current.Text.data(), End, Into);
    if (Current.What != Token::Number || Stop != End)
      return expected(What);
    if (Error != std::errc() || Into > Max)
      return fail(here(),
                  std::string(What) + " is at most " + std::to_string(Max));
    advance();
    return true;
  }

  bool reference(Reference &Into) {
    Into.Where = here();
    if (!word(Into.Name))
      return false;
    if (!accept("::"))
      return true;
    Into.Qualifier = Into.Name;
    return word(Into.Name);
  }

  /// Items between commas, up to and with Close.
  template <class Function> bool list(const char *Close, Function Item) {
    if (accept(Close))
      return true;
    do {
      if (!Item())
        return false;
    } while (accept(","));
    return accept(Close) || expected(std::string("',' or '") + Close + "'");
  }

  bool references(const char *Close, std::vector<Reference> &Into) {
    return list(Close, [&] { return reference(Into.emplace_back()); });
  }

  bool literal(std::vector<Term> &Into) {
    std::string_view Text = Current.Text;
    if (Text.back() == 'f' || Text.back() == 'F')
      Text.remove_suffix(1);
    float Value = 0;
    const char *End = Text.data() + Text.size();
    auto [Stop, Error] = std::from_chars(Text.data(), End, Value);
    if (Stop != End)
      return expected("a decimal number");
    if (Error != std::errc())
      return fail(here(), "this number does not fit single precision");
    Into.push_back({Term::Literal, here()});
    std::memcpy(&Into.back().Value, &Value, sizeof Value);
    advance();
    return true;
  }

  bool function(const Reference &Name, std::vector<Term> &Into,
                unsigned Depth) {
    bool IsMux = Name.Name == "mux";
    if (!IsMux && Name.Name != "sqrt")
      return fail(Name.Where, "unknown function '" + Name.Name +
                                  "'; an equation has mux and sqrt, and "
                                  "modules are called with HDL");
    for (unsigned I = 0; I < (IsMux ? 3 : 1); ++I)
      if ((I && !expect(",")) || !sum(Into, Depth + 1))
        return false;
    Into.push_back({IsMux ? Term::Mux : Term::Sqrt, Name.Where});
    return expect(")");
  }

  bool factor(std::vector<Term> &Into, unsigned Depth) {
    Location Where = here();
    if (Depth > MaxNesting)
      return fail(Where, "this expression is nested too deeply; split it");
    if (Current.What == Token::Number)
      return literal(Into);
    if (accept("("))
      return sum(Into, Depth + 1) && expect(")");
    if (accept("-")) {
      if (!factor(Into, Depth + 1))
        return false;
      Into.push_back({Term::Neg, Where});
      return true;
    }
    Reference Use;
    if (Current.What != Token::Word)
      return expected("a variable or a number");
    if (!reference(Use))
      return false;
    if (Use.Qualifier.empty() && accept("("))
      return function(Use, Into, Depth);
    Into.push_back({Term::Variable, Where, Use});
    if (!accept("["))
      return true;
    Where = here();
    uint64_t Bit = 0;
    if (!integer(Bit, 63, "a bit number"))
      return false;
    Into.push_back({Term::Bit, Where, {}, uint32_t(Bit)});
    return expect("]");
  }

  bool product(std::vector<Term> &Into, unsigned Depth) {
    if (!factor(Into, Depth))
      return false;
    while (Current.Text == "*" || Current.Text == "/") {
      Term Operator{Current.Text == "*" ? Term::Mul : Term::Div, here()};
      advance();
      if (!factor(Into, Depth))
        return false;
      Into.push_back(Operator);
    }
    return true;
  }

  bool sum(std::vector<Term> &Into, unsigned Depth = 0) {
    if (!product(Into, Depth))
      return false;
    while (Current.Text == "+" || Current.Text == "-") {
      Term Operator{Current.Text == "+" ? Term::Add : Term::Sub, here()};
      advance();
      if (!product(Into, Depth))
        return false;
      Into.push_back(Operator);
    }
    return true;
  }

  bool ports(PortList &Into, Location Where) {
    if (!Into.Name.empty())
      return fail(Where, "the module has this interface already");
    return expect("{") && word(Into.Name, "an interface name, such as Mi") &&
           expect("::") && references("}", Into.Ports);
  }

  bool assignment(Statement &S) {
    S.NumOperands = 1;
    return reference(S.Results.emplace_back()) && expect("=") && sum(S.Terms);
  }

  bool parameter(Parameter &Into) {
    if (!expect("."))
      return false;
    Into.Where = here();
    if (!word(Into.Name) || !expect("("))
      return false;
    if (accept("-"))
      Into.Value = "-";
    if (Current.What != Token::Number && Current.What != Token::Word)
      return expected("a number");
    Into.Value += Current.Text;
    auto Named = Constants.find(Into.Value);
    if (Named != Constants.end())
      Into.Value = Named->second;
    advance();
    return expect(")");
  }

  /// The second list of a call is for ports outside the stream.
  bool emptyList() {
    return !accept("(") || accept(")") ||
           fail(here(), "ports outside the main stream are not supported; "
                        "leave this list empty");
  }

  bool call(Statement &S) {
    S.LatencyWhere = here();
    S.What = accept("###") ? Statement::ModuleCall : Statement::LibraryCall;
    if (S.What == Statement::LibraryCall &&
        !integer(S.LatencyInCycles, 1U << 30, "a latency"))
      return false;
    if (!expect(",") || !expect("(") || !references(")", S.Results) ||
        !emptyList() || !expect("="))
      return false;
    S.CalleeWhere = here();
    auto Operand = [&] { return ++S.NumOperands, sum(S.Terms); };
    if (!word(S.Callee, "a module's name") || !expect("(") ||
        !list(")", Operand) || !emptyList())
      return false;
    return !accept(",") || (expect("<") && list(">", [&] {
                              return parameter(S.Parameters.emplace_back());
                            }));
  }

  bool wires(Module &M, Location Where) {
    std::vector<Reference> Destinations;
    std::vector<std::vector<Term>> Sources;
    if (!expect("(") || !references(")", Destinations) || !expect("=") ||
        !expect("(") || !list(")", [&] { return sum(Sources.emplace_back()); }))
      return false;
    if (Destinations.size() != Sources.size())
      return fail(Where, "DRCT has " + std::to_string(Destinations.size()) +
                             " destinations and " +
                             std::to_string(Sources.size()) + " sources");
    for (size_t I = 0; I < Sources.size(); ++I) {
      Statement &S = M.Statements.emplace_back();
      S.Where = Destinations[I].Where;
      S.Results = {Destinations[I]};
      S.Terms = std::move(Sources[I]);
      S.NumOperands = 1;
    }
    return true;
  }

  bool constant(Statement &S) {
    if (!reference(S.Results.emplace_back()) || !expect("="))
      return false;
    bool Negative = accept("-");
    if (Current.What != Token::Number)
      return expected("a number");
    Constants[S.Results[0].Name] =
        (Negative ? "-" : "") + std::string(Current.Text);
    S.NumOperands = 1;
    if (!literal(S.Terms))
      return false;
    S.Terms.back().Value ^= uint32_t(Negative) << 31;
    return true;
  }

  bool statement() {
    Location Where = here();
    if (accept("Name")) {
      Module &M = *Modules.emplace_back(std::make_unique<Module>());
      Constants.clear();
      M.Where = here();
      return word(M.Name);
    }
    if (Modules.empty())
      return expected("'Name', which starts a module");
    Module &M = *Modules.back();
    if (accept("Main_In"))
      return ports(M.In, Where);
    if (accept("Main_Out"))
      return ports(M.Out, Where);
    if (accept("DRCT"))
      return wires(M, Where);
    Statement &S = M.Statements.emplace_back();
    if (accept("Param"))
      return S.Where = here(), constant(S);
    bool IsCall = accept("HDL");
    if (!IsCall && !accept("EQU"))
      return expected("Name, Main_In, Main_Out, EQU, HDL, DRCT or Param");
    S.Where = here();
    return word(S.Label, "a label") && expect(",") &&
           (IsCall ? call(S) : assignment(S));
  }

  const Source &File;
  Diagnostics &Diags;
  Lexer Tokens;
  Token Current;
  size_t PreviousEnd = 0;
  std::vector<std::unique_ptr<Module>> Modules;
  std::map<std::string, std::string> Constants;
};

} // namespace

bool Design::add(Source Given, Diagnostics &Diags) {
  Source &File =
      *Files.emplace_back(std::make_unique<Source>(std::move(Given)));
  if (File.Text.rfind("\xEF\xBB\xBF", 0) == 0)
    File.Text.erase(0, 3);
  if (File.Text.find('\0') != std::string::npos) {
    Diags.error({}, File.Name + " is not UTF-8 text; if it is UTF-16, save it "
                                "as UTF-8");
    return false;
  }
  unsigned Before = Diags.numErrors();
  if (Diags.isFull())
    return false;
  std::vector<std::unique_ptr<Module>> Parsed = Parser(File, Diags).run();
  if (Diags.numErrors() != Before)
    return false;
  std::set<std::string> Names;
  for (const std::unique_ptr<Module> &M : Parsed) {
    if (!Names.insert(M->Name).second)
      Diags.error(M->Where, "this file defines '" + M->Name + "' already");
    resolve(*M, Diags);
  }
  if (Diags.numErrors() != Before)
    return false;
  std::move(Parsed.begin(), Parsed.end(), std::back_inserter(Modules));
  return true;
}

std::vector<const Module *> Design::roots() const {
  std::set<std::string> Called;
  for (const std::unique_ptr<Module> &M : Modules)
    for (const Statement &S : M->Statements)
      if (S.What != Statement::Equation)
        Called.insert(S.Callee);
  std::vector<const Module *> Result;
  for (const std::unique_ptr<Module> &M : Modules)
    if (!Called.count(M->Name))
      Result.push_back(M.get());
  return Result;
}

std::vector<std::string> Design::names() const {
  std::vector<std::string> Names(Modules.size());
  for (size_t I = 0; I < Names.size(); ++I)
    Names[I] = Modules[I]->Name;
  return Names;
}
