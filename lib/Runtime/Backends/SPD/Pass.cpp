// One trip through a design. The host lays every buffer out in the design's
// frame, a strip at a time, and reads only cells that some access names.
// Results are held back until the last strip has run, as strips overlap.

#include "Hardware.h"
#include "Pages.h"
#include "sluice/Verilog/Verilog.h"
#include <algorithm>
#include <cstring>
#include <map>

using namespace sluice::spd;

namespace {

/// The arguments of a launch, by name (Runtime/ABI.h).
struct Arguments {
  explicit Arguments(const sluice_job &Job)
      : K(*Job.Kernel), Views(reinterpret_cast<const sluice_view *>(
                            Job.Args + 2 * SLUICE_DIMS)),
        Tables(Job.Args + 2 * SLUICE_DIMS + (1 + SLUICE_DIMS) * K.NumStreams),
        Cuts(Tables + K.NumTables), Scalars(Cuts + K.NumCuts),
        Accumulators(Scalars + K.NumScalars) {
    std::copy_n(Job.Args, NumDims, Domain.Lo.begin());
    std::copy_n(Job.Args + NumDims, NumDims, Domain.Hi.begin());
  }

  static Point tapOf(const sluice_access &A) {
    return {A.Tap[0], A.Tap[1], A.Tap[2]};
  }

  Box cellsOf(const sluice_access &A) const {
    Box Window = Domain;
    for (unsigned C = 0; C < K.NumCuts; ++C) {
      unsigned D = K.CutDims[C];
      if (A.CutsPassed >> C & 1)
        Window.Lo[D] = std::max(Window.Lo[D], Cuts[C]);
      if (A.CutsAhead >> C & 1)
        Window.Hi[D] = std::min(Window.Hi[D], Cuts[C]);
    }
    return Window.empty() ? Box() : Window.shifted(tapOf(A));
  }

  /// What the frame must hold so that every iteration can run.
  Box bounds() const {
    Box All = Domain;
    for (const sluice_access *A = K.Accesses; A < K.Accesses + K.NumAccesses;
         ++A)
      All =
          All.joined(A->Flags & SLUICE_ACCESS_WRITES ? Domain.shifted(tapOf(*A))
                                                     : cellsOf(*A));
    return All;
  }

  /// The iterations whose stores stay inside Frame.
  Box domainIn(const Box &Frame) const {
    Box Inside = Domain.intersected(Frame);
    for (const sluice_access *A = K.Accesses; A < K.Accesses + K.NumAccesses;
         ++A)
      if (A->Flags & SLUICE_ACCESS_WRITES)
        Inside = Inside.intersected(
            Frame.shifted({-A->Tap[0], -A->Tap[1], -A->Tap[2]}));
    return Inside;
  }

  const sluice_kernel &K;
  Box Domain;
  const sluice_view *Views;
  int64_t *Tables, *Cuts, *Scalars, *Accumulators;
};

/// The part of a table that a launch reaches.
struct TableRange {
  TableRange(const sluice_job &Job, const Role &R) : Step(R.StepInBytes) {
    int64_t Base = Arguments(Job).Tables[R.Index];
    for (uint32_t I = 0; I < Job.NumFootprints; ++I) {
      const sluice_footprint &F = Job.Footprints[I];
      if (F.Flags & SLUICE_FOOTPRINT_TABLE && F.Source == R.Index) {
        Reached = &F;
        Origin = (F.First - Base) & -Step;
        Start = Base + Origin;
      }
    }
  }

  int64_t numEntries(unsigned SizeInBytes) const {
    return Reached && Reached->End - Start >= SizeInBytes
               ? (Reached->End - Start - SizeInBytes) / Step + 1
               : 0;
  }

  const sluice_footprint *Reached = nullptr;
  /// Entry 0, as an offset from the base and as an address.
  int64_t Step, Origin = 0, Start = 0;
};

Box boundsOf(const Launches &Jobs) {
  Box All;
  for (const sluice_job *Job : Jobs)
    All = All.joined(Arguments(*Job).bounds());
  return All;
}

/// Calls Visit with each point of B.
template <class Function> void forEach(const Box &B, Function Visit) {
  if (B.empty())
    return;
  for (Point P = B.Lo; P[0] < B.Hi[0]; ++P[0])
    for (P[1] = B.Lo[1]; P[1] < B.Hi[1]; ++P[1])
      for (P[2] = B.Lo[2]; P[2] < B.Hi[2]; ++P[2])
        Visit(P);
}

uint64_t readBytes(const void *From, unsigned Size) {
  uint64_t Value = 0;
  if (Size == 4)
    std::memcpy(&Value, From, 4);
  else
    std::memcpy(&Value, From, Size);
  return Value;
}

/// A dense array over a box.
class Grid {
public:
  Grid() = default;
  Grid(const Box &Cells, unsigned Size)
      : Cells(Cells), Size(Size), Bytes(size_t(Cells.volume()) * Size) {}

