#include "CPU/Places.h"
#include "Ranks.h"
#include "SystemFiles.h"
#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <unistd.h>

using namespace sluice::rt;

namespace {

/// Takes words and numbers from the front of a text.
struct Scanner {
  bool take(std::string_view Word) {
    bool Starts = Rest.substr(0, Word.size()) == Word;
    if (Starts)
      Rest.remove_prefix(Word.size());
    return Starts;
  }
  bool takeAny(std::initializer_list<std::string_view> Words) {
    return std::any_of(Words.begin(), Words.end(),
                       [&](std::string_view Word) { return take(Word); });
  }
  bool take(int &Number) {
    auto [End, Error] =
        std::from_chars(Rest.data(), Rest.data() + Rest.size(), Number);
    Rest.remove_prefix(End - Rest.data());
    return Error == std::errc();
  }
  /// An optional ":length" and ":stride".
  bool takeInterval(int &Length, int &Stride) {
    Length = Stride = 1;
    return !take(":") || (take(Length) && Length > 0 && Length <= CPU_SETSIZE &&
                          (!take(":") || take(Stride)));
  }
  /// Whether the first item of a list is over.
  bool endsItem() { return Rest.empty() || take(","); }

  std::string_view Rest;
};

} // namespace

static void set(cpu_set_t &Set, int64_t Cpu, bool Value = true) {
  if (Cpu < 0 || Cpu >= CPU_SETSIZE)
    return;
  Value ? CPU_SET(Cpu, &Set) : CPU_CLR(Cpu, &Set);
}

/// "3", or "{0:4:2,!2}".
static bool takePlace(Scanner &In, cpu_set_t &Place) {
  bool IsBraced = In.take("{");
  do {
    bool Excludes = IsBraced && In.take("!");
    int First, Length = 1, Stride = 1;
    if (!In.take(First) || (IsBraced && !In.takeInterval(Length, Stride)))
      return false;
    for (int64_t I = 0; I != Length; ++I)
      set(Place, First + I * Stride, !Excludes);
  } while (IsBraced && In.take(","));
  return !IsBraced || In.take("}");
}

static Places takeList(Scanner &In) {
  Places List;
  do {
    bool Excludes = In.take("!");
    cpu_set_t Place = {};
    int Length, Stride;
    if (!takePlace(In, Place) || !In.takeInterval(Length, Stride))
      return {};
    auto IsSame = [&](const cpu_set_t &P) { return CPU_EQUAL(&P, &Place); };
    if (Excludes)
      List.erase(std::remove_if(List.begin(), List.end(), IsSame), List.end());
    for (int64_t I = 0; !Excludes && I != Length; ++I) {
      cpu_set_t &Shifted = List.emplace_back();
      for (int Cpu = 0; Cpu != CPU_SETSIZE; ++Cpu)
        if (CPU_ISSET(Cpu, &Place))
          set(Shifted, Cpu + I * Stride);
    }
  } while (In.take(","));
  return List;
}

/// Reads one of the kernel's lists, such as "0-3,8".
static cpu_set_t readList(const char *Format, int Number) {
  char Path[96];
  std::snprintf(Path, sizeof Path, Format, Number);
  cpu_set_t Set = {};
  std::string Text = readSystemFile(Path);
  Scanner In = {Text};
  for (int First, Last; In.take(First); In.take(",")) {
    if (!In.take("-") || !In.take(Last))
      Last = First;
    for (int Cpu = First; Cpu <= Last; ++Cpu)
      set(Set, Cpu);
  }
  return Set;
}

constexpr char Core[] =
    "/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list";

static cpu_set_t coreOf(int Cpu) { return readList(Core, Cpu); }

static cpu_set_t socketOf(int Cpu) {
  return readList("/sys/devices/system/cpu/cpu%d/topology/core_siblings_list",
                  Cpu);
}

static cpu_set_t lastCacheOf(int Cpu) {
  cpu_set_t Set = readList(
      "/sys/devices/system/cpu/cpu%d/cache/index3/shared_cpu_list", Cpu);
  return CPU_COUNT(&Set) ? Set : socketOf(Cpu);
}

static cpu_set_t nodeOf(int Cpu) {
  const cpu_set_t Nodes = readList("/sys/devices/system/node/online", 0);
  for (int Node = 0; Node != CPU_SETSIZE; ++Node) {
    if (!CPU_ISSET(Node, &Nodes))
      continue;
    cpu_set_t Set = readList("/sys/devices/system/node/node%d/cpulist", Node);
    if (CPU_ISSET(Cpu, &Set))
      return Set;
  }
  return socketOf(Cpu);
}

