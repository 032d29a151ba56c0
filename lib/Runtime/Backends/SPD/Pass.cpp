// Runs a cascade. The host lays every buffer out in the design's frame, a strip
// at a time, and reads only cells that some access names. Results are held back
// until the last strip has run, as strips overlap.
//
// A cell whose store is conditional may be read-only, or another thread's. It
// is read once, and stored only if its result differs from what was read.

#include "Cascade.h"
#include "DenseArray.h"
#include "Geometry/Arguments.h"
#include "Pages.h"
#include "Reductions.h"
#include "Traffic.h"
#include "sluice/Verilog/Verilog.h"
#include <map>
#include <set>
#include <utility>

using namespace sluice;
using namespace sluice::spd;

namespace {

Point operator+(Point A, const Point &B) {
  std::transform(A.begin(), A.end(), B.begin(), A.begin(), std::plus());
  return A;
}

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

/// Puts back what statements have stored, unless it is told not to.
class Undo {
public:
  Undo() = default;
  Undo(const Undo &) = delete;
  Undo &operator=(const Undo &) = delete;
  ~Undo() {
    for (auto Old = Saved.rbegin(); Old != Saved.rend(); ++Old)
      std::memcpy(Old->Address, &Old->Value, Old->SizeInBytes);
  }

  void save(void *Address, unsigned SizeInBytes) {
    Saved.push_back({Address, readBytes(Address, SizeInBytes), SizeInBytes});
  }
  void forget() { Saved.clear(); }

private:
  struct Word {
    void *Address;
    uint64_t Value;
    unsigned SizeInBytes;
  };
  std::vector<Word> Saved;
};

class Pass {
public:
  Pass(Hardware &H, const Cascade &C, const sluice_batch &Batch,
       const sluice_services &Services, std::string &Why)
      : H(H), Host(H.Host), C(C), Batch(Batch), Services(Services), Why(Why),
        Sums(H, C) {
    for (const HostBuffer &B : C.Buffers) {
      Results.emplace_back(frameBox(B.Written), B.ElementSizeInBytes);
      Originals.push_back(originalsOf(B));
    }
  }

  bool run() {
    enable(0, C.Launches.size());
    Box Wide =
        frameBox(rt::widened(runtimeBox(C.Bounds), Host.HaloLo, Host.HaloHi));
    if (!stream({C.Shape.mixed(Wide, C.Bounds), C.Bounds}, nullptr, Results) ||
        !runStatements())
      return false;
    Sums.foldTerms();
    report();
    commit();
    return true;
  }

  bool setsErrno() const { return Sums.SetsErrno; }

private:
  using Streams = std::map<std::pair<Role::Kind, unsigned>, Lanes>;
  /// One for each buffer.
  using DenseArrays = std::vector<DenseArray>;

  void enable(size_t FirstLaunch, size_t EndLaunch) {
    Enabled.assign(Host.Stages.size(), nullptr);
    for (size_t I = FirstLaunch; I < EndLaunch; ++I)
      Enabled[C.Launches[I].Stage] = &C.Launches[I];
  }

  Streams streamsOf(const std::vector<Role> &Roles, const Strip &S,
                    std::vector<std::vector<uint64_t>> &Ports) const {
    Streams All;
    for (size_t I = 0; I < Roles.size(); ++I)
      All.try_emplace({Roles[I].What, Roles[I].Index}, Host, S)
          .first->second.add(Ports[I]);
    return All;
  }

  /// The real cells that have a stage's attribute bit, in a frame.
  Box boxOf(const Role &Bit, const Box &Frame) const {
    const Launch *L = Enabled[Bit.Stage];
    return !L                      ? Box()
           : Bit.What == Role::Cut ? L->pastCut(Bit.Index, Frame)
                                   : L->domainIn(Frame);
  }

  template <class Function>
  void forEachRead(const HostBuffer &B, const Box &Within, Function Visit) {
    for (const HostBuffer::Use &U : B.Reads)
      forEach(U.Cells.intersected(Within), [&](const Point &At) {
        uint64_t Address = rt::addressOf(B.View, At);
        if (!U.Conditional || Memory.areReadable(Address, B.ElementSizeInBytes))
          Visit(At, reinterpret_cast<void *>(Address));
      });
  }

