// The module of one kernel. Lanes are neighbouring cells, so a tap is another
// lane some cycles away, and a store is a choice between new and old:
//
//   b[i] = a[i + 1]   ->   a_0_fwd1 = mStreamForward(a_0)
//   (two lanes)            b_out_0 = mux(b_0, a_1, on_0[0])
//                          b_out_1 = mux(b_1, a_0_fwd1, on_1[0])
//
// The inputs are the arrays as they were before the nest. A load of a general
// kernel makes the same choice for each store that may flow to it.

#include "KernelModule.h"
#include "Operations.h"
#include "sluice/Stream/Alignment.h"
#include "sluice/Stream/Flows.h"
#include "sluice/Stream/NodeBuilder.h"
#include "sluice/Support/Diagnostics.h"
#include "sluice/Support/Reasons/Hardware.def"
#include "sluice/Target/SPD/Emit.h"
#include <map>

using namespace sluice;
using namespace sluice::spd;
using llvm::Twine;
using std::string;
using stream::Kernel;
using stream::Node;
using stream::NodeId;
using stream::NoNode;
using StreamOp = stream::Op;

/// Declares the width of a port, unless it is SPD's own.
static string writeTyped(ModuleWriter &W, const string &Port, unsigned Width) {
  return Width == 32 ? Port
                     : W.operation(Port + "_w", spd::Op::Word, Width, {Port});
}

static bool foldsInHardware(const stream::Accumulator &A) {
  return A.Fold && hasRunningForm(operatorOf(*A.Fold));
}

llvm::Error
spd::checkKernel(const Kernel &K, const llvm::DebugLoc &Where,
                 llvm::function_ref<llvm::DebugLoc(const Node &)> Locate) {
  if (!K.Rank)
    return refuse(Reason::DesignRejected, Where, {"the code has no loop"});
  std::vector<bool> Carried = K.dependsOn(StreamOp::Current);
  for (auto [Id, N] : llvm::enumerate(K.Nodes)) {
    if (N.Opcode == StreamOp::Call)
      return refuse(Reason::NoHardwareOperator, Locate(N), {N.Callee});
    if (Carried[Id] &&
        (classOf(N.Opcode) == stream::OpClass::Memory || N.SetsErrno))
      return refuse(Reason::HardwareCarriedVariable, Locate(N));
    if (N.Opcode == StreamOp::Scatter)
      return refuse(Reason::HardwareScatter, Locate(N),
                    {stream::sourceName(K.Tables[N.Index].Name)});
    for (unsigned Dim = K.firstDim(); K.Ordered && Dim < NumDims; ++Dim)
      if (N.writes() && !K.Streams[N.Index].varies(Dim))
        return refuse(Reason::HardwareSharedElement, Locate(N),
                      {stream::sourceName(K.Streams[N.Index].Name)});
  }
  return llvm::Error::success();
}

namespace {

class KernelWriter {
public:
  KernelWriter(const Kernel &K, const Interface &Frame, const Stage &Use,
               const string &Name)
      : K(K), Frame(Frame), Use(Use), Name(Name), W(Name),
        Values(K.Nodes.size()), Carried(K.dependsOn(StreamOp::Current)),
        Flows(stream::findFlows(K)) {}

