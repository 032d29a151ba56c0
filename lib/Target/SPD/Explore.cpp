#include "sluice/Target/SPD/Explore.h"
#include "sluice/Verilog/Verilog.h"

using namespace sluice;
using namespace sluice::spd;
using llvm::Expected;

/// Fills in the sizes that are 0: a full frame, and a long outermost dimension.
static llvm::Error completeGrid(Point &Grid, const Interface &Host,
                                Point Usual) {
  Usual[NumDims - Host.Rank] = Host.Rank == 1   ? 1 << 20
                               : Host.Rank == 2 ? 1024
                                                : 128;
  constexpr double MaxStrips = 1 << 20;
  double Strips = 1;
  for (unsigned D = 0; D < NumDims; ++D) {
    if (D < NumDims - Host.Rank && Grid[D] > 1)
      return llvm::createStringError("the design's grid has %u dimension(s)",
                                     Host.Rank);
    if (!Grid[D])
      Grid[D] = Usual[D];
    if (int64_t Room = Host.roomIn(D); Grid[D] > Room)
      Strips *= double(Grid[D]) / (Room - Host.HaloLo[D] - Host.HaloHi[D]);
  }
  if (!Host.holds({{}, Grid}))
    return llvm::createStringError("a recurrence cannot go through in strips; "
                                   "give a pitch as wide as the grid");
  if (Strips > MaxStrips)
    return llvm::createStringError("the grid would take over a million strips; "
                                   "give a smaller one, or a larger pitch");
  return llvm::Error::success();
}

/// Builds the design, adds its candidate, and tells the search how it did.
static llvm::Error assess(const stream::Module &M, schedule::Schedule &Plan,
                          const Device &On, Exploration &Tried) {
  Generated Design = emit(M, Plan);
  Expected<Netlist> Net = Design.elaborate(Plan.P.Where);
  if (!Net)
    return Net.takeError();
  const Interface &Host = Design.Host;
  Tried.EndsCascade = Plan.P.EndsCascade;
  Tried.HasRecurrence = Host.hasRecurrence();
  Timing Times(*Net);
  const schedule::Frame::Extents &Pitch = Plan.Tile.Pitch;
  Candidate C{{Host.Lanes, Host.Steps, Host.Rank > 1 ? Pitch[2] : 0, Pitch[1]},
              estimateResources(*Net, Times, On.Kind)};
  C.Fits = C.Needs.fitsIn(On.Budget);

  if (llvm::Error E = completeGrid(
          Tried.Grid, Host,
          {1, Host.Rows - Host.marginIn(1), std::max<int64_t>(C.Pitch, 1)}))
    return E;
  Box Bounds{{}, Tried.Grid};
  Box Sent = Bounds;
  for (unsigned D = 0; D < NumDims; ++D)
    Sent.Hi[D] += Host.Periodic[D] ? Host.HaloLo[D] + Host.HaloHi[D] : 0;
  double Beats = 0;
  for (const Strip &S : Host.stripsOf(Sent)) {
    Beats += Host.lengthOf(S);
    C.Cycles += Times.cyclesFor(Host.lengthOf(S));
  }
  double Bytes = Beats * (verilog::Beat(Net->Inputs).SizeInBytes +
                          verilog::Beat(Net->Outputs).SizeInBytes);
  double Moving = Bytes / (1e9 * On.BandwidthInGBPerSecond);
  double Hertz = 1e6 * On.ClockInMHz;
  double Busy = Beats * Times.Interval;
  C.WaitsForMemory = Moving > Busy / Hertz;
  double Seconds = std::max(Moving, Busy / Hertz) + (C.Cycles - Busy) / Hertz;
  C.CellUpdatesPerSecond = Bounds.volume() * Host.Steps / Seconds;
  Tried.Candidates.push_back(C);
  Plan.Fits = C.Fits;
  Plan.Cost = 1 / C.CellUpdatesPerSecond;
  return llvm::Error::success();
}

static size_t bestOf(llvm::ArrayRef<Candidate> All, const Device &On) {
  constexpr double CloseEnough = 0.98;
  double Fastest = 0;
  for (const Candidate &C : All)
    if (C.Fits)
      Fastest = std::max(Fastest, C.CellUpdatesPerSecond);
  const Candidate *Best = nullptr;
  for (const Candidate &C : All)
    if (C.Fits && C.CellUpdatesPerSecond >= CloseEnough * Fastest &&
        (!Best || C.Needs.shareOf(On.Budget) < Best->Needs.shareOf(On.Budget)))
      Best = &C;
  return Best ? Best - All.data() : 0;
}

