// The functions of ABI.h. No exception leaves them, no thread is cancelled in
// them, they raise no floating-point trap, they keep a pending dlerror, and
// they change errno only as the program's own nests would have.

#include "EntryScope.h"
#include "Memory/Neighbours.h"
#include "Memory/Readable.h"
#include "Memory/Rows.h"
#include "sluice/Runtime/Calls.h"
#include "sluice/Runtime/Messages.h"

using namespace sluice::rt;

__thread int32_t sluice_pending;

/// The same for every function here that one function of the program calls.
#define SLUICE_FRAME() reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa())

void sluice_region_begin(sluice_region *Region) {
  EntryScope Scope;
  try {
    Session::get().begin(*Region, SLUICE_FRAME());
  } catch (const std::bad_alloc &) {
    // Its nests then count as lying outside it.
  }
}

void sluice_region_end(sluice_region *Region) {
  EntryScope Scope;
  if (Session *Own = Session::current())
    Own->end(*Region);
}

void sluice_at(const char *Line) { CurrentLine = Line; }

void sluice_step(void) {
  Session::countStep();
  if (!sluice_pending)
    return;
  EntryScope Scope;
  Session::current()->step();
}

int32_t sluice_launch(sluice_kernel *Kernel, int64_t *Args, uint32_t Flags) {
  EntryScope Scope;
  try {
    return Session::get().launch(*Kernel, Args, Flags, SLUICE_FRAME());
  } catch (const std::bad_alloc &) {
    if (Session *Own = Session::current())
      Own->sync();
    if (!isHostStatement(*Kernel))
      sluice_fallback(Kernel->Alone, "out of memory");
    return 0;
  }
}

int32_t sluice_begin_parts(void) {
  EntryScope Scope;
  try {
    Session::get().heldParts().clear();
    Session::current()->scratchBlocks().beginNest();
    return 1;
  } catch (const std::bad_alloc &) {
    return 0;
  }
}

void sluice_next_part(const sluice_part *Part) {
  Session::current()->heldParts().Next = Part;
}

int32_t sluice_end_parts(void) {
  EntryScope Scope;
  Session &Own = *Session::current();
  try {
    return Own.endParts(SLUICE_FRAME());
  } catch (const std::bad_alloc &) {
    Own.sync();
    sluice_fallback(Own.heldParts().Parts.front().Kernel->Alone,
                    "out of memory");
    return 0;
  }
}

void sluice_fallback(sluice_region *Alone, const char *Reason) {
  EntryScope Scope;
  try {
    Session::get().noteFallback(*Alone, Reason, SLUICE_FRAME());
  } catch (const std::bad_alloc &) {
    if (settings().Mode == Offload::Mandatory)
      stop("%s: SLUICE_OFFLOAD=mandatory, but memory has run out",
           Alone->Location);
  }
}

void sluice_touch(const void *Address, uint64_t SizeInBytes, int32_t Writes) {
  if (!sluice_pending || !SizeInBytes)
    return;
  Footprint F =
      footprintOfBytes(reinterpret_cast<intptr_t>(Address), SizeInBytes,
                       Writes ? SLUICE_ACCESS_WRITES : 0);
  if (Session::current()->tryIdleTouch(F))
    return;
  EntryScope Scope;
  Session::current()->touch(F);
}

void sluice_touch_loop(const sluice_loop_access *Accesses,
                       uint32_t NumAccesses) {
  if (!sluice_pending)
    return;
  syncUnless([&] {
    std::vector<Footprint> All;
    for (const auto *A = Accesses; A != Accesses + NumAccesses; ++A) {
      Footprint F = {A->View, {}, A->SizeInBytes};
      std::copy_n(A->Count, NumDims, F.Box.Hi);
      F.Flags = A->Writes ? SLUICE_ACCESS_WRITES : 0;
      if (!F.SizeInBytes || std::count(F.Box.Hi, F.Box.Hi + NumDims, 0))
        continue;
      if (isEmpty(F.Box) || !setBounds(F))
        return false;
      All.push_back(F);
    }
    Session::current()->touchInLoop(All);
    return true;
  });
}

void sluice_sync(void) {
  if (!sluice_pending)
    return;
  EntryScope Scope;
  Session::current()->sync();
}

int32_t sluice_rows_match(const sluice_view *Table, const sluice_box *Box,
                          sluice_view *Rows, int32_t Fit) {
  EntryScope Scope;
  Footprint Pointers = {*Table, *Box, sizeof(void *)};
  if (isEmpty(*Box))
    return 1;
  for (unsigned D = 0; D != NumDims; ++D) {
    if (Table->Stride[D] || extentOf(*Box, D) == 1)
      continue;
    if (!Fit && Rows->Stride[D])
      return 0;
    Pointers.Box.Hi[D] = Box->Lo[D] + 1;
  }
  if (!setBounds(Pointers) || !isReadable(Pointers))
    return 0;
  if (sluice_pending)
    Session::current()->touch(Pointers);
  if (Fit)
    *Rows = fitRows(Pointers);
  return rowsMatch(Pointers, *Rows);
}

int32_t sluice_neighbours_match(int64_t Base, int64_t EntrySizeInBytes,
                                int64_t Lo, int64_t Hi, int64_t Radius,
                                int64_t *Offsets) {
  EntryScope Scope;
  std::optional<Footprint> Entries =
      footprintOf({Base, {0, 0, EntrySizeInBytes}}, {{0, 0, Lo}, {1, 1, Hi}},
                  EntrySizeInBytes);
  if (!Entries || !isReadable(*Entries))
    return 0;
  if (sluice_pending)
    Session::current()->touch(*Entries);
  return fitNeighbours(*Entries, Radius, Offsets);
}

int32_t sluice_readable(int64_t Address, uint64_t SizeInBytes) {
  EntryScope Scope;
  return isReadable(footprintOfBytes(Address, SizeInBytes, 0));
}
