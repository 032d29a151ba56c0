// opt and lld have none of clang's symbols, and crash if libclang-cpp joins
// them. So the front end is a module beside the plugin, opened only in clang.

#include "LoadFrontend.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/WithColor.h"
#include <dlfcn.h>

using namespace llvm;

static void *openFrontend() {
  Dl_info Self;
  SmallString<256> Path;
  if (dladdr(reinterpret_cast<void *>(&openFrontend), &Self))
    sys::fs::real_path(Self.dli_fname, Path);
  sys::path::remove_filename(Path);
  sys::path::append(Path, "SluiceFrontend.so");
  // Global, so that a second copy of the plugin finds this one.
  void *Module = dlopen(Path.c_str(), RTLD_LAZY | RTLD_GLOBAL);
  if (!Module)
    WithColor::warning(errs(), "sluice")
        << "pragmas are ignored: " << dlerror()
        << "; keep SluiceFrontend.so beside Sluice.so\n";
  return Module;
}

bool sluice::loadFrontend(RegisterPasses Register) {
  constexpr const char *EntryName = "sluice_register_frontend";
  if (!dlsym(RTLD_DEFAULT, "_ZN5clang12Preprocessor3LexERNS_5TokenE"))
    return false;
  void *Entry = dlsym(RTLD_DEFAULT, EntryName);
  if (void *Module = Entry ? nullptr : openFrontend())
    Entry = dlsym(Module, EntryName);
  if (Entry)
    reinterpret_cast<decltype(&sluice_register_frontend)>(Entry)(Register);
  return Entry;
}
