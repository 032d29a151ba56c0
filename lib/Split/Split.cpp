// The splitter's rounds. Each analyses the module afresh and plans every
// object. It then either specialises code for the plans that need it, or
// applies the plans that are ready. Most modules need one round, which changes
// nothing.

#include "sluice/Split/Split.h"
#include "Analysis/Rounding.h"
#include "Plan/Frequencies.h"
#include "Plan/Homes.h"
#include "Report/Remarks.h"
#include "Rewrite/AlignedBlocks.h"
#include "Rewrite/InlineBuffers.h"
#include "Rewrite/Loans.h"
#include "Rewrite/Specialise.h"
#include "Rewrite/Vectors.h"
#include "sluice/Support/Reasons/Split.def"
#include "llvm/Analysis/GlobalsModRef.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::splitting;

static constexpr unsigned MaxSpecialisingRounds = 12, MaxRewritingRounds = 6;

namespace {
class Splitter {
public:
  Splitter(Module &M, FunctionAnalysisManager &FAM,
           const SplitSettings &Settings, raw_ostream *Log)
      : M(M), FAM(FAM), Settings(Settings), Log(Log), Cloner(M) {}
  /// Returns whether the module changed.
  bool run();

private:
  bool runRound(bool MayHope = true);
  bool lendCopies(ArrayRef<const Plan *> Plans);
  bool detachBuffers(ArrayRef<KeptObject> Kept, PlanContext &Context);
  void apply(ArrayRef<const Plan *> Plans, Flow &Pointers);

  Module &M;
  FunctionAnalysisManager &FAM;
  SplitSettings Settings;
  raw_ostream *Log;
  Specialiser Cloner;
  std::vector<NewLocal> Locals;
  unsigned SpecialisingRounds = 0, RewritingRounds = 0;
};
} // namespace

static bool isBeforeLink(const SplitSettings &Settings) {
  return Settings.LinkFollows ||
         Settings.Phase == ThinOrFullLTOPhase::ThinLTOPreLink;
}

/// The other objects that O is copied to, or from.
static SmallVector<const Object *>
copyPartners(const Object &O, AccessKind Kind, const Flow &Pointers) {
  SmallVector<const Object *> Partners;
  for (const auto &[Address, A] : O.Accesses)
    if (A.Kind == Kind)
      for (const Object *Other : Pointers.objectsOf(A.otherEnd()))
        if (Other != &O && Other->isCandidate())
          Partners.push_back(Other);
  return Partners;
}

/// A copy between two objects is rewritten for one of them in a round. Targets
/// go first: what they never read is then not read from the source either.
static SmallVector<const Plan *> chooseIndependent(ArrayRef<const Plan *> Ready,
                                                   const Flow &Pointers) {
  SmallVector<const Plan *> Order(Ready), Chosen;
  SmallPtrSet<const Object *, 8> Planned, Taken;
  for (const Plan *P : Ready)
    Planned.insert(P->Subject);
  std::stable_partition(Order.begin(), Order.end(), [&](const Plan *P) {
    return none_of(copyPartners(*P->Subject, AccessKind::CopyOut, Pointers),
                   [&](const Object *O) { return Planned.contains(O); });
  });
  for (const Plan *P : Order) {
    auto IsFree = [&](AccessKind Kind) {
      return none_of(copyPartners(*P->Subject, Kind, Pointers),
                     [&](const Object *O) { return Taken.contains(O); });
    };
    if (IsFree(AccessKind::CopyIn) && IsFree(AccessKind::CopyOut)) {
      Taken.insert(P->Subject);
      Chosen.push_back(P);
    }
  }
  return Chosen;
}

void Splitter::apply(ArrayRef<const Plan *> Plans, Flow &Pointers) {
  for (const Plan *P : Plans)
    reportSplit(*P, M, Log);
  FAM.clear();
  Cloner.forgetClones();
  Edits Pending;
  for (const Plan *P : Plans)
    applySplit(*P, Pointers, Pending, Locals);
  SmallPtrSet<const Object *, 4> Widened;
  for (const Plan *P : Plans)
    for (const Object *Owner : P->Widened)
      if (Widened.insert(Owner).second)
        widenOwner(*Owner, P->NoteDistance);
  // A GPU has no such fence, and its allocator has atomics of its own.
  if (isBeforeLink(Settings) && !M.getTargetTriple().isGPU())
    for (const Plan *P : Plans)
      fenceHeapBlocks(*P->Subject);
  Pending.apply();
  ++RewritingRounds;
}

/// Returns whether any plan had a loan that needs a copy.
bool Splitter::lendCopies(ArrayRef<const Plan *> Plans) {
  if (all_of(Plans, [](const Plan *P) { return P->Loans.empty(); }))
    return false;
  FAM.clear();
  for (const Plan *P : Plans)
    for_each(P->Loans, lendCopy);
  ++SpecialisingRounds;
  return true;
}

/// Returns whether any object was a small vector.
bool Splitter::detachBuffers(ArrayRef<KeptObject> Kept, PlanContext &Context) {
  bool Changed = false;
  for (const KeptObject &Each : Kept)
    Changed |= detachInlineBuffer(*Each.Subject, Context, [&] {
      reportDetachedBuffer(*Each.Subject, M, Log);
    });
  if (!Changed)
    return false;
  FAM.clear();
  ++SpecialisingRounds;
  return true;
}

