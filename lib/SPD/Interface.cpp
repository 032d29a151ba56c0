// The host interface as text, and the geometry of strips.

#include "sluice/SPD/Interface.h"
#include <algorithm>
#include <sstream>

using namespace sluice::spd;

bool Box::empty() const {
  return Lo[0] >= Hi[0] || Lo[1] >= Hi[1] || Lo[2] >= Hi[2];
}

double Box::volume() const {
  return empty() ? 0
                 : double(Hi[0] - Lo[0]) * double(Hi[1] - Lo[1]) *
                       double(Hi[2] - Lo[2]);
}

Box Box::shifted(const Point &By) const {
  Box B = *this;
  for (unsigned D = 0; D < NumDims; ++D) {
    B.Lo[D] += By[D];
    B.Hi[D] += By[D];
  }
  return B;
}

Box Box::intersected(const Box &Other) const {
  Box B;
  for (unsigned D = 0; D < NumDims; ++D) {
    B.Lo[D] = std::max(Lo[D], Other.Lo[D]);
    B.Hi[D] = std::min(Hi[D], Other.Hi[D]);
  }
  return B;
}

Box Box::joined(const Box &Other) const {
  if (empty() || Other.empty())
    return empty() ? Other : *this;
  Box B;
  for (unsigned D = 0; D < NumDims; ++D) {
    B.Lo[D] = std::min(Lo[D], Other.Lo[D]);
    B.Hi[D] = std::max(Hi[D], Other.Hi[D]);
  }
  return B;
}

unsigned Placement::axisOf(unsigned Dim) const {
  unsigned Own = NumDims;
  for (unsigned Axis = NumDims; Axis--;)
    if (Spans[Axis] && --Own == Dim)
      return Axis;
  return Dim;
}

int64_t Interface::roomIn(unsigned Dim) const {
  if (Dim != NumDims - Rank)
    return Point{1, Rows, Pitch}[Dim];
  // Only the host's memory limits the outermost dimension.
  constexpr int64_t CellsInPacket = 1 << 22, Unlimited = int64_t(1) << 60;
  if (Uncut[Dim])
    return Unlimited;
  return std::max(CellsInPacket / (Rows * Pitch),
                  16 * (HaloLo[Dim] + HaloHi[Dim] + 1));
}

int64_t Interface::marginIn(unsigned Dim) const {
  if (!Periodic[Dim] || Dim == NumDims - Rank || !Steps || !Lanes)
    return 0;
  // A period may be longer than the grid, by less than one step's halos.
  int64_t Halos = HaloLo[Dim] + HaloHi[Dim];
  int64_t Unit = Dim == NumDims - 1 ? Lanes : 1;
  return (Halos + Halos / Steps + Unit - 1) / Unit * Unit;
}

bool Interface::holds(const Box &Bounds) const {
  for (unsigned D = 0; D < NumDims; ++D)
    if (Uncut[D] && Bounds.Hi[D] - Bounds.Lo[D] > roomIn(D))
      return false;
  return true;
}

std::vector<Strip> Interface::stripsOf(const Box &Bounds) const {
  std::vector<Strip> Strips = {{Bounds, Bounds}};
  for (unsigned D = NumDims - Rank; D < NumDims; ++D) {
    std::vector<Strip> Finer;
    for (Strip S : Strips)
      for (int64_t At = Bounds.Lo[D]; At < Bounds.Hi[D]; At = S.Owned.Hi[D]) {
        S.Owned.Lo[D] = At;
        S.Sent.Lo[D] = std::max(At - HaloLo[D], Bounds.Lo[D]);
        S.Sent.Hi[D] = std::min(S.Sent.Lo[D] + roomIn(D), Bounds.Hi[D]);
        S.Owned.Hi[D] =
            S.Sent.Hi[D] - (S.Sent.Hi[D] == Bounds.Hi[D] ? 0 : HaloHi[D]);
        Finer.push_back(S);
      }
    Strips = std::move(Finer);
  }
  return Strips;
}

