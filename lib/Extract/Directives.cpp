// Compares the two forms of an OpenMP nest.

#include "sluice/Extract/Directives.h"
#include "AddressFlow.h"
#include "Variables.h"
#include "sluice/Support/Reasons/Directive.def"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace sluice;

SetVector<BasicBlock *> sluice::openMPFormOf(const MarkedCode &Code) {
  SetVector<BasicBlock *> Blocks;
  BasicBlock *First = Code.Before->getSingleSuccessor();
  if (!First || First == Code.Entry || First == Code.After)
    return Blocks;
  // The pads of its calls may also serve the code round it.
  df_iterator_default_set<BasicBlock *> Others;
  Others.insert(First);
  for (BasicBlock *Start :
       {&Code.parent().getEntryBlock(), Code.Entry, Code.After})
    if (Start)
      for ([[maybe_unused]] BasicBlock *BB : depth_first_ext(Start, Others))
        ;
  Others.erase(First);
  Blocks.insert_range(depth_first_ext(First, Others));
  return Blocks;
}

/// The front end has seen how the loop uses the variables of its clauses.
static Error checkThreadNotes(const MarkedCode &Code) {
  for (BasicBlock *BB : Code.Blocks)
    for (Instruction &I : *BB) {
      auto *Note = dyn_cast<IntrinsicInst>(&I);
      StringRef Name;
      if (Note && Note->getIntrinsicID() == Intrinsic::annotation &&
          getConstantStringInfo(Note->getArgOperand(1), Name) &&
          Name.consume_front("spd.thread "))
        return refuse(Reason::ThreadVariable, I.getDebugLoc(), {Name.str()});
    }
  return Error::success();
}

static Error checkThreadLocals(const MarkedCode &Code) {
  SetVector<BasicBlock *> Blocks = Code.Blocks;
  for (unsigned Index = 0; Index < Blocks.size(); ++Index)
    for (Instruction &I : *Blocks[Index])
      for (Value *Operand : I.operands()) {
        if (auto *Own = dyn_cast<GlobalValue>(Operand);
            Own && Own->isThreadLocal())
          return refuse(Reason::ThreadVariable, Code.Where,
                        {demangle(Own->getName())});
        if (auto *Callee = dyn_cast<Function>(Operand);
            Callee && !Callee->empty() && !Blocks.contains(&Callee->front()))
          Blocks.insert_range(make_pointer_range(*Callee));
      }
  return Error::success();
}

/// What a loop writes to a firstprivate variable may last from one of a
/// thread's iterations to the next.
static Error checkCopiesAreRead(const MarkedCode &Code) {
  SmallPtrSet<const Value *, 8> Seen;
  for (BasicBlock *First : Code.Blocks) {
    // The block that first names a copy also fills it.
    auto WhoRuns = [&](const BasicBlock &BB) {
      return &BB == First || BB.getParent() != First->getParent()
                 ? Runner::All
                 : Runner::Shares;
    };
    for (Instruction &I : *First)
      for (Value *Operand : I.operands()) {
        auto *Slot = dyn_cast<AllocaInst>(Operand);
        MDNode *Name = Slot ? Slot->getMetadata(CopyMetadata) : nullptr;
        if (!Name || !Seen.insert(Slot).second)
          continue;
        if (auto *Culprit = AddressFlow(WhoRuns).findCulprit(*Slot))
          return refuse(
              Reason::ThreadVariable, Culprit->getDebugLoc(),
              {cast<MDString>(Name->getOperand(0))->getString().str()});
      }
  }
  return Error::success();
}

namespace {
/// An address, and whether it is a reference that leads to the variable.
using Variable = PointerIntPair<Value *, 1, bool>;
} // namespace

static Variable variableAt(Value *Address) {
  auto *Reference = dyn_cast<LoadInst>(Address);
  return {Reference ? Reference->getPointerOperand() : Address,
          Reference != nullptr};
}

/// Whether I only takes the value at Address. A `target` gets a complex number
/// by its address, and may copy it then.
static bool takesValue(const Instruction &I, const Value &Address) {
  const Type *Ty = nullptr;
  if (auto *Slot = dyn_cast<AllocaInst>(&Address))
    Ty = Slot->getAllocatedType();
  else if (auto *Global = dyn_cast<GlobalVariable>(&Address))
    Ty = Global->getValueType();
  auto *Pair = dyn_cast_or_null<StructType>(Ty);
  return isa<LoadInst>(I) || (Pair && Pair->isLiteral() &&
                              calleeName(I).starts_with("__omp_offloading"));
}

/// `omp target` takes a scalar by value unless a clause maps it, and so forgets
/// what the loop assigns to it.
static Error checkCopiedScalars(const MarkedCode &Code,
                                const SetVector<BasicBlock *> &OpenMP) {
  DenseSet<Variable> Loaded, Passed;
  for (BasicBlock *BB : OpenMP)
    for (Instruction &I : *BB)
      for (Value *Operand : I.operands())
        (takesValue(I, *Operand) ? Loaded : Passed).insert(variableAt(Operand));

  auto WhoRuns = [&](const BasicBlock &BB) {
    return Code.Blocks.contains(const_cast<BasicBlock *>(&BB)) ||
                   BB.getParent() != &Code.parent()
               ? Runner::Shares
               : Runner::Nobody;
  };
  for (BasicBlock *BB : Code.Blocks)
    for (Instruction &I : *BB)
      for (Use &Address : I.operands()) {
        Variable Used = variableAt(Address);
        if (!Loaded.contains(Used) || Passed.contains(Used))
          continue;
        auto *Slot = dyn_cast<AllocaInst>(Address);
        const Instruction *Culprit = AddressFlow(WhoRuns).findCulprit(Address);
        if (Culprit &&
            (!Slot || !isLocalScalar(*Slot) || isLiveAt(*Slot, Code.After)))
          return refuse(
              Reason::CopiedVariable, Culprit->getDebugLoc(),
              {demangle(Used.getPointer()->getName().split('.').first)});
      }
  return Error::success();
}

Error sluice::checkSerialForm(const MarkedCode &Code) {
  SetVector<BasicBlock *> OpenMP = openMPFormOf(Code);
  if (OpenMP.empty() || !Code.After)
    return Error::success();
  if (Error E = checkThreadNotes(Code))
    return E;
  // Our own pragma promises only what a team of one thread gives.
  if (Error E = isImplied(Code) ? checkThreadLocals(Code) : Error::success())
    return E;
  if (Error E = checkCopiesAreRead(Code))
    return E;
  return checkCopiedScalars(Code, OpenMP);
}

void sluice::reportRefusal(const MarkedCode &Code, const Refusal &Why) {
  (isImplied(Code) ? emitMissed : emitWarning)("sluice-offload", Code.parent(),
                                               Code.Kind == MarkedCode::Region
                                                   ? "region not offloaded"
                                                   : "loop not offloaded",
                                               Why);
}
