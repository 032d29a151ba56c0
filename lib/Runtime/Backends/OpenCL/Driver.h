// The chosen OpenCL device, and the context that all threads share.

#ifndef SLUICE_LIB_RUNTIME_BACKENDS_OPENCL_DRIVER_H
#define SLUICE_LIB_RUNTIME_BACKENDS_OPENCL_DRIVER_H

#include "API.h"
#include "GPU/Device.h"
#include <mutex>
#include <vector>

namespace sluice::opencl {

using gpu::Failure;

/// A handle, with the function that releases it.
using Owned = std::unique_ptr<void, Result (*)(Handle)>;

/// Throws unless Status is Success. What says what we were doing.
void check(Result Status, const char *What);

/// Calls a function of the API that gives a handle, and its status last.
template <typename Function, typename... Ts>
Handle create(const char *What, Function Create, Ts... Arguments) {
  Result Status = Success;
  Handle Made = Create(Arguments..., &Status);
  check(Status, What);
  return Made;
}

/// The answer of a clGet*Info function; zero or empty if it has none.
template <typename T, typename Function, typename... Ts>
T numberOf(Function Ask, Ts... Question) {
  T Answer = 0;
  Ask(Question..., sizeof Answer, &Answer, nullptr);
  return Answer;
}

template <typename Function, typename... Ts>
std::string textOf(Function Ask, Ts... Question) {
  size_t Size = 0;
  Ask(Question..., 0, nullptr, &Size);
  std::vector<char> Answer(Size + 1);
  Ask(Question..., Size, Answer.data(), nullptr);
  return Answer.data();
}

/// The value of an environment variable; empty if it is unset.
std::string setting(const char *Name);
/// The parts of Text between separators, without the empty ones.
std::vector<std::string> split(const std::string &Text, char Separator);

class Builder;
class Chains;
class HostPipes;

class Driver final : public gpu::Driver, public API {
public:
  Driver();
  ~Driver() override;

  unsigned suitability(const char *Name) const override {
    return Architecture == Name;
  }
  std::unique_ptr<gpu::Code> load(const char *Bytes, size_t Size) override;
  std::unique_ptr<gpu::Device> open() override;

  Owned createQueue() const;
  /// A buffer that holds a copy of a launch's words.
  Owned copyWords(std::vector<int64_t> Words) const;

  Handle Chosen = nullptr, Context = nullptr;
  bool HasChannels = false, IsEmulator = false;
  std::unique_ptr<Builder> Programs;
  std::unique_ptr<Chains> Channels;
  /// Null if the device has none.
  std::unique_ptr<HostPipes> Pipes;
};

} // namespace sluice::opencl

#endif
