// Pipelines and explorations, as text and as pictures.

#include "Commands.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include <cmath>

using namespace llvm;
using namespace sluice;
using namespace sluice::spd;

static std::string labelOf(const Cell &C) {
  if (C.Opcode == Op::Mux)
    return "mux";
  if (C.Opcode == Op::Bit)
    return formatv("bit {0}", C.Value);
  if (C.Opcode == Op::Const)
    return formatv("{0:x}", C.Value);
  std::string Label =
      (C.Running ? "running " : "") + std::string(moduleOf(C.Opcode) + 1);
  return classOf(C.Opcode) == OpClass::Shift || C.Opcode == Op::Feedback
             ? Label + " " + utostr(C.Value)
             : Label;
}

void spd::printGraph(const Netlist &Net, raw_ostream &OS) {
  Timing Times(Net);
  OS << formatv("digraph \"{0}\" {{\n  label=\"{0}: latency {1} cycles\";\n"
                "  node [shape=box, fontname=Helvetica, fontsize=10];\n",
                Net.Name, Times.leavesAt(0));
  // Cell c, delayed by d, is the node c_d.
  auto Edge = [&](CellId From, int64_t WantedAt, const Twine &To) {
    OS << formatv("  c{0}_{1} -> ", From, Times.delayOf(From, WantedAt)) << To
       << ";\n";
  };
  for (auto [Id, C] : enumerate(Net.Cells)) {
    if (C.Opcode == Op::Input) {
      if (Net.Inputs[Id].What != Port::Start &&
          Net.Inputs[Id].What != Port::End)
        OS << formatv("  c{0}_0 [label=\"{1}\", shape=invhouse];\n", Id,
                      C.Name);
      continue;
    }
    OS << formatv(
        "  c{0}_0 [label=\"{1}\\n{2}\\nlatency {3}, ready at {4}\"];\n", Id,
        labelOf(C), C.Name, latencyOf(C), Times.Ready[Id]);
    for (unsigned I = 0; I < C.NumOperands; ++I)
      Edge(C.Operands[I], Times.wantedAt(Net, Id), "c" + Twine(Id) + "_0");
    if (C.Opcode == Op::Scalar || C.Opcode == Op::Lookup)
      OS << formatv("  c{0}_0 -> c{1}_0 [style=dashed];\n", C.Value, Id);
  }
  static const char *const Kinds[] = {"registers", "LUT RAM", "block RAM"};
  for (const Buffer &B : Times.Buffers)
    for (const Buffer::Lane &L : B.Lanes)
      OS << formatv(
          "  c{0}_{2} [label=\"{3} x {4} bits\\n{5}\", shape=cylinder, "
          "style=filled, fillcolor={6}];\n  c{0}_{1} -> c{0}_{2};\n",
          L.Value, L.From, L.From + B.LengthInCycles, B.LengthInCycles,
          Net.Cells[L.Value].bitsKept(), Kinds[B.What],
          B.What == Buffer::BlockRam ? "lightblue" : "whitesmoke");
  for (auto [Index, P] : enumerate(Net.Outputs))
    if (P.What == Port::Stream) {
      OS << formatv("  out{0} [label=\"{1}\", shape=house];\n", Index, P.Name);
      Edge(P.Source, Times.LatencyInCycles, "out" + Twine(Index));
    }
  OS << "}\n";
}

void spd::printSummary(const Netlist &Net, const Device &On, raw_ostream &OS) {
  Timing Times(Net);
  Resources Needs = estimateResources(Net, Times, On.Kind);
  OS << formatv(
      "latency: {0} cycles\non {1}: {2} DSPs, {3} RAM blocks, about {4} LUTs\n",
      Times.leavesAt(0), On.Name, Needs.DSPs, Needs.RamBlocks, Needs.LUTs);
  if (Times.Interval > 1)
    OS << formatv("a beat every {0} cycles, for a feedback\n", Times.Interval);
  // A line buffer is a chain of delays that reaches into block RAM.
  std::vector<int64_t> Kept(Net.Cells.size());
  std::vector<bool> InBlockRam(Net.Cells.size());
  for (const Buffer &B : Times.Buffers)
    for (const Buffer::Lane &L : B.Lanes) {
      Kept[L.Value] += B.LengthInCycles;
      if (B.What == Buffer::BlockRam)
        InBlockRam[L.Value] = true;
    }
  for (auto [Id, C] : enumerate(Net.Cells))
    if (InBlockRam[Id] && C.Width > 1)
      OS << formatv("line buffer: {0} elements of {1}\n", Kept[Id], C.Name);
}

/// As -sluice-pitch takes it.
static std::string pitchOf(const Candidate &C) {
  return itostr(C.Pitch) + (C.Rows ? "," + itostr(C.Rows) : "");
}

