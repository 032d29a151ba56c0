// Finds a core's movers and lays out its registers.

#include "Text.h"
#include "sluice/Verilog/Core.h"
#include <algorithm>
#include <numeric>
#include <set>

using namespace sluice::spd;
using namespace sluice::verilog;
using std::string;
using std::to_string;

/// The widest that AXI has, and the widest that is usual.
constexpr unsigned MaxBusInBytes = 128, UsualBusInBytes = 64;

static unsigned powerOfTwoFrom(unsigned Number) {
  return Number > 1 ? 1U << bitsFor(Number - 1) : 1;
}

/// Whether each place of the stream is one cell.
static bool interleavesRows(const Interface &Host) {
  return Host.Rank > 1 && Host.Interleave > 1 &&
         Host.Interleave <= Host.Pitch &&
         std::gcd(Host.Pitch, Host.Interleave) == 1 &&
         (Host.Rank == NumDims || Host.Rows == 1);
}

/// A file's lines may have been edited.
static bool fitsPorts(const Netlist &Net, const Interface &Host) {
  if (Host.Rank - 1 >= NumDims || Host.Lanes != powerOfTwoFrom(Host.Lanes) ||
      Host.Lanes > MaxBusInBytes || Host.Inputs.size() != Net.Inputs.size() ||
      Host.Outputs.size() != Net.Outputs.size() ||
      (Host.Interleave == 1 ? Host.Rank > 1 && Host.Pitch % Host.Lanes
                            : !interleavesRows(Host)))
    return false;
  constexpr int64_t MaxRoom = 1 << 28;
  for (unsigned D = NumDims - Host.Rank + 1; D < NumDims; ++D)
    if (int64_t Room = Host.roomIn(D);
        Room > MaxRoom || Host.HaloLo[D] < 0 || Host.HaloHi[D] < 0 ||
        Host.HaloLo[D] >= Room || Host.HaloHi[D] >= Room - Host.HaloLo[D])
      return false;
  auto Fits = [&](const Role &R) {
    return R.Lane < Host.Lanes && R.Stage < Host.Stages.size() &&
           (R.What != Role::Counter || R.Index < NumDims);
  };
  return std::all_of(Host.Inputs.begin(), Host.Inputs.end(), Fits) &&
         std::all_of(Host.Outputs.begin(), Host.Outputs.end(), Fits) &&
         std::all_of(Host.Bits.begin(), Host.Bits.end(), Fits);
}

/// Whether the core has something for each port and attribute bit.
static bool knowsRoles(const Netlist &Net, const Interface &Host) {
  auto IsOneOf = [](const Role &R, std::initializer_list<Role::Kind> Kinds) {
    return std::find(Kinds.begin(), Kinds.end(), R.What) != Kinds.end();
  };
  for (size_t I = 0; I < Host.Inputs.size(); ++I)
    if (Net.Inputs[I].What == Port::Stream &&
        !IsOneOf(Host.Inputs[I], {Role::Cells, Role::Counter, Role::Attribute}))
      return false;
  for (size_t I = 0; I < Host.Outputs.size(); ++I)
    if (Net.Outputs[I].What == Port::Stream &&
        !IsOneOf(Host.Outputs[I],
                 {Role::Cells, Role::Term, Role::Total, Role::Errno}))
      return false;
  return std::all_of(Host.Bits.begin(), Host.Bits.end(), [&](const Role &R) {
    return IsOneOf(R, {Role::Domain, Role::Cut, Role::Owned});
  });
}

/// Fails if a lane has no port.
static bool addMovers(Core &C, bool Writes) {
  const std::vector<Role> &Roles = Writes ? C.Host.Outputs : C.Host.Inputs;
  const std::vector<Port> &Ports = Writes ? C.Net.Outputs : C.Net.Inputs;
  unsigned Total = 0;
  for (const Role &First : Roles) {
    if (First.Lane || (First.What != Role::Cells && First.What != Role::Term))
      continue;
    Mover M{Writes, First.What, First.Index};
    for (unsigned I = 0; I < Roles.size(); ++I)
      if (Roles[I].What == M.What && Roles[I].Index == M.Index &&
          Roles[I].Lane == M.Ports.size() && Ports[I].What == Port::Stream) {
        M.Ports.push_back(I);
        M.SizeInBytes =
            std::max(M.SizeInBytes, powerOfTwoFrom((Ports[I].Width + 7) / 8));
      }
    if (M.Ports.size() != C.Host.Lanes)
      return false;
    Total += C.Host.Lanes * M.SizeInBytes;
    C.MinBusInBytes = std::max(C.MinBusInBytes, C.Host.Lanes * M.SizeInBytes);
    C.Movers.push_back(std::move(M));
  }
  // So that all arrays can move in every cycle.
  C.BusInBytes = std::max({C.BusInBytes, C.MinBusInBytes,
                           std::min(powerOfTwoFrom(Total), UsualBusInBytes)});
  return true;
}

