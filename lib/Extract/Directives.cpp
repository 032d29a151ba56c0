// Compares the two forms of an OpenMP nest.

#include "sluice/Extract/Directives.h"
#include "Variables.h"
#include "sluice/Support/Reasons/Directive.def"
#include "llvm/ADT/DepthFirstIterator.h"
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
  for (BasicBlock *Start : {&Code.parent().getEntryBlock(), Code.After})
    if (Start)
      for ([[maybe_unused]] BasicBlock *BB : depth_first_ext(Start, Others))
        ;
  Others.erase(First);
  Blocks.insert_range(depth_first_ext(First, Others));
  return Blocks;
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

namespace {
/// An address, and whether it is a reference that leads to the variable.
using Variable = PointerIntPair<Value *, 1, bool>;
} // namespace

static Variable variableAt(Value *Address) {
  auto *Reference = dyn_cast<LoadInst>(Address);
  return {Reference ? Reference->getPointerOperand() : Address,
          Reference != nullptr};
}

/// `omp target` takes a scalar by value unless a clause maps it, and so forgets
/// what the loop assigns to it.
static Error checkCopiedScalars(const MarkedCode &Code,
                                const SetVector<BasicBlock *> &OpenMP) {
  DenseSet<Variable> Loaded, Passed;
  for (BasicBlock *BB : OpenMP)
    for (Instruction &I : *BB)
      for (Value *Operand : I.operands())
        (isa<LoadInst>(I) ? Loaded : Passed).insert(variableAt(Operand));

  for (BasicBlock *BB : Code.Blocks)
    for (Instruction &I : *BB) {
      auto *Store = dyn_cast<StoreInst>(&I);
      Variable Written =
          Store ? variableAt(Store->getPointerOperand()) : Variable();
      if (!Loaded.contains(Written) || Passed.contains(Written))
        continue;
      auto *Slot = dyn_cast<AllocaInst>(Store->getPointerOperand());
      if (!Slot || !isLocalScalar(*Slot) || isLiveAt(*Slot, Code.After))
        return refuse(
            Reason::CopiedVariable, I.getDebugLoc(),
            {demangle(Written.getPointer()->getName().split('.').first)});
    }
  return Error::success();
}

Error sluice::checkSerialForm(const MarkedCode &Code) {
  SetVector<BasicBlock *> OpenMP = openMPFormOf(Code);
  if (OpenMP.empty() || !Code.After)
    return Error::success();
  // Our own pragma promises only what a team of one thread gives.
  if (Error E = isImplied(Code) ? checkThreadLocals(Code) : Error::success())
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
