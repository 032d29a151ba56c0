// A design with its modules expanded: one graph of operators over streams of
// words. It says what is computed and not when; Timing.h adds that.

#ifndef SLUICE_SPD_NETLIST_H
#define SLUICE_SPD_NETLIST_H

#include "sluice/SPD/Syntax.h"
#include <array>
#include <optional>
#include <string_view>

namespace sluice::spd {

enum class Op : uint8_t {
#define SLUICE_SPD_OP(Name, Module, Class) Name,
#include "sluice/SPD/Library.def"
};

enum class OpClass {
  Special,
  Shift,
  IntBinary,
  FloatBinary,
  FloatUnary,
  FloatTernary,
  IntCompare,
  FloatCompare,
  IntToInt,
  FloatToFloat,
  FloatToInt,
  IntToFloat
};

OpClass classOf(Op O);
const char *moduleOf(Op O);
inline bool isDivision(Op O) { return O >= Op::SDiv && O <= Op::URem; }

/// mRunningAdd is the running form of mAdd. Only operators that take one cycle
/// have one.
constexpr std::string_view RunningPrefix = "mRunning";
bool hasRunningForm(Op O);

/// The bits of a comparison's pTrueIf.
enum Outcome : unsigned { Equal = 1, Greater = 2, Less = 4, Unordered = 8 };

constexpr uint64_t maskOf(unsigned Width) {
  return Width >= 64 ? ~uint64_t(0) : (uint64_t(1) << Width) - 1;
}

using CellId = uint32_t;

/// A word that is its low Bits, extended with zeros or with their sign.
struct Extent {
  uint8_t Bits = 0;
  bool IsSigned = false;
};

struct Cell {
  Op Opcode = Op::Const;
  /// Of the result and of the first operand, in bits.
  uint8_t Width = 0, OperandWidth = 0;
  uint8_t NumOperands = 0;
  /// Element i is the fold of the operand's elements 0 to i.
  bool Running = false;
  /// Earlier cells, unless this is a feedback. A mux has (if false, if true,
  /// bit).
  std::array<CellId, 3> Operands = {};
  /// A constant; the port of an input or a lookup; a bit number; pTrueIf; or
  /// the distance of a shift or a feedback.
  uint64_t Value = 0;
  /// What a shift gives beyond the ends of the packet.
  uint64_t Fill = 0;
  /// The labels of the calls around it, then its variable, with dots between.
  std::string Name;
  /// Elaboration finds these. Held fits every result. Works fits the operands
  /// of an integer comparison, division, product or conversion.
  Extent Held, Works;
  /// The low bits of the result that decide any output.
  uint8_t BitsRead = 0;

  /// The low bits that hardware has to store.
  unsigned bitsKept() const { return std::min(Held.Bits, BitsRead); }
};

/// Cells First to End - 1: one alone, or all that depend on each other through
/// feedbacks.
struct Group {
  CellId First = 0, End = 0;
  bool IsLoop = false;
};

struct Port {
  enum Kind {
    Stream,
    /// sop and eop, which follow from the packet's length.
    Start,
    End,
    /// Inputs that are set before a packet: one word, and Entries words.
    Scalar,
    Table
  };
  std::string Name;
  Kind What = Stream;
  CellId Source = 0;
  unsigned Width = 32;
  uint32_t Entries = 1;
};

struct Netlist {
  std::string Name;
  std::vector<Port> Inputs, Outputs;
  /// Cell i is input i. After those, only cells that an output needs.
  std::vector<Cell> Cells;
  /// In order.
  std::vector<Group> Loops;

  /// All cells. The operands of a group are in it, or in earlier ones.
  std::vector<Group> groups() const;
};

/// Expands Top, and checks its calls and widths. Where several files define a
/// callee, the caller's own comes first, then one whose ports fit.
std::optional<Netlist> elaborate(const Design &D, const Module &Top,
                                 Diagnostics &Diags);

/// Checks every module, as a top one or where it is called. A call of a module
/// that no file defines is only a warning.
void check(const Design &D, Diagnostics &Diags);

/// Parses Text, and elaborates its module called Top.
std::optional<Netlist> compile(Source Text, const std::string &Top,
                               Diagnostics &Diags);

} // namespace sluice::spd

#endif
