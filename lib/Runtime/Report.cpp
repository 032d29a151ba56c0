#include "Report.h"
#include "Json.h"
#include "Outputs.h"
#include "Process.h"
#include "ReportDetails.h"
#include "Settings.h"
#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <numeric>
#include <sys/file.h>
#include <tuple>
#include <unistd.h>
#include <utility>

using namespace sluice::rt;

namespace {

/// The memory that a process shares with all that are forked from it.
struct Ledger {
  std::atomic<Line *> Last;
  std::atomic<size_t> UsedInBytes;
  std::atomic<bool> FileIsEmptied;
  alignas(Line) char Bytes[32 << 20];
};

} // namespace

static Record *FirstRecord, Unlisted;
static std::atomic<Ledger *> Shared;
static bool IsChild;

static Ledger *mapLedger() {
  return Shared = static_cast<Ledger *>(mapForRelatives(sizeof(Ledger)));
}

double sluice::rt::nowInSeconds() {
  using namespace std::chrono;
  return duration<double>(steady_clock::now().time_since_epoch()).count();
}

/// A new line or detail with a copy of its location, or null if that would pass
/// so many bytes of the ledger.
template <typename Item>
static Item *addToLedger(const char *Location, size_t LimitInBytes) {
  size_t Length = strlen(Location);
  size_t Size = sizeof(Item) + (Length / alignof(Line) + 1) * alignof(Line);
  Ledger *All = once<mapLedger>();
  if (!All || All->UsedInBytes + Size > LimitInBytes)
    return nullptr;
  size_t Offset = All->UsedInBytes.fetch_add(Size);
  if (Offset + Size > LimitInBytes)
    return nullptr;
  auto *New = new (All->Bytes + Offset) Item;
  New->Location = static_cast<char *>(
      memcpy(All->Bytes + Offset + sizeof(Item), Location, Length));
  return New;
}

Line &Record::line() {
  if (Own)
    return *Own;
  if (this != &Unlisted)
    Own = addToLedger<Line>(Location, sizeof Ledger::Bytes);
  if (!Own) {
    static Line Lost;
    return *(Own = &Lost);
  }
  Own->Process = getpid();
  Own->IsOfChild = IsChild;
  while (!Shared.load()->Last.compare_exchange_weak(Own->Previous, Own))
    continue;
  return *Own;
}

Detail &Record::detail(Detail::Kind Kind, const char *Where) {
  Line &L = line();
  auto Matches = [&](const Detail *D) {
    return D && D->Is == Kind && !strcmp(D->Location, Where);
  };
  // Nests mostly come in the order of their first step.
  if (Matches(L.LastUsed))
    return *L.LastUsed;
  if (L.LastUsed && Matches(L.LastUsed->Next))
    return *(L.LastUsed = L.LastUsed->Next);
  Detail **Link = &L.FirstDetail;
  while (*Link && !Matches(*Link))
    Link = &(*Link)->Next;
  // Details must leave room for the lines of later processes.
  if (!*Link && (*Link = addToLedger<Detail>(Where, sizeof Ledger::Bytes / 2)))
    (*Link)->Is = Kind;
  static Detail Lost;
  return *Link ? *(L.LastUsed = *Link) : Lost;
}

uint64_t sluice::rt::sumOf(const LaunchCounts &Launches) {
  return std::accumulate(Launches, std::end(Launches), uint64_t(0));
}

DeviceId sluice::rt::deviceOf(const LaunchCounts &Launches) {
  const uint64_t *Most = std::max_element(Launches + 1, std::end(Launches));
  return *Most ? DeviceId(Most - Launches) : Cpu;
}