  DenseArray originalsOf(const HostBuffer &B) {
    Box Cells;
    for (const HostBuffer::Use &U : B.Writes)
      if (U.Conditional)
        Cells = Cells.joined(U.Cells);
    DenseArray G(Cells, B.ElementSizeInBytes);
    forEachRead(B, Cells, [&](const Point &At, const void *Cell) {
      G.set(At, readBytes(Cell, B.ElementSizeInBytes));
    });
    return G;
  }

  template <class Function>
  void readMemory(size_t Buffer, const Box &Within, Function Put) {
    const HostBuffer &B = C.Buffers[Buffer];
    const DenseArray &Kept = Originals[Buffer];
    for (const Torus::Image &I : C.Shape.imagesIn(Within))
      forEachRead(B, I.Real, [&](const Point &At, const void *Cell) {
        Put(At + I.Shift, Kept.cells().contains(At)
                              ? Kept.get(At)
                              : readBytes(Cell, B.ElementSizeInBytes));
      });
  }

  void packStreams(const Strip &S, const DenseArrays *From, Packet &P) {
    Streams All = streamsOf(Host.Inputs, S, P.Inputs);
    std::vector<Torus::Image> Images = C.Shape.imagesIn(S.Sent);
    for (const auto &Entry : All) {
      unsigned Index = Entry.first.second;
      const Lanes &Into = Entry.second;
      if (Entry.first.first == Role::Counter)
        for (const Torus::Image &I : Images)
          forEach(I.Real,
                  [&](const Point &At) { Into[At + I.Shift] = At[Index]; });
      if (Entry.first.first != Role::Cells || !C.Buffers[Index].isBound())
        continue;
      if (From)
        forEach(S.Sent,
                [&](const Point &At) { Into[At] = (*From)[Index].get(At); });
      else
        readMemory(Index, S.Sent,
                   [&](const Point &At, uint64_t Value) { Into[At] = Value; });
    }
    for (unsigned Bit = 0; Bit < Host.Bits.size(); ++Bit) {
      const Lanes &Word = All.at({Role::Attribute, Bit / AttributeBits});
      auto Set = [&](const Box &Cells) {
        forEach(Cells, [&](const Point &At) {
          Word[At] |= uint64_t(1) << Bit % AttributeBits;
        });
      };
      if (Host.Bits[Bit].What == Role::Owned)
        Set(S.Owned);
      else
        for (const Torus::Image &I : Images)
          Set(boxOf(Host.Bits[Bit], I.Real).shifted(I.Shift));
    }
  }

  void packTable(const TableRange &Range, unsigned Size,
                 std::vector<uint64_t> &Into) {
    for (int64_t Entry = 0; Entry < Range.numEntries(Size); ++Entry) {
      int64_t Address = Range.Start + Entry * Range.Step;
      if (Address >= Range.Reached->First &&
          (!(Range.Reached->Flags & SLUICE_ACCESS_CONDITIONAL) ||
           Memory.areReadable(Address, Size)))
        Into[Entry] = readBytes(reinterpret_cast<void *>(Address), Size);
    }
  }

  void packSettings(Packet &P) {
    for (size_t I = 0; I < Host.Inputs.size(); ++I) {
      const Role &R = Host.Inputs[I];
      const Port &To = H.Net.Inputs[I];
      if (To.What < Port::Scalar || !Enabled[R.Stage])
        continue;
      const Launch &L = *Enabled[R.Stage];
      if (R.What == Role::Table)
        packTable(TableRange(*L.Job, R), To.Width / 8, P.Inputs[I]);
      else
        P.Inputs[I][0] = maskOf(To.Width) &
                         (R.What == Role::Origin ? TableRange(*L.Job, R).Origin
                          : R.What == Role::Corner ? L.Corner[R.Index]
                                                   : L.scalar(R.Index));
    }
  }

  void unpack(Role::Kind What, const Strip &S, Packet &P,
              DenseArrays &Into) const {
    for (const auto &Entry : streamsOf(Host.Outputs, S, P.Outputs)) {
      if (Entry.first.first != What)
        continue;
      DenseArray &G = Into[Entry.first.second];
      forEach(G.cells().intersected(S.Owned),
              [&](const Point &At) { G.set(At, Entry.second[At]); });
    }
  }

