// Expands calls into one netlist. A first walk binds the callees and counts the
// cells, so that recursion and absurd sizes are refused before any is made.

#include "Library.h"
#include "Passes.h"
#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

using namespace sluice::spd;

namespace {

/// What to do about a call of a module that no file defines.
enum class UnknownModules { Refuse, Warn };

class Elaborator {
public:
  Elaborator(const Design &D, Diagnostics &Diags, UnknownModules Policy)
      : D(D), Diags(Diags), Policy(Policy) {
    for (const std::unique_ptr<Module> &M : D.Modules)
      ByName[M->Name].push_back(M.get());
  }

  /// Whether M has been a top module, or has been called from one.
  bool hasSeen(const Module &M) const { return Sizes.count(&M); }
  bool isExhausted() const { return CellsInAll > MaxCellsInAll; }

  std::optional<Netlist> run(const Module &Top) {
    ErrorsBefore = Diags.numErrors();
    Size Whole = measure(Top, 0);
    if (failed() || Whole.Failed)
      return std::nullopt;
    CellsInAll += Whole.Cells;
    if (isExhausted()) {
      Diags.error(Top.Where, "the modules up to here expand to more than " +
                                 std::to_string(MaxCellsInAll) +
                                 " terms in all; check fewer at a time");
      return std::nullopt;
    }
    Net = {Top.Name};
    Distances.clear();
    std::vector<CellId> Inputs;
    for (const Reference &R : Top.In.Ports) {
      Port P{R.Name};
      P.What = R.Name == "sop"   ? Port::Start
               : R.Name == "eop" ? Port::End
                                 : Port::Stream;
      Cell C;
      C.Opcode = Op::Input;
      C.Width = P.What == Port::Stream ? 0 : 1;
      C.Value = Inputs.size();
      C.Name = R.Name;
      P.Source = add(C);
      Inputs.push_back(P.Source);
      Net.Inputs.push_back(P);
    }
    Streamed.assign(Inputs.size(), false);
    std::vector<CellId> Results = expand(Top, Inputs, "");
    for (size_t I = 0; I < Results.size() && !failed(); ++I)
      addOutput(Top.Out.Ports[I], Results[I]);
    if (failed())
      return std::nullopt;
    for (Port &P : Net.Inputs)
      P.Width = widthOf(P.Source);
    applyRanges(Net);
    if (std::optional<std::string> Name = orderCells(Net)) {
      Diags.error(
          Top.Where,
          "'" + *Name +
              "' is a shift or a running fold, which cannot be on a cycle");
      return std::nullopt;
    }
    findBitsRead(Net);
    return std::move(Net);
  }

private:
  static constexpr uint64_t MaxCells = 2'000'000, MaxNameBytes = 1U << 29;
  static constexpr uint64_t MaxCellsInAll = 2 * MaxCells;
  static constexpr uint64_t MaxDistance = 1U << 28;
  static constexpr unsigned MaxDepth = 32;

  struct Size {
    uint64_t Cells = 0, NameBytes = 0;
    unsigned Depth = 0;
    bool Known = false;
    /// It or a callee has an error, which has been reported.
    bool Failed = false;
  };

  bool failed() const { return Diags.numErrors() != ErrorsBefore; }

  const Module *findCallee(const Statement &S) {
    auto Named = ByName.find(S.Callee);
    if (Named == ByName.end()) {
      std::string Message = "no file defines the module '" + S.Callee + "'";
      std::vector<std::string> Known = libraryModules();
      if (S.What == Statement::ModuleCall)
        Known = D.names();
      if (Policy == UnknownModules::Refuse)
        Diags.error(S.CalleeWhere,
                    Message + ", so give its file too or call another" +
                        choicesAmong(Known));
      else if (Missing.insert(S.Callee).second)
        Diags.warning(S.CalleeWhere, Message +
                                         ", so its calls are not checked" +
                                         choicesAmong(Known));
      return nullptr;
    }
    std::vector<const Module *> Candidates, Fitting;
    for (const Module *M : Named->second)
      if (M->Where.File == S.Where.File)
        Candidates.push_back(M);
    if (Candidates.empty())
      Candidates = Named->second;
    for (const Module *M : Candidates)
      if (M->In.Ports.size() == S.NumOperands &&
          M->Out.Ports.size() == S.Results.size())
        Fitting.push_back(M);
    if (Fitting.empty()) {
      const Module &M = *Candidates[0];
      Diags.error(S.CalleeWhere,
                  "'" + M.Name + "' has " + std::to_string(M.In.Ports.size()) +
                      " inputs and " + std::to_string(M.Out.Ports.size()) +
                      " outputs, but this call has " +
                      std::to_string(S.NumOperands) + " and " +
                      std::to_string(S.Results.size()));
      return nullptr;
    }
    if (Fitting.size() > 1 && Policy == UnknownModules::Refuse)
      Diags.error(S.CalleeWhere, "both " + Fitting[0]->Where.File->Name +
                                     " and " + Fitting[1]->Where.File->Name +
                                     " define '" + S.Callee + "'; give one");
    if (!S.Parameters.empty())
      Diags.error(S.Parameters[0].Where, "an SPD module has no parameters");
    return Fitting[0];
  }

