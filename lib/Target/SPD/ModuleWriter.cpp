#include "ModuleWriter.h"
#include "sluice/SPD/Timing.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include <charconv>
#include <cmath>

using namespace sluice::spd;
using llvm::ArrayRef;
using llvm::formatv;
using llvm::join;
using llvm::Twine;
using std::string;

string sluice::spd::oneLine(string Text) {
  std::replace_if(
      Text.begin(), Text.end(), [](unsigned char C) { return C < ' '; }, '?');
  return Text;
}

Namer::Namer()
    : Taken({"sop", "eop", "mux", "sqrt", "Mi", "Mo", "Name", "Main_In",
             "Main_Out", "EQU", "HDL", "DRCT", "Param"}) {}

string Namer::operator()(const Twine &Wish) {
  constexpr size_t MaxLength = 160;
  string Base = Wish.str().substr(0, MaxLength);
  for (char &C : Base)
    C = llvm::isAlnum(C) ? C : '_';
  // The library's modules start with m and a capital.
  if (Base.empty() || !llvm::isAlpha(Base[0]) ||
      (Base[0] == 'm' && llvm::isUpper(Base[1])))
    Base.insert(0, "x");
  string Result = Base;
  for (unsigned Try = 2; !Taken.insert(Result).second; ++Try)
    Result = Base + "_" + std::to_string(Try);
  return Result;
}

string ModuleWriter::input(const Twine &Wish) {
  return Inputs.emplace_back(Fresh(Wish));
}

void ModuleWriter::output(const Twine &Wish, const string &Value) {
  Outputs.push_back(Fresh(Wish));
  Results.push_back(Value);
}

string ModuleWriter::equation(const Twine &Wish, const Twine &Expression) {
  string &Result = Known[Expression.str()];
  if (!Result.empty())
    return Result;
  Result = Fresh(Wish);
  Body += formatv("EQU      equ{0}, {1} = {2};\n", NumLabels++, Result,
                  Expression.str());
  return Result;
}

string ModuleWriter::library(const Twine &Wish, const Twine &Module,
                             uint64_t Latency, ArrayRef<string> Operands,
                             ArrayRef<Setting> Settings) {
  std::vector<string> Parameters;
  for (const Setting &S : Settings)
    Parameters.push_back(formatv(".{0}({1})", S.Name, S.Value));
  string Call = formatv("{0}({1})(), <{2}>", Module.str(), join(Operands, ", "),
                        join(Parameters, ","));
  string &Result = Known[Call];
  if (!Result.empty())
    return Result;
  Result = Fresh(Wish);
  Body += formatv("HDL      hdl{0}, {1}, ({2})() = {3};\n", NumLabels++,
                  Latency, Result, Call);
  return Result;
}

string ModuleWriter::operation(const Twine &Wish, const Cell &Kind,
                               ArrayRef<string> Operands) {
  if (Kind.Width == 32 && Kind.Opcode >= Op::FAdd && Kind.Opcode <= Op::FDiv) {
    char Sign = "+-*/"[unsigned(Kind.Opcode) - unsigned(Op::FAdd)];
    return equation(Wish, Operands[0] + " " + Sign + " " + Operands[1]);
  }
  std::vector<Setting> Settings = {{"pWidth", Kind.Width}};
  OpClass Class = classOf(Kind.Opcode);
  if (Class == OpClass::IntCompare || Class == OpClass::FloatCompare)
    Settings = {{"pWidth", Kind.OperandWidth}, {"pTrueIf", Kind.Value}};
  else if (Class >= OpClass::IntToInt)
    Settings = {{"pFrom", Kind.OperandWidth}, {"pWidth", Kind.Width}};
  string Module = moduleOf(Kind.Opcode);
  if (Kind.Running)
    Module.replace(0, 1, RunningPrefix);
  return library(Wish, Module, latencyOf(Kind), Operands, Settings);
}

string ModuleWriter::operation(const Twine &Wish, Op Opcode, unsigned Width,
                               ArrayRef<string> Operands) {
  return operation(Wish, {Opcode, uint8_t(Width), uint8_t(Width)}, Operands);
}

