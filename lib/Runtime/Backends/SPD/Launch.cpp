#include "Launch.h"
#include "Arguments.h"

using namespace sluice;
using namespace sluice::spd;

static Box boxOf(const sluice_box &B) {
  return {{B.Lo[0], B.Lo[1], B.Lo[2]}, {B.Hi[0], B.Hi[1], B.Hi[2]}};
}

static Point tapOf(const sluice_access &A) {
  return {A.Tap[0], A.Tap[1], A.Tap[2]};
}

Arguments::Arguments(const sluice_job &Job)
    : K(*Job.Kernel), Domain(boxOf(rt::domainOf(Job.Args))), Words(Job.Args) {
  rt::ArgumentLayout Layout(K);
  Tables = Words + Layout.Tables;
  Cuts = Words + Layout.Cuts;
  Scalars = Words + Layout.Scalars;
  Accumulators = Words + Layout.Accumulators;
}

sluice_view Arguments::viewOf(unsigned Stream) const {
  return rt::viewOf(Words, Stream);
}

Box Arguments::cellsOf(const sluice_access &A) const {
  Box Window = boxOf(rt::windowOf(K, A, Words));
  return Window.empty() ? Box() : Window.shifted(tapOf(A));
}

Box Arguments::bounds() const {
  Box All = Domain;
  for (const sluice_access *A = K.Accesses; A < K.Accesses + K.NumAccesses; ++A)
    All = All.joined(A->Flags & SLUICE_ACCESS_WRITES ? Domain.shifted(tapOf(*A))
                                                     : cellsOf(*A));
  return All;
}

Box Arguments::domainIn(const Box &Frame) const {
  Box Inside = Domain.intersected(Frame);
  for (const sluice_access *A = K.Accesses; A < K.Accesses + K.NumAccesses; ++A)
    if (A->Flags & SLUICE_ACCESS_WRITES)
      Inside = Inside.intersected(
          Frame.shifted({-A->Tap[0], -A->Tap[1], -A->Tap[2]}));
  return Inside;
}

TableRange::TableRange(const sluice_job &Job, const Role &R)
    : Step(R.StepInBytes) {
  int64_t Base = Arguments(Job).Tables[R.Index];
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

Box spd::boundsOf(const Launches &Jobs) {
  Box All;
  for (const sluice_job *Job : Jobs)
    All = All.joined(Arguments(*Job).bounds());
  return All;
}

bool spd::tablesFit(const Hardware &H, unsigned Stage, const sluice_job &Job,
                    std::string &Why) {
  for (size_t I = 0; I < H.Host.Inputs.size(); ++I) {
    const Role &R = H.Host.Inputs[I];
    const Port &To = H.Net.Inputs[I];
    if (R.What != Role::Table || R.Stage != Stage)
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

bool spd::isCompact(const Launches &Jobs) {
  double Apart = 0;
  for (const sluice_job *Job : Jobs)
    Apart += Arguments(*Job).bounds().volume();
  return boundsOf(Jobs).volume() <= 4 * Apart;
}
