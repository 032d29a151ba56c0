#include "CPU/SavedCells.h"
#include "Memory/HugePages.h"
#include "Memory/SpareMemory.h"
#include <cstring>
#ifdef __x86_64__
#include <emmintrin.h>
#endif

using namespace sluice::rt;

/// The copy takes at most this much, and this share of the free memory.
constexpr double MostBytes = 1 << 30, ShareOfFreeMemory = 0.25;

template <int64_t KnownSize>
static void copyApart(char *To, int64_t ToStride, const char *From,
                      int64_t FromStride, int64_t Count, int64_t Size) {
  for (int64_t I = 0; I != Count; ++I)
    std::memcpy(To + I * ToStride, From + I * FromStride,
                KnownSize ? KnownSize : Size);
}

/// For a copy that will most likely never be read: its lines are neither
/// fetched nor kept.
static void *copyPastCaches(void *To, const void *From, size_t Size) {
  size_t Done = 0;
  auto *Target = static_cast<char *>(To);
  const auto *Source = static_cast<const char *>(From);
#ifdef __x86_64__
  // A shorter row would not repay the fence.
  constexpr size_t Line = 64, ShortestRow = 2048;
  if (Size >= ShortestRow) {
    Done = -uintptr_t(To) % Line;
    std::memcpy(To, From, Done);
    for (size_t End = Size - (Size - Done) % Line; Done != End;
         Done += sizeof(__m128i))
      _mm_stream_si128(
          reinterpret_cast<__m128i *>(Target + Done),
          _mm_loadu_si128(reinterpret_cast<const __m128i *>(Source + Done)));
    _mm_sfence();
  }
#endif
  std::memcpy(Target + Done, Source + Done, Size - Done);
  return To;
}

/// Leaves the bytes between the cells alone, as they may be another thread's.
static void copyCells(const sluice_view &To, const sluice_view &From,
                      const Box &Cells, int64_t Size,
                      void *(*CopyRow)(void *, const void *, size_t)) {
  const int64_t Count = extentOf(Cells, InnerDim),
                ToStride = To.Stride[InnerDim],
                FromStride = From.Stride[InnerDim];
  auto *CopyApart = Size == 4   ? copyApart<4>
                    : Size == 8 ? copyApart<8>
                                : copyApart<0>;
  for (int64_t I = Cells.Lo[0]; I != Cells.Hi[0]; ++I)
    for (int64_t J = Cells.Lo[1]; J != Cells.Hi[1]; ++J) {
      const Point Row = {I, J, Cells.Lo[InnerDim]};
      auto *Target = reinterpret_cast<char *>(addressOf(To, Row));
      auto *Source = reinterpret_cast<const char *>(addressOf(From, Row));
      if (ToStride == Size && FromStride == Size)
        CopyRow(Target, Source, Count * Size);
      else
        CopyApart(Target, ToStride, Source, FromStride, Count, Size);
    }
}

/// Whether each byte of Inner is sure to be one of Outer.
static bool covers(const Footprint &Outer, const Footprint &Inner) {
  if (outerDimOf(Outer.Box) == InnerDim &&
      Outer.View.Stride[InnerDim] == Outer.SizeInBytes)
    return Outer.First <= Inner.First && Inner.End <= Outer.End;
  return Outer.SizeInBytes == Inner.SizeInBytes &&
         !std::memcmp(&Outer.View, &Inner.View, sizeof Outer.View) &&
         contains(Outer.Box, Inner.Box);
}

static std::vector<Footprint>
cellsToSave(const std::vector<const LaunchGeometry *> &Jobs,
            uint32_t NumCertain) {
  std::vector<Footprint> Reads, Covered, Saved;
  for (uint32_t J = 0; J != Jobs.size(); ++J) {
    for (const Footprint &F : Jobs[J]->Footprints)
      if (J < NumCertain && !writes(F))
        Reads.push_back(F);
    for (const Footprint &F : Jobs[J]->Footprints) {
      if (!writes(F) ||
          std::any_of(Covered.begin(), Covered.end(),
                      [&](const Footprint &Old) { return covers(Old, F); }))
        continue;
      Covered.push_back(F);
      if (J >= NumCertain ||
          std::any_of(Reads.begin(), Reads.end(),
                      [&](const Footprint &Read) { return meet(Read, F); }))
        Saved.push_back(F);
    }
  }
  return Saved;
}

bool SavedCells::reserve(double SizeInBytes) {
  if (SizeInBytes <= CapacityInBytes)
    return true;
  Memory.reset();
  CapacityInBytes = 0;
  if (SizeInBytes > MostBytes ||
      SizeInBytes > ShareOfFreeMemory * spareMemoryInBytes())
    return false;
  Memory.reset(new char[size_t(SizeInBytes)]);
  CapacityInBytes = SizeInBytes;
  askForHugePages(Memory.get(), CapacityInBytes);
  return true;
}

bool SavedCells::prepare(const std::vector<const LaunchGeometry *> &Jobs,
                         uint32_t NumCertain) {
  Copies.clear();
  Shapes.clear();
  double SizeInBytes = 0;
  for (Footprint F : cellsToSave(Jobs, NumCertain)) {
    for (unsigned D = 0; D != NumDims; ++D)
      if (!F.View.Stride[D])
        F.Box.Hi[D] = F.Box.Lo[D] + 1;
    F.Flags = 0;
    LaunchGeometry &Shape = Shapes.emplace_back();
    Shape.Domain = F.Box;
    Shape.Work = volumeOf(F.Box);
    Shape.Footprints = {F};
    SizeInBytes += volumeOf(F.Box) * F.SizeInBytes;
  }
  if (!reserve(SizeInBytes))
    return false;
  auto Next = reinterpret_cast<intptr_t>(Memory.get());
  for (const LaunchGeometry &Shape : Shapes) {
    const Footprint &F = Shape.Footprints.front();
    sluice_view Saved = {Next, {}};
    int64_t Stride = F.SizeInBytes;
    for (unsigned D = NumDims; D--; Stride *= extentOf(F.Box, D))
      Saved.Stride[D] = Stride;
    Next += Stride;
    const Point Back = {-F.Box.Lo[0], -F.Box.Lo[1], -F.Box.Lo[2]};
    Copies.push_back({F.Box, F.View, rebased(Saved, Back), F.SizeInBytes});
  }
  return true;
}

void SavedCells::addJobs(std::vector<sluice_job> &Jobs,
                         std::vector<const LaunchGeometry *> &Geometries,
                         uint64_t Step) {
  static constexpr sluice_kernel Saver = [] {
    sluice_kernel K = {};
    K.Run = [](const int64_t *Args, const Box *Cells, int64_t *) {
      const Copy &C = *reinterpret_cast<const Copy *>(Args);
      copyCells(C.Saved, C.Original, *Cells, C.SizeInBytes, copyPastCaches);
    };
    return K;
  }();
  for (size_t I = 0; I != Copies.size(); ++I) {
    Jobs.push_back({&Saver, Copies[I].Domain.Lo, nullptr, 0, 0, 0, Step});
    Geometries.push_back(&Shapes[I]);
  }
}

void SavedCells::restore() const {
  for (const Copy &C : Copies)
    copyCells(C.Original, C.Saved, C.Domain, C.SizeInBytes, std::memcpy);
}
