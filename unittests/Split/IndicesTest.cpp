// Random loops on a machine of 8 bits, where nearly everything wraps around.
// Each claim about an integer or an address is checked by running the loop.

#include "Analysis/Indices.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/NoFolder.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/ScopedPrinter.h"
#include "gtest/gtest.h"
#include <random>

using namespace llvm;
using namespace sluice::splitting;

namespace {
/// The object starts at address zero.
constexpr int64_t ObjectBytes = 63;

class RandomLoop {
public:
  explicit RandomLoop(unsigned Seed);

  LLVMContext Context;
  Module M{"loop", Context};
  IRBuilder<NoFolder> B{Context};
  Function *F;
  BasicBlock *Body;
  SmallVector<Value *> Numbers;
  /// Each starts where the one before it ends.
  SmallVector<GetElementPtrInst *> Steps;

private:
  Value *any() {
    return Numbers[Numbers.size() - 1 -
                   Random() % std::min<size_t>(Numbers.size(), 4)];
  }
  Value *constant();
  Value *flagged(Value *V);
  Value *operation();

  std::mt19937 Random;
};

/// The values of one trip. Poison has none.
class Machine {
public:
  Machine(RandomLoop &L, int First, int Second);
  void runTrip();
  std::optional<APInt> get(Value *V) const;

private:
  std::optional<APInt> run(Instruction &I) const;
  std::optional<APInt> move(GetElementPtrInst &GEP) const;

  RandomLoop &L;
  BasicBlock *From;
  DenseMap<Value *, std::optional<APInt>> Values;
};
} // namespace

Value *RandomLoop::constant() {
  const int Choices[] = {1, 2, 3, 3, 4, 6, 12, 15, 85, -1, -3, -128};
  return B.getInt8(Choices[Random() % std::size(Choices)]);
}

Value *RandomLoop::flagged(Value *V) {
  cast<Instruction>(V)->setHasNoSignedWrap(Random() % 2);
  cast<Instruction>(V)->setHasNoUnsignedWrap(Random() % 3 == 0);
  return V;
}

Value *RandomLoop::operation() {
  Value *A = any(), *Other = Random() % 2 ? any() : constant();
  switch (Random() % 10) {
  case 0:
    return flagged(B.CreateAdd(A, Other));
  case 1:
    return flagged(B.CreateSub(A, Other));
  case 2:
    return flagged(B.CreateShl(A, Random() % 4));
  case 3:
    return B.CreateAnd(A, constant());
  case 4:
    return B.CreateOr(A, Other, "", /*IsDisjoint=*/true);
  case 5:
    return B.CreateSelect(B.CreateICmpULT(any(), constant()), A, Other);
  case 6:
    return B.CreateSub(A, B.CreateURem(A, constant()));
  case 7: {
    Value *Narrow =
        flagged(B.CreateMul(B.CreateTrunc(A, B.getIntNTy(5)), B.getIntN(5, 3)));
    return Random() % 2 ? B.CreateSExt(Narrow, A->getType())
                        : B.CreateZExt(Narrow, A->getType(), "", Random() % 2);
  }
  default:
    return flagged(B.CreateMul(A, constant()));
  }
}

RandomLoop::RandomLoop(unsigned Seed) : Random(Seed) {
  M.setDataLayout("p:8:8");
  F = Function::Create(
      FunctionType::get(B.getVoidTy(),
                        {B.getInt8Ty(), B.getInt8Ty(), B.getPtrTy()}, false),
      GlobalValue::ExternalLinkage, "f", M);
  auto *Entry = BasicBlock::Create(Context, "", F);
  Body = BasicBlock::Create(Context, "", F);
  B.SetInsertPoint(Entry);
  Numbers = {F->getArg(0), F->getArg(1)};
  Value *Start = Random() % 2 ? operation() : constant();
  B.CreateBr(Body);
  B.SetInsertPoint(Body);
  PHINode *Counter = B.CreatePHI(B.getInt8Ty(), 2);
  Numbers.push_back(Counter);
  while (Numbers.size() < 7)
    Numbers.push_back(operation());
  Value *Pointer = F->getArg(2);
  for (unsigned Count = 1 + Random() % 3; Count--;) {
    const int Scales[] = {1, 1, 3, 4, 12};
    Pointer = B.CreateGEP(
        ArrayType::get(B.getInt8Ty(), Scales[Random() % std::size(Scales)]),
        Pointer, Random() % 5 ? Numbers[Random() % Numbers.size()] : constant(),
        "", Random() % 3 ? GEPNoWrapFlags::none() : GEPNoWrapFlags::inBounds());
    Steps.push_back(cast<GetElementPtrInst>(Pointer));
  }
  Counter->addIncoming(Start, Entry);
  Counter->addIncoming(flagged(B.CreateAdd(Counter, constant())), Body);
  B.SetInsertPoint(B.CreateBr(Body));
}