  /// The cells come from the program's memory if From is null.
  bool sendPacket(const Strip &S, const DenseArrays *From, DenseArrays &Into) {
    Packet P(H.Net, Host.lengthOf(S));
    packStreams(S, From, P);
    packSettings(P);
    Beats += P.Length;
    if (!H.Run(P, Batch, Why))
      return false;
    unpack(Role::Cells, S, P, Into);
    if (!From) {
      unpack(Role::Term, S, P, Sums.Terms);
      Sums.addTotals(P);
    }
    return true;
  }

  bool sendTrip(const Strip &S, const DenseArrays *From, DenseArrays &Into) {
    Trip T{S.Sent,
           S.Owned,
           C.Shape,
           {},
           From ? *From : DenseArrays(),
           std::vector<Box>(C.Buffers.size()),
           &Into,
           From ? nullptr : &Sums.Terms,
           Packet(H.Net, 1)};
    for (const Role &Bit : Host.Bits)
      T.Bits.push_back(Bit.What == Role::Owned
                           ? S.Owned
                           : boxOf(Bit, C.Shape.mixed(C.Bounds, S.Sent)));
    for (size_t Index = 0; !From && Index < C.Buffers.size(); ++Index) {
      const HostBuffer &B = C.Buffers[Index];
      Box Needed = cellsNeeded(B).intersected(C.Shape.mixed(C.Bounds, S.Sent));
      DenseArray &G = T.Inputs.emplace_back(
          Needed.empty() ? Box() : C.Shape.mixed(S.Sent, Needed),
          B.ElementSizeInBytes);
      T.Skipped[Index] = overwrittenFirst(C, Index);
      for (const Box &Part : without(G.cells(), T.Skipped[Index]))
        readMemory(Index, Part,
                   [&](const Point &At, uint64_t Value) { G.set(At, Value); });
    }
    packSettings(T.Rest);
    // Each entry of a table costs a write of a register.
    for (size_t I = 0; I < Host.Inputs.size(); ++I)
      if (const Role &R = Host.Inputs[I]; R.What == Role::Table)
        T.Rest.Inputs[I].resize(
            !Enabled[R.Stage] ? 0
                              : TableRange(*Enabled[R.Stage]->Job, R)
                                    .numEntries(H.Net.Inputs[I].Width / 8));
    if (!H.RunTrip(T, Batch, Why))
      return false;
    if (!From)
      Sums.addTotals(T.Rest);
    return true;
  }

  /// Takes a grid through the enabled stages. A zone has its cells in From, and
  /// gives nothing but cells.
  bool stream(const Strip &Grid, const DenseArrays *From, DenseArrays &Into) {
    if (H.RunTrip && Host.Interleave == 1)
      return sendTrip(Grid, From, Into);
    for (Strip S : Host.stripsOf(Grid.Sent)) {
      S.Owned = S.Owned.intersected(Grid.Owned);
      if (!S.Owned.empty() &&
          !(H.RunTrip ? sendTrip(S, From, Into) : sendPacket(S, From, Into)))
        return false;
    }
    return true;
  }

  /// Takes the zones on to just before a launch.
  bool advanceZones(size_t EndLaunch) {
    if (EndLaunch == ZonesAt)
      return true;
    enable(std::exchange(ZonesAt, EndLaunch), EndLaunch);
    for (size_t Z = 0; Z < Zones.size(); ++Z) {
      const DenseArrays Before = Zones[Z];
      if (!stream({C.Zones[Z].Sent, C.Zones[Z].Sent}, &Before, Zones[Z]))
        return false;
    }
    return true;
  }

  DenseArray &zoneOf(const HostStatement::ChangedCell &Cell) {
    size_t Z = 0;
    while (!C.Zones[Z].Sent.contains(Cell.At))
      ++Z;
    return Zones[Z][Cell.Buffer];
  }