Record &Record::at(const char *Location) {
  std::lock_guard Guard(Lock);
  Record **Link = &FirstRecord;
  for (; *Link; Link = &(*Link)->Next)
    if (!strcmp((*Link)->Location, Location))
      return **Link;
  // The name is copied, because its library may be unloaded before the end.
  size_t Size = strlen(Location) + 1;
  void *Memory = operator new(sizeof(Record) + Size, std::nothrow);
  if (!Memory)
    return Unlisted;
  auto *New = new (Memory) Record;
  New->Location = static_cast<char *>(
      memcpy(static_cast<char *>(Memory) + sizeof(Record), Location, Size));
  New->line();
  // Another thread may fork at any moment.
  __atomic_store_n(Link, New, __ATOMIC_RELEASE);
  return *New;
}

void Record::prepareForFork() {
  if (secure_getenv("SLUICE_REPORT"))
    once<mapLedger>();
}

void Record::resetAfterFork() {
  new (&Lock) std::mutex;
  IsChild = true;
  for (Record *R = FirstRecord; R; R = R->Next)
    R->Own = nullptr;
}

void Record::explain(const char *Subject, const char *Why, bool Minor) {
  std::lock_guard Guard(Lock);
  Line &L = line();
  if (*L.Reason && (Minor || !L.ReasonIsMinor))
    return;
  L.ReasonIsMinor = Minor;
  std::snprintf(L.Reason, sizeof L.Reason, "%s%s%s", Subject ? Subject : "",
                Subject ? ": " : "", Why);
}

void Record::count(const char *Key, double Value, uint32_t How) {
  std::lock_guard Guard(Lock);
  Line &L = line();
  Line::Figure *End = L.Figures + L.NumFigures;
  Line::Figure *F =
      std::find_if(L.Figures, End, [&](const Line::Figure &Known) {
        return !strncmp(Known.Key, Key, sizeof Known.Key - 1);
      });
  if (F != End) {
    F->Value =
        How == SLUICE_COUNT_MAX ? std::max(F->Value, Value) : F->Value + Value;
  } else if (L.NumFigures != Line::MaxFigures) {
    std::snprintf(F->Key, sizeof F->Key, "%s", Key);
    F->Value = Value;
    ++L.NumFigures;
  }
}

namespace {

class ReportWriter {
public:
  ReportWriter(std::FILE *File, const Line *First) : File(File), First(First) {}

  void writeJson() {
    for (const Line *R = First; R; R = R->NextToWrite)
      writeJson(*R);
  }

  void writeTable() {
    int Width = sizeof "region";
    for (const Line *R = First; R; R = R->NextToWrite)
      Width = std::max(Width, int(strlen(R->Location)));
    constexpr const char *Start = "%-*s %-11s";
    std::fprintf(File, Start, Width, "region", "device");
    std::fputs(" launches fallbacks", File);
    for (unsigned I = 0; I != Line::NumStandardFigures; ++I)
      std::fprintf(File, " %9s", Line().Figures[I].Key);
    std::fputc('\n', File);
    for (const Line *R = First; R; R = R->NextToWrite) {
      std::fprintf(File, Start, Width, R->Location,
                   nameOf(deviceOf(R->Launches)));
      writeRow(*R);
    }
  }

private:
  static uint64_t strayLaunchesOf(const Line &R) {
    return deviceOf(R.Launches) == Cpu ? 0 : R.Launches[Cpu];
  }

  void writeJson(const Line &R) {
    std::fputs("{\"region\": ", File);
    writeString(File, R.Location);
    std::fprintf(File,
                 ", \"device\": \"%s\", \"launches\": %" PRIu64
                 ", \"fallbacks\": %" PRIu64 ", \"reason\": ",
                 nameOf(deviceOf(R.Launches)), sumOf(R.Launches), R.Fallbacks);
    writeString(File, R.Reason);
    for (unsigned I = 0; I != R.NumFigures; ++I) {
      std::fputs(", ", File);
      writeString(File, R.Figures[I].Key);
      std::fputs(": ", File);
      writeNumber(File, R.Figures[I].Value);
    }
    if (strayLaunchesOf(R))
      std::fprintf(File, ", \"cpu_launches\": %" PRIu64, strayLaunchesOf(R));
    if (R.IsOfChild)
      std::fprintf(File, ", \"pid\": %d", int(R.Process));
    if (const std::optional<Rank> &Own = settings().Place)
      std::fprintf(File, ", \"rank\": %d", Own->InJob);
    writeDetailsAsJson(File, R);
    std::fputs("}\n", File);
  }

