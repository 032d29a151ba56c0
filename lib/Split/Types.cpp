// Unions and class names are recognised by the names that clang gives types.

#include "Types.h"
#include "sluice/Support/SourceNames.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace sluice::splitting {

Type *stripArrays(Type *Ty) {
  while (Ty->isArrayTy())
    Ty = Ty->getArrayElementType();
  return Ty;
}

bool anyNestedType(Type *Ty, function_ref<bool(Type *)> Matches) {
  SmallSetVector<Type *, 8> Seen;
  Seen.insert(Ty);
  for (unsigned I = 0; I < Seen.size(); ++I) {
    if (Matches(Seen[I]))
      return true;
    Seen.insert_range(Seen[I]->subtypes());
  }
  return false;
}

static StringRef irName(Type *Ty) {
  auto *Struct = dyn_cast<StructType>(Ty);
  return Struct && Struct->hasName() ? Struct->getName() : "";
}

bool isUnion(Type *Ty) { return irName(Ty).starts_with("union."); }

/// Clang spells tail padding as a last field of bytes in a packed struct, and
/// in one that is aligned more strictly than its fields need.
static bool mayEndInPadding(StructType *Struct, const DataLayout &DL) {
  ArrayRef<Type *> Fields = Struct->elements();
  if (Fields.size() < 2 || !stripArrays(Fields.back())->isIntegerTy(8))
    return false;
  int64_t Size = sizeOf(Struct, DL), Last = sizeOf(Fields.back(), DL);
  int64_t Start =
      DL.getStructLayout(Struct)->getElementOffset(Fields.size() - 1);
  return Struct->isPacked() ||
         (Start + Last == Size && Last < (Size & -Size) &&
          uint64_t(Last) >= DL.getABITypeAlign(Struct).value());
}

bool isTrailingField(StructType *Struct, unsigned Field, const DataLayout &DL) {
  if (irName(Struct).starts_with("struct.std::") &&
      irName(Struct).contains("::array"))
    return false;
  return Field + 1 + mayEndInPadding(Struct, DL) >= Struct->getNumElements();
}

Type *soleScalarType(Type *Ty) {
  Type *Scalar = nullptr;
  bool Mixed = anyNestedType(Ty, [&](Type *Nested) {
    if (Nested->isAggregateType() || Nested->isVectorTy())
      return false;
    return std::exchange(Scalar, Nested) != nullptr;
  });
  return Mixed ? nullptr : Scalar;
}

std::string sourceName(Type *Ty) {
  if (isFlangName(irName(Ty)))
    return "type " + unmangled(irName(Ty).split('.').first);
  auto [Keyword, Name] = irName(Ty).split('.');
  if (Name.empty() || isDigit(Name.front()))
    return Keyword.empty() ? "struct" : Keyword.str();
  return (Keyword + " " + Name.split('.').first).str();
}

} // namespace sluice::splitting
