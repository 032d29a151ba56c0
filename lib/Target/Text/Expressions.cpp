// Prints each operation so that it means what lib/Stream/Evaluate.cpp says.

#include "sluice/Target/Text/Expressions.h"
#include "llvm/IR/InstrTypes.h"
#include <charconv>
#include <cmath>

using namespace sluice::emit;
using namespace sluice::stream;
using llvm::ArrayRef;
using llvm::CmpInst;
using llvm::StringRef;
using llvm::Twine;

/// A board's binary is made from many files, and some may be from a release
/// whose prelude has only the first part.
static constexpr StringRef OpenCLPrelude = R"(#ifndef SLUICE_PRELUDE
#define SLUICE_PRELUDE
#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#ifdef SLUICE_EXACT_DIVIDE
#define sluice_divide(a, b) ((a) / (b))
#define sluice_sqrt(a) sqrt(a)
#else
// Rounding to double first changes neither result.
#define sluice_divide(a, b) sluice_narrow((double)(a) / (double)(b))
#define sluice_sqrt(a) sluice_narrow(sqrt((double)(a)))
#endif
#endif
#ifndef SLUICE_NARROW
#define SLUICE_NARROW
#ifdef SLUICE_EXACT_DIVIDE
#define sluice_narrow(a) ((float)(a))
#elif defined(cl_khr_fp64) || defined(INTELFPGA_CL)
// A plain cast would let the compiler divide in float.
float sluice_narrow(double a) {
  volatile double wide = a;
  return (float)wide;
}
#endif
#endif
)";

StringRef sluice::emit::preludeOf(Dialect D) {
  return D == Dialect::OpenCL ? OpenCLPrelude
                              : "#pragma STDC FP_CONTRACT OFF\n"
                                "using uchar = unsigned char;\n"
                                "using ushort = unsigned short;\n"
                                "using uint = unsigned int;\n"
                                "using ulong = unsigned long;\n";
}

StringRef sluice::emit::typeName(Type Ty) {
  static constexpr StringRef Spellings[] = {"bool",  "uchar", "ushort", "uint",
                                            "ulong", "float", "double"};
  return Spellings[unsigned(Ty)];
}

/// Plain char is signed in OpenCL C, but as the host has it in C++.
static StringRef signedName(Dialect D, Type Ty) {
  return Ty == Type::I8 && D == Dialect::SYCL ? "signed char"
                                              : typeName(Ty).drop_front();
}

static Type integerLike(Type Ty) {
  return Ty == Type::F32 ? Type::I32 : Ty == Type::F64 ? Type::I64 : Ty;
}

static Expr cast(StringRef To, const Expr &Value) {
  return {"(" + To + ")" + Value.at(Expr::Unary), Expr::Unary};
}

static Expr prefix(StringRef Operator, const Expr &Value) {
  return {Operator + Value.at(Expr::Postfix), Expr::Unary};
}

/// Sums and products group to the left. All else gets parentheses, also where C
/// needs none, as compilers warn of those.
static Expr infix(const Expr &A, StringRef Operator, const Expr &B,
                  Expr::Binding Binds) {
  auto Right = Binds == Expr::Bitwise || Binds == Expr::Comparison
                   ? Expr::Product
                   : Expr::Binding(Binds + 1);
  std::string Left = A.at(Binds >= Expr::Sum ? Binds : Right);
  return {Left + " " + Operator + " " + B.at(Right), Binds};
}

static Expr choose(const Expr &Condition, const Expr &Then, const Expr &Else) {
  return {Condition.at(Expr::Logical) + " ? " + Then.at(Expr::Sum) + " : " +
              Else.at(Expr::Sum),
          Expr::Conditional};
}

static Expr relate(const Expr &A, StringRef Operator, const Expr &B) {
  return infix(A, Operator, B, Expr::Comparison);
}

static Expr either(const Expr &A, const Expr &B) {
  return infix(A, "||", B, Expr::Logical);
}

Expr sluice::emit::both(const Expr &A, const Expr &B) {
  return !A ? B : !B ? A : infix(A, "&&", B, Expr::Logical);
}

static Expr call(Dialect D, StringRef Name, ArrayRef<Expr> Operands) {
  auto Texts = llvm::map_range(Operands, [](const Expr &E) { return E.Text; });
  return {(D == Dialect::SYCL ? "sycl::" : "") + Name + "(" +
              llvm::join(Texts, ", ") + ")",
          Expr::Postfix};
}

static Expr bitCast(Dialect D, Type To, const Expr &Value) {
  return call(D,
              D == Dialect::SYCL ? ("bit_cast<" + typeName(To) + ">").str()
                                 : ("as_" + typeName(To)).str(),
              Value);
}

