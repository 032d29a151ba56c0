// The top module. All streams have one shape, and each stage has an attribute
// bit that is set inside its domain. Where it is clear the old cells pass
// through, which gives borders, leftover steps and zero steps alike.

#include "sluice/SPD/Emit.h"
#include "KernelModule.h"
#include "sluice/Schedule/Pipeline.h"
#include "sluice/Support/Diagnostics.h"
#include <map>
#include <set>

using namespace sluice;
using namespace sluice::spd;
using llvm::DebugLoc;
using llvm::Expected;
using llvm::Twine;
using std::string;
using stream::Kernel;
using stream::Node;

namespace {

/// A pipeline, or a kernel alone, as far as the top module cares.
struct Plan {
  string Name;
  Interface Host;
  std::vector<string> BufferNames;
  /// For each stage.
  std::vector<const Kernel *> Kernels;
};

} // namespace

static Plan planKernel(const Kernel &K) {
  Plan P{K.Name};
  P.Host.Rank = K.Rank;
  P.Host.Stages.emplace_back();
  P.Kernels.push_back(&K);
  for (const stream::Stream &S : K.Streams) {
    P.Host.Stages[0].Buffers.push_back(P.BufferNames.size());
    P.BufferNames.push_back(S.Name);
  }
  return P;
}

/// A module has an output for each stream, and two could not be merged.
static bool writesAnArrayTwice(const Kernel &K, const stream::Call &C) {
  std::map<unsigned, uint64_t> Writers;
  return llvm::any_of(K.Nodes, [&](const Node &N) {
    return N.Opcode == stream::Op::Store &&
           Writers.emplace(C.Arrays[N.Index], N.Index).first->second != N.Index;
  });
}

static Expected<Plan> planRegion(const stream::Module &M, unsigned Steps,
                                 const DebugLoc &Where) {
  const stream::Region &R = M.Regions.front();
  Plan P{R.Name};
  P.Host.Steps = R.Repeats ? Steps : 1;
  Expected<schedule::Pipeline> Pipeline =
      schedule::buildPipeline(M, {schedule::Form::Exact, P.Host.Steps}, Where);
  if (!Pipeline)
    return Pipeline.takeError();
  P.Host.Rank = Pipeline->Rank;
  for (const schedule::Buffer &B : Pipeline->Buffers)
    P.BufferNames.push_back(R.Arrays[B.Array].Name);
  // A stage without stores can still set errno, so none is left out.
  for (auto [Step, Roles] : llvm::enumerate(Pipeline->Roles))
    for (auto [Index, C] : llvm::enumerate(R.Calls)) {
      const Kernel &K = *P.Kernels.emplace_back(&M.Kernels[C.Kernel]);
      if (writesAnArrayTwice(K, C))
        return refuse(Reason::CannotFuse, Where,
                      {K.Location, "it writes one array in two ways"});
      Stage &S =
          P.Host.Stages.emplace_back(Stage{unsigned(Step), unsigned(Index)});
      for (unsigned Array : C.Arrays)
        S.Buffers.push_back(Roles[Array]);
    }
  return P;
}

/// Follows the errors of a strip's cut edge through the stages. The host turns
/// off iterations that would store outside the strip, as their cells would wrap
/// into the next row; so a stage spreads errors by the whole span of its taps.
static void findHalo(Plan &P) {
  for (unsigned D = 0; D < NumDims; ++D)
    for (int Side : {-1, 1}) {
      std::vector<int64_t> Errors(P.BufferNames.size());
      int64_t &Halo = (Side < 0 ? P.Host.HaloLo : P.Host.HaloHi)[D];
      for (auto [S, K] : llvm::zip(P.Host.Stages, P.Kernels)) {
        int64_t Before = 0, Ahead = 0, Behind = 0;
        for (const Node &N : K->Nodes) {
          if (!N.isTap())
            continue;
          int64_t Tap = int64_t(Side) * N.Offset[D];
          Before = std::max(Before, Errors[S.Buffers[N.Index]]);
          Ahead = std::max(Ahead, Tap);
          Behind = N.writes() ? std::max(Behind, -Tap) : Behind;
        }
        Halo = std::max(Halo, Before + Ahead + Behind);
        for (const Node &N : K->Nodes)
          if (N.writes())
            Errors[S.Buffers[N.Index]] = Before + Ahead + Behind;
      }
    }
}