/// The port of lane 0 is ARRAY_0, perhaps with a number after it.
static string arrayOf(const Core &C, const Mover &M) {
  for (const Mover &Reader : C.Movers)
    if (!Reader.Writes && Reader.What == M.What && Reader.Index == M.Index) {
      string Name = C.Net.Inputs[Reader.Ports[0]].Name;
      size_t Lane = Name.rfind("_0");
      return Lane == string::npos ? Name : Name.erase(Lane, 2);
    }
  return "term" + to_string(M.Index);
}

namespace {

class RegisterPlanner {
public:
  explicit RegisterPlanner(Core &C) : C(C), Rank(C.walkRank()) {}

  void run() {
    add({Register::Common, 0, 2, "id", "Tells this design from others"});
    add({Register::Common, 0, 1, "control", "Write 1 to start a trip"});
    add({Register::Common, 0, 1, "status",
         "How the trip is doing. Write anything to clear it"});
    add({Register::Common, 0, 1, "interrupt",
         "Write 1 to have irq high while the status is done"});
    add({Register::Steps, 0, 1, "steps",
         "Time steps in a trip: at most, and after a reset, " +
             to_string(C.Host.Steps)});
    add({Register::Common, 0, 2, "cycles", "How long the last trip took"});
    add({Register::Size, 0, Rank, "size",
         C.Host.Interleave > 1
             ? "Places of an array, up to the grid's last cell"
             : "Cells of the grid"});
    if (C.Host.isPeriodic()) {
      add({Register::Period, 0, C.Host.Rank, "period",
           "Cells of a period, or 0 where the grid has none"});
      add({Register::Phase, 0, C.Host.Rank, "phase",
           "The place of the grid's first cell in its period"});
    }
    for (const Role &R : C.Host.Inputs)
      if (string Dim(1, "zyx"[R.Index % NumDims]);
          R.What == Role::Counter && !R.Lane)
        add({Register::Origin, R.Index, 2, Dim + "_origin",
             "The loop's counter where " + Dim + " is 0"});
    for (unsigned Index = 0; Index < C.Movers.size(); ++Index)
      addMover(Index);
    for (unsigned Index = 0; Index < C.Host.Bits.size(); ++Index)
      addBit(Index);
    for (unsigned Index = 0; Index < C.Net.Outputs.size(); ++Index)
      addResult(Index);
    for (Port::Kind What : {Port::Scalar, Port::Table})
      for (unsigned Index = 0; Index < C.Net.Inputs.size(); ++Index)
        if (C.Net.Inputs[Index].What == What)
          addSetting(Index);
    C.OffsetBits = std::max(12U, bitsFor(End - 1));
  }

private:
  static unsigned wordsOf(const Port &P) { return P.Width > 32 ? 2 : 1; }

  void add(Register R) {
    string Wish = R.Name;
    for (unsigned Try = 2; !Names.insert(R.Name).second; ++Try)
      R.Name = Wish + "_" + to_string(Try);
    // So that the low bits of a table's address are the entry.
    uint32_t Alignment = R.Entries > 1 ? powerOfTwoFrom(R.sizeInBytes()) : 4;
    R.OffsetInBytes = (End + Alignment - 1) & -Alignment;
    End = R.OffsetInBytes + (R.Entries > 1 ? Alignment : R.sizeInBytes());
    C.Registers.push_back(std::move(R));
  }

  void addMover(unsigned Index) {
    const Mover &M = C.Movers[Index];
    string Array = arrayOf(C, M), Verb = M.Writes ? "write" : "read";
    string Name = Array + "_" + Verb;
    add({Register::Address, Index, 2, Name + "_address",
         "Where to " + Verb + " the grid's first cell of " + Array +
             ", in cells of " + to_string(M.SizeInBytes) + " byte(s)"});
    if (Rank > 1)
      add({Register::Strides, Index, Rank - 1, Name + "_stride",
           Rank == 2 ? "Bytes from row to row"
                     : "Bytes from plane to plane, and from row to row"});
    add({Register::Cells, Index, 2 * Rank, Name, "The cells to " + Verb});
    if (!M.Writes)
      add({Register::Skipped, Index, 2 * Rank, Array + "_skip",
           "Those of them that need not be read"});
  }

