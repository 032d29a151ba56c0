// A walk's point is that of lane 0, and the other lanes follow along the row.
// Two kinds of grid need a point for each lane:
//
//   walker -> sl_skew, if rows are interleaved -> sl_wrap, if edges are
//   periodic

#include "Marks.h"
#include <algorithm>

using namespace sluice::spd;
using namespace sluice::verilog;
using std::string;
using std::to_string;

string sluice::verilog::concatenation(const std::vector<string> &Parts,
                                      const string &IfEmpty) {
  string Text;
  for (auto Part = Parts.rbegin(); Part != Parts.rend(); ++Part)
    Text += (Text.empty() ? "{" : ", ") + *Part;
  return Parts.empty() ? IfEmpty : Text + "}";
}

MarkPrinter::MarkPrinter(const Core &C)
    : C(C), Host(C.Host), Bits(C.CoordinateBits) {
  OS.imbue(std::locale::classic());
}

string MarkPrinter::registerOf(Register::Kind What, unsigned Index) const {
  return nameOf(*std::find_if(
      C.Registers.begin(), C.Registers.end(),
      [&](const Register &R) { return R.What == What && R.Index == Index; }));
}

string MarkPrinter::test(const char *Module, unsigned Rank,
                         const string &Points, const string &Box) {
  string Name = "inside" + to_string(NumBoxes++);
  OS << "  wire [LANES-1:0] " << Name << ";\n  " << Module << " #(" << Rank
     << ", BITS, LANES) " << Name << "_test (aclk, " << Points << ", " << Box
     << ", " << Name << ");\n";
  return Name;
}

string MarkPrinter::inside(const string &Point, const string &Box) {
  return test("sl_inside", C.walkRank(), Point, Box);
}

string MarkPrinter::inTime(const string &Value, const string &Width) {
  if (!Host.isPeriodic())
    return Value;
  string Name = "late" + to_string(NumDelays++);
  OS << "  wire [" << Width << "-1:0] " << Name << ";\n  sl_pipe #(" << Width
     << ", 2) " << Name << "_delay (aclk, 1'b1, " << Value << ", " << Name
     << ");\n";
  return Name;
}

/// Dim counts from the innermost.
string MarkPrinter::coordinateIn(const string &Points, unsigned Lane,
                                 unsigned Dim) const {
  return Points + range(Bits, Bits * (Lane * Host.Rank + Dim));
}

/// The row, counted through all planes, as a plane and a row in it.
static string planeAndRow(const Interface &Host, int64_t Row) {
  int64_t InPlane = (Row % Host.Rows + Host.Rows) % Host.Rows;
  return to_string((Row - InPlane) / Host.Rows) + ", " + to_string(InPlane);
}

void MarkPrinter::printSkew() {
  // The row and the column of each place in the stream, up to the second beat.
  std::vector<std::pair<int64_t, int64_t>> Cells;
  for (int64_t Offset = 0; Offset <= Host.Lanes; ++Offset) {
    int64_t Row = 0;
    while ((Offset - Row * Host.Pitch) % Host.Interleave)
      --Row;
    int64_t Column = (Offset - Row * Host.Pitch) / Host.Interleave;
    Cells.emplace_back(Row + Column / Host.Pitch * Host.Interleave,
                       Column % Host.Pitch);
  }
  auto [Rows, Columns] = Cells.back();
  OS << "  wire " << range(Host.Lanes * Host.Rank * Bits) << " skewed;\n";
  Unused.emplace_back("skewed");
  for (unsigned Lane = 0; Lane < Host.Lanes; ++Lane) {
    string Y = coordinateIn("skewed", Lane, 1);
    if (Host.Rank < NumDims) {
      Y = Unused.emplace_back("no_y" + to_string(Lane));
      OS << "  wire [BITS-1:0] " << Y << ";\n";
    }
    OS << "  sl_skew #(BITS, " << Host.Pitch << ", " << Host.Rows << ", "
       << planeAndRow(Host, Cells[Lane].first) << ", " << Cells[Lane].second
       << ", " << planeAndRow(Host, Rows) << ", " << Columns << ", "
       << planeAndRow(Host, Rows + Host.Interleave) << ") skew" << Lane
       << " (aclk, in_step[7], in_step[0],\n    "
       << coordinateIn("skewed", Lane, Host.Rank - 1) << ", " << Y << ", "
       << coordinateIn("skewed", Lane, 0) << ");\n";
  }
}

void MarkPrinter::printWraps() {
  OS << "  reg [7:0] next_step, late_step;\n"
        "  always @(posedge aclk) {late_step, next_step} <= reset ? 16'b0 : "
        "{next_step, in_step};\n"
        "  wire "
     << range(Host.Lanes * Host.Rank * Bits) << " wrapped;\n";
  Unused.emplace_back("wrapped");
  bool IsSkewed = Host.Interleave > 1;
  for (unsigned Lane = 0; Lane < Host.Lanes; ++Lane)
    for (unsigned Dim = 0; Dim < Host.Rank; ++Dim)
      OS << "  sl_wrap #(BITS, " << (IsSkewed || Dim ? 0 : Lane) << ") wrap"
         << Lane << "_" << Dim << " (aclk, "
         << (IsSkewed ? coordinateIn("skewed", Lane, Dim)
                      : coordinateIn("in_at", 0, Dim))
         << ", " << coordinateIn(registerOf(Register::Phase, 0), 0, Dim) << ", "
         << coordinateIn(registerOf(Register::Period, 0), 0, Dim) << ", "
         << coordinateIn("wrapped", Lane, Dim) << ");\n";
}

