// A cascade through a design, worked out before anything runs: which jobs go
// into which stages, and what memory each buffer is. Other stages are bypassed.
//
// A host statement between two stages, such as a point source, matters only
// near its cells. That zone goes through the design again, a few stages at a
// time with the statements between, and its results replace the cascade's.

#ifndef SLUICE_RUNTIME_BACKENDS_SPD_CASCADE_H
#define SLUICE_RUNTIME_BACKENDS_SPD_CASCADE_H

#include "Launch.h"

namespace sluice::spd {

struct HostStatement {
  /// A stream of the statement that is a cell which the cascade changes.
  struct ChangedCell {
    unsigned Stream = 0, Buffer = 0;
    Point At = {};
  };
  const sluice_job *Job = nullptr;
  /// How many launches come before it.
  size_t After = 0;
  std::vector<ChangedCell> Cells;
};

struct Cascade {
  /// It starts with a nest, and ends with a stage.
  uint32_t NumJobs = 0;
  std::vector<HostBuffer> Buffers;
  /// In the order of their stages.
  std::vector<Launch> Launches;
  std::vector<HostStatement> Statements;
  /// No two overlap. They and the changed cells may be images.
  std::vector<Strip> Zones;
  /// In a periodic dimension, these are a period.
  Box Bounds;
  Torus Shape;
};

/// Host is the design of the job's kernel.
Cascade planJob(const Interface &Host, const sluice_job &Job);

/// Whether that design has room for what it cannot cut into strips.
bool gridFits(const Interface &Host, const sluice_job &Job, std::string &Why);

/// Takes as many jobs from First on as the region's design can: perhaps none.
Cascade planJobs(const Interface &Host, const sluice_batch &Batch,
                 uint32_t First);

enum class CascadeResult {
  Failed,
  Done,
  /// Done, and the source would have set errno to EDOM.
  DomainError
};

/// Packs, runs and unpacks; H is open. A failure leaves memory and accumulators
/// as they were.
CascadeResult runCascade(Hardware &H, const Cascade &C,
                         const sluice_batch &Batch,
                         const sluice_services &Services, std::string &Why);

} // namespace sluice::spd

#endif