static Places groupBy(cpu_set_t (*GroupOf)(int), cpu_set_t Left) {
  Places Groups;
  for (int Cpu = 0; Cpu != CPU_SETSIZE; ++Cpu) {
    if (!CPU_ISSET(Cpu, &Left))
      continue;
    cpu_set_t &Group = Groups.emplace_back(GroupOf(Cpu));
    set(Group, Cpu);
    CPU_AND(&Group, &Group, &Left);
    CPU_XOR(&Left, &Left, &Group);
  }
  return Groups;
}

/// Each processor by itself, those of one core together.
static Places hardwareThreads(const cpu_set_t &Allowed) {
  Places Singles;
  for (const cpu_set_t &Siblings : groupBy(coreOf, Allowed))
    for (int Cpu = 0; Cpu != CPU_SETSIZE; ++Cpu)
      if (CPU_ISSET(Cpu, &Siblings))
        set(Singles.emplace_back(), Cpu);
  return Singles;
}

static Places usable(const Places &List, const cpu_set_t &Allowed) {
  Places Usable;
  for (cpu_set_t Place : List) {
    CPU_AND(&Place, &Place, &Allowed);
    if (CPU_COUNT(&Place))
      Usable.push_back(Place);
  }
  return Usable;
}

Places sluice::rt::parsePlaces(std::string_view Text,
                               const cpu_set_t &Allowed) {
  Scanner In = {Text};
  Places List = In.take("threads")        ? hardwareThreads(Allowed)
                : In.take("cores")        ? groupBy(coreOf, Allowed)
                : In.take("ll_caches")    ? groupBy(lastCacheOf, Allowed)
                : In.take("numa_domains") ? groupBy(nodeOf, Allowed)
                : In.take("sockets")      ? groupBy(socketOf, Allowed)
                                          : takeList(In);
  if (int Count; In.take("(")) {
    if (!In.take(Count) || Count < 1 || !In.take(")"))
      return {};
    List.resize(std::min<size_t>(List.size(), Count));
  }
  return In.Rest.empty() ? usable(List, Allowed) : Places();
}

/// "0,2-3,8-15:2", with a place for each processor.
static Places takeProcessors(Scanner &In) {
  Places List;
  do {
    int First, Last, Stride = 1;
    if (!In.take(First) || First < 0)
      return {};
    if (!In.take("-"))
      Last = First;
    else if (!In.take(Last) || (In.take(":") && !In.take(Stride)) || Stride < 1)
      return {};
    for (int64_t Cpu = First; Cpu <= Last && Cpu < CPU_SETSIZE; Cpu += Stride)
      set(List.emplace_back(), Cpu);
  } while (In.take(","));
  return List;
}

bool ThreadSettings::parseGompAffinity(std::string_view Text,
                                       const cpu_set_t &Allowed) {
  Scanner In = {Text};
  Places List = usable(takeProcessors(In), Allowed);
  if (List.empty() || !In.Rest.empty())
    return false;
  Where = std::move(List);
  Bind = Close;
  return true;
}

bool ThreadSettings::parseKmpAffinity(std::string_view Text,
                                      const cpu_set_t &Allowed) {
  Scanner In = {Text};
  Places List;
  std::optional<Binding> Kind;
  do {
    if (In.take("proclist=[")) {
      List = usable(takeProcessors(In), Allowed);
      if (List.empty() || !In.take("]"))
        return false;
    } else if (In.take("compact")) {
      // After ",1", each core gets a thread before any gets a second.
      bool ByCores = In.take(",1");
      In.takeAny({",0,0", ",0"});
      List = ByCores ? groupBy(coreOf, Allowed) : hardwareThreads(Allowed);
      Kind = Close;
    } else if (In.take("explicit")) {
      Kind = Close;
    } else if (In.takeAny({"scatter", "balanced"})) {
      Kind = Spread;
    } else if (In.takeAny({"none", "disabled"})) {
      Kind = Unbound;
    } else if (!In.takeAny({"granularity=fine", "granularity=thread",
                            "granularity=core", "verbose", "noverbose",
                            "warnings", "nowarnings", "respect"})) {
      return false;
    }
  } while (In.take(","));
  if (In.Rest.empty() && Kind) {
    Where = std::move(List);
    Bind = *Kind;
  }
  return In.Rest.empty();
}

/// In lower case and without blanks. Those between numbers become a comma.
static std::string normalize(std::string_view Value) {
  auto IsDigit = [](char C) { return C >= '0' && C <= '9'; };
  std::string Text;
  bool AfterBlank = false;
  for (char C : Value) {
    if (AfterBlank && IsDigit(C) && !Text.empty() && IsDigit(Text.back()))
      Text += ',';
    AfterBlank = C == ' ' || C == '\t';
    if (!AfterBlank)
      Text += C >= 'A' && C <= 'Z' ? char(C - 'A' + 'a') : C;
  }
  return Text;
}

