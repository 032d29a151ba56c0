// Diagnostics as data. A refusal names a row of Reasons.def, a place in the
// user's source and the row's arguments. It travels as an llvm::Error and ends
// as a warning or a remark.

#ifndef SLUICE_SUPPORT_DIAGNOSTICS_H
#define SLUICE_SUPPORT_DIAGNOSTICS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/IR/DebugLoc.h"
#include "llvm/Support/Error.h"
#include <string>

namespace llvm {
class Function;
} // namespace llvm

namespace sluice {

struct ReasonInfo {
  llvm::StringRef Name, Message, Fix;
};
using ReasonId = const ReasonInfo *;

/// A source includes the files of Reasons/ whose rows it names, and so gets
/// Reason::Name for each. A new row then rebuilds only its own area.
#define SLUICE_REASON(Name, Message, Fix)                                      \
  namespace sluice::Reason {                                                   \
  extern const ReasonId Name;                                                  \
  }

class Refusal : public llvm::ErrorInfo<Refusal> {
public:
  static char ID;

  Refusal(ReasonId Why, llvm::DebugLoc Where,
          llvm::ArrayRef<std::string> Arguments = {})
      : Why(Why), Where(std::move(Where)), Arguments(Arguments) {}

  const ReasonInfo &info() const { return *Why; }
  /// With the arguments filled in.
  std::string problem() const;
  std::string fix() const;
  /// Prints "message [Name]; fix".
  void log(llvm::raw_ostream &OS) const override;
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

  ReasonId Why;
  llvm::DebugLoc Where;
  llvm::SmallVector<std::string, 2> Arguments;
  /// A literal that replaces the table's fix, where that could not be followed.
  llvm::StringRef OtherFix;
};

inline llvm::Error refuse(ReasonId Why, llvm::DebugLoc Where,
                          llvm::ArrayRef<std::string> Arguments = {}) {
  return llvm::make_error<Refusal>(Why, std::move(Where), Arguments);
}

inline llvm::Error refuse(ReasonId Why, llvm::DebugLoc Where,
                          llvm::ArrayRef<std::string> Arguments,
                          llvm::StringRef OtherFix) {
  Refusal R(Why, std::move(Where), Arguments);
  R.OtherFix = OtherFix;
  return llvm::make_error<Refusal>(std::move(R));
}

/// Unwraps an error that refuse() made.
Refusal takeRefusal(llvm::Error E);

/// Reports an unmet request as "Subject: message [Name]; fix" (-Wpass-failed).
void emitWarning(const char *Pass, const llvm::Function &F,
                 const llvm::Twine &Subject, const Refusal &R);

/// Reports a missed opportunity in the same form (-Rpass-missed).
void emitMissed(const char *Pass, const llvm::Function &F,
                const llvm::Twine &Subject, const Refusal &R);

} // namespace sluice

#endif