  const Box &cells() const { return Cells; }
  uint64_t get(const Point &P) const { return readBytes(&Bytes[at(P)], Size); }
  void set(const Point &P, uint64_t Value) {
    std::memcpy(&Bytes[at(P)], &Value, Size);
  }

private:
  size_t at(const Point &P) const {
    size_t Index = 0;
    for (unsigned D = 0; D < NumDims; ++D)
      Index = Index * (Cells.Hi[D] - Cells.Lo[D]) + (P[D] - Cells.Lo[D]);
    return Index * Size;
  }

  Box Cells;
  unsigned Size = 0;
  std::vector<char> Bytes;
};

struct Buffer {
  struct Use {
    Box Cells;
    bool Conditional;
    bool operator==(const Use &U) const {
      return Cells == U.Cells && Conditional == U.Conditional;
    }
  };
  sluice_view View = {};
  unsigned SizeInBytes = 0;
  std::vector<Use> Reads, Writes;
  Grid Results;

  uint64_t addressOf(const Point &P) const {
    uint64_t Address = View.Base;
    for (unsigned D = 0; D < NumDims; ++D)
      Address += uint64_t(View.Stride[D]) * uint64_t(P[D]);
    return Address;
  }
};

/// The ports that carry one stream, by lane.
class Lanes {
public:
  Lanes(const Interface &Host, const Strip &S)
      : Host(&Host), Corner(S.Sent.Lo) {}
  void add(std::vector<uint64_t> &Port) { Ports.push_back(Port.data()); }

  uint64_t &operator[](const Point &P) const {
    size_t Offset =
        Host->offsetOf({P[0] - Corner[0], P[1] - Corner[1], P[2] - Corner[2]});
    return Ports[Offset & (Host->Lanes - 1)]
                [Offset >> __builtin_ctz(Host->Lanes)];
  }

private:
  const Interface *Host;
  Point Corner;
  std::vector<uint64_t *> Ports;
};

class Pass {
public:
  Pass(Hardware &H, const Launches &Jobs) : H(H), Host(H.Host), Jobs(Jobs) {
    Buffers.resize(Host.NumBuffers);
    for (size_t I = 0; I < Jobs.size(); ++I)
      addUses(Host.Stages[I], Arguments(*Jobs[I]));
    for (Buffer &B : Buffers) {
      Box Written;
      for (const Buffer::Use &U : B.Writes)
        Written = Written.joined(U.Cells);
      B.Results = Grid(Written, B.SizeInBytes);
    }
    Arguments Last(*Jobs.back());
    Accumulators.assign(Last.Accumulators,
                        Last.Accumulators + Last.K.NumAccumulators);
    for (size_t I = 0; I < Host.Outputs.size(); ++I)
      if (Host.Outputs[I].What == Role::Term && !Host.Outputs[I].Lane)
        Terms.emplace_back(Last.Domain, (H.Net.Outputs[I].Width + 7) / 8);
  }

  bool run(const sluice_batch &Batch, const sluice_services &Services,
           std::string &Why) {
    double Beats = 0;
    for (const Strip &S : Host.stripsOf(boundsOf(Jobs))) {
      Packet P(H.Net, Host.lengthOf(S));
      packStreams(S, P);
      packSettings(P);
      if (!H.Run(P, Batch, Why))
        return false;
      unpack(S, P);
      Beats += P.Length;
    }
    if (H.Fold)
      fold();
    commit();
    Services.Count("bytes_to_device",
                   Beats * sluice::verilog::Beat(H.Net.Inputs).SizeInBytes,
                   SLUICE_COUNT_SUM);
    Services.Count("bytes_from_device",
                   Beats * sluice::verilog::Beat(H.Net.Outputs).SizeInBytes,
                   SLUICE_COUNT_SUM);
    Services.Count("vector_length", Host.Lanes, SLUICE_COUNT_MAX);
    Services.Count("unroll", Host.Steps, SLUICE_COUNT_MAX);
    return true;
  }

  bool SetsErrno = false;

private:
  using Streams = std::map<std::pair<Role::Kind, unsigned>, Lanes>;