  void writeRow(const Line &R) {
    std::fprintf(File, " %8" PRIu64 " %9" PRIu64, sumOf(R.Launches),
                 R.Fallbacks);
    for (unsigned I = 0; I != R.NumFigures; ++I) {
      const Line::Figure &F = R.Figures[I];
      bool Standard = I < Line::NumStandardFigures;
      std::fprintf(File, Standard ? " " : "\n  %s: ", F.Key);
      writeNumber(File, F.Value,
                  Standard ? std::max(9, int(strlen(F.Key))) : 0);
    }
    if (strayLaunchesOf(R))
      std::fprintf(File, "\n  cpu_launches: %" PRIu64, strayLaunchesOf(R));
    if (R.IsOfChild)
      std::fprintf(File, "\n  pid: %d", int(R.Process));
    if (const std::optional<Rank> &Own = settings().Place)
      std::fprintf(File, "\n  rank: %d", Own->InJob);
    if (*R.Reason)
      std::fprintf(File, "\n  reason: %s", R.Reason);
    writeDetailsAsText(File, R);
    std::fputc('\n', File);
  }

  std::FILE *File;
  const Line *First;
};

} // namespace

bool sluice::rt::hasReport() { return Shared && Shared.load()->Last; }

/// Takes the lines that are ours to write, and links them from first to last.
static const Line *takeLines() {
  Line *First = nullptr;
  for (Line *L = Shared.load()->Last; L; L = L->Previous) {
    bool IsComplete =
        L->Process == getpid() || (kill(L->Process, 0) && errno == ESRCH);
    if (IsComplete && !L->IsTaken.exchange(true))
      L->NextToWrite = std::exchange(First, L);
  }
  return First;
}

/// Holds the lock only while it writes to memory. A stream's own lock may be
/// with a thread that is about to enter a region, and a stream of the program's
/// may itself enter one. One piece also keeps the tables of ranks apart.
static void print(std::FILE *File, const Line *First, bool AsTable) {
  auto WriteTo = [&](std::FILE *Stream) {
    std::lock_guard Guard(Record::Lock);
    ReportWriter Writer(Stream, First);
    AsTable ? Writer.writeTable() : Writer.writeJson();
  };
  char *Text = nullptr;
  size_t Length = 0;
  bool IsWhole = false;
  if (std::FILE *Memory = open_memstream(&Text, &Length)) {
    WriteTo(Memory);
    IsWhole = !std::ferror(Memory);
    IsWhole &= !std::fclose(Memory) && Text;
  }
  flockfile(File);
  if (IsWhole)
    std::fwrite(Text, 1, Length, File);
  else
    WriteTo(File);
  funlockfile(File);
  std::free(Text);
}

static bool appendToFile(const char *Path, const Line *First) {
  std::FILE *File = std::fopen(Path, "ae");
  if (!File)
    return false;
  // A pipe or a terminal takes neither call, and needs neither.
  flock(fileno(File), LOCK_EX);
  if (!settings().Place && !Shared.load()->FileIsEmptied.exchange(true))
    std::ignore = ftruncate(fileno(File), 0);
  print(File, First, /*AsTable=*/false);
  bool HasFailed = std::ferror(File);
  return !std::fclose(File) && !HasFailed;
}

void sluice::rt::writeReport(const char *Path) {
  const Line *First = takeLines();
  if (!First)
    return;
  if (!strcmp(Path, "-"))
    return print(stderr, First, /*AsTable=*/true);
  if (std::FILE *Stream = standardStreamAt(Path))
    return print(Stream, First, /*AsTable=*/false);
  if (!appendToFile(Path, First))
    std::fprintf(stderr, "sluice: warning: cannot write SLUICE_REPORT=%s: %s\n",
                 Path, strerror(errno));
}
