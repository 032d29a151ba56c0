// Follows an address back to a variable, through members, pointers, accessors
// and their parameters. Subscripts and `->` leave no trace: `p->cells[i].rho`
// is `p.cells.rho`.

#include "Names.h"
#include "sluice/Extract/Scratch.h"
#include "sluice/Support/FortranWords.h"
#include "sluice/Support/Journal.h"
#include "sluice/Support/SourceNames.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"

using namespace llvm;
using namespace sluice;

/// A string for each argument of a call, or one for any other instruction.
static constexpr StringLiteral NameMetadata = "sluice.name";
static constexpr unsigned MaxSteps = 128;

/// None if it is not known. That of `this` is empty.
using Name = std::optional<std::string>;

static Name tagOf(const Instruction &I, unsigned Index = 0) {
  const MDNode *Tags = I.getMetadata(NameMetadata);
  if (Tags && Index < Tags->getNumOperands())
    if (auto *Text = dyn_cast_or_null<MDString>(Tags->getOperand(Index)))
      return Text->getString().str();
  return std::nullopt;
}

/// As the members of std::vector are.
static bool isReserved(StringRef Word) {
  return Word.consume_front("_") && !Word.empty() &&
         (Word[0] == '_' || isUpper(Word[0]));
}

static Name withMember(Name Object, StringRef Member) {
  if (!Object || Member.empty() || isReserved(Member))
    return Object;
  return *Object + (Object->empty() ? "" : ".") + Member.str();
}

/// Clang folds the way to a member of a global, so only its offset is left. A
/// first member is meant only if it leads to the type that the user has Seen.
static Name nameInGlobal(Constant &Address, Type *Seen) {
  auto *Global = dyn_cast<GlobalVariable>(getUnderlyingObject(&Address));
  if (!Global || Global->hasPrivateLinkage())
    return std::nullopt;
  const DataLayout &DL = Global->getDataLayout();
  APInt Offset(64, 0);
  Address.stripAndAccumulateConstantOffsets(DL, Offset, true);
  Name Path = declaredName(*Global);
  Type *Ty = Global->getValueType();
  while (Ty->isSized() && (Seen ? Ty != Seen : !Offset.isZero())) {
    auto *Struct = dyn_cast<StructType>(Ty);
    std::optional<APInt> Index = DL.getGEPIndexForOffset(Ty, Offset);
    if (!Index)
      break;
    if (Struct)
      Path = withMember(Path, journal::memberName(*Global->getParent(), *Struct,
                                                  Index->getZExtValue()));
  }
  return Path;
}

static Name nameOfVariable(const AllocaInst &Slot) {
  // Clang's own temporaries have names such as "ref.tmp".
  StringRef Suffix = Slot.getName().split('.').second;
  std::string Own = declaredName(Slot);
  if (Own.empty() || isReserved(Own) ||
      (!Suffix.empty() && !Suffix.starts_with("addr")))
    return std::nullopt;
  return Own == "this" ? "" : Own;
}

namespace {
/// How the code that a value is in was entered.
struct Frame {
  /// Null for the function with the pragma.
  CallBase *Call = nullptr;
  /// Null if the call carries the names of its arguments.
  const Frame *Caller = nullptr;
};

class Namer {
public:
  explicit Namer(const MarkedCode *Code) : Code(Code) {}

  /// Returns whether I has got any.
  bool tag(Instruction &I, const Frame &In);
  Name start(Value *V, const Frame &In, Type *Seen = nullptr) {
    StepsLeft = MaxSteps;
    return nameOf(V, In, Seen);
  }

private:
  Name nameOf(Value *V, const Frame &In, Type *Seen);
  Name ofSlot(AllocaInst &Slot, const Frame &In, Type *Seen);
  Name ofStep(GEPOperator &Step, const Frame &In);
  Name ofResult(CallBase &Call, const Frame &In, Type *Seen);

