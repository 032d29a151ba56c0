// The variables that the devices rtl and axi read.

#ifndef SLUICE_RUNTIME_BACKENDS_SPD_ENVIRONMENT_H
#define SLUICE_RUNTIME_BACKENDS_SPD_ENVIRONMENT_H

#include <charconv>
#include <cstdlib>
#include <optional>
#include <string>

namespace sluice::spd {

inline std::string_view environment(const char *Name) {
  const char *Value = secure_getenv(Name);
  return Value ? Value : "";
}

inline std::optional<unsigned> numberIn(std::string_view Text, unsigned Max) {
  unsigned Number = 0;
  auto [End, Error] = std::from_chars(Text.begin(), Text.end(), Number);
  if (Error != std::errc() || End != Text.end() || Number > Max)
    return std::nullopt;
  return Number;
}

inline std::optional<unsigned> stallPercent(std::string &Why) {
  std::string_view Given = environment("SLUICE_RTL_STALLS");
  std::optional<unsigned> Percent = numberIn(Given.empty() ? "0" : Given, 99);
  if (!Percent)
    Why = "SLUICE_RTL_STALLS must be a whole number of percent, from 0 to 99";
  return Percent;
}

} // namespace sluice::spd

#endif
