// Runs Polly on the canonical loops of a kernel, and isl on what it finds.

#include "Polyhedral.h"
#include "CanonicalNest.h"
#include "polly/ScopDetection.h"
#include "polly/ScopInfo.h"
#include "polly/Support/GICHelper.h"
#include "sluice/Stream/NodeBuilder.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Support/SaveAndRestore.h"
#include "isl/aff.h"
#include "isl/ilp.h"
#include "isl/map.h"
#include "isl/set.h"
#include "isl/val.h"
#include <mutex>

using namespace llvm;
using namespace sluice;
using stream::NodeId;

static constexpr unsigned long MaxIslOperations = 4000000;

namespace {
/// The sets of one kernel, over the counters' own values.
class Sets {
public:
  Sets(const stream::Kernel &K, std::map<WindowKey, isl::set> Windows)
      : K(K), Windows(std::move(Windows)) {}

  void classify(int64_t InnerStep, Dependences &Into) const;
  std::string describe() const;

private:
  /// From an iteration to the cell that one tap reaches.
  isl::map relationOf(const stream::Node &N) const;
  /// From an iteration to the cells of one stream that it reads or writes.
  isl::map accesses(unsigned Stream, bool Writes,
                    bool OnlyCertain = false) const;
  isl::set distances(const isl::map &From, const isl::map &To) const;
  isl::set domain() const { return Windows.at({0, 0}); }

  const stream::Kernel &K;
  std::map<WindowKey, isl::set> Windows;
};
} // namespace

/// The values that the counters take in one window.
static isl::set readWindow(polly::Scop &S, ArrayRef<StoreInst *> Marks) {
  isl::map Counters;
  for (StoreInst *Mark : Marks) {
    polly::ScopStmt *Statement = S.getStmtFor(Mark);
    polly::MemoryAccess *Access =
        Statement ? Statement->getArrayAccessOrNULLFor(Mark) : nullptr;
    if (!Access)
      return {};
    isl_map *One = Access->getAccessRelation()
                       .intersect_domain(Statement->getDomain())
                       .release();
    One = isl_map_reset_tuple_id(isl_map_reset_tuple_id(One, isl_dim_in),
                                 isl_dim_out);
    Counters =
        isl::manage(Counters.is_null()
                        ? One
                        : isl_map_flat_range_product(Counters.release(), One));
  }
  return Counters.range();
}

isl::map Sets::relationOf(const stream::Node &N) const {
  const stream::Stream &S = K.Streams[N.Index];
  isl_multi_aff *Cell =
      isl_multi_aff_identity(domain().get_space().map_from_set().release());
  for (unsigned Dim = 0; Dim < K.Rank; ++Dim)
    Cell = isl_multi_aff_set_aff(
        Cell, Dim,
        isl_aff_set_constant_si(isl_multi_aff_get_aff(Cell, Dim),
                                N.Offset[K.firstDim() + Dim]));
  isl_map *Relation = isl_map_from_multi_aff(Cell);
  for (unsigned Dim = K.Rank; Dim--;)
    if (!S.varies(K.firstDim() + Dim))
      Relation = isl_map_project_out(Relation, isl_dim_out, Dim, 1);
  return isl::manage(
             isl_map_set_tuple_name(Relation, isl_dim_out, S.Name.c_str()))
      .intersect_domain(Windows.at(windowOf(K, N)));
}

isl::map Sets::accesses(unsigned Stream, bool Writes, bool OnlyCertain) const {
  isl::map All;
  std::set<std::pair<stream::Tap, WindowKey>> Seen;
  for (const stream::Node &N : K.Nodes) {
    if (!N.isTap() || N.Index != Stream)
      continue;
    if (All.is_null())
      All = isl::map::empty(relationOf(N).get_space());
    if (N.writes() == Writes && !(OnlyCertain && K.windowOf(N).Conditional) &&
        Seen.insert({N.Offset, windowOf(K, N)}).second)
      All = All.unite(relationOf(N));
  }
  return All;
}

/// How far a later iteration lies from an earlier one that shares a cell.
isl::set Sets::distances(const isl::map &From, const isl::map &To) const {
  isl::map Pairs = From.apply_range(To.reverse());
  return isl::manage(
      isl_map_deltas(Pairs.unite(Pairs.reverse())
                         .intersect(isl::map::lex_lt(domain().get_space()))
                         .release()));
}