  KernelModule run() {
    std::vector<NodeId> Roots;
    for (auto [Id, N] : llvm::enumerate(K.Nodes))
      if (N.writes() || N.SetsErrno)
        Roots.push_back(Id);
    for (const stream::Accumulator &A : K.Accumulators)
      Roots.push_back(A.Next);
    Needed = K.slice(Roots);

    for (auto [Id, N] : llvm::enumerate(K.Nodes))
      if (Needed[Id] && N.isTap())
        cellsOf(N.Index);
    for (auto [Id, N] : llvm::enumerate(K.Nodes)) {
      if (!Needed[Id] || Carried[Id])
        continue;
      if (N.Opcode != StreamOp::Store)
        Values[Id] = valueOf(Id, "v" + std::to_string(Id));
    }
    for (NodeId Id : stream::storesInOrder(K))
      store(Id);
    for (const auto &[Index, Cells] : Stored)
      output(K.Streams[Index].Name + "_out", {Role::Cells, Index}, Cells);
    writeTotals();
    writeErrno();
    writeFold();
    Result.Subject = (Use.Copies  ? "a memcpy in the region at "
                      : Use.Where ? "a part of the nest at "
                                  : "the nest at ") +
                     oneLine(K.Location);
    Result.Text = W.finish("// This is " + Result.Subject + ".\n");
    return std::move(Result);
  }

private:
  /// A variable for each lane, or one that all lanes share.
  struct Vector {
    std::vector<string> Lanes;
    const string &operator[](unsigned Lane) const {
      return Lanes[Lanes.size() == 1 ? 0 : Lane];
    }
  };

  using Promises = std::map<NodeId, Vector>;

  /// Write gets a wish for a name, and a lane.
  template <class Function> Vector eachLane(const Twine &Wish, Function Write) {
    Vector V;
    for (unsigned Lane = 0; Lane < Frame.Lanes; ++Lane)
      V.Lanes.push_back(Write((Wish + "_" + Twine(Lane)).str(), Lane));
    return V;
  }

  /// A port for each lane, made on first use. Width 1 is an attribute bit.
  const Vector &input(const Twine &Wish, Role R, unsigned Width) {
    Vector &V = Ports[{R.What, R.Index}];
    if (V.Lanes.empty())
      V = eachLane(Wish, [&](const string &Port, unsigned Lane) {
        R.Lane = Lane;
        Result.Inputs.push_back(R);
        return writeTyped(W, W.input(Port), Width);
      });
    return V;
  }

  /// A port for all lanes, made on first use.
  const string &setting(const Twine &Wish, Role R, unsigned Width) {
    string &Value = Settings[{R.What, R.Index, R.StepInBytes, Width}];
    if (Value.empty()) {
      Result.Inputs.push_back(R);
      Value = W.input(Wish);
      if (R.What != Role::Table)
        Value = W.operation(Value + "_s", spd::Op::Scalar, Width, {Value});
    }
    return Value;
  }

  void output(const Twine &Wish, Role R, const Vector &V) {
    for (R.Lane = 0; R.Lane < Frame.Lanes; ++R.Lane) {
      W.output(Wish + "_" + Twine(R.Lane), V[R.Lane]);
      Result.Outputs.push_back(R);
    }
  }

  const Vector &cellsOf(unsigned Stream) {
    return input(K.Streams[Stream].Name, {Role::Cells, Stream},
                 bitsOf(K.Streams[Stream].Ty));
  }

  /// A bit that only a mux reads needs no declared width.
  Vector flag(const Twine &Wish, Role R) { return input(Wish, R, 32); }
  Vector bit(const Twine &Wish, Role R) {
    const Vector &Port = input(Wish, R, 32);
    return eachLane(Wish + "_bit", [&](const string &Value, unsigned Lane) {
      return W.equation(Value, Port[Lane] + "[0]");
    });
  }

  Vector both(const Vector &A, const Vector &B) {
    return eachLane("both", [&](const string &Wish, unsigned Lane) {
      return W.operation(Wish, spd::Op::And, 1, {A[Lane], B[Lane]});
    });
  }

  Vector choose(const Twine &Wish, const Vector &IfFalse, const Vector &IfTrue,
                const Vector &Bit) {
    return eachLane(Wish, [&](const string &Value, unsigned Lane) {
      return W.mux(Value, IfFalse[Lane], IfTrue[Lane], Bit[Lane]);
    });
  }

  int64_t offsetOf(const stream::Tap &T) const {
    return Frame.offsetOf({T[0], T[1], T[2]});
  }

