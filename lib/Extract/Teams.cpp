// Judges every team first, and then copies and rewrites. The copies take the
// team's size as a further argument. Marked code keeps its blocks throughout.

#include "sluice/Extract/Teams.h"
#include "TeamForks.h"
#include "Variables.h"
#include "sluice/Extract/Nest.h"
#include "sluice/Support/Definitions.h"
#include "sluice/Support/Reasons/Directive.def"
#include "llvm/ADT/MapVector.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace sluice;

/// A fork's arguments are its place, a count, the function, and then those of
/// the function after its two thread numbers.
static constexpr unsigned BodyOfFork = 2, NumThreadNumbers = 2;

using Requests = DenseMap<const CallInst *, SmallVector<CallInst *, 2>>;

/// For each fork of F, the calls that say what kind of team it should make.
static Requests findRequests(Function &F) {
  Requests Found;
  for (Instruction &Push : instructions(F)) {
    if (!calleeName(Push).starts_with("__kmpc_push_") || !isa<CallInst>(Push))
      continue;
    SmallSetVector<Instruction *, 32> Reached;
    Reached.insert(&Push);
    for (unsigned Index = 0; Index < Reached.size(); ++Index) {
      Instruction *I = Reached[Index];
      StringRef Name = calleeName(*I);
      if (Name.starts_with("__kmpc_fork_") ||
          Name == "__kmpc_serialized_parallel")
        Found[dyn_cast<CallInst>(I)].push_back(cast<CallInst>(&Push));
      else if (!I->isTerminator())
        Reached.insert(I->getNextNode());
      else
        for (BasicBlock *Next : successors(I))
          Reached.insert(&Next->front());
    }
  }
  return Found;
}

namespace {
struct Team {
  CallInst *Fork;
  SmallVector<CallInst *, 2> Requests;
  /// Those that lead to a construct.
  SetVector<Function *> Functions;
};

class Dissolver {
public:
  explicit Dissolver(std::vector<MarkedCode> &Marked)
      : Marked(Marked), Code(Marked) {}

  void judge(CallInst &Fork, ArrayRef<CallInst *> Asked);
  std::vector<DissolvedTeam> rewrite();

private:
  Error check(const Team &T, const SetVector<Function *> &Called);
  void fillCopy(Function &F, Function &Copy, Value *Place);
  SmallPtrSet<Value *, 16> findFresh(const MarkedCode &Loop,
                                     ValueToValueMapTy &Map);
  DissolvedTeam replaceFork(const Team &T);
  void updateMarked();

  std::vector<MarkedCode> &Marked;
  TeamCode Code;
  std::vector<Team> Teams;
  /// For the functions of the teams that have to stay.
  DenseMap<const Function *, std::shared_ptr<Refusal>> WhyKept;
  MapVector<Function *, Function *> Copies;
  std::vector<MarkedCode> OfCopies;
};
} // namespace

Error Dissolver::check(const Team &T, const SetVector<Function *> &Called) {
  for (CallInst *Push : T.Requests)
    if (!is_contained({"__kmpc_push_num_threads", "__kmpc_push_proc_bind"},
                      calleeName(*Push)))
      return refuse(Reason::TeamIsNeeded, Push->getDebugLoc(),
                    {"its size is strict"}, "remove that modifier");
  for (Function *F : Called)
    if (Error E = Code.checkEffects(*F))
      return E;
  for (Function *F : T.Functions) {
    if (F->isVarArg() || !canBeCopied(*F) || F->isPresplitCoroutine() ||
        any_of(*F, [](const BasicBlock &BB) {
          return BB.getTerminatingMustTailCall();
        }))
      return refuse(Reason::TeamIsNeeded, T.Fork->getDebugLoc(),
                    {"'" + demangle(F->getName()) + "' cannot be copied"});
    if (Error E = Code.checkVariables(*F))
      return E;
  }
  return Error::success();
}

void Dissolver::judge(CallInst &Fork, ArrayRef<CallInst *> Asked) {
  auto *Body = dyn_cast<Function>(Fork.getArgOperand(BodyOfFork));
  if (!Body || Body->isDeclaration() ||
      Body->arg_size() - NumThreadNumbers != Fork.arg_size() - BodyOfFork - 1)
    return;
  SetVector<Function *> Called = Code.functionsOf(*Body);
  if (none_of(Marked, [&](const MarkedCode &Loop) {
        return isShared(Loop) && Called.contains(&Loop.parent());
      }))
    return;
  Team T = {&Fork, SmallVector<CallInst *, 2>(Asked),
            Code.withConstructs(Called)};
  Error E = check(T, Called);
  if (!E) {
    Teams.push_back(std::move(T));
    return;
  }
  auto Why = std::make_shared<Refusal>(takeRefusal(std::move(E)));
  for (Function *F : Called)
    WhyKept.try_emplace(F, Why);
}

