// Code that all threads run may compute and read. A plain store to shared
// memory there is a race, of which one thread's result is a fair outcome.
// Anything else might count the threads or tell them apart.

#include "TeamCode.h"
#include "Variables.h"
#include "sluice/Extract/Fortran.h"
#include "sluice/Support/CallEffects.h"
#include "sluice/Support/FortranWords.h"
#include "sluice/Support/Reasons/Directive.def"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace sluice;

Function *sluice::visibleCallee(const CallBase &Call) {
  Function *Callee = Call.getCalledFunction();
  return Callee && !Callee->isDeclaration() && !Callee->isInterposable()
             ? Callee
             : nullptr;
}

bool sluice::choosesThread(const Instruction &I) {
  StringRef Name = calleeName(I);
  auto *Filter = Name == "__kmpc_masked"
                     ? dyn_cast<ConstantInt>(cast<CallBase>(I).getArgOperand(2))
                     : nullptr;
  return isa<CallInst>(I) &&
         (Name == "__kmpc_single" || Name == "__kmpc_master" ||
          (Filter && Filter->isZero()));
}

bool sluice::asksThreadNumber(const Value &V) {
  return isa<CallInst>(V) && calleeName(V) == "omp_get_thread_num" &&
         !visibleCallee(cast<CallInst>(V));
}

bool sluice::pacesTeam(const Instruction &I) {
  return isa<CallInst>(I) &&
         is_contained({"__kmpc_barrier", "__kmpc_end_single",
                       "__kmpc_end_master", "__kmpc_end_masked",
                       "__kmpc_global_thread_num"},
                      calleeName(I));
}

static bool isClock(const CallEffects &Row) {
  static constexpr StringLiteral Clocks[] = {
#define SLUICE_CALL(...)
#define SLUICE_CLOCK(Name, ...) Name,
#include "sluice/Support/CallEffects.def"
  };
  return is_contained(Clocks, Row.Name);
}

bool sluice::mayNoticeTeam(const CallBase &Call) {
  SmallSetVector<const CallBase *, 16> Calls;
  SmallPtrSet<const Function *, 8> Seen;
  Calls.insert(&Call);
  for (unsigned Index = 0; Index < Calls.size(); ++Index) {
    const CallBase &Next = *Calls[Index];
    if (std::optional<LibraryCall> Library = matchLibraryCall(Next)) {
      StringRef Name = Library->Effects->Name;
      if (Library->Effects->Kind == CallKind::Sorts ||
          Name.starts_with("__kmpc_") ||
          (Name.starts_with("omp_") && !isClock(*Library->Effects)))
        return true;
    } else if (const Function *Callee = visibleCallee(Next)) {
      if (Seen.insert(Callee).second)
        for (const Instruction &I : instructions(*Callee))
          if (auto *Inner = dyn_cast<CallBase>(&I))
            Calls.insert(Inner);
    } else if (!isa<IntrinsicInst>(Next) && !Next.isInlineAsm() &&
               !Next.doesNotReturn() &&
               !Next.hasFnAttr(fortran::RareAttribute)) {
      return true;
    }
  }
  return false;
}

/// Whether V is the thread's number, directly or from a variable.
static bool isThreadNumber(Value *V) {
  auto *Load = dyn_cast<LoadInst>(V);
  if (auto *Slot =
          Load ? dyn_cast<AllocaInst>(Load->getPointerOperand()) : nullptr)
    V = onlyValueOf(*Slot);
  return V && asksThreadNumber(*V);
}

namespace {
/// Code that one thread runs while the others go straight to its end.
struct LoneCode {
  SmallVector<BasicBlock *> Blocks;
  BasicBlock *End = nullptr;
};
} // namespace

