// A grid stays on the device while a step uses strings and statics, and flushes its log.
// RUN: %gpu-build %t --sluice-targets=cuda %s -lstdc++
// RUN: %gpu-run cuda %t %t.log | FileCheck %s
// CHECK: "launches": 8, {{.*}} "bytes_to_device": 8000, "bytes_from_device": 12000,

// It comes back if the process may read the log, or if a string needs more room.
// CHECK: "launches": 8, {{.*}} "bytes_from_device": 32000,
// CHECK: "launches": 8, {{.*}} "bytes_from_device": 8000,

#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

constexpr int Cells = 1000, Steps = 8;

static void halve(float *grid) {
#pragma spd offload
  for (int i = 0; i < Cells; i++)
    grid[i] = 0.5f * grid[i] + 1;
}

void run(float *grid, const char *path) {
  std::ofstream log(path);
  FILE *same = fopen(path, "a");
  std::string state, last;
  log << "steps";
#pragma spd region
  for (int t = 0; t < Steps; t++) {
    halve(grid);
    // The first two steps make sure that it is initialised.
    static const int first = t + puts("first");
    state = t % 2 ? "fifteen letters" : "even";
    last = state;
    last.erase(2, 1).append("!");
    log << last << first << std::endl;
    fprintf(same, "%d\n", t), fflush(same);
  }

  FILE *reader = fopen(path, "r");
#pragma spd region
  for (int t = 0; t < Steps; t++) {
    halve(grid);
    log << last << std::endl;
  }
  fclose(reader), fclose(same);

#pragma spd region
  for (int t = 0; t < Steps; t++) {
    halve(grid);
    last += "x";
  }

  // The characters are a nest's data too.
  std::string text(64, 'a');
  char *letters = text.data();
#pragma spd region
  for (int t = 0; t < Steps; t++) {
#pragma spd offload
    for (int i = 0; i < 64; i++)
      letters[i] = static_cast<char>(letters[i] + i % 2);
    text.replace(t, 3, text, 40, 3);
    last.assign(text, 0, 9);
  }
  printf("%a %s %s\n", grid[7], text.c_str(), last.c_str());
}

int main(int, char **words) { run(std::vector<float>(Cells).data(), words[1]); }