  const MarkedCode *Code;
  /// For a variable that only hands a pointer on: that pointer, or null if
  /// there are several.
  DenseMap<AllocaInst *, std::optional<Value *>> HandedOn;
  unsigned StepsLeft = 0;
};
} // namespace

Name Namer::ofSlot(AllocaInst &Slot, const Frame &In, Type *Seen) {
  auto [Known, IsNew] = HandedOn.try_emplace(&Slot);
  if (IsNew && Slot.getAllocatedType()->isPointerTy())
    for (User *U : Slot.users())
      if (auto *Store = dyn_cast<StoreInst>(U);
          Store && Store->getPointerOperand() == &Slot &&
          (In.Call || (Code && Code->Blocks.contains(Store->getParent()))))
        Known->second = Known->second ? nullptr : Store->getValueOperand();
  if (std::optional<Value *> Pointer = Known->second)
    return *Pointer ? nameOf(*Pointer, In, Seen) : std::nullopt;
  // Flang copies the descriptor of an array for each use.
  if (!Slot.hasName())
    for (User *U : Slot.users())
      if (auto *Copy = dyn_cast<MemCpyInst>(U);
          Copy && Copy->getDest() == &Slot)
        return nameOf(Copy->getRawSource(), In, nullptr);
  return In.Call ? std::nullopt : nameOfVariable(Slot);
}

Name Namer::ofStep(GEPOperator &Step, const Frame &In) {
  Type *Ty = Step.getSourceElementType();
  auto *Struct = dyn_cast<StructType>(Ty);
  auto *Member = dyn_cast<GetElementPtrInst>(&Step);
  auto *Index = Struct && Member && Step.getNumIndices() == 2
                    ? dyn_cast<ConstantInt>(Step.getOperand(2))
                    : nullptr;
  if (!Index)
    return nameOf(Step.getPointerOperand(), In, Ty);
  const Module &M = *Member->getModule();
  if (!Member->hasName()) {
    // It may be what a lambda has captured.
    const DISubprogram *Body = Member->getFunction()->getSubprogram();
    StringRef Captured =
        journal::memberName(M, journal::lambdaAt(Body ? Body->getLine() : 0),
                            Struct->getNumElements(), Index->getZExtValue());
    if (!Captured.empty())
      return Captured == "this" ? "" : Captured.str();
    if (Struct->hasName() && Struct->getName().starts_with("class.anon"))
      return std::nullopt;
  }
  StringRef Listed = journal::memberName(M, *Struct, Index->getZExtValue());
  return withMember(nameOf(Step.getPointerOperand(), In, Ty),
                    !Listed.empty() && Member->getName().starts_with(Listed)
                        ? Listed.str()
                        : declaredName(*Member));
}

Name Namer::ofResult(CallBase &Call, const Frame &In, Type *Seen) {
  if (asksForScratch(Call) ||
      (calleeName(Call) == "malloc" && isInFortran(Call.getDebugLoc())))
    return "temporary";
  Function *Callee = Call.getCalledFunction();
  auto *Return = Callee && !Callee->isDeclaration()
                     ? dyn_cast<ReturnInst>(Callee->back().getTerminator())
                     : nullptr;
  return Return ? nameOf(Return->getReturnValue(), {&Call, &In}, Seen)
                : std::nullopt;
}

Name Namer::nameOf(Value *V, const Frame &In, Type *Seen) {
  if (!StepsLeft || !V->getType()->isPointerTy())
    return std::nullopt;
  --StepsLeft;
  if (auto *Fixed = dyn_cast<Constant>(V))
    return nameInGlobal(*Fixed, Seen);
  if (auto *Load = dyn_cast<LoadInst>(V))
    return nameOf(Load->getPointerOperand(), In,
                  isa<AllocaInst>(Load->getPointerOperand()) ? Seen
                                                             : V->getType());
  if (auto *Step = dyn_cast<GEPOperator>(V))
    return ofStep(*Step, In);
  if (auto *Slot = dyn_cast<AllocaInst>(V))
    return ofSlot(*Slot, In, Seen);
  if (auto *Call = dyn_cast<CallBase>(V))
    return ofResult(*Call, In, Seen);
  auto *Parameter = dyn_cast<Argument>(V);
  if (!Parameter)
    return std::nullopt;
  if (In.Caller)
    return nameOf(In.Call->getArgOperand(Parameter->getArgNo()), *In.Caller,
                  Seen);
  if (In.Call)
    return tagOf(*In.Call, Parameter->getArgNo());
  return V->hasName() ? Name(V->getName() == "this" ? "" : declaredName(*V))
                      : std::nullopt;
}

