// Each store of a kernel ends a statement, with the loads before it. Accesses
// in another window are a statement of their own. A stream is an array, and its
// subscripts are the counters plus the tap.

#include "Dependences.h"
#include "Colours.h"
#include "Polyhedral.h"
#include "sluice/Support/Reasons/Nest.def"
#include "llvm/ADT/MapVector.h"

using namespace llvm;
using namespace sluice;
using stream::Node;
using stream::NumDims;
using stream::Op;

/// Polly's time grows faster than the number of statements. With more stores,
/// each window has one statement for its loads and one for its stores.
static constexpr unsigned MaxSeparateStores = 8;

namespace {
class StatementBuilder {
public:
  StatementBuilder(const stream::Kernel &K, const AffineModel &Model,
                   const Colouring &Colours)
      : K(K), Model(Model), Colours(Colours) {}
  /// Has the streams that the kernel writes, or all.
  CanonicalNest run(bool AllStreams);

private:
  /// The cuts that are passed, those that are ahead, and the colour.
  using WindowKey = std::tuple<uint64_t, uint64_t, Colour>;
  using Groups = MapVector<WindowKey, SmallVector<const Node *>,
                           std::map<WindowKey, unsigned>>;

  void addStatement(const WindowKey &Where, ArrayRef<const Node *> Accesses);
  void flush();

  const stream::Kernel &K;
  const AffineModel &Model;
  const Colouring &Colours;
  CanonicalNest Nest;
  /// The accesses that are in no statement yet.
  Groups Loads, Stores;
};
} // namespace

void StatementBuilder::addStatement(const WindowKey &Where,
                                    ArrayRef<const Node *> Accesses) {
  CanonicalNest::Statement &S = Nest.Statements.emplace_back();
  append_range(S.Loops, seq(K.Rank));
  const auto &[Passed, Ahead, Congruences] = Where;
  for (const auto &[Value, Modulus] : Congruences)
    S.Conditions.push_back({Value, Modulus});
  for (auto [Index, T] : enumerate(Model.Cuts)) {
    Polynomial Beyond = Polynomial::of(T.Cut.Dim) - T.Value;
    if (Passed >> Index & 1)
      S.Conditions.push_back({Beyond});
    if (Ahead >> Index & 1)
      S.Conditions.push_back({-1 - Beyond});
  }
  std::set<std::tuple<uint64_t, stream::Tap, bool, bool>> Seen;
  for (const Node *N : Accesses) {
    bool MaySkip = N->writes() && K.windowOf(*N).Conditional;
    if (!Seen.insert({N->Index, N->Offset, N->writes(), MaySkip}).second)
      continue;
    CanonicalNest::Access A = {unsigned(N->Index), {}, N->writes(), MaySkip};
    for (unsigned Dim = K.firstDim(); Dim < NumDims; ++Dim)
      if (K.Streams[N->Index].varies(Dim))
        A.Subscripts.push_back(Polynomial::of(Dim) + N->Offset[Dim]);
    S.Accesses.push_back(std::move(A));
  }
  if (const Node *Last = Accesses.back(); Last->Line)
    S.Place = std::to_string(Last->Line) + ":" + std::to_string(Last->Column);
}

/// Loads that move ahead of stores can only seem to need more of the old
/// values.
void StatementBuilder::flush() {
  for (auto &[Where, Group] : Loads)
    if (!Stores.empty() && Where == Stores.front().first)
      Stores.front().second.insert(Stores.front().second.begin(), Group.begin(),
                                   Group.end());
    else
      addStatement(Where, Group);
  for (auto &[Where, Group] : Stores)
    addStatement(Where, Group);
  Loads.clear();
  Stores.clear();
}

CanonicalNest StatementBuilder::run(bool AllStreams) {
  for (unsigned Dim = K.firstDim(); Dim < NumDims; ++Dim)
    Nest.Loops.push_back({Dim, Model.Dims[Dim].Lo, *Model.Dims[Dim].Hi});
  for (const stream::Stream &S : K.Streams)
    Nest.Arrays.push_back(S.Name);
  std::vector<bool> IsModelled(K.Streams.size(), AllStreams);
  unsigned NumStores = 0;
  for (const Node &N : K.Nodes)
    if (N.Opcode == Op::Store) {
      IsModelled[N.Index] = true;
      ++NumStores;
    }
  for (const Node &N : K.Nodes) {
    if (!N.isTap() || !IsModelled[N.Index])
      continue;
    stream::Window W = K.windowOf(N);
    WindowKey Where = {W.CutsPassed, W.CutsAhead,
                       Colours.OfMask.lookup(N.Mask)};
    (N.writes() ? Stores : Loads)[Where].push_back(&N);
    if (N.writes() && NumStores <= MaxSeparateStores)
      flush();
  }
  flush();
  return std::move(Nest);
}