  void addUses(const Stage &S, const Arguments &Args) {
    auto Add = [](std::vector<Buffer::Use> &Uses, const Buffer::Use &U) {
      if (std::find(Uses.begin(), Uses.end(), U) == Uses.end())
        Uses.push_back(U);
    };
    for (unsigned I = 0; I < Args.K.NumAccesses; ++I) {
      const sluice_access &A = Args.K.Accesses[I];
      Buffer &B = Buffers[S.Buffers[A.Stream]];
      B.View = Args.Views[A.Stream];
      B.SizeInBytes = Args.K.Streams[A.Stream].ElementSizeInBytes;
      Buffer::Use U{Args.cellsOf(A), bool(A.Flags & SLUICE_ACCESS_CONDITIONAL)};
      bool Writes = A.Flags & SLUICE_ACCESS_WRITES;
      if (Writes)
        Add(B.Writes, U);
      // A store that may not happen passes the old cell through.
      if (!Writes || U.Conditional)
        Add(B.Reads, U);
    }
  }

  Streams streamsOf(const std::vector<Role> &Roles, const Strip &S,
                    std::vector<std::vector<uint64_t>> &Ports) const {
    Streams All;
    for (size_t I = 0; I < Roles.size(); ++I)
      All.try_emplace({Roles[I].What, Roles[I].Index}, Host, S)
          .first->second.add(Ports[I]);
    return All;
  }

  /// Where an attribute bit is set.
  Box boxOf(const Role &Bit, const Strip &S) const {
    if (Bit.What == Role::Owned)
      return S.Owned;
    if (Bit.Stage >= Jobs.size())
      return {};
    Arguments Args(*Jobs[Bit.Stage]);
    Box Set = Args.domainIn(S.Sent);
    if (Bit.What == Role::Cut) {
      int64_t &Lo = Set.Lo[Args.K.CutDims[Bit.Index]];
      Lo = std::max(Lo, Args.Cuts[Bit.Index]);
    }
    return Set;
  }

  void packCells(const Buffer &B, const Strip &S, const Lanes &Into) {
    for (const Buffer::Use &U : B.Reads)
      forEach(U.Cells.intersected(S.Sent), [&](const Point &At) {
        uint64_t Address = B.addressOf(At);
        if (!U.Conditional || Memory.areReadable(Address, B.SizeInBytes))
          Into[At] =
              readBytes(reinterpret_cast<void *>(Address), B.SizeInBytes);
      });
  }

  void packStreams(const Strip &S, Packet &P) {
    Streams All = streamsOf(Host.Inputs, S, P.Inputs);
    for (const auto &Entry : All) {
      unsigned Index = Entry.first.second;
      if (Entry.first.first == Role::Cells)
        packCells(Buffers[Index], S, Entry.second);
      if (Entry.first.first == Role::Counter)
        forEach(S.Sent, [&](const Point &At) { Entry.second[At] = At[Index]; });
    }
    for (unsigned Bit = 0; Bit < Host.Bits.size(); ++Bit) {
      const Lanes &Word = All.at({Role::Attribute, Bit / AttributeBits});
      forEach(boxOf(Host.Bits[Bit], S), [&](const Point &At) {
        Word[At] |= uint64_t(1) << Bit % AttributeBits;
      });
    }
  }

  void packTable(const TableRange &T, unsigned Size,
                 std::vector<uint64_t> &Into) {
    for (int64_t Entry = 0; Entry < T.numEntries(Size); ++Entry) {
      int64_t Address = T.Start + Entry * T.Step;
      if (Address >= T.Reached->First &&
          (!(T.Reached->Flags & SLUICE_ACCESS_CONDITIONAL) ||
           Memory.areReadable(Address, Size)))
        Into[Entry] = readBytes(reinterpret_cast<void *>(Address), Size);
    }
  }

  void packSettings(Packet &P) {
    for (size_t I = 0; I < Host.Inputs.size(); ++I) {
      const Role &R = Host.Inputs[I];
      const Port &To = H.Net.Inputs[I];
      if (To.What < Port::Scalar || R.Stage >= Jobs.size())
        continue;
      const sluice_job &Job = *Jobs[R.Stage];
      if (R.What == Role::Table)
        packTable(TableRange(Job, R), To.Width / 8, P.Inputs[I]);
      else
        P.Inputs[I][0] =
            maskOf(To.Width) &
            (R.What == Role::Origin ? TableRange(Job, R).Origin
                                    : Arguments(Job).Scalars[R.Index]);
    }
  }

