// Fortran reserves no word, and blanks mean nothing in fixed form. So what
// counts is the punctuation outside of parentheses: `do10i=1,2` is a loop, and
// `do10i=1.2` an assignment.

#include "Constructs.h"
#include <algorithm>
#include <utility>

using namespace sluice::fortran;

static constexpr size_t None = std::string::npos;

std::string sluice::fortran::outline(std::string_view Text) {
  std::string Result;
  int Depth = 0;
  for (char C : Text) {
    Depth -= C == ')' || C == ']';
    if (Depth <= 0)
      Result += C;
    Depth += C == '(' || C == '[';
  }
  return Result;
}

static bool startsWithAny(std::string_view Text,
                          std::initializer_list<std::string_view> Prefixes) {
  return std::any_of(
      Prefixes.begin(), Prefixes.end(),
      [&](std::string_view Prefix) { return startsWith(Text, Prefix); });
}

static Role roleOfStatement(const Item &Statement) {
  std::string Text = outline(Statement.Text);
  if (contains(Text, "::") || contains(Text, "=>"))
    return {};
  size_t Name = Text.find_first_of(":=(");
  Name = Name != None && Text[Name] == ':' ? Name + 1 : 0;
  Text.erase(0, Name);
  size_t Equals = Text.find('=');

  if (startsWith(Text, "do")) {
    size_t End = std::min(Text.find_first_not_of("0123456789", 2), Text.size());
    std::string Control = Text.substr(End + (Text.substr(End, 1) == ","));
    if (Equals == None ? Control.empty() ||
                             startsWithAny(Control, {"while(", "concurrent("})
                       : Text.find(',', Equals) != None) {
      auto Digits = Statement.Places.begin() + Name;
      return {Construct::Do,
              Construct::None,
              unsigned(std::strtoul(Text.c_str() + 2, nullptr, 10)),
              {Digits + 2, Digits + End}};
    }
  }
  if (Equals != None)
    return {Construct::Assignment};
  if (Text == "where()" || Text == "forall()")
    return {Construct::Masked};
  if (Text == "block")
    return {Construct::Block};
  if (startsWithAny(Text, {"endwhere", "endforall"}))
    return {Construct::None, Construct::Masked};
  if (startsWith(Text, "endblock"))
    return {Construct::None, Construct::Block};
  return {Construct::None,
          startsWith(Text, "enddo") ? Construct::Do : Construct::None};
}

static Role roleOfDirective(std::string_view Text) {
  bool IsEnd = startsWith(Text, "end");
  Text.remove_prefix(IsEnd * 3);
  bool IsTeam = false;
  for (std::string_view Word : {"target", "teams", "parallel", "kernels",
                                "serial", "masked", "master", "workshare"})
    if (startsWith(Text, Word)) {
      Text.remove_prefix(Word.size());
      IsTeam |= Word != "masked" && Word != "master";
    }
  if (startsWithAny(Text, {"do", "loop", "simd", "distribute", "taskloop",
                           "tile", "unroll"}))
    return {IsEnd ? Construct::LoopDirectiveEnd : Construct::LoopDirective};
  if (!IsTeam || startsWithAny(Text, {"update", "enter", "exit"}))
    return {};
  return IsEnd ? Role{Construct::None, Construct::Team} : Role{Construct::Team};
}

Role sluice::fortran::roleOf(const Item &What) {
  switch (What.Kind) {
  case Item::Statement:
    return roleOfStatement(What);
  case Item::OpenMP:
  case Item::OpenACC:
    return roleOfDirective(What.Text);
  case Item::Hint:
    return {Construct::LoopDirective};
  default:
    return {};
  }
}

/// The `f(` of `f(x,y)=...`; empty for any other statement.
static std::string_view headOfFunction(std::string_view Text) {
  constexpr char InName[] = "abcdefghijklmnopqrstuvwxyz0123456789_,";
  size_t Open = Text.find_first_not_of(InName);
  if (Open == None || Text[Open] != '(')
    return "";
  size_t Close = Text.find_first_not_of(InName, Open + 1);
  return Close != None && Text.substr(Close, 2) == ")="
             ? Text.substr(0, Open + 1)
             : "";
}

bool sluice::fortran::definesFunction(const std::vector<Item> &Items,
                                      size_t Index) {
  std::string_view Head = headOfFunction(Items[Index].Text);
  auto First = Items.rend() - Index;
  auto Before = std::find_if(First, Items.rend(), [](const Item &Each) {
    return Each.Kind == Item::Statement && headOfFunction(Each.Text).empty();
  });
  return !Head.empty() && Before != Items.rend() &&
         roleOf(*Before).Opens == Construct::None &&
         startsWithAny(Before->Text,
                       {"integer", "real", "double", "complex", "logical",
                        "character", "dimension", "common", "equivalence",
                        "implicit", "parameter", "data", "save", "external",
                        "intrinsic", "subroutine", "function", "program"}) &&
         std::none_of(First, Items.rend(), [&](const Item &Each) {
           return contains(Each.Text, Head) ||
                  (contains(Each.Text, "dimension(") &&
                   contains(Each.Text, Head.substr(0, Head.size() - 1)));
         });
}

/// Goes from Index in the direction of Step, over directives that open Wanted.
static size_t skipDirectives(const std::vector<Item> &Items, size_t Index,
                             int Step, Construct Wanted) {
  size_t Last = Index;
  int Depth = 0;
  bool HasWanted = false;
  for (size_t I = Index + Step; I < Items.size(); I += Step) {
    auto Kind = Items[I].Kind;
    if (Kind == Item::If || Kind == Item::EndIf)
      Depth += Kind == Item::If ? Step : -Step;
    else if (roleOf(Items[I]).Opens == Wanted)
      HasWanted = true;
    else if (Kind != Item::Else || !Depth)
      break;
    // Outside of an #if round Index, there is no telling which branch ran.
    if (Depth < 0)
      break;
    if (!Depth && std::exchange(HasWanted, false))
      Last = I;
  }
  return Last;
}

size_t sluice::fortran::lastEndAfter(const std::vector<Item> &Items,
                                     size_t Index) {
  return skipDirectives(Items, Index, 1, Construct::LoopDirectiveEnd);
}

size_t sluice::fortran::firstClauseBefore(const std::vector<Item> &Items,
                                          size_t Index) {
  return skipDirectives(Items, Index, -1, Construct::LoopDirective);
}