Machine::Machine(RandomLoop &L, int First, int Second)
    : L(L), From(&L.F->getEntryBlock()) {
  for (auto [Parameter, Given] : zip(L.F->args(), std::array{First, Second, 0}))
    Values[&Parameter] = APInt(8, Given);
  for (Instruction &I : drop_end(*From))
    Values[&I] = run(I);
}

void Machine::runTrip() {
  for (Instruction &I : drop_end(*L.Body))
    Values[&I] = run(I);
  From = L.Body;
}

std::optional<APInt> Machine::get(Value *V) const {
  auto *Constant = dyn_cast<ConstantInt>(V);
  return Constant ? Constant->getValue() : Values.lookup(V);
}

std::optional<APInt> Machine::move(GetElementPtrInst &GEP) const {
  int64_t Start = get(GEP.getPointerOperand())->getZExtValue();
  int64_t End = Start + get(GEP.getOperand(1))->getSExtValue() *
                            GEP.getSourceElementType()->getArrayNumElements();
  if (GEP.isInBounds() && (Start > ObjectBytes || End < 0 || End > ObjectBytes))
    return std::nullopt;
  return APInt(8, uint8_t(End));
}

static APInt compute(unsigned Opcode, const APInt &A, const APInt &B) {
  switch (Opcode) {
  case Instruction::Add:
    return A + B;
  case Instruction::Sub:
    return A - B;
  case Instruction::Mul:
    return A * B;
  case Instruction::Shl:
    return A.shl(B);
  case Instruction::AShr:
    return A.ashr(B);
  case Instruction::SDiv:
    return A.sdiv(B);
  case Instruction::URem:
    return A.urem(B);
  case Instruction::And:
    return A & B;
  default:
    return A | B;
  }
}

std::optional<APInt> Machine::run(Instruction &I) const {
  if (auto *Phi = dyn_cast<PHINode>(&I))
    return get(Phi->getIncomingValueForBlock(From));
  if (!get(I.getOperand(0)))
    return std::nullopt;
  APInt A = *get(I.getOperand(0));
  if (isa<SelectInst>(I))
    return get(I.getOperand(A.isOne() ? 1 : 2));
  if (isa<CastInst>(I)) {
    unsigned Width = I.getType()->getIntegerBitWidth();
    if (isa<ZExtInst>(I) && I.hasNonNeg() && A.isNegative())
      return std::nullopt;
    return isa<SExtInst>(I) ? A.sext(Width) : A.zextOrTrunc(Width);
  }
  if (!get(I.getOperand(1)))
    return std::nullopt;
  APInt B = *get(I.getOperand(1));
  if (auto *GEP = dyn_cast<GetElementPtrInst>(&I))
    return move(*GEP);
  if (isa<ICmpInst>(I))
    return APInt(1, A.ult(B));
  unsigned Opcode = I.getOpcode();
  APInt Result = compute(Opcode, A, B);
  bool IsPoison = Opcode == Instruction::Or && A.intersects(B);
  if (isa<OverflowingBinaryOperator>(I))
    IsPoison = (I.hasNoSignedWrap() &&
                Result.sext(64) != compute(Opcode, A.sext(64), B.sext(64))) ||
               (I.hasNoUnsignedWrap() &&
                Result.zext(64) != compute(Opcode, A.zext(64), B.zext(64)));
  else if (isa<PossiblyExactOperator>(I) && I.isExact())
    IsPoison = A != (Opcode == Instruction::SDiv ? Result * B : Result.shl(B));
  return IsPoison ? std::nullopt : std::optional(Result);
}

