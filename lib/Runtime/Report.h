// What SLUICE_REPORT tells about each region when the program ends.

#ifndef SLUICE_LIB_RUNTIME_REPORT_H
#define SLUICE_LIB_RUNTIME_REPORT_H

#include "Devices/Devices.h"
#include <atomic>
#include <mutex>
#include <sys/types.h>

namespace sluice::rt {

using LaunchCounts = uint64_t[MaxDevices];

uint64_t sumOf(const LaunchCounts &Launches);
/// A device that ran anything stands before the CPU, which ran the rest.
DeviceId deviceOf(const LaunchCounts &Launches);

/// One nest of a region, or one source line that ended its cascades.
struct Detail {
  enum Kind { Nest, CascadeEnd } Is = Nest;
  Detail *Next = nullptr;
  const char *Location = "";
  /// Of the nest's kernels, or of the batches that the line ended.
  double Seconds = 0;
  LaunchCounts Launches = {};
  // Of a nest.
  uint64_t Fallbacks = 0;
  double Bytes = 0, SecondsAsWritten = 0;
  // Of an end.
  uint64_t Batches = 0;
  double BytesFromDevice = 0, BytesToDevice = 0;
};

/// What one process has counted for one place. Lines lie in memory that forked
/// processes share, so that one which ends without its exit handlers, as most
/// children do, is reported by another.
struct Line {
  struct Figure {
    char Key[32];
    double Value;
  };
  static constexpr unsigned NumStandardFigures = 5, MaxFigures = 24;

  /// The line that was made before it.
  Line *Previous = nullptr;
  const char *Location = "";
  pid_t Process = 0;
  bool IsOfChild = false;
  /// Whether a process has undertaken to write it.
  std::atomic<bool> IsTaken{false};
  const Line *NextToWrite = nullptr;
  LaunchCounts Launches = {};
  uint64_t Fallbacks = 0;
  /// The details in order of appearance, the one last asked for, and the end
  /// that the next uploads are charged to.
  Detail *FirstDetail = nullptr, *LastUsed = nullptr, *LastEnd = nullptr;
  char Reason[384] = "";
  bool ReasonIsMinor = true;
  Figure Figures[MaxFigures] = {{"vector_length", 1},
                                {"unroll", 1},
                                {"seconds", 0},
                                {"bytes_to_device", 0},
                                {"bytes_from_device", 0}};
  unsigned NumFigures = NumStandardFigures;
};

/// One place in the report. Any thread may add to it, and nothing here throws.
class Record {
public:
  /// The one record for this file:line, which lasts for ever.
  static Record &at(const char *Location);

  const char *location() const { return Location; }
  /// Calls Change under the lock: with the line, and perhaps one of its
  /// details.
  template <typename Function> void update(Function Change) {
    std::lock_guard Guard(Lock);
    Change(line());
  }
  template <typename Function>
  void update(Detail::Kind Kind, const char *Where, Function Change) {
    std::lock_guard Guard(Lock);
    Change(line(), detail(Kind, Where ? Where : Location));
  }
  /// The first reason is kept, unless it was minor.
  void explain(const char *Subject, const char *Reason, bool Minor = false);
  /// See sluice_services::Count.
  void count(const char *Key, double Value, uint32_t How);

  /// In the parent before a fork, and in the child after it.
  static void prepareForFork();
  static void resetAfterFork();

  /// Guards every record, line and detail of this process.
  static inline std::mutex Lock;

private:
  /// This process's own. The caller holds the lock.
  Line &line();
  Detail &detail(Detail::Kind Kind, const char *Where);

  Record *Next = nullptr;
  const char *Location = "";
  Line *Own = nullptr;
};

/// Writes the lines of this process and of those that have ended. The first of
/// the processes to do so empties the file. Path "-" is a table on stderr.
void writeReport(const char *Path);

/// Whether there may be any.
bool hasReport();

double nowInSeconds();

} // namespace sluice::rt

#endif
