// Runs the steps of a batch that match the region's prediction through its
// pipeline.

#ifndef SLUICE_LIB_RUNTIME_BACKENDS_GPU_CASCADER_H
#define SLUICE_LIB_RUNTIME_BACKENDS_GPU_CASCADER_H

#include "Cascade.h"
#include "Launcher.h"
#include <list>

namespace sluice::gpu {

/// The steps in the deepest pipeline of the region's image; 0 if it has none.
uint32_t cascadeDepthOf(const sluice_region &Region);

class Cascader {
public:
  Cascader(Device &D, Driver &Owner, Programs &Shared, Residency &Data,
           Launcher &Jobs)
      : D(D), Owner(Owner), Shared(Shared), Data(Data), Jobs(Jobs) {}

  /// Runs what it can from job Done on, and advances Done. Returns the end of
  /// the jobs that the caller must run before it asks again.
  uint32_t run(const sluice_batch &Batch, uint32_t &Done);

  /// Frees its device memory, if there is more than this.
  void trim(size_t KeptInBytes);

private:
  struct Code {
    /// Deepest first. One that the device cannot load is dropped.
    std::list<Pipeline> Pipelines;
    std::vector<Routine> Copiers;
  };
  /// A buffer's cells, counted from the corner of the cascade's bounds.
  struct BufferViews {
    sluice_view Home, Shadow;
    Range OnHost;
    bool IsHome = true;
  };

  Code &codeOf(const sluice_batch &Batch);
  /// Returns false if it has dropped a pipeline of the cascade.
  bool loadPipelines(const Cascade &C, Code &Fused);
  void allocate(const Cascade &C);
  void runCascade(const Cascade &C, Code &Fused, bool KeepAll);
  void runPass(const Cascade &C, const Pass &P, bool KeepAll);
  void runZones(const Cascade &C);
  void copy(const Cascade &C, Code &Fused, const BufferUse &Use,
            sluice_view From, sluice_view To, const rt::Box &Cells);
  template <typename Fn> size_t forEachSaved(const Cascade &C, Fn Visit);

  Device &D;
  Driver &Owner;
  Programs &Shared;
  Residency &Data;
  Launcher &Jobs;
  std::map<uint64_t, Code> Regions;
  Buffer Shadows, Saved;
  /// The least size of Shadows that there has been no room for.
  size_t TooLargeInBytes = SIZE_MAX;

  /// Of the running cascade.
  std::map<uint32_t, BufferViews> Where;
  int64_t FirstColumn = 0;
  bool HomeIsSpoilt = false;
};

} // namespace sluice::gpu

#endif