size_t Interface::lengthOf(const Strip &S) const {
  Point Last;
  for (unsigned D = 0; D < NumDims; ++D)
    Last[D] = S.Sent.Hi[D] - S.Sent.Lo[D] - 1;
  return offsetOf(Last) / Lanes + 1;
}

namespace {
struct Spelling {
  const char *Name;
  std::vector<unsigned Role::*> Fields;
};
} // namespace

/// In the order of Role::Kind.
static const std::vector<Spelling> &spellings() {
  static const std::vector<Spelling> Table = {
      {"control", {}},
      {"cells", {&Role::Index, &Role::Lane}},
      {"counter", {&Role::Index, &Role::Lane}},
      {"attribute", {&Role::Index, &Role::Lane}},
      {"scalar", {&Role::Stage, &Role::Index}},
      {"table", {&Role::Stage, &Role::Index, &Role::StepInBytes}},
      {"origin", {&Role::Stage, &Role::Index, &Role::StepInBytes}},
      {"term", {&Role::Index, &Role::Lane, &Role::Stage}},
      {"total", {&Role::Index, &Role::Stage}},
      {"errno", {}},
      {"domain", {&Role::Stage}},
      {"cut", {&Role::Stage, &Role::Index}},
      {"owned", {}},
      {"corner", {&Role::Stage, &Role::Index}}};
  return Table;
}

static std::vector<unsigned Role::*> fieldsOf(Role::Kind What,
                                              unsigned Version) {
  std::vector<unsigned Role::*> Fields = spellings()[What].Fields;
  if (Version < Interface::NamesResults &&
      (What == Role::Term || What == Role::Total))
    Fields.pop_back();
  return Fields;
}

template <class Numbers> static std::string join(const Numbers &List) {
  std::string Text;
  for (auto Number : List)
    Text += " " + std::to_string(Number);
  return Text;
}

static void printRoles(std::ostream &OS, const char *Key,
                       const std::vector<Role> &Roles, unsigned Version) {
  for (const Role &R : Roles) {
    OS << "//! " << Key << " " << spellings()[R.What].Name;
    for (unsigned Role::*Field : fieldsOf(R.What, Version))
      OS << " " << R.*Field;
    OS << "\n";
  }
}

static std::ostream &operator<<(std::ostream &OS, const Placement::Move &M) {
  return OS << M.Stream << join(M.From) << " " << M.NewStream << join(M.To);
}

std::string Interface::print() const {
  std::ostringstream OS;
  OS.imbue(std::locale::classic());
  OS << "//! sluice-host " << Version << "\n//! top " << Top << "\n//! rank "
     << Rank << "\n//! lanes " << Lanes << "\n//! steps " << Steps
     << "\n//! buffers " << NumBuffers << "\n//! pitch " << Pitch << " " << Rows
     << "\n//! halo" << join(HaloLo) << join(HaloHi) << "\n";
  for (const Stage &S : Stages) {
    OS << "//! stage " << S.Step << " " << S.Call << join(S.Buffers) << "\n";
    if (S.Stores)
      OS << "//! stores" << join(S.Stores->Lo) << join(S.Stores->Hi) << "\n";
    if (S.Copies)
      OS << "//! copies\n";
    for (const Wrap &W : S.Wraps)
      OS << "//! wrap " << W << " " << W.CutsPassed << " " << W.CutsAhead
         << "\n";
    if (!S.Fold.empty())
      OS << "//! fold " << S.Fold << join(S.FoldedAccumulators) << "\n";
    if (!S.Where)
      continue;
    OS << "//! spans" << join(S.Where->Spans) << "\n";
    for (const Placement::Move &M : S.Where->Moves)
      OS << "//! move " << M << "\n";
  }
  if (hasRecurrence())
    OS << "//! uncut" << join(Uncut) << "\n";
  if (Interleave > 1)
    OS << "//! interleave " << Interleave << "\n";
  if (isPeriodic())
    OS << "//! periodic" << join(Periodic) << "\n";
  printRoles(OS, "in", Inputs, Version);
  printRoles(OS, "out", Outputs, Version);
  printRoles(OS, "bit", Bits, Version);
  return OS.str();
}