  Size measure(const Module &M, unsigned Depth) {
    Sizes[&M] = {};
    Size Total;
    for (const Statement &S : M.Statements) {
      uint64_t Own = S.Terms.size() + S.Results.size() + 1;
      Total.Cells += Own;
      if (!S.Results.empty())
        Total.NameBytes += Own * S.Results[0].Name.size();
      if (S.What == Statement::Equation)
        continue;
      if (closesLoop(S) ||
          (isLibraryModule(S.Callee) && !ByName.count(S.Callee))) {
        if (std::optional<Cell> C = readLibraryCall(S, Diags))
          LibraryCalls[&S] = *C;
        continue;
      }
      const Module *Callee = Callees[&S] = findCallee(S);
      if (!Callee)
        continue;
      auto Seen = Sizes.find(Callee);
      if (Seen != Sizes.end() && !Seen->second.Known) {
        Diags.error(S.CalleeWhere, "'" + S.Callee +
                                       "' calls itself, directly or through "
                                       "other modules");
        break;
      }
      Size Inner;
      if (Depth < MaxDepth)
        Inner =
            Seen != Sizes.end() ? Seen->second : measure(*Callee, Depth + 1);
      Total.Failed = Inner.Failed;
      Total.Cells += Inner.Cells;
      Total.NameBytes += Inner.NameBytes + Inner.Cells * (S.Label.size() + 1);
      Total.Depth = std::max(Total.Depth, Inner.Depth + 1);
      if (!failed() && !Total.Failed && Depth + Total.Depth > MaxDepth)
        Diags.error(S.CalleeWhere, "calls are nested more than " +
                                       std::to_string(MaxDepth) + " deep");
      if (failed() || Total.Failed || Total.Cells > MaxCells)
        break;
    }
    Total.Failed |= failed();
    if (!Total.Failed &&
        (Total.Cells > MaxCells || Total.NameBytes > MaxNameBytes))
      Diags.error(M.Where, "'" + M.Name +
                               "' is too large once its calls are expanded: "
                               "the limit is " +
                               std::to_string(MaxCells) + " terms");
    Total.Failed |= failed();
    Total.Known = true;
    return Sizes[&M] = Total;
  }

  CellId add(Cell C) {
    uint64_t Distance = 0;
    for (unsigned I = 0; I < C.NumOperands; ++I)
      Distance = std::max(Distance, Distances[C.Operands[I]]);
    Distances.push_back(Distance +
                        (classOf(C.Opcode) == OpClass::Shift ? C.Value : 0));
    Net.Cells.push_back(std::move(C));
    return Net.Cells.size() - 1;
  }

  /// An input is as wide as its first user wants.
  unsigned widthOf(CellId Id, unsigned Wanted = 32) {
    Cell &C = Net.Cells[Id];
    if (C.Opcode == Op::Unknown)
      return Wanted;
    if (!C.Width)
      C.Width = Wanted;
    return C.Width;
  }

  void requireWidth(CellId Id, unsigned Wanted, Location Where) {
    if (widthOf(Id, Wanted) != Wanted)
      Diags.error(Where, "this needs " + std::to_string(Wanted) +
                             "-bit operands, but '" + Net.Cells[Id].Name +
                             "' has " + std::to_string(widthOf(Id)) + " bits");
  }

  void useAsStream(CellId Id, Location Where) {
    if (Id >= Net.Inputs.size())
      return;
    Streamed[Id] = true;
    if (Net.Inputs[Id].What >= Port::Scalar)
      mixedUse(Id, Where);
  }

  void mixedUse(CellId Id, Location Where) {
    Diags.error(Where, "'" + Net.Inputs[Id].Name +
                           "' is used in two ways; an input is a stream, a "
                           "scalar, or a table of one size");
  }

  void useAsSetting(CellId Id, Port::Kind What, uint32_t Entries,
                    Location Where) {
    if (Net.Cells[Id].Opcode == Op::Unknown)
      return;
    if (Id >= Net.Inputs.size())
      return Diags.error(Where, "a scalar or a table must come straight from "
                                "an input of the top module");
    Port &P = Net.Inputs[Id];
    if (Streamed[Id] ||
        (P.What != Port::Stream && (P.What != What || P.Entries != Entries)))
      return mixedUse(Id, Where);
    P.What = What;
    P.Entries = Entries;
  }

