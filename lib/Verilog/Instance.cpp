#include "Instance.h"
#include "Cache.h"
#include "sluice/Support/LibraryFile.h"
#include <dlfcn.h>
#include <map>
#include <mutex>

using namespace sluice::verilog;

std::optional<std::string> sluice::verilog::libraryOf(const Circuit &Design,
                                                      std::string &Why) {
  std::optional<std::string> Path = verilate(Design, Why);
  std::optional<std::string> Bytes = Path ? readFile(*Path) : std::nullopt;
  if (Path && !Bytes)
    Why = "cannot read " + *Path + "; delete its folder";
  return Bytes;
}

/// It is never closed: Verilator's runtime has thread-local destructors.
static void *openPath(const std::string &Path) {
  return dlopen(Path.c_str(), RTLD_NOW | RTLD_LOCAL);
}

static void *openBytes(std::string_view Bytes) {
  static std::mutex Lock;
  static auto &Opened = *new std::map<std::string, void *, std::less<>>;
  std::lock_guard Guard(Lock);
  if (auto Known = Opened.find(Bytes); Known != Opened.end())
    return Known->second;
  sluice::LibraryFile File(Bytes);
  return Opened[std::string(Bytes)] =
             File.path() ? openPath(File.path()) : nullptr;
}

std::unique_ptr<Instance> Instance::open(std::string_view Library,
                                         const std::function<Circuit()> &Design,
                                         std::string &Why) {
  void *Loaded = Library.empty() ? nullptr : openBytes(Library);
  if (!Loaded) {
    std::optional<std::string> Path = verilate(Design(), Why);
    if (!Path)
      return nullptr;
    if (!(Loaded = openPath(*Path))) {
      Why = dlerror();
      return nullptr;
    }
  }
  auto Top = std::make_unique<Instance>();
  auto Open =
      reinterpret_cast<void *(*)(void **)>(dlsym(Loaded, "sluice_model_open"));
  Top->Eval =
      reinterpret_cast<void (*)(void *)>(dlsym(Loaded, "sluice_model_eval"));
  Top->Close =
      reinterpret_cast<void (*)(void *)>(dlsym(Loaded, "sluice_model_close"));
  Top->Model = Open(Top->Addresses);
  (*Top)[NotReset] = 0;
  Top->cycle();
  (*Top)[NotReset] = 1;
  return Top;
}
