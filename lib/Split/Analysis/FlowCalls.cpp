// The walk at calls that name their callee, and at returns.

#include "Analysis/Flow.h"
#include "Analysis/Gather.h"
#include "Analysis/Library.h"
#include "Analysis/Loans.h"
#include "sluice/Support/Definitions.h"
#include "sluice/Support/Reasons/Split.def"
#include "sluice/Support/SourceNames.h"
#include "llvm/Analysis/LazyValueInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace sluice::splitting {

std::string Flow::nameOf(const Function &F) {
  return "'" + unmangled(F.getName()) + "'";
}

void Flow::visitReturn(Object &O, ReturnInst &Return) {
  Function &F = *Return.getFunction();
  auto Escapes = [&] {
    escape(O, Reason::AddressEscapes, &Return, "returned from " + nameOf(F));
  };
  bool IsShared = !hasOnlyKnownCallers(F);
  // A clone would return the same global.
  if (!isFollowable(F) || (IsShared && any_of(O.Roots, [](const Root &R) {
                             return R.Kind == RootKind::Global;
                           })))
    return Escapes();
  Offset At = O.offsetOf(Return.getReturnValue());
  bool IsCalled = false;
  for (User *U : F.users()) {
    auto *Call = dyn_cast<CallBase>(U);
    if (!Call || Call->getCalledFunction() != &F)
      continue;
    // A call to a wrapper is a root of its own.
    if (Now.Wrappers.contains(Call) || Call->isMustTailCall())
      return Escapes();
    IsCalled |= Call->getFunction() != &F;
    if (IsShared)
      O.SharedResults.insert(Call);
    merge(O, Call, &Return, At);
  }
  if (IsShared && !IsCalled)
    Escapes();
}

/// The most bytes that Bulk touches in an object, at Address. Where that is
/// either a short buffer or one from the library, as in a std::string, only the
/// lengths on the way of the short one count.
static uint64_t longestLength(MemIntrinsic &Bulk, Value *Address,
                              Indices &Numbers, FunctionAnalysisManager &FAM) {
  Value *Length = Bulk.getLength();
  APInt Most = Numbers.range(Length, &Bulk).getUnsignedMax();
  auto IsFromLibrary = [&](Value *V) {
    auto *Call = dyn_cast<CallBase>(V);
    return Call && Call->getCalledFunction() && Call->arg_size() &&
           Call->getCalledFunction()->isDeclarationForLinker() &&
           !allocatesOrFrees(*Call, FAM);
  };
  Function &F = *Bulk.getFunction();
  auto *Phi = dyn_cast<PHINode>(Address);
  if (!Phi || none_of(Phi->incoming_values(), IsFromLibrary) ||
      !FAM.getResult<DominatorTreeAnalysis>(F).dominates(Length, Phi))
    return Most.getLimitedValue(Unbounded);
  APInt OnWay = APInt::getZero(Most.getBitWidth());
  for (auto [From, Own] : zip(Phi->blocks(), Phi->incoming_values()))
    if (!IsFromLibrary(Own))
      OnWay = APIntOps::umax(
          OnWay, FAM.getResult<LazyValueAnalysis>(F)
                     .getConstantRangeOnEdge(Length, From, Phi->getParent())
                     .getUnsignedMax());
  return APIntOps::umin(Most, OnWay).getLimitedValue(Unbounded);
}

void Flow::visitIntrinsic(Object &O, Use &U) {
  auto &Call = cast<IntrinsicInst>(*U.getUser());
  if (Call.isLifetimeStartOrEnd() || isa<AssumeInst>(Call) ||
      Call.getIntrinsicID() == Intrinsic::prefetch) {
    O.Notes.insert(&U);
    return;
  }
  if (std::optional<Access> Masked = matchMaskedAccess(U)) {
    O.Accesses[&U] = *Masked;
    return;
  }
  auto *Bulk = dyn_cast<MemIntrinsic>(&Call);
  if (!Bulk || !isa<MemSetInst, MemTransferInst>(Bulk) ||
      !Call.isArgOperand(&U))
    return escape(O, Reason::PassedToUnknownCode, &Call,
                  nameOf(*Call.getCalledFunction()));
  if (Bulk->isVolatile())
    return escape(O, Reason::VolatileOrAtomicMember, &Call);
  Access A{isa<MemSetInst>(Bulk) ? AccessKind::Set
           : U.getOperandNo()    ? AccessKind::CopyOut
                                 : AccessKind::CopyIn,
           &U};
  if (!isa<ConstantInt>(Bulk->getLength())) {
    A.Length = Bulk->getLength();
    A.Lengths = Numbers->size(A.Length);
    A.LikelyLengths = Numbers->likelySize(A.Length);
  }
  A.Size = longestLength(*Bulk, U.get(), *Numbers, FAM);
  O.Accesses[&U] = A;
}

void Flow::visitCall(Object &O, Use &U) {
  auto &Call = cast<CallBase>(*U.getUser());
  if (isa<IntrinsicInst>(Call))
    return visitIntrinsic(O, U);
  if (Call.isInlineAsm())
    return escape(O, Reason::AddressInAssembly, &Call);
  if (isFreedBy(U, FAM)) {
    O.Frees.insert(&Call);
    if (reallocatedBy(Call))
      assign(O, &Call, {});
    return;
  }
  if (std::optional<int64_t> Bytes = bytesUsedInPlace(U, FAM))
    return useInPlace(O, U, *Bytes, Reason::PassedToUnknownCode,
                      nameOf(*Call.getCalledFunction()));
  if (std::optional<Access> Loan = matchLoan(U, *Numbers)) {
    O.Accesses[&U] = *Loan;
    return;
  }
  if (visitRelay(O, U))
    return;
  Function *Callee = Call.getCalledFunction();
  if (!Callee || !Call.isArgOperand(&U))
    return escape(O, Reason::PassedToUnknownCode, &Call, "an indirect call");
  auto [Followable, IsNew] = Now.Followable.try_emplace(Callee);
  if (IsNew)
    Followable->second = isFollowable(*Callee);
  if (!Followable->second || Call.isMustTailCall())
    return escape(O,
                  !Callee->isDeclarationForLinker() &&
                          !Callee->isInterposable() && mayBeReplaced(*Callee)
                      ? Reason::PassedToReplaceableCode
                      : Reason::PassedToUnknownCode,
                  &Call, nameOf(*Callee));
  merge(O, Callee->getArg(U.getOperandNo()), &U, Offset(O.offsetOf(U.get())));
}

} // namespace sluice::splitting
