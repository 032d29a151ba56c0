// The sycl back end. The SYCL runtime comes with the program's code, so the
// device can start only when a job arrives: this table puts off the Probe and
// the Open of the GPU back ends' until then.

#include "GPU/Programs.h"
#include "GPU/Stopwatch.h"
#include "Libraries.h"
#include "sluice/Runtime/SYCL.h"

using namespace sluice;

namespace {
const sluice_backend *Inner;
/// The library that started the device.
const sycl::API *Host;

/// Null until the thread's first job.
struct Context {
  void *Opened = nullptr;
};
} // namespace

static void *&opened(void *Handle) {
  return static_cast<Context *>(Handle)->Opened;
}

static bool start(const sluice_kernel &K, sluice_message &Why) {
  const sycl::API *Library = nullptr;
  try {
    const sluice_image *Image = gpu::findImage(K.Images, K.NumImages);
    if (!Image)
      throw gpu::Failure("the nest has no code for sycl; add that to "
                         "-sluice-targets, or see the build's warning");
    gpu::Stopwatch Timed(gpu::SetupSeconds);
    Library = &sycl::loadLibraryOf(Image->Data);
  } catch (const std::exception &Error) {
    snprintf(Why.Text, sizeof Why.Text, "%s", Error.what());
    return false;
  }
  static sluice_message Probed;
  static const bool Usable = (Host = Library) && Inner->Probe(&Probed);
  Why = Probed;
  return Usable;
}

static sluice_backend makeTable() {
  sluice_backend Table = {SLUICE_BACKEND_VERSION, SLUICE_BACKEND_IN_PLACE};
  Table.Probe = [](sluice_message *) { return 1; };
  Table.Open = [](void **Handle, sluice_message *Why) -> int32_t {
    snprintf(Why->Text, sizeof Why->Text, "too little host memory");
    *Handle = new (std::nothrow) Context;
    return *Handle != nullptr;
  };
  Table.Close = [](void *Handle) {
    if (opened(Handle))
      Inner->Close(opened(Handle));
    delete static_cast<Context *>(Handle);
  };
  Table.Accepts = [](void *Handle, const sluice_job *Job,
                     sluice_message *Why) -> int32_t {
    return (opened(Handle) ||
            (start(*Job->Kernel, *Why) && Inner->Open(&opened(Handle), Why))) &&
           Inner->Accepts(opened(Handle), Job, Why);
  };
  Table.Depth = [](void *Handle, const sluice_region *Region) {
    return Inner->Depth(opened(Handle), Region);
  };
  Table.Run = [](void *Handle, const sluice_batch *Batch, sluice_message *Why) {
    return Inner->Run(opened(Handle), Batch, Why);
  };
  Table.Touch = [](void *Handle, const sluice_footprint *Footprints,
                   uint32_t Count, sluice_message *Why) -> int32_t {
    return !opened(Handle) ||
           Inner->Touch(opened(Handle), Footprints, Count, Why);
  };
  Table.Sync = [](void *Handle, sluice_message *Why) -> int32_t {
    return !opened(Handle) || Inner->Sync(opened(Handle), Why);
  };
  Table.Holds = [](void *Handle) -> int32_t {
    return opened(Handle) && Inner->Holds(opened(Handle));
  };
  return Table;
}

const sluice_backend *sluice_backend_open(const sluice_services *Services) {
  static const gpu::Platform SYCL = {
      "sycl", [] { return sycl::startDriver(*Host); }, sycl::DirectWords,
      [](void *Handle) { return opened(Handle); }};
  Inner = gpu::openBackend(Services, SYCL);
  static const sluice_backend Table = makeTable();
  return &Table;
}
