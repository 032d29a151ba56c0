#include "Launch.h"
#include "Geometry/Arguments.h"

using namespace sluice;
using namespace sluice::spd;

bool HostBuffer::bind(const sluice_view &To, unsigned SizeInBytes) {
  if (isBound())
    return !memcmp(&View, &To, sizeof To);
  View = To;
  ElementSizeInBytes = SizeInBytes;
  return true;
}

void HostBuffer::use(const Box &Cells, uint32_t Flags) {
  Use U{Cells, bool(Flags & SLUICE_ACCESS_CONDITIONAL)};
  auto Add = [&](std::vector<Use> &Uses) {
    if (std::find(Uses.begin(), Uses.end(), U) == Uses.end())
      Uses.push_back(U);
  };
  Reached = rt::hull(Reached, runtimeBox(Cells));
  if (Flags & SLUICE_ACCESS_WRITES) {
    Add(Writes);
    Written = rt::hull(Written, runtimeBox(Cells));
  }
  // A store that may not happen passes the old cell through.
  if (!(Flags & SLUICE_ACCESS_WRITES) || U.Conditional)
    Add(Reads);
}

static Point tapOf(const sluice_access &A) {
  return {A.Tap[0], A.Tap[1], A.Tap[2]};
}

/// Iterations of the job, as cells of the frame.
static Box inFrame(const Launch &L, const sluice_box &Own) {
  if (rt::isEmpty(Own))
    return {};
  Box B = {{}, {1, 1, 1}};
  for (unsigned D = NumDims - L.Job->Kernel->Rank; D < NumDims; ++D) {
    B.Lo[L.Axes[D]] = Own.Lo[D];
    B.Hi[L.Axes[D]] = Own.Hi[D];
  }
  return B.shifted(L.Corner);
}

static void addAccess(Launch &L, const sluice_access &A, unsigned Buffer,
                      const Point &Tap) {
  Box Window = inFrame(L, rt::windowOf(*L.Job->Kernel, A, L.Job->Args));
  L.Accesses.push_back({Buffer, Tap, Window.shifted(Tap), A.Flags});
}

/// What an access reaches in the job's first iteration.
static uint64_t firstAddressOf(const sluice_job &Job,
                               const Placement::Move &M) {
  return rt::addressOf(rt::rebased(rt::viewOf(Job.Args, M.Stream), M.From),
                       rt::domainOf(Job.Args).Lo);
}

/// Finds the launch's corner from its first access to the grid.
static bool findCorner(Launch &L, const Stage &S,
                       const std::vector<HostBuffer> &Buffers,
                       const Box &Grid) {
  for (const Placement::Move &M : S.Where->Moves) {
    const HostBuffer &B = Buffers[S.Buffers[M.NewStream]];
    if (M.NewStream == M.Stream || !B.isBound())
      continue;
    std::optional<Point> Cell =
        rt::cellNear(B.View, runtimeBox(Grid), firstAddressOf(*L.Job, M));
    Point First = inFrame(L, rt::domainOf(L.Job->Args)).shifted(M.To).Lo;
    for (unsigned D = 0; Cell && D < NumDims; ++D)
      L.Corner[D] = (*Cell)[D] - First[D];
    return Cell.has_value();
  }
  return false;
}

/// Whether B has, in every iteration, the cell that the job's access reaches.
static bool follows(const Launch &L, const Placement::Move &M, HostBuffer &B) {
  const sluice_kernel &K = *L.Job->Kernel;
  sluice_view Own = rt::viewOf(L.Job->Args, M.Stream);
  sluice_view Wanted = M.NewStream == M.Stream ? sluice_view() : B.View;
  for (unsigned D = NumDims - K.Rank; D < NumDims; ++D)
    Wanted.Stride[L.Axes[D]] = Own.Stride[D];
  Wanted.Base += firstAddressOf(*L.Job, M) -
                 rt::addressOf(Wanted, L.Domain.shifted(M.To).Lo);
  return (M.NewStream == M.Stream || B.isBound()) &&
         B.bind(Wanted, K.Streams[M.Stream].ElementSizeInBytes);
}

static bool standsFor(const Placement::Move &M, const sluice_access &A) {
  return M.Stream == A.Stream && M.From == tapOf(A);
}

static bool isWrapped(const Stage &S, const sluice_access &A) {
  return !(A.Flags & SLUICE_ACCESS_WRITES) &&
         std::any_of(S.Wraps.begin(), S.Wraps.end(),
                     [&](const Wrap &W) { return standsFor(W, A); });
}

