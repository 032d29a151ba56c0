// What the ports by hand share.
#include <cstdio>
#include <cstdlib>

static void check(cudaError_t Status) {
  if (Status != cudaSuccess) {
    std::fprintf(stderr, "%s\n", cudaGetErrorString(Status));
    std::exit(1);
  }
}

template <typename T> static T *toDevice(const T *Host, size_t Count) {
  T *Device;
  check(cudaMalloc(&Device, Count * sizeof(T)));
  check(cudaMemcpy(Device, Host, Count * sizeof(T), cudaMemcpyHostToDevice));
  return Device;
}

template <typename T> static void toHost(T *Host, const T *Device, size_t Count) {
  check(cudaMemcpy(Host, Device, Count * sizeof(T), cudaMemcpyDeviceToHost));
}
