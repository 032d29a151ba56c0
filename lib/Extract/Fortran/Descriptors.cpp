// Flang copies the descriptor of an allocatable or a pointer at each use. In
// the copy of a nest, only the members that are needed are read.
//
// `a(i)` then has the lower bound in its address, and the whole array `a` has
// not. Two such nests would seem to use different arrays, and get no fused
// code. So a first variant takes the bounds for those that the file gives to an
// array of that name.

#include "Descriptors.h"
#include "Flang.h"
#include "sluice/Support/SourceNames.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::fortran;

/// On the copy of a descriptor: the likely lower bound of each dimension.
static constexpr StringLiteral BoundsMetadata = "sluice.bounds";
/// On a call: the code and the size of an element, and the rank.
static constexpr StringLiteral ShapeMetadata = "sluice.shape";

StructType *sluice::fortran::descriptorType(LLVMContext &C, unsigned NumDims) {
  Type *Word = Type::getInt64Ty(C), *Byte = Type::getInt8Ty(C);
  return StructType::get(PointerType::getUnqual(C), Word, Type::getInt32Ty(C),
                         Byte, Byte, Byte, Byte,
                         ArrayType::get(ArrayType::get(Word, 3), NumDims));
}

std::optional<unsigned> sluice::fortran::rankOf(Type *Ty) {
  auto *Struct = dyn_cast_or_null<StructType>(Ty);
  if (!Struct || Struct->getNumElements() < Dims)
    return std::nullopt;
  auto *Last = dyn_cast<ArrayType>(Struct->elements().back());
  unsigned NumDims = Last ? Last->getNumElements() : 0;
  // That of a scalar has no array at all.
  if (Struct->elements() !=
      descriptorType(Ty->getContext(), NumDims)->elements().drop_back(!Last))
    return std::nullopt;
  return NumDims;
}

static std::pair<Value *, Type *> memberOf(IRBuilderBase &B, Value *Descriptor,
                                           ArrayRef<unsigned> Path) {
  constexpr unsigned MaxRank = 15;
  Type *Ty = descriptorType(B.getContext(), MaxRank);
  SmallVector<Value *> Indices = {B.getInt32(0)};
  for (unsigned Index : Path)
    Indices.push_back(B.getInt32(Index));
  return {B.CreateGEP(Ty, Descriptor, Indices),
          ExtractValueInst::getIndexedType(Ty, Path)};
}

Value *sluice::fortran::load(IRBuilderBase &B, Value *Descriptor,
                             ArrayRef<unsigned> Path) {
  auto [Address, Ty] = memberOf(B, Descriptor, Path);
  return B.CreateLoad(Ty, Address);
}

void sluice::fortran::store(IRBuilderBase &B, Value *Descriptor,
                            ArrayRef<unsigned> Path, Value *New) {
  B.CreateStore(New, memberOf(B, Descriptor, Path).first);
}

Type *sluice::fortran::pointeeOf(Value *Address) {
  if (auto *Slot = dyn_cast<AllocaInst>(Address))
    return Slot->getAllocatedType();
  if (auto *Global = dyn_cast<GlobalVariable>(Address))
    return Global->getValueType();
  auto *Step = dyn_cast<GEPOperator>(Address);
  return Step ? Step->getResultElementType() : nullptr;
}

/// The only value that is stored in a local, or the address that it is copied
/// from.
static Value *sourceOf(Value *Slot) {
  if (!isa_and_nonnull<AllocaInst>(Slot))
    return nullptr;
  SmallVector<Value *, 1> Sources;
  for (User *U : Slot->users())
    if (auto *Copy = dyn_cast<MemCpyInst>(U);
        Copy && Copy->getRawDest() == Slot)
      Sources.push_back(Copy->getRawSource());
    else if (isa<StoreInst>(U) && U->getOperand(1) == Slot)
      Sources.push_back(U->getOperand(0));
  return Sources.size() == 1 ? Sources[0] : nullptr;
}

Value *sluice::fortran::contentsOf(Value *Descriptor) {
  Value *Source = sourceOf(Descriptor);
  if (Value *Earlier = sourceOf(Source))
    Source = Earlier;
  return Source && rankOf(Source->getType()) ? Source : nullptr;
}

