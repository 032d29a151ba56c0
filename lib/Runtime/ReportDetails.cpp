#include "ReportDetails.h"
#include "Json.h"
#include <tuple>

using namespace sluice::rt;

static double secondsOf(const Detail &D) {
  return D.Seconds + D.SecondsAsWritten;
}

static double gigabytesPerSecond(const Detail &Nest) {
  return Nest.Seconds > 0 ? Nest.Bytes / Nest.Seconds * 1e-9 : 0;
}

/// Visits those of one kind by falling cost. It needs no memory, as the process
/// may be ending for lack of it.
template <typename Visitor>
static void forEachByCost(const Line &Region, Detail::Kind Kind,
                          Visitor Visit) {
  auto Cost = [](const Detail *D) {
    return std::tuple(D->BytesToDevice + D->BytesFromDevice, secondsOf(*D), D);
  };
  for (const Detail *Last = nullptr;;) {
    const Detail *Next = nullptr;
    for (const Detail *D = Region.FirstDetail; D; D = D->Next)
      if (D->Is == Kind && (!Last || Cost(D) < Cost(Last)) &&
          (!Next || Cost(Next) < Cost(D)))
        Next = D;
    if (!Next)
      return;
    Visit(*Next, /*IsFirst=*/!Last);
    Last = Next;
  }
}

static void writeKey(std::FILE *File, const char *Key, double Value) {
  std::fprintf(File, ", \"%s\": ", Key);
  writeNumber(File, Value);
}

void sluice::rt::writeDetailsAsJson(std::FILE *File, const Line &Region) {
  std::fputs(", \"nests\": [", File);
  forEachByCost(Region, Detail::Nest, [&](const Detail &Nest, bool IsFirst) {
    std::fputs(IsFirst ? "{\"nest\": " : ", {\"nest\": ", File);
    writeString(File, Nest.Location);
    writeKey(File, "fallbacks", Nest.Fallbacks);
    writeKey(File, "seconds", secondsOf(Nest));
    writeKey(File, "launches", sumOf(Nest.Launches));
    writeKey(File, "gb_per_second", gigabytesPerSecond(Nest));
    std::fprintf(File, ", \"device\": \"%s\"}",
                 nameOf(deviceOf(Nest.Launches)));
  });
  std::fputs("], \"cascade_ends\": [", File);
  forEachByCost(Region, Detail::CascadeEnd,
                [&](const Detail &End, bool IsFirst) {
                  std::fputs(IsFirst ? "{\"line\": " : ", {\"line\": ", File);
                  writeString(File, End.Location);
                  writeKey(File, "cascades", End.Batches);
                  writeKey(File, "launches", sumOf(End.Launches));
                  writeKey(File, "seconds", End.Seconds);
                  writeKey(File, "bytes_fetched", End.BytesFromDevice);
                  writeKey(File, "bytes_sent", End.BytesToDevice);
                  std::fputc('}', File);
                });
  std::fputc(']', File);
}

void sluice::rt::writeDetailsAsText(std::FILE *File, const Line &Region) {
  auto Figure = [&](const char *Before, double Value, const char *Unit) {
    std::fputs(Before, File);
    writeNumber(File, Value);
    std::fputs(Unit, File);
  };
  forEachByCost(Region, Detail::Nest, [&](const Detail &Nest, bool) {
    std::fprintf(File, "\n  nest %s", Nest.Location);
    Figure(": ", secondsOf(Nest), " s on ");
    std::fputs(nameOf(deviceOf(Nest.Launches)), File);
    Figure(", ", gigabytesPerSecond(Nest), " GB/s");
    Figure(", ", sumOf(Nest.Launches), " launched");
    Figure(", ", Nest.Fallbacks, " fell back");
  });
  forEachByCost(Region, Detail::CascadeEnd, [&](const Detail &End, bool) {
    std::fprintf(File, "\n  cascades ended at %s", End.Location);
    Figure(": ", End.Batches, "");
    Figure(", with ", sumOf(End.Launches), " launches");
    Figure(" in ", End.Seconds, " s");
    if (End.BytesFromDevice + End.BytesToDevice > 0) {
      Figure(", ", End.BytesFromDevice, " bytes fetched");
      Figure(", ", End.BytesToDevice, " sent");
    }
  });
}
