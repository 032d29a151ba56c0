// sluice-info: lists each device, and why it is or is not usable.

#include "sluice/Runtime/Backend.h"
#include <algorithm>
#include <cstdio>
#include <string_view>
#include <vector>

constexpr const char *Usage =
    "usage: sluice-info [DEVICE...]\n"
    "\n"
    "Says for each value of SLUICE_DEVICE whether it can be used here, and if\n"
    "not, why. Given devices, it exits with 1 unless all are usable.\n"
    "\n"
    "  --help     print this text\n"
    "  --version  print the version\n";

static bool describe(const char *Device) {
  sluice_message Message;
  bool Usable = sluice_probe(Device, &Message);
  std::printf("%-12s %-9s %s\n", Device, Usable ? "usable" : "unusable",
              Message.Text);
  return Usable;
}

int main(int Argc, char **Argv) {
  std::vector<const char *> Known, Asked;
  while (const char *Name = sluice_device_name(Known.size()))
    Known.push_back(Name);

  for (int I = 1; I != Argc; ++I) {
    std::string_view Argument = Argv[I];
    if (Argument == "--help" || Argument == "-h") {
      std::fputs(Usage, stdout);
      return 0;
    }
    if (Argument == "--version") {
      std::puts("sluice-info " SLUICE_VERSION);
      return 0;
    }
    if (std::find(Known.begin(), Known.end(), Argument) == Known.end()) {
      std::fprintf(stderr, "sluice-info: error: '%s' is not one of", Argv[I]);
      for (const char *Name : Known)
        std::fprintf(stderr, " %s,", Name);
      std::fputs(" --help, --version\n", stderr);
      return 2;
    }
    Asked.push_back(Argv[I]);
  }

  bool AllUsable = true;
  for (const char *Device : Asked.empty() ? Known : Asked)
    AllUsable &= describe(Device);
  return AllUsable || Asked.empty() ? 0 : 1;
}
