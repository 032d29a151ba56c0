// Transfers through pinned memory.

#include "Staging.h"
#include "Stopwatch.h"
#include <deque>
#include <optional>

using namespace sluice::gpu;

static constexpr int64_t Alignment = 64;
/// A core copies at a tenth of the bus's rate, and takes page faults at less.
static constexpr int64_t ShareInBytes = 256 << 10;
static constexpr int MaxThreads = 16;

void sluice::gpu::forEachShare(Range Whole,
                               const std::function<void(Range)> &Visit) {
  int Shares = (Whole.size() + ShareInBytes - 1) / ShareInBytes;
  if (Shares <= 2)
    return Visit(Whole);
  auto VisitShare = [&](uint32_t Share) {
    int64_t First = Whole.First + Share * ShareInBytes;
    Visit(Whole.intersect({First, First + ShareInBytes}));
  };
  services().RunTasks(
      Shares, MaxThreads,
      [](void *Closure, uint32_t Share) {
        (*static_cast<decltype(VisitShare) *>(Closure))(Share);
      },
      &VisitShare);
}

static void handle(const Staging::Handler &Handle, Range Part, char *Staged) {
  auto HandleShare = [&](Range Share) {
    Handle(Share, Staged + (Share.First - Part.First));
  };
  forEachShare(Part, std::ref(HandleShare));
}

int64_t Staging::sizeOf(const std::vector<Transfer> &Transfers) {
  int64_t Total = 0;
  for (const Transfer &T : Transfers)
    Total += T.Bytes.size();
  return Total;
}

/// Calls Move for pieces that fit a slot, then Finish, and reports the whole.
/// A large one waits for the device before and after, so that its time is its
/// own.
template <typename MoveFn, typename FinishFn>
void Staging::forEachPiece(const char *Key,
                           const std::vector<Transfer> &Transfers, MoveFn Move,
                           FinishFn Finish) {
  const int64_t Total = sizeOf(Transfers);
  if (!Total)
    return;
  std::optional<Stopwatch> Timed;
  if (Total >= LargeInBytes) {
    D.finish();
    Timed.emplace(TransferSeconds);
  }
  for (auto [Bytes, Offset] : Transfers)
    for (; !Bytes.empty(); Bytes.First += SlotInBytes)
      Move(Bytes.intersect({Bytes.First, Bytes.First + SlotInBytes}), Offset);
  Finish();
  if (Timed)
    D.finish();
  services().Count(Key, Total, SLUICE_COUNT_SUM);
}

Staging::Staging(Device &D, int64_t SlotInBytes)
    : D(D), SlotInBytes(SlotInBytes),
      Ring(D.allocateStaging(SlotInBytes * Device::NumMarks)) {}

char *Staging::take(int64_t Size, const std::function<void()> &Reuse) {
  if (UsedInBytes + Size > SlotInBytes) {
    unsigned Next = (Slot + 1) % Device::NumMarks;
    D.mark(Slot);
    D.waitFor(Next);
    Slot = Next;
    UsedInBytes = 0;
    Reuse();
  }
  char *Taken = Ring + Slot * SlotInBytes + UsedInBytes;
  UsedInBytes += (Size + Alignment - 1) & -Alignment;
  return Taken;
}

void Staging::upload(const std::vector<Transfer> &Transfers,
                     const Handler &Fill) {
  auto Move = [&](Range Piece, int64_t Offset) {
    char *Staged = take(Piece.size(), [] {});
    handle(Fill, Piece, Staged);
    D.upload(Piece.First + Offset, Staged, Piece.size());
  };
  forEachPiece("bytes_to_device", Transfers, Move, [] {});
}

void Staging::download(const std::vector<Transfer> &Transfers,
                       const Handler &Deliver) {
  std::deque<std::pair<Range, char *>> Coming;
  auto DeliverOldest = [&] {
    handle(Deliver, Coming.front().first, Coming.front().second);
    Coming.pop_front();
  };
  auto EmptySlot = [&] {
    while (!Coming.empty() &&
           (Coming.front().second - Ring) / SlotInBytes == Slot)
      DeliverOldest();
  };
  auto Move = [&](Range Piece, int64_t Offset) {
    char *Staged = take(Piece.size(), EmptySlot);
    D.download(Staged, Piece.First + Offset, Piece.size());
    Coming.emplace_back(Piece, Staged);
  };
  forEachPiece("bytes_from_device", Transfers, Move, [&] {
    D.finish();
    while (!Coming.empty())
      DeliverOldest();
  });
}

void Staging::write(DeviceAddress To, const void *From, int64_t SizeInBytes) {
  upload({{{0, SizeInBytes}, To}}, [&](Range Part, char *Staged) {
    memcpy(Staged, static_cast<const char *>(From) + Part.First, Part.size());
  });
}

void Staging::read(void *To, DeviceAddress From, int64_t SizeInBytes) {
  download({{{0, SizeInBytes}, From}}, [&](Range Part, char *Staged) {
    memcpy(static_cast<char *>(To) + Part.First, Staged, Part.size());
  });
}
