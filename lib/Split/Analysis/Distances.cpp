// A difference is harmless if both sides can only point into the object, or if
// it is used only as a count, a length or an offset.

#include "Analysis/Distances.h"
#include "Analysis/Flow.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace sluice::splitting {

static constexpr unsigned MaxValuesSearched = 256;

namespace {
/// What a pointer into an object may be instead.
struct Alternatives {
  bool Null = false;
  /// Another object, or whatever was in memory.
  bool Other = false;
};
} // namespace

static Alternatives alternativesOf(const Object &O, Value *Address) {
  Alternatives Found;
  SmallSetVector<Value *, 16> Web;
  Web.insert(Address);
  for (unsigned I = 0; I < Web.size() && I < MaxValuesSearched; ++I) {
    Value *V = Web[I];
    if (isa<Constant>(V) && cast<Constant>(V)->isNullValue())
      Found.Null = true;
    else if (std::optional<AddressOperand> Integer = matchAddressOperand(V))
      Web.insert(Integer->Pointer);
    else if (isa<LoadInst>(V) || O.RelayedTo.contains(V) ||
             (!isa<PHINode, SelectInst>(V) && !O.Pointers.contains(V)))
      Found.Other = true;
    else if (!O.rootAt(V))
      Web.insert_range(Flow::sources(V));
  }
  Found.Other |= Web.size() > MaxValuesSearched;
  return Found;
}

/// Whether the user of a number can neither keep it nor take it as an address.
static bool onlyMeasures(Use &U, FunctionAnalysisManager &FAM) {
  User *By = U.getUser();
  if (auto *GEP = dyn_cast<GEPOperator>(By))
    return !isa<ConstantPointerNull>(GEP->getPointerOperand());
  // An exact division ends C's subtraction of pointers, which must be into one
  // object.
  if (auto *Division = dyn_cast<PossiblyExactOperator>(By))
    return Division->isExact();
  return isa<ICmpInst, SwitchInst, MemIntrinsic>(By) ||
         (isa<CallBase>(By) && allocatesOrFrees(*cast<CallBase>(By), FAM));
}

bool isOnlyMeasure(Instruction &Difference, FunctionAnalysisManager &FAM) {
  SmallSetVector<Value *, 16> Numbers;
  Numbers.insert(&Difference);
  for (unsigned I = 0; I < Numbers.size(); ++I)
    for (Use &U : Numbers[I]->uses()) {
      if (onlyMeasures(U, FAM))
        continue;
      if (Numbers.size() > MaxValuesSearched ||
          !isa<BinaryOperator, PHINode, SelectInst, TruncInst, ZExtInst,
               SExtInst, FreezeInst, MinMaxIntrinsic>(U.getUser()))
        return false;
      Numbers.insert(U.getUser());
    }
  return true;
}

bool mayRevealAddress(const Object &O, Instruction &Difference,
                      FunctionAnalysisManager &FAM) {
  for (Value *Operand : Difference.operand_values())
    if (any_of(addressOperands(Operand), [&](AddressOperand A) {
          return !O.Pointers.contains(A.Pointer);
        }))
      return true;
  Alternatives To = alternativesOf(O, Difference.getOperand(0)),
               From = alternativesOf(O, Difference.getOperand(1));
  // Pointers from memory may be null on both sides.
  if (From.Null && !To.Null && !(From.Other && To.Other))
    return true;
  return (To.Null || To.Other || From.Null || From.Other) &&
         !isOnlyMeasure(Difference, FAM);
}

} // namespace sluice::splitting
