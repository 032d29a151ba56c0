// What the driver needs to know about a command line of clang or flang.

#ifndef SLUICE_TOOLS_INVOCATION_H
#define SLUICE_TOOLS_INVOCATION_H

#include <string>
#include <string_view>
#include <vector>

namespace sluice {

using Words = std::vector<std::string>;

/// Whether Word is in List, whose words each have a space on both sides.
bool isAmong(const std::string &Word, std::string_view List);

enum class LTOMode { None, Thin, Full };

struct Invocation {
  /// The user's arguments, less Sluice's options.
  std::vector<std::string> Arguments;
  /// The same, with the words of response files in their places.
  std::vector<std::string> Expanded;
  struct Input {
    /// In Expanded.
    size_t Index;
    /// As -x has it.
    std::string Language;
  };
  std::vector<Input> Inputs;
  /// Sluice's options, as "-sluice-X=Y".
  std::vector<std::string> Options;
  /// The value of -fuse-ld= or --ld-path=, if any.
  std::string Linker;
  /// The architecture that the code is for.
  std::string Arch = SLUICE_HOST_ARCH;
  LTOMode LTO = LTOMode::None;

  /// -m32 or its kin, with no -m64 after it.
  bool IsNarrow = false;
  bool StopsBeforeLink = false;
  bool HasLinkerInput = false;
  bool IsStatic = false;
  /// The link takes no library that the user has not named: -r or -nostdlib.
  bool IsBare = false;
  bool WantsHelp = false;
  bool WantsVersion = false;
  bool WantsRemarks = false;

  bool links() const { return HasLinkerInput && !StopsBeforeLink; }
};

Invocation parseInvocation(const std::vector<std::string> &Arguments);

} // namespace sluice

#endif
