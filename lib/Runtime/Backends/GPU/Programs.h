// Reads images, and loads their code once for all threads.

#ifndef SLUICE_LIB_RUNTIME_BACKENDS_GPU_PROGRAMS_H
#define SLUICE_LIB_RUNTIME_BACKENDS_GPU_PROGRAMS_H

#include "Device.h"
#include <map>
#include <mutex>
#include <vector>

namespace sluice::gpu {

/// An entry for this device. Its code is loaded when it is first needed.
class Routine {
public:
  Routine(const char *Image, const Entry &E) : Info(E), Image(Image) {}

  /// Reads the T at this offset in the plan.
  template <typename T> const T *plan(size_t OffsetInBytes = 0) const {
    return reinterpret_cast<const T *>(Image + Info.PlanOffset + OffsetInBytes);
  }

  const Entry Info;

private:
  friend class Programs;
  const char *Image;
  const Function *Loaded = nullptr;
};

/// This platform's image among these, or null.
const sluice_image *findImage(const sluice_image *Images, uint32_t NumImages);
/// Throws for an image of a later version.
std::vector<Entry> entriesOf(const sluice_image &Image);

class Programs {
public:
  explicit Programs(Driver &D) : D(D) {}

  /// The entries of the architecture that suits the device best. Throws if none
  /// does.
  std::vector<Routine> choose(const sluice_image &Image) const;
  /// Owner is the id of the image's kernel or region.
  const Function &load(uint64_t Owner, Routine &R);
  const Driver &driver() const { return D; }

private:
  struct Unit {
    std::unique_ptr<Code> Loaded;
    /// Loading is slow, so it fails only once.
    std::string Error;
    std::map<std::string, std::unique_ptr<Function>> Functions;
  };

  Driver &D;
  std::mutex Lock;
  /// By owner and the address of the code.
  std::map<std::pair<uint64_t, const char *>, Unit> Units;
};

} // namespace sluice::gpu

#endif
