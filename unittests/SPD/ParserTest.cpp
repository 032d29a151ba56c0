// The parsers on broken and absurd input.

#include "sluice/SPD/Interface.h"
#include "sluice/SPD/Netlist.h"
#include <fstream>
#include <gtest/gtest.h>
#include <random>
#include <sstream>

using namespace sluice;
using std::string;
using std::to_string;

bool fuzzParsers(const string &Text);

static const string Ports = "; Main_In {Mi::a}; Main_Out {Mo::z};";

static string messagesFor(const string &Text) {
  spd::Diagnostics Diags;
  spd::compile({"test", Text}, "m0", Diags);
  return Diags.text();
}

/// Module i calls module i + 1 this many times in a chain.
static string tower(unsigned Height, unsigned Calls) {
  string Text;
  for (unsigned I = 0; I < Height; ++I) {
    Text += "Name m" + to_string(I) + Ports + "EQU in, t0 = a;";
    for (unsigned C = 0; C < Calls; ++C)
      Text += "HDL h" + to_string(C) + ", ###, (t" + to_string(C + 1) +
              ") = m" + to_string(I + 1) + "(t" + to_string(C) + ");";
    Text += "EQU out, z = t" + to_string(Calls) + ";";
  }
  return Text + "Name m" + to_string(Height) + Ports + "EQU e, z = a + a;";
}

TEST(SPDParser, RefusesAbsurdSizes) {
  EXPECT_EQ(messagesFor(tower(5, 2)), "");
  EXPECT_NE(messagesFor(tower(30, 10)).find("is too large"), string::npos);
  EXPECT_NE(messagesFor(tower(5000, 1)).find("nested more than"), string::npos);
  EXPECT_NE(
      messagesFor("Name m0" + Ports + "EQU e, z = " + string(100'000, '('))
          .find("nested too deeply"),
      string::npos);
}

TEST(SPDParser, BoundsTheWorkForManyTopModules) {
  string Text = tower(15, 2);
  for (unsigned I = 0; I < 1000; ++I)
    Text += "Name top" + to_string(I) + Ports + "HDL h, ###, (z) = m0(a);";
  spd::Design D;
  spd::Diagnostics Diags;
  ASSERT_TRUE(D.add({"test", Text}, Diags));
  check(D, Diags);
  EXPECT_NE(Diags.text().find("terms in all"), string::npos);
}

TEST(SPDParser, RefusesAbsurdDelays) {
  string Text = "Name m0; Main_In {Mi::t0, eop}; Main_Out {Mo::t5};";
  for (unsigned I = 0; I < 5; ++I)
    Text += "HDL h" + to_string(I) + ", 2, (t" + to_string(I + 1) +
            ")() = mStreamBackward(t" + to_string(I) +
            ", eop[0])(), <.pBwdCycles(60000000)>;";
  EXPECT_NE(messagesFor(Text).find("add up to more than"), string::npos);
}

TEST(SPDParser, TakesLongChainsInAnyOrder) {
  string Text = "Name m0" + Ports + "EQU e, z = t0;";
  for (unsigned I = 0; I < 20'000; ++I)
    Text += "EQU e" + to_string(I) + ", t" + to_string(I) + " = -t" +
            to_string(I + 1) + ";";
  EXPECT_EQ(messagesFor(Text + "EQU last, t20000 = a;"), "");
}

// A core's id is made of this text, and models in object files have the old id.
TEST(HostInterface, KeepsTheFormOfVersion3) {
  const string Head = "//! sluice-host 3\n//! top t\n//! rank 1\n//! lanes 1\n"
                      "//! steps 1\n//! buffers 1\n//! pitch 1 1\n"
                      "//! halo 0 0 0 0 0 0\n//! stage 0 0 0\n//! stage 0 1 0\n"
                      "//! out total 1\n//! out term 0 0\n";
  EXPECT_EQ(spd::Interface::parse(Head).value_or(spd::Interface()).print(),
            Head);
  spd::Interface Host = spd::Interface::parse(Head + "//! fold sum 0\n")
                            .value_or(spd::Interface());
  ASSERT_EQ(Host.Stages.size(), 2U);
  EXPECT_EQ(Host.Stages[0].Fold, "sum");
}

TEST(Parsers, SurviveMutations) {
  std::mt19937 Random;
  for (const char *Name :
       {"smooth.spd", "settings.spd", "mixed.stream", "edge.stream"}) {
    std::ostringstream Seed;
    Seed << std::ifstream(string(SLUICE_SEEDS "/") + Name).rdbuf();
    ASSERT_TRUE(fuzzParsers(Seed.str())) << Name;
    unsigned Accepted = 0, Rounds = 1500;
    for (unsigned Round = 0; Round < Rounds; ++Round) {
      string Text = Seed.str();
      for (unsigned Edits = 1 + Random() % 2; Edits--;) {
        string Piece = Random() % 4
                           ? Text.substr(Random() % Text.size(), Random() % 6)
                           : string(1, char(Random()));
        Text.replace(Random() % Text.size(), Random() % 4, Piece);
      }
      Accepted += fuzzParsers(Text);
    }
    EXPECT_GT(Accepted, 0U) << Name;
    EXPECT_LT(Accepted, Rounds) << Name;
  }
}
