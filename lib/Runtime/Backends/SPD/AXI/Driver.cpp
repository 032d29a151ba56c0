// Runs a trip through a core's registers. Each mover gets an array of its own
// in the board's memory, as strips overlap and so cannot be written in place.

#include "../Traffic.h"
#include "Board.h"
#include "sluice/SPD/Timing.h"

using namespace sluice;
using namespace sluice::spd;
using verilog::Mover;
using verilog::Register;

/// A board's memory may allow only whole, aligned accesses.
template <class Function>
static void withCell(char *At, unsigned Size, Function Use) {
  if (Size == 1)
    Use(*reinterpret_cast<volatile uint8_t *>(At));
  else if (Size == 2)
    Use(*reinterpret_cast<volatile uint16_t *>(At));
  else if (Size == 4)
    Use(*reinterpret_cast<volatile uint32_t *>(At));
  else
    Use(*reinterpret_cast<volatile uint64_t *>(At));
}

static const char *meaningOf(uint32_t Status) {
  return Status & verilog::BadSize      ? "a size or an address does not fit"
         : Status & verilog::ReadError  ? "a read ended in a bus error"
         : Status & verilog::WriteError ? "a write ended in a bus error"
                                        : "another program is using it";
}

namespace {

class Driver {
public:
  Driver(const verilog::Core &C, Board &On, Trip &T) : C(C), On(On), T(T) {
    Walk = walked(T.Grid);
    Origin = T.Shape.mixed(Box::around(T.Shape.Origin), T.Grid).Lo;
  }

  double numCells() const { return Walk.volume(); }

  /// Returns the bytes of all arrays.
  uint64_t layOut() {
    // So that no word of any bus has cells of two arrays.
    constexpr uint64_t Alignment = 128;
    uint64_t End = 0;
    for (const Mover &M : C.Movers) {
      Starts.push_back(End);
      if (!cellsOf(M).empty())
        End +=
            (uint64_t(numCells()) * M.SizeInBytes + Alignment - 1) & -Alignment;
    }
    return End;
  }

  bool run(const verilog::Window &Given, const sluice_services &Services,
           std::string &Why) {
    Memory = Given;
    Services.Count("bytes_to_device", copy(false), SLUICE_COUNT_SUM);
    for (const Register &R : C.Registers)
      program(R);
    On.write(verilog::InterruptOffset, 1);
    __sync_synchronize();
    On.write(verilog::ControlOffset, 1);
    if (!On.waitUntilDone(cycles(), Why))
      return false;
    uint32_t Status = On.read(verilog::StatusOffset);
    On.write(verilog::StatusOffset, 0);
    if (Status != verilog::Done) {
      Why = std::string("the core has failed: ") + meaningOf(Status);
      return false;
    }
    __sync_synchronize();
    for (const Register &R : C.Registers)
      if (R.What == Register::Result)
        T.Rest.Outputs[R.Index][0] = R.Words == 2 ? On.read64(R.OffsetInBytes)
                                                  : On.read(R.OffsetInBytes);
    Services.Count("bytes_from_device", copy(true), SLUICE_COUNT_SUM);
    Services.Count("cycles", On.read64(verilog::CyclesOffset),
                   SLUICE_COUNT_SUM);
    return true;
  }

private:
  /// Where a cell lies in the core's memory, counted from the grid's first.
  Point placeOf(Point At) const {
    for (unsigned D = 0; D < NumDims; ++D)
      At[D] -= T.Grid.Lo[D];
    return C.Host.Interleave > 1 ? Point{0, 0, C.Host.offsetOf(At)} : At;
  }
  /// A box round the places of the grid's cells among these.
  Box walked(Box Cells) const {
    if ((Cells = Cells.intersected(T.Grid)).empty())
      return {};
    return Box::around(placeOf(Cells.Lo))
        .joined(Box::around(placeOf(Cells.shifted({-1, -1, -1}).Hi)));
  }

  DenseArray *arrayOf(const Mover &M) const {
    std::vector<DenseArray> *All = !M.Writes              ? &T.Inputs
                                   : M.What == Role::Term ? T.Terms
                                                          : T.Results;
    return All ? &(*All)[M.Index] : nullptr;
  }
  Box cellsOf(const Mover &M) const {
    return arrayOf(M)
               ? arrayOf(M)->cells().intersected(M.Writes ? T.Owned : T.Grid)
               : Box();
  }
  Box skippedBy(const Mover &M) const {
    return M.Writes ? Box() : T.Skipped[M.Index];
  }

  /// Each strip as if it were full, with its further ticks.
  uint64_t cycles() const {
    Timing Times(C.Net);
    uint64_t Cycles = Times.LatencyInCycles + 1000;
    for (const Strip &S : C.Host.stripsOf(T.Grid))
      Cycles += 2 * (C.Host.lengthOf(S) + C.Host.Rows * C.Host.Pitch) + 16;
    return Cycles * Times.Interval;
  }

