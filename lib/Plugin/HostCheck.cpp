// Stops a host that is built on another LLVM, before anything else of the
// plugin runs. Such a host would otherwise crash, without a word about why.

#include "llvm-c/Core.h"
#include "llvm/Config/llvm-config.h"
#include <cstdio>
#include <dlfcn.h>
#include <unistd.h>

static bool hostHasOurLLVM() {
  // A shared libLLVM versions its symbols, so ours and the host's then differ.
  void *Hosts = dlsym(RTLD_DEFAULT, "LLVMContextCreate");
  if (Hosts && Hosts != reinterpret_cast<void *>(&LLVMContextCreate))
    return false;
  unsigned Major = 0;
  LLVMGetVersion(&Major, nullptr, nullptr);
  return Major == LLVM_VERSION_MAJOR;
}

__attribute__((constructor(101))) static void checkHost() {
  if (hostHasOurLLVM())
    return;
  std::fprintf(stderr,
               "sluice: error: this plugin works only in LLVM %d; use clang-%d "
               "or sluice-cc\n",
               LLVM_VERSION_MAJOR, LLVM_VERSION_MAJOR);
  _exit(1);
}