  /// Takes the cell's operands off the stack and puts its result there.
  void apply(Cell C, std::vector<CellId> &Stack, Location Where) {
    std::copy(Stack.end() - C.NumOperands, Stack.end(), C.Operands.begin());
    Stack.resize(Stack.size() - C.NumOperands);
    Stack.push_back(connect(std::move(C), Where));
  }

  CellId connect(Cell C, Location Where) {
    CellId First = C.Operands[0], Second = C.Operands[1];
    switch (C.Opcode) {
    case Op::Word:
      requireWidth(First, C.Width, Where);
      return First;
    case Op::Scalar:
      requireWidth(First, C.Width, Where);
      useAsSetting(First, Port::Scalar, 1, Where);
      C.Value = First;
      C.NumOperands = 0;
      return add(C);
    case Op::Lookup:
      requireWidth(Second, C.Width, Where);
      useAsSetting(Second, Port::Table, C.Value, Where);
      C.Value = Second;
      C.NumOperands = 1;
      break;
    case Op::Forward:
    case Op::Backward:
      if (Net.Cells[Second].Opcode != Op::Unknown &&
          (Second >= Net.Inputs.size() || Net.Inputs[Second].What != Port::End))
        Diags.error(Where, "the second input must be the stream's eop");
      if (Distances[First] + C.Value > MaxDistance)
        Diags.error(Where, "the shifts up to here add up to more than " +
                               std::to_string(MaxDistance) + " cycles");
      C.NumOperands = 1;
      C.Width = C.OperandWidth = widthOf(First);
      C.Fill &= maskOf(C.Width);
      break;
    case Op::Bit:
      C.OperandWidth = widthOf(First, C.Value < 32 ? 32 : 64);
      if (C.Value >= C.OperandWidth)
        Diags.error(Where, "'" + Net.Cells[First].Name + "' has only " +
                               std::to_string(C.OperandWidth) + " bit(s)");
      if (C.OperandWidth == 1)
        return First;
      break;
    case Op::Mux:
      connectMux(C, Where);
      break;
    case Op::FDiv:
      multiplyIfExact(C);
      break;
    default:
      break;
    }
    for (unsigned I = 0; I < C.NumOperands; ++I) {
      useAsStream(C.Operands[I], Where);
      if (C.Opcode != Op::Mux && Net.Cells[C.Operands[I]].Opcode != Op::Unknown)
        requireWidth(C.Operands[I], C.OperandWidth, Where);
    }
    // An unknown module's result has any width, and so has a shift of it.
    if (C.NumOperands && Net.Cells[First].Opcode == Op::Unknown &&
        (C.Opcode == Op::Mux || classOf(C.Opcode) == OpClass::Shift))
      return First;
    return add(C);
  }

  void connectMux(Cell &C, Location Where) {
    C.Width = C.OperandWidth = widthOf(C.Operands[0]);
    requireWidth(C.Operands[1], C.Width, Where);
    if (widthOf(C.Operands[2], 1) != 1)
      Diags.error(Where, "the last operand of mux must be one bit, such as "
                         "iattr[0]");
  }

  /// Dividing by a power of two gives the same bits as multiplying by its
  /// reciprocal, which takes a fraction of the logic.
  void multiplyIfExact(Cell &C) {
    Cell Divisor = Net.Cells[C.Operands[1]];
    if (Divisor.Opcode != Op::Const || Divisor.Width != C.Width)
      return;
    unsigned Fraction = C.Width == 32 ? 23 : 52;
    uint64_t Max = maskOf(C.Width - 1 - Fraction);
    uint64_t Exponent = Divisor.Value >> Fraction & Max;
    if (Divisor.Value & maskOf(Fraction) || !Exponent || Exponent >= Max - 1)
      return;
    Divisor.Value ^= (Exponent ^ (Max - 1 - Exponent)) << Fraction;
    C.Opcode = Op::FMul;
    C.Operands[1] = add(Divisor);
  }

  static Cell cellOf(const Term &T) {
    static const struct {
      Op Opcode;
      uint8_t NumOperands, Width;
    } Table[] = {{Op::Unknown, 0, 0}, {Op::Const, 0, 32}, {Op::Bit, 1, 1},
                 {Op::FAdd, 2, 32},   {Op::FSub, 2, 32},  {Op::FMul, 2, 32},
                 {Op::FDiv, 2, 32},   {Op::FNeg, 1, 32},  {Op::Sqrt, 1, 32},
                 {Op::Mux, 3, 0}};
    Cell C;
    C.Opcode = Table[T.What].Opcode;
    C.NumOperands = Table[T.What].NumOperands;
    C.Width = C.OperandWidth = Table[T.What].Width;
    C.Value = T.Value;
    return C;
  }