/// Fails unless the load reaches cells of B, one shift from the stage's tap.
static bool addWrap(Launch &L, const Wrap &W, unsigned Buffer,
                    const HostBuffer &B, const Box &Grid) {
  const sluice_kernel &K = *L.Job->Kernel;
  sluice_access Load = {};
  Load.CutsPassed = W.CutsPassed;
  Load.CutsAhead = W.CutsAhead;
  for (const sluice_access *A = K.Accesses; A < K.Accesses + K.NumAccesses; ++A)
    if (standsFor(W, *A))
      Load.Flags |= A->Flags & SLUICE_ACCESS_CONDITIONAL;
  sluice_box Window = rt::windowOf(K, Load, L.Job->Args);
  if (rt::isEmpty(Window))
    return true;
  sluice_view Own = rt::rebased(rt::viewOf(L.Job->Args, W.Stream), W.From);
  for (unsigned D = NumDims - K.Rank; D < NumDims; ++D)
    if (rt::extentOf(Window, D) > 1 &&
        Own.Stride[D] != B.View.Stride[L.Axes[D]])
      return false;
  std::optional<Point> Real = B.isBound()
                                  ? rt::cellNear(B.View, runtimeBox(Grid),
                                                 rt::addressOf(Own, Window.Lo))
                                  : std::nullopt;
  if (!Real)
    return false;
  Point First = inFrame(L, Window).Lo, Tap = W.To, Shift = {};
  for (unsigned D = 0; D < NumDims; ++D)
    if (B.View.Stride[D]) {
      Tap[D] = (*Real)[D] - First[D];
      Shift[D] = Tap[D] - W.To[D];
    }
  addAccess(L, Load, Buffer, Tap);
  L.Shifts.push_back(Shift);
  return true;
}

/// A flat loop over whole rows, such as a copy-back, is a nest over them.
static void foldIntoRows(Launch &L, const Interface &Host,
                         const std::vector<HostBuffer> &Buffers) {
  const sluice_kernel &K = *L.Job->Kernel;
  if (K.Rank != 1 || K.NumCuts || L.Axes.back() != NumDims - 1 ||
      std::any_of(Host.Inputs.begin(), Host.Inputs.end(), [&](const Role &R) {
        return R.What == Role::Corner && R.Stage == L.Stage;
      }))
    return;
  for (unsigned D = NumDims - 1; D; --D) {
    const int64_t *First = Buffers[L.Accesses[0].Buffer].View.Stride;
    int64_t Period = First[D] > 0 ? First[D - 1] / First[D] : 0;
    int64_t Extent = L.Domain.Hi[D] - L.Domain.Lo[D];
    if (Period <= 0 || Extent % Period)
      return;
    for (const Launch::Access &A : L.Accesses)
      if (const int64_t *Stride = Buffers[A.Buffer].View.Stride;
          Stride[D] <= 0 || Stride[D - 1] % Period ||
          Stride[D - 1] / Period != Stride[D])
        return;
    L.Domain.Hi[D] = L.Domain.Lo[D] + Period;
    L.Domain.Hi[D - 1] = L.Domain.Lo[D - 1] + Extent / Period;
    for (Launch::Access &A : L.Accesses)
      A.Cells = L.Domain.shifted(A.Tap);
  }
}

bool spd::isBlockCopy(const sluice_kernel &K) {
  // The only other statement with a loop is a memset, which has one stream.
  return rt::isHostStatement(K) && K.Rank && K.NumStreams == 2;
}

/// A copy counts in words of its own. It fits if its bytes are the same cells
/// of both buffers.
static bool fitCopy(Launch &L, const Stage &S,
                    const std::vector<HostBuffer> &Buffers, const Box &Grid) {
  const sluice_job &Job = *L.Job;
  sluice_box Words = rt::domainOf(Job.Args);
  for (unsigned Stream : {0, 1}) {
    const HostBuffer &B = Buffers[S.Buffers[Stream]];
    sluice_view Own = rt::viewOf(Job.Args, Stream);
    int64_t Bytes = (Words.Hi[2] - Words.Lo[2]) * Own.Stride[2];
    if (!B.isBound() || B.View.Stride[2] != B.ElementSizeInBytes ||
        Bytes % B.ElementSizeInBytes)
      return false;
    std::optional<Point> First =
        rt::cellNear(B.View, runtimeBox(Grid), rt::addressOf(Own, Words.Lo));
    if (!First)
      return false;
    Box Cells = Box::around(*First);
    Cells.Hi[2] = Cells.Lo[2] + Bytes / B.ElementSizeInBytes;
    if (Stream && !(Cells == L.Domain))
      return false;
    L.Domain = Cells;
    L.Accesses.push_back(
        {S.Buffers[Stream], {}, Cells, Stream ? 0U : SLUICE_ACCESS_WRITES});
  }
  return true;
}

