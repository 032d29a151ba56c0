#include "Cells.h"
#include "Text.h"
#include "sluice/SPD/Products.h"
#include <algorithm>

using namespace sluice::spd;
using namespace sluice::verilog;
using std::string;
using std::to_string;

/// Value has the bits of From.
static string extended(const string &Value, Extent From, unsigned Width) {
  if (From.Bits == Width)
    return Value;
  return "{{" + to_string(Width - From.Bits) + "{" +
         (From.IsSigned ? Value + "[" + to_string(From.Bits - 1) + "]"
                        : "1'b0") +
         "}}, " + Value + "}";
}

CellPrinter::CellPrinter(const Netlist &Net) : Net(Net), Times(Net) {
  int64_t Latest = Times.LatencyInCycles;
  for (CellId Id = 0; Id < Net.Cells.size(); ++Id)
    Latest = std::max({Latest, Times.Start[Id], Times.wantedAt(Net, Id)});
  CountWidth = bitsFor(Latest + 1);
  // The program that hosts a back end may have set any locale.
  OS.imbue(std::locale::classic());
}

string CellPrinter::count(int64_t Value) const {
  return to_string(CountWidth) + "'d" + to_string(Value);
}

/// The number keeps names apart, and from Verilog's keywords.
string CellPrinter::nameOf(CellId Id, int64_t Delay) const {
  constexpr size_t MaxLength = 80;
  string Name = Net.Cells[Id].Name.substr(0, MaxLength);
  std::replace(Name.begin(), Name.end(), '.', '_');
  return Name + "_n" + to_string(Id) + (Delay ? "_d" + to_string(Delay) : "");
}

string CellPrinter::selects(unsigned Port) {
  return "cfg_write && cfg_addr[31:16] == 16'd" + to_string(Port);
}

static bool isNarrow(const Cell &C) { return C.bitsKept() < C.Width; }

string CellPrinter::storeOf(CellId Id, int64_t Delay) const {
  return nameOf(Id, Delay) + (isNarrow(Net.Cells[Id]) ? "_low" : "");
}

string CellPrinter::keptOf(CellId Id, const string &Signal) const {
  const Cell &C = Net.Cells[Id];
  return isNarrow(C) ? Signal + range(C.bitsKept()) : Signal;
}

void CellPrinter::declareStore(CellId Id, int64_t Delay, const char *Kind) {
  const Cell &C = Net.Cells[Id];
  string Store = storeOf(Id, Delay);
  OS << "  " << Kind << " " << range(C.bitsKept()) << " " << Store << ";\n";
  if (!isNarrow(C))
    return;
  OS << "  wire " << range(C.Width) << " " << nameOf(Id, Delay) << " = "
     << extended(Store, {uint8_t(C.bitsKept()), C.Held.IsSigned}, C.Width)
     << ";\n";
  excuse(Store, nameOf(Id, Delay));
}

void CellPrinter::declareCell(CellId Id) {
  const Cell &C = Net.Cells[Id];
  if (isRegister(Id))
    return declareStore(Id, 0, "reg");
  bool IsScalar = C.Opcode == Op::Input && Net.Inputs[Id].What == Port::Scalar;
  OS << (IsScalar ? "  reg " : "  wire ") << range(C.Width) << " " << nameOf(Id)
     << ";\n";
  if (C.Opcode != Op::Input && isNarrow(C))
    excuse(storeOf(Id), nameOf(Id));
}

bool CellPrinter::isRegister(CellId Id) const {
  const Cell &C = Net.Cells[Id];
  return C.Opcode == Op::Mul ? latencyOf(C) == 2
                             : latencyOf(C) == 1 && C.Opcode != Op::Lookup;
}

void CellPrinter::assign(const string &Name, const string &Value) {
  OS << "  assign " << Name << " = " << Value << ";\n";
}

void CellPrinter::clock(const string &Enable, const string &Name,
                        const string &Value) {
  OS << "  always @(posedge aclk) if (" << Enable << ") " << Name
     << " <= " << Value << ";\n";
}

void CellPrinter::excuse(const string &Owner, const string &Value) {
  OS << "  wire " << Owner << "_unused = &" << Value << ";\n";
}

void CellPrinter::instance(const char *Module, Parameters Values,
                           const string &Name, const string &Ports) {
  OS << "  " << Module << " #(";
  for (const uint64_t &Value : Values)
    OS << (&Value == Values.begin() ? "" : ", ") << Value;
  OS << ") " << Name << "_op (" << Ports << ");\n";
}

/// The result of a module, in a wire of its own.
string CellPrinter::through(const char *Module, Parameters Values,
                            unsigned Width, const string &Name,
                            const string &Ports) {
  OS << "  wire " << range(Width) << " " << Name << "_next;\n";
  instance(Module, Values, Name, Ports + ", " + Name + "_next");
  return Name + "_next";
}

