// The layout of an array's descriptor, which is CFI_cdesc_t.

#ifndef SLUICE_EXTRACT_FORTRAN_DESCRIPTORS_H
#define SLUICE_EXTRACT_FORTRAN_DESCRIPTORS_H

#include "llvm/IR/IRBuilder.h"

namespace sluice::fortran {

enum Member { Base, ElementSize, Version, Rank, TypeCode, Kind, Extra, Dims };
/// A stride is in bytes.
enum DimMember { LowerBound, Extent, Stride };

llvm::StructType *descriptorType(llvm::LLVMContext &C, unsigned NumDims);
/// None unless Ty is the type of a descriptor without an addendum.
std::optional<unsigned> rankOf(llvm::Type *Ty);
/// The type of the variable or component that Address is; or null.
llvm::Type *pointeeOf(llvm::Value *Address);

/// Path is a Member, or Dims, a dimension and a DimMember.
llvm::Value *load(llvm::IRBuilderBase &B, llvm::Value *Descriptor,
                  llvm::ArrayRef<unsigned> Path);
void store(llvm::IRBuilderBase &B, llvm::Value *Descriptor,
           llvm::ArrayRef<unsigned> Path, llvm::Value *New);

/// The value that flang has put into a descriptor of its own making, directly
/// or through one copy; or null. A call may have changed it since.
llvm::Value *contentsOf(llvm::Value *Descriptor);

/// What a descriptor of numbers or logicals is likely to say.
struct Shape {
  llvm::Type *Element;
  /// As ISO_Fortran_binding.h has it.
  unsigned Code;
  unsigned NumDims;
};
/// From the code that fills it, if that is flang's own.
std::optional<Shape> shapeOf(llvm::Value &Descriptor);
/// Notes on a call of the library how the array of its first argument is
/// declared. Arrays has the type that goes with each name.
void noteDeclaredShape(llvm::CallBase &Call,
                       const llvm::StringMap<const llvm::DIType *> &Arrays);
std::optional<Shape> declaredShapeOf(const llvm::CallBase &Call);

} // namespace sluice::fortran

#endif
