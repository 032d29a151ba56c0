// Each Verilog operator, under Verilator, against the host's arithmetic.
// SLUICE_TEST_OPERANDS sets the number of random operands.

#include "sluice/SPD/Products.h"
#include "sluice/Verilog/Model.h"
#include <algorithm>
#include <cmath>
#include <cstring>
#include <gtest/gtest.h>

using namespace sluice;
using std::string;
using std::to_string;
using Word = uint64_t;

namespace {

struct Operator {
  string Module;
  unsigned NumOperands = 2;
  string Parameters;
};

class Operands {
public:
  Operands(unsigned Width, bool IsFloat)
      : Width(Width), Fraction(Width == 64 ? 52 : 23), IsFloat(IsFloat) {
    Word Top = Word(1) << (Width - 1);
    if (!IsFloat) {
      for (Word Value :
           {Word(0), Word(1), Word(2), Word(7), Top, Top - 1, Top + 1})
        for (Word Signed : {Value, -Value})
          Edges.push_back(Signed & spd::maskOf(Width));
      return;
    }
    Word Max = maxExponent(), Bias = Max / 2, All = spd::maskOf(Fraction);
    for (Word Exponent :
         {Word(0), Word(1), Bias - 1, Bias, Bias + Fraction, Max - 1, Max})
      for (Word Bits : {Word(0), Word(1), All / 2 + 1, All})
        for (Word Sign : {Word(0), Top})
          Edges.push_back(Sign | Exponent << Fraction | Bits);
  }

  size_t numEdgeCases(unsigned Arity) const {
    return size_t(std::pow(Edges.size(), Arity));
  }

  std::array<Word, 3> edgeCase(size_t Index) const {
    size_t N = Edges.size();
    return {Edges[Index % N], Edges[Index / N % N], Edges[Index / N / N % N]};
  }

  std::array<Word, 3> random() {
    if (!IsFloat)
      return {integer(), integer(), 0};
    Word A = number(Random()),
         B = number(Random() % 2 ? Random() : A >> Fraction);
    // The third operand of an FMA matters most where it cancels the product.
    Word Product = Width == 32 ? product<float>(A, B) : product<double>(A, B);
    Word C = Random() % 4
                 ? number(Random() % 3 ? Product >> Fraction : Random())
                 : (Product ^ Word(1) << (Width - 1)) + Random() % 5 - 2;
    return {A, Random() % 16 ? B : (A + Random() % 3) & spd::maskOf(Width),
            C & spd::maskOf(Width)};
  }

private:
  Word maxExponent() const { return spd::maskOf(Width - 1 - Fraction); }

  template <class Float> static Word product(Word A, Word B) {
    Float X, Y;
    std::memcpy(&X, &A, sizeof X);
    std::memcpy(&Y, &B, sizeof Y);
    X *= Y;
    std::memcpy(&A, &X, sizeof X);
    return A;
  }

  /// Long runs of zeros and ones make ties and carries.
  Word pattern() {
    Word Bits = Random();
    switch (Random() % 6) {
    case 0:
      return Bits << Random() % 64;
    case 1:
      return Bits >> Random() % 64;
    case 2:
      return ~(Bits << Random() % 64);
    case 3:
      return Word(1) << Random() % 64 ^ -(Word(1) << Random() % 64);
    default:
      return Bits;
    }
  }

  Word integer() {
    return (Random() % 8 ? pattern() : Edges[Random() % Edges.size()]) &
           spd::maskOf(Width);
  }

  Word number(Word NearExponent) {
    Word Max = maxExponent(), Choice = Random() % 16;
    if (!Choice)
      return Edges[Random() % Edges.size()];
    Word Near = Choice == 1 ? 0 : Choice < 6 ? Max / 2 : NearExponent;
    Word Spread = Random() % 2 ? 2 : 3 * Fraction;
    Word Exponent =
        Choice == 6 ? 0 : Near + Random() % (2 * Spread + 1) - Spread;
    return (Random() & 1) << (Width - 1) | (Exponent & Max) << Fraction |
           (pattern() & spd::maskOf(Fraction));
  }

