// The HSA runtime, with its first GPU agent.

#ifndef SLUICE_LIB_RUNTIME_BACKENDS_HSA_DRIVER_H
#define SLUICE_LIB_RUNTIME_BACKENDS_HSA_DRIVER_H

#include "API.h"
#include "GPU/Device.h"

namespace sluice::hsa {

struct Function : gpu::Function {
  uint64_t KernelObject = 0;
  uint32_t KernargInBytes = 0, GroupInBytes = 0, PrivateInBytes = 0;
};

/// The most that a kernel's arguments may take, the hidden ones included.
constexpr size_t KernargSlotInBytes = 4608;

class Driver final : public gpu::Driver, public API {
public:
  Driver();

  unsigned suitability(const char *Name) const override {
    return Architecture == Name;
  }
  std::unique_ptr<gpu::Code> load(const char *Bytes, size_t Size) override;
  std::unique_ptr<gpu::Device> open() override;

  /// What says what we were doing.
  void check(Status Result, const char *What) const;

  /// Asks one of the API's functions that fill in an attribute.
  template <typename T>
  T query(Status (*Info)(Handle, int, void *), Handle Of, int Attribute) const {
    T Value = {};
    check(Info(Of, Attribute, &Value), "asking the HSA runtime");
    return Value;
  }

  Handle GPU = {}, CPU = {};
  /// Regions: the GPU's own, and of the host for staging and for arguments.
  Handle DeviceMemory = {}, HostMemory = {}, ArgumentMemory = {};
  uint32_t Units = 1;

private:
  void findAgents();
  void findRegions();
};

} // namespace sluice::hsa

#endif
