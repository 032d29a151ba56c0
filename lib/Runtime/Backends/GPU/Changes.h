// Exactly which bytes the device may have written. Transfers move whole ranges,
// but the gaps in those may belong to another thread or be read-only, so only
// these bytes reach the program's memory.
//
// Where a write is conditional or a scatter, its footprint says too much. There
// a twin holds what host and device last agreed on, and a byte is copied back
// only if it differs from that.

#ifndef SLUICE_LIB_RUNTIME_BACKENDS_GPU_CHANGES_H
#define SLUICE_LIB_RUNTIME_BACKENDS_GPU_CHANGES_H

#include "Ranges.h"
#include <memory>
#include <unordered_map>

namespace sluice::gpu {

class Changes {
public:
  void addCertain(const ByteRuns &S);
  /// S must have a twin.
  void addPossible(const ByteRuns &S);
  size_t numPatterns() const { return Certain.size() + Possible.size(); }

  /// The parts of R without a twin. They now have room for one, which agree()
  /// must fill before setTwinned.
  std::vector<Range> prepareTwin(Range R);
  void setTwinned(Range R) { Twinned.add(R); }

  std::vector<Range> twinnedWithin(Range R) const { return Twinned.within(R); }

  /// These four may run at once for ranges that do not meet.
  /// Whether the host has what the twin of R does.
  bool isAsAgreed(Range R, void (*Read)(char *, Range));
  /// Takes the page faults that apply would. It spoils bytes that apply writes.
  void prepareHost(Range R) const;
  /// Bytes is what the device now has for R.
  void agree(Range R, const char *Bytes);
  /// Copies the changes among them to the host, and agrees.
  void apply(Range R, const char *Bytes);

  /// The host has R now, and lacks only Stale.
  void forget(Range R, const RangeSet &Stale);

private:
  template <typename Fn> void forEachTwin(Range R, Fn Visit);

  RangeSet Dense, Twinned;
  std::vector<ByteRuns> Certain, Possible;
  std::unordered_map<int64_t, std::unique_ptr<char[]>> TwinPages;
};

} // namespace sluice::gpu

#endif