/// Brings back to Ty what C has promoted to int.
static Expr narrow(Type Ty, const Expr &Value) {
  if (Ty == Type::I1)
    return cast("bool", infix(Value, "&", {"1"}, Expr::Bitwise));
  return bitsOf(Ty) < 32 ? cast(typeName(Ty), Value) : Value;
}

/// The bits of an integer literal.
static std::optional<uint64_t> literalOf(const Expr &E) {
  uint64_t Value = 0;
  StringRef Text = E.Text;
  bool Negative = Text.consume_front("-");
  if (Text.rtrim("ul").getAsInteger(10, Value))
    return std::nullopt;
  return Negative ? -Value : Value;
}

static Expr asSigned(Dialect D, Type Ty, const Expr &Value) {
  if (Ty == Type::I1)
    return prefix("-", cast("int", Value));
  if (std::optional<uint64_t> Bits = literalOf(Value))
    if (int64_t V = llvm::SignExtend64(*Bits, bitsOf(Ty));
        V > INT32_MIN && V <= INT32_MAX)
      return {Twine(V), V < 0 ? Expr::Unary : Expr::Atom};
  return cast(signedName(D, Ty), Value);
}

template <typename Real> static Expr printReal(Real Value, StringRef Suffix) {
  std::array<char, 32> Digits = {};
  std::to_chars(Digits.begin(), Digits.end() - 1, Value);
  StringRef Text = Digits.data();
  bool IsWhole = Text.find_first_of(".e") == StringRef::npos;
  return {Text + (IsWhole ? ".0" : "") + Suffix,
          std::signbit(Value) ? Expr::Unary : Expr::Atom};
}

Expr sluice::emit::printConstant(Dialect D, Type Ty, uint64_t Bits) {
  if (Ty == Type::I1)
    return {Bits ? "true" : "false"};
  StringRef Suffix = bitsOf(Ty) == 64 ? "ul" : "u";
  if (bitsOf(Ty) < 32)
    return cast(typeName(Ty), Twine(Bits));
  if (!isFloat(Ty)) {
    int64_t Signed = llvm::SignExtend64(Bits, bitsOf(Ty));
    return Signed < 0 && Signed > INT32_MIN
               ? Expr(Twine(Signed) + Suffix, Expr::Unary)
               : Expr(Twine(Bits) + Suffix);
  }
  auto IsPlain = [](auto V) { return std::isnormal(V) || V == 0; };
  if (auto V = llvm::bit_cast<float>(uint32_t(Bits));
      Ty == Type::F32 && IsPlain(V))
    return printReal(V, "f");
  if (auto V = llvm::bit_cast<double>(Bits); Ty == Type::F64 && IsPlain(V))
    return printReal(V, "");
  return bitCast(D, Ty, "0x" + llvm::utohexstr(Bits, true) + Suffix);
}

Expr sluice::emit::fromWord(Dialect D, Type Ty, const Expr &Word) {
  Expr Bits = cast(typeName(integerLike(Ty)), Word);
  return isFloat(Ty) ? bitCast(D, Ty, Bits) : Bits;
}

Expr sluice::emit::toWord(Dialect D, Type Ty, const Expr &Value) {
  Expr Bits = isFloat(Ty) ? bitCast(D, integerLike(Ty), Value) : Value;
  return bitsOf(Ty) == 64 ? Bits : cast("ulong", Bits);
}

static Expr printDivision(Dialect D, Op O, Type Ty, const Expr &A,
                          const Expr &B) {
  bool IsSigned = O == Op::SDiv || O == Op::SRem;
  bool IsRest = O == Op::SRem || O == Op::URem;
  Expr X = IsSigned ? asSigned(D, Ty, A) : A;
  Expr Y = IsSigned ? asSigned(D, Ty, B) : B;
  std::optional<uint64_t> Known = literalOf(Y);
  auto Divide = [&](const Expr &By) {
    return infix(X, IsRest ? "%" : "/", By, Expr::Product);
  };
  if (Known && *Known && !(IsSigned && *Known == ~0ULL))
    return IsSigned ? cast(typeName(Ty), Divide(Y)) : narrow(Ty, Divide(Y));
  Expr Zero = {"0"}, One = {"1"};
  if (!IsSigned)
    return narrow(Ty, Divide(choose(relate(Y, "==", Zero), One, Y)));
  // The least integer divided by -1 would trap.
  Expr IsMinusOne = relate(Y, "==", {"-1", Expr::Unary});
  Expr Safe = choose(either(relate(Y, "==", Zero), IsMinusOne), One, Y);
  Expr Result = cast(typeName(Ty), Divide(Safe));
  return IsRest ? Result
                : narrow(Ty, choose(IsMinusOne, prefix("-", A), Result));
}

