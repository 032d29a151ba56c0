// A pragma becomes a branch that is never taken, around the user's statement:
//
//   #pragma spd region        if (__builtin_annotation(0, "spd.region")) {}
//   STATEMENT                 else STATEMENT
//
// The capture pass finds the statement between the branch and its join. If no
// pass runs, the program is unchanged. Where a directive implies the pragma,
// the annotation also says "directive". Marking.cpp goes on from the markers.

#include "Rewriter.h"
#include "sluice/Support/Reasons/Pragma.def"
#include "clang/Lex/Preprocessor.h"

using namespace clang;
using namespace sluice;

static void writeMarker(const Preprocessor &PP, const Twine &Text,
                        TokenWriter &Out) {
  Out.write("if (");
  // The annotation is no constant expression. This test folds away.
  if (PP.getLangOpts().CPlusPlus)
    Out.write("!__builtin_is_constant_evaluated() &&");
  Out.write("__builtin_annotation(0, \"" + Text + "\"))");
  Out.write("{");
  // Clang's flow warnings see a dead end here, and so never think that the
  // statement may be skipped. The operand is not evaluated, and makes no code.
  Out.writeQuietly("(void)__builtin_classify_type((__builtin_trap(), 0));");
  Out.write("}");
  Out.writeQuietly("else");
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
  StringRef NestText = "spd.offload";
  if (Asked.Offload.isInvalid() && First.is(tok::kw_for)) {
    Asked.Offload = Asked.ImpliedNest.Where;
    NestText = "spd.offload directive";
  }
  if (Asked.Offload.isInvalid() && IsCompound) {
    Asked.Offload = Asked.ImpliedNests.Where;
    NestText = KernelsMarker;
  }

  // A marker must not come between a loop and the pragmas that bind to it.
  size_t Loop = 0;
  while (Loop < Statement && !bindsToLoop(In, Loop))
    Loop = In.skipPragma(Loop);
  size_t RegionPosition = std::min(Asked.RegionPosition, Loop);

  TokenWriter Nest(PP, Asked.Offload);
  if (Asked.Offload.isValid())
    writeMarker(PP, NestText, Nest);
  Nest.copy(In.taken().drop_front(Loop));

  TokenWriter Region(PP, Asked.Region);
  Region.copy(In.taken().take_front(RegionPosition));
  if (Asked.Region.isValid())
    writeMarker(PP, RegionText, Region);
  Region.copy(In.taken().slice(RegionPosition, Loop - RegionPosition));

  // What is entered last is read first.
  Nest.enter(TokenWriter::Macros::AlreadyExpanded);
  Region.enter(TokenWriter::Macros::AlreadyExpanded);
}