  unsigned Width, Fraction;
  bool IsFloat;
  std::vector<Word> Edges;
  std::mt19937_64 Random;
};

string designOf(const std::vector<Operator> &Operators, unsigned Width) {
  string Text = "Name operators; Main_In {Mi::a, b, c}; Main_Out {Mo::z0";
  for (size_t I = 1; I < Operators.size(); ++I)
    Text += ", z" + to_string(I);
  Text += "};\n";
  for (size_t I = 0; I < Operators.size(); ++I) {
    const Operator &Op = Operators[I];
    bool Converts = Op.Parameters.find("pWidth") != string::npos;
    Text += "HDL h" + to_string(I) + ", 0, (z" + to_string(I) +
            ")() = " + Op.Module + "(" +
            string("a, b, c", 3 * Op.NumOperands - 2) + ")(), <" +
            (Converts ? ".pFrom(" : ".pWidth(") + to_string(Width) + ")" +
            (Op.Parameters.empty() ? "" : ",") + Op.Parameters + ">;\n";
  }
  return Text;
}

void compare(const std::vector<Operator> &Operators, unsigned Width,
             bool IsFloat) {
  spd::Diagnostics Diags;
  std::optional<spd::Netlist> Net =
      spd::compile({"test", designOf(Operators, Width)}, "operators", Diags);
  ASSERT_TRUE(Net) << Diags.text();
  string Why;
  std::unique_ptr<verilog::Model> Model = verilog::Model::load(*Net, {}, Why);
  if (!Model && Why.rfind("cannot run verilator", 0) == 0)
    GTEST_SKIP() << Why;
  ASSERT_TRUE(Model) << Why;

  const char *Asked = std::getenv("SLUICE_TEST_OPERANDS");
  Operands Source(Width, IsFloat);
  size_t NumEdges = Source.numEdgeCases(IsFloat ? 3 : 2);
  size_t Total = NumEdges + (Asked ? std::stoul(Asked) : 100'000);
  for (size_t Done = 0; Done < Total;) {
    spd::Packet Host(*Net, std::min<size_t>(Total - Done, 20'000));
    unsigned StallPercent = Done ? 0 : 30;
    for (size_t I = 0; I < Host.Length; ++I, ++Done) {
      std::array<Word, 3> Words =
          Done < NumEdges ? Source.edgeCase(Done) : Source.random();
      for (unsigned Port = 0; Port < Words.size(); ++Port)
        Host.Inputs[Port][I] =
            Words[Port] & spd::maskOf(Net->Inputs[Port].Width);
    }
    spd::Packet Hardware = Host;
    spd::simulate(*Net, Host);
    ASSERT_TRUE(Model->run(Hardware, StallPercent, Why)) << Why;
    for (size_t Op = 0; Op < Operators.size(); ++Op) {
      const std::vector<Word> &Want = Host.Outputs[Op],
                              &Got = Hardware.Outputs[Op];
      size_t I = std::mismatch(Want.begin(), Want.end(), Got.begin()).first -
                 Want.begin();
      ASSERT_EQ(I, Want.size())
          << Operators[Op].Module << Operators[Op].Parameters << std::hex
          << " of " << Host.Inputs[0][I] << ", " << Host.Inputs[1][I] << ", "
          << Host.Inputs[2][I] << " is " << Got[I] << ", not " << Want[I];
    }
  }
}

class Floats : public testing::TestWithParam<unsigned> {};
class Integers : public testing::TestWithParam<unsigned> {};

TEST_P(Floats, MatchTheHost) {
  unsigned Width = GetParam();
  compare({{"mFAdd"},
           {"mFSub"},
           {"mFMul"},
           {"mFDiv"},
           {"mFma", 3},
           {"mFSqrt", 1},
           {"mFMin"},
           {"mFMax"},
           {"mRunningFMax", 1},
           {"mCopySign"},
           {"mFNeg", 1},
           {"mFAbs", 1},
           {"mFloor", 1},
           {"mCeil", 1},
           {"mFTrunc", 1},
           {"mRound", 1},
           {"mRint", 1},
           {"mFCompare", 2, ".pTrueIf(3)"},
           {"mFCompare", 2, ".pTrueIf(5)"},
           {"mFResize", 1, ".pWidth(" + to_string(96 - Width) + ")"},
           {"mFToS", 1, ".pWidth(32)"},
           {"mFToU", 1, ".pWidth(64)"}},
          Width, /*IsFloat=*/true);
}

TEST_P(Integers, MatchTheHost) {
  unsigned Width = GetParam();
  std::vector<Operator> Operators = {{"mAdd"},
                                     {"mSub"},
                                     {"mMul"},
                                     {"mShl"},
                                     {"mLShr"},
                                     {"mAShr"},
                                     {"mAnd"},
                                     {"mOr"},
                                     {"mXor"},
                                     {"mSMin"},
                                     {"mSMax"},
                                     {"mUMin"},
                                     {"mUMax"},
                                     {"mRunningAdd", 1},
                                     {"mRunningSMin", 1},
                                     {"mUResize", 1, ".pWidth(16)"},
                                     {"mSResize", 1, ".pWidth(64)"},
                                     {Width == 32 ? "mSDiv" : "mUDiv"},
                                     {Width == 32 ? "mURem" : "mSRem"}};
  for (unsigned TrueIf = 0; TrueIf < 8; ++TrueIf)
    for (const char *Module : {"mUCompare", "mSCompare"})
      Operators.push_back({Module, 2, ".pTrueIf(" + to_string(TrueIf) + ")"});
  if (Width >= 32)
    for (const char *Module : {"mSToF", "mUToF"})
      for (const char *To : {".pWidth(32)", ".pWidth(64)"})
        Operators.push_back({Module, 1, To});
  compare(Operators, Width, /*IsFloat=*/false);
}

/// Random integer arithmetic with many changes of width, in which every word
/// is an output or has a user.
string mixedWidths(std::mt19937_64 &Random) {
  std::vector<unsigned> Widths = {8, 16, 32};
  std::vector<bool> Used(Widths.size());
  string Body;
  auto Add = [&](const string &Module, unsigned Width,
                 const std::vector<size_t> &Operands, const string &More = "") {
    string Id = to_string(Widths.size()), List;
    for (size_t Operand : Operands) {
      List += (List.empty() ? "v" : ", v") + to_string(Operand);
      Used[Operand] = true;
    }
    Body += "HDL h" + Id + ", 0, (v" + Id + ")() = " + Module + "(" + List +
            ")(), <.pWidth(" + to_string(Width) + ")" + More + ">;\n";
    Widths.push_back(Width);
    Used.push_back(false);
    return Widths.size() - 1;
  };
  auto Operand = [&](unsigned Width) {
    size_t From = Random() % 2 ? Random() % 3 : Random() % Widths.size();
    uint64_t Value = Random() >> Random() % 64;
    if (Random() % 4)
      return Add(Random() % 2 ? "mSResize" : "mUResize", Width, {From},
                 ",.pFrom(" + to_string(Widths[From]) + ")");
    Value = (Random() % 3 ? Value : -Value) & spd::maskOf(Width);
    return Add("mConst", Width, {}, ",.pValue(" + to_string(Value) + ")");
  };
  const char *Modules[] = {"mMul",  "mMul",  "mMul",  "mMul", "mAdd",  "mSub",
                           "mAnd",  "mXor",  "mOr",   "mShl", "mLShr", "mAShr",
                           "mSMin", "mSMax", "mUMin", "mUMax"};
  for (unsigned I = 0; I < 400; ++I) {
    unsigned Width = 8U << Random() % 4;
    const char *Module = Modules[Random() % std::size(Modules)];
    Add(Module, Width, {Operand(Width), Operand(Width)});
  }
  // Each size of divider is a model of its own, so these have few.
  for (const char *Module : {"mSDiv", "mUDiv", "mSRem"}) {
    size_t Byte =
        Add(Module[1] == 'S' ? "mSResize" : "mUResize", 32, {0}, ",.pFrom(8)");
    size_t Other = Add(Module[1] == 'S' ? "mSResize" : "mUResize", 32,
                       {Add("mUResize", 8, {1}, ",.pFrom(16)")}, ",.pFrom(8)");
    Add(Module, 32, {Byte, Other});
    for (const char *ByConstant : {Module, "mURem"})
      for (unsigned Width : {16, 32, 64})
        Add(ByConstant, Width,
            {Operand(Width),
             Add("mConst", Width, {},
                 ",.pValue(" + to_string(3 + Random() % 20) + ")")});
  }
  string Text = "Name mixed; Main_In {Mi::v0, v1, v2}; Main_Out {Mo::";
  for (size_t Id = 3; Id < Used.size(); ++Id)
    if (!Used[Id])
      Text += "v" + to_string(Id) + (Id + 1 < Used.size() ? ", " : "};\n");
  return Text + Body;
}

TEST(Widths, KeepEveryBitThatIsRead) {
  std::mt19937_64 Random;
  spd::Diagnostics Diags;
  std::optional<spd::Netlist> Net =
      spd::compile({"test", mixedWidths(Random)}, "mixed", Diags);
  ASSERT_TRUE(Net) << Diags.text();
  unsigned Narrow = 0, Signed = 0, Shifted = 0;
  for (const spd::Cell &C : Net->Cells) {
    if (C.Opcode != spd::Op::Mul)
      continue;
    spd::Product P = spd::sizeProduct(*Net, C);
    Narrow += P.ResultBits < C.Width;
    Signed += P.IsSigned;
    Shifted += P.Shifts.has_value();
  }
  EXPECT_TRUE(Narrow && Signed && Shifted);

  string Why;
  std::unique_ptr<verilog::Model> Model = verilog::Model::load(*Net, {}, Why);
  if (!Model && Why.rfind("cannot run verilator", 0) == 0)
    GTEST_SKIP() << Why;
  ASSERT_TRUE(Model) << Why;
  spd::Packet Host(*Net, 3000);
  for (size_t Port = 0; Port < Host.Inputs.size(); ++Port) {
    Operands Source(Net->Inputs[Port].Width, /*IsFloat=*/false);
    for (Word &Value : Host.Inputs[Port])
      Value = Source.random()[0];
    std::shuffle(Host.Inputs[Port].begin(), Host.Inputs[Port].end(), Random);
  }
  spd::Packet Hardware = Host;
  spd::simulate(*Net, Host);
  ASSERT_TRUE(Model->run(Hardware, 0, Why)) << Why;
  for (size_t Port = 0; Port < Host.Outputs.size(); ++Port)
    EXPECT_TRUE(Host.Outputs[Port] == Hardware.Outputs[Port])
        << Net->Outputs[Port].Name;
}

INSTANTIATE_TEST_SUITE_P(Operators, Floats, testing::Values(32, 64));
INSTANTIATE_TEST_SUITE_P(Operators, Integers, testing::Values(1, 8, 32, 64));

} // namespace
