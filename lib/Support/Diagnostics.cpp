// Turns rows of the reason table into text, warnings and remarks.

#include "sluice/Support/Diagnostics.h"
#include "sluice/Support/FortranWords.h"
#include "sluice/Support/Journal.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Function.h"

using namespace llvm;
using namespace sluice;

char Refusal::ID;

#undef SLUICE_REASON
#define SLUICE_REASON(Name, Message, Fix)                                      \
  namespace sluice::Reason {                                                   \
  static constexpr ReasonInfo RowOf##Name{#Name, Message, Fix};                \
  extern const ReasonId Name = &RowOf##Name;                                   \
  }
#include "sluice/Support/Reasons.def"

static std::string spell(StringRef Text, const Refusal &R) {
  ArrayRef<std::string> Arguments = R.Arguments;
  std::string Result;
  while (!Text.empty()) {
    if (Text.size() >= 3 && Text[0] == '{' && isDigit(Text[1]) &&
        Text[2] == '}' && unsigned(Text[1] - '0') < Arguments.size()) {
      Result += Arguments[Text[1] - '0'];
      Text = Text.drop_front(3);
      continue;
    }
    Result += Text.front();
    Text = Text.drop_front();
  }
  return isInFortran(R.Where) ? inFortranWords(Result) : Result;
}

std::string Refusal::problem() const { return spell(info().Message, *this); }

std::string Refusal::fix() const {
  return spell(OtherFix.empty() ? info().Fix : OtherFix, *this);
}

void Refusal::log(raw_ostream &OS) const {
  OS << problem() << " [" << info().Name << "]; " << fix();
}

Refusal sluice::takeRefusal(Error E) {
  std::optional<Refusal> Result;
  handleAllErrors(std::move(E), [&](const Refusal &R) { Result = R; });
  return std::move(*Result);
}

template <typename Diagnostic>
static void emit(const char *Pass, const Function &F, const Twine &Subject,
                 const Refusal &R) {
  using Argument = DiagnosticInfoOptimizationBase::Argument;
  Diagnostic D(Pass, R.info().Name, R.Where, &F.getEntryBlock());
  D << Argument("Subject", Subject.str()) << ": "
    << Argument("Message", R.problem()) << " ["
    << Argument("Reason", R.info().Name) << "]; " << Argument("Fix", R.fix());
  journal::report(D);
}

void sluice::emitWarning(const char *Pass, const Function &F,
                         const Twine &Subject, const Refusal &R) {
  emit<DiagnosticInfoOptimizationFailure>(Pass, F, Subject, R);
}

void sluice::emitMissed(const char *Pass, const Function &F,
                        const Twine &Subject, const Refusal &R) {
  emit<OptimizationRemarkMissed>(Pass, F, Subject, R);
}