  /// Returns the bytes that it has copied.
  double copy(bool Writes) {
    double Bytes = 0;
    for (size_t I = 0; I < C.Movers.size(); ++I) {
      const Mover &M = C.Movers[I];
      if (M.Writes != Writes)
        continue;
      for (const Box &Part : without(cellsOf(M), skippedBy(M))) {
        Bytes += Part.volume() * M.SizeInBytes;
        forEach(Part, [&, Array = arrayOf(M)](const Point &At) {
          uint64_t Index = 0;
          Point Place = placeOf(At);
          for (unsigned D = 0; D < NumDims; ++D)
            Index = Index * Walk.Hi[D] + Place[D];
          withCell(Memory.Bytes + Starts[I] + Index * M.SizeInBytes,
                   M.SizeInBytes, [&](auto &Cell) {
                     if (Writes)
                       Array->set(At, Cell);
                     else
                       Cell = Array->get(At);
                   });
        });
      }
    }
    return Bytes;
  }

  /// Each word of a point, a box or strides; or each entry of any other.
  std::vector<uint64_t> valuesOf(const Register &R) const {
    auto Corners = [&](const Box &B, const Point &From = {}) {
      std::vector<uint64_t> Ends;
      for (unsigned D = NumDims - R.Words / 2; D < NumDims; ++D)
        for (int64_t End : {B.Lo[D], B.Hi[D]})
          Ends.push_back(B.empty() ? 0 : End - From[D]);
      return Ends;
    };
    switch (R.What) {
    case Register::Steps:
      return {C.Host.Steps};
    case Register::Size:
      return {Walk.Hi.end() - R.Words, Walk.Hi.end()};
    case Register::Period:
      return {T.Shape.Period.end() - R.Words, T.Shape.Period.end()};
    case Register::Phase: {
      std::vector<uint64_t> Phases;
      for (unsigned D = NumDims - R.Words; D < NumDims; ++D)
        Phases.push_back(T.Shape.phaseOf(D, T.Grid.Lo[D], Origin[D]));
      return Phases;
    }
    case Register::Origin:
      return {uint64_t(Origin[R.Index])};
    case Register::Address:
      // An array without cells may start at the very end of the addresses.
      return {cellsOf(C.Movers[R.Index]).empty()
                  ? 0
                  : Memory.Address + Starts[R.Index]};
    case Register::Strides: {
      uint64_t Row = Walk.Hi[2] * C.Movers[R.Index].SizeInBytes;
      return R.Words == 1 ? std::vector{Row}
                          : std::vector{Row * Walk.Hi[1], Row};
    }
    case Register::Cells:
      return Corners(walked(cellsOf(C.Movers[R.Index])));
    case Register::Skipped:
      // Interleaved rows have other cells between those of a box.
      return Corners(
          C.Host.Interleave > 1 ? Box() : walked(skippedBy(C.Movers[R.Index])));
    case Register::Bit:
      return Corners(T.Bits[R.Index], C.Host.Bits[R.Index].What == Role::Owned
                                          ? T.Grid.Lo
                                          : Origin);
    case Register::Setting:
      return T.Rest.Inputs[R.Index];
    default:
      return {};
    }
  }

  void program(const Register &R) {
    bool IsWide = R.Words == 2 &&
                  (R.What == Register::Origin || R.What == Register::Address ||
                   R.What == Register::Setting);
    uint32_t At = R.OffsetInBytes;
    for (uint64_t Value : valuesOf(R)) {
      if (R.isBox())
        On.set(At, Value);
      else
        On.write(At, Value);
      if (IsWide)
        On.write(At + 4, Value >> 32);
      At += IsWide ? 8 : 4;
    }
  }

  const verilog::Core &C;
  Board &On;
  Trip &T;
  /// What the walker counts through, from 0.
  Box Walk;
  /// The real cell that the stages' boxes count from.
  Point Origin;
  verilog::Window Memory;
  /// For each mover, the offset of its array.
  std::vector<uint64_t> Starts;
};

} // namespace

bool spd::runTrip(const verilog::Core &C, Board &On, Trip &T,
                  const sluice_services &Services, std::string &Why) {
  // No stride then needs more than its register has.
  constexpr double MaxCells = 1 << 29;
  Driver D(C, On, T);
  if (D.numCells() >= MaxCells) {
    Why = "the grid has 2^29 cells or more, which is too many for a trip";
    return false;
  }
  std::optional<verilog::Window> Memory = On.acquire(D.layOut(), Why);
  if (!Memory)
    return false;
  auto Release = [&](Board *Held) { Held->release(Services); };
  std::unique_ptr<Board, decltype(Release)> Held(&On, Release);
  return D.run(*Memory, Services, Why);
}
