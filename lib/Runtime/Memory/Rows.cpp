#include "Memory/Rows.h"

using namespace sluice::rt;

static uint64_t pointerAt(const Footprint &Pointers, const int64_t *Iteration) {
  uintptr_t Pointer;
  memcpy(&Pointer,
         reinterpret_cast<const void *>(addressOf(Pointers.View, Iteration)),
         sizeof Pointer);
  return Pointer;
}

sluice_view sluice::rt::fitRows(const Footprint &Pointers) {
  const Box &B = Pointers.Box;
  uint64_t Corner = pointerAt(Pointers, B.Lo);
  sluice_view Rows = {};
  for (unsigned D = 0; D != NumDims; ++D) {
    if (extentOf(B, D) == 1)
      continue;
    Box Next = B;
    ++Next.Lo[D];
    Rows.Stride[D] = int64_t(pointerAt(Pointers, Next.Lo) - Corner);
  }
  Rows.Base = int64_t(Corner - uint64_t(addressOf(Rows, B.Lo)));
  return Rows;
}

bool sluice::rt::rowsMatch(const Footprint &Pointers, const sluice_view &Rows) {
  const Box &B = Pointers.Box;
  int64_t I[NumDims];
  for (I[0] = B.Lo[0]; I[0] != B.Hi[0]; ++I[0])
    for (I[1] = B.Lo[1]; I[1] != B.Hi[1]; ++I[1])
      for (I[2] = B.Lo[2]; I[2] != B.Hi[2]; ++I[2])
        if (pointerAt(Pointers, I) != uint64_t(addressOf(Rows, I)))
          return false;
  return true;
}
