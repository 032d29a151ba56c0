// Flang's IR names no local variable, so the driver asks for debug information.
// Here it is read, and then cut back to what the user has asked for.

#include "Descriptors.h"
#include "Flang.h"
#include "sluice/Extract/Fortran.h"
#include "sluice/Support/SourceNames.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::fortran;

/// Of a descriptor: its fixed part, and each dimension.
static constexpr uint64_t TripleInBytes = 24;

/// Of what a dummy argument points to; 0 for the elements of an array.
static uint64_t sizeInBytes(const DIType *Ty) {
  auto *Composite = dyn_cast_or_null<DICompositeType>(Ty);
  if (Composite && Composite->getDataLocationExp() && !Composite->getRankExp())
    return TripleInBytes * (1 + Composite->getElements().size());
  return isa_and_nonnull<DIBasicType>(Ty) ||
                 (Composite && Ty->getTag() == dwarf::DW_TAG_structure_type)
             ? Ty->getSizeInBits() / 8
             : 0;
}

static void noteVariable(Function &F, DbgVariableRecord &Record) {
  Value *Address = Record.getVariableLocationOp(0);
  if (!Record.isDbgDeclare() || !isa_and_nonnull<AllocaInst, Argument>(Address))
    return;
  // The suffix keeps a number that LLVM may add from joining the name.
  Address->setName(Record.getVariable()->getName() + ".addr");
  auto *Dummy = dyn_cast<Argument>(Address);
  // The code of `present` compares one with null.
  if (uint64_t Bytes = sizeInBytes(Record.getVariable()->getType());
      Dummy && Bytes && none_of(Dummy->users(), IsaPred<ICmpInst>))
    F.addParamAttr(
        Dummy->getArgNo(),
        Attribute::get(F.getContext(), BytesAttribute, utostr(Bytes)));
}

static void noteSharedVariable(Value &Address, LoadInst &Read) {
  auto *Member = cast<Instruction>(Read.getPointerOperand());
  if (std::string Name = declaredName(Address);
      Address.getName().contains(".addr")) {
    Member->getOperand(0)->setName("this");
    Member->setName(Name + ".addr");
    Read.setName(Name + ".addr");
  }
  uint64_t Bytes = bytesBehind(Address);
  if (auto *Slot = dyn_cast<AllocaInst>(&Address);
      Slot && Slot->isStaticAlloca() && !Slot->getAllocatedType()->isArrayTy())
    Bytes = *Slot->getAllocationSize(Slot->getDataLayout());
  LLVMContext &C = Read.getContext();
  if (Bytes)
    Read.setMetadata(BytesAttribute,
                     MDNode::get(C, MDString::get(C, utostr(Bytes))));
}

/// A team gets the addresses of its shared variables in a struct.
static void noteSharedVariables(CallInst &Fork, Function &Team) {
  constexpr unsigned StructOfTeam = 2;
  if (Fork.getCalledFunction() == &Team || Team.arg_size() <= StructOfTeam)
    return;
  SmallDenseMap<Value *, Value *, 16> Stored;
  auto IsMember = [](User *U) {
    return isa<GetElementPtrInst>(U) && U->getNumOperands() == 3 &&
           U->hasOneUse();
  };
  for (User *U : Fork.getArgOperand(Fork.arg_size() - 1)->users())
    if (IsMember(U) && isa<StoreInst>(U->user_back()))
      Stored[U->getOperand(2)] = U->user_back()->getOperand(0);
  for (User *U : Team.getArg(StructOfTeam)->users())
    if (IsMember(U) && isa<LoadInst>(U->user_back()))
      if (Value *Address = Stored.lookup(U->getOperand(2)))
        noteSharedVariable(*Address, *cast<LoadInst>(U->user_back()));
}

/// Flang lists the components of a type `_QMmTgrid` in `_QMmEXcXgrid`, each
/// with a descriptor of its name first.
static StringRef componentName(const Module &M, const StructType &Ty,
                               unsigned Index) {
  auto [Scope, Name] = (Ty.hasName() ? Ty.getName() : "").rsplit('T');
  const GlobalVariable *Table = M.getNamedGlobal((Scope + "EXcX" + Name).str());
  const Constant *Part =
      Table && Table->hasInitializer() ? Table->getInitializer() : nullptr;
  // A parent type or padding would shift the numbers.
  if (!Part || Part->getNumOperands() != Ty.getNumElements())
    return "";
  for (unsigned Step : {Index, 0U, 0U})
    Part = Part ? Part->getAggregateElement(Step) : nullptr;
  StringRef Text;
  return Part && getConstantStringInfo(Part, Text) ? Text : "";
}

