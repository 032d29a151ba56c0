// Translates arithmetic, one instruction at a time.

#include "sluice/Extract/Translate.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace sluice;
using stream::NodeBuilder;
using stream::NodeId;
using stream::Op;

std::optional<stream::Type> sluice::streamTypeOf(const Type *Ty) {
  if (Ty->isFloatTy())
    return stream::Type::F32;
  if (Ty->isDoubleTy())
    return stream::Type::F64;
  for (unsigned I = 0; I <= unsigned(stream::Type::I64); ++I)
    if (Ty->isIntegerTy(bitsOf(stream::Type(I))))
      return stream::Type(I);
  return std::nullopt;
}

std::optional<NodeId> sluice::translateConstant(NodeBuilder &Nodes,
                                                const Value &V) {
  std::optional<stream::Type> Ty = streamTypeOf(V.getType());
  if (!Ty)
    return std::nullopt;
  if (auto *Integer = dyn_cast<ConstantInt>(&V))
    return Nodes.constant(*Ty, Integer->getZExtValue());
  if (auto *Real = dyn_cast<ConstantFP>(&V))
    return Nodes.constant(*Ty,
                          Real->getValue().bitcastToAPInt().getZExtValue());
  if (isa<UndefValue>(V))
    return Nodes.constant(*Ty, 0);
  return std::nullopt;
}

/// Stream IR spells operators, casts and integer intrinsics as LLVM does.
static std::optional<Op> namesakeOf(const Instruction &I) {
  StringRef Name = I.getOpcodeName();
  if (auto *Bound = dyn_cast<MinMaxIntrinsic>(&I))
    Name = Intrinsic::getBaseName(Bound->getIntrinsicID()).rsplit('.').second;
  else if (!isa<BinaryOperator, UnaryOperator, CastInst>(I))
    return std::nullopt;
  for (unsigned O = unsigned(Op::Add); O < unsigned(Op::Call); ++O)
    if (spellingOf(Op(O)) == Name)
      return Op(O);
  return std::nullopt;
}

static Intrinsic::ID intrinsicOf(const Instruction &I) {
  auto *Call = dyn_cast<IntrinsicInst>(&I);
  return Call ? Call->getIntrinsicID() : Intrinsic::not_intrinsic;
}

bool sluice::isArithmetic(const Instruction &I) {
  auto *Call = dyn_cast<CallInst>(&I);
  if (!streamTypeOf(I.getType()) ||
      !all_of(Call ? Call->args() : I.operands(),
              [](const Value *V) { return streamTypeOf(V->getType()); }))
    return false;
  if (intrinsicOf(I) == Intrinsic::powi)
    return isa<ConstantInt>(I.getOperand(1));
  return namesakeOf(I) || isa<CmpInst, SelectInst, FreezeInst>(I) ||
         is_contained({Intrinsic::fmuladd, Intrinsic::abs,
                       Intrinsic::is_fpclass, Intrinsic::arithmetic_fence},
                      intrinsicOf(I));
}

bool sluice::isMultiplyAdd(const Instruction &I) {
  return intrinsicOf(I) == Intrinsic::fmuladd;
}

static bool askTargetAboutFusing(const Function &Host, Type *Ty) {
  const Triple &Machine = Host.getParent()->getTargetTriple();
  Triple Known = Machine.empty() ? Triple(LLVM_HOST_TRIPLE) : Machine;
  std::string Ignored;
  const Target *Backend = TargetRegistry::lookupTarget(Known, Ignored);
  if (!Backend)
    return false;
  std::unique_ptr<TargetMachine> TM(
      Backend->createTargetMachine(Known, "", "", {}, std::nullopt));
  const TargetLowering *Lowering =
      TM->getSubtargetImpl(Host)->getTargetLowering();
  if (Known.isX86())
    return TM->getSubtargetImpl(Host)->checkFeatures("+fma") ||
           TM->getSubtargetImpl(Host)->checkFeatures("+fma4");
  return Lowering->isFMAFasterThanFMulAndFAdd(Host, Ty);
}

/// Making a target machine is slow, and a file has few kinds of function.
bool sluice::fusesMultiplyAdd(const Function &Host, Type *Ty) {
  thread_local StringMap<bool> Answers;
  auto [Answer, IsNew] = Answers.try_emplace(
      (Host.getParent()->getTargetTriple().str() + " " +
       Host.getFnAttribute("target-cpu").getValueAsString() + " " +
       Host.getFnAttribute("target-features").getValueAsString() + " " +
       Twine(Ty->getTypeID()))
          .str());
  if (IsNew)
    Answer->second = askTargetAboutFusing(Host, Ty);
  return Answer->second;
}

