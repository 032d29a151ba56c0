#include "Updates.h"
#include "clang/Basic/OperatorPrecedence.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace clang;
using namespace sluice;

static bool isCount(const Token &Tok) {
  return Tok.isOneOf(tok::plusplus, tok::minusminus);
}

/// Where the expression at I ends, if it can be written a second time.
static size_t skipPlainTerm(TokenReader &In, size_t I, size_t End) {
  for (unsigned Depth = 0; I < End; ++I) {
    bool Closes = In[I].isOneOf(tok::r_paren, tok::r_square);
    if (In[I].isOneOf(tok::semi, tok::l_brace) ||
        (!Depth && (Closes || In[I].is(tok::comma))))
      break;
    Depth += In[I].isOneOf(tok::l_paren, tok::l_square) - Closes;
  }
  return I;
}

/// Whether a statement starts at I, which is in Loop.
static bool startsStatement(TokenReader &In, size_t I,
                            const SerialPlan::Loop &Loop) {
  if (In[I - 1].isNot(tok::r_paren))
    return In[I - 1].isOneOf(tok::semi, tok::l_brace, tok::r_brace,
                             tok::kw_else);
  size_t Open = I - 1;
  for (int Depth = 1; Depth && Open > Loop.Body;) {
    --Open;
    Depth += In[Open].is(tok::r_paren) - In[Open].is(tok::l_paren);
  }
  return In[Open - 1].isOneOf(tok::kw_if, tok::kw_for, tok::kw_while);
}

bool sluice::findUpdates(TokenReader &In, SerialPlan::Reduction Variable,
                         SerialPlan::Loop &Loop, bool IsArray) {
  bool Adds = Variable.Operator == "+";
  auto Counts = [&](size_t I) { return Adds && isCount(In[I]); };
  std::vector<SerialPlan::Update> Found;
  for (size_t I = Loop.Body; I < Loop.End; I = In.skipPragma(I)) {
    if (wordOf(In[I]) != Variable.Name)
      continue;
    size_t Sign = I + 1;
    unsigned Rank = 0;
    for (; In[Sign].is(tok::l_square); ++Rank)
      Sign = In.skipBrackets(Sign);
    bool IsPrefix = Counts(I - 1);
    size_t Term = Sign + !IsPrefix, End = skipPlainTerm(In, Term, Loop.End);
    if (!startsStatement(In, I - IsPrefix, Loop) || In[End].isNot(tok::semi) ||
        IsArray != (Rank > 0))
      return false;
    bool IsCount = IsPrefix || Counts(Sign);
    if (IsCount ? End != Term
                : In.Warnings.PP.getSpelling(In[Sign]) !=
                          (Variable.Operator + "=").str() &&
                      !(Adds && In[Sign].is(tok::minusequal)))
      return false;
    if (!IsCount || IsArray)
      Found.push_back({Variable, Term, End, Rank});
  }
  llvm::append_range(Loop.Updates, Found);
  return !IsArray || !Found.empty();
}

/// Whether the tokens from Begin to End only apply Operator to the one at Use,
/// as those of `x + sum - y` do.
static bool onlyCombines(TokenReader &In, size_t Begin, size_t End, size_t Use,
                         tok::TokenKind Operator) {
  auto LevelOf = [](tok::TokenKind Kind) {
    return getBinOpPrecedence(Kind, true, true);
  };
  size_t First = Begin, Last = End;
  bool FollowsOperand = false;
  for (size_t I = Begin; I < End;) {
    const Token &Tok = In[I];
    bool IsOperator = LevelOf(Tok.getKind()) != prec::Unknown;
    if (IsOperator && FollowsOperand) {
      if (LevelOf(Tok.getKind()) == LevelOf(Operator)) {
        // In integers, `product * x / y` depends on the product so far.
        if (Tok.isOneOf(tok::slash, tok::percent))
          return false;
        if (I > Use)
          Last = std::min(Last, I);
        else if (Tok.is(Operator))
          First = I + 1;
      } else if (LevelOf(Tok.getKind()) < LevelOf(Operator)) {
        return false;
      }
    }
    FollowsOperand = !IsOperator;
    if (Tok.is(tok::kw_static_cast))
      while (I + 1 < End && In[I].isNot(tok::greater))
        ++I;
    I = Tok.isOneOf(tok::l_paren, tok::l_square) ? In.skipBrackets(I) : I + 1;
  }
  if (In[First].is(tok::l_paren))
    return In.skipBrackets(First) == Last &&
           onlyCombines(In, First + 1, Last - 1, Use, Operator);
  size_t Next = Use + 1;
  while (In[Next].is(tok::l_square))
    Next = In.skipBrackets(Next);
  return First == Use && Next == Last;
}

size_t sluice::findOtherUse(TokenReader &In, SerialPlan::Reduction Variable,
                            const SerialPlan::Loop &Loop) {
  tok::TokenKind Operator = Variable.Operator == "+"   ? tok::plus
                            : Variable.Operator == "*" ? tok::star
                                                       : tok::caret;
  auto IsUse = [&](size_t I) {
    return wordOf(In[I]) == Variable.Name &&
           !In[I - 1].isOneOf(tok::period, tok::arrow);
  };
  for (size_t I = Loop.Body; I < Loop.End; I = In.skipPragma(I)) {
    if (!IsUse(I))
      continue;
    size_t Sign = I + 1, Start = I - isCount(In[I - 1]);
    while (In[Sign].is(tok::l_square))
      Sign = In.skipBrackets(Sign);
    size_t End = skipPlainTerm(In, Sign, Loop.End);
    bool Repeats = In[Sign].is(tok::equal);
    auto Uses = llvm::filter_to_vector(llvm::seq(Sign, End), IsUse);
    if (Uses.size() != Repeats)
      return I;
    bool Fits = Repeats ? onlyCombines(In, Sign + 1, End, Uses[0], Operator)
                        : In.Warnings.PP.getSpelling(In[Sign]) ==
                                  (Variable.Operator + "=").str() ||
                              (Operator == tok::plus &&
                               (Start < I || isCount(In[Sign]) ||
                                In[Sign].is(tok::minusequal)));
    if (!Fits || !(startsStatement(In, Start, Loop) ||
                   In[Start - 1].isOneOf(tok::comma, tok::colon)))
      return I;
    I = End;
  }
  return Loop.End;
}