  void runStatement(const HostStatement &S) {
    sluice_job Job = *S.Job;
    std::vector<int64_t> Args(
        Job.Args, Job.Args + rt::ArgumentLayout(*Job.Kernel).NumWords);
    Job.Args = Args.data();
    for (const HostStatement::ChangedCell &Cell : S.Cells)
      Args[rt::baseWordOf(Cell.Stream)] =
          intptr_t(zoneOf(Cell).addressOf(Cell.At));
    for (uint32_t I = 0; I < Job.NumFootprints; ++I)
      if (const sluice_footprint &F = Job.Footprints[I];
          F.Flags & SLUICE_ACCESS_WRITES &&
          Args[rt::baseWordOf(F.Source)] == F.First)
        Stored.save(reinterpret_cast<void *>(F.First), F.SizeInBytes);
    Services.RunOnHost(&Job, &rt::UnitBox);
  }

  bool runStatements() {
    for (const Strip &Zone : C.Zones) {
      DenseArrays &Cells = Zones.emplace_back();
      for (const HostBuffer &B : C.Buffers) {
        DenseArray &G = Cells.emplace_back(B.isBound() ? Zone.Sent : Box(),
                                           B.ElementSizeInBytes);
        readMemory(Cells.size() - 1, Zone.Sent,
                   [&](const Point &At, uint64_t Value) { G.set(At, Value); });
      }
    }
    for (const HostStatement &S : C.Statements) {
      if (!S.Cells.empty() && !advanceZones(S.After))
        return false;
      runStatement(S);
    }
    if (!advanceZones(C.Launches.size()))
      return false;
    for (size_t Z = 0; Z < Zones.size(); ++Z)
      for (const Torus::Image &I : C.Shape.imagesIn(C.Zones[Z].Owned))
        for (size_t B = 0; B < Results.size(); ++B)
          forEach(Results[B].cells().intersected(I.Real), [&](const Point &At) {
            Results[B].set(At, Zones[Z][B].get(At + I.Shift));
          });
    return true;
  }

  void report() const {
    std::set<uint64_t> Steps;
    for (const Launch &L : C.Launches)
      Steps.insert(L.Job->Step);
    Services.Count("bytes_to_device",
                   Beats * verilog::Beat(H.Net.Inputs).SizeInBytes,
                   SLUICE_COUNT_SUM);
    Services.Count("bytes_from_device",
                   Beats * verilog::Beat(H.Net.Outputs).SizeInBytes,
                   SLUICE_COUNT_SUM);
    Services.Count("vector_length", Host.Lanes, SLUICE_COUNT_MAX);
    Services.Count("unroll", std::min<size_t>(Steps.size(), Host.Steps),
                   SLUICE_COUNT_MAX);
  }

  /// Reading has probed every page that this asks about, so it cannot throw.
  void commit() {
    for (size_t Index = 0; Index < Results.size(); ++Index) {
      const HostBuffer &B = C.Buffers[Index];
      for (const HostBuffer::Use &U : B.Writes)
        forEach(U.Cells, [&](const Point &At) {
          uint64_t Address = rt::addressOf(B.View, At),
                   Value = Results[Index].get(At);
          void *Cell = reinterpret_cast<void *>(Address);
          if (!U.Conditional ||
              (Memory.areReadable(Address, B.ElementSizeInBytes) &&
               Originals[Index].get(At) != Value))
            std::memcpy(Cell, &Value, B.ElementSizeInBytes);
        });
    }
    Sums.commit();
    Stored.forget();
  }

  Hardware &H;
  const Interface &Host;
  const Cascade &C;
  const sluice_batch &Batch;
  const sluice_services &Services;
  std::string &Why;
  Reductions Sums;
  /// For each stage; null where it is bypassed.
  std::vector<const Launch *> Enabled;
  /// Originals has the cells that conditional stores may reach, as first read.
  DenseArrays Originals, Results;
  /// The zones' cells, after ZonesAt launches.
  std::vector<DenseArrays> Zones;
  size_t ZonesAt = 0;
  Undo Stored;
  Pages Memory;
  double Beats = 0;
};

} // namespace

CascadeResult spd::runCascade(Hardware &H, const Cascade &C,
                              const sluice_batch &Batch,
                              const sluice_services &Services,
                              std::string &Why) {
  Pass P(H, C, Batch, Services, Why);
  if (!P.run())
    return CascadeResult::Failed;
  return P.setsErrno() ? CascadeResult::DomainError : CascadeResult::Done;
}