/// Interleaved rows are one strip, so a place in that is one in the grid too.
string MarkPrinter::insideGrid(const char *Point, const string &Box) {
  return inTime(Host.Interleave > 1
                    ? test("sl_each_inside", Host.Rank, "skewed", Box)
                    : inside(Point, Box),
                "LANES");
}

/// An iteration whose store leaves the strip would land in another row.
string MarkPrinter::keepsStoresInStrip(const Box &Stores) {
  std::vector<string> Ends;
  bool Matters = false;
  for (unsigned D = NumDims; D-- > NumDims - Host.Rank;) {
    bool IsCut = D > NumDims - Host.Rank;
    int64_t Lo = IsCut ? -Stores.Lo[D] : 0,
            Hi = IsCut ? Host.roomIn(D) + 1 - Stores.Hi[D] : maskOf(Bits);
    Matters = Matters || (IsCut && (Lo || Hi != Host.roomIn(D)));
    Ends.push_back(literal(Bits, Hi & maskOf(Bits)));
    Ends.push_back(literal(Bits, Lo & maskOf(Bits)));
  }
  return Matters ? " & " + insideGrid("in_place", concatenation(Ends)) : "";
}

string MarkPrinter::printBit(unsigned Index) {
  const Role &R = Host.Bits[Index];
  if (R.What == Role::Owned) {
    string Owned = inTime(inside("in_at", "in_owned"), "LANES");
    return C.hasMargins()
               ? Owned + " & " +
                     insideGrid("in_at", registerOf(Register::Bit, Index))
               : Owned;
  }
  string Cells = registerOf(Register::Bit, Index);
  string Set = Host.isPeriodic()
                   ? test("sl_each_inside", Host.Rank, "wrapped", Cells)
                   : insideGrid("in_at", Cells);
  if (R.What == Role::Cut)
    return Set;
  const Stage &S = Host.Stages[R.Stage];
  return Set + keepsStoresInStrip(S.Stores.value_or(Box::around({}))) +
         " & {LANES{" + registerOf(Register::Steps, 0) + " > " +
         to_string(S.Step) + "}}";
}

std::pair<string, unsigned> MarkPrinter::printMarks() {
  if (Host.Interleave > 1)
    printSkew();
  if (Host.isPeriodic())
    printWraps();
  std::vector<string> Marks;
  Marks.reserve(Host.Bits.size());
  for (unsigned Index = 0; Index < Host.Bits.size(); ++Index)
    Marks.push_back(printBit(Index));
  if (Marks.empty())
    Marks.emplace_back("{LANES{1'b0}}");
  unsigned Width = Marks.size() * Host.Lanes;
  OS << "  wire " << range(Width) << " attributes;\n";
  string Users = "  sl_pipe #(" + to_string(Width) +
                 ", 2) attribute_delay (aclk, 1'b1, marks" + range(Width) +
                 ", attributes);\n";
  Unused.emplace_back("attributes");
  const char *Points = Host.isPeriodic()     ? "wrapped"
                       : Host.Interleave > 1 ? "skewed"
                                             : "in_at";
  // Neighbours along a row share a point.
  unsigned Sharing = C.hasMargins() ? 1 : Host.Lanes;
  for (const Register &R : C.Registers) {
    if (R.What != Register::Origin)
      continue;
    string Counter = Unused.emplace_back("counter" + to_string(R.Index));
    unsigned Dim = NumDims - 1 - R.Index;
    OS << "  wire [64*LANES-1:0] " << Counter << ";\n";
    for (unsigned Lane = 0; Lane < Host.Lanes; Lane += Sharing, Width += Bits) {
      string At = Marks.emplace_back(Counter + "_at" + to_string(Lane));
      OS << "  wire [BITS-1:0] " << At << ";\n  sl_pipe #(BITS, 2) " << At
         << "_delay (aclk, 1'b1, "
         << (Dim < Host.Rank ? coordinateIn(Points, Lane, Dim)
                             : literal(Bits, 0))
         << ", " << At << ");\n";
      Users += "  sl_counter #(BITS, " + to_string(Sharing) + ", " +
               to_string(!Dim) + ") " + At + "_lanes (aclk, " + nameOf(R) +
               ", marks" + range(Bits, Width) + ", " + Counter +
               range(64 * Sharing, 64 * Lane) + ");\n";
    }
  }
  OS << "  wire " << range(Width) << " marks;\n" << Users;
  return {concatenation(Marks), Width};
}
