// The environment, the report and the fallback rules. The runtime reads its
// environment once, so each case runs in a process of its own. The mock back
// end lies beside this program as "mock" and as "cuda".

#include "Program.h"
#include "sluice/Runtime/Choice.h"
#include <gtest/gtest.h>

using namespace sluice::rt::test;
using testing::ExitedWithCode;

using Environment = std::vector<std::pair<const char *, const char *>>;

/// Exits with 0 only if Body returns true. The report goes to stderr.
template <typename Function>
[[noreturn]] static void runWith(const Environment &Variables, Function Body) {
  setenv("SLUICE_REPORT", "/dev/stderr", 1);
  for (auto [Name, Value] : Variables)
    setenv(Name, Value, 1);
  std::exit(Body() ? 0 : 3);
}

static Program &timeLoop() {
  static Program P({1, 40, 30});
  P.stencil(1, 0, 1).Kernel.Work = 1000;
  P.stencil(0, 1, 1).Kernel.Work = 1000;
  return P;
}

static bool isRight(Program &P) { return P.runOffloaded() == P.runInOrder(); }

template <typename Function>
static void expectExit(const Environment &Variables, int Status,
                       const char *Output, Function Change) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  auto Body = [&] {
    Program &P = timeLoop();
    Change(P);
    return isRight(P);
  };
  EXPECT_EXIT(runWith(Variables, Body), ExitedWithCode(Status), Output);
}

static void expectExit(const Environment &Variables, int Status,
                       const char *Output) {
  expectExit(Variables, Status, Output, [](Program &) {});
}

TEST(Report, HasEveryKey) {
  expectExit(
      {{"SLUICE_DEVICE", "cpu"}}, 0,
      R"(^\{"region": "program.c:1", "device": "cpu", "launches": 16, )"
      R"("fallbacks": 0, "reason": "", "vector_length": 4, "unroll": 4, )"
      R"("seconds": [0-9.]+, "bytes_to_device": 0, )"
      R"("bytes_from_device": 0, "nests": \[\{"nest": "alone.c:1", )"
      R"("fallbacks": 0, "seconds": [0-9.]+, "launches": 16, )"
      R"("gb_per_second": [0-9.]+, "device": "cpu"\}\], )"
      R"("cascade_ends": \[\]\})",
      [](Program &P) { P.Region.Unroll = 4; });
}

TEST(Report, ShowsACascadeThroughTheHostsOwnSource) {
  expectExit({{"SLUICE_DEVICE", "cpu"}}, 0, R"("launches": 16.*"unroll": 4)",
             [](Program &P) {
               P.Region.Unroll = 4;
               P.hostAccessTo(0, /*Writes=*/true);
             });
}

TEST(Report, ShowsACascadeThroughABoundaryList) {
  expectExit({{"SLUICE_DEVICE", "cpu"}}, 0, R"("launches": 24.*"unroll": 4)",
             [](Program &P) {
               P.Region.Unroll = 4;
               P.list(0);
             });
}

TEST(Report, ListsARegionWithoutLaunchesUnderAnyName) {
  expectExit({}, 0,
             R"("a\\u0022\\u00ff\\u000aé:2", "device": "cpu", "launches": 0)",
             [](Program &P) {
               P.Region.Location = "a\"\xff\né:2";
               P.NumSteps = 0;
             });
}

TEST(Report, IsWrittenOnExitFromInsideARegion) {
  expectExit({{"SLUICE_REPORT", "-"}}, 5,
             "region +device +launches.*\nprogram.c:1 +cpu +0 +1 .*reason: why",
             [](Program &P) {
               sluice_region_begin(&P.Region);
               sluice_fallback(&P.Nests[0].Alone, "why");
               std::exit(5);
             });
}

TEST(Report, WarnsIfItCannotBeWritten) {
  expectExit({{"SLUICE_REPORT", "/dev/null/report"}}, 0,
             "cannot write SLUICE_REPORT=/dev/null/report");
}

TEST(Environment, NamesTheValidValues) {
  expectExit({{"SLUICE_DEVICE", "gpu"}, {"SLUICE_OFFLOAD", "on"}}, 0,
             "SLUICE_OFFLOAD=on .* default, disabled, mandatory.*"
             "SLUICE_DEVICE=gpu .* cpu, cuda, .*interpreter, mock");
  expectExit({{"SLUICE_DEVICE", "gpu"}, {"SLUICE_OFFLOAD", "mandatory"}}, 1,
             "error: SLUICE_DEVICE=gpu .* cpu, cuda");
}

