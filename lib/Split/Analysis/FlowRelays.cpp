// Calls that do not name their callee: virtual calls, calls through pointers,
// and the library's calls of a thread's function, an OpenMP region or a
// destructor. A function whose address is taken is followed like an object, so
// one that does not escape has no callers but those that are found here.
//
//   %table = load ptr, ptr %this      ; the tables that were stored in O
//   %run = load ptr, ptr %table       ; the functions in those
//   call void %run(ptr %this)         ; O reaches their first parameter

#include "Analysis/Flow.h"
#include "Analysis/Library.h"
#include "sluice/Support/Reasons/Split.def"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace sluice::splitting {

/// From an object to its table, and from there to a function.
static constexpr unsigned MaxLoadsToCallee = 2;

std::vector<Root> Flow::functionRoots(Module &M) {
  std::vector<Root> Roots;
  for (Function &F : M)
    if (F.hasLocalLinkage() && !hasOnlyKnownCallers(F) && isFollowable(F))
      Roots.push_back(
          {RootKind::Global, &F, 1, Type::getInt8Ty(M.getContext())});
  return Roots;
}

ArrayRef<CallBase *> Flow::relaysTo(const Function &F) const {
  auto Found = Now.Relays.find(&F);
  return Found == Now.Relays.end() ? ArrayRef<CallBase *>()
                                   : Found->second.getArrayRef();
}

std::optional<SmallVector<CallBase *, 2>> Flow::callersOf(Function &F) const {
  if (!hasOnlyKnownCallers(F) && objectsOf(&F).empty())
    return std::nullopt;
  SmallVector<CallBase *, 2> Callers(relaysTo(F));
  for (Use &U : F.uses())
    if (auto *Call = dyn_cast<CallBase>(U.getUser());
        Call && Call->isCallee(&U))
      Callers.push_back(Call);
  return Callers;
}

bool Flow::visitRelay(Object &O, Use &U) {
  auto &Call = cast<CallBase>(*U.getUser());
  if (startsThread(U)) {
    pin(O, Reason::PassedToUnknownCode, &Call, "std::thread");
    O.Relayed.insert(&U);
    return true;
  }
  auto *Self = dyn_cast<Function>(O.Roots[0].Base);
  if (Self && Call.isCallee(&U) && Call.getCalledFunction())
    return !Call.isMustTailCall();
  std::optional<Relay> Passed = matchRelay(Call);
  if (Passed && is_contained(Passed->Arguments, &U)) {
    O.Relayed.insert(&U);
    return true;
  }
  if (!Passed || Passed->Callee != &U || !Self || !Passed->fits(*Self))
    return false;
  Now.Relays[Self].insert(&Call);
  return true;
}

/// What the pointers that lie Bytes after each of Addresses may point at.
Flow::Places Flow::pointeesOf(const Places &Addresses, int64_t Bytes,
                              Dispatch &Found) const {
  Places Pointees;
  int64_t Width = DL.getPointerSize();
  for (const auto &[Holder, At] : Addresses) {
    Offset Place = At.plus(Bytes);
    Found.Reads.push_back({Holder, Place});
    for (const auto &[Key, S] : Holder->Slots)
      if (!Key.first->Escape && mayOverlap(S.Place, Width, Place, Width))
        Pointees.push_back({Key.first, S.Target});
  }
  return Pointees;
}

/// What V may point at, at a time when Receiver points into O.
Flow::Places Flow::placesOf(Value *V, Object &O, Value *Receiver,
                            unsigned Loads, Dispatch &Found) const {
  if (std::optional<int64_t> Bytes = V->getPointerOffsetFrom(Receiver, DL))
    return {{&O, O.offsetOf(Receiver).plus(*Bytes)}};
  APInt Bytes(DL.getIndexTypeSizeInBits(V->getType()), 0);
  Value *Base = V->stripAndAccumulateInBoundsConstantOffsets(DL, Bytes);
  auto *Load = dyn_cast<LoadInst>(Base);
  auto *Phi = dyn_cast<PHINode>(Base), *Beside = dyn_cast<PHINode>(Receiver);
  Places Result;
  if (Load && Load->isSimple() && Loads) {
    Result = pointeesOf(
        placesOf(Load->getPointerOperand(), O, Receiver, Loads - 1, Found), 0,
        Found);
  } else if (Phi && Beside && Phi->getParent() == Beside->getParent() &&
             Loads) {
    // LLVM forwards the table of each branch's new object to the call.
    for (auto [From, Own] : zip(Beside->blocks(), Beside->incoming_values()))
      if (O.Pointers.contains(Own))
        append_range(Result, placesOf(Phi->getIncomingValueForBlock(From), O,
                                      Own, Loads - 1, Found));
  } else {
    Found.Values.push_back(Base);
    for (Object *Other : objectsOf(Base))
      Result.push_back({Other, Other->offsetOf(Base)});
  }
  for (auto &[Pointee, At] : Result)
    At = At.plus(Bytes.getSExtValue());
  return Result;
}

/// The library is given a pointer to a pointer to the state.
Flow::Dispatch Flow::dispatchThread(Object &O, Use &U) const {
  Dispatch Found;
  for (const auto &State : pointeesOf({{&O, O.offsetOf(U)}}, 0, Found)) {
    Places Tables = pointeesOf({State}, 0, Found);
    for (int64_t Method : ThreadStateMethods)
      for (const auto &[Code, At] :
           pointeesOf(Tables, Method * DL.getPointerSize(), Found))
        if (auto *F = dyn_cast<Function>(Code->Roots[0].Base);
            F && F->arg_size() == 1)
          Found.Deliveries.push_back({State, F->getArg(0)});
        else
          Found.IsBroken = true;
  }
  return Found;
}