  void addBit(unsigned Index) {
    const Role &R = C.Host.Bits[Index];
    unsigned Words = 2 * C.Host.Rank;
    if (R.What == Role::Owned && C.hasMargins())
      add({Register::Bit, Index, Words, "counted",
           "The iterations that folds count"});
    if (R.What == Role::Owned)
      return;
    const Stage &S = C.Host.Stages[R.Stage];
    string Name = "step" + to_string(S.Step) + "_call" + to_string(S.Call);
    string Nest = string(S.Where ? "one side of " : "") + "nest " +
                  to_string(S.Call) + " in step " + to_string(S.Step);
    if (R.What == Role::Domain)
      add({Register::Bit, Index, Words, Name + "_domain",
           "The iterations of " + Nest});
    else
      add({Register::Bit, Index, Words, Name + "_cut" + to_string(R.Index),
           "The iterations of " + Nest + " that are past this cut"});
  }

  void addResult(unsigned Index) {
    Role::Kind What = C.Host.Outputs[Index].What;
    const Port &P = C.Net.Outputs[Index];
    if (What == Role::Total || What == Role::Errno)
      add({Register::Result, Index, wordsOf(P), P.Name,
           What == Role::Total
               ? "The fold of all iterations, without the initial value"
               : "1 if a square root had a negative operand"});
  }

  void addSetting(unsigned Index) {
    const Role &R = C.Host.Inputs[Index];
    const Port &P = C.Net.Inputs[Index];
    string Bits = to_string(P.Width) + " bits";
    add({Register::Setting, Index, wordsOf(P), P.Name,
         R.What == Role::Table
             ? "A table of " + Bits + ", an entry for every " +
                   to_string(R.StepInBytes) + " byte(s)"
         : R.What == Role::Origin ? "The offset in bytes of the table's entry 0"
         : R.What == Role::Corner ? "The counter of the stage's iteration 0"
                                  : "A scalar of " + Bits,
         P.Entries});
  }

  Core &C;
  unsigned Rank;
  uint32_t End = 0;
  std::set<string> Names;
};

} // namespace

/// FNV-1a of what the design computes, and of how it is fed.
static uint64_t idOf(const Netlist &Net, Interface Host) {
  Host.Top.clear();
  for (Stage &S : Host.Stages)
    S.Fold.clear();
  string Text = Host.print();
  for (const Cell &C : Net.Cells) {
    Text += moduleOf(C.Opcode);
    for (uint64_t Number : std::initializer_list<uint64_t>{
             C.Width, C.OperandWidth, C.Running, C.Operands[0], C.Operands[1],
             C.Operands[2], C.Value, C.Fill})
      Text += " " + to_string(Number);
  }
  for (const Port &P : Net.Outputs)
    Text += " " + to_string(P.Source);
  uint64_t Hash = 0xcbf29ce484222325;
  for (unsigned char Byte : Text)
    Hash = (Hash ^ Byte) * 0x100000001b3;
  return Hash;
}

std::optional<Core> sluice::verilog::planCore(Netlist Net, Interface Host,
                                              string &Why) {
  Core C{std::move(Net), std::move(Host)};
  C.MinBusInBytes = 4;
  auto Refuse = [&](string Because) {
    Why = std::move(Because);
    return std::nullopt;
  };
  if (std::any_of(C.Host.Stages.begin(), C.Host.Stages.end(),
                  [](const Stage &S) { return !S.Stores; }))
    return Refuse("an earlier Sluice wrote the design; compile it again");
  if (!fitsPorts(C.Net, C.Host) || !knowsRoles(C.Net, C.Host) ||
      !addMovers(C, false) || !addMovers(C, true))
    return Refuse("its '//!' lines do not fit its ports");
  C.NumReaders = std::count_if(C.Movers.begin(), C.Movers.end(),
                               [](const Mover &M) { return !M.Writes; });
  if (C.MinBusInBytes > MaxBusInBytes)
    return Refuse("a vector has " + to_string(C.MinBusInBytes) +
                  " bytes, and the widest AXI bus " + to_string(MaxBusInBytes));
  C.IdBits = bitsFor(std::max(C.NumReaders, 1U) - 1);
  // A strip may begin at the grid's last cell.
  C.CoordinateBits =
      C.walkRank() == 1
          ? 31
          : std::max(24U, bitsFor(std::max(C.Host.Pitch, C.Host.Rows)) + 2);
  C.Id = idOf(C.Net, C.Host);
  RegisterPlanner(C).run();
  return C;
}