/// The greatest size of dimension D that constant strides show, or 0.
static int64_t knownExtent(const Plan &P, unsigned D) {
  int64_t Extent = 0;
  for (const Kernel *K : P.Kernels)
    for (const stream::Stream &S : K->Streams) {
      int64_t Outer = S.StrideInBytes[D - 1].value_or(0);
      int64_t Inner = S.StrideInBytes[D].value_or(0);
      if (Inner > 0 && Outer > Inner)
        Extent = std::max(Extent, Outer / Inner);
    }
  return Extent;
}

static int64_t extentOf(const Plan &P, unsigned D, int64_t Asked) {
  bool IsFlat = P.Host.Rank == 2;
  int64_t Halo = P.Host.HaloLo[D] + P.Host.HaloHi[D];
  if (!Asked) {
    int64_t Usual = IsFlat ? 256 : D == stream::InnerDim ? 64 : 32;
    int64_t Known = std::min<int64_t>(knownExtent(P, D), IsFlat ? 4096 : 128);
    Asked = std::max(Known ? Known : Usual, 2 * Halo);
  }
  return std::max(Asked, Halo + 1);
}

static llvm::Error chooseFrame(Plan &P, const Shape &Asked,
                               const DebugLoc &Where) {
  constexpr double MaxCellsInBuffer = 1 << 25;
  Interface &Host = P.Host;
  Host.Lanes = Asked.Lanes;
  Host.NumBuffers = P.BufferNames.size();
  findHalo(P);
  if (Host.Rank > 1)
    Host.Pitch = llvm::alignTo(extentOf(P, 2, Asked.Pitch), Host.Lanes);
  if (Host.Rank > 2)
    Host.Rows = extentOf(P, 1, Asked.Rows);
  unsigned Outer = NumDims - Host.Rank;
  if (double(Host.Pitch) * Host.Rows *
          (Host.HaloLo[Outer] + Host.HaloHi[Outer] + 1) >
      MaxCellsInBuffer)
    return refuse(Reason::LineBufferTooLarge, Where);
  return llvm::Error::success();
}

namespace {

class TopWriter {
public:
  TopWriter(Plan P)
      : P(std::move(P)), Host(this->P.Host), W(Names(this->P.Name)) {}

  Generated run() {
    for (unsigned Index = 0; Index < Host.Stages.size(); ++Index)
      writeStage(Index);
    for (auto [Buffer, Lane] : Written) {
      W.output(P.BufferNames[Buffer] + "_out_" + Twine(Lane),
               Cells[{Buffer, Lane}]);
      Host.Outputs.push_back({Role::Cells, Buffer, Lane});
    }
    Host.Inputs.resize(Host.Inputs.size() + 2);
    Host.Outputs.resize(Host.Outputs.size() + 2);
    Host.Top = W.name();
    Modules.insert(
        Modules.begin(),
        W.finish("// Generated by Sluice. The lines that follow tell a "
                 "host how to feed it.\n" +
                 Host.print()));
    return {std::move(Host), std::move(Modules)};
  }

private:
  using LaneOf = std::pair<unsigned, unsigned>;

  const KernelModule &moduleOf(const Kernel &K) {
    auto [Found, IsNew] = KernelModules.try_emplace(&K);
    KernelModule &M = Found->second;
    if (!IsNew)
      return M;
    M = emitKernelModule(
        K, Host, Names(W.name() + "_kernel" + Twine(KernelModules.size() - 1)));
    Modules.push_back(M.Text);
    if (M.Fold) {
      Modules.push_back(*M.Fold);
      Host.Fold = M.Fold->Name;
      Host.FoldedAccumulators = M.FoldedAccumulators;
    }
    return M;
  }

  string input(const Twine &Wish, const Role &R) {
    Host.Inputs.push_back(R);
    return W.input(Wish);
  }

  /// The port of a lane that all stages share, made on first use.
  const string &shared(std::map<LaneOf, string> &Known, const Twine &Wish,
                       const Role &R) {
    string &Port = Known[{R.Index, R.Lane}];
    if (Port.empty())
      Port = input(Wish + "_" + Twine(R.Lane), R);
    return Port;
  }