  /// Each lane gets the value Cells further along the stream. With a width, it
  /// comes through a feedback.
  Vector shifted(const Vector &V, int64_t Cells, unsigned FedWidth = 0) {
    int64_t Lanes = Frame.Lanes;
    return eachLane("", [&](const string &, unsigned Lane) {
      int64_t Cycles = llvm::divideFloorSigned(Lane + Cells, Lanes);
      const string &From = V[Lane + Cells - Cycles * Lanes];
      return FedWidth ? W.feedback(From, FedWidth, -Cycles)
                      : W.shift(From, Cycles);
    });
  }

  /// A name for a value that may come later in the body, or in a later lane.
  const Vector &promised(NodeId Store, const Twine &Wish, Promises &Made) {
    Vector &V = Made[Store];
    if (V.Lanes.empty())
      V = eachLane(
          K.Streams[K.Nodes[Store].Index].Name + Wish,
          [&](const string &Value, unsigned) { return W.reserve(Value); });
    return V;
  }

  void fulfil(NodeId Store, const Vector &V, const Promises &Made) {
    if (auto Found = Made.find(Store); Found != Made.end())
      for (unsigned Lane = 0; Lane < Frame.Lanes; ++Lane)
        W.define(Found->second[Lane], V[Lane]);
  }

  Vector load(NodeId Id, const string &Wish) {
    const Node &N = K.Nodes[Id];
    Vector Cells = shifted(cellsOf(N.Index), offsetOf(N.Offset));
    for (const stream::Flow &F : Flows) {
      if (F.Load != Id)
        continue;
      int64_t Back = -offsetOf(F.Distance);
      Vector New = shifted(promised(F.Store, "_stored", StoredValues), Back,
                           F.Recurs ? bitsOf(N.Ty) : 0);
      Vector On = K.Nodes[F.Store].Mask == NoNode
                      ? shifted(flag("on", {Role::Domain}), Back)
                      : shifted(promised(F.Store, "_is_stored", StoredMasks),
                                Back, F.Recurs);
      Cells = choose(Wish + "_latest", Cells, New, On);
    }
    return masked(N, Wish, Cells);
  }

  /// A masked read gives 0.
  Vector masked(const Node &N, const string &Wish, const Vector &Read) {
    if (N.Mask == NoNode)
      return Read;
    return choose(Wish, {{writeConstant(W, Wish + "_zero", N.Ty, 0)}}, Read,
                  Values[N.Mask]);
  }

  /// The host loads the part of the table that the launch reaches, with an
  /// entry wherever an element can start.
  Vector gather(const Node &N, const string &Wish) {
    constexpr uint64_t MaxEntries = 4096, DefaultEntries = 1024;
    const stream::Table &T = K.Tables[N.Index];
    unsigned Shift = llvm::Log2_32(offsetAlignment(K, N));
    uint64_t Entries = llvm::divideCeil(uint64_t(T.End) - T.First, 1U << Shift);
    Entries = Entries && Entries <= MaxEntries
                  ? llvm::PowerOf2Ceil(std::max<uint64_t>(Entries, 2))
                  : DefaultEntries;
    Role R{Role::Table, unsigned(N.Index), 0, 0, 1U << Shift};
    string Table = setting(T.Name, R, bitsOf(N.Ty));
    R.What = Role::Origin;
    string Origin = setting(T.Name + "_origin", R, 32);
    string Distance = W.constant(Wish + "_shift", 32, Shift, /*IsFloat=*/false);
    return eachLane(Wish, [&](const string &Value, unsigned Lane) {
      string At = W.operation(Value + "_offset", {spd::Op::UResize, 32, 64},
                              {Values[N.Operands[0]][Lane]});
      At = W.operation(Value + "_from", spd::Op::Sub, 32, {At, Origin});
      At = W.operation(Value + "_entry", spd::Op::LShr, 32, {At, Distance});
      return W.lookup(Value, bitsOf(N.Ty), Entries, At, Table);
    });
  }

