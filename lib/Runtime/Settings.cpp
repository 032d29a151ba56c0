#include "Settings.h"
#include "Lifetime.h"
#include "MPI/Library.h"
#include "Outputs.h"
#include <climits>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <strings.h>
#include <tuple>
#include <unistd.h>

using namespace sluice::rt;

/// Null if it is unset or empty. A set-user-ID program ignores them all, or its
/// caller could have the report overwrite any file.
static const char *variable(const char *Name) {
  const char *Value = secure_getenv(Name);
  return Value && *Value ? Value : nullptr;
}

/// Choice has the default, and then these two.
template <typename Choice>
static Choice readChoice(const char *Name, const char *First,
                         const char *Second) {
  const char *Value = variable(Name);
  if (!Value || !strcasecmp(Value, "default"))
    return Choice::Default;
  if (!strcasecmp(Value, First))
    return Choice(1);
  if (!strcasecmp(Value, Second))
    return Choice(2);
  std::fprintf(stderr,
               "sluice: warning: %s=%s is ignored; the valid values are "
               "default, %s, %s\n",
               Name, Value, First, Second);
  return Choice::Default;
}

static std::optional<DeviceId> readDevice(Offload Mode) {
  const char *Value = variable("SLUICE_DEVICE");
  if (!Value)
    return std::nullopt;
  if (std::optional<DeviceId> Id = findDevice(Value))
    return Id;
  bool Stops = Mode == Offload::Mandatory;
  std::fprintf(stderr, "sluice: %s: SLUICE_DEVICE=%s %s; the valid values are",
               Stops ? "error" : "warning", Value,
               Stops ? "names no device" : "is ignored");
  for (DeviceId Id = 0; Id != numDevices(); ++Id)
    std::fprintf(stderr, "%s %s", Id ? "," : "", nameOf(Id));
  std::fputc('\n', stderr);
  if (Stops) {
    // Exit handlers could enter a region, and wait for these settings for ever.
    std::fflush(nullptr);
    _exit(EXIT_FAILURE);
  }
  return std::nullopt;
}

using PathBuffer = char[2 * 4096];

/// The program may change its environment and its folder before it ends.
static const char *keepPath(const char *Path, PathBuffer &Absolute) {
  bool Relative = *Path != '/' && getcwd(Absolute, sizeof Absolute / 2);
  size_t Used = Relative ? strlen(Absolute) : 0;
  std::snprintf(Absolute + Used, sizeof Absolute - Used, "%s%s",
                Relative ? "/" : "", Path);
  return Absolute;
}

Settings sluice::rt::readSettings() {
  static PathBuffer OfReport, OfTrace;
  Settings S;
  S.Mode = readChoice<Offload>("SLUICE_OFFLOAD", "disabled", "mandatory");
  S.Folds = readChoice<Folding>("SLUICE_FOLDING", "never", "always");
  S.Device = readDevice(S.Mode);
  if (const char *Path = variable("SLUICE_REPORT"))
    S.ReportPath = strcmp(Path, "-") ? keepPath(Path, OfReport) : "-";
  if (const char *Path = variable("SLUICE_TRACE"))
    S.TracePath = keepPath(Path, OfTrace);
  S.Place = findRank();
  return S;
}

void sluice::rt::emptyFilesOfJob() {
  for (const char *Path : {variable("SLUICE_REPORT"), variable("SLUICE_TRACE")})
    if (std::optional<Rank> Own = Path ? findRank() : std::nullopt;
        Own && !Own->InJob && strcmp(Path, "-") != 0 && !standardStreamAt(Path))
      std::ignore = truncate(Path, 0);
}

void sluice::rt::stop(const char *Format, ...) {
  // One write keeps the lines of several ranks apart.
  char Message[PIPE_BUF];
  std::va_list Arguments;
  va_start(Arguments, Format);
  std::vsnprintf(Message, sizeof Message, Format, Arguments);
  va_end(Arguments);
  std::fprintf(stderr, "sluice: error: %s\n", Message);
  // An exit handler could wait in MPI_Finalize for ranks that wait for this
  // one.
  mpi::abortJob([] {
    reportAtExit();
    std::fflush(nullptr);
  });
  std::exit(EXIT_FAILURE);
}
