// Follows the argument of each start back to its variables, and those forward
// to all their uses.

#include "PersistentRequests.h"
#include "sluice/Support/CallEffects.h"
#include "sluice/Support/Definitions.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace sluice;

static constexpr StringLiteral StartMark = "sluice.known_requests",
                               StoreMark = "sluice.changes_requests";

static std::optional<size_t> findParameter(const Value &Call,
                                           std::string_view Roles) {
  std::optional<mpi::Symbol> Which = matchMPICall(Call);
  return Which ? Which->Row->find(Roles) : std::nullopt;
}

static const CallEffects *libraryRowOf(const Value &V) {
  auto *Call = dyn_cast<CallBase>(&V);
  std::optional<LibraryCall> Library =
      Call ? matchLibraryCall(*Call) : std::nullopt;
  return Library ? Library->Effects : nullptr;
}

static bool isOwnVariable(const Value &Object) {
  auto *Global = dyn_cast<GlobalVariable>(&Object);
  const CallEffects *Row = libraryRowOf(Object);
  return isa<AllocaInst>(Object) || (Global && Global->hasLocalLinkage()) ||
         (Row && Row->allocates());
}

/// What Pointer may point into where its function announces its accesses; none
/// if that is not known. Below a region only a copy of a function does, which
/// other files cannot call.
static std::optional<SmallVector<const Value *>>
variablesOf(const Value *Pointer, ArrayRef<Function *> Hosts) {
  SmallVector<const Value *> Variables;
  // With whether a region lies between it and the start.
  SmallSetVector<std::pair<const Value *, unsigned>, 8> Pointers;
  Pointers.insert({Pointer, false});
  for (unsigned I = 0; I != Pointers.size(); ++I) {
    SmallVector<const Value *> Objects;
    getUnderlyingObjects(Pointers[I].first, Objects, nullptr, /*MaxLookup=*/0);
    for (const Value *Object : Objects) {
      if (isOwnVariable(*Object)) {
        Variables.push_back(Object);
        continue;
      }
      auto *Parameter = dyn_cast<Argument>(Object);
      if (!Parameter || Parameter->hasPassPointeeByValueCopyAttr())
        return std::nullopt;
      const Function *F = Parameter->getParent();
      const bool IsAbove = Pointers[I].second || is_contained(Hosts, F);
      if (F->hasAddressTaken() || (IsAbove && !F->hasLocalLinkage()))
        return std::nullopt;
      for (const User *Caller : F->users())
        if (auto *Call = dyn_cast<CallBase>(Caller))
          Pointers.insert(
              {Call->getArgOperand(Parameter->getArgNo()), IsAbove});
    }
  }
  return Variables;
}

/// The parameter that gets this use, if its source is sure to be this module's.
static const Argument *parameterFor(const Use &U) {
  auto *Call = dyn_cast<CallBase>(U.getUser());
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Callee && !Callee->isDeclaration() && !mayBeReplaced(*Callee) &&
                 U.getOperandNo() < Callee->arg_size()
             ? Callee->getArg(U.getOperandNo())
             : nullptr;
}

/// Whether the use keeps no pointer, and puts no request of unknown origin
/// there.
static bool isHarmlessUse(const Use &U) {
  const User &By = *U.getUser();
  if (std::optional<mpi::Symbol> Which = matchMPICall(By))
    return U.getOperandNo() >= Which->Row->Parameters.size() ||
           !isBuffer(Which->Row->roleOf(U.getOperandNo()));
  const CallEffects *Row = libraryRowOf(By);
  return isa<LoadInst, ICmpInst, LifetimeIntrinsic, MemSetInst>(By) ||
         (isa<MemTransferInst>(By) && U.getOperandNo() == 1) ||
         (Row && Row->Kind == CallKind::Frees);
}

/// Adds the stores that may put a request there. Returns false if other code
/// may. Another file's build of an inline function would not tell the runtime.
static bool findStores(ArrayRef<const Value *> Variables,
                       SmallVectorImpl<Instruction *> &Stores) {
  // With whether it has passed through such a function.
  SmallSetVector<std::pair<const Value *, unsigned>, 16> Pointers;
  for (const Value *Variable : Variables)
    Pointers.insert({Variable, false});
  for (unsigned I = 0; I != Pointers.size(); ++I) {
    const auto [Pointer, IsUnheard] = Pointers[I];
    for (const Use &U : Pointer->uses()) {
      User *By = U.getUser();
      auto *Store = dyn_cast<StoreInst>(By);
      if (IsUnheard && findParameter(*By, "Q") == U.getOperandNo())
        return false;
      if (isHarmlessUse(U))
        continue;
      if (isa<GEPOperator, PHINode, SelectInst>(By))
        Pointers.insert({By, IsUnheard});
      else if (const Argument *Parameter = parameterFor(U))
        Pointers.insert(
            {Parameter,
             IsUnheard || !Parameter->getParent()->hasExactDefinition()});
      else if (IsUnheard ||
               (Store ? U.getOperandNo() != StoreInst::getPointerOperandIndex()
                      : !isa<MemTransferInst>(By)))
        return false;
      else if (!Store || !isa<Constant>(Store->getValueOperand()))
        Stores.push_back(cast<Instruction>(By));
    }
  }
  return true;
}

bool sluice::markPersistentRequests(Module &M, ArrayRef<Function *> Hosts) {
  MDNode *Mark = MDNode::get(M.getContext(), {});
  bool HasMarked = false;
  for (Function &Callee : M)
    for (User *Call : Callee.users()) {
      std::optional<size_t> Index = findParameter(*Call, "gG");
      auto Variables =
          Index ? variablesOf(Call->getOperand(*Index), Hosts) : std::nullopt;
      SmallVector<Instruction *> Stores;
      if (!Variables || !findStores(*Variables, Stores))
        continue;
      cast<Instruction>(Call)->setMetadata(StartMark, Mark);
      for (Instruction *Store : Stores)
        Store->setMetadata(StoreMark, Mark);
      HasMarked = true;
    }
  return HasMarked;
}

bool sluice::startsUnknownRequests(const CallBase &Call) {
  return findParameter(Call, "gG") && !Call.hasMetadata(StartMark);
}

bool sluice::changesRequests(const Instruction &I) {
  return I.hasMetadata(StoreMark);
}

static void reportStore(Instruction &I) {
  IRBuilder<> B(&I);
  Type *Word = B.getInt64Ty();
  auto *Copy = dyn_cast<MemTransferInst>(&I);
  Value *Size = Copy
                    ? B.CreateZExt(Copy->getLength(), Word)
                    : B.CreateTypeSize(Word, I.getDataLayout().getTypeStoreSize(
                                                 getLoadStoreType(&I)));
  B.CreateCall(
       I.getModule()->getOrInsertFunction("sluice_forget_requests",
                                          B.getVoidTy(), B.getPtrTy(), Word),
       {Copy ? Copy->getRawDest() : getLoadStorePointerOperand(&I), Size})
      ->setDoesNotThrow();
}

void sluice::reportPersistentRequests(Module &M, MPIWrappers &Wrap) {
  for (Function &F : M)
    for (Instruction &I : instructions(F)) {
      if (changesRequests(I))
        reportStore(I);
      else if (findParameter(I, "Q"))
        Wrap.announce(cast<CallBase>(I));
      I.setMetadata(StartMark, nullptr);
      I.setMetadata(StoreMark, nullptr);
    }
}