  /// The loops of a boundary nest count from a corner of their own.
  Vector counter(unsigned Dim, const string &Wish) {
    const Vector &InFrame =
        input("counter" + Twine(Dim), {Role::Counter, Dim}, 64);
    if (!Use.Where)
      return InFrame;
    string Corner = setting("corner" + Twine(Dim), {Role::Corner, Dim}, 64);
    return eachLane(Wish, [&](const string &Value, unsigned Lane) {
      return W.operation(Value, spd::Op::Sub, 64, {InFrame[Lane], Corner});
    });
  }

  Vector valueOf(NodeId Id, const string &Wish) {
    const Node &N = K.Nodes[Id];
    unsigned Index = N.Index;
    switch (N.Opcode) {
    case StreamOp::Constant:
      return {{writeConstant(W, Wish, N.Ty, N.Index)}};
    case StreamOp::Scalar:
      return {{setting(K.Scalars[Index].Name, {Role::Scalar, Index},
                       bitsOf(N.Ty))}};
    case StreamOp::Counter:
      return counter(Index, Wish);
    case StreamOp::Past:
      return bit("past" + Twine(Index), {Role::Cut, Index});
    case StreamOp::Load:
      return load(Id, Wish);
    case StreamOp::Gather:
      return masked(N, Wish + "_masked", gather(N, Wish));
    default:
      break;
    }
    auto Write = [&](const string &Value, unsigned Lane) {
      std::vector<string> Operands;
      for (NodeId Operand : N.Operands)
        Operands.push_back(Values[Operand][Lane]);
      return writeOperation(W, Value, K, N, Operands);
    };
    bool Shared = llvm::all_of(N.Operands, [&](NodeId From) {
      return Values[From].Lanes.size() == 1;
    });
    return Shared ? Vector{{Write(Wish, 0)}} : eachLane(Wish, Write);
  }

  /// Iteration i writes cell i + tap, so the value and its mask move back.
  void store(NodeId Id) {
    const Node &N = K.Nodes[Id];
    Vector On = N.Mask == NoNode
                    ? flag("on", {Role::Domain})
                    : both(bit("on", {Role::Domain}), Values[N.Mask]);
    Vector &Cells = Stored.emplace(N.Index, cellsOf(N.Index)).first->second;
    fulfil(Id, Values[N.Operands[0]], StoredValues);
    fulfil(Id, On, StoredMasks);
    Vector New = shifted(Values[N.Operands[0]], -offsetOf(N.Offset));
    Cells = choose(K.Streams[N.Index].Name + "_new", Cells, New,
                   shifted(On, -offsetOf(N.Offset)));
  }

  /// The iterations that count: strips overlap, and their halos are wrong.
  const Vector &counted() {
    if (Counted.Lanes.empty()) {
      Vector On = bit("on", {Role::Domain});
      Counted = both(On, bit("owned", {Role::Owned}));
    }
    return Counted;
  }

  /// Folds the lanes in a tree, and then the stream.
  void writeRunning(const string &Wish, Role R, Cell Kind,
                    std::vector<string> Terms) {
    for (size_t I = 0; I + 1 < Terms.size(); I += 2)
      Terms.push_back(
          W.operation(Wish + "_part", Kind, {Terms[I], Terms[I + 1]}));
    Kind.Running = true;
    W.output(Wish, W.operation(Wish + "_running", Kind, {Terms.back()}));
    Result.Outputs.push_back(R);
  }

  void writeTotals() {
    for (auto [Index, A] : llvm::enumerate(K.Accumulators)) {
      if (!foldsInHardware(A))
        continue;
      const Node &Next = K.Nodes[A.Next];
      Vector Identity{{writeConstant(W, A.Name + "_none", A.Ty,
                                     identityOf(*A.Fold, A.Ty))}};
      writeRunning(A.Name, {Role::Total, unsigned(Index)}, cellOf(K, Next),
                   choose(A.Name + "_term", Identity, Values[Next.Operands[1]],
                          counted())
                       .Lanes);
    }
  }