  std::vector<CellId> operandsOf(const Statement &S,
                                 const std::vector<CellId> &Values,
                                 const std::string &Name) {
    std::vector<CellId> Stack;
    for (const Term &T : S.Terms) {
      if (T.What == Term::Variable) {
        Stack.push_back(Values[T.Use.Variable]);
        continue;
      }
      Cell C = cellOf(T);
      C.Name = Name;
      apply(C, Stack, T.Where);
    }
    return Stack;
  }

  /// A feedback gets its operand once every variable has its cell.
  void closeLoop(const Statement &S, const std::vector<CellId> &Values) {
    CellId Id = Values[S.Results[0].Variable];
    CellId Source = operandsOf(S, Values, std::string(Net.Cells[Id].Name))[0];
    useAsStream(Source, S.CalleeWhere);
    requireWidth(Source, Net.Cells[Id].Width, S.CalleeWhere);
    Net.Cells[Id].NumOperands = 1;
    Net.Cells[Id].Operands[0] = Source;
  }

  std::vector<CellId> expand(const Module &M, std::vector<CellId> Values,
                             const std::string &Path) {
    Values.resize(M.Variables.size());
    for (const Statement &S : M.Statements) {
      std::string Name = Path + (S.Results.empty() ? "" : S.Results[0].Name);
      std::vector<CellId> Stack;
      if (!closesLoop(S))
        Stack = operandsOf(S, Values, Name);
      auto Library = LibraryCalls.find(&S);
      if (Library != LibraryCalls.end()) {
        Cell C = Library->second;
        C.Name = Name;
        C.NumOperands = Stack.size();
        apply(C, Stack, S.CalleeWhere);
      } else if (S.What != Statement::Equation) {
        const Module *Callee = Callees[&S];
        Stack = Callee ? expand(*Callee, Stack, Path + S.Label + ".")
                       : std::vector(S.Results.size(), add({Op::Unknown}));
      }
      if (failed())
        return {};
      for (size_t I = 0; I < Stack.size(); ++I)
        Values[S.Results[I].Variable] = Stack[I];
    }
    for (const Statement &S : M.Statements)
      if (closesLoop(S))
        closeLoop(S, Values);
    auto Outputs = Values.begin() + M.In.Ports.size();
    return {Outputs, Outputs + M.Out.Ports.size()};
  }

  void addOutput(const Reference &R, CellId Source) {
    useAsStream(Source, R.Where);
    Port P{R.Name, Port::Stream, Source, widthOf(Source)};
    if (Source < Net.Inputs.size() && Net.Inputs[Source].Name == R.Name)
      P.What = Net.Inputs[Source].What;
    Net.Outputs.push_back(P);
  }

  const Design &D;
  Diagnostics &Diags;
  UnknownModules Policy;
  unsigned ErrorsBefore = 0;
  uint64_t CellsInAll = 0;
  std::set<std::string> Missing;
  std::map<std::string, std::vector<const Module *>> ByName;
  std::unordered_map<const Module *, Size> Sizes;
  std::unordered_map<const Statement *, const Module *> Callees;
  std::unordered_map<const Statement *, Cell> LibraryCalls;
  /// For each input, whether something reads it as a stream.
  std::vector<bool> Streamed;
  /// For each cell, the most that the shifts on a path to it add up to.
  std::vector<uint64_t> Distances;
  Netlist Net;
};

} // namespace

std::optional<Netlist>
sluice::spd::elaborate(const Design &D, const Module &Top, Diagnostics &Diags) {
  return Elaborator(D, Diags, UnknownModules::Refuse).run(Top);
}

void sluice::spd::check(const Design &D, Diagnostics &Diags) {
  // A module in a ring of calls is no root, and has none above it.
  std::vector<const Module *> Tops = D.roots();
  for (const std::unique_ptr<Module> &M : D.Modules)
    Tops.push_back(M.get());
  Elaborator Each(D, Diags, UnknownModules::Warn);
  for (const Module *M : Tops)
    if (!Each.hasSeen(*M) && !Each.isExhausted())
      Each.run(*M);
}

std::optional<Netlist> sluice::spd::compile(Source Text, const std::string &Top,
                                            Diagnostics &Diags) {
  Design D;
  if (!D.add(std::move(Text), Diags))
    return std::nullopt;
  for (const std::unique_ptr<Module> &M : D.Modules)
    if (M->Name == Top)
      return elaborate(D, *M, Diags);
  Diags.error({}, "there is no module '" + Top + "'" + choicesAmong(D.names()));
  return std::nullopt;
}
