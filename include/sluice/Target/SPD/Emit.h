// From Stream IR to SPD: a module for each kernel, and a top module that calls
// them in source order, once for each step of the cascade.

#ifndef SLUICE_TARGET_SPD_EMIT_H
#define SLUICE_TARGET_SPD_EMIT_H

#include "sluice/SPD/Interface.h"
#include "sluice/SPD/Netlist.h"
#include "sluice/Schedule/Description.h"
#include "sluice/Support/Domains.h"

namespace sluice::spd {

struct DesignSize {
  unsigned Lanes = 1, Steps = 1;
  /// Cells in a row and rows in a plane; 0 takes them from the arrays. They are
  /// rounded up to whole vectors, and to leave room between the halos.
  int64_t Pitch = 0, Rows = 0;
};

struct Generated {
  Interface Host;
  /// Each module's name and text, the top one first.
  std::vector<Source> Modules;

  /// All modules in one text: what an object file holds.
  std::string text() const;
  llvm::Expected<Netlist> elaborate(const llvm::DebugLoc &Where = {}) const;
};

/// Refuses a kernel that cannot be hardware. Locate gives the culprit's place.
llvm::Error
checkKernel(const stream::Kernel &K, const llvm::DebugLoc &Where,
            llvm::function_ref<llvm::DebugLoc(const stream::Node &)> Locate);

/// A design of this size, at any depth if its Steps are 0. One step is all that
/// a kernel, or a region without a time loop, gets.
schedule::Description describe(const DesignSize &Asked);

/// Plan is for M. Domains are only for comments. Rows are interleaved if a
/// recurrence along a row needs other work between a cell and the next; the
/// pitch may grow for that.
Generated emit(const stream::Module &M, const schedule::Schedule &Plan,
               const llvm::StringMap<DomainText> &Domains = {});

} // namespace sluice::spd

#endif