static stream::Offsets distanceOf(const Dependence &D) {
  auto Narrow = [](int64_t Bound) {
    return std::clamp<int64_t>(Bound, INT32_MIN, INT32_MAX);
  };
  stream::Offsets Box;
  transform(D.Least, Box.Lo.end() - D.Least.size(), Narrow);
  transform(D.Greatest, Box.Hi.end() - D.Greatest.size(), Narrow);
  return Box;
}

/// Leaves out a distance that another includes.
static void addDistance(std::vector<stream::Offsets> &All,
                        const stream::Offsets &New) {
  auto Includes = [](const stream::Offsets &A, const stream::Offsets &B) {
    return A.contains(B.Lo) && A.contains(B.Hi);
  };
  if (any_of(All, [&](auto &Old) { return Includes(Old, New); }))
    return;
  erase_if(All, [&](auto &Old) { return Includes(New, Old); });
  All.push_back(New);
}

/// The first store with a dependence, and preferably one on another store.
static void blame(const stream::Kernel &K, const Dependence &D,
                  Dependences &Result) {
  auto IsStore = [&](const Node &N) {
    return N.Opcode == Op::Store && N.Index == D.Array;
  };
  stream::NodeId Store = find_if(K.Nodes, IsStore) - K.Nodes.begin();
  bool IsOutput = D.Kind == Dependence::Output;
  if (Store < Result.Culprit || (Store == Result.Culprit && IsOutput)) {
    Result.Culprit = Store;
    Result.Why =
        IsOutput ? Reason::OutputDependence : Reason::CarriedDependence;
  }
}

unsigned sluice::safeWidthOf(ArrayRef<stream::Offsets> Distances,
                             int64_t InnerStep) {
  unsigned Width = stream::UnboundedWidth;
  for (const stream::Offsets &D : Distances) {
    int32_t Least = std::min<uint64_t>(
        alignTo(std::max(D.Lo[stream::InnerDim], 1), InnerStep), INT32_MAX);
    if (D.contains({0, 0, Least}))
      Width = std::min<unsigned>(Width, Least);
  }
  return Width;
}

static Dependences analyse(const stream::Kernel &K, const AffineModel &Model,
                           const Colouring &Colours, Module &M,
                           function_ref<std::string(Atom)> NameOf) {
  // Without a store before a load, each load sees a value from before the nest.
  std::set<uint64_t> Stored;
  bool MayOverwrite = false;
  for (const Node &N : K.Nodes) {
    if (N.Opcode == Op::Store)
      Stored.insert(N.Index);
    MayOverwrite |= N.Opcode == Op::Load && Stored.count(N.Index);
  }
  std::optional<NestAnalysis> Found =
      analyseNest(StatementBuilder(K, Model, Colours).run(bool(NameOf)), M,
                  {MayOverwrite, NameOf});
  if (!Found)
    return {Reason::AnalysisLimit, stream::NoNode, 1};
  Dependences Result;
  Result.Sets = std::move(Found->Text);
  for (const Dependence &D : Found->Dependences) {
    if (MayOverwrite && !Found->IsLiveIn[D.Array])
      Result.Overwritten.insert(D.Array);
    if (!D.isCarried())
      continue;
    addDistance(Result.Distances, distanceOf(D));
    blame(K, D, Result);
  }
  Result.SafeWidth =
      safeWidthOf(Result.Distances, Model.Sparse ? Model.Sparse->Step : 1);
  return Result;
}

Dependences sluice::analyseDependences(const Draft &Body, AffineModel &Model,
                                       Stub &Host,
                                       function_ref<std::string(Atom)> NameOf) {
  const stream::Kernel &K = Body.Kernel;
  Module &M = *Host.B.GetInsertBlock()->getModule();
  Dependences Plain = analyse(K, Model, Colouring(), M, NameOf);
  if (Plain.Distances.empty())
    return Plain;
  // Colours may need guards, so they count only where they help.
  Colouring Colours = findColours(Body, Host);
  if (Colours.OfMask.empty())
    return Plain;
  Dependences Coloured = analyse(K, Model, Colours, M, NameOf);
  if (Coloured.Why && Coloured.SafeWidth <= Plain.SafeWidth)
    return Plain;
  guardColours(Colours, Model, Host);
  Coloured.Interleaved = !Coloured.Why;
  return Coloured;
}