static Expr printShift(Dialect D, Op O, Type Ty, const Expr &A, const Expr &B) {
  unsigned Mask = bitsOf(Ty) - 1;
  std::optional<uint64_t> Known = literalOf(B);
  Expr By = Known ? Expr(Twine(*Known & Mask))
                  : infix(B, "&", Twine(Mask), Expr::Bitwise);
  if (O == Op::AShr) {
    Expr Signed = Ty == Type::I64 ? cast("long", A) : asSigned(D, Ty, A);
    return cast(typeName(Ty), infix(Signed, ">>", By, Expr::Bitwise));
  }
  return narrow(Ty, infix(A, O == Op::Shl ? "<<" : ">>", By, Expr::Bitwise));
}

static Expr printInteger(Dialect D, Op O, Type Ty, const Expr &A,
                         const Expr &B) {
  auto Plain = [&](StringRef Operator, Expr::Binding Binds) {
    return narrow(Ty, infix(A, Operator, B, Binds));
  };
  auto Pick = [&](const Expr &Condition) {
    return narrow(Ty, choose(Condition, A, B));
  };
  bool IsTruth = Ty == Type::I1;
  switch (O) {
  case Op::Add:
    if (B.Binds == Expr::Unary && literalOf(B))
      return infix(A, "-", Twine(B.Text.substr(1)), Expr::Sum);
    return Plain("+", Expr::Sum);
  case Op::Sub:
    return Plain("-", Expr::Sum);
  case Op::Mul:
    // As ints, two ushorts could overflow.
    return narrow(Ty, infix(Ty == Type::I16 ? cast("uint", A) : A, "*", B,
                            Expr::Product));
  case Op::And:
    return IsTruth ? both(A, B) : Plain("&", Expr::Bitwise);
  case Op::Or:
    return IsTruth ? either(A, B) : Plain("|", Expr::Bitwise);
  case Op::Xor:
    if (IsTruth)
      return B.Text == "true" ? prefix("!", A) : relate(A, "!=", B);
    return Plain("^", Expr::Bitwise);
  case Op::SMin:
  case Op::SMax:
    return Pick(relate(asSigned(D, Ty, A), O == Op::SMin ? "<" : ">",
                       asSigned(D, Ty, B)));
  case Op::UMin:
  case Op::UMax:
    return Pick(relate(A, O == Op::UMin ? "<" : ">", B));
  default:
    return isDivision(O) ? printDivision(D, O, Ty, A, B)
                         : printShift(D, O, Ty, A, B);
  }
}

static Expr printCompare(Dialect D, CmpInst::Predicate P, Type Ty,
                         const Expr &A, const Expr &B) {
  if (CmpInst::isIntPredicate(P)) {
    StringRef Name = CmpInst::getPredicateName(P).take_back(2);
    StringRef Operator = Name == "eq"   ? "=="
                         : Name == "ne" ? "!="
                         : Name == "lt" ? "<"
                         : Name == "le" ? "<="
                         : Name == "gt" ? ">"
                                        : ">=";
    return CmpInst::isSigned(P)
               ? relate(asSigned(D, Ty, A), Operator, asSigned(D, Ty, B))
               : relate(A, Operator, B);
  }
  if (P == CmpInst::FCMP_UNE)
    return relate(A, "!=", B);
  // The predicates that hold for NaN are the opposites of the others.
  if (P & CmpInst::FCMP_UNO)
    return prefix("!",
                  printCompare(D, CmpInst::getInversePredicate(P), Ty, A, B));
  if (P == CmpInst::FCMP_FALSE)
    return {"false"};
  if (P == CmpInst::FCMP_ONE || P == CmpInst::FCMP_ORD)
    return either(relate(A, "<", B),
                  relate(A, P == CmpInst::FCMP_ONE ? ">" : ">=", B));
  static constexpr StringRef Operators[] = {"", "==", ">", ">=", "<", "<="};
  return relate(A, Operators[P], B);
}

/// A value that does not fit gives 0.
static Expr printToInteger(Dialect D, bool IsSigned, Type From, Type To,
                           const Expr &Value) {
  auto Limit = [&](double V) {
    return From == Type::F32 ? printReal(float(V), "f") : printReal(V, "");
  };
  double End = std::ldexp(1.0, int(bitsOf(To)) - IsSigned);
  double Below = IsSigned ? -End - 1 : -1;
  // Where one below the least integer rounds to it, nothing lies between.
  bool Rounds = IsSigned && (From == Type::F32 ? float(Below) : Below) == -End;
  Expr Fits = both(relate(Value, Rounds ? ">=" : ">", Limit(Below)),
                   relate(Value, "<", Limit(End)));
  Expr Safe = choose(Fits, Value, Limit(0));
  if (To == Type::I1)
    return narrow(To, cast("int", Safe));
  return cast(typeName(To), IsSigned ? cast(signedName(D, To), Safe) : Safe);
}

