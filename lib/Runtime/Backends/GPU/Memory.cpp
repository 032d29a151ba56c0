// Device memory. The mirror is made of segments, and a range that spans several
// replaces them with one.

#include "Memory.h"
#include "Stopwatch.h"

using namespace sluice::gpu;

/// Small neighbours share a segment, and so an allocation. Large ones must not,
/// as joining them takes twice their memory.
static constexpr int64_t Granule = 64 << 10, LargeInBytes = 1 << 20;
static constexpr int64_t MaxSlack = 64 << 20;

OutOfMemory::OutOfMemory(size_t SizeInBytes)
    : Failure("too little device memory: no room for " +
              std::to_string((SizeInBytes + 1023) / 1024) + " KiB more") {}

Buffer::Buffer(Device &D, size_t SizeInBytes)
    : Owner(&D), SizeInBytes(SizeInBytes) {
  Stopwatch Timed(SetupSeconds);
  Address = D.allocate(SizeInBytes);
  if (!Address)
    throw OutOfMemory(SizeInBytes);
}

Buffer &Buffer::operator=(Buffer &&Other) noexcept {
  std::swap(Owner, Other.Owner);
  std::swap(Address, Other.Address);
  std::swap(SizeInBytes, Other.SizeInBytes);
  return *this;
}

Buffer::~Buffer() {
  if (!Address)
    return;
  try {
    Owner->finish();
  } catch (const std::exception &) {
    // The device has failed, and says so again to whoever next needs it.
  }
  Stopwatch Timed(SetupSeconds);
  Owner->release(Address);
}

bool Buffer::grow(Device &D, size_t Wanted) {
  if (Wanted <= SizeInBytes)
    return false;
  *this = Buffer();
  *this = Buffer(D, Wanted);
  return true;
}

void Mirror::reserve(const std::vector<Range> &Ranges) {
  std::vector<Range> Rounded;
  bool Reserved = true;
  for (Range R : Ranges) {
    auto It = Segments.upper_bound(R.First);
    Reserved &= It != Segments.end() && It->second.Host.First <= R.First &&
                It->first >= R.End;
    int64_t Unit = R.size() < LargeInBytes ? Granule : PageInBytes;
    Rounded.push_back({R.First & -Unit, (R.End + Unit - 1) & -Unit});
  }
  if (Reserved)
    return;
  std::sort(Rounded.begin(), Rounded.end(),
            [](Range A, Range B) { return A.First < B.First; });
  for (size_t I = 0; I < Rounded.size();) {
    Range Joined = Rounded[I];
    while (++I < Rounded.size() && Rounded[I].First < Joined.End)
      Joined = Joined.hull(Rounded[I]);
    merge(Joined);
  }
}

void Mirror::merge(Range R) {
  auto From = Segments.upper_bound(R.First), To = From;
  Range Old;
  for (; To != Segments.end() && To->second.Host.First < R.End; ++To)
    Old = Old.hull(To->second.Host);
  Range Host = Old.hull(R);
  if (From != To && From->second.Host.size() == Host.size())
    return;
  // A record that grows by a row in each step would be copied in each step.
  if (From != To && R.End > Old.End && 8 * R.size() < Old.size())
    Host.End =
        std::min(Host.End + (std::min(Host.size(), MaxSlack) & -Granule),
                 To == Segments.end() ? INT64_MAX : To->second.Host.First);

  Map Fresh;
  Segment &Joined = Fresh[Host.End] = {Host, Buffer(D, Host.size())};
  for (auto It = From; It != To; ++It) {
    const auto &[Part, Memory] = It->second;
    D.copy(Joined.Memory.address() + (Part.First - Host.First),
           Memory.address(), Part.size());
  }
  Segments.erase(From, To);
  Segments.merge(Fresh);
}

int64_t Mirror::offsetAt(int64_t Address) const {
  const Segment &S = Segments.upper_bound(Address)->second;
  return S.Memory.address() - S.Host.First;
}

std::vector<Range> Mirror::split(Range R) const {
  std::vector<Range> Parts;
  for (auto It = Segments.upper_bound(R.First);
       It != Segments.end() && It->second.Host.First < R.End; ++It)
    Parts.push_back(R.intersect(It->second.Host));
  return Parts;
}

size_t Mirror::sizeInBytes() const {
  size_t Total = 0;
  for (const auto &[End, S] : Segments)
    Total += S.Memory.size();
  return Total;
}