/// What BB's branch keeps for one thread, as `single`, `master` and
/// `if (omp_get_thread_num() == 0)` do. It has no blocks if there is nothing.
static LoneCode findLoneCode(BasicBlock &BB, const DominatorTree &DT) {
  using namespace PatternMatch;
  CmpPredicate Predicate;
  Instruction *Tested = nullptr;
  BasicBlock *First = nullptr, *End = nullptr;
  if (!match(BB.getTerminator(),
             m_Br(m_ICmp(Predicate, m_Instruction(Tested), m_Zero()), First,
                  End)) ||
      !ICmpInst::isEquality(Predicate) ||
      !(choosesThread(*Tested) || isThreadNumber(Tested)))
    return {};
  if ((Predicate == ICmpInst::ICMP_NE) != choosesThread(*Tested))
    std::swap(First, End);
  // After `number == 0 && ...`, the threads go on with different values.
  if (!First->getSinglePredecessor() || isa<PHINode>(End->front()))
    return {};
  LoneCode Found = {{}, End};
  DT.getDescendants(First, Found.Blocks);
  for (BasicBlock *Part : Found.Blocks)
    if (isa<ReturnInst>(Part->getTerminator()) ||
        any_of(successors(Part), [&](BasicBlock *Next) {
          return Next != End && !Next->isEHPad() && !DT.dominates(First, Next);
        }))
      return {};
  // The others must not have code of their own, as they do if this never ends.
  if (End->getSinglePredecessor() && !choosesThread(*Tested))
    return {};
  return Found;
}

Runner TeamCode::runnerOf(const BasicBlock &BB) {
  auto &F = const_cast<Function &>(*BB.getParent());
  auto [Known, IsNew] = Runners.try_emplace(&F);
  DenseMap<const BasicBlock *, Runner> &Of = Known->second;
  if (!IsNew)
    return Of.lookup(&BB);

  for (const MarkedCode &Code : Marked)
    if (&Code.parent() == &F && isShared(Code))
      for (BasicBlock *Part : openMPFormOf(Code))
        Of[Part] = {Runner::Shares, &Code, Code.After};
  DominatorTree DT(F);
  for (DomTreeNode *Node : depth_first(DT.getRootNode())) {
    if (!Of.try_emplace(Node->getBlock(), Runner{Runner::All}).second)
      continue;
    LoneCode Lone = findLoneCode(*Node->getBlock(), DT);
    for (BasicBlock *Part : Lone.Blocks)
      Of[Part] = {Runner::One, nullptr, Lone.End};
  }
  return Of.lookup(&BB);
}

SetVector<Function *> TeamCode::functionsOf(Function &Body) {
  SetVector<Function *> Found;
  Found.insert(&Body);
  for (unsigned Index = 0; Index < Found.size(); ++Index)
    for (Instruction &I : instructions(*Found[Index]))
      if (auto *Call = dyn_cast<CallBase>(&I);
          Call && visibleCallee(*Call) &&
          runnerOf(*I.getParent()).Who == Runner::All && !Call->doesNotReturn())
        Found.insert(visibleCallee(*Call));
  return Found;
}

SetVector<Function *>
TeamCode::withConstructs(const SetVector<Function *> &Functions) {
  SetVector<Function *> Found;
  for (Function *F : Functions)
    if (any_of(instructions(*F), [](const Instruction &I) {
          return calleeName(I).starts_with("__kmpc_") || asksThreadNumber(I);
        }))
      Found.insert(F);
  for (unsigned Index = 0; Index < Found.size(); ++Index)
    for (User *U : Found[Index]->users())
      if (auto *Call = dyn_cast<CallBase>(U);
          Call && Functions.contains(Call->getFunction()))
        Found.insert(Call->getFunction());
  return Found;
}

static bool isMathOrClock(const CallBase &Call) {
  std::optional<LibraryCall> Library = matchLibraryCall(Call);
  const CallEffects *Row = Library ? Library->Effects : nullptr;
  return Row && (Row->Kind == CallKind::Math || isClock(*Row));
}