std::optional<Launch> Launch::fit(const Interface &Host, unsigned Stage,
                                  const sluice_job &Job,
                                  std::vector<HostBuffer> &Buffers,
                                  const Box &Grid) {
  const spd::Stage &S = Host.Stages[Stage];
  const sluice_kernel &K = *Job.Kernel;
  Launch L{&Job, Stage};
  if (S.Copies) {
    if (!fitCopy(L, S, Buffers, Grid))
      return std::nullopt;
    foldIntoRows(L, Host, Buffers);
    return L;
  }
  for (unsigned D = NumDims - K.Rank; S.Where && D < NumDims; ++D)
    L.Axes[D] = S.Where->axisOf(D);
  if (S.Where && !findCorner(L, S, Buffers, Grid))
    return std::nullopt;
  L.Domain = inFrame(L, rt::domainOf(Job.Args));

  auto Bind = [&](unsigned Stream) {
    return Buffers[S.Buffers[Stream]].bind(
        rt::viewOf(Job.Args, Stream), K.Streams[Stream].ElementSizeInBytes);
  };
  for (unsigned I = 0; I < K.NumAccesses; ++I) {
    const sluice_access &A = K.Accesses[I];
    if (!S.Where && isWrapped(S, A))
      continue;
    if (!S.Where) {
      if (!Bind(A.Stream))
        return std::nullopt;
      addAccess(L, A, S.Buffers[A.Stream], tapOf(A));
      continue;
    }
    for (const Placement::Move &M : S.Where->Moves) {
      if (!standsFor(M, A))
        continue;
      if (!follows(L, M, Buffers[S.Buffers[M.NewStream]]))
        return std::nullopt;
      addAccess(L, A, S.Buffers[M.NewStream], M.To);
    }
  }
  for (const Wrap &W : S.Wraps) {
    unsigned Buffer = S.Buffers[W.NewStream];
    if ((!S.Where && !Bind(W.NewStream)) ||
        !addWrap(L, W, Buffer, Buffers[Buffer], S.Where ? Grid : L.Domain))
      return std::nullopt;
  }
  if (S.Where)
    foldIntoRows(L, Host, Buffers);
  return L;
}

Box Launch::bounds() const {
  Box All = Domain;
  for (const Access &A : Accesses)
    All = All.joined(A.Flags & SLUICE_ACCESS_WRITES ? Domain.shifted(A.Tap)
                                                    : A.Cells);
  return All;
}

Box Launch::domainIn(const Box &Frame) const {
  Box Inside = Domain.intersected(Frame);
  for (const Access &A : Accesses)
    if (A.Flags & SLUICE_ACCESS_WRITES)
      Inside =
          Inside.intersected(Frame.shifted({-A.Tap[0], -A.Tap[1], -A.Tap[2]}));
  return Inside;
}

Box Launch::pastCut(unsigned Cut, const Box &Frame) const {
  const sluice_kernel &K = *Job->Kernel;
  sluice_access Past = {};
  Past.CutsPassed = uint64_t(1) << Cut;
  return domainIn(Frame).intersected(
      inFrame(*this, rt::windowOf(K, Past, Job->Args)));
}

bool Launch::writesWhatIsRead(const Launch &Later) const {
  for (const Access &Store : Accesses)
    for (const Access &Load : Later.Accesses)
      if (Store.Flags & ~Load.Flags & SLUICE_ACCESS_WRITES &&
          Store.Buffer == Load.Buffer &&
          !Store.Cells.intersected(Load.Cells).empty())
        return true;
  return false;
}

uint64_t Launch::scalar(unsigned Index) const {
  return Job->Args[rt::ArgumentLayout(*Job->Kernel).Scalars + Index];
}

int64_t *Launch::accumulators() const {
  return Job->Args + rt::ArgumentLayout(*Job->Kernel).Accumulators;
}

TableRange::TableRange(const sluice_job &Job, const Role &R)
    : Step(R.StepInBytes) {
  int64_t Base = Job.Args[rt::ArgumentLayout(*Job.Kernel).Tables + R.Index];
  for (uint32_t I = 0; I < Job.NumFootprints; ++I) {
    const sluice_footprint &F = Job.Footprints[I];
    if (F.Flags & SLUICE_FOOTPRINT_TABLE && F.Source == R.Index) {
      Reached = &F;
      Origin = (F.First - Base) & -Step;
      Start = Base + Origin;
    }
  }
}

int64_t TableRange::numEntries(unsigned SizeInBytes) const {
  return Reached && Reached->End - Start >= SizeInBytes
             ? (Reached->End - Start - SizeInBytes) / Step + 1
             : 0;
}

bool spd::tablesFit(const Hardware &H, const sluice_job &Job,
                    std::string &Why) {
  for (size_t I = 0; I < H.Host.Inputs.size(); ++I) {
    const Role &R = H.Host.Inputs[I];
    const Port &To = H.Net.Inputs[I];
    if (R.What != Role::Table)
      continue;
    int64_t Entries = TableRange(Job, R).numEntries(To.Width / 8);
    if (Entries > To.Entries) {
      Why = "the nest reaches " + std::to_string(Entries) + " entries of '" +
            Job.Kernel->Tables[R.Index].Name + "', and its hardware holds " +
            std::to_string(To.Entries);
      return false;
    }
  }
  return true;
}
