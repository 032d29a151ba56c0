// Reads images, and loads their code once for all threads.

#include "Programs.h"
#include "Stopwatch.h"
#include "sluice/Runtime/GPUMerging.h"

using namespace sluice;
using namespace sluice::gpu;

const sluice_image *gpu::findImage(const sluice_image *Images,
                                   uint32_t NumImages) {
  return sluice_find_image(Images, NumImages, platform().Name);
}

std::vector<Entry> gpu::entriesOf(const sluice_image &Image) {
  const auto *Header = static_cast<const ImageHeader *>(Image.Data);
  if (Header->Version > MergingImageVersion)
    throw Failure("the device code is from a newer Sluice; update the runtime");
  const auto *Entries = reinterpret_cast<const Entry *>(Header + 1);
  return {Entries, Entries + Header->NumEntries};
}

std::vector<Routine> Programs::choose(const sluice_image &Image) const {
  std::vector<Routine> Chosen;
  unsigned Best = 1;
  for (const Entry &E : entriesOf(Image)) {
    unsigned Suitability = D.suitability(E.Architecture);
    if (Suitability > Best)
      Chosen.clear();
    Best = std::max(Best, Suitability);
    if (Suitability == Best)
      Chosen.emplace_back(static_cast<const char *>(Image.Data), E);
  }
  if (Chosen.empty())
    throw Failure("there is no code for " + D.Architecture +
                  "; build with -sluice-" + platform().Name +
                  "-arch=" + D.Architecture);
  return Chosen;
}

const Function &Programs::load(uint64_t Owner, Routine &R) {
  if (R.Loaded)
    return *R.Loaded;
  Stopwatch Timed(SetupSeconds);
  std::lock_guard<std::mutex> Guard(Lock);
  const char *Bytes = R.Image + R.Info.CodeOffset;
  Unit &U = Units[{Owner, Bytes}];
  if (!U.Error.empty())
    throw Failure(U.Error);
  std::unique_ptr<Function> &F = U.Functions[R.Info.Name];
  try {
    if (!U.Loaded)
      U.Loaded = D.load(Bytes, R.Info.CodeSize);
    if (!F)
      F = U.Loaded->find(R.Info);
  } catch (const Failure &Why) {
    U.Error = Why.what();
    throw;
  }
  R.Loaded = F.get();
  return *F;
}