  void writeErrno() {
    std::vector<string> Failures;
    for (const Node &N : K.Nodes) {
      if (!N.SetsErrno)
        continue;
      Cell IsNegative{spd::Op::FCompare, 1, uint8_t(bitsOf(N.Ty))};
      IsNegative.Value = Less;
      string Zero = writeConstant(W, "zero", N.Ty, 0);
      Vector Fails =
          eachLane("negative", [&](const string &Wish, unsigned Lane) {
            return W.operation(Wish, IsNegative,
                               {Values[N.Operands[0]][Lane], Zero});
          });
      if (N.Mask != NoNode)
        Fails = both(Fails, Values[N.Mask]);
      llvm::append_range(Failures, both(Fails, counted()).Lanes);
    }
    if (!Failures.empty())
      writeRunning("errno", {Role::Errno}, {spd::Op::Or, 1, 1}, Failures);
  }

  /// What depends on an accumulator goes into a module for the host. Whatever
  /// else it reads leaves the pipeline as a term.
  void writeFold() {
    ModuleWriter Fold(Name + "_fold");
    std::vector<NodeId> Roots;
    std::map<unsigned, string> Current;
    for (auto [Index, A] : llvm::enumerate(K.Accumulators))
      if (!foldsInHardware(A)) {
        Roots.push_back(A.Next);
        Result.FoldedAccumulators.push_back(Index);
        Current[Index] = writeTyped(Fold, Fold.input(A.Name), bitsOf(A.Ty));
      }
    if (Roots.empty())
      return;

    std::vector<string> Names(K.Nodes.size());
    unsigned NumTerms = 0;
    auto Use = [&](NodeId Id) {
      const Node &N = K.Nodes[Id];
      if (Names[Id].empty() && N.Opcode == StreamOp::Constant) {
        Names[Id] = writeConstant(Fold, "v" + Twine(Id), N.Ty, N.Index);
      } else if (Names[Id].empty()) {
        string Term = "term" + std::to_string(NumTerms);
        output(Term, {Role::Term, NumTerms++}, Values[Id]);
        Names[Id] = writeTyped(Fold, Fold.input(Term), bitsOf(N.Ty));
      }
      return Names[Id];
    };
    std::vector<bool> Folded = K.slice(Roots);
    for (auto [Id, N] : llvm::enumerate(K.Nodes)) {
      if (!Folded[Id] || !Carried[Id])
        continue;
      std::vector<string> Operands;
      for (NodeId Operand : N.Operands)
        Operands.push_back(Use(Operand));
      Names[Id] = N.Opcode == StreamOp::Current
                      ? Current[N.Index]
                      : writeOperation(Fold, "v" + Twine(Id), K, N, Operands);
    }
    for (unsigned Index : Result.FoldedAccumulators)
      Fold.output(K.Accumulators[Index].Name + "_next",
                  Use(K.Accumulators[Index].Next));
    Result.Fold =
        Fold.finish("// The host runs this for each iteration, in order.\n");
  }

  const Kernel &K;
  const Interface &Frame;
  const Stage &Use;
  string Name;
  ModuleWriter W;
  std::vector<Vector> Values;
  std::vector<bool> Carried, Needed;
  std::vector<stream::Flow> Flows;
  /// Of the stores that flow to loads: what they store, and where.
  Promises StoredValues, StoredMasks;
  std::map<std::pair<Role::Kind, unsigned>, Vector> Ports;
  std::map<std::tuple<Role::Kind, unsigned, unsigned, unsigned>, string>
      Settings;
  /// The latest cells of each stream that is written.
  std::map<unsigned, Vector> Stored;
  Vector Counted;
  KernelModule Result;
};

} // namespace

KernelModule spd::emitKernelModule(const Kernel &K, const Interface &Frame,
                                   const Stage &Use, const string &Name) {
  return KernelWriter(K, Frame, Use, Name).run();
}