string CellPrinter::comparison(CellId Id, uint64_t TrueIf, const string &A,
                               const string &B) {
  static const char *const Signs[] = {"", "==", ">", ">=", "<", "<=", "!="};
  const Extent &Works = Net.Cells[Id].Works;
  excuse(nameOf(Id), "{" + A + ", " + B + "}");
  if (TrueIf == 0 || TrueIf == 7)
    return TrueIf ? "1'b1" : "1'b0";
  // One more bit lets a signed comparison stand for both kinds.
  auto Widen = [&](const string &X) {
    return Works.IsSigned ? "$signed(" + X + range(Works.Bits) + ")"
                          : "$signed({1'b0, " + X + range(Works.Bits) + "})";
  };
  return Widen(A) + " " + Signs[TrueIf] + " " + Widen(B);
}

/// What a cell of latency 1 stores.
string CellPrinter::nextOf(CellId Id, const Operands &X) {
  const Cell &C = Net.Cells[Id];
  const string &A = X[0], &B = X[1];
  string Distance = " (" + B + " & " + literal(C.Width, C.Width - 1) + ")";
  switch (C.Opcode) {
  case Op::Mux:
    return X[2] + " ? " + B + " : " + A;
  case Op::Forward:
    return "tail <= " + count(Times.wantedAt(Net, Id)) + " ? " + A + " : " +
           literal(C.Width, C.Fill);
  case Op::Backward:
  case Op::Feedback:
    return !C.Value ? A
                    : "head >= " + count(Times.wantedAt(Net, Id)) + " ? " + A +
                          " : " + literal(C.Width, C.Fill);
  case Op::Add:
    return A + " + " + B;
  case Op::Sub:
    return A + " - " + B;
  case Op::Shl:
    return A + " <<" + Distance;
  case Op::LShr:
    return A + " >>" + Distance;
  case Op::AShr:
    return "$signed(" + A + ") >>>" + Distance;
  case Op::And:
    return A + " & " + B;
  case Op::Or:
    return A + " | " + B;
  case Op::Xor:
    return A + " ^ " + B;
  case Op::SMin:
  case Op::UMin:
    return comparison(Id, Less, B, A) + " ? " + B + " : " + A;
  case Op::SMax:
  case Op::UMax:
    return comparison(Id, Greater, B, A) + " ? " + B + " : " + A;
  case Op::FMin:
  case Op::FMax:
    return through("sl_fextreme", {C.Width, C.Opcode == Op::FMax}, C.Width,
                   nameOf(Id), A + ", " + B);
  case Op::FCompare:
    return "|(" +
           through("sl_fcompare", {C.OperandWidth}, 4, nameOf(Id),
                   A + ", " + B) +
           " & " + literal(4, C.Value) + ")";
  default:
    return comparison(Id, C.Value, A, B);
  }
}

/// A cell of latency 0.
string CellPrinter::wiringOf(CellId Id, const Operands &X) {
  const Cell &C = Net.Cells[Id];
  const string &A = X[0], &B = X[1];
  string SignBit = "[" + to_string(C.OperandWidth - 1) + "]";
  string Size = A + range(C.Width - 1);
  switch (C.Opcode) {
  case Op::Const:
    return literal(C.Width, C.Value);
  case Op::Scalar:
    return nameOf(C.Value);
  case Op::Bit:
    excuse(nameOf(Id), A);
    return A + "[" + to_string(C.Value) + "]";
  case Op::FNeg:
    return "{!" + A + SignBit + ", " + Size + "}";
  case Op::FAbs:
    excuse(nameOf(Id), A);
    return "{1'b0, " + Size + "}";
  case Op::CopySign:
    excuse(nameOf(Id), "{" + A + ", " + B + "}");
    return "{" + B + SignBit + ", " + Size + "}";
  default:
    if (C.Width > C.OperandWidth)
      return extended(A, {C.OperandWidth, C.Opcode == Op::SResize}, C.Width);
    excuse(nameOf(Id), A);
    return A + range(C.Width);
  }
}

void CellPrinter::printRegister(CellId Id, const string &Value) {
  const Cell &C = Net.Cells[Id];
  string Whole = isNarrow(C) ? nameOf(Id) + "_whole" : Value;
  if (isNarrow(C)) {
    OS << "  wire " << range(C.Width) << " " << Whole << " = " << Value
       << ";\n";
    excuse(Whole, Whole);
  }
  clock(enableOf(Id), storeOf(Id), keptOf(Id, Whole));
}

void CellPrinter::printDivision(CellId Id, const Operands &X) {
  const Cell &C = Net.Cells[Id];
  uint8_t Bits = C.Works.Bits;
  excuse(nameOf(Id), "{" + X[0] + ", " + X[1] + "}");
  string Result = through(
      "sl_divide",
      {Bits, C.Works.IsSigned, C.Opcode == Op::SRem || C.Opcode == Op::URem},
      Bits, nameOf(Id),
      "aclk, " + enableOf(Id) + ", " + X[0] + range(Bits) + ", " + X[1] +
          range(Bits));
  assign(nameOf(Id), extended(Result, {Bits, /*IsSigned=*/true}, C.Width));
}

