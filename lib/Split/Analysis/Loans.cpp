// The bytes that a call uses come from its row in the table of library
// functions: from the two counts of fread, fwrite and qsort, or from the
// conversion in a constant format of scanf.

#include "Analysis/Loans.h"
#include "Analysis/Library.h"
#include "sluice/Support/CallEffects.h"
#include "sluice/Support/Definitions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace sluice::splitting {

/// The most bytes that a conversion writes, or zero if there is no telling.
static int64_t convertedBytes(char Letter, StringRef Modifier, int64_t Width) {
  if (StringRef("diouxXn").contains(Letter))
    return Modifier.empty()   ? 4
           : Modifier == "hh" ? 1
           : Modifier == "h"  ? 2
                              : 8;
  if (StringRef("eEfFgG").contains(Letter))
    return Modifier.empty() ? 4 : Modifier == "l" ? 8 : 16;
  if (!Modifier.empty())
    return 0;
  if (Letter == 'c')
    return std::max<int64_t>(Width, 1);
  return (Letter == 's' || Letter == '[') && Width ? Width + 1 : 0;
}

/// The same for the pointer with this number after the format.
static int64_t scannedBytes(StringRef Format, unsigned Pointer) {
  // Conversions may name their pointers, in any order.
  if (Format.contains('$'))
    return 0;
  for (;;) {
    Format = Format.split('%').second;
    if (Format.consume_front("%"))
      continue;
    bool IsSkipped = Format.consume_front("*");
    uint32_t Width = 0;
    if (Format.consumeInteger(10, Width))
      Width = 0;
    StringRef Modifier = Format.take_front(Format.find_first_not_of("hlLjzt"));
    Format = Format.drop_front(Modifier.size());
    if (Format.empty() || !StringRef("diouxXneEfFgGcs[").contains(Format[0]))
      return 0;
    if (!IsSkipped && !Pointer--)
      return convertedBytes(Format[0], Modifier, Width);
    // The first letter of a set may be a bracket.
    if (Format.consume_front("[^") || Format.consume_front("["))
      Format = Format.substr(1).split(']').second;
  }
}

static std::optional<Access> matchScan(Use &Address, unsigned Fixed) {
  auto &Call = cast<CallBase>(*Address.getUser());
  StringRef Format;
  if (Address.getOperandNo() < Fixed ||
      !getConstantStringInfo(Call.getArgOperand(Fixed - 1), Format))
    return std::nullopt;
  int64_t Bytes = scannedBytes(Format, Address.getOperandNo() - Fixed);
  if (!Bytes)
    return std::nullopt;
  return Access{AccessKind::Gather, &Address, Bytes};
}

/// The first argument, of as many bytes as the next two give as a product.
static std::optional<Access> matchItems(Use &Address, Indices &Numbers) {
  auto &Call = cast<CallBase>(*Address.getUser());
  Value *Fixed = Call.getArgOperand(1), *Other = Call.getArgOperand(2);
  if (!isa<ConstantInt>(Fixed))
    std::swap(Fixed, Other);
  constexpr unsigned MaxFactorBits = 30;
  auto *Factor = dyn_cast<ConstantInt>(Fixed);
  if (!Factor || Factor->isZero() || !Factor->getValue().isIntN(MaxFactorBits))
    return std::nullopt;
  uint64_t Scale = Factor->getZExtValue();
  Access A{AccessKind::Gather, &Address};
  A.TakesCopy = true;
  A.Size = std::min<uint64_t>(
      SaturatingMultiply(
          Scale, Numbers.range(Other, &Call).getUnsignedMax().getZExtValue()),
      Unbounded);
  if (isa<ConstantInt>(Other))
    return A;
  A.Length = Other;
  Congruence Counts = Numbers.size(Other);
  A.Lengths =
      Congruence::get(Scale * (Counts.Remainder ? 1 : Counts.Modulus), 0);
  return A;
}

Function *comparatorOf(const CallBase &Call) {
  return matchLibraryCall(Call)->Effects->Kind == CallKind::Sorts
             ? dyn_cast<Function>(Call.getArgOperand(3))
             : nullptr;
}

/// Whether F only reads the two elements that it is given, and forgets them.
static bool onlyCompares(const Function *F) {
  return F && !F->isDeclaration() && !mayBeReplaced(*F) && F->doesNotThrow() &&
         F->arg_size() == 2 && all_of(F->args(), [](const Argument &A) {
           return A.hasNoCaptureAttr() && A.onlyReadsMemory();
         });
}

std::optional<Access> matchLoan(Use &Address, Indices &Numbers) {
  if (std::optional<int64_t> Bytes = bytesOfResult(Address))
    return Access{AccessKind::Gather, &Address, *Bytes};
  auto &Call = cast<CallBase>(*Address.getUser());
  std::optional<LibraryCall> Library = matchLibraryCall(Call);
  if (!Library || !Library->IsCertain || !Call.isArgOperand(&Address) ||
      Call.isMustTailCall())
    return std::nullopt;
  const CallEffects &Row = *Library->Effects;
  if (Row.Parameters.contains(char(CallRole::ScanFormat)))
    return matchScan(Address, Row.Parameters.size());
  if (Address.getOperandNo() || Row.Parameters.size() != 4 ||
      Row.roleOf(1) != CallRole::Count || Row.roleOf(2) != CallRole::Count)
    return std::nullopt;
  if (Row.Kind == CallKind::Sorts ? !onlyCompares(comparatorOf(Call)) ||
                                        !isa<ConstantInt>(Call.getArgOperand(2))
                                  : Row.roleOf(3) != CallRole::Stream)
    return std::nullopt;
  return matchItems(Address, Numbers);
}

bool reachesOtherwise(Function &Comparator, const Object &O) {
  return !Comparator.onlyAccessesArgMemory() &&
         any_of(instructions(Comparator), [&](Instruction &I) {
           auto *Call = dyn_cast<CallBase>(&I);
           return (Call && !Call->onlyAccessesArgMemory()) ||
                  any_of(I.operand_values(),
                         [&](Value *V) { return O.Pointers.contains(V); });
         });
}

} // namespace sluice::splitting
