#include "Ranges.h"
#include "Passes.h"
#include <algorithm>

using namespace sluice::spd;
using std::max;
using std::min;

static constexpr Integer powerOf2(unsigned Exponent) {
  return Integer(1) << Exponent;
}

/// It holds a word of any width.
static constexpr Range Anything = {-powerOf2(65), powerOf2(65)};

static Range wordsOf(bool Signed, unsigned Width) {
  Integer Lo = Signed ? -(powerOf2(Width) / 2) : 0;
  return {Lo, Lo + powerOf2(Width) - 1};
}

Range Range::readAs(bool Signed, unsigned Width) const {
  Range All = wordsOf(Signed, Width);
  for (Integer By : {Integer(0), powerOf2(Width), -powerOf2(Width)})
    if (Lo >= All.Lo - By && Hi <= All.Hi - By)
      return {Lo + By, Hi + By};
  return All;
}

Range Range::joined(const Range &Other) const {
  return {min(Lo, Other.Lo), max(Hi, Other.Hi)};
}

Extent Range::extent() const {
  Integer Size = max(Hi, ~Lo);
  auto BitsIn = [](uint64_t Word) {
    return Word ? 64 - __builtin_clzll(Word) : 0;
  };
  int Bits = Size >> 64 ? 64 + BitsIn(Size >> 64) : BitsIn(Size);
  return {uint8_t(max(Bits + (Lo < 0), 1)), Lo < 0};
}

static Range productOf(const Range &A, const Range &B) {
  if (A.extent().Bits + B.extent().Bits > 100)
    return Anything;
  auto [Lo, Hi] =
      std::minmax({A.Lo * B.Lo, A.Lo * B.Hi, A.Hi * B.Lo, A.Hi * B.Hi});
  return {Lo, Hi};
}

static bool readsSigns(Op O) {
  return O == Op::SDiv || O == Op::SRem || O == Op::AShr || O == Op::SMin ||
         O == Op::SMax || O == Op::SCompare || O == Op::SResize ||
         O == Op::SToF;
}

Range RangedCells::rangeOfResult(const Cell &C) const {
  if (C.Opcode == Op::Const)
    return {C.Value, C.Value};
  if (!C.NumOperands || C.Running || C.Opcode == Op::Feedback)
    return Anything;
  CellId Second = C.Operands[C.NumOperands > 1];
  // Sums and products are right modulo 2^Width, however a word is read.
  const Range &A = Ranges[C.Operands[0]], &B = Ranges[Second];
  bool Signed = readsSigns(C.Opcode);
  Range X = A.readAs(Signed, C.OperandWidth),
        Y = B.readAs(Signed, C.OperandWidth);
  bool IsFixed = Cells[Second].Opcode == Op::Const;
  unsigned Distance = IsFixed ? Cells[Second].Value & (C.Width - 1) & 63 : 0;
  switch (C.Opcode) {
  case Op::UResize:
  case Op::SResize:
    return C.Width > C.OperandWidth ? X : A;
  case Op::Forward:
  case Op::Backward:
    return A.joined({C.Fill, C.Fill});
  case Op::Mux:
    return A.joined(B);
  case Op::And:
    return {0, min(X.Hi, Y.Hi)};
  case Op::Or:
  case Op::Xor: {
    Extent Wider = A.joined(B).extent();
    return wordsOf(Wider.IsSigned, Wider.Bits);
  }
  case Op::Add:
    return {A.Lo + B.Lo, A.Hi + B.Hi};
  case Op::Sub:
    return {A.Lo - B.Hi, A.Hi - B.Lo};
  case Op::Mul:
    return productOf(A, B);
  case Op::Shl:
    return IsFixed ? productOf(A, {powerOf2(Distance), powerOf2(Distance)})
                   : Anything;
  case Op::LShr:
  case Op::AShr:
    return IsFixed ? Range{X.Lo >> Distance, X.Hi >> Distance} : X.joined({});
  case Op::SMin:
  case Op::UMin:
    return {min(X.Lo, Y.Lo), min(X.Hi, Y.Hi)};
  case Op::SMax:
  case Op::UMax:
    return {max(X.Lo, Y.Lo), max(X.Hi, Y.Hi)};
  case Op::SDiv:
  case Op::UDiv: {
    // A division by zero gives 1 or -1.
    Range Quotients = {X.Lo < 0 || Y.Lo < 0 ? -X.size() : 0, X.size()};
    return Y.Lo > 0 ? Quotients : Quotients.joined({-1, 1});
  }
  case Op::SRem:
  case Op::URem:
    return X.joined({});
  default:
    return Anything;
  }
}

Extent RangedCells::extentOfWork(const Cell &C) const {
  OpClass Class = classOf(C.Opcode);
  bool Compares = Class == OpClass::IntCompare ||
                  (C.Opcode >= Op::SMin && C.Opcode <= Op::UMax);
  if (!Compares && !isDivision(C.Opcode) && Class != OpClass::IntToFloat)
    return {};
  Range All = C.Running ? Anything : Ranges[C.Operands[0]];
  All = All.readAs(readsSigns(C.Opcode), C.OperandWidth);
  if (C.NumOperands > 1)
    All = All.joined(
        Ranges[C.Operands[1]].readAs(readsSigns(C.Opcode), C.OperandWidth));
  Extent E = All.extent();
  // With a bit more, the result extends with its sign, whatever it is.
  E.Bits = min<unsigned>(E.Bits + isDivision(C.Opcode), C.OperandWidth);
  return E;
}

CellId RangedCells::add(Cell C) {
  Range Values = rangeOfResult(C);
  C.Works = extentOfWork(C);
  Cells.push_back(std::move(C));
  Ranges.push_back(Anything);
  assume(Cells.size() - 1, Values);
  return Cells.size() - 1;
}

void RangedCells::assume(CellId Id, const Range &Values) {
  Cell &C = Cells[Id];
  // An unknown module's result has no width.
  if (!C.Width)
    return;
  Range Plain = Values.readAs(false, C.Width),
        Signed = Values.readAs(true, C.Width);
  auto Cost = [](const Range &R) {
    return std::pair(R.extent().Bits, R.Hi - R.Lo);
  };
  Ranges[Id] = Cost(Signed) < Cost(Plain) ? Signed : Plain;
  C.Held = Ranges[Id].extent();
}

void sluice::spd::applyRanges(Netlist &Net) {
  RangedCells New;
  std::vector<CellId> Moved;
  for (Cell &C : Net.Cells) {
    for (unsigned I = 0; C.Opcode != Op::Feedback && I < C.NumOperands; ++I)
      C.Operands[I] = Moved[C.Operands[I]];
    const Cell *By = isDivision(C.Opcode) ? &New.Cells[C.Operands[1]] : nullptr;
    Moved.push_back(By && By->Opcode == Op::Const && By->Value && C.Width > 1 &&
                            New.Cells[C.Operands[0]].Width
                        ? divideByConstant(C, New)
                        : New.add(std::move(C)));
  }
  Net.Cells = std::move(New.Cells);
  for (Cell &C : Net.Cells)
    if (C.Opcode == Op::Feedback)
      C.Operands[0] = Moved[C.Operands[0]];
  for (Port &P : Net.Outputs)
    P.Source = Moved[P.Source];
}