static Function *declareCopy(Function &F) {
  SmallVector<Type *> Parameters(F.getFunctionType()->params());
  Parameters.push_back(Type::getInt32Ty(F.getContext()));
  return Function::Create(
      FunctionType::get(F.getReturnType(), Parameters, false),
      GlobalValue::InternalLinkage, F.getName() + ".alone", F.getParent());
}

static void callCopy(CallBase &Call, Function &Copy, Value *Size) {
  SmallVector<Value *> Arguments(Call.args());
  Arguments.push_back(Size);
  IRBuilder<> B(&Call);
  CallBase *New = nullptr;
  if (auto *Invoke = dyn_cast<InvokeInst>(&Call))
    New = B.CreateInvoke(&Copy, Invoke->getNormalDest(),
                         Invoke->getUnwindDest(), Arguments);
  else
    New = B.CreateCall(&Copy, Arguments);
  New->setAttributes(Call.getAttributes());
  New->setCallingConv(Call.getCallingConv());
  New->copyMetadata(Call);
  Call.replaceAllUsesWith(New);
  Call.eraseFromParent();
}

static MarkedCode mapMarked(const MarkedCode &Old, ValueToValueMapTy &Map) {
  auto Mapped = [&](BasicBlock *BB) {
    return BB ? cast<BasicBlock>(Map[BB]) : nullptr;
  };
  MarkedCode New = Old;
  New.Before = Mapped(Old.Before);
  New.Entry = Mapped(Old.Entry);
  New.After = Mapped(Old.After);
  New.Blocks.clear();
  New.Blocks.insert_range(map_range(Old.Blocks, Mapped));
  if (Old.Where)
    New.Where = cast<DILocation>(MapMetadata(Old.Where.get(), Map));
  return New;
}

SmallPtrSet<Value *, 16> Dissolver::findFresh(const MarkedCode &Loop,
                                              ValueToValueMapTy &Map) {
  SmallPtrSet<Value *, 16> Fresh;
  for (Instruction &I : instructions(Loop.parent()))
    if (auto *Slot = dyn_cast<AllocaInst>(&I))
      if (isLocalScalar(*Slot)
              ? any_of(Slot->users(),
                       [&](User *U) {
                         return isa<StoreInst>(U) &&
                                Code.runnerOf(*cast<StoreInst>(U)->getParent())
                                        .Loop == &Loop;
                       })
              : Code.ownerOf(*Slot) == &Loop)
        Fresh.insert(Map[Slot]);
  return Fresh;
}

void Dissolver::fillCopy(Function &F, Function &Copy, Value *Place) {
  ValueToValueMapTy Map;
  for (auto [Old, New] : zip(F.args(), Copy.args())) {
    New.setName(Old.getName());
    Map[&Old] = &New;
  }
  SmallVector<ReturnInst *> Returns;
  CloneFunctionInto(&Copy, &F, Map, CloneFunctionChangeType::LocalChangesOnly,
                    Returns);
  Copy.setLinkage(GlobalValue::InternalLinkage);
  TeamShape Shape = {Place, Copy.getArg(F.arg_size())};

  size_t First = OfCopies.size();
  SmallVector<const MarkedCode *> Originals;
  for (const MarkedCode &Old : Marked)
    if (&Old.parent() == &F) {
      Originals.push_back(&Old);
      OfCopies.push_back(mapMarked(Old, Map));
    }
  for (auto [Old, New] : zip(Originals, drop_begin(OfCopies, First)))
    if (isShared(*Old)) {
      forkForLoop(New, Shape, findFresh(*Old, Map));
      New.Entry->getTerminator()->setMetadata(SharedMetadata, nullptr);
    }

  for (Instruction &Old : instructions(F)) {
    Runner::Kind Who = Code.runnerOf(*Old.getParent()).Who;
    if (!isa<CallBase>(Old) || (Who != Runner::All && Who != Runner::One))
      continue;
    auto &Call = *cast<CallBase>(Map[&Old]);
    if (choosesThread(Old) || pacesTeam(Old) || asksThreadNumber(Old)) {
      if (!Call.use_empty())
        Call.replaceAllUsesWith(
            ConstantInt::get(Call.getType(), choosesThread(Old)));
      Call.eraseFromParent();
    } else if (Who == Runner::One) {
      if (mayNoticeTeam(Call))
        forkForCall(Call, Shape);
    } else if (Function *Callee = Copies.lookup(Call.getCalledFunction())) {
      callCopy(Call, *Callee, Shape.Size);
    }
  }
}

