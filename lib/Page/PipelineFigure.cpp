// A pipeline as SVG. Each array is a lane that runs down the picture, and each
// stage is a box across the lanes, so that no two lines ever cross.
//
//     in      out
//   [2 rows]   |      the line buffer
//   ===v=======|===   a stage, which reads `in` and writes `out`
//      |       v

#include "Figures.h"
#include "sluice/Schedule/Pipeline.h"
#include "llvm/Support/FormatVariadic.h"
#include <set>

using namespace llvm;
using namespace sluice;
using namespace sluice::page;
using namespace sluice::schedule;

static constexpr int Margin = 170, LaneWidth = 84, Top = 36, StageHeight = 92,
                     BoxTop = 46, BoxHeight = 28;
static constexpr size_t MaxLanes = 64, MaxStagesInTwoSteps = 3;

/// The length of a line buffer, in its largest unit; empty if there is none.
static std::string describeDelay(const Tap &Delay) {
  static constexpr StringLiteral Units[] = {"plane", "row", "cell"};
  for (auto [Length, Unit] : zip(Delay, Units))
    if (Length > 0)
      return counted(Length, Unit);
  return "";
}

/// The text, cut to this many characters. The whole of it is the tooltip.
static void drawLabel(int X, int Y, StringRef Class, StringRef Text,
                      size_t Room, raw_ostream &OS) {
  OS << formatv("<text x='{0}' y='{1}' class='{2}'>", X, Y, Class);
  if (Text.size() > Room)
    OS << "<title>" << escape(Text) << "</title>…";
  OS << escape(Text.take_back(Text.size() > Room ? Room - 1 : Room))
     << "</text>\n";
}

static void drawArrow(int X, int FromY, int ToY, raw_ostream &OS) {
  OS << formatv("<path class='flow' d='M{0} {1}V{2}m-4 -6l4 6l4 -6'/>\n", X,
                FromY, ToY);
}

static bool hasLane(const Buffer &B) {
  return B.LiveIn != NoVersion || B.LiveOut != NoVersion;
}

/// Where the lanes of the buffers before this one end.
static int leftOf(const Pipeline &P, size_t Index) {
  return Margin +
         LaneWidth * count_if(ArrayRef(P.Buffers).take_front(Index), hasLane);
}

static int middleOf(const Pipeline &P, size_t Index) {
  return leftOf(P, Index) + LaneWidth / 2;
}

static void drawStage(const Pipeline &P, const Stage &S, int Y,
                      raw_ostream &OS) {
  OS << formatv("<rect class='stage' x='1' y='{0}' width='{1}' height='{2}' "
                "rx='6'/>\n",
                Y + BoxTop, leftOf(P, P.Buffers.size()) - 2, BoxHeight);
  int Baseline = Y + BoxTop + BoxHeight / 2 + 4;
  drawLabel(10, Baseline, "name", P.bodyOf(S).Name, 20, OS);
  if (P.Asked.Depth > 1)
    drawLabel(10, Y + BoxTop - 6, "step", formatv("step {0}", S.Step + 1).str(),
              20, OS);

  std::map<VersionId, std::set<Tap>> Taps;
  for (const Read &R : S.Reads)
    Taps[R.Version].insert(R.Offset);
  for (const auto &[Id, Offsets] : Taps) {
    const Version &V = P.Versions[Id];
    int X = middleOf(P, V.Buffer);
    drawArrow(X, Y, Y + BoxTop, OS);
    drawLabel(X, Baseline, "", counted(Offsets.size(), "tap"), 11, OS);
    if (std::string Delay = describeDelay(V.Delay); !Delay.empty()) {
      OS << formatv("<rect class='buffer' x='{0}' y='{1}' width='70' "
                    "height='20' rx='10'/>\n",
                    X - 35, Y + 10);
      drawLabel(X, Y + 24, "", Delay, 11, OS);
    }
  }
  for (const Write &W : S.Writes)
    drawArrow(middleOf(P, P.Versions[W.New].Buffer), Y + BoxTop + BoxHeight,
              Y + StageHeight, OS);
}

static void draw(const Pipeline &P, raw_ostream &OS) {
  int Bottom = Top + StageHeight * P.Stages.size();
  OS << formatv("<div class='wide'><svg role='img' aria-label='The pipeline' "
                "width='{0}' height='{1}'>\n",
                leftOf(P, P.Buffers.size()), Bottom + 28);
  drawLabel(10, Top - 10, "step", "from memory", 20, OS);
  drawLabel(10, Bottom + 18, "step", "to memory", 20, OS);
  for (auto [Index, B] : enumerate(P.Buffers)) {
    if (!hasLane(B))
      continue;
    int X = middleOf(P, Index);
    StringRef Name = P.Region.Arrays[B.Array].Name;
    OS << formatv("<path class='lane' d='M{0} {1}V{2}'/>\n", X, Top, Bottom);
    drawLabel(X, Top - 10, "array", Name, 11, OS);
    if (B.LiveOut != NoVersion)
      drawLabel(X, Bottom + 18, "array", Name, 11, OS);
  }
  for (auto [Index, S] : enumerate(P.Stages))
    drawStage(P, S, Top + StageHeight * Index, OS);
  OS << "</svg></div>\n<p class='note'>Each box is a nest, and each oval a "
        "line buffer.";
  if (P.Region.Repeats)
    OS << " A cascade is the step, repeated.";
  for (unsigned Call : P.CallsAside)
    OS << ' ' << escape(P.Bodies[Call].Name) << " runs beside the pipeline.";
  OS << "</p>\n";
}

/// A region that calls K once.
static stream::Region regionOf(const stream::Kernel &K) {
  stream::Region R;
  stream::Call &Only = R.Calls.emplace_back();
  for (const stream::Stream &S : K.Streams) {
    Only.Arrays.push_back(R.Arrays.size());
    R.Arrays.push_back({S.Name, S.Ty});
  }
  return R;
}

void page::drawPipeline(stream::Module M, raw_ostream &OS) {
  if (M.Regions.empty() && M.Kernels.size() == 1)
    M.Regions.push_back(regionOf(M.Kernels.front()));
  if (M.Regions.size() != 1)
    return;
  const stream::Region &R = M.Regions.front();
  Request Asked;
  Asked.Depth = R.Repeats && R.Calls.size() <= MaxStagesInTwoSteps ? 2 : 1;
  Asked.SetsCallsAside = true;
  std::optional<Pipeline> P = expectedToOptional(buildPipeline(M, Asked));
  if (P && P->Buffers.size() <= MaxLanes)
    draw(*P, OS);
}
