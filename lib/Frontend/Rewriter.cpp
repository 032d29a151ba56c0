// A pragma becomes a branch that is never taken, around the user's statement:
//
//   #pragma spd region        if (__builtin_annotation(0, "spd.region")) {}
//   STATEMENT                 else STATEMENT
//
// The capture pass finds the statement between the branch and its join. If no
// pass runs, the program is unchanged. A nest with OpenMP directives is written
// twice, so that it can still run as the user wrote it:
//
//   if (__builtin_annotation(0, "spd.offload openmp")) { NEST } else { SERIAL }
//
// Where a directive implies the pragma, the annotation also says "directive".

#include "Rewriter.h"
#include "OpenMP.h"
#include "sluice/Support/Reasons/Pragma.def"
#include "clang/Lex/Preprocessor.h"

using namespace clang;
using namespace sluice;

static void writeCondition(const Preprocessor &PP, const Twine &Text,
                           TokenWriter &Out) {
  Out.write("if (");
  // The annotation is no constant expression. This test folds away.
  if (PP.getLangOpts().CPlusPlus)
    Out.write("!__builtin_is_constant_evaluated() &&");
  Out.write("__builtin_annotation(0, \"" + Text + "\"))");
}

static void writeMarker(const Preprocessor &PP, const Twine &Text,
                        TokenWriter &Out) {
  writeCondition(PP, Text, Out);
  Out.write("{");
  // Clang's flow warnings see a dead end here, and so never think that the
  // statement may be skipped. The operand is not evaluated, and makes no code.
  Out.writeQuietly("(void)__builtin_classify_type((__builtin_trap(), 0));");
  Out.write("}");
  Out.writeQuietly("else");
}

/// Whether the statement means the same, and compiles, when written twice.
static bool canDuplicate(ArrayRef<Token> Statement) {
  for (size_t I = 0; I < Statement.size(); ++I) {
    const Token &Tok = Statement[I];
    if (Tok.isOneOf(tok::kw_static, tok::kw_thread_local, tok::kw__Thread_local,
                    tok::kw___thread, tok::kw_asm, tok::annot_module_include,
                    tok::annot_module_begin, tok::annot_pragma_attribute))
      return false;
    // A clause such as schedule(static) declares nothing.
    if (Tok.is(tok::annot_pragma_openmp))
      while (I + 1 < Statement.size() &&
             Statement[I].isNot(tok::annot_pragma_openmp_end))
        ++I;
    bool IsLabel =
        I >= 2 && Tok.is(tok::colon) && Statement[I - 1].is(tok::identifier) &&
        Statement[I - 2].isOneOf(tok::semi, tok::l_brace, tok::r_brace,
                                 tok::r_paren, tok::r_square, tok::colon,
                                 tok::kw_else, tok::kw_do);
    if (IsLabel)
      return false;
  }
  return true;
}

static size_t endOfStatement(TokenReader &In, size_t Begin) {
  size_t End = In.skipStatement(Begin);
  return std::min(End, In.taken().size() - In.taken().back().is(tok::eof));
}

/// Writes the marker of the nest at Begin, and as much of the nest as has to
/// change. Returns the position of the first token that it has not written.
static size_t writeNest(Preprocessor &PP, TokenReader &In, size_t Begin,
                        TokenWriter &Out) {
  size_t End = PP.getLangOpts().OpenMP ? endOfStatement(In, Begin) : Begin;
  std::optional<SerialPlan> Plan = planSerialNest(PP, In, Begin, End);
  if (!Plan)
    return Begin;
  std::string Words = In.Warnings.IsImplied ? " directive" : "";
  if (Plan->Loops.empty()) {
    writeMarker(PP, "spd.offload" + Words, Out);
    return Begin;
  }

  Words += Plan->IsShared ? " shared" : "";
  Words += Plan->reassociates() ? " reassociate" : "";
  Tokens Nest = In.taken().slice(Begin, End - Begin);
  Plan->HasOpenMPForm = canDuplicate(Nest);
  // A serial reduction leaves empty loops and other types to the OpenMP form.
  // Only that form knows what a team or a target does with the variables.
  bool IsPlainLoop =
      llvm::all_of(Plan->Loops, [&](const SerialPlan::Loop &Loop) {
        return Loop.Reductions.empty() &&
               wordOf(In[Loop.Begin + 1]) != "target";
      });
  if (!Plan->HasOpenMPForm &&
      (!IsPlainLoop || Plan->IsShared || In.Warnings.IsImplied)) {
    In.Warnings.warn(In[Begin].getLocation(), "loop not offloaded",
                     Reason::OpenMPLabel);
    return Begin;
  }
  writeSerialNest(PP, *Plan, In, Begin, End, Out, [&] {
    if (!Plan->HasOpenMPForm)
      return writeMarker(PP, "spd.offload" + Words, Out);
    writeCondition(PP, "spd.offload openmp" + Words, Out);
    Out.write("{");
    Out.copy(Nest);
    Out.write("}");
    Out.writeQuietly("else");
  });
  return End;
}

