// Nothing in a launch of the merger waits for anything else. So it is right if
// no two of its assignments conflict, which their device addresses tell. One
// assignment by itself runs as it does in the nest's own kernel.

#include "Merging.h"
#include "Geometry/Arguments.h"
#include "Geometry/Overlap.h"

using namespace sluice;
using namespace sluice::gpu;
using namespace sluice::rt;

/// A larger nest hides its own start, and its own kernel is faster.
static constexpr int64_t MaxIterations = 1 << 17;
static_assert(MaxIterations < 1 << FieldBits);
static constexpr size_t MaxKnown = 256;

static constexpr unsigned LoadedShift = (NumSteps + 1) * FormBits;

static int64_t fieldOf(int64_t Word, unsigned Field, unsigned Bits) {
  return Word >> Field * Bits & (1 << Bits) - 1;
}

/// View 0 is that of the store.
static bool isInMemory(const Slot &S, unsigned View) {
  return !View || S[FormWord] >> (LoadedShift + View - 1) & 1;
}

const MergingTrailer *gpu::trailerOf(const sluice_image &Image) {
  const auto *Bytes = static_cast<const char *>(Image.Data);
  if (static_cast<const ImageHeader *>(Image.Data)->Version <
      MergingImageVersion)
    return nullptr;
  return reinterpret_cast<const MergingTrailer *>(Bytes + Image.SizeInBytes) -
         1;
}

std::vector<Slot> gpu::slotsOf(const MergingTrailer &Trailer,
                               const sluice_kernel &K, const int64_t *Words) {
  const Box Domain = domainOf(Words);
  if (volumeOf(Domain) > MaxIterations)
    return {};
  const int64_t *Scalars = Words + ArgumentLayout(K).Scalars;
  auto ViewOf = [&](const Operand &O) -> sluice_view {
    if (O.Kind == Operand::Stream)
      return rebased(rebased(viewOf(Words, O.Index), Domain.Lo), O.Tap);
    return {O.Kind == Operand::Scalar ? Scalars[O.Index] : int64_t(O.Index)};
  };
  std::vector<Slot> Slots;
  const auto *End = reinterpret_cast<const Assignment *>(&Trailer);
  for (const Assignment *A = End - Trailer.NumAssignments; A != End; ++A) {
    if (A->When != Assignment::Always && A->When != (Scalars[A->Switch] & 1))
      continue;
    Slot &S = Slots.emplace_back();
    S[ShapeWord] = int64_t(volumeOf(Domain)) |
                   extentOf(Domain, 1) << FieldBits |
                   extentOf(Domain, 2) << 2 * FieldBits;
    S[FormWord] = int64_t(A->SizeInBytes) << NumSteps * FormBits;
    for (unsigned Number = 0; Number != NumSteps; ++Number)
      S[FormWord] |= int64_t(A->Steps[Number]) << Number * FormBits;
    sluice_view Views[1 + NumOperands] = {ViewOf(A->To)};
    for (unsigned Number = 0; Number != NumOperands; ++Number) {
      Views[1 + Number] = ViewOf(A->From[Number]);
      if (A->From[Number].Kind == Operand::Stream)
        S[FormWord] |= int64_t(1) << (LoadedShift + Number);
    }
    memcpy(&S[ViewsWord], Views, sizeof Views);
  }
  return Slots;
}

/// The store's comes first.
static std::vector<Footprint> footprintsOf(const Slot &S) {
  const int64_t Rows = fieldOf(S[ShapeWord], 1, FieldBits),
                Columns = fieldOf(S[ShapeWord], 2, FieldBits),
                Planes = fieldOf(S[ShapeWord], 0, FieldBits) / Rows / Columns;
  std::vector<Footprint> All;
  for (unsigned View = 0; View <= NumOperands; ++View) {
    if (!isInMemory(S, View))
      continue;
    Footprint &F = All.emplace_back();
    memcpy(&F.View, &S[ViewsWord + View * WordsInView], sizeof F.View);
    F.Box = {{}, {Planes, Rows, Columns}};
    F.SizeInBytes = fieldOf(S[FormWord], NumSteps, FormBits);
    F.Flags = View ? 0 : SLUICE_ACCESS_WRITES;
    // The launch's guards have shown that it fits the memory.
    setBounds(F);
  }
  return All;
}

static std::vector<Group> findGroups(const std::vector<Slot> &Slots) {
  std::vector<std::vector<Footprint>> Reached(Slots.size());
  std::transform(Slots.begin(), Slots.end(), Reached.begin(), footprintsOf);
  auto Overwrites = [&](size_t A, size_t B) {
    return std::any_of(
        Reached[B].begin(), Reached[B].end(),
        [&](const Footprint &F) { return meet(Reached[A].front(), F); });
  };
  std::vector<Group> Groups;
  // Of each group, and of each slot so far.
  std::vector<size_t> Room, GroupOf;
  for (size_t First = 0, End = 0; First != Slots.size(); First = End) {
    const int64_t Launch = Slots[First][FirstBlockWord];
    size_t Place = 0;
    bool IsAlone = false;
    for (; End != Slots.size() && Slots[End][FirstBlockWord] == Launch; ++End)
      for (size_t Earlier = End; Earlier--;) {
        if (Earlier >= First)
          IsAlone |= Overwrites(Earlier, End) || Overwrites(End, Earlier);
        else if (GroupOf[Earlier] >= Place &&
                 (Overwrites(Earlier, End) || Overwrites(End, Earlier)))
          Place = GroupOf[Earlier] + 1;
      }
    const size_t Needed = IsAlone ? NumSlots : End - First;
    while (Place != Groups.size() && Room[Place] < Needed)
      ++Place;
    if (Place == Groups.size()) {
      Groups.emplace_back();
      Room.push_back(NumSlots);
    }
    Room[Place] -= Needed;
    GroupOf.resize(End, Place);
    Groups[Place].Launches.push_back(Launch);
    for (size_t Number = First; Number != End; ++Number)
      Groups[Place].Slots.push_back(Number);
  }
  return Groups;
}

const std::vector<Group> &Grouping::groupsOf(const std::vector<Slot> &Slots) {
  Key.clear();
  for (Slot S : Slots) {
    for (unsigned View = 0; View <= NumOperands; ++View)
      if (!isInMemory(S, View))
        S[ViewsWord + View * WordsInView] = 0;
    Key.append(reinterpret_cast<const char *>(S.data()), sizeof S);
  }
  if (auto Found = Known.find(Key); Found != Known.end())
    return Found->second;
  if (Known.size() == MaxKnown)
    Known.clear();
  return Known.emplace(Key, findGroups(Slots)).first->second;
}

uint32_t gpu::pack(const Group &G, const std::vector<Slot> &Slots,
                   uint32_t ThreadsPerBlock, MergerWords &Into) {
  Into = {};
  uint32_t Blocks = 0;
  for (size_t Number = 0; Number != NumSlots; ++Number) {
    int64_t *Words = &Into[Number * NumSlotWords];
    if (Number < G.Slots.size())
      std::copy_n(Slots[G.Slots[Number]].begin(), NumSlotWords, Words);
    Words[FirstBlockWord] = Blocks;
    Blocks += divideUp(fieldOf(Words[ShapeWord], 0, FieldBits),
                       int64_t(ThreadsPerBlock));
  }
  return Blocks;
}
