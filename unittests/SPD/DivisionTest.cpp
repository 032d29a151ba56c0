// Division by a constant, against the divider that it stands for.

#include "sluice/SPD/Simulator.h"
#include <gtest/gtest.h>
#include <random>

using namespace sluice::spd;
using std::string;
using std::to_string;

/// x is the input, extended from From bits. It is divided by d and by Divisor.
static string designOf(const string &Module, const string &Resize,
                       unsigned From, unsigned Width, uint64_t Divisor) {
  string Size = "<.pWidth(" + to_string(Width) + ")";
  return "Name m; Main_In {Mi::a, d}; Main_Out {Mo::slow, fast};\n"
         "HDL h0, 0, (x)() = " +
         Resize + "(a)(), " + Size + ",.pFrom(" + to_string(From) +
         ")>;\n"
         "HDL h1, 0, (c)() = mConst()(), " +
         Size + ",.pValue(" + to_string(Divisor) +
         ")>;\n"
         "HDL h2, 0, (slow)() = " +
         Module + "(x, d)(), " + Size +
         ">;\n"
         "HDL h3, 0, (fast)() = " +
         Module + "(x, c)(), " + Size + ">;\n";
}

static void compare(const string &Text, uint64_t Divisor,
                    std::mt19937_64 &Random) {
  Diagnostics Diags;
  std::optional<Netlist> Net = compile({"test", Text}, "m", Diags);
  ASSERT_TRUE(Net) << Diags.text();
  ASSERT_EQ(std::count_if(Net->Cells.begin(), Net->Cells.end(),
                          [](const Cell &C) { return isDivision(C.Opcode); }),
            1);
  uint64_t All = maskOf(Net->Inputs[0].Width);
  Packet P(*Net, 256);
  for (size_t I = 0; I < P.Length; ++I) {
    // A reciprocal is furthest out beside the last multiples of the divisor.
    uint64_t Last = (All >> I / 8 % 2) / Divisor * Divisor;
    uint64_t Value = All < P.Length ? I
                     : I < 16       ? Last + I % 4 - 2
                     : I < 24       ? (All >> I / 4 % 2) + 1 - I % 2
                                    : Random() >> Random() % 64;
    P.Inputs[0][I] =
        ((I < 16 ? I / 4 % 2 : I >= 128) && All >= P.Length ? -Value : Value) &
        All;
    P.Inputs[1][I] = Divisor;
  }
  simulate(*Net, P);
  ASSERT_EQ(P.Outputs[0], P.Outputs[1]) << Text;
  const Cell &Fast = Net->Cells[Net->Outputs[1].Source];
  for (uint64_t Word : P.Outputs[1]) {
    uint64_t Above = Word >> (Fast.Held.Bits - 1);
    ASSERT_TRUE(Fast.Held.IsSigned
                    ? !Above || Above == maskOf(Fast.Width - Fast.Held.Bits + 1)
                    : Above < 2)
        << Text;
  }
}

TEST(Division, ByAConstantIsExact) {
  std::mt19937_64 Random;
  for (unsigned Width : {8, 32, 64}) {
    uint64_t All = maskOf(Width), Top = All / 2 + 1;
    std::vector<uint64_t> Divisors = {
        1, 2, 3, 7, 9, 16, 255, Top - 1, Top, Top + 1, All - 15, All - 6, All};
    for (unsigned I = 0; I < 6; ++I)
      Divisors.push_back((Random() & All) >> Random() % Width | 1);
    for (uint64_t Divisor : Divisors)
      for (const char *Module : {"mSDiv", "mUDiv", "mSRem", "mURem"})
        for (const char *Resize : {"mSResize", "mUResize"})
          for (unsigned From = 8; From <= Width; From *= 2)
            ASSERT_NO_FATAL_FAILURE(
                compare(designOf(Module, Resize, From, Width, Divisor), Divisor,
                        Random));
  }
}