static Expr printCast(Dialect D, Op O, Type From, Type To, const Expr &Value) {
  switch (O) {
  case Op::Trunc:
    return To == Type::I1 ? narrow(To, Value) : cast(typeName(To), Value);
  case Op::SExt:
  case Op::SIToFP:
    return cast(typeName(To), asSigned(D, From, Value));
  case Op::FPToSI:
  case Op::FPToUI:
    return printToInteger(D, O == Op::FPToSI, From, To, Value);
  case Op::BitCast:
    return bitCast(D, To, Value);
  case Op::FPTrunc:
    // The source's own division through double must not be narrowed either.
    return D == Dialect::OpenCL ? call(D, "sluice_narrow", Value)
                                : cast(typeName(To), Value);
  default:
    return cast(typeName(To), Value);
  }
}

/// Intel's compiler makes a sum of a multiply-add with a factor of one, and
/// then fuses that with a product beside it. So it is given the sum.
static Expr printFma(Dialect D, ArrayRef<Expr> Operands) {
  for (unsigned Side : {0, 1}) {
    StringRef Factor = StringRef(Operands[Side].Text).rtrim('f');
    if (Factor == "1.0" || Factor == "-1.0")
      return infix(Operands[2], Factor == "1.0" ? "+" : "-", Operands[!Side],
                   Expr::Sum);
  }
  return call(D, "fma", Operands);
}

static Expr printFloat(Dialect D, const Node &N, ArrayRef<Expr> Operands) {
  const Expr &A = Operands.front(), &B = Operands.back();
  // OpenCL C lets these two be a few units off in float.
  if (D == Dialect::OpenCL && N.Ty == Type::F32 &&
      (N.Opcode == Op::FDiv || N.Opcode == Op::Sqrt))
    return call(D, N.Opcode == Op::FDiv ? "sluice_divide" : "sluice_sqrt",
                Operands);
  switch (N.Opcode) {
  case Op::FAdd:
    return infix(A, "+", B, Expr::Sum);
  case Op::FSub:
    return infix(A, "-", B, Expr::Sum);
  case Op::FMul:
    return infix(A, "*", B, Expr::Product);
  case Op::FDiv:
    return infix(A, "/", B, Expr::Product);
  case Op::Fma:
    return printFma(D, Operands);
  case Op::FNeg:
    return prefix("-", A);
  case Op::MinNum:
    return call(D, "fmin", Operands);
  case Op::MaxNum:
    return call(D, "fmax", Operands);
  case Op::FTrunc:
    return call(D, "trunc", Operands);
  case Op::Call:
    return call(D, StringRef(N.Callee).drop_back(N.Ty == Type::F32), Operands);
  default:
    return call(D, spellingOf(N.Opcode), Operands);
  }
}

Expr sluice::emit::printOperation(Dialect D, const Node &N, Type OperandTy,
                                  ArrayRef<Expr> Operands) {
  switch (classOf(N.Opcode)) {
  case OpClass::IntBinary:
    return printInteger(D, N.Opcode, N.Ty, Operands[0], Operands[1]);
  case OpClass::Compare:
    return printCompare(D, CmpInst::Predicate(N.Index), OperandTy, Operands[0],
                        Operands[1]);
  case OpClass::Select: {
    Expr Chosen = choose(Operands[0], Operands[1], Operands[2]);
    return N.Ty == Type::I1 ? Chosen : narrow(N.Ty, Chosen);
  }
  case OpClass::Cast:
    return printCast(D, N.Opcode, OperandTy, N.Ty, Operands[0]);
  default:
    return printFloat(D, N, Operands);
  }
}

bool sluice::emit::evaluatesOperandsOnce(const Node &N) {
  if (N.Opcode == Op::Compare)
    return !llvm::is_contained({CmpInst::FCMP_ONE, CmpInst::FCMP_ORD,
                                CmpInst::FCMP_UEQ, CmpInst::FCMP_UNO},
                               N.Index);
  if (N.Opcode == Op::And || N.Opcode == Op::Or)
    return N.Ty != Type::I1;
  return !isDivision(N.Opcode) &&
         !llvm::is_contained({Op::Select, Op::SMin, Op::SMax, Op::UMin,
                              Op::UMax, Op::FPToSI, Op::FPToUI},
                             N.Opcode);
}