/// Passes the variable to Parse, if it is set.
template <typename Function>
static void readVariable(const char *Name, const char *Valid, Function Parse) {
  const char *Value = std::getenv(Name);
  std::string Text = normalize(Value ? Value : "");
  static std::atomic<bool> Warned;
  if (Scanner In = {Text};
      !Text.empty() && !Parse(In) && !Warned.exchange(true))
    std::fprintf(stderr, "sluice: warning: %s=%s is ignored; it must be %s\n",
                 Name, Value, Valid);
}

static void readPinning(ThreadSettings &S, const cpu_set_t &Allowed) {
  readVariable("OMP_PLACES",
               "threads, cores, ll_caches, numa_domains, sockets, or a list "
               "such as {0,1},{2,3} of processors that the program may use",
               [&](Scanner &In) {
                 S.Where = parsePlaces(In.Rest, Allowed);
                 S.Bind = S.Where.empty() ? S.Unbound : S.Spread;
                 return !S.Where.empty();
               });
  readVariable(
      "OMP_PROC_BIND", "true, false, primary, close or spread",
      [&](Scanner &In) {
        constexpr std::pair<const char *, ThreadSettings::Binding> Words[] = {
            {"false", ThreadSettings::Unbound},
            {"true", ThreadSettings::Spread},
            {"master", ThreadSettings::Primary},
            {"primary", ThreadSettings::Primary},
            {"close", ThreadSettings::Close},
            {"spread", ThreadSettings::Spread}};
        for (auto [Word, Bind] : Words)
          if (In.take(Word) && In.endsItem()) {
            S.Bind = Bind;
            return true;
          }
        return false;
      });
  // As in LLVM's OpenMP, each overrides those before it.
  readVariable(
      "GOMP_CPU_AFFINITY",
      "a list such as 0,2,4-7 of processors that the program may use",
      [&](Scanner &In) { return S.parseGompAffinity(In.Rest, Allowed); });
  readVariable(
      "KMP_AFFINITY",
      "compact, scatter, balanced, none, or proclist=[0,2,4-7],explicit",
      [&](Scanner &In) { return S.parseKmpAffinity(In.Rest, Allowed); });
  if (S.Bind == S.Unbound)
    return;
  if (S.Where.empty())
    S.Where = groupBy(coreOf, Allowed);
  cpu_set_t Used = {};
  for (unsigned Member = 0; Member != S.NumThreads; ++Member)
    CPU_OR(&Used, &Used, S.placeOf(Member));
  S.NumProcessors = CPU_COUNT(&Used);
}

/// The ranks of a node share the processors of their launcher. One that has
/// been bound to fewer than its share gets those.
static int shareOfRank(int NumAllowed) {
  std::optional<Rank> Own = findRank();
  if (!Own)
    return NumAllowed;
  cpu_set_t OfLauncher = {};
  sched_getaffinity(getppid(), sizeof OfLauncher, &OfLauncher);
  int NumShared = std::max(NumAllowed, CPU_COUNT(&OfLauncher));
  return std::clamp(NumShared / Own->NumOnNode, 1, NumAllowed);
}

ThreadSettings
sluice::rt::readThreadSettings(const std::optional<cpu_set_t> &Unpinned) {
  ThreadSettings S;
  cpu_set_t Allowed = Unpinned.value_or(cpu_set_t());
  // This fails on a machine with more processors than the set holds.
  bool CanPin = Unpinned || !sched_getaffinity(0, sizeof Allowed, &Allowed);
  S.NumProcessors = CanPin ? CPU_COUNT(&Allowed)
                           : std::max(1L, sysconf(_SC_NPROCESSORS_ONLN));
  constexpr int MostThreads = 4096;
  int Asked = shareOfRank(S.NumProcessors), Limit = MostThreads;
  auto ReadCount = [](const char *Name, int &Count) {
    readVariable(Name, "a positive number", [&](Scanner &In) {
      int Given = 0;
      bool IsValid = In.take(Given) && Given > 0 && In.endsItem();
      Count = IsValid ? Given : Count;
      return IsValid;
    });
  };
  ReadCount("OMP_NUM_THREADS", Asked);
  ReadCount("OMP_THREAD_LIMIT", Limit);
  S.NumThreads = std::min({Asked, Limit, MostThreads});
  readVariable("OMP_WAIT_POLICY", "active or passive", [&](Scanner &In) {
    S.IsPassive = In.Rest == "passive";
    return S.IsPassive || In.Rest == "active";
  });
  if (CanPin)
    readPinning(S, Allowed);
  // Workers must not inherit the caller's single place.
  if (Unpinned && S.Bind == S.Unbound) {
    S.Where = {Allowed};
    S.Bind = S.Primary;
  }
  return S;
}

const cpu_set_t *ThreadSettings::placeOf(unsigned Member) const {
  if (Bind == Unbound)
    return nullptr;
  size_t Index = Bind == Primary ? 0
                 : Bind == Close && NumThreads <= Where.size()
                     ? Member
                     : Member * Where.size() / NumThreads;
  return &Where[(FirstPlace + Index) % Where.size()];
}
