// Events lie in memory that forked processes share. Each process that exits
// writes the whole file anew, so the last one leaves it complete. But a rank
// adds its events to those of the others.

#include "Trace.h"
#include "Geometry/Arguments.h"
#include "Json.h"
#include "Outputs.h"
#include "Report.h"
#include <algorithm>
#include <cerrno>
#include <cstring>
#include <sys/file.h>
#include <tuple>
#include <unistd.h>

using namespace sluice::rt;

namespace {
struct Event {
  enum Kind { Unfinished, Region, Batch, Fallback };
  std::atomic<Kind> What;
  /// Whether a process of this rank has added it to the file.
  bool IsWritten;
  pid_t Process, Thread;
  uint32_t NumLaunches, NumSteps;
  double StartInSeconds, EndInSeconds, Work;
  /// The detail is a batch's kernels, or a fallback's reason.
  char Name[96], Detail[224];
};

struct Events {
  static constexpr size_t Capacity = 1 << 18;
  std::atomic<size_t> Count;
  Event List[Capacity];
};
} // namespace

static std::atomic<Events *> Shared;

static Events *mapEvents() {
  return Shared = static_cast<Events *>(mapForRelatives(sizeof(Events)));
}

/// Null without a trace, or if it is full. Of a long name it keeps the end.
static Event *addEvent(const char *Name, double StartInSeconds) {
  Events *All = isTraced() ? once<mapEvents>() : nullptr;
  size_t Index = All ? All->Count++ : Events::Capacity;
  if (Index >= Events::Capacity)
    return nullptr;
  Event &E = All->List[Index];
  E.Process = getpid();
  E.Thread = gettid();
  E.StartInSeconds = StartInSeconds;
  E.EndInSeconds = nowInSeconds();
  size_t Length = Name ? std::strlen(Name) : 0;
  size_t Kept = std::min(Length, sizeof E.Name - 1);
  std::copy_n(Name + (Length - Kept), Kept, E.Name);
  return &E;
}

void sluice::rt::traceRegion(const char *Location, double StartInSeconds) {
  if (Event *E = addEvent(Location, StartInSeconds))
    E->What = Event::Region;
}

void sluice::rt::traceBatch(const sluice_batch &Batch, DeviceId Device,
                            double StartInSeconds) {
  Event *E = Batch.NumJobs ? addEvent(nameOf(Device), StartInSeconds) : nullptr;
  if (!E)
    return;
  const sluice_job *Jobs = Batch.Jobs, *End = Jobs + Batch.NumJobs;
  E->NumLaunches = Batch.NumJobs;
  E->NumSteps = End[-1].Step - Jobs->Step + 1;
  size_t Used = 0;
  for (const sluice_job *Job = Jobs; Job != End; ++Job) {
    const sluice_kernel *K = Job->Kernel;
    E->Work += workOf(*K, domainOf(Job->Args));
    if (Used < sizeof E->Detail && K->Name &&
        std::none_of(Jobs, Job, [&](auto &Other) { return Other.Kernel == K; }))
      Used += std::snprintf(E->Detail + Used, sizeof E->Detail - Used, "%s%s",
                            Used ? " " : "", K->Name);
  }
  E->What = Event::Batch;
}

void sluice::rt::traceFallback(const char *Location, const char *Reason) {
  if (Event *E = addEvent(Location, nowInSeconds())) {
    std::snprintf(E->Detail, sizeof E->Detail, "%s", Reason);
    E->What = Event::Fallback;
  }
}

void sluice::rt::prepareTraceForFork() {
  if (secure_getenv("SLUICE_TRACE"))
    once<mapEvents>();
}

static void writeEvent(std::FILE *File, const Event &E) {
  static constexpr const char *Categories[] = {"", "region", "batch",
                                               "fallback"};
  std::fputs("{\"name\": ", File);
  writeString(File, E.Name);
  std::fprintf(File,
               R"(, "cat": "%s", "ph": "%s", "pid": %d, "tid": %d, "ts": )",
               Categories[E.What], E.What == Event::Fallback ? "i" : "X",
               int(E.Process), int(E.Thread));
  writeNumber(File, 1e6 * E.StartInSeconds);
  if (const std::optional<Rank> &Own = settings().Place)
    std::fprintf(File, ", \"rank\": %d", Own->InJob);
  if (E.What == Event::Fallback) {
    std::fputs(R"(, "args": {"reason": )", File);
  } else {
    std::fputs(", \"dur\": ", File);
    writeNumber(File, 1e6 * (E.EndInSeconds - E.StartInSeconds));
  }
  if (E.What == Event::Batch) {
    std::fprintf(File,
                 R"(, "args": {"launches": %u, "steps": %u, "operations": )",
                 E.NumLaunches, E.NumSteps);
    writeNumber(File, E.Work);
    std::fputs(", \"kernels\": ", File);
  }
  if (E.What != Event::Region) {
    writeString(File, E.Detail);
    std::fputc('}', File);
  }
  std::fputc('}', File);
}

static constexpr char Ending[] = "\n], \"droppedEvents\": %zu}\n";

/// Earlier has the dropped events of other ranks, if their events come before.
static void writeEvents(std::FILE *File, Events &All,
                        std::optional<size_t> Earlier = {}) {
  std::fputs(Earlier ? "" : "{\"traceEvents\": [", File);
  size_t Count = All.Count, Kept = std::min(Count, Events::Capacity);
  const char *Separator = Earlier ? ",\n" : "\n";
  for (Event *E = All.List; E != All.List + Kept; ++E)
    if (E->What != Event::Unfinished && !E->IsWritten) {
      std::fputs(Separator, File);
      Separator = ",\n";
      writeEvent(File, *E);
      E->IsWritten = settings().Place.has_value();
    }
  std::fprintf(File, Ending, Earlier.value_or(0) + Count - Kept);
}

/// Where the ending of a file with events starts, and the number in it.
static std::optional<std::pair<long, size_t>> findEnding(std::FILE *File) {
  constexpr long Length = 64;
  char Tail[Length + 1] = "";
  if (std::fseek(File, -Length, SEEK_END) || !std::fread(Tail, Length, 1, File))
    return std::nullopt;
  const char *Start = std::strstr(Tail, "\n]");
  size_t Dropped = 0;
  if (!Start || std::sscanf(Start, Ending, &Dropped) != 1)
    return std::nullopt;
  return std::pair(std::ftell(File) - (Tail + Length - Start), Dropped);
}

static bool rewriteFile(const char *Path, Events &All) {
  std::FILE *File = std::fopen(Path, settings().Place ? "a+e" : "ae");
  if (!File)
    return false;
  // A pipe takes none of these calls, and needs none.
  flock(fileno(File), LOCK_EX);
  auto Old = settings().Place ? findEnding(File) : std::nullopt;
  std::ignore = ftruncate(fileno(File), Old ? Old->first : 0);
  std::ignore = std::fseek(File, 0, SEEK_END);
  writeEvents(File, All, Old ? std::optional(Old->second) : std::nullopt);
  return !std::fclose(File);
}

void sluice::rt::writeTrace() {
  Events *All = Shared;
  if (!All || !All->Count || !isTraced())
    return;
  const char *Path = settings().TracePath;
  if (std::FILE *Stream = standardStreamAt(Path))
    writeEvents(Stream, *All);
  else if (!rewriteFile(Path, *All))
    std::fprintf(stderr, "sluice: warning: cannot write SLUICE_TRACE=%s: %s\n",
                 Path, std::strerror(errno));
}
