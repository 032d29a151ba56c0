// One trip through a design. The host lays every buffer out in the design's
// frame, a strip at a time, and reads only cells that some access names.
// Results are held back until the last strip has run, as strips overlap.

#include "Launch.h"
#include "Pages.h"
#include "sluice/Verilog/Verilog.h"
#include <algorithm>
#include <cstring>
#include <map>

using namespace sluice::spd;

namespace {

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
      B.View = Args.viewOf(A.Stream);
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
