// A vendor's driver library, opened at run time and never closed.

#ifndef SLUICE_LIB_RUNTIME_BACKENDS_GPU_LIBRARY_H
#define SLUICE_LIB_RUNTIME_BACKENDS_GPU_LIBRARY_H

#include "Device.h"
#include <dlfcn.h>

namespace sluice::gpu {

class Library {
public:
  /// Product is what the user would install.
  Library(const char *File, const char *Product)
      : Handle(dlopen(File, RTLD_NOW | RTLD_LOCAL)), Product(Product) {
    if (!Handle)
      throw Failure(std::string("no driver: ") + dlerror() + "; install " +
                    Product);
  }

  template <typename T> bool tryBind(T *&Pointer, const char *Name) const {
    Pointer = reinterpret_cast<T *>(dlsym(Handle, Name));
    return Pointer;
  }

  template <typename T> void bind(T *&Pointer, const char *Name) const {
    if (!tryBind(Pointer, Name))
      throw Failure(std::string("the driver is too old: it lacks ") + Name +
                    "; update " + Product);
  }

private:
  void *Handle;
  const char *Product;
};

} // namespace sluice::gpu

#endif