/// In words; empty if I is no construct that matters.
static StringRef describeConstruct(const Instruction &I) {
  StringRef Name = calleeName(I);
  if (!Name.consume_front("__kmpc_") || pacesTeam(I))
    return "";
  return StringSwitch<StringRef>(Name)
      .StartsWith("critical", "it has a critical section")
      .StartsWith("reduce", "it has a reduction over its threads")
      .StartsWith("for_static", "it shares work that Sluice cannot take over")
      .StartsWith("dispatch", "it shares work that Sluice cannot take over")
      .StartsWith("omp_task", "it has tasks")
      .StartsWith("fork", "it starts another team")
      .Default("it has a construct other than for, single, master and barrier");
}

/// Why it matters that all threads run I; or empty.
static std::string describeEffect(const Instruction &I) {
  if (I.isAtomic() || I.isVolatile())
    return "each thread makes an atomic or volatile access";
  for (const Value *Operand : I.operands())
    if (auto *Own = dyn_cast<GlobalValue>(Operand); Own && Own->isThreadLocal())
      return "each thread uses its own '" + demangle(Own->getName()) + "'";
  auto *Call = dyn_cast<CallBase>(&I);
  if (!Call || isa<IntrinsicInst>(I) || visibleCallee(*Call) || pacesTeam(I) ||
      isMathOrClock(*Call))
    return "";
  return calleeName(I).empty()
             ? "each thread calls unknown code"
             : "each thread calls '" + calledName(*Call, I.getDebugLoc()) + "'";
}

/// Why the code of a single thread cannot have I; or empty.
static std::string describeLoneEffect(const Instruction &I) {
  if ((I.isAtomic() || I.isVolatile()) && !I.getType()->isVoidTy())
    return "one thread may wait for another, with an atomic or volatile read";
  // Unknown calls will be made from another frame, and through a fork.
  if (calleeName(I) == "__cxa_begin_catch")
    return "it catches exceptions";
  auto *Call = dyn_cast<CallBase>(&I);
  return Call && Call->hasFnAttr(Attribute::ReturnsTwice) ? "it uses setjmp"
                                                          : "";
}

bool TeamCode::onlyChoosesThread(const Instruction &I) {
  return all_of(I.users(), [&](const User *U) {
    const BasicBlock *BB = cast<Instruction>(U)->getParent();
    Runner::Kind Who = runnerOf(*BB).Who;
    if (Who != Runner::All)
      return Who != Runner::Shares;
    if (isa<ICmpInst>(U))
      return U->hasOneUse() && U->user_back() == BB->getTerminator() &&
             any_of(successors(BB), [&](const BasicBlock *Next) {
               return runnerOf(*Next).Who == Runner::One;
             });
    auto *Store = dyn_cast<StoreInst>(U);
    auto *Slot = Store ? dyn_cast<AllocaInst>(Store->getOperand(1)) : nullptr;
    return Slot && onlyValueOf(*Slot) == &I &&
           all_of(Slot->users(), [&](const User *Access) {
             return !isa<LoadInst>(Access) ||
                    onlyChoosesThread(*cast<LoadInst>(Access));
           });
  });
}

Error TeamCode::checkEffects(Function &F) {
  for (BasicBlock &BB : F) {
    Runner::Kind Who = runnerOf(BB).Who;
    if (Who != Runner::All && Who != Runner::One)
      continue;
    // It is open how many threads get to say why the program stops.
    bool Stops = isa<UnreachableInst>(BB.getTerminator());
    for (Instruction &I : BB) {
      if (Who == Runner::All && (choosesThread(I) || asksThreadNumber(I)) &&
          onlyChoosesThread(I))
        continue;
      std::string Why = describeConstruct(I).str();
      if (Why.empty() && !Stops)
        Why = Who == Runner::All ? describeEffect(I) : describeLoneEffect(I);
      if (!Why.empty())
        return refuse(Reason::TeamIsNeeded, I.getDebugLoc(), {Why});
    }
  }
  return Error::success();
}