/// By the bits, which order magnitudes as integers do.
static NodeId testClass(NodeBuilder &Nodes, NodeId Value, uint64_t Classes) {
  bool IsSingle = Nodes[Value].Ty == stream::Type::F32;
  stream::Type Ty = IsSingle ? stream::Type::I32 : stream::Type::I64;
  uint64_t Sign = uint64_t(1) << (bitsOf(Ty) - 1);
  uint64_t Normal = uint64_t(1) << (IsSingle ? 23 : 52), Inf = Sign - Normal;
  uint64_t Quiet = Inf + Normal / 2;
  const struct {
    unsigned Positive, Negative;
    uint64_t First, End;
  } Spans[] = {{fcPosZero, fcNegZero, 0, 1},
               {fcPosSubnormal, fcNegSubnormal, 1, Normal},
               {fcPosNormal, fcNegNormal, Normal, Inf},
               {fcPosInf, fcNegInf, Inf, Inf + 1},
               {fcSNan, fcSNan, Inf + 1, Quiet},
               {fcQNan, fcQNan, Quiet, Sign}};
  NodeId Bits = Nodes.make(Op::BitCast, Ty, {Value});
  NodeId Result = Nodes.truth(false);
  for (const auto &Span : Spans)
    for (uint64_t SignBit : {uint64_t(0), Sign})
      if (Classes & (SignBit ? Span.Negative : Span.Positive))
        Result = Nodes.either(
            Result,
            Nodes.compare(
                CmpInst::ICMP_ULT,
                Nodes.make(Op::Sub, Ty,
                           {Bits, Nodes.constant(Ty, SignBit + Span.First)}),
                Nodes.constant(Ty, Span.End - Span.First)));
  return Result;
}

/// By squaring, in the order that LLVM's code generator and libgcc both use.
static NodeId raise(NodeBuilder &Nodes, NodeId Base, int64_t Exponent) {
  stream::Type Ty = Nodes[Base].Ty;
  NodeId One = Nodes.constant(Ty, identityOf(Op::FMul, Ty)), Power = One;
  for (uint64_t Left = AbsoluteValue(Exponent); Left; Left /= 2) {
    if (Left % 2)
      Power = Power == One ? Base : Nodes.make(Op::FMul, Ty, {Power, Base});
    Base = Nodes.make(Op::FMul, Ty, {Base, Base});
  }
  return Exponent < 0 ? Nodes.make(Op::FDiv, Ty, {One, Power}) : Power;
}

NodeId sluice::translateArithmetic(NodeBuilder &Nodes, const Instruction &I,
                                   ArrayRef<NodeId> Operands,
                                   const Function &Host) {
  stream::Type Ty = *streamTypeOf(I.getType());
  auto Make = [&](Op Opcode, ArrayRef<NodeId> Of) {
    stream::Node N{Opcode, Ty, SmallVector<NodeId, 3>(Of)};
    N.Contracts = is_contained({Op::FAdd, Op::FSub, Op::FMul}, Opcode) &&
                  I.hasAllowContract();
    return Nodes.add(std::move(N));
  };
  if (std::optional<Op> Opcode = namesakeOf(I))
    return Make(*Opcode, Operands);
  if (auto *Test = dyn_cast<CmpInst>(&I))
    return Nodes.compare(Test->getPredicate(), Operands[0], Operands[1]);
  if (isa<SelectInst>(I))
    return Nodes.select(Operands[0], Operands[1], Operands[2]);
  switch (intrinsicOf(I)) {
  case Intrinsic::abs:
    return Make(Op::SMax, {Operands[0], Make(Op::Sub, {Nodes.constant(Ty, 0),
                                                       Operands[0]})});
  case Intrinsic::powi:
    return raise(Nodes, Operands[0],
                 cast<ConstantInt>(I.getOperand(1))->getSExtValue());
  case Intrinsic::is_fpclass:
    return testClass(Nodes, Operands[0], Nodes[Operands[1]].Index);
  case Intrinsic::fmuladd:
    // The optimiser rounds a product of two constants by itself.
    if (fusesMultiplyAdd(Host, I.getType()) &&
        (Host.hasOptNone() || Nodes[Operands[0]].Opcode != Op::Constant ||
         Nodes[Operands[1]].Opcode != Op::Constant))
      return Make(Op::Fma, Operands);
    return Make(Op::FAdd,
                {Make(Op::FMul, Operands.take_front(2)), Operands[2]});
  default:
    return Operands[0];
  }
}

void sluice::inheritTarget(stream::Kernel &K, const Function &Host) {
  K.HostCpu = Host.getFnAttribute("target-cpu").getValueAsString();
  K.HostFeatures = Host.getFnAttribute("target-features").getValueAsString();
}

std::string sluice::streamName(StringRef Name, StringRef Otherwise) {
  std::string Result;
  for (char C : Name.take_front(64))
    Result += isAlnum(C) || C == '.' ? C : '_';
  return any_of(Result, isAlnum) ? Result : Otherwise.str();
}