/// The codes of types.
enum : unsigned {
  FirstExactInteger = 7,
  LastInteger = 15,
  Float = 27,
  Double,
  FloatPair = 34,
  DoublePair,
  Bool = 39
};

static std::optional<Shape> shapeFor(LLVMContext &C, unsigned Code,
                                     unsigned Size, unsigned NumDims) {
  Type *Element = Code == Float || Code == FloatPair ? Type::getFloatTy(C)
                                                     : Type::getDoubleTy(C);
  if (Code == FloatPair || Code == DoublePair)
    Element = StructType::get(Element, Element);
  else if ((Code <= LastInteger || Code == Bool) && Size)
    Element = Type::getIntNTy(C, 8 * Size);
  else if (Code != Float && Code != Double)
    return std::nullopt;
  return Shape{Element, Code, NumDims};
}

std::optional<Shape> sluice::fortran::shapeOf(Value &Descriptor) {
  Value *Contents = contentsOf(&Descriptor);
  auto ConstantAt = [&](unsigned Index) {
    return dyn_cast_or_null<ConstantInt>(FindInsertedValue(Contents, Index));
  };
  if (!Contents || !ConstantAt(TypeCode) || !ConstantAt(ElementSize))
    return std::nullopt;
  return shapeFor(Descriptor.getContext(), ConstantAt(TypeCode)->getZExtValue(),
                  ConstantAt(ElementSize)->getZExtValue(),
                  *rankOf(Contents->getType()));
}

void sluice::fortran::noteDeclaredShape(
    CallBase &Call, const StringMap<const DIType *> &Arrays) {
  Value *Descriptor = Call.getArgOperand(0);
  for (unsigned Copies = 0;
       Copies < 2 && !Descriptor->hasName() && sourceOf(Descriptor); ++Copies)
    Descriptor = sourceOf(Descriptor);
  auto *Array = dyn_cast_or_null<DICompositeType>(
      Arrays.lookup(declaredName(*Descriptor)));
  auto *Element =
      Array ? dyn_cast_or_null<DIBasicType>(Array->getBaseType()) : nullptr;
  if (!Element)
    return;
  unsigned Size = Element->getSizeInBits() / 8, Code = 0;
  if (Element->getEncoding() == dwarf::DW_ATE_float && (Size == 4 || Size == 8))
    Code = Size == 4 ? Float : Double;
  else if (Element->getEncoding() == dwarf::DW_ATE_complex_float &&
           (Size == 8 || Size == 16))
    Code = Size == 8 ? FloatPair : DoublePair;
  else if (Element->getEncoding() == dwarf::DW_ATE_signed)
    Code = FirstExactInteger + Log2_32(Size);
  SmallVector<Metadata *, 3> Numbers;
  for (unsigned Number : {Code, Size, Array->getElements().size()})
    Numbers.push_back(ValueAsMetadata::get(
        ConstantInt::get(Type::getInt32Ty(Call.getContext()), Number)));
  if (Code)
    Call.setMetadata(ShapeMetadata, MDNode::get(Call.getContext(), Numbers));
}

std::optional<Shape> sluice::fortran::declaredShapeOf(const CallBase &Call) {
  MDNode *Numbers = Call.getMetadata(ShapeMetadata);
  auto At = [&](unsigned Index) {
    return mdconst::extract<ConstantInt>(Numbers->getOperand(Index))
        ->getZExtValue();
  };
  return Numbers ? shapeFor(Call.getContext(), At(0), At(1), At(2))
                 : std::nullopt;
}

/// By the name of an array, and then by dimension.
using LowerBounds =
    MapVector<std::string, SmallVector<Metadata *, 3>, StringMap<unsigned>>;

static void noteBound(LowerBounds &Known, Value *Descriptor, unsigned Dim,
                      Value *Bound) {
  // That of an empty dimension is 1.
  if (auto *Choice = dyn_cast_or_null<SelectInst>(Bound))
    Bound = Choice->getFalseValue();
  std::string Name = declaredName(*Descriptor);
  if (Name.empty() || !isa_and_nonnull<ConstantInt>(Bound))
    return;
  SmallVector<Metadata *, 3> &Bounds = Known[Name];
  Bounds.resize(std::max<size_t>(Bounds.size(), Dim + 1));
  Bounds[Dim] = ValueAsMetadata::get(Bound);
}