  void unpack(const Strip &S, Packet &P) {
    for (const auto &Entry : streamsOf(Host.Outputs, S, P.Outputs)) {
      auto [What, Index] = Entry.first;
      if (What != Role::Cells && What != Role::Term)
        continue;
      Grid &Into = What == Role::Cells ? Buffers[Index].Results : Terms[Index];
      forEach(Into.cells().intersected(S.Owned),
              [&](const Point &At) { Into.set(At, Entry.second[At]); });
    }
    for (size_t I = 0; I < Host.Outputs.size(); ++I) {
      const Role &R = Host.Outputs[I];
      if (R.What == Role::Errno)
        SetsErrno = SetsErrno || P.Outputs[I].back();
      if (R.What == Role::Total) {
        uint64_t *Total = &Accumulators[R.Index];
        evaluate(H.Net.Cells[H.Net.Outputs[I].Source],
                 {Total, &P.Outputs[I].back(), Total}, Total, 1);
      }
    }
  }

  /// The fold module's inputs are the accumulators, and then the terms.
  void fold() {
    const Netlist &Net = *H.Fold;
    const std::vector<unsigned> &Folded = Host.FoldedAccumulators;
    std::vector<uint64_t> Values(Net.Cells.size());
    forEach(Arguments(*Jobs.back()).Domain, [&](const Point &At) {
      size_t Id = 0;
      for (unsigned Index : Folded)
        Values[Id++] = Accumulators[Index];
      for (const Grid &Term : Terms)
        Values[Id++] = Term.get(At);
      for (Id = Net.Inputs.size(); Id < Values.size(); ++Id) {
        const std::array<CellId, 3> &In = Net.Cells[Id].Operands;
        evaluate(Net.Cells[Id],
                 {&Values[In[0]], &Values[In[1]], &Values[In[2]]}, &Values[Id],
                 1);
      }
      for (size_t I = 0; I < Folded.size(); ++I)
        Accumulators[Folded[I]] = Values[Net.Outputs[I].Source];
    });
  }

  /// Packing has probed every page that this asks about, so it cannot throw.
  void commit() {
    for (const Buffer &B : Buffers)
      for (const Buffer::Use &U : B.Writes)
        forEach(U.Cells, [&](const Point &At) {
          uint64_t Address = B.addressOf(At), Value = B.Results.get(At);
          void *Cell = reinterpret_cast<void *>(Address);
          if (!U.Conditional || (Memory.areReadable(Address, B.SizeInBytes) &&
                                 readBytes(Cell, B.SizeInBytes) != Value))
            std::memcpy(Cell, &Value, B.SizeInBytes);
        });
    std::copy(Accumulators.begin(), Accumulators.end(),
              Arguments(*Jobs.back()).Accumulators);
  }

  Hardware &H;
  const Interface &Host;
  const Launches &Jobs;
  std::vector<Buffer> Buffers;
  std::vector<Grid> Terms;
  std::vector<uint64_t> Accumulators;
  Pages Memory;
};

} // namespace

bool sluice::spd::tablesFit(const Hardware &H, unsigned Stage,
                            const sluice_job &Job, std::string &Why) {
  for (size_t I = 0; I < H.Host.Inputs.size(); ++I) {
    const Role &R = H.Host.Inputs[I];
    const Port &To = H.Net.Inputs[I];
    if (R.What != Role::Table || R.Stage != Stage)
      continue;
    int64_t Entries = TableRange(Job, R).numEntries(To.Width / 8);
    if (Entries > To.Entries) {
      Why = "the nest reaches " + std::to_string(Entries) + " entries of '" +
            Job.Kernel->Tables[R.Index].Name + "', and its hardware holds " +
            std::to_string(To.Entries);
      return false;
    }
  }
  return true;
}

bool sluice::spd::isCompact(const Launches &Jobs) {
  double Apart = 0;
  for (const sluice_job *Job : Jobs)
    Apart += Arguments(*Job).bounds().volume();
  return boundsOf(Jobs).volume() <= 4 * Apart;
}

PassResult sluice::spd::runPass(Hardware &H, const Launches &Jobs,
                                const sluice_batch &Batch,
                                const sluice_services &Services,
                                std::string &Why) {
  if (!H.Run && !(H.Run = openEngine(H.Net, Services, Why)))
    return PassResult::Failed;
  Pass P(H, Jobs);
  if (!P.run(Batch, Services, Why))
    return PassResult::Failed;
  return P.SetsErrno ? PassResult::DomainError : PassResult::Done;
}
