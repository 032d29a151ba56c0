// The names, ports and parameters of the library's modules.

#include "Library.h"
#include <charconv>
#include <map>
#include <set>

using namespace sluice::spd;

static const struct {
  const char *Module;
  OpClass Class;
} Operators[] = {
#define SLUICE_SPD_OP(Name, Module, Class) {Module, OpClass::Class},
#include "sluice/SPD/Library.def"
};

OpClass sluice::spd::classOf(Op O) { return Operators[unsigned(O)].Class; }
const char *sluice::spd::moduleOf(Op O) {
  return Operators[unsigned(O)].Module;
}

bool sluice::spd::hasRunningForm(Op O) {
  return O == Op::Add || (O >= Op::And && O <= Op::UMax) || O == Op::FMin ||
         O == Op::FMax;
}

static std::optional<Cell> findModule(std::string Name) {
  Cell C;
  C.Running = Name.rfind(RunningPrefix, 0) == 0;
  if (C.Running)
    Name.replace(0, RunningPrefix.size(), "m");
  for (unsigned I = 0; I < std::size(Operators); ++I)
    if (Name == Operators[I].Module && (!C.Running || hasRunningForm(Op(I)))) {
      C.Opcode = Op(I);
      return C;
    }
  return std::nullopt;
}

bool sluice::spd::isLibraryModule(const std::string &Name) {
  return findModule(Name).has_value();
}

std::vector<std::string> sluice::spd::libraryModules() {
  std::vector<std::string> Names;
  for (const auto &Each : Operators)
    if (*Each.Module)
      Names.emplace_back(Each.Module);
  return Names;
}

bool sluice::spd::closesLoop(const Statement &S) {
  return S.What == Statement::LibraryCall && S.Callee == moduleOf(Op::Feedback);
}

static unsigned numOperandsOf(const Cell &C) {
  if (C.Running)
    return 1;
  switch (classOf(C.Opcode)) {
  case OpClass::Special:
    return C.Opcode == Op::Const ? 0 : C.Opcode == Op::Lookup ? 2 : 1;
  case OpClass::Shift:
  case OpClass::IntBinary:
  case OpClass::FloatBinary:
  case OpClass::IntCompare:
  case OpClass::FloatCompare:
    return 2;
  case OpClass::FloatTernary:
    return 3;
  default:
    return 1;
  }
}

namespace {

class ParameterReader {
public:
  ParameterReader(const Statement &S, Diagnostics &Diags)
      : S(S), Diags(Diags) {}

  uint64_t get(const std::string &Name, uint64_t Min, uint64_t Max,
               std::optional<uint64_t> Default = std::nullopt) {
    Known.insert(Name);
    const Parameter *Given = nullptr;
    for (const Parameter &P : S.Parameters) {
      if (P.Name == Name && Given)
        Diags.error(P.Where, Name + " is given twice");
      if (P.Name == Name)
        Given = &P;
    }
    if (!Given) {
      if (!Default)
        Diags.error(S.CalleeWhere, S.Callee + " needs <." + Name + "(N)>");
      return Default.value_or(Min);
    }
    Last = Given->Where;
    uint64_t Value = 0;
    const char *End = Given->Value.data() + Given->Value.size();
    auto [Stop, Error] = std::from_chars(Given->Value.data(), End, Value);
    if (Error == std::errc() && Stop == End && Value >= Min && Value <= Max)
      return Value;
    Diags.error(Last, Name + " must be a whole number from " +
                          std::to_string(Min) + " to " + std::to_string(Max));
    return Min;
  }

  unsigned width(const std::string &Name, bool IsFloat) {
    unsigned Width = get(Name, IsFloat ? 32 : 1, 64, 32);
    if (Width % 32 && (IsFloat || (Width != 1 && Width != 8 && Width != 16)))
      Diags.error(Last, Name + " must be " + (IsFloat ? "" : "1, 8, 16, ") +
                            "32 or 64");
    return Width;
  }

  uint64_t entries() {
    uint64_t Entries = get("pEntries", 2, 1U << 16);
    if (Entries & (Entries - 1))
      Diags.error(Last, "pEntries must be a power of two");
    return Entries;
  }

  void rejectOthers() {
    for (const Parameter &P : S.Parameters)
      if (!Known.count(P.Name))
        Diags.error(P.Where, S.Callee + " has no parameter " + P.Name +
                                 choicesAmong({Known.begin(), Known.end()}));
  }

private:
  const Statement &S;
  Diagnostics &Diags;
  std::set<std::string> Known;
  Location Last;
};

} // namespace

static void readParameters(Cell &C, ParameterReader &Read) {
  constexpr uint64_t MaxDistance = 1U << 26;
  OpClass Class = classOf(C.Opcode);
  switch (Class) {
  case OpClass::Shift:
    C.Value = Read.get(C.Opcode == Op::Forward ? "pFwdCycles" : "pBwdCycles", 0,
                       MaxDistance);
    C.Fill = Read.get("pConstWord", 0, ~uint64_t(0), 0);
    return;
  case OpClass::Special:
    C.Width = C.OperandWidth = Read.width("pWidth", /*IsFloat=*/false);
    if (C.Opcode == Op::Const)
      C.Value = Read.get("pValue", 0, maskOf(C.Width));
    if (C.Opcode == Op::Feedback)
      C.Value = Read.get("pBwdCycles", 1, MaxDistance);
    if (C.Opcode == Op::Lookup) {
      C.Value = Read.entries();
      C.OperandWidth = 32;
    }
    return;
  case OpClass::IntCompare:
  case OpClass::FloatCompare: {
    bool IsFloat = Class == OpClass::FloatCompare;
    C.Width = 1;
    C.OperandWidth = Read.width("pWidth", IsFloat);
    C.Value = Read.get("pTrueIf", 0, IsFloat ? 15 : 7);
    return;
  }
  case OpClass::IntToInt:
  case OpClass::FloatToFloat:
  case OpClass::FloatToInt:
  case OpClass::IntToFloat:
    C.OperandWidth = Read.width("pFrom", Class == OpClass::FloatToFloat ||
                                             Class == OpClass::FloatToInt);
    C.Width = Read.width("pWidth", Class == OpClass::FloatToFloat ||
                                       Class == OpClass::IntToFloat);
    return;
  default:
    C.Width = C.OperandWidth =
        Read.width("pWidth", Class != OpClass::IntBinary);
  }
}

std::optional<Cell> sluice::spd::readLibraryCall(const Statement &S,
                                                 Diagnostics &Diags) {
  unsigned Before = Diags.numErrors();
  Cell C = *findModule(S.Callee);
  C.NumOperands = numOperandsOf(C);
  if (S.NumOperands != C.NumOperands || S.Results.size() != 1)
    Diags.error(S.CalleeWhere, S.Callee + " has " +
                                   std::to_string(C.NumOperands) +
                                   " input(s) and 1 output");
  ParameterReader Read(S, Diags);
  readParameters(C, Read);
  Read.rejectOthers();
  if (Diags.numErrors() != Before)
    return std::nullopt;
  uint64_t Latency = C.Opcode == Op::Forward ? C.Value + 2 : 2;
  if (classOf(C.Opcode) == OpClass::Shift && S.What == Statement::LibraryCall &&
      S.LatencyInCycles != Latency)
    Diags.warning(S.LatencyWhere, "SPGen expects the latency " +
                                      std::to_string(Latency) + " here");
  return C;
}
