// Recognises libm calls and two-way choices.

#include "Operations.h"
#include "sluice/Extract/Translate.h"
#include "sluice/Stream/Interpreter.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/SimplifyLibCalls.h"

using namespace llvm;
using namespace sluice;
using stream::Op;

std::optional<stream::Node>
sluice::mathOperationOf(const Instruction &I,
                        const TargetLibraryInfo &Library) {
  std::optional<stream::Type> Ty = streamTypeOf(I.getType());
  if (!Ty || !isFloat(*Ty))
    return std::nullopt;
  StringRef Suffix = *Ty == stream::Type::F32 ? "f" : "";
  StringRef Name = "fmod";
  if (I.getOpcode() != Instruction::FRem) {
    auto *Call = dyn_cast<CallInst>(&I);
    const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    LibFunc Known;
    if (!Callee || !Callee->isDeclaration())
      return std::nullopt;
    Name = Callee->getName();
    if (Name.consume_front("llvm."))
      Name = Name.rsplit('.').first;
    else if (!Library.getLibFunc(*Callee, Known) || !Name.consume_back(Suffix))
      return std::nullopt;
  }

  stream::Node N;
  N.Ty = *Ty;
  N.Opcode = StringSwitch<Op>(Name)
                 .Case("sqrt", Op::Sqrt)
                 .Case("fabs", Op::FAbs)
                 .Case("floor", Op::Floor)
                 .Case("ceil", Op::Ceil)
                 .Case("trunc", Op::FTrunc)
                 .Case("round", Op::Round)
                 .Cases({"rint", "nearbyint"}, Op::Rint)
                 .Cases({"fmin", "minnum"}, Op::MinNum)
                 .Cases({"fmax", "maxnum"}, Op::MaxNum)
                 .Case("copysign", Op::CopySign)
                 .Case("fma", Op::Fma)
                 .Default(Op::Call);
  if (N.Opcode == Op::Call) {
    N.Callee = (Name + Suffix).str();
    if (!arityOfMathFunction(N.Callee, N.Ty))
      return std::nullopt;
  }
  N.SetsErrno =
      (N.Opcode == Op::Call || N.Opcode == Op::Sqrt) && I.mayWriteToMemory();
  return N;
}

void sluice::rewriteMathCalls(Function &Body, const TargetLibraryInfo &Library,
                              bool IsOptimised) {
  OptimizationRemarkEmitter Remarks(&Body, nullptr);
  LibCallSimplifier Simplifier(Body.getDataLayout(), &Library, nullptr, nullptr,
                               nullptr, Remarks, nullptr, nullptr);
  for (Instruction &I : make_early_inc_range(instructions(Body))) {
    auto *Call = dyn_cast<CallInst>(&I);
    Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    LibFunc Known;
    if (!Callee || !Callee->isDeclaration() ||
        (!Callee->isIntrinsic() && !Library.getLibFunc(*Callee, Known) &&
         !is_contained({"lrint", "lrintf", "lround", "lroundf"},
                       Callee->getName())))
      continue;
    StringRef Name = Callee->getName();
    Name =
        Name.consume_front("llvm.") ? Name.split('.').first : Name.rtrim('f');
    IRBuilder<> B(Call);
    Value *Same = nullptr;
    if ((Name == "lrint" || Name == "lround") && Call->arg_size() == 1 &&
        Call->getType()->isIntegerTy() &&
        Call->getArgOperand(0)->getType()->isFloatingPointTy())
      Same = B.CreateFPToSI(B.CreateUnaryIntrinsic(Name == "lrint"
                                                       ? Intrinsic::rint
                                                       : Intrinsic::round,
                                                   Call->getArgOperand(0)),
                            Call->getType());
    else if (Name == "pow" && IsOptimised && !Call->hasApproxFunc() &&
             any_of(Call->args(), IsaPred<ConstantFP>))
      Same = Simplifier.optimizeCall(Call, B);
    if (Same && Same != Call) {
      Call->replaceAllUsesWith(Same);
      Call->eraseFromParent();
    }
  }
}

Value *sluice::isFoldedOperandOfPow(IRBuilderBase &B, Value *Value,
                                    bool IsExponent) {
  Type *Ty = Value->getType();
  auto Is = [&](double Number) {
    return B.CreateFCmpOEQ(Value, ConstantFP::get(Ty, Number));
  };
  if (IsExponent)
    return B.CreateOr({Is(2), Is(-1), Is(0.5)});
  unsigned Width = Ty->getScalarSizeInBits();
  llvm::Value *IsPowerOfTwo =
      B.CreateIsNull(B.CreateTrunc(B.CreateBitCast(Value, B.getIntNTy(Width)),
                                   B.getIntNTy(Ty->getFPMantissaWidth() - 1)));
  return B.CreateOr(IsPowerOfTwo, Is(10));
}

std::optional<Choice> sluice::matchChoice(Value *V) {
  if (auto *Select = dyn_cast<SelectInst>(V))
    return Choice{Select->getCondition(), Select->getTrueValue(),
                  Select->getFalseValue()};
  auto *Phi = dyn_cast<PHINode>(V);
  BasicBlock *IfTrue = nullptr, *IfFalse = nullptr;
  BranchInst *Branch = Phi && Phi->getNumIncomingValues() == 2
                           ? GetIfCondition(Phi->getParent(), IfTrue, IfFalse)
                           : nullptr;
  // A loop of one block also has two ways in, and a branch between them.
  if (!Branch || is_contained(Phi->blocks(), Phi->getParent()))
    return std::nullopt;
  return Choice{Branch->getCondition(), Phi->getIncomingValueForBlock(IfTrue),
                Phi->getIncomingValueForBlock(IfFalse)};
}
