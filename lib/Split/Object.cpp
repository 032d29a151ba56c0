// Names and outlines of objects.

#include "Object.h"
#include "Types.h"
#include "llvm/Demangle/Demangle.h"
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

bool Object::isCandidate() const {
  if (any_of(Roots, [](const Root &R) { return isSplitResult(*R.Base); }))
    return false;
  if (!isAllOnHeap())
    return Form.Element && (Escape || !Accesses.empty() || Pointers.size() > 1);
  return Form.isArray() && Form.ElementSize;
}

static std::string variableName(Value &Base) {
  if (auto *Global = dyn_cast<GlobalVariable>(&Base))
    return demangle(Global->getName());
  SmallVector<DbgVariableRecord *> Records;
  findDbgUsers(&Base, Records);
  if (!Records.empty())
    return Records.back()->getVariable()->getName().str();
  return isa<AllocaInst>(Base) ? Base.getName().split('.').first.str() : "";
}

std::string Object::describe() const {
  std::string Name = variableName(*Roots.front().Base);
  bool IsOnHeap = Roots.front().isOnHeap();
  if (!Name.empty() && !IsOnHeap)
    return "'" + Name + "'";
  std::string Kind = Form.Element
                         ? sourceName(Form.Element)
                         : std::to_string(Form.ElementSize) + "-byte records";
  return (Name.empty() ? "" : "'" + Name + "', ") +
         (IsOnHeap ? "a heap " : "a local ") +
         (Form.isArray() ? "array of " + Kind : Kind) +
         (Name.empty() ? "" : ",");
}

/// Looks through the overflow checks of new[] and of careful callers: the size
/// that they give on overflow cannot be allocated.
static Congruence sizeCongruence(Value *Size, Indices &Numbers) {
  Value *Inner;
  uint64_t N;
  if (match(Size, m_Select(m_Value(), m_AllOnes(), m_Value(Inner))) ||
      match(Size, m_Select(m_Value(), m_Value(Inner), m_AllOnes())) ||
      match(Size, m_UMax(m_Value(Inner), m_One())))
    return sizeCongruence(Inner, Numbers);
  if (match(Size, m_ExtractValue<0>(m_Intrinsic<Intrinsic::umul_with_overflow>(
                      m_Value(), m_ConstantInt(N)))) &&
      N < MaxBytes)
    return Congruence::get(N, 0);
  if ((match(Size, m_ExtractValue<0>(m_Intrinsic<Intrinsic::uadd_with_overflow>(
                       m_Value(Inner), m_ConstantInt(N)))) ||
       match(Size, m_Intrinsic<Intrinsic::uadd_sat>(m_Value(Inner),
                                                    m_ConstantInt(N))) ||
       match(Size, m_AddLike(m_Value(Inner), m_ConstantInt(N)))) &&
      N < MaxBytes) {
    Congruence Rest = sizeCongruence(Inner, Numbers);
    return Congruence::get(Rest.Modulus, Rest.Remainder + N);
  }
  return Numbers.congruence(Size);
}

static Congruence sizeCongruence(const Root &R, Indices &Numbers) {
  if (R.SizeInBytes)
    return {0, R.SizeInBytes};
  auto &Call = cast<CallBase>(*R.Base);
  if (R.SizeArguments.size() == 1)
    return sizeCongruence(Call.getArgOperand(R.SizeArguments[0]), Numbers);
  int64_t Factor = 1;
  for (unsigned Argument : R.SizeArguments)
    if (Congruence C = Numbers.congruence(Call.getArgOperand(Argument));
        !C.Modulus && C.Remainder < (1 << 20))
      Factor *= C.Remainder;
  return Congruence::get(Factor, 0);
}

/// The largest struct that a GEP steps over, and where one of them starts.
static std::pair<Type *, int64_t> indexedStruct(const Object &O,
                                                const DataLayout &DL) {
  Type *Largest = nullptr;
  int64_t Start = 0;
  for (auto &[V, At] : O.Pointers) {
    auto *GEP = dyn_cast<GEPOperator>(V);
    Type *Ty = GEP ? stripArrays(GEP->getSourceElementType()) : nullptr;
    if (!Ty || !Ty->isStructTy() || Ty->isScalableTy() || !sizeOf(Ty, DL))
      continue;
    if (!Largest || sizeOf(Ty, DL) > sizeOf(Largest, DL)) {
      Largest = Ty;
      Start = O.offsetOf(GEP->getPointerOperand()).Constant;
    }
  }
  return {Largest, Start};
}

static Outline heapOutline(const Object &O, const Root &R, const DataLayout &DL,
                           Indices &Numbers) {
  Outline Form;
  Form.SizeInBytes = R.SizeInBytes;
  Congruence Size = sizeCongruence(R, Numbers);
  auto [Element, Start] = indexedStruct(O, DL);
  if (Element) {
    Form.ElementSize = sizeOf(Element, DL);
  } else {
    for (const auto &[V, At] : O.Pointers)
      if (!At.isConstant())
        Form.ElementSize = std::max(Form.ElementSize, At.Terms[0].Stride);
    if (Size.Modulus > 1)
      Form.ElementSize = std::gcd(Form.ElementSize, Size.Modulus);
  }
  if (!Form.ElementSize)
    return Form;
  if (Size.Modulus % Form.ElementSize == 0)
    Form.LeadInBytes = mod(-Size.Remainder, Form.ElementSize);
  else if (R.Kind == RootKind::Wrapper && Element)
    Form.LeadInBytes = mod(-Start, Form.ElementSize);
  if (!Form.LeadInBytes || !mod(Start + Form.LeadInBytes, Form.ElementSize))
    Form.Element = Element;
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
  auto [Indexed, Start] = indexedStruct(O, DL);
  if (Indexed && R.SizeInBytes % sizeOf(Indexed, DL) == 0 &&
      Start % sizeOf(Indexed, DL) == 0)
    return {Indexed, sizeOf(Indexed, DL), R.SizeInBytes};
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
    if (Form.SizeInBytes != Common->SizeInBytes)
      Common->SizeInBytes = 0;
  }
  return *Common;
}

} // namespace sluice::splitting
