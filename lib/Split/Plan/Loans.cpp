// A loan within one leaf only needs the leaf's new address. Any other needs a
// copy in the declared layout, which Rewrite/Loans.cpp makes.

#include "Analysis/Loans.h"
#include "Plan/Plan.h"
#include "sluice/Support/CallEffects.h"
#include "sluice/Support/Reasons/Split.def"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BuildLibCalls.h"

using namespace llvm;

namespace sluice::splitting {

/// The most that is copied as one piece, through the stack.
static constexpr int64_t MaxUnitBytes = 4096;

/// Whether the functions that a copy of many elements calls are the library's.
static bool hasHelpers(CallBase &Call, PlanContext &Context) {
  auto &Library =
      Context.FAM.getResult<TargetLibraryAnalysis>(*Call.getFunction());
  auto Has = [&](LibFunc Which) {
    Function *Own = Call.getModule()->getFunction(Library.getName(Which));
    return isLibFuncEmittable(Call.getModule(), &Library, Which) &&
           (!Own || Own->isDeclaration());
  };
  return Has(LibFunc_malloc) && Has(LibFunc_free) &&
         (comparatorOf(Call) ||
          (Has(LibFunc_flockfile) && Has(LibFunc_funlockfile)));
}

/// A leaf is aligned only for its scalars, and a comparator is not rewritten.
static bool mayNeedVectorAlignment(const CallBase &Call) {
  constexpr unsigned VectorBytes = 16;
  return comparatorOf(Call) &&
         cast<ConstantInt>(Call.getArgOperand(2))->getZExtValue() %
                 VectorBytes ==
             0;
}

/// A short read rewrites all of its last unit. A program may ask for more
/// elements than it has room for, if it knows that the file ends first.
static bool mayExceedObject(const Plan &P, const RoutedAccess &A) {
  auto &Call = cast<CallBase>(A.Source->instruction());
  return matchLibraryCall(Call)->Effects->Kind == CallKind::Reads &&
         A.Way.OffsetInScope + A.size() > A.Way.Scope->Stride &&
         (P.lengthVaries() ||
          !P.Subject->offsetOf(*A.Source->Address).isConstant());
}

static std::optional<CopiedLoan> copyFor(const Plan &P, const RoutedAccess &A,
                                         PlanContext &Context) {
  auto &Call = cast<CallBase>(A.Source->instruction());
  bool Sorts = comparatorOf(Call);
  if (!Sorts && A.size() && A.size() <= MaxUnitBytes && !mayExceedObject(P, A))
    return CopiedLoan{&Call, A.size(), true};
  const Section &Array = *A.Way.Scope;
  int64_t Unit = Sorts
                     ? cast<ConstantInt>(Call.getArgOperand(2))->getSExtValue()
                     : Array.Stride;
  if (Array.Parent != &P.Parts->whole() || A.Way.OffsetInScope ||
      A.size() % Array.Stride || Unit % Array.Stride || Unit > MaxUnitBytes ||
      !hasHelpers(Call, Context))
    return std::nullopt;
  return CopiedLoan{&Call, Unit, false};
}

std::optional<Fault> planLoans(Plan &P, PlanContext &Context) {
  for (const auto &[Address, A] : P.Accesses) {
    if (!A.Source->TakesCopy)
      continue;
    auto &Call = cast<CallBase>(A.Source->instruction());
    Fault Refused{Reason::PassedToUnknownCode, &Call,
                  ("'" + Call.getCalledFunction()->getName() + "'").str()};
    if (Function *Comparator = comparatorOf(Call);
        Comparator && reachesOtherwise(*Comparator, *P.Subject))
      return Refused;
    if (A.Way.Scope->isLeaf()) {
      // With a length of zero, there may be no header to read.
      if ((A.Source->Length && P.Finder == Lookup::Header) ||
          mayNeedVectorAlignment(Call))
        return Refused;
      continue;
    }
    std::optional<CopiedLoan> Copy = copyFor(P, A, Context);
    if (!Copy)
      return Refused;
    P.Loans.push_back(*Copy);
  }
  return std::nullopt;
}

} // namespace sluice::splitting