Flow::Dispatch Flow::dispatch(Object &O, Use &U) const {
  if (startsThread(U))
    return dispatchThread(O, U);
  Dispatch Found;
  std::optional<Relay> Passed = matchRelay(cast<CallBase>(*U.getUser()));
  assert(Passed && "only the arguments of relays are listed");
  auto Reach = [&](Value *Callee) {
    auto *F = dyn_cast<Function>(Callee);
    if (!F || !Passed->fits(*F) || !isFollowable(*F)) {
      Found.IsBroken = true;
      return;
    }
    for (auto [Given, Parameter] : zip(Passed->Arguments, F->args()))
      if (Given == &U)
        Found.Deliveries.push_back({{&O, O.offsetOf(U)}, &Parameter});
  };
  Value *Callee = Passed->Callee->get();
  if (isa<Function>(Callee) || !Callee->getType()->isPointerTy())
    Reach(Callee);
  else
    for (const auto &[Code, At] :
         placesOf(Callee, O, U, MaxLoadsToCallee, Found))
      Reach(Code->Roots[0].Base);
  return Found;
}

void Flow::matchCalls() {
  for (Object &O : Objects)
    for (unsigned I = 0; I < O.Relayed.size() && !O.Escape; ++I) {
      Use &U = *O.Relayed[I];
      auto *Call = cast<CallBase>(U.getUser());
      for (auto &[Given, Parameter] : dispatch(O, U).Deliveries) {
        Object &Passed = *Given.first;
        if (startsThread(U))
          pin(Passed, Reason::PassedToUnknownCode, Call, "std::thread");
        Now.Relays[Parameter->getParent()].insert(Call);
        Passed.RelayedTo.insert(Parameter);
        merge(Passed, Parameter, &U, Given.second);
      }
    }
}

void Flow::findUncalled() {
  Now.Uncalled.clear();
  auto Check = [&](Function *F) {
    if (!F || Now.Uncalled.contains(F))
      return;
    std::optional<SmallVector<CallBase *, 2>> Callers = callersOf(*F);
    if (Callers && all_of(*Callers, [&](CallBase *Call) {
          return Now.Uncalled.contains(Call->getFunction());
        }))
      Now.Uncalled.insert(F);
  };
  for (Object &O : Objects)
    Check(dyn_cast<Function>(O.Roots[0].Base));
  for (unsigned I = 0; I < Now.Uncalled.size(); ++I)
    for (Instruction &Each : instructions(*Now.Uncalled[I]))
      if (auto *Call = dyn_cast<CallBase>(&Each))
        Check(Call->getCalledFunction());
}

bool Flow::isNeverComputed(Value *V) const {
  if (auto *Parameter = dyn_cast<Argument>(V))
    return Now.Uncalled.contains(Parameter->getParent());
  auto *I = dyn_cast<Instruction>(V);
  return I && Now.Uncalled.contains(I->getFunction());
}

void Flow::escapeUnknownRelays(Object &O) {
  for (Use *U : O.Relayed) {
    if (O.Escape)
      return;
    Dispatch Found = dispatch(O, *U);
    auto *Call = cast<CallBase>(U->getUser());
    if (Found.IsBroken ||
        any_of(Found.Values,
               [&](Value *V) { return exactOriginOf(V) > Origin::Tabled; }) ||
        any_of(Found.Reads, [&](const auto &Read) {
          return contentOrigin(*Read.first, Read.second, 0) > Origin::Tabled;
        }))
      escape(O, Reason::PassedToUnknownCode, Call,
             Call->getCalledFunction() ? nameOf(*Call->getCalledFunction())
                                       : "an indirect call");
  }
  // No clone is made for the sake of a function, so shared code may call it.
  if (isa<Function>(O.Roots[0].Base) && isReachedByShared(O, Origin::Shared))
    escape(O, Reason::VisibleOutside, nullptr);
}

/// Whether the callee is found by way of what Receiver points at.
static bool isMethodOf(Value *Callee, Value *Receiver, const DataLayout &DL) {
  for (unsigned Loads = 0; Loads < MaxLoadsToCallee; ++Loads) {
    auto *Load = dyn_cast<LoadInst>(Callee->stripInBoundsConstantOffsets());
    if (!Load)
      break;
    Callee = Load->getPointerOperand();
    if (Callee->getPointerOffsetFrom(Receiver, DL))
      return true;
  }
  return false;
}

Origin Flow::relayedOrigin(Argument &Parameter) const {
  Function &F = *Parameter.getParent();
  Origin Worst = callersOf(F) ? Origin::Known : Origin::Foreign;
  for (Value *Source : sources(&Parameter))
    Worst = std::max(Worst, exactOriginOf(Source));
  bool CanBeCloned = false;
  for (CallBase *Call : relaysTo(F)) {
    // Only objects that are followed lead to a function that does not escape.
    // That goes for the state of a thread too.
    std::optional<Relay> Passed = matchRelay(*Call);
    if (!Passed)
      continue;
    Use *Given = Passed->Arguments[Parameter.getArgNo()];
    if (!Given)
      Worst = Origin::Foreign;
    else if (!isMethodOf(Passed->Callee->get(), Given->get(), DL))
      Worst = std::max(Worst, exactOriginOf(Given->get()));
    CanBeCloned |= namedCallback(*Call) && !isOnlyUse(*Passed->Callee);
  }
  return CanBeCloned && (Worst != Origin::Known || !kindOf(&Parameter))
             ? Origin::Shared
             : Worst;
}

} // namespace sluice::splitting