string ModuleWriter::constant(const Twine &Wish, unsigned Width, uint64_t Bits,
                              bool IsFloat) {
  auto Value = llvm::bit_cast<float>(uint32_t(Bits));
  // SPGen's literals have no sign and no exponent.
  if (!IsFloat || Width != 32 || (Bits && !(std::isnormal(Value) && Value > 0)))
    return library(Wish, moduleOf(Op::Const), 0, {},
                   {{"pWidth", Width}, {"pValue", Bits}});
  char Digits[64];
  string Text(Digits, std::to_chars(Digits, std::end(Digits), Value,
                                    std::chars_format::fixed)
                          .ptr);
  return equation(Wish, Text + (llvm::is_contained(Text, '.') ? "" : ".0"));
}

string ModuleWriter::mux(const Twine &Wish, const string &IfFalse,
                         const string &IfTrue, const string &Bit) {
  return equation(Wish, "mux(" + IfFalse + ", " + IfTrue + ", " + Bit + "[0])");
}

string ModuleWriter::lookup(const Twine &Wish, unsigned Width, unsigned Entries,
                            const string &Index, const string &Table) {
  return library(Wish, moduleOf(Op::Lookup), latencyOf({Op::Lookup}),
                 {Index, Table}, {{"pWidth", Width}, {"pEntries", Entries}});
}

string ModuleWriter::shift(const string &Value, int64_t Cycles) {
  if (!Cycles)
    return Value;
  uint64_t Distance = std::abs(Cycles);
  bool Forward = Cycles > 0;
  string Wish = formatv("{0}_{1}{2}", Value, Forward ? "fwd" : "bwd", Distance);
  return library(
      Wish, moduleOf(Forward ? Op::Forward : Op::Backward),
      Forward ? Distance + 2 : 2, {Value, "Mi::eop[0]"},
      {{"pConstWord", 0}, {Forward ? "pFwdCycles" : "pBwdCycles", Distance}});
}

string ModuleWriter::feedback(const string &Value, unsigned Width,
                              uint64_t Cycles) {
  return !Cycles
             ? Value
             : library(Value + "_back" + Twine(Cycles), moduleOf(Op::Feedback),
                       latencyOf({Op::Feedback}), {Value},
                       {{"pWidth", Width}, {"pBwdCycles", Cycles}});
}

void ModuleWriter::define(const string &Reserved, const string &Value) {
  Body += formatv("DRCT     ({0}) = ({1});\n", Reserved, Value);
}

void ModuleWriter::comment(const Twine &Text) {
  Body += "// " + oneLine(Text.str()) + "\n";
}

std::vector<string> ModuleWriter::call(const Twine &Label, const string &Callee,
                                       ArrayRef<string> Arguments,
                                       ArrayRef<string> Wishes) {
  std::vector<string> In = Arguments.vec(), Out;
  In.insert(In.end(), {Start, End});
  for (const string &Wish : Wishes)
    Out.push_back(Fresh(Wish));
  Out.push_back(Start = Fresh(Label + "_sop"));
  Out.push_back(End = Fresh(Label + "_eop"));
  Body += formatv("HDL      {0}, ###, ({1}) = {2}({3});\n", Fresh(Label),
                  join(Out, ", "), Callee, join(In, ", "));
  Out.resize(Wishes.size());
  return Out;
}

Source ModuleWriter::finish(const Twine &Head) const {
  auto List = [](ArrayRef<string> Names) {
    return Names.empty() ? "" : join(Names, ", ") + ", ";
  };
  return {Name,
          Head.str() + "Name     " + Name + ";\nMain_In  {Mi::" + List(Inputs) +
              "sop, eop};\nMain_Out {Mo::" + List(Outputs) + "sop, eop};\n" +
              Body + "DRCT     (" + List(Outputs) + "Mo::sop, Mo::eop) = (" +
              List(Results) + Start + ", " + End + ");\n"};
}