/// Returns whether another round may find more.
bool Splitter::runRound(bool MayHope) {
  Flow Pointers(M, FAM, MayHope);
  Frequencies Weights(Pointers, FAM);
  PlanContext Context{Pointers, Weights, FAM, M.getDataLayout(), Settings};
  std::deque<Plan> Plans;
  std::vector<KeptObject> Kept;
  SmallVector<const Object *> Waiting;
  SmallVector<const Plan *> Ready;
  for (const Object &O : Pointers.objects()) {
    if (!O.isCandidate())
      continue;
    std::variant<Plan, Fault> Result =
        O.Escape ? *O.Escape : planSplit(O, Context);
    if (auto *Why = std::get_if<Fault>(&Result))
      Kept.push_back({&O, *Why});
    else if (std::get<Plan>(Result).NeedsSpecialising)
      Waiting.push_back(&O);
    else
      Ready.push_back(&Plans.emplace_back(std::get<Plan>(std::move(Result))));
  }
  if (SpecialisingRounds < MaxSpecialisingRounds &&
      Cloner.run(Waiting, Pointers, FAM)) {
    ++SpecialisingRounds;
    return true;
  }
  if (Pointers.hasHoped() && !Ready.empty())
    return runRound(/*MayHope=*/false);

  if (SpecialisingRounds < MaxSpecialisingRounds &&
      (lendCopies(Ready) || detachBuffers(Kept, Context)))
    return true;
  agreeOnDistances(Plans);
  erase_if(Ready, [&](const Plan *P) {
    std::optional<Fault> Why =
        P->Loans.empty() ? checkStackGrowth(*P, Pointers)
                         : Fault{Reason::SplitLimit, nullptr, "clones"};
    if (Why)
      Kept.push_back({P->Subject, *Why});
    return Why.has_value();
  });

  // An owner that grows keeps its own layout.
  erase_if(Ready, [&](const Plan *P) {
    return any_of(Plans, [&](const Plan &Held) {
      return is_contained(Held.Widened, P->Subject);
    });
  });

  SmallVector<const Plan *> Chosen = chooseIndependent(Ready, Pointers);
  bool HasMore =
      RewritingRounds + 1 < MaxRewritingRounds &&
      any_of(Chosen, [&](const Plan *P) {
        return !copyPartners(*P->Subject, AccessKind::CopyIn, Pointers)
                    .empty() ||
               !copyPartners(*P->Subject, AccessKind::CopyOut, Pointers)
                    .empty();
      });
  if (!HasMore && !Settings.LinkFollows && (Log || wantsRemarks(M))) {
    for (const Object *O : Waiting)
      Kept.push_back({O, {Reason::MixedPointers}});
    for (const Plan *P : Ready)
      if (!is_contained(Chosen, P))
        Kept.push_back(
            {P->Subject, {Reason::SplitLimit, nullptr, "chains of copies"}});
    reportKept(Kept, M, Context, Log);
  }
  if (!Chosen.empty())
    apply(Chosen, Pointers);
  return HasMore;
}

/// Constructors and destructors are called by way of aliases, which a link has
/// not removed yet. Returns whether there were any.
static bool resolveAliases(Module &M) {
  SmallVector<GlobalValue *> Kept;
  for (bool ByCompiler : {false, true})
    collectUsedGlobalVariables(M, Kept, ByCompiler);
  size_t Before = M.alias_size();
  for (GlobalAlias &Alias : make_early_inc_range(M.aliases()))
    if (auto *F = dyn_cast<Function>(Alias.getAliasee());
        F && F->hasLocalLinkage() && Alias.hasLocalLinkage() &&
        !is_contained(Kept, &Alias)) {
      Alias.replaceAllUsesWith(F);
      Alias.eraseFromParent();
    }
  return M.alias_size() != Before;
}

bool Splitter::run() {
  bool HadAliases = resolveAliases(M);
  bool HasStandIns = exposeAlignedBlocks(M, FAM);
  while (runRound())
    ;
  if (HasStandIns) {
    restoreAlignedBlocks(M);
    FAM.clear();
  }
  promoteLocals(Locals, Settings.ByType, FAM);
  return HadAliases || HasStandIns || SpecialisingRounds || RewritingRounds;
}

SmallVector<Function *> sluice::splitStructs(Module &M,
                                             ModuleAnalysisManager &MAM,
                                             const SplitSettings &Settings,
                                             raw_ostream *Log) {
  auto &FAM = MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  SmallVector<Function *> Changed;
  if ((isBeforeLink(Settings) && mayMeetVectorCalls(M, FAM)) ||
      !Splitter(M, FAM, Settings, Log).run())
    return Changed;
  // GlobalsAA outlives everything that does not name it, and we move globals.
  PreservedAnalyses Preserved = PreservedAnalyses::none();
  Preserved.abandon<GlobalsAA>();
  MAM.invalidate(M, Preserved);
  for (Function &F : M)
    if (F.hasFnAttribute(ChangedAttribute)) {
      F.removeFnAttr(ChangedAttribute);
      Changed.push_back(&F);
    }
  return Changed;
}