/// Shares the grid out evenly, so that the last strip is not mostly padding.
static void evenOutStrips(schedule::Frame &Tile, const Point &Grid) {
  for (unsigned D = Tile.firstDim() + 1; D < NumDims; ++D) {
    int64_t Halos = Tile.Pitch[D] - Tile.owned(D), Inner = Grid[D] - Halos;
    if (Grid[D] > Tile.Pitch[D])
      Tile.Pitch[D] =
          Halos + llvm::divideCeilSigned(
                      Inner, llvm::divideCeilSigned(Inner, Tile.owned(D)));
  }
  Tile.Pitch.back() = llvm::alignTo(Tile.Pitch.back(), Tile.Lanes);
}

/// Adds the candidates of one pitch. Fails only if there are none at all.
static llvm::Error tryShapes(const stream::Module &M, const Device &On,
                             const Choices &Fixed, const llvm::DebugLoc &Where,
                             Exploration &Result) {
  std::vector<unsigned> Lanes = {1, 2, 4, 8, 16, 32, 64};
  if (Fixed.Lanes)
    Lanes = {Fixed.Lanes};
  bool IsShortened = !Result.Candidates.empty();
  for (unsigned Width : Lanes) {
    schedule::Description Design =
        describe({Width, Fixed.Steps, Fixed.Pitch, Fixed.Rows});
    Design.LayOut = [&, Framed = Design.LayOut](schedule::Schedule &Plan) {
      llvm::Error E = Framed(Plan);
      if (IsShortened)
        evenOutStrips(Plan.Tile, Result.Grid);
      return E ? std::move(E) : assess(M, Plan, On, Result);
    };
    size_t First = Result.Candidates.size();
    llvm::Error E = schedule::chooseSchedules(M, Design, Where).takeError();
    if (E && Result.Candidates.empty())
      return E;
    // After the first, it only means that a design is too large.
    llvm::consumeError(std::move(E));
    // More lanes would only wait longer.
    if (Result.Candidates.size() == First || !Result.Candidates[First].Fits ||
        Result.Candidates.back().WaitsForMemory)
      break;
  }
  return llvm::Error::success();
}

/// Leaves the pitch alone unless the arrays are wider.
static void widenToArrays(const stream::Module &M, DesignSize &Size) {
  auto Plans =
      llvm::expectedToStdOptional(schedule::chooseSchedules(M, describe({})));
  if (!Plans)
    return;
  Size.Pitch = std::max(Size.Pitch, Plans->front().Tile.Pitch[2]);
  Size.Rows = std::max(Size.Rows, Plans->front().Tile.Pitch[1]);
}

Expected<Exploration> spd::explore(const stream::Module &M, const Device &On,
                                   const Choices &Fixed, Point Grid,
                                   const llvm::DebugLoc &Where) {
  if (M.Regions.empty())
    if (llvm::Error E =
            checkKernel(M.Kernels.front(), Where,
                        [&](const stream::Node &) { return Where; }))
      return std::move(E);

  constexpr int64_t LeastPitch = 16;
  Exploration Result{Grid};
  std::vector<Candidate> &All = Result.Candidates;
  Choices Next = Fixed;
  if (Fixed.PitchIsFree && Fixed.Pitch)
    widenToArrays(M, Next);
  for (unsigned Round = 0;; ++Round) {
    size_t First = All.size();
    if (llvm::Error E = tryShapes(M, On, Next, Where, Result))
      return std::move(E);
    for (Candidate &C : llvm::drop_begin(All, First))
      C.Round = Round;
    Result.Best = bestOf(All, On);
    // A shorter pitch saves only memory, and is tried until it stops helping.
    if (!Fixed.PitchIsFree || Result.HasRecurrence ||
        (Result.Best < First && All[Result.Best].Fits) ||
        llvm::none_of(llvm::drop_begin(All, First), [&](const Candidate &C) {
          return C.Needs.RamBlocks > On.Budget.RamBlocks;
        }))
      return Result;
    if (!First)
      Next.Pitch = All[0].Pitch, Next.Rows = All[0].Rows;
    int64_t &Longer = Next.Rows > Next.Pitch ? Next.Rows : Next.Pitch;
    if ((Longer = (Longer + 1) / 2) < LeastPitch)
      return Result;
  }
}
