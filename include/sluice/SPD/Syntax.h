// SPD as it is written: modules of statements over variables that are assigned
// once. docs/spd.md has the grammar. The back ends use this, so it needs no
// LLVM.

#ifndef SLUICE_SPD_SYNTAX_H
#define SLUICE_SPD_SYNTAX_H

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <tuple>
#include <vector>

namespace sluice::spd {

struct Source {
  std::string Name, Text;
};

struct Location {
  const Source *File = nullptr;
  size_t Offset = 0;
};

/// Collects messages, each with its file, line, column and a caret.
class Diagnostics {
public:
  void error(Location Where, const std::string &Message);
  void warning(Location Where, const std::string &Message);
  unsigned numErrors() const { return NumErrors; }
  /// Whether further errors would be left out.
  bool isFull() const { return Shown.size() >= MaxMessages; }
  const std::string &text() const { return Text; }

private:
  static constexpr unsigned MaxMessages = 20;
  void add(Location Where, const char *Severity, const std::string &Message);

  std::string Text;
  std::set<std::tuple<const Source *, size_t, std::string>> Shown;
  unsigned NumErrors = 0, NumWarnings = 0;
};

/// The end of a message about a wrong name: "; the choices are a, b and c".
std::string choicesAmong(const std::vector<std::string> &Names);

/// A use or an assignment of a variable.
struct Reference {
  /// The interface in `Mi::x`, or empty.
  std::string Qualifier, Name;
  Location Where;
  /// Into Module::Variables.
  unsigned Variable = 0;
};

/// One step of an expression in postfix order.
struct Term {
  enum Kind { Variable, Literal, Bit, Add, Sub, Mul, Div, Neg, Sqrt, Mux } What;
  Location Where;
  Reference Use;
  /// A literal's single-precision bits, or the number of the selected bit.
  uint32_t Value = 0;
};

struct Parameter {
  std::string Name;
  Location Where;
  /// A number, or the name of a Param.
  std::string Value;
};

struct Statement {
  /// An equation also stands for one wire of a DRCT, and for a Param.
  enum Kind { Equation, LibraryCall, ModuleCall } What = Equation;
  std::string Label, Callee;
  Location Where, CalleeWhere, LatencyWhere;
  uint64_t LatencyInCycles = 0;
  std::vector<Reference> Results;
  /// Leaves NumOperands values on the stack.
  std::vector<Term> Terms;
  unsigned NumOperands = 0;
  std::vector<Parameter> Parameters;
};

struct PortList {
  std::string Name;
  std::vector<Reference> Ports;
};

struct Module {
  std::string Name;
  Location Where;
  PortList In, Out;
  /// Each but a feedback comes after those that assign what it uses.
  std::vector<Statement> Statements;
  /// The inputs, then the outputs, then the others.
  std::vector<std::string> Variables;
};

/// The modules of some files.
struct Design {
  std::vector<std::unique_ptr<Source>> Files;
  std::vector<std::unique_ptr<Module>> Modules;

  /// Parses a file and checks each of its modules by itself. Returns false, and
  /// adds no module, if there is an error.
  bool add(Source File, Diagnostics &Diags);
  /// The modules that no other calls.
  std::vector<const Module *> roots() const;
  std::vector<std::string> names() const;
};

} // namespace sluice::spd

#endif