TEST(Environment, DisablesOffloading) {
  expectExit(
      {{"SLUICE_OFFLOAD", "disabled"}}, 0,
      R"("launches": 0, "fallbacks": 16, "reason": "SLUICE_OFFLOAD=dis)");
}

TEST(Environment, MandatoryStopsAtAFailedGuard) {
  auto Overlap = [](Program &P) { P.flatCopy(0, 0); };
  expectExit({{"SLUICE_DEVICE", "cpu"}}, 0,
             R"("fallbacks": 8, "reason": "'a' overlaps 'b'")", Overlap);
  expectExit({{"SLUICE_OFFLOAD", "mandatory"}}, 1,
             "error: program.c:1: .*'a' overlaps 'b'", Overlap);
  expectExit({{"SLUICE_OFFLOAD", "mandatory"}}, 0, R"("fallbacks": 0)",
             [](Program &P) { P.probe(3); });
}

TEST(Device, RunsTheRegionAndAddsToTheReport) {
  expectExit({{"SLUICE_DEVICE", "mock"}}, 0,
             R"("mock", "launches": 16, "fallbacks": 0, .*"cycles": 240,)",
             [](Program &P) { P.source(0); });
}

TEST(Device, FallsBackWithTheDataAndAReason) {
  const std::pair<const char *, const char *> Faults[] = {
      {"Version", R"("cpu", "launches": 16.*needs a newer Sluice)"},
      {"Probe", R"("cpu", "launches": 16.*"mock: mock Probe")"},
      {"Open", R"("cpu", "launches": 16.*"mock: mock Open")"},
      {"Accepts", R"("mock: mock Accepts".*"cpu_launches": 8)"},
      {"Run", R"("mock: mock Run".*"cpu_launches": 10)"}};
  for (auto [Fault, Report] : Faults) {
    Environment Variables = {{"SLUICE_DEVICE", "mock"}, {"MOCK_FAULT", Fault}};
    expectExit(Variables, 0, Report);
    Variables.emplace_back("SLUICE_OFFLOAD", "mandatory");
    expectExit(Variables, 1, "mandatory, but device mock cannot be used: ");
  }
  expectExit({{"SLUICE_DEVICE", "hsa"}}, 0,
             "hsa: its back end is not installed");
}

TEST(Device, StopsIfItsResultsAreLost) {
  expectExit({{"SLUICE_DEVICE", "mock"}, {"MOCK_FAULT", "Sync"}}, 1,
             "error: device mock has failed and its results are lost");
}

TEST(Device, KeepsTheHostsViewOfRandomPrograms) {
  for (const char *Fault : {"", "Accepts", "Run"})
    expectExit({{"SLUICE_DEVICE", "mock"}, {"MOCK_FAULT", Fault}}, 0,
               R"("device": "mock")", [](Program &) {
                 for (unsigned Seed = 0; Seed != 50; ++Seed)
                   if (Program P = Program::random(Seed); !isRight(P))
                     std::exit(3);
               });
}

TEST(Device, IsChosenOnceItWouldHavePaid) {
  static uint64_t StepsLeft;
  auto RunLong = [](Program &P) {
    static const sluice_image Image = {"cuda"};
    for (Nest &N : P.Nests) {
      N.Kernel.Images = &Image;
      N.Kernel.NumImages = 1;
    }
    for (std::clock_t Start = std::clock();
         std::clock() - Start < CLOCKS_PER_SEC / 10;) {
      if (StepsLeft)
        sluice_steps_left(--StepsLeft);
      P.runOffloaded();
    }
  };
  Environment Variables = {{"OMP_NUM_THREADS", "1"}, {"MOCK_FAULT", ""}};
  expectExit(Variables, 0, R"("device": "cuda")", RunLong);
  Variables.back().second = "Estimate";
  expectExit(Variables, 0, R"("device": "cpu".*"reason": "")", RunLong);
  Variables.back().second = "Probe";
  expectExit(Variables, 0, R"("device": "cpu".*"cuda: mock Probe")", RunLong);
  Variables.back().second = "Speed";
  expectExit(Variables, 0, "cuda: it was timed, and is slower", RunLong);

  // Enough steps pay for any start.
  Variables.back().second = "Estimate";
  expectExit(Variables, 0, R"("device": "cuda")", [&](Program &P) {
    StepsLeft = UINT64_MAX / 2;
    RunLong(P);
  });
}