void sluice::fortran::noteLowerBounds(Module &M) {
  LowerBounds Known;
  SmallVector<MemCpyInst *> Copies;
  for (Function &F : M)
    for (Instruction &I : instructions(F)) {
      if (is_contained({"AllocatableSetBounds", "PointerSetBounds"},
                       libraryCallee(I)))
        if (auto *Dim = dyn_cast<ConstantInt>(I.getOperand(1)))
          noteBound(Known, I.getOperand(0), Dim->getZExtValue(),
                    I.getOperand(2));
      auto *Copy = dyn_cast<MemCpyInst>(&I);
      Value *Contents = Copy ? contentsOf(Copy->getRawSource()) : nullptr;
      if (Copy)
        Copies.push_back(Copy);
      if (!Contents || isa_and_nonnull<ConstantPointerNull>(
                           FindInsertedValue(Contents, Base)))
        continue;
      for (unsigned Dim = 0; Dim < *rankOf(Contents->getType()); ++Dim)
        noteBound(Known, Copy->getRawDest(), Dim,
                  FindInsertedValue(Contents, {Dims, Dim, LowerBound}));
    }
  for (MemCpyInst *Copy : Copies) {
    std::string Name = declaredName(*Copy->getRawSource());
    const auto *Found = Known.find(Name);
    // It may have been assigned or moved from another of its rank.
    if (Found == Known.end() && !Name.empty())
      Found = find_if(Known, [&](const auto &Other) {
        return Other.second.size() == rankOf(pointeeOf(Copy->getRawDest()));
      });
    if (Found != Known.end())
      Copy->setMetadata(BoundsMetadata,
                        MDNode::get(M.getContext(), Found->second));
  }
}

static SmallVector<SmallVector<unsigned, 3>> membersOf(unsigned NumDims) {
  SmallVector<SmallVector<unsigned, 3>> Paths;
  for (unsigned Index = Base; Index < Dims; ++Index)
    Paths.push_back({Index});
  for (unsigned Dim = 0; Dim < NumDims; ++Dim)
    for (unsigned Index : {LowerBound, Extent, Stride})
      Paths.push_back({Dims, Dim, Index});
  return Paths;
}

static void splitStore(StoreInst &Store) {
  Value *Whole = Store.getValueOperand();
  std::optional<unsigned> NumDims = rankOf(Whole->getType());
  if (!NumDims)
    return;
  IRBuilder<> B(&Store);
  for (ArrayRef<unsigned> Path : membersOf(*NumDims)) {
    Value *Known = FindInsertedValue(Whole, Path);
    store(B, Store.getPointerOperand(), Path,
          Known ? Known : B.CreateExtractValue(Whole, Path));
  }
  Store.eraseFromParent();
}

void sluice::fortran::splitDescriptorCopies(PreparedNest &Nest,
                                            Variant &Which) {
  std::optional<bool> GuessesBounds;
  for (Instruction &I : make_early_inc_range(instructions(*Nest.Body))) {
    if (auto *Store = dyn_cast<StoreInst>(&I)) {
      splitStore(*Store);
      continue;
    }
    auto *Copy = dyn_cast<MemCpyInst>(&I);
    Type *Ty = Copy ? pointeeOf(Nest.hostValue(Copy->getRawDest())) : nullptr;
    std::optional<unsigned> NumDims = rankOf(Ty);
    if (!NumDims || Copy->getLengthInBytes() !=
                        I.getDataLayout().getTypeAllocSize(Ty).getFixedValue())
      continue;
    MDNode *Bounds = I.getMetadata(BoundsMetadata);
    if (Bounds && !GuessesBounds)
      GuessesBounds = Which.choose(2) == 0;
    IRBuilder<> B(Copy);
    for (ArrayRef<unsigned> Path : membersOf(*NumDims)) {
      Value *Old = load(B, Copy->getRawSource(), Path);
      if (Bounds && *GuessesBounds && Path[0] == Dims &&
          Path[2] == LowerBound && Path[1] < Bounds->getNumOperands())
        if (Value *Likely =
                mdconst::extract_or_null<Constant>(Bounds->getOperand(Path[1])))
          assume(Nest, B, B.CreateICmpEQ(std::exchange(Old, Likely), Likely));
      store(B, Copy->getRawDest(), Path, Old);
    }
    Copy->eraseFromParent();
  }
}