void spd::printTable(const Exploration &Tried, const Device &On,
                     raw_ostream &OS) {
  OS << formatv(
      "{0}: {1} DSPs, {2} RAM blocks, {3} LUTs, {4:f0} MHz, {5:f1} GB/s\n"
      "grid: {6} x {7} x {8}\n"
      "length  depth  cycles/pass  MCell/s   DSPs    RAM     LUTs    pitch\n",
      On.Name, On.Budget.DSPs, On.Budget.RamBlocks, On.Budget.LUTs,
      On.ClockInMHz, On.BandwidthInGBPerSecond, Tried.Grid[0], Tried.Grid[1],
      Tried.Grid[2]);
  for (auto [Index, C] : enumerate(Tried.Candidates))
    OS << formatv("{0,6} {1,6} {2,12} {3,8:f0} {4,6} {5,6} {6,8} {7,8}{8}{9}\n",
                  C.Lanes, C.Steps, C.Cycles, C.CellUpdatesPerSecond / 1e6,
                  C.Needs.DSPs, C.Needs.RamBlocks, C.Needs.LUTs,
                  C.Pitch ? pitchOf(C) : "-",
                  !C.Fits               ? "  too large"
                  : Index == Tried.Best ? "  best"
                                        : "",
                  C.WaitsForMemory ? "  waits for memory" : "");
  if (Tried.EndsCascade)
    OS << formatv("a cascade ends at the nest at {0}: {1}\n",
                  Tried.EndsCascade->Location, Tried.EndsCascade->Why);
  const Candidate &Best = Tried.Candidates[Tried.Best];
  if (Best.Fits)
    OS << formatv("use --sluice-vector-length={0} --sluice-unroll={1}{2}\n",
                  Best.Lanes, Best.Steps,
                  Best.Pitch ? " --sluice-pitch=" + pitchOf(Best) : "");
  else
    OS << "nothing fits; try a smaller pitch or a larger FPGA\n";
}

void spd::printPlot(const Exploration &Tried, const Device &On,
                    raw_ostream &OS) {
  constexpr double Left = 80, Right = 620, Top = 50, Bottom = 400;
  constexpr unsigned NumTicks = 5;
  double MaxShare = 1.25, MaxRate = 0;
  MapVector<unsigned, std::vector<const Candidate *>> ByLanes;
  const Candidate *Best = &Tried.Candidates[Tried.Best];
  for (const Candidate &C : Tried.Candidates) {
    if (C.Round != Best->Round)
      continue;
    MaxShare = std::max(MaxShare, std::min(C.Needs.shareOf(On.Budget), 2.5));
    MaxRate = std::max(MaxRate, C.CellUpdatesPerSecond / 1e6);
    ByLanes[C.Lanes].push_back(&C);
  }
  MaxShare = std::ceil(MaxShare / 1.25) * 1.25;
  double Unit = std::pow(10, std::floor(std::log10(MaxRate / NumTicks)));
  MaxRate = std::ceil(MaxRate / NumTicks / Unit) * Unit * NumTicks;
  auto X = [&](double Share) {
    return Left + (Right - Left) * std::min(Share / MaxShare, 1.0);
  };
  auto Y = [&](double Rate) {
    return Bottom - (Bottom - Top) * Rate / MaxRate;
  };
  auto Text = [&](double AtX, double AtY, const char *More,
                  const Twine &Words) {
    OS << formatv("<text x='{0:f1}' y='{1:f1}' {2}>", AtX, AtY, More);
    printHTMLEscaped(Words.str(), OS);
    OS << "</text>\n";
  };
  auto Line = [&](double X1, double Y1, double X2, double Y2,
                  const char *Colour) {
    OS << formatv("<path d='M{0:f1} {1:f1}L{2:f1} {3:f1}' stroke='{4}'/>\n", X1,
                  Y1, X2, Y2, Colour);
  };

  OS << "<svg xmlns='http://www.w3.org/2000/svg' width='760' height='460' "
        "font-family='sans-serif' font-size='12'>\n"
        "<rect width='760' height='460' fill='white'/>\n";
  Text(Left, 22, "font-size='15'",
       "Predicted MCell/s on " + On.Name +
           (Best->Pitch ? ", at pitch " + pitchOf(*Best) : ""));
  Text(Left, 40, "fill='#555'",
       "Numbers are cascade depths. Hollow points do not fit; the ring is the "
       "best.");
  Text((Left + Right) / 2, Bottom + 42, "text-anchor='middle'",
       "share of the scarcest resource");
  for (unsigned Tick = 0; Tick <= NumTicks; ++Tick) {
    double Rate = MaxRate * Tick / NumTicks, Share = MaxShare * Tick / NumTicks;
    Line(Left, Y(Rate), Right, Y(Rate), "#ddd");
    Text(Left - 8, Y(Rate) + 4, "text-anchor='end'", formatv("{0:f0}", Rate));
    Text(X(Share), Bottom + 18, "text-anchor='middle'",
         formatv("{0:p0}", Share));
  }
  Line(X(1), Top, X(1), Bottom, "#888");

  static const char *const Colours[] = {"#0072b2", "#d55e00", "#009e73",
                                        "#cc79a7", "#e69f00", "#56b4e9",
                                        "#000000"};
  for (auto [Series, Entry] : enumerate(ByLanes)) {
    const char *Colour = Colours[Series % std::size(Colours)];
    Text(Right + 24, Top + 14 + 18 * Series,
         formatv("fill='{0}'", Colour).str().c_str(),
         "vector length " + Twine(Entry.first));
    std::optional<std::pair<double, double>> Before;
    for (const Candidate *C : Entry.second) {
      double AtX = X(C->Needs.shareOf(On.Budget)),
             AtY = Y(C->CellUpdatesPerSecond / 1e6);
      if (Before)
        Line(Before->first, Before->second, AtX, AtY, Colour);
      Before = {AtX, AtY};
      auto Circle = [&](unsigned Radius, const char *Fill) {
        OS << formatv("<circle cx='{0:f1}' cy='{1:f1}' r='{2}' fill='{3}' "
                      "stroke='{4}'/>\n",
                      AtX, AtY, Radius, Fill, Colour);
      };
      Circle(4, C->Fits ? Colour : "white");
      if (C->Fits && C == Best)
        Circle(9, "none");
      Text(AtX - 7, AtY - 7, "font-size='9' text-anchor='end'",
           Twine(C->Steps));
    }
  }
  OS << "</svg>\n";
}
