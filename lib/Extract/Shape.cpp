// Decides which kernels a nest becomes. A kernel is one chain of at most three
// loops, so any other shape is taken apart until only such chains are left.

#include "Distribute.h"
#include "Fortran/Buffers.h"
#include "Fortran/Flang.h"
#include "Launches.h"
#include "LoopTree.h"
#include "OuterLoop.h"
#include "Replay.h"
#include "Slices.h"
#include "Unblock.h"
#include "sluice/Support/Reasons/Fortran.def"
#include "sluice/Support/Reasons/Nest.def"

using namespace llvm;
using namespace sluice;
using stream::NumDims;

/// Each loop that moves into the stub costs a copy of the nest.
static constexpr unsigned MaxDepth = 12;

namespace {
class Shaper {
public:
  Shaper(const PreparedNest &Whole, CopyAnalyses &Analyses,
         ExtractOptions Options)
      : Whole(Whole), Analyses(Analyses), Options(Options) {}

  Expected<Launches> ofNest(const PreparedNest &Nest);

private:
  void describe(Launches &All, const Twine &Step) const;
  std::string describeSiblings(const PreparedNest &Nest);
  Expected<Launches> ofChain(const PreparedNest &Nest);
  Expected<Launches> ofSlices(const PreparedNest &Nest, unsigned Depth);
  Expected<Launches> ofSiblings(const PreparedNest &Nest);
  Expected<Launches> withLoopInStub(const PreparedNest &Nest);
  std::optional<Launches> ofUnblocked(const Unblocked &Plain);
  Expected<Launches> ofOneLoop(const PreparedNest &Nest);

  const PreparedNest &Whole;
  CopyAnalyses &Analyses;
  ExtractOptions Options;
};
} // namespace

/// The steps stand before the first kernel's model, outermost first.
void Shaper::describe(Launches &All, const Twine &Step) const {
  if (Options.DescribeSets)
    All.Parts.front().Sets.insert(0, Step.str());
}

/// Polly's model of the arrays that the loops write, before they are parted.
std::string Shaper::describeSiblings(const PreparedNest &Nest) {
  if (!Options.DescribeSets)
    return "";
  PreparedNest Copy = copyOf(Nest);
  LoopTree Tree(Copy, Analyses);
  std::optional<NestAnalysis> Found;
  if (Tree.analyse())
    Found = Tree.findDependences(to_vector(seq<unsigned>(Tree.Arrays.size())),
                                 /*WithText=*/true);
  Analyses.forget();
  return Found ? Found->Text : "";
}

Expected<Launches> Shaper::ofChain(const PreparedNest &Nest) {
  Options.MayRunAgain = &Nest == &Whole;
  Expected<Part> Only = extractPart(Nest, Analyses, Options);
  if (!Only)
    return Only.takeError();
  return Launches(std::move(*Only));
}

static bool readsAcrossRounds(const Launches &Reader, const Launches &Writer) {
  return any_of(Reader.Parts,
                [](const Part &P) { return P.EarlyStreams && !P.Repeats; }) &&
         any_of(Writer.Parts, std::mem_fn(&Part::Repeats));
}

/// Distributes the loops up to Depth.
Expected<Launches> Shaper::ofSlices(const PreparedNest &Nest, unsigned Depth) {
  Expected<std::vector<Slice>> Slices = distribute(Nest, Analyses, Depth);
  if (!Slices)
    return Slices.takeError();
  std::optional<Launches> All;
  for (const Slice &S : *Slices) {
    bool IsOneLoop = hasSingleElement(Analyses.get<LoopAnalysis>(*S.Nest.Body));
    Expected<Launches> Next =
        Depth == 1 && IsOneLoop ? ofNest(S.Nest) : ofChain(S.Nest);
    Analyses.forget();
    if (!Next)
      return Next.takeError();
    // Reads that are out of turn are guarded only within one round.
    if (All &&
        (readsAcrossRounds(*All, *Next) || readsAcrossRounds(*Next, *All)))
      return refuse(Reason::TooDeep, Nest.Code->Where);
    Next->Parts.front().NumSharedLoops = S.NumSharedLoops;
    if (All)
      append(*All, std::move(*Next));
    else
      All.emplace(std::move(*Next));
  }
  if (Slices->size() > 1)
    describe(*All, "  transformation: loops distributed into " +
                       Twine(All->Parts.size()) + " kernels\n");
  return std::move(*All);
}

Expected<Launches> Shaper::ofSiblings(const PreparedNest &Nest) {
  std::optional<Replayed> Without = replayScratchArrays(Nest, Analyses);
  Expected<Launches> All = ofSlices(Without ? Without->Rest : Nest, NumDims);
  if (!All)
    return All;
  describe(*All, describeSiblings(Nest) +
                     (Without ? "  transformation: scratch arrays are private, "
                                "and are computed where they are read\n"
                              : ""));
  if (!Without)
    return All;
  for (const PreparedNest &Last : Without->LastContents) {
    Expected<Launches> Stores = ofSlices(Last, NumDims);
    if (!Stores)
      return Stores.takeError();
    for (auto [Index, P] : enumerate(Stores->Parts)) {
      P.NumPartsApart = All->Parts.size() + Index;
      // An array that is updated in place needs all the iterations.
      P.Positions.clear();
    }
    append(*All, std::move(*Stores));
  }
  prepend(std::move(Without->Head), *Without->Open, Without->Given, *All);
  return All;
}