static bool holds(Congruence C, int64_t N) {
  return C.Modulus ? (N - C.Remainder) % C.Modulus == 0 : N == C.Remainder;
}

namespace {
/// What the analysis says of a loop, and the counts that it adds to it.
struct Claims {
  explicit Claims(RandomLoop &L);

  SmallVector<std::tuple<Value *, Congruence, Congruence>> Numbers;
  /// The offset of the last step, if it is followed.
  std::optional<int64_t> Constant = 0;
  SmallVector<std::tuple<Value *, int64_t, Term>> Counts;
};
} // namespace

Claims::Claims(RandomLoop &L) {
  FunctionAnalysisManager FAM;
  PassBuilder Passes;
  Passes.registerFunctionAnalyses(FAM);
  Differences Assumed;
  Indices Known(L.M.getDataLayout(), FAM, Assumed);
  for (Value *V : L.Numbers)
    Numbers.push_back({V, Known.congruence(V, Reading::Signed),
                       Known.congruence(V, Reading::Unsigned)});
  SmallVector<std::pair<Subscript, Term>> Subscripts;
  for (GetElementPtrInst *GEP : L.Steps) {
    std::optional<Displacement> Move =
        Known.displacement(cast<GEPOperator>(*GEP));
    if (!Move) {
      Constant.reset();
      return;
    }
    *Constant += Move->Bytes;
    for (const Subscript &S : Move->Subscripts)
      Subscripts.push_back({S, Known.term(S, GEP)});
  }
  for (auto [S, Bytes] : Subscripts)
    Counts.push_back({Known.emitCount(L.B, S, L.B.getInt8Ty()),
                      S.unit() * S.Values.Modulus, Bytes});
}

/// Returns whether the trip has an address in the object, with a stride of 3.
static bool checkTrip(const Machine &Now, const Claims &Said, Value *Pointer) {
  for (auto [V, Signed, Unsigned] : Said.Numbers)
    if (std::optional<APInt> N = Now.get(V)) {
      EXPECT_TRUE(holds(Signed, N->getSExtValue()));
      EXPECT_TRUE(holds(Unsigned, N->getZExtValue()));
    }
  std::optional<APInt> Address = Now.get(Pointer);
  if (!Said.Constant || !Address || Address->ugt(ObjectBytes))
    return false;
  int64_t Sum = *Said.Constant;
  bool ClaimsNothing = false, HasOddStride = false;
  for (auto [Count, Stride, Bytes] : Said.Counts) {
    std::optional<APInt> N = Now.get(Count);
    EXPECT_TRUE(N);
    int64_t Added = Stride * N.value_or(APInt()).getSExtValue();
    EXPECT_TRUE(Added >= Bytes.Lo && Added <= Bytes.Hi &&
                Added % Bytes.Stride == 0);
    Sum += Added;
    ClaimsNothing |= Bytes == Term{1};
    HasOddStride |= Stride % 3 == 0;
  }
  EXPECT_EQ(ClaimsNothing ? uint8_t(Sum) : Sum,
            int64_t(Address->getZExtValue()));
  return HasOddStride && !ClaimsNothing;
}

TEST(Indices, ClaimsHoldWhereEverythingWraps) {
  unsigned Proved = 0;
  for (unsigned Seed = 0; Seed < 1500; ++Seed) {
    RandomLoop L(Seed);
    Claims Said(L);
    bool IsProved = false;
    for (int First = 0; First < 256; ++First) {
      Machine Now(L, First, (First * 37 + Seed) % 256);
      for (unsigned Trip = 0; Trip < (First % 64 ? 2 : 100); ++Trip) {
        Now.runTrip();
        IsProved |= checkTrip(Now, Said, L.Steps.back());
        ASSERT_FALSE(HasFailure())
            << "seed " << Seed << ", input " << First << "\n"
            << to_string(*L.F);
      }
    }
    Proved += IsProved;
  }
  EXPECT_GT(Proved, 150U);
}