DissolvedTeam Dissolver::replaceFork(const Team &T) {
  IRBuilder<> B(T.Fork);
  DissolvedTeam Result = {nullptr, T.Fork->getArgOperand(0),
                          T.Fork->getArgOperand(BodyOfFork)};
  Value *Size = B.getInt32(0);
  for (CallInst *Push : T.Requests) {
    (calleeName(*Push) == "__kmpc_push_num_threads" ? Size : Result.Binding) =
        Push->getArgOperand(2);
    Push->eraseFromParent();
  }
  auto *Zero =
      new GlobalVariable(*T.Fork->getModule(), B.getInt32Ty(), true,
                         GlobalValue::PrivateLinkage, B.getInt32(0), "thread");
  Zero->setAlignment(Align(4));
  SmallVector<Value *> Arguments(NumThreadNumbers, Zero);
  append_range(Arguments, drop_begin(T.Fork->args(), BodyOfFork + 1));
  Arguments.push_back(Size);
  Function *Copy = Copies[cast<Function>(Result.Body)];
  Result.Call = B.CreateCall(Copy, Arguments);
  Result.Call->setDoesNotThrow();
  T.Fork->eraseFromParent();
  return Result;
}

void Dissolver::updateMarked() {
  SmallPtrSet<const Function *, 8> Unused;
  for (size_t Known = -1; std::exchange(Known, Unused.size()) != Unused.size();)
    for (Function *F : make_first_range(Copies))
      if (F->hasLocalLinkage() && all_of(F->users(), [&](const User *U) {
            auto *I = dyn_cast<Instruction>(U);
            return I && Unused.contains(I->getFunction());
          }))
        Unused.insert(F);
  llvm::erase_if(Marked, [&](const MarkedCode &Old) {
    Function *F = &Old.parent();
    if (!isShared(Old) || Copies.contains(F))
      return isShared(Old) || Unused.contains(F);
    std::shared_ptr<Refusal> Why = WhyKept.lookup(F);
    if (Why) {
      Refusal AtLoop = *Why;
      AtLoop.Where = Old.Where;
      if (Why->Where && Why->Where.getLine())
        AtLoop.Arguments[0] += " (" + Why->Where->getFilename().str() + ":" +
                               std::to_string(Why->Where.getLine()) + ")";
      reportRefusal(Old, AtLoop);
    }
    return Why != nullptr;
  });
  std::move(OfCopies.begin(), OfCopies.end(), std::back_inserter(Marked));
}

std::vector<DissolvedTeam> Dissolver::rewrite() {
  for (const Team &T : Teams)
    for (Function *F : T.Functions)
      if (!Copies.contains(F))
        Copies[F] = declareCopy(*F);
  for (auto [F, Copy] : Copies)
    fillCopy(*F, *Copy, Teams.front().Fork->getArgOperand(0));
  std::vector<DissolvedTeam> Result;
  for (const Team &T : Teams)
    Result.push_back(replaceFork(T));
  updateMarked();
  return Result;
}

std::vector<DissolvedTeam>
sluice::dissolveTeams(Module &M, std::vector<MarkedCode> &Marked) {
  if (none_of(Marked, isShared))
    return {};
  Dissolver All(Marked);
  for (Function &F : M) {
    Requests Asked = findRequests(F);
    for (Instruction &I : instructions(F))
      if (auto *Fork = dyn_cast<CallInst>(&I);
          Fork && calleeName(I) == "__kmpc_fork_call")
        All.judge(*Fork, Asked.lookup(Fork));
  }
  return All.rewrite();
}

void sluice::restoreTeam(const DissolvedTeam &Team) {
  IRBuilder<> B(Team.Call);
  SmallVector<Value *> Arguments(
      drop_begin(Team.Call->args(), NumThreadNumbers));
  Value *Size = Arguments.pop_back_val();
  emitFork(B, {Team.Place, Size, Team.Binding}, Team.Body, Arguments);
  Team.Call->eraseFromParent();
}

MarkedCode sluice::requireLoneThread(const MarkedCode &Code,
                                     Instruction *&InTeam) {
  Function &F = Code.parent();
  BasicBlock *Original =
      Code.Before->splitBasicBlock(Code.Before->getTerminator());
  auto Detour = [&](StringRef Name) {
    auto *BB = BasicBlock::Create(F.getContext(), Name, &F, Original);
    BranchInst::Create(Original, BB);
    return BB;
  };
  MarkedCode Alone = Code;
  Alone.Before = Detour("alone");
  InTeam = Detour("team")->getTerminator();
  Code.Before->getTerminator()->eraseFromParent();
  IRBuilder<> B(Code.Before);
  B.SetCurrentDebugLocation(Code.Where);
  CallInst *Size = B.CreateCall(F.getParent()->getOrInsertFunction(
      "omp_get_num_threads", B.getInt32Ty()));
  Size->setDoesNotThrow();
  B.CreateCondBr(B.CreateICmpEQ(Size, B.getInt32(1)), Alone.Before,
                 InTeam->getParent())
      ->setMetadata(GuardMetadata, MDNode::get(F.getContext(), {}));
  return Alone;
}