bool Namer::tag(Instruction &I, const Frame &In) {
  SmallVector<Metadata *, 4> Tags;
  auto Add = [&](const Name &Found) {
    Tags.push_back(Found ? MDString::get(I.getContext(), *Found) : nullptr);
  };
  if (auto *Call = dyn_cast<CallBase>(&I))
    for (Value *Passed : Call->args())
      Add(start(Passed, In));
  else if (Value *Address = getLoadStorePointerOperand(&I))
    Add(start(Address, In, getLoadStoreType(&I)));
  else if (isa<GetElementPtrInst>(I))
    Add(start(&I, In));
  if (all_of(Tags, [](Metadata *Tag) { return !Tag; }))
    return false;
  I.setMetadata(NameMetadata, MDNode::get(I.getContext(), Tags));
  return true;
}

NamedAccesses::NamedAccesses(const MarkedCode &Code) {
  Namer Names(&Code);
  for (BasicBlock *BB : Code.Blocks)
    for (Instruction &I : *BB)
      if (Names.tag(I, {}))
        Named.push_back(&I);
}

NamedAccesses::NamedAccesses(CallBase &Call) {
  Namer Names(nullptr);
  for (Instruction &I : instructions(Call.getCalledFunction()))
    if (Names.tag(I, {&Call}))
      Named.push_back(&I);
}

NamedAccesses::~NamedAccesses() {
  for (Instruction *I : Named)
    I->setMetadata(NameMetadata, nullptr);
}

std::string PreparedNest::nameOf(Value *V) const {
  for (unsigned Steps = 0; Steps < MaxSteps; ++Steps) {
    auto *I = dyn_cast<Instruction>(V);
    if (!isa_and_nonnull<LoadInst, GetElementPtrInst, PHINode, CastInst>(I))
      break;
    if (Name Known = tagOf(*I))
      return *Known;
    V = I->getOperand(0);
  }
  V = hostValue(V);
  if (Name Known = Namer(nullptr).start(V, {}))
    return *Known;
  return isa<AllocaInst, Argument, GlobalValue>(V) ? declaredName(*V) : "";
}

std::string sluice::nameOfAccess(const PreparedNest &Nest, Instruction &Access,
                                 Value *Address) {
  Name Known = getLoadStorePointerOperand(&Access) == Address ? tagOf(Access)
                                                              : std::nullopt;
  return Known ? *Known : Nest.nameOf(Address);
}

void sluice::inheritName(Value &Address, const Instruction &Access) {
  if (auto *Step = dyn_cast<GetElementPtrInst>(&Address))
    Step->setMetadata(NameMetadata, Access.getMetadata(NameMetadata));
}

std::string sluice::nameOfCarried(const Value &Phi) {
  size_t End = Phi.getName().find(CopySuffix);
  return End == StringRef::npos ? declaredName(Phi)
                                : Phi.getName().take_front(End).str();
}

std::string sluice::describeType(const Type &Ty) {
  if (Ty.isIntegerTy())
    return Ty.isIntegerTy(128)
               ? "__int128"
               : "_BitInt(" + utostr(Ty.getIntegerBitWidth()) + ")";
  return Ty.isPointerTy()                      ? "pointer"
         : Ty.isX86_FP80Ty() || Ty.isFP128Ty() ? "long double"
         : Ty.isHalfTy()                       ? "_Float16"
         : Ty.isBFloatTy()                     ? "__bf16"
         : Ty.isVectorTy()                     ? "vector"
                                               : "struct";
}
