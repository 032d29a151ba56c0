// The SLUICE_* environment variables, read once.

#ifndef SLUICE_LIB_RUNTIME_SETTINGS_H
#define SLUICE_LIB_RUNTIME_SETTINGS_H

#include "Devices/Devices.h"
#include "Process.h"
#include "Ranks.h"
#include <optional>

namespace sluice::rt {

enum class Offload { Default, Disabled, Mandatory };
enum class Folding { Default, Never, Always };

struct Settings {
  /// Empty for the automatic choice.
  std::optional<DeviceId> Device;
  Offload Mode = Offload::Default;
  Folding Folds = Folding::Default;
  /// Null for none.
  const char *ReportPath = nullptr, *TracePath = nullptr;
  std::optional<Rank> Place;
};

/// A bad value gets a warning that names the valid ones, and is ignored.
Settings readSettings();

inline const Settings &settings() { return once<readSettings>(); }

/// Ranks add to one report and one trace, which the first of them empties when
/// it is loaded. MPI lets no rank end before that.
void emptyFilesOfJob();

/// Prints an error and ends the program, or all ranks of its job: for
/// SLUICE_OFFLOAD=mandatory, and for results that a device has lost.
[[noreturn, gnu::format(printf, 1, 2)]] void stop(const char *Format, ...);

} // namespace sluice::rt

#endif
