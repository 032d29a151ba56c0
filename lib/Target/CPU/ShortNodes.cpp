// Goes forwards to find the range of each value, and backwards to find how many
// of its low bits matter.

#include "ShortNodes.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::cpu;
using stream::Kernel;
using stream::Node;
using stream::NodeId;
using stream::Op;

constexpr unsigned ShortBits = 16, AllBits = 64;

static bool isShift(Op O) {
  return is_contained({Op::Shl, Op::LShr, Op::AShr}, O);
}

/// Whether no bit of the result depends on a higher bit of an operand.
static bool wraps(Op O) {
  return is_contained({Op::Add, Op::Sub, Op::Mul, Op::And, Op::Or, Op::Xor,
                       Op::Shl, Op::Select},
                      O);
}

/// Whether a shift or a division is defined for every value, on 16 bits too.
static bool isTotal(const Kernel &K, const Node &N) {
  if (!isShift(N.Opcode) && !isDivision(N.Opcode))
    return true;
  const Node &By = K.Nodes[N.Operands[1]];
  return By.Opcode == Op::Constant &&
         (isShift(N.Opcode)
              ? By.Index < std::min(ShortBits, bitsOf(N.Ty))
              : By.Index && By.Index <= INT16_MAX && N.Ty == stream::Type::I32);
}

static ConstantRange rangeOf(const Kernel &K, const Node &N,
                             ArrayRef<ConstantRange> Earlier) {
  using R = ConstantRange;
  static constexpr std::pair<Op, R (R::*)(const R &) const> Binary[] = {
      {Op::Add, &R::add},       {Op::Sub, &R::sub},
      {Op::Mul, &R::multiply},  {Op::SDiv, &R::sdiv},
      {Op::UDiv, &R::udiv},     {Op::SRem, &R::srem},
      {Op::URem, &R::urem},     {Op::Shl, &R::shl},
      {Op::LShr, &R::lshr},     {Op::AShr, &R::ashr},
      {Op::And, &R::binaryAnd}, {Op::Or, &R::binaryOr},
      {Op::Xor, &R::binaryXor}, {Op::SMin, &R::smin},
      {Op::SMax, &R::smax},     {Op::UMin, &R::umin},
      {Op::UMax, &R::umax}};
  const unsigned Bits = bitsOf(N.Ty);
  auto Operand = [&](unsigned I) { return Earlier[N.Operands[I]]; };
  if (N.Opcode == Op::Constant)
    return APInt(Bits, N.Index);
  if (N.Opcode == Op::ZExt)
    return Operand(0).zeroExtend(Bits);
  if (N.Opcode == Op::SExt)
    return Operand(0).signExtend(Bits);
  if (N.Opcode == Op::Select)
    return Operand(1).unionWith(Operand(2));
  for (auto [Opcode, Apply] : Binary)
    if (Opcode == N.Opcode && isTotal(K, N))
      return (Operand(0).*Apply)(Operand(1));
  return R::getFull(Bits);
}

/// The extension that gives back all these values from their low 16 bits.
static Shortening extensionFor(ArrayRef<NodeId> Values,
                               ArrayRef<ConstantRange> Ranges) {
  auto AllFit = [&](unsigned (ConstantRange::*Bits)() const) {
    return all_of(Values,
                  [&](NodeId Id) { return (Ranges[Id].*Bits)() <= ShortBits; });
  };
  return AllFit(&ConstantRange::getActiveBits)      ? Shortening::Unsigned
         : AllFit(&ConstantRange::getMinSignedBits) ? Shortening::Signed
                                                    : Shortening::Impossible;
}

static Shortening exactShortening(const Kernel &K, NodeId Id,
                                  ArrayRef<ConstantRange> Ranges) {
  const Node &N = K.Nodes[Id];
  if (wraps(N.Opcode))
    return extensionFor(Id, Ranges);
  const Shortening How = extensionFor(N.Operands, Ranges);
  return How == Shortening::Signed &&
                 is_contained({Op::LShr, Op::UDiv, Op::URem}, N.Opcode)
             ? Shortening::Impossible
             : How;
}

/// How many low bits of N's operands decide so many of its own.
static unsigned bitsOfOperands(const Kernel &K, const Node &N, unsigned Own) {
  if (!isTotal(K, N))
    return AllBits;
  if (wraps(N.Opcode) || N.Opcode == Op::Trunc)
    return Own;
  return isShift(N.Opcode) ? Own + K.Nodes[N.Operands[1]].Index : AllBits;
}

static bool isIntArithmetic(const Kernel &K, const Node &N) {
  using stream::OpClass;
  return is_contained({OpClass::IntBinary, OpClass::Compare, OpClass::Select},
                      classOf(N.Opcode)) &&
         K.Nodes[N.Operands.back()].Ty == stream::Type::I32 && isTotal(K, N);
}

std::vector<Shortening> cpu::findShortNodes(const Kernel &K) {
  std::vector<ConstantRange> Ranges;
  for (const Node &N : K.Nodes)
    Ranges.push_back(rangeOf(K, N, Ranges));
  // These have uses that are not operands.
  const bool NeedsAll = !K.Tables.empty() || !K.Accumulators.empty();
  std::vector<unsigned> Needed(K.Nodes.size());
  std::vector<Shortening> All(K.Nodes.size());
  for (NodeId Id = K.Nodes.size(); Id--;) {
    const Node &N = K.Nodes[Id];
    // A condition may be a mask. A select that is folded in this form of a
    // kernel may be used in another.
    if (NeedsAll || N.Ty == stream::Type::I1 ||
        (N.Opcode == Op::Select && !Needed[Id]))
      Needed[Id] = AllBits;
    unsigned Bits = bitsOfOperands(K, N, std::min(Needed[Id], bitsOf(N.Ty)));
    if (isIntArithmetic(K, N)) {
      All[Id] = exactShortening(K, Id, Ranges);
      if (Bits <= ShortBits)
        All[Id] = Shortening::Partial;
      else if (All[Id] != Shortening::Impossible)
        Bits = ShortBits;
    }
    for (NodeId Operand : N.Operands)
      Needed[Operand] = std::max(Needed[Operand], Bits);
  }
  return All;
}

Node cpu::shorten(Node N, Shortening How) {
  static constexpr std::pair<Op, Op> Unsigned[] = {{Op::SDiv, Op::UDiv},
                                                   {Op::SRem, Op::URem},
                                                   {Op::AShr, Op::LShr},
                                                   {Op::SMin, Op::UMin},
                                                   {Op::SMax, Op::UMax}};
  if (N.Opcode != Op::Compare)
    N.Ty = stream::Type::I16;
  if (How != Shortening::Unsigned)
    return N;
  if (N.Opcode == Op::Compare)
    N.Index = ICmpInst::getUnsignedPredicate(CmpInst::Predicate(N.Index));
  for (auto [Signed, Twin] : Unsigned)
    if (N.Opcode == Signed)
      N.Opcode = Twin;
  return N;
}