void Sets::classify(int64_t InnerStep, Dependences &Into) const {
  for (NodeId Id = 0; Id < K.Nodes.size(); ++Id) {
    const stream::Node &N = K.Nodes[Id];
    if (N.Opcode != stream::Op::Store ||
        any_of(ArrayRef(K.Nodes).take_front(Id),
               [&](const stream::Node &Earlier) {
                 return Earlier.Opcode == N.Opcode && Earlier.Index == N.Index;
               }))
      continue;
    isl::map Writes = accesses(N.Index, true);
    for (bool AgainstWrites : {true, false}) {
      isl::set Carried =
          distances(Writes, AgainstWrites ? Writes : accesses(N.Index, false));
      isl::boolean IsEmpty = Carried.is_empty();
      if (IsEmpty.is_true())
        continue;
      if (!Into.Why) {
        Into.Why = IsEmpty.is_error() ? Reason::AnalysisLimit
                   : AgainstWrites    ? Reason::OutputDependence
                                      : Reason::CarriedDependence;
        Into.Culprit = Id;
      }
      // Only iterations of one row, and of one lattice, share a vector.
      isl_set *InRow = isl_set_project_out_all_params(Carried.release());
      for (unsigned Dim = 0; Dim + 1 < K.Rank; ++Dim)
        InRow = isl_set_fix_si(InRow, isl_dim_set, Dim, 0);
      InRow = isl_set_project_out(InRow, isl_dim_set, 0, K.Rank - 1);
      std::string OnLattice =
          "{ [d] : d mod " + std::to_string(InnerStep) + " = 0 }";
      isl::set Within =
          isl::manage(InRow).intersect(isl::set(domain().ctx(), OnLattice));
      if (Within.is_empty().is_true())
        continue;
      isl::val Least = isl::manage(isl_set_dim_min_val(Within.release(), 0));
      Into.SafeWidth = std::min<uint64_t>(
          Into.SafeWidth, Least.is_int().is_true() ? Least.get_num_si() : 1);
    }
  }
}

static std::string printed(char *Text) {
  std::string Result = Text ? Text : "?";
  free(Text);
  return Result;
}

/// Every line would repeat the same list of parameters.
static std::string withoutParameters(char *Printed) {
  std::string Text = printed(Printed);
  return Text.substr(std::min(Text.find('{'), Text.size()));
}

static std::string show(const isl::set &S) {
  return withoutParameters(isl_set_to_str(S.get()));
}

/// In the paper's notation: name[first:end:1]...
static std::string showBox(const isl::set &Cells) {
  auto Bound = [&](isl_pw_aff *Value) {
    isl::pw_aff Simple =
        isl::manage(isl_pw_aff_gist_params(Value, Cells.params().release()))
            .coalesce();
    std::string Text = printed(isl_pw_aff_to_str(Simple.get()));
    StringRef Inner = StringRef(Text).split("{ ").second.rsplit(" }").first;
    return (Inner.consume_front("[(") && Inner.consume_back(")]")) ||
                   Inner.empty()
               ? Inner.str()
               : Text;
  };
  std::string Text = isl_set_get_tuple_name(Cells.get());
  for (isl_size Dim = 0; Dim < isl_set_dim(Cells.get(), isl_dim_set); ++Dim)
    Text +=
        "[" + Bound(isl_set_dim_min(Cells.copy(), Dim)) + ":" +
        Bound(isl_pw_aff_add_constant_val(isl_set_dim_max(Cells.copy(), Dim),
                                          isl_val_one(Cells.ctx().get()))) +
        ":1]";
  return Text;
}

std::string Sets::describe() const {
  std::string Text;
  raw_string_ostream OS(Text);
  isl::set Context = domain().params();
  OS << "  domain: " << show(domain()) << '\n';
  for (const stream::Node &N : K.Nodes)
    if (N.isTap())
      OS << (N.writes() ? "  writes: " : "  reads: ")
         << withoutParameters(
                isl_map_to_str(relationOf(N).gist_domain(domain()).get()))
         << '\n';
  isl::map Later = isl::map::lex_lt(domain().get_space());
  for (unsigned Stream = 0; Stream < K.Streams.size(); ++Stream) {
    isl::map Reads = accesses(Stream, false), Writes = accesses(Stream, true);
    isl::map Defined =
        Later.reverse().apply_range(accesses(Stream, true, true));
    isl::set Carried = distances(Writes, Reads.unite(Writes));
    if (Carried.is_empty().is_false())
      OS << "  distances of " << K.Streams[Stream].Name << ": "
         << show(Carried.coalesce().gist_params(Context)) << '\n';
    for (const auto &[Label, Cells] :
         {std::pair("live-in", Reads.subtract(Defined).range()),
          std::pair("live-out", Writes.range())})
      if (Cells.is_empty().is_false())
        OS << "  " << Label << ": " << show(Cells.gist_params(Context))
           << "\n  " << Label << " box: " << showBox(Cells) << '\n';
  }
  return Text;
}

