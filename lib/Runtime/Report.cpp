#include "Report.h"
#include <algorithm>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <mutex>
#include <new>
#include <numeric>
#include <unistd.h>

using namespace sluice::rt;

static std::mutex Lock;
static Record *FirstRecord;
/// A forked child must not overwrite the report of its parent.
static pid_t Owner;

double sluice::rt::nowInSeconds() {
  using namespace std::chrono;
  return duration<double>(steady_clock::now().time_since_epoch()).count();
}

Record &Record::at(const char *Location) {
  std::lock_guard Guard(Lock);
  if (!FirstRecord)
    Owner = getpid();
  Record **Link = &FirstRecord;
  for (; *Link; Link = &(*Link)->Next)
    if (!strcmp((*Link)->Location, Location))
      return **Link;
  // The name is copied, because its library may be unloaded before the end.
  size_t Size = strlen(Location) + 1;
  void *Memory = operator new(sizeof(Record) + Size, std::nothrow);
  if (!Memory) {
    static Record Unlisted;
    return Unlisted;
  }
  *Link = new (Memory) Record;
  (*Link)->Location = static_cast<char *>(
      memcpy(static_cast<char *>(Memory) + sizeof(Record), Location, Size));
  return **Link;
}

void Record::countLaunches(DeviceId Device, uint64_t Count) {
  std::lock_guard Guard(Lock);
  Launches[Device] += Count;
}

void Record::countFallback() {
  std::lock_guard Guard(Lock);
  ++Fallbacks;
}

void Record::explain(const char *Subject, const char *Why, bool Minor) {
  std::lock_guard Guard(Lock);
  if (*Reason && (Minor || !ReasonIsMinor))
    return;
  ReasonIsMinor = Minor;
  std::snprintf(Reason, sizeof Reason, "%s%s%s", Subject ? Subject : "",
                Subject ? ": " : "", Why);
}

void Record::count(const char *Key, double Value, uint32_t How) {
  std::lock_guard Guard(Lock);
  Figure *End = Figures + NumFigures;
  Figure *F = std::find_if(Figures, End, [&](const Figure &Known) {
    return !strncmp(Known.Key, Key, sizeof Known.Key - 1);
  });
  if (F != End) {
    F->Value =
        How == SLUICE_COUNT_MAX ? std::max(F->Value, Value) : F->Value + Value;
  } else if (NumFigures != MaxFigures) {
    std::snprintf(F->Key, sizeof F->Key, "%s", Key);
    F->Value = Value;
    ++NumFigures;
  }
}

/// The length of the UTF-8 character at Text, or 0 if there is none.
static unsigned lengthOfCharacter(const unsigned char *Text) {
  unsigned char Lead = Text[0];
  if (Lead < 0x80)
    return 1;
  if (Lead < 0xc2 || Lead > 0xf4)
    return 0;
  unsigned Length = Lead < 0xe0 ? 2 : Lead < 0xf0 ? 3 : 4;
  unsigned char Least = Lead == 0xe0 ? 0xa0 : Lead == 0xf0 ? 0x90 : 0x80;
  unsigned char Greatest = Lead == 0xed ? 0x9f : Lead == 0xf4 ? 0x8f : 0xbf;
  if (Text[1] < Least || Text[1] > Greatest)
    return 0;
  for (unsigned I = 2; I != Length; ++I)
    if ((Text[I] & 0xc0) != 0x80)
      return 0;
  return Length;
}

namespace sluice::rt {

class ReportWriter {
public:
  explicit ReportWriter(std::FILE *File) : File(File) {}

  void writeJson() {
    for (const Record *R = FirstRecord; R; R = R->Next)
      writeJson(*R);
  }

  void writeTable() {
    int Width = sizeof "region";
    for (const Record *R = FirstRecord; R; R = R->Next)
      Width = std::max(Width, int(strlen(R->Location)));
    constexpr const char *Start = "%-*s %-11s";
    std::fprintf(File, Start, Width, "region", "device");
    std::fputs(" launches fallbacks", File);
    for (unsigned I = 0; I != Record::NumStandardFigures; ++I)
      std::fprintf(File, " %9s", Record().Figures[I].Key);
    std::fputc('\n', File);
    for (const Record *R = FirstRecord; R; R = R->Next) {
      std::fprintf(File, Start, Width, R->Location, nameOf(deviceOf(*R)));
      writeRow(*R);
    }
  }

private:
  /// A device that ran anything stands before the CPU, which ran the rest.
  static DeviceId deviceOf(const Record &R) {
    const uint64_t *Most =
        std::max_element(R.Launches + 1, std::end(R.Launches));
    return *Most ? DeviceId(Most - R.Launches) : Cpu;
  }

