// What SLUICE_REPORT tells about each region when the program ends.

#ifndef SLUICE_LIB_RUNTIME_REPORT_H
#define SLUICE_LIB_RUNTIME_REPORT_H

#include "Devices/Devices.h"

namespace sluice::rt {

/// One line of the report. Any thread may add to it, and nothing here throws.
class Record {
public:
  /// The one record for this file:line, which lasts for ever.
  static Record &at(const char *Location);

  void countLaunches(DeviceId Device, uint64_t Count);
  void countFallback();
  /// The first reason is kept, unless it was minor.
  void explain(const char *Subject, const char *Reason, bool Minor = false);
  /// See sluice_services::Count.
  void count(const char *Key, double Value, uint32_t How);

private:
  friend class ReportWriter;

  struct Figure {
    char Key[32];
    double Value;
  };
  static constexpr unsigned NumStandardFigures = 5, MaxFigures = 24;

  Record *Next = nullptr;
  const char *Location = "";
  uint64_t Launches[MaxDevices] = {}, Fallbacks = 0;
  char Reason[384] = "";
  bool ReasonIsMinor = true;
  Figure Figures[MaxFigures] = {{"vector_length", 1},
                                {"unroll", 1},
                                {"seconds", 0},
                                {"bytes_to_device", 0},
                                {"bytes_from_device", 0}};
  unsigned NumFigures = NumStandardFigures;
};

/// Path "-" is a table on stderr.
void writeReport(const char *Path);

/// Whether this process has made a record.
bool hasReport();

double nowInSeconds();

} // namespace sluice::rt

#endif