void CellPrinter::printProduct(CellId Id, const Operands &X) {
  const Cell &C = Net.Cells[Id];
  Product P = sizeProduct(Net, C);
  string Name = nameOf(Id), Value;
  auto Factor = [&](unsigned I) {
    string Bits = X[I] + range(P.OperandBits[I]);
    return P.IsSigned ? "$signed(" + Bits + ")" : Bits;
  };
  excuse(Name, "{" + X[0] + ", " + X[1] + "}");
  if (std::optional<unsigned> First = firstFactorInPieces(C, P)) {
    Value = through(
        "sl_product",
        {P.OperandBits[*First], P.OperandBits[1 - *First], P.ResultBits},
        P.ResultBits, Name,
        "aclk, " + enableOf(Id) + ", " + Factor(*First) + ", " +
            Factor(1 - *First));
    return assign(
        Name,
        extended(Value, {uint8_t(P.ResultBits), C.Held.IsSigned}, C.Width));
  }
  if (P.Shifts) {
    Value = literal(P.ResultBits, 0);
    for (const Product::Shift &S : *P.Shifts)
      Value += (S.Subtracts ? " - (" : " + (") + X[P.Variable] +
               range(P.ResultBits) + " << " + to_string(S.Distance) + ")";
  } else {
    Value = Factor(0) + " * " + Factor(1);
  }
  OS << "  reg " << range(P.ResultBits) << " " << Name << "_next;\n";
  clock(enableOf(Id), Name + "_next", Value);
  clock(enableOf(Id), storeOf(Id), Name + "_next");
}

void CellPrinter::printOperator(CellId Id, const Operands &X) {
  const Cell &C = Net.Cells[Id];
  string Name = nameOf(Id), A = X[0], Both = A + ", " + X[1];
  auto Pipelined = [&](const char *Module, Parameters Values,
                       const string &Ports) {
    instance(Module, Values, Name,
             "aclk, " + enableOf(Id) + ", " + Ports + ", " + Name);
  };
  switch (C.Opcode) {
  case Op::Lookup: {
    unsigned Bits = bitsFor(Net.Inputs[C.Value].Entries - 1);
    excuse(Name, A);
    return Pipelined("sl_table", {C.Width, Bits},
                     selects(C.Value) + ", cfg_addr" + range(Bits) + ", " +
                         nameOf(C.Value) + ", " + A + range(Bits));
  }
  case Op::FAdd:
    return Pipelined("sl_float_add", {C.Width}, Both);
  case Op::FSub:
    return Pipelined("sl_float_add", {C.Width},
                     Both + " ^ " +
                         literal(C.Width, uint64_t(1) << (C.Width - 1)));
  case Op::FMul:
    return Pipelined("sl_float_multiply", {C.Width}, Both);
  case Op::FDiv:
    return Pipelined("sl_float_divide", {C.Width}, Both);
  case Op::Fma:
    return Pipelined("sl_float_fma", {C.Width}, Both + ", " + X[2]);
  case Op::Sqrt:
    return Pipelined("sl_float_sqrt", {C.Width}, A);
  case Op::FResize:
    return Pipelined("sl_float_resize", {C.OperandWidth, C.Width}, A);
  case Op::FToS:
  case Op::FToU:
    return Pipelined("sl_float_to_int", {C.OperandWidth, C.Width}, A);
  case Op::SToF:
  case Op::UToF:
    excuse(Name, A);
    return Pipelined("sl_int_to_float",
                     {C.Works.Bits, C.Width, C.Works.IsSigned},
                     A + range(C.Works.Bits));
  default:
    return Pipelined("sl_float_integral",
                     {C.Width, unsigned(C.Opcode) - unsigned(Op::Floor)}, A);
  }
}

void CellPrinter::printCell(CellId Id) {
  const Cell &C = Net.Cells[Id];
  Operands X;
  for (unsigned I = 0; I < C.NumOperands; ++I)
    X[I] = valueAt(C.Operands[I], Times.wantedAt(Net, Id));
  // For Intel, yosys splits a product whose narrow factor comes first.
  if ((C.Opcode == Op::FMul || C.Opcode == Op::Fma) &&
      Net.Cells[C.Operands[0]].Opcode == Op::Const)
    std::swap(X[0], X[1]);
  if (!latencyOf(C))
    assign(nameOf(Id), wiringOf(Id, X));
  else if (C.Running)
    printRegister(Id, "head == " + count(Times.Start[Id]) + " ? " + X[0] +
                          " : (" + nextOf(Id, {nameOf(Id), X[0]}) + ")");
  else if (C.Opcode == Op::Mul)
    printProduct(Id, X);
  else if (isRegister(Id))
    printRegister(Id, nextOf(Id, X));
  else if (isDivision(C.Opcode))
    printDivision(Id, X);
  else
    printOperator(Id, X);
}