  static uint64_t launchesOf(const Record &R) {
    return std::accumulate(R.Launches, std::end(R.Launches), uint64_t(0));
  }

  static uint64_t strayLaunchesOf(const Record &R) {
    return deviceOf(R) == Cpu ? 0 : R.Launches[Cpu];
  }

  /// The program's locale must not put a comma in it.
  void writeNumber(double Value, int Width = 0) {
    char Text[400];
    if (!std::isfinite(Value))
      Value = 0;
    char *End =
        std::to_chars(Text, std::end(Text), Value, std::chars_format::fixed,
                      Value == std::floor(Value) ? 0 : 6)
            .ptr;
    std::fprintf(File, "%*.*s", Width, int(End - Text), Text);
  }

  void writeString(const char *Text) {
    std::fputc('"', File);
    for (auto *At = reinterpret_cast<const unsigned char *>(Text); *At;) {
      unsigned Length = lengthOfCharacter(At);
      if (!Length || *At < ' ' || *At == '"' || *At == '\\') {
        std::fprintf(File, "\\u%04x", *At++);
      } else {
        std::fwrite(At, 1, Length, File);
        At += Length;
      }
    }
    std::fputc('"', File);
  }

  void writeJson(const Record &R) {
    std::fputs("{\"region\": ", File);
    writeString(R.Location);
    std::fprintf(File,
                 ", \"device\": \"%s\", \"launches\": %" PRIu64
                 ", \"fallbacks\": %" PRIu64 ", \"reason\": ",
                 nameOf(deviceOf(R)), launchesOf(R), R.Fallbacks);
    writeString(R.Reason);
    for (unsigned I = 0; I != R.NumFigures; ++I) {
      std::fputs(", ", File);
      writeString(R.Figures[I].Key);
      std::fputs(": ", File);
      writeNumber(R.Figures[I].Value);
    }
    if (strayLaunchesOf(R))
      std::fprintf(File, ", \"cpu_launches\": %" PRIu64, strayLaunchesOf(R));
    std::fputs("}\n", File);
  }

  void writeRow(const Record &R) {
    std::fprintf(File, " %8" PRIu64 " %9" PRIu64, launchesOf(R), R.Fallbacks);
    for (unsigned I = 0; I != R.NumFigures; ++I) {
      const Record::Figure &F = R.Figures[I];
      bool Standard = I < Record::NumStandardFigures;
      std::fprintf(File, Standard ? " " : "\n  %s: ", F.Key);
      writeNumber(F.Value, Standard ? std::max(9, int(strlen(F.Key))) : 0);
    }
    if (strayLaunchesOf(R))
      std::fprintf(File, "\n  cpu_launches: %" PRIu64, strayLaunchesOf(R));
    if (*R.Reason)
      std::fprintf(File, "\n  reason: %s", R.Reason);
    std::fputc('\n', File);
  }

  std::FILE *File;
};

} // namespace sluice::rt

bool sluice::rt::hasReport() { return Owner == getpid(); }

void sluice::rt::writeReport(const char *Path) {
  std::lock_guard Guard(Lock);
  if (!strcmp(Path, "-"))
    return ReportWriter(stderr).writeTable();
  // Opening these anew would empty a log that they are redirected to.
  if (!strcmp(Path, "/dev/stdout"))
    return ReportWriter(stdout).writeJson();
  if (!strcmp(Path, "/dev/stderr"))
    return ReportWriter(stderr).writeJson();
  std::FILE *File = std::fopen(Path, "we");
  if (File)
    ReportWriter(File).writeJson();
  if (!File || std::fclose(File))
    std::fprintf(stderr, "sluice: warning: cannot write SLUICE_REPORT=%s: %s\n",
                 Path, strerror(errno));
}