/// Types has those of the variables and components that any function can see.
static void noteDeclarationsIn(Function &F, StringMap<const DIType *> Types) {
  for (Instruction &I : instructions(F)) {
    for (DbgVariableRecord &Record : filterDbgVars(I.getDbgRecordRange())) {
      noteVariable(F, Record);
      Types[Record.getVariable()->getName()] = Record.getVariable()->getType();
    }
    if (isArrayCall(I))
      noteDeclaredShape(cast<CallBase>(I), Types);
    auto *Step = dyn_cast<GetElementPtrInst>(&I);
    if (!Step || Step->getNumIndices() != 2 || !Step->hasAllConstantIndices())
      continue;
    if (auto *Ty = dyn_cast<StructType>(Step->getSourceElementType()))
      if (StringRef Name = componentName(
              *F.getParent(), *Ty,
              cast<ConstantInt>(Step->getOperand(2))->getZExtValue());
          !Name.empty())
        Step->setName(Name + ".addr");
  }
}

void sluice::fortran::noteDeclarations(Module &M) {
  DebugInfoFinder Finder;
  Finder.processModule(M);
  StringMap<const DIType *> Types;
  for (const DIType *Ty : Finder.types())
    if (Ty->getTag() == dwarf::DW_TAG_member)
      Types[Ty->getName()] = cast<DIDerivedType>(Ty)->getBaseType();
  for (const DIGlobalVariableExpression *Global : Finder.global_variables())
    Types[Global->getVariable()->getName()] = Global->getVariable()->getType();
  for (Function &F : M.getFunctionDefs())
    noteDeclarationsIn(F, Types);
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (Function *Team = teamBodyOf(I))
        noteSharedVariables(cast<CallInst>(I), *Team);
}

uint64_t sluice::fortran::bytesBehind(const Value &Dummy) {
  auto *Parameter = dyn_cast<Argument>(&Dummy);
  uint64_t Bytes = 0;
  if (Parameter)
    to_integer(Parameter->getParent()
                   ->getAttributes()
                   .getParamAttr(Parameter->getArgNo(), BytesAttribute)
                   .getValueAsString(),
               Bytes);
  else if (auto *Read = dyn_cast<LoadInst>(&Dummy))
    if (MDNode *Size = Read->getMetadata(BytesAttribute))
      to_integer(cast<MDString>(Size->getOperand(0))->getString(), Bytes);
  return Bytes;
}

/// Keeps the places for messages, but nothing goes into the object file.
static void keepOnlyPlaces(Module &M) {
  DICompileUnit *Old = *M.debug_compile_units_begin();
  M.getNamedMetadata("llvm.dbg.cu")->clearOperands();
  DIBuilder Builder(M);
  DICompileUnit *Unit = Builder.createCompileUnit(
      Old->getSourceLanguage(), Old->getFile(), Old->getProducer(),
      Old->isOptimized(), "", 0, "", DICompileUnit::NoDebug);
  Builder.finalize();
  for (Function &F : M)
    if (DISubprogram *Program = F.getSubprogram();
        Program && Program->getUnit())
      Program->replaceUnit(Unit);
}

void sluice::fortran::restoreDebugInfo(Module &M, StringRef Option) {
  auto [Wanted, Copies] = Option.split(',');
  if (!hasSingleElement(M.debug_compile_units()))
    return;
  DIFile *File = M.debug_compile_units_begin()->getFile();
  SmallString<128> Named(File->getFilename());
  sys::path::make_absolute(File->getDirectory(), Named);
  StringRef Path = Named;
  if (!Copies.empty() && Path.consume_front(Copies)) {
    File->replaceOperandWith(
        0, MDString::get(M.getContext(), sys::path::filename(Path)));
    File->replaceOperandWith(
        1, MDString::get(M.getContext(), sys::path::parent_path(Path)));
  }
  if (any_of(M, isFortran))
    M.setSourceFileName(Path);
  if (Wanted != "full")
    stripNonLineTableDebugInfo(M);
  if (Wanted == "none")
    keepOnlyPlaces(M);
}