/// The same for each outermost loop in the statement, but for those that only
/// repeat others.
static size_t writeNests(Preprocessor &PP, TokenReader &In, size_t Begin,
                         TokenWriter &Out) {
  size_t End = endOfStatement(In, Begin);
  for (size_t I = Begin, Next = 0; I < End; I = Next) {
    size_t Loop = I;
    while (bindsToLoop(In, Loop))
      Loop = In.skipPragma(Loop);
    Next = std::min(In.skipPragma(Loop), End);
    bool IsJoined = joinsLoops(In.taken().slice(I, Loop - I));
    if (In[Loop].is(tok::kw_for) && (IsJoined || !onlyRepeats(In, Loop))) {
      Next = endOfStatement(In, Loop);
      Out.moveTo(In[Loop].getLocation());
      I = writeNest(PP, In, I, Out);
    }
    Out.copy(In.taken().slice(I, Next - I));
  }
  return End;
}

void Requests::imply(Implication What, SourceLocation Where, size_t Position) {
  Implied &Into = What == Implication::Nest    ? ImpliedNest
                  : What == Implication::Nests ? ImpliedNests
                                               : ImpliedRegion;
  if (What != Implication::None && Into.Where.isInvalid())
    Into = {Where, Position};
}

static void dropMisplaced(const Warner &Warnings, const Token &First,
                          Requests &Asked) {
  auto Drop = [&](SourceLocation &Pragma, ReasonId Why) {
    if (Pragma.isValid())
      Warnings.warn(std::exchange(Pragma, {}), "pragma ignored", Why);
  };
  if (First.isOneOf(tok::kw_for, tok::kw_while, tok::kw_do))
    return;
  if (First.isNot(tok::l_brace) || !Asked.BraceIsBlock)
    Drop(Asked.Region, Reason::MisplacedRegion);
  Drop(Asked.Offload, Reason::MisplacedOffload);
}

void sluice::rewriteStatement(Preprocessor &PP, Requests Asked, TokenReader &In,
                              size_t Statement) {
  if (Asked.Region.isValid() || Asked.Offload.isValid())
    dropMisplaced(In.Warnings, In[In.skipAttributes(Statement)], Asked);

  Token First = In[Statement];
  bool IsCompound = First.isOneOf(tok::kw_for, tok::kw_while, tok::kw_do) ||
                    (First.is(tok::l_brace) && Asked.BraceIsBlock);
  StringRef RegionText = "spd.region";
  if (Asked.Region.isInvalid() && IsCompound) {
    Asked.Region = Asked.ImpliedRegion.Where;
    Asked.RegionPosition = Asked.ImpliedRegion.Position;
    RegionText = "spd.region directive";
  }
  In.Warnings.IsImplied = Asked.Offload.isInvalid();
  if (In.Warnings.IsImplied && First.is(tok::kw_for))
    Asked.Offload = Asked.ImpliedNest.Where;

  // A marker must not come between a loop and the pragmas that bind to it.
  size_t Loop = 0;
  while (Loop < Statement && !bindsToLoop(In, Loop))
    Loop = In.skipPragma(Loop);
  size_t RegionPosition = std::min(Asked.RegionPosition, Loop);

  TokenWriter Nest(PP, Asked.Offload);
  size_t Rest = Loop;
  if (Asked.Offload.isValid())
    Rest = writeNest(PP, In, Loop, Nest);
  else if (Asked.ImpliedNests.Where.isValid() && IsCompound)
    Rest = writeNests(PP, In, Loop, Nest);
  Nest.copy(In.taken().drop_front(Rest));

  TokenWriter Region(PP, Asked.Region);
  Region.copy(In.taken().take_front(RegionPosition));
  if (Asked.Region.isValid())
    writeMarker(PP, RegionText, Region);
  Region.copy(In.taken().slice(RegionPosition, Loop - RegionPosition));

  // What is entered last is read first.
  Nest.enter(TokenWriter::Macros::AlreadyExpanded);
  Region.enter(TokenWriter::Macros::AlreadyExpanded);
}
