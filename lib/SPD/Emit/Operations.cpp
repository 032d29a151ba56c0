#include "Operations.h"
#include "llvm/IR/InstrTypes.h"
#include <map>

using namespace sluice;
using namespace sluice::spd;
using llvm::Twine;
using std::string;
using stream::Kernel;
using stream::Node;
using StreamOp = stream::Op;

spd::Op spd::operatorOf(StreamOp O) {
  static const std::map<StreamOp, spd::Op> Table = {
#define SAME(Name) {StreamOp::Name, spd::Op::Name}
      SAME(Add),
      SAME(Sub),
      SAME(Mul),
      SAME(SDiv),
      SAME(UDiv),
      SAME(SRem),
      SAME(URem),
      SAME(Shl),
      SAME(LShr),
      SAME(AShr),
      SAME(And),
      SAME(Or),
      SAME(Xor),
      SAME(SMin),
      SAME(SMax),
      SAME(UMin),
      SAME(UMax),
      SAME(FAdd),
      SAME(FSub),
      SAME(FMul),
      SAME(FDiv),
      SAME(CopySign),
      SAME(FNeg),
      SAME(FAbs),
      SAME(Sqrt),
      SAME(Floor),
      SAME(Ceil),
      SAME(FTrunc),
      SAME(Round),
      SAME(Rint),
      SAME(Fma),
#undef SAME
      {StreamOp::MinNum, spd::Op::FMin},
      {StreamOp::MaxNum, spd::Op::FMax},
      {StreamOp::Compare, spd::Op::FCompare},
      {StreamOp::Trunc, spd::Op::UResize},
      {StreamOp::ZExt, spd::Op::UResize},
      {StreamOp::SExt, spd::Op::SResize},
      {StreamOp::FPTrunc, spd::Op::FResize},
      {StreamOp::FPExt, spd::Op::FResize},
      {StreamOp::FPToSI, spd::Op::FToS},
      {StreamOp::FPToUI, spd::Op::FToU},
      {StreamOp::SIToFP, spd::Op::SToF},
      {StreamOp::UIToFP, spd::Op::UToF},
      {StreamOp::BitCast, spd::Op::Word}};
  auto Found = Table.find(O);
  return Found == Table.end() ? spd::Op::Unknown : Found->second;
}

Cell spd::cellOf(const Kernel &K, const Node &N) {
  using llvm::CmpInst;
  Cell C{operatorOf(N.Opcode), uint8_t(bitsOf(N.Ty)),
         uint8_t(bitsOf(K.Nodes[N.Operands[0]].Ty))};
  if (N.Opcode != StreamOp::Compare)
    return C;
  // LLVM numbers its floating-point predicates by the same four outcomes.
  auto P = CmpInst::Predicate(C.Value = N.Index);
  if (CmpInst::isFPPredicate(P))
    return C;
  C.Opcode = CmpInst::isSigned(P) ? spd::Op::SCompare : spd::Op::UCompare;
  static const unsigned FromEqual[] = {
      Equal, Greater | Less, Greater, Greater | Equal, Less, Less | Equal};
  C.Value = FromEqual[P - CmpInst::ICMP_EQ - (CmpInst::isSigned(P) ? 4 : 0)];
  return C;
}

string spd::writeOperation(ModuleWriter &W, const Twine &Wish, const Kernel &K,
                           const Node &N, llvm::ArrayRef<string> Operands) {
  if (N.Opcode == StreamOp::Select)
    return W.mux(Wish, Operands[2], Operands[1], Operands[0]);
  if (N.Opcode == StreamOp::BitCast)
    return Operands[0];
  return W.operation(Wish, cellOf(K, N), Operands);
}

string spd::writeConstant(ModuleWriter &W, const Twine &Wish, stream::Type Ty,
                          uint64_t Bits) {
  return W.constant(Wish, bitsOf(Ty), Bits, isFloat(Ty));
}

std::vector<unsigned> spd::trailingZeros(const Kernel &K) {
  std::vector<unsigned> Zeros;
  for (const Node &N : K.Nodes) {
    auto Of = [&](unsigned I) { return Zeros[N.Operands[I]]; };
    unsigned Known = 0;
    if (N.Opcode == StreamOp::Constant)
      Known = llvm::countr_zero(N.Index);
    else if (llvm::is_contained({StreamOp::Add, StreamOp::Sub, StreamOp::Or},
                                N.Opcode))
      Known = std::min(Of(0), Of(1));
    else if (N.Opcode == StreamOp::Select)
      Known = std::min(Of(1), Of(2));
    else if (N.Opcode == StreamOp::Mul)
      Known = Of(0) + Of(1);
    else if (N.Opcode == StreamOp::And)
      Known = std::max(Of(0), Of(1));
    else if (N.Opcode == StreamOp::Shl &&
             K.Nodes[N.Operands[1]].Opcode == StreamOp::Constant)
      Known = Of(0) + K.Nodes[N.Operands[1]].Index % 64;
    else if (N.Opcode == StreamOp::ZExt || N.Opcode == StreamOp::SExt)
      Known = Of(0);
    Zeros.push_back(std::min(Known, 64U));
  }
  return Zeros;
}