static bool readRole(std::istream &Line, Role &R, unsigned Version) {
  std::string Name;
  Line >> Name;
  for (const Spelling &S : spellings())
    if (Name == S.Name) {
      R.What = Role::Kind(&S - spellings().data());
      for (unsigned Role::*Field : fieldsOf(R.What, Version))
        Line >> R.*Field;
      return bool(Line);
    }
  return false;
}

static bool readRest(std::istream &Line, std::vector<unsigned> &Into) {
  for (unsigned Number; Line >> Number;)
    Into.push_back(Number);
  return Line.eof();
}

template <class Triple> static bool readTriple(std::istream &Line, Triple &T) {
  return bool(Line >> T[0] >> T[1] >> T[2]);
}

static bool readMove(std::istream &Line, Placement::Move &M) {
  return Line >> M.Stream && readTriple(Line, M.From) && Line >> M.NewStream &&
         readTriple(Line, M.To);
}

static bool readStageLine(std::istream &Line, const std::string &Key,
                          Stage &S) {
  if (Key == "stores")
    return readTriple(Line, S.Stores.emplace().Lo) &&
           readTriple(Line, S.Stores->Hi);
  if (Key == "spans")
    return readTriple(Line, S.Where.emplace().Spans);
  if (Key == "fold")
    return Line >> S.Fold && readRest(Line, S.FoldedAccumulators);
  if (Key == "copies")
    return S.Copies = S.Buffers.size() == 2;
  if (Key == "move")
    return S.Where && readMove(Line, S.Where->Moves.emplace_back());
  Wrap &W = S.Wraps.emplace_back();
  return readMove(Line, W) && Line >> W.CutsPassed >> W.CutsAhead;
}

static bool readLine(std::istream &Line, Interface &I) {
  std::string Key;
  Line >> Key;
  if (Key == "in" || Key == "out" || Key == "bit")
    return readRole(Line,
                    (Key == "in"    ? I.Inputs
                     : Key == "out" ? I.Outputs
                                    : I.Bits)
                        .emplace_back(),
                    I.Version);
  if (Key == "stage") {
    Stage &S = I.Stages.emplace_back();
    return Line >> S.Step >> S.Call && readRest(Line, S.Buffers);
  }
  for (const char *OfStage :
       {"stores", "spans", "fold", "copies", "move", "wrap"})
    if (Key == OfStage)
      return !I.Stages.empty() && readStageLine(Line, Key, I.Stages.back());
  if (Key == "halo")
    return readTriple(Line, I.HaloLo) && readTriple(Line, I.HaloHi);
  if (Key == "sluice-host")
    return Line >> I.Version && I.Version <= Interface::LatestVersion;
  return (Key == "top" && Line >> I.Top) || (Key == "rank" && Line >> I.Rank) ||
         (Key == "lanes" && Line >> I.Lanes) ||
         (Key == "steps" && Line >> I.Steps) ||
         (Key == "buffers" && Line >> I.NumBuffers) ||
         (Key == "uncut" && readTriple(Line, I.Uncut)) ||
         (Key == "periodic" && readTriple(Line, I.Periodic)) ||
         (Key == "interleave" && Line >> I.Interleave) ||
         (Key == "pitch" && Line >> I.Pitch >> I.Rows);
}

std::optional<Interface> Interface::parse(std::string_view Text) {
  size_t At = Text.find("//! sluice-host ");
  if (At == Text.npos)
    return std::nullopt;
  Interface Result;
  while (Text.substr(At, 4) == "//! ") {
    size_t End = std::min(Text.find('\n', At), Text.size() - 1);
    std::istringstream Line(std::string(Text.substr(At + 4, End - At - 3)));
    // The program that hosts a back end may have set any locale.
    Line.imbue(std::locale::classic());
    if (!readLine(Line, Result))
      return std::nullopt;
    At = End + 1;
  }
  // The one fold module came last, whichever stage it was for.
  if (Result.Version < NamesResults)
    for (Stage &S : Result.Stages) {
      S.Fold = Result.Stages.back().Fold;
      S.FoldedAccumulators = Result.Stages.back().FoldedAccumulators;
    }
  return Result;
}