  string attribute(const Role &R) {
    auto [Found, IsNew] =
        BitNumbers.try_emplace({R.What, R.Stage, R.Index}, Host.Bits.size());
    if (IsNew)
      Host.Bits.push_back(R);
    unsigned Word = Found->second / AttributeBits;
    return shared(Attributes, Word ? "iattr" + std::to_string(Word) : "iattr",
                  {Role::Attribute, Word, R.Lane}) +
           "[" + std::to_string(Found->second % AttributeBits) + "]";
  }

  string argumentFor(Role R, unsigned Index, const string &Label) {
    const Kernel &K = *P.Kernels[Index];
    R.Stage = R.What == Role::Owned ? 0 : Index;
    switch (R.What) {
    case Role::Cells:
      R.Index = Host.Stages[Index].Buffers[R.Index];
      return shared(Cells, P.BufferNames[R.Index], R);
    case Role::Counter:
      return shared(Counters, "counter" + Twine(R.Index), R);
    case Role::Scalar:
      return input(Label + "_" + K.Scalars[R.Index].Name, R);
    case Role::Table:
      return input(Label + "_" + K.Tables[R.Index].Name, R);
    case Role::Origin:
      return input(Label + "_" + K.Tables[R.Index].Name + "_origin", R);
    default:
      return attribute(R);
    }
  }

  void writeStage(unsigned Index) {
    const Stage &S = Host.Stages[Index];
    const Kernel &K = *P.Kernels[Index];
    const KernelModule &M = moduleOf(K);
    string Label = ("step" + Twine(S.Step) + "_call" + Twine(S.Call)).str();
    std::vector<string> Arguments, Wishes;
    for (const Role &R : M.Inputs)
      Arguments.push_back(argumentFor(R, Index, Label));
    for (const Role &R : M.Outputs) {
      string What = R.What == Role::Cells   ? P.BufferNames[S.Buffers[R.Index]]
                    : R.What == Role::Total ? K.Accumulators[R.Index].Name
                    : R.What == Role::Term  ? "term" + std::to_string(R.Index)
                                            : "errno";
      Wishes.push_back(Label + "_" + What + "_" + std::to_string(R.Lane));
    }
    std::vector<string> Results = W.call(Label, M.Text.Name, Arguments, Wishes);
    for (auto [R, Value] : llvm::zip(M.Outputs, Results)) {
      if (R.What == Role::Cells) {
        Cells[*Written.insert({S.Buffers[R.Index], R.Lane}).first] = Value;
      } else {
        W.output(Value + "_out", Value);
        Host.Outputs.push_back(R);
      }
    }
  }

  Plan P;
  Interface &Host;
  Namer Names;
  ModuleWriter W;
  std::vector<Source> Modules;
  std::map<const Kernel *, KernelModule> KernelModules;
  /// Cells has each buffer's latest version.
  std::map<LaneOf, string> Cells, Counters, Attributes;
  std::set<LaneOf> Written;
  std::map<std::tuple<Role::Kind, unsigned, unsigned>, unsigned> BitNumbers;
};

} // namespace

Expected<Generated> spd::emit(const stream::Module &M, Shape Asked,
                              const DebugLoc &Where) {
  for (const Kernel &K : M.Kernels)
    if (llvm::Error E =
            checkKernel(K, Where, [&](const Node &) { return Where; }))
      return std::move(E);
  Expected<Plan> P = M.Regions.empty() ? planKernel(M.Kernels.front())
                                       : planRegion(M, Asked.Steps, Where);
  if (!P)
    return P.takeError();
  if (llvm::Error E = chooseFrame(*P, Asked, Where))
    return std::move(E);
  return TopWriter(std::move(*P)).run();
}

string Generated::text() const {
  string All;
  for (const Source &M : Modules)
    All += M.Text;
  return All;
}

Expected<Netlist> Generated::elaborate(const DebugLoc &Where) const {
  Diagnostics Diags;
  if (std::optional<Netlist> Net = compile({Host.Top, text()}, Host.Top, Diags))
    return std::move(*Net);
  return refuse(Reason::DesignRejected, Where,
                {Diags.text().substr(0, Diags.text().find('\n'))});
}
