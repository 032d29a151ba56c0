// Names and outlines of objects.

#include "Analysis/Object.h"
#include "Analysis/Phase.h"
#include "Types.h"
#include "sluice/Support/SourceNames.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/PatternMatch.h"
#include <numeric>

using namespace llvm;
using namespace PatternMatch;

namespace sluice::splitting {

const Root *Object::rootAt(const Value *V) const {
  if (!isa<AllocaInst, GlobalVariable, CallBase>(V))
    return nullptr;
  const Root *Found =
      find_if(Roots, [&](const Root &R) { return R.Base == V; });
  return Found == Roots.end() ? nullptr : Found;
}

bool Object::isAllOnHeap() const {
  return all_of(Roots, [](const Root &R) { return R.isOnHeap(); });
}

bool Object::isAllOnStack() const {
  return all_of(Roots, [](const Root &R) { return R.Kind == RootKind::Stack; });
}

bool Object::isCandidate() const {
  // Globals named like this describe offloaded regions.
  if (any_of(Roots, [](const Root &R) {
        return isSplitResult(*R.Base) ||
               (R.Kind == RootKind::Global &&
                R.Base->getName().starts_with("sluice."));
      }))
    return false;
  if (!isAllOnHeap())
    return Form.Element &&
           (Escape || Pin || !Accesses.empty() || Pointers.size() > 1);
  return Form.ElementSize &&
         (Form.isArray() ||
          (Form.Element && Form.Element == Roots[0].Declared));
}

static std::string variableName(Value &Base) {
  if (auto *Global = dyn_cast<GlobalVariable>(&Base))
    return unmangled(Global->getName());
  SmallVector<DbgVariableRecord *> Records;
  findDbgUsers(&Base, Records);
  // Inlining leaves the library's names for it too.
  for (DbgVariableRecord *Record : reverse(Records))
    if (DILocalVariable *Variable = Record->getVariable();
        !Variable->isArtificial() && !Variable->getName().starts_with("__"))
      return Variable->getName().str();
  return isa<AllocaInst>(Base) ? declaredName(Base) : "";
}

/// Whether the type-based alias information Struct has the members of Ty.
static bool hasMembersOf(const MDNode &Struct, StructType &Ty,
                         const DataLayout &DL) {
  if (Struct.getNumOperands() != 1 + 2 * Ty.getNumElements())
    return false;
  return all_of(seq(Ty.getNumElements()), [&](unsigned Member) {
    auto *At =
        mdconst::dyn_extract<ConstantInt>(Struct.getOperand(2 + 2 * Member));
    return At &&
           At->equalsInt(DL.getStructLayout(&Ty)->getElementOffset(Member));
  });
}

/// A link merges the structs that have like members, under one of their names.
/// The accesses still tell which one this is.
static std::string elementName(const Object &O) {
  std::string Merged = sourceName(O.Form.Element), Own = Merged;
  auto [Keyword, Name] = StringRef(Merged).split(' ');
  auto *Ty = dyn_cast<StructType>(O.Form.Element);
  for (Value *V : make_first_range(O.Pointers))
    for (User *U : V->users()) {
      MDNode *Tag =
          Ty && getLoadStorePointerOperand(U) == V
              ? cast<Instruction>(U)->getMetadata(LLVMContext::MD_tbaa)
              : nullptr;
      auto *Struct = Tag ? dyn_cast<MDNode>(Tag->getOperand(0)) : nullptr;
      auto *Title =
          Struct ? dyn_cast<MDString>(Struct->getOperand(0)) : nullptr;
      if (!Title || Tag->getOperand(1) == Struct ||
          !hasMembersOf(*Struct, *Ty, cast<Instruction>(U)->getDataLayout()))
        continue;
      std::string Plain = unmangled(Title->getString());
      StringRef Given = Plain;
      Given.consume_front("typeinfo name for ");
      Given = Given.split('<').first;
      if (Given.empty() || Given == Name ||
          Given.ends_with(("::" + Name).str()))
        return Merged;
      Own = (Keyword + " " + Given).str();
    }
  return Own;
}

std::string Object::describe() const {
  std::string Name = variableName(*Roots.front().Base);
  bool IsOnHeap = Roots.front().isOnHeap();
  if (!Name.empty() && !IsOnHeap)
    return "'" + Name + "'";
  bool IsArray = Form.ElementSize && Form.isArray();
  std::string Kind = Form.Element ? elementName(*this)
                     : IsArray
                         ? std::to_string(Form.ElementSize) + "-byte records"
                     : IsOnHeap ? "block"
                                : "variable";
  return (Name.empty() ? "" : "'" + Name + "', ") +
         (IsOnHeap ? "a heap " : "a local ") +
         (IsArray ? "array of " + Kind : Kind) + (Name.empty() ? "" : ",");
}

static Congruence likelySize(const Root &R, Indices &Numbers) {
  if (R.SizeInBytes)
    return {0, R.SizeInBytes};
  // A wrapper's arguments may mean anything.
  if (R.Kind == RootKind::Wrapper)
    return {};
  auto &Call = cast<CallBase>(*R.Base);
  if (R.SizeArguments.size() == 1)
    return Numbers.likelySize(Call.getArgOperand(R.SizeArguments[0]));
  for (unsigned One : {0, 1})
    if (match(Call.getArgOperand(One), m_One()))
      return Numbers.likelySize(Call.getArgOperand(!One));
  int64_t Factor = 1;
  for (unsigned Argument : R.SizeArguments)
    if (Congruence C = Numbers.likelySize(Call.getArgOperand(Argument));
        !C.Modulus && C.Remainder < (1 << 20))
      Factor *= C.Remainder;
  return Congruence::get(Factor, 0);
}

namespace {
/// The largest struct that a GEP steps over.
struct IndexedStruct {
  Type *Ty = nullptr;
  int64_t Size = 0;
  /// Where one of these GEPs starts, modulo Size.
  int64_t Phase = 0;
  /// LLVM may move a member's offset in front of such a GEP. This one is still
  /// followed by one, so it probably starts at an element.
  bool SelectsMember = false;
  /// Where the elements really start, if that is certain.
  std::optional<int64_t> ProvenPhase;
};
} // namespace

static bool selectsMember(GEPOperator &Element) {
  return Element.getNumIndices() > 1 || any_of(Element.users(), [](User *U) {
           auto *Member = dyn_cast<GEPOperator>(U);
           return Member && Member->hasAllConstantIndices();
         });
}

static IndexedStruct indexedStruct(const Object &O, const DataLayout &DL) {
  IndexedStruct Largest;
  // Its GEPs all have one type, and start at a fixed place in an element.
  bool IsAlone = false;
  for (auto &[V, At] : O.Pointers) {
    auto *GEP = dyn_cast<GEPOperator>(V);
    Type *Ty = GEP ? stripArrays(GEP->getSourceElementType()) : nullptr;
    if (!Ty || !Ty->isStructTy() || Ty->isScalableTy() || !sizeOf(Ty, DL))
      continue;
    const Offset &Start = O.offsetOf(GEP->getPointerOperand());
    int64_t Size = sizeOf(Ty, DL), Phase = mod(Start.Constant, Size);
    if (Size > Largest.Size) {
      Largest = {Ty, Size, Phase};
      IsAlone = true;
    }
    if (Size != Largest.Size)
      continue;
    IsAlone &= Ty == Largest.Ty && Start.step() % Size == 0;
    if (!Largest.SelectsMember && selectsMember(*GEP)) {
      Largest.Phase = Phase;
      Largest.SelectsMember = true;
    }
  }
  if (IsAlone)
    Largest.ProvenPhase = provenPhase(O, *cast<StructType>(Largest.Ty), DL);
  return Largest;
}

/// Whether GEPs step over structs that Whole has in it, and over no others.
static bool indexesOnlyPartsOf(const Object &O, Type *Whole) {
  SmallPtrSet<Type *, 4> Indexed;
  for (const auto &[V, At] : O.Pointers)
    if (auto *GEP = dyn_cast<GEPOperator>(V))
      if (Type *Ty = stripArrays(GEP->getSourceElementType()); Ty->isStructTy())
        Indexed.insert(Ty);
  return !Indexed.empty() && anyNestedType(Whole, [&](Type *Section) {
    return Indexed.erase(Section) && Indexed.empty();
  });
}

/// The longest step that a pointer takes. The end of 1024 * n elements seems to
/// take longer ones, so a cursor that is used is the better witness.
static int64_t likelyStride(const Object &O) {
  int64_t OfAny = 0, OfCursors = 0;
  for (const auto &[V, At] : O.Pointers) {
    if (At.isConstant())
      continue;
    OfAny = std::max(OfAny, At.Terms[0].Stride);
    if (isa<PHINode>(V) && any_of(V->users(), IsaPred<GEPOperator>))
      OfCursors = std::max(OfCursors, At.Terms[0].Stride);
  }
  return OfCursors > LargestScalar && OfAny % OfCursors == 0 ? OfCursors
                                                             : OfAny;
}

static Outline heapOutline(const Object &O, const Root &R, const DataLayout &DL,
                           Indices &Numbers) {
  Outline Form;
  IndexedStruct Indexed = indexedStruct(O, DL);
  if (R.Declared && indexesOnlyPartsOf(O, R.Declared)) {
    Form.Element = R.Declared;
    Form.SizeInBytes = Form.ElementSize = sizeOf(R.Declared, DL);
    return Form;
  }
  Form.SizeInBytes = R.SizeInBytes;
  Congruence Size = likelySize(R, Numbers);
  Form.ElementSize = Indexed.Size;
  if (!Indexed.Ty) {
    Form.ElementSize = likelyStride(O);
    if (Size.Modulus > 1)
      Form.ElementSize = std::gcd(Form.ElementSize, Size.Modulus);
  }
  if (!Form.ElementSize)
    return Form;
  // Failing a better witness, the last element ends with the block.
  bool GoesBySize =
      !Indexed.SelectsMember && Size.Modulus % Form.ElementSize == 0;
  int64_t Phase = Indexed.ProvenPhase.value_or(
      GoesBySize ? mod(Size.Remainder, Form.ElementSize) : Indexed.Phase);
  Form.LeadInBytes = mod(-Phase, Form.ElementSize);
  Form.IsGuessed = true;
  Form.Element = Indexed.Ty;
  // The block will be rounded up to whole elements.
  if (Form.SizeInBytes)
    Form.SizeInBytes +=
        mod(-Form.SizeInBytes - Form.LeadInBytes, Form.ElementSize);
  return Form;
}

static Outline declaredOutline(const Object &O, const Root &R,
                               const DataLayout &DL) {
  Type *Element = stripArrays(R.Declared);
  Outline Form{Element->isStructTy() ? Element : nullptr, sizeOf(Element, DL),
               R.SizeInBytes};
  // Clang gives a global the type of its initialiser, which has no name when it
  // differs from the declared one.
  Form.IsDeclared =
      R.Kind == RootKind::Stack || !anyNestedType(Element, [](Type *Ty) {
        return Ty->isStructTy() && cast<StructType>(Ty)->isLiteral();
      });
  if (Form.IsDeclared)
    return Form;
  IndexedStruct Indexed = indexedStruct(O, DL);
  if (Indexed.Ty && R.SizeInBytes % Indexed.Size == 0 && !Indexed.Phase) {
    Form.Element = Indexed.Ty;
    Form.ElementSize = Indexed.Size;
    Form.IsGuessed = true;
  }
  return Form;
}

Outline guessOutline(const Object &O, const DataLayout &DL, Indices &Numbers) {
  std::optional<Outline> Common;
  for (const Root &R : O.Roots) {
    Outline Form = R.isOnHeap() ? heapOutline(O, R, DL, Numbers)
                                : declaredOutline(O, R, DL);
    if (!Common) {
      Common = Form;
      continue;
    }
    if (Form.ElementSize != Common->ElementSize ||
        Form.LeadInBytes != Common->LeadInBytes)
      return {};
    Common->IsDeclared &= Form.IsDeclared && Form.Element == Common->Element;
    Common->IsGuessed |= Form.IsGuessed;
    if (Form.SizeInBytes != Common->SizeInBytes)
      Common->SizeInBytes = 0;
  }
  return *Common;
}

} // namespace sluice::splitting
