// The -sluice-* options as a plain value. They are given as text, by name, so
// that the command line and a module's metadata share one parser: the linker
// sees only the metadata.

#ifndef SLUICE_SUPPORT_OPTIONS_H
#define SLUICE_SUPPORT_OPTIONS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Error.h"
#include <map>
#include <string>

namespace llvm {
class Module;
} // namespace llvm

namespace sluice {

enum class SplitMode { On, Off, ByType };

/// Zero, or an empty list, means "automatic".
struct Options {
  SplitMode Split = SplitMode::On;
  bool ForceSplit = false;
  llvm::SmallVector<std::string, 2> Targets = {"cpu"};
  std::string EmitDir;
  unsigned VectorLength = 0;
  unsigned Unroll = 0;
  llvm::SmallVector<unsigned, 2> Tile;
  llvm::SmallVector<unsigned, 2> Pitch;
  std::string FPGA;
  bool DeviceMath = false;
  bool Directives = false;
  llvm::SmallVector<std::string, 0> Harmless;
  llvm::SmallVector<std::string, 3> CUDAArchitectures = {"sm_70"};
  llvm::SmallVector<std::string, 3> HSAArchitectures = {"gfx90a", "gfx942",
                                                        "gfx1100"};

  bool hasTarget(llvm::StringRef Name) const {
    return llvm::is_contained(Targets, Name);
  }
};

struct OptionInfo {
  /// The name after "-sluice-".
  llvm::StringRef Name;
  llvm::StringRef Help;
  /// The valid values, in words.
  llvm::StringRef Valid;
  /// Returns false for a value that is not valid.
  bool (*Parse)(llvm::StringRef Value, Options &Into);
};

llvm::ArrayRef<OptionInfo> allOptions();

/// The options that were given: from name to value.
using OptionText = std::map<std::string, std::string>;

/// Refuses with BadOption.
llvm::Expected<Options> parseOptions(const OptionText &Text);

/// Keeps Text in the module's metadata, for the link.
void storeOptions(llvm::Module &M, const OptionText &Text);

/// What storeOptions kept. After a link, the first module to give an option
/// decides it.
OptionText loadOptions(const llvm::Module &M);

} // namespace sluice

#endif
