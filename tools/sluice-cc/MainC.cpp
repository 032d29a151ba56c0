// sluice-cc: clang with Sluice.

#include "Driver.h"

int main(int Argc, char **Argv) {
  return sluice::runDriver("sluice-cc", "clang", {Argv + 1, Argv + Argc});
}
