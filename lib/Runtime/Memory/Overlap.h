// Which iterations of two affine accesses reach the same byte.
//
// The guards of a launch, the dependences between launches and the host's
// touches all come down to this question. Accesses to one array shape get an
// exact answer: a[i * m + j + 1] meets a[i * m + j] at distance (0, 1), and
// also at (1, 1 - m) if j spills into the next row. Others get a superset.

#ifndef SLUICE_LIB_RUNTIME_MEMORY_OVERLAP_H
#define SLUICE_LIB_RUNTIME_MEMORY_OVERLAP_H

#include "Box.h"
#include "sluice/Runtime/Backend.h"

namespace sluice::rt {

using Footprint = sluice_footprint;

inline bool writes(const Footprint &F) {
  return F.Flags & SLUICE_ACCESS_WRITES;
}

inline bool isTable(const Footprint &F) {
  return F.Flags & SLUICE_FOOTPRINT_TABLE;
}

/// The address that a view gives an iteration, modulo 2^64.
template <typename Integer>
int64_t addressOf(const sluice_view &View, const Integer *Iteration) {
  uint64_t Address = View.Base;
  for (unsigned D = 0; D != NumDims; ++D)
    Address += uint64_t(View.Stride[D]) * uint64_t(int64_t(Iteration[D]));
  return int64_t(Address);
}

/// Sets First and End from the other fields. Fails if the footprint is larger
/// than any memory; the functions below then must not see it.
bool setBounds(Footprint &F);

/// A stretch of bytes, shortened if it is larger than any memory.
Footprint footprintOfBytes(int64_t Address, uint64_t SizeInBytes,
                           uint32_t Flags);

inline bool boundsMeet(const Footprint &A, const Footprint &B) {
  return A.First < B.End && B.First < A.End;
}

/// The pairs of iterations (i, j) with i in From, j in To, j - i in Distance.
struct Meeting {
  Box From, To, Distance;
};

/// Covers every pair of an iteration of A and one of B that share a byte with a
/// few meetings. Visit returns true to stop, and that is then the result.
bool anyMeeting(const Footprint &A, const Footprint &B,
                bool (*Visit)(void *, const Meeting &), void *Closure);

template <typename Function>
bool anyMeeting(const Footprint &A, const Footprint &B, Function Visit) {
  return boundsMeet(A, B) && anyMeeting(
                                 A, B,
                                 [](void *F, const Meeting &M) -> bool {
                                   return (*static_cast<Function *>(F))(M);
                                 },
                                 &Visit);
}

inline bool meet(const Footprint &A, const Footprint &B) {
  return anyMeeting(A, B, [](const Meeting &) { return true; });
}

/// Whether their order matters.
inline bool conflict(const Footprint &A, const Footprint &B) {
  return (writes(A) || writes(B)) && meet(A, B);
}

} // namespace sluice::rt

#endif