/// Gives the parameters their source names, and drops the bounds that Polly
/// takes from the 64-bit type.
static isl::set nameParameters(isl::set Cells, polly::Scop &S,
                               const CanonicalNest &Nest,
                               function_ref<std::string(Atom)> NameOf) {
  isl_set *Named = Cells.gist_params(S.getContext())
                       .align_params(S.getParamSpace())
                       .release();
  StringSet<> Taken = {"i0", "i1", "i2"};
  for (auto [Index, Parameter] : enumerate(S.parameters())) {
    auto *Unknown = dyn_cast<SCEVUnknown>(Parameter);
    std::string Name = "p";
    if (Unknown && isa<Argument>(Unknown->getValue()))
      Name = join(
          map_range(
              Nest.Parameters[cast<Argument>(Unknown->getValue())->getArgNo()],
              NameOf),
          "_");
    Named = isl_set_set_dim_name(Named, isl_dim_param, Index,
                                 stream::uniqueName(Name, Taken).c_str());
  }
  return isl::manage(Named);
}

Dependences sluice::analyseDependences(const stream::Kernel &K,
                                       const AffineModel &Model, Module &M,
                                       ScratchAnalyses &Analyses,
                                       function_ref<std::string(Atom)> NameOf,
                                       bool DescribeSets) {
  CanonicalNest Nest = buildNest(K, Model, M, DescribeSets);
  Function &F = *Nest.Code;
  Dependences Result = {Reason::AnalysisLimit, stream::NoNode, 1};
  {
    // Polly's switches are process-wide, and the user may run Polly too.
    static std::mutex PollyLock;
    std::lock_guard Lock(PollyLock);
    SaveAndRestore Always(polly::PollyProcessUnprofitable, true);
    auto &DT = Analyses.get<DominatorTreeAnalysis>(F);
    auto &SE = Analyses.get<ScalarEvolutionAnalysis>(F);
    auto &Loops = Analyses.get<LoopAnalysis>(F);
    auto &AA = Analyses.get<AAManager>(F);
    auto &Regions = Analyses.get<RegionInfoAnalysis>(F);
    OptimizationRemarkEmitter Remarks(&F, nullptr);
    polly::ScopDetection Detection(DT, SE, Loops, Regions, AA, Remarks);
    Detection.detect(F);
    polly::ScopInfo Info(M.getDataLayout(), Detection, SE, Loops, AA, DT,
                         Analyses.get<AssumptionAnalysis>(F), Remarks);
    polly::Scop *S = Detection.begin() == Detection.end()
                         ? nullptr
                         : Info.getScop(*Detection.begin());
    if (S) {
      polly::IslMaxOperationsGuard Budget(S->getIslCtx().get(),
                                          MaxIslOperations);
      std::map<WindowKey, isl::set> Windows;
      for (auto &[Key, Marks] : Nest.Marks) {
        isl::set Cells = readWindow(*S, Marks);
        // Polly drops a statement that never runs. The first is the domain.
        if (Cells.is_null() && !Windows.empty() && !Budget.hasQuotaExceeded())
          Windows[Key] = isl::set::empty(Windows.begin()->second.get_space());
        else
          Windows[Key] = nameParameters(Cells, *S, Nest, NameOf);
      }
      if (!Windows.begin()->second.is_null()) {
        Sets Kernel(K, std::move(Windows));
        Dependences Found;
        Kernel.classify(Model.Sparse ? Model.Sparse->Step : 1, Found);
        if (!Budget.hasQuotaExceeded())
          Result = std::move(Found);
        if (DescribeSets)
          Result.Sets = Kernel.describe();
      }
    }
  }
  Analyses.forget();
  return Result;
}