Expected<Launches> Shaper::withLoopInStub(const PreparedNest &Nest) {
  Expected<Iteration> Once = takeOuterLoop(Nest, Analyses);
  if (!Once)
    return Once.takeError();
  // An array that is declared round the loop lasts through its rounds.
  Once->Nest.UsedElsewhere.insert_range(Nest.Temporaries);
  Expected<Launches> All = ofNest(Once->Nest);
  Analyses.forget();
  if (All && !repeat(*All, Once->Carried))
    return refuse(Reason::TooDeep, Nest.Code->Where);
  if (All)
    describe(
        *All,
        "  transformation: a launch for each iteration of the outer loop\n");
  return All;
}

static bool mayRunInAnyOrder(const stream::Kernel &K) {
  return K.isStreamKernel() &&
         all_of(K.Accumulators,
                [](const stream::Accumulator &A) { return A.Fold; });
}

std::optional<Launches> Shaper::ofUnblocked(const Unblocked &Plain) {
  std::optional<Launches> All = expectedToOptional(ofNest(Plain.Nest));
  Analyses.forget();
  if (All && !Plain.KeepsOrder &&
      (!All->isOneLaunch() || !mayRunInAnyOrder(All->Parts.front().Kernel)))
    return std::nullopt;
  if (All)
    describe(*All, "  transformation: blocks joined\n");
  return All;
}

Expected<Launches> Shaper::ofOneLoop(const PreparedNest &Nest) {
  unsigned Depth = depthOf(Analyses.get<LoopAnalysis>(*Nest.Body));
  if (Depth > MaxDepth)
    return refuse(Reason::TooDeep, Nest.Code->Where);
  std::optional<Unblocked> Plain = unblock(Nest, Analyses);
  if (std::optional<Launches> All = Plain ? ofUnblocked(*Plain) : std::nullopt)
    return std::move(*All);
  // A box round blocks that have to stay would reach past the grid.
  if (Depth > NumDims || (Plain && !Plain->KeepsOrder))
    return withLoopInStub(Nest);
  if (Depth ==
      Analyses.get<LoopAnalysis>(*Nest.Body).getLoopsInPreorder().size())
    return ofChain(Nest);
  Expected<Launches> Distributed = ofSiblings(Nest);
  Analyses.forget();
  // A launch for each plane is still worth it, but not one for each row.
  if (Distributed || Depth < NumDims)
    return Distributed;
  std::optional<Launches> ByPlanes = expectedToOptional(withLoopInStub(Nest));
  if (!ByPlanes)
    return Distributed;
  consumeError(Distributed.takeError());
  return std::move(*ByPlanes);
}

Expected<Launches> Shaper::ofNest(const PreparedNest &Nest) {
  if (Error E = checkLoopForms(Nest, Analyses))
    return std::move(E);
  return hasSingleElement(Analyses.get<LoopAnalysis>(*Nest.Body))
             ? ofOneLoop(Nest)
             : ofSlices(Nest, 1);
}

static Expected<Nest> extractCopy(const MarkedCode &Code,
                                  ExtractOptions Options) {
  CopyAnalyses Analyses;
  Expected<PreparedNest> Prepared = prepareNest(Code, Analyses, Options.Which);
  if (!Prepared)
    return Prepared.takeError();
  PreparedNest Whole = withoutLocalArrays(*Prepared);
  Expected<Launches> All = Shaper(Whole, Analyses, Options).ofNest(Whole);
  Analyses.forget();
  if (!All)
    return All.takeError();
  if (Whole.Body->hasFnAttribute(fortran::IndependentAttribute) &&
      !fortran::isIndependent(*All))
    return refuse(Reason::OverlappingSides, Code.Where);
  fortran::provideBuffers(*All);
  Nest Result = finish(std::move(*All));
  Result.Inputs = Prepared->Inputs;
  for (Argument &Unused : drop_begin(Result.Stub->args(), Result.Inputs.size()))
    Result.Inputs.push_back(PoisonValue::get(Unused.getType()));
  Result.WhyMissed = Prepared->WhyMissed;
  return Result;
}

Expected<Nest> sluice::extractNest(const MarkedCode &Code,
                                   ExtractOptions Options) {
  Expected<Nest> Plain = extractCopy(Code, Options);
  if (Plain)
    return Plain;
  Refusal Why = takeRefusal(Plain.takeError());
  if (is_contained({Reason::ArrayTemporary, Reason::OverlappingSides},
                   Why.Why) &&
      fortran::allowBuffers(Code))
    if (std::optional<Nest> Buffered =
            expectedToOptional(extractCopy(Code, Options)))
      return std::move(*Buffered);
  return make_error<Refusal>(std::move(Why));
}
