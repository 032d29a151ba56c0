// How long the running time loop will go on, by the hints of compiled code.
// Hints may be left over from another loop, so only those that move count.

#ifndef SLUICE_LIB_RUNTIME_HORIZON_H
#define SLUICE_LIB_RUNTIME_HORIZON_H

#include <array>
#include <cstdint>
#include <optional>

namespace sluice::rt {

/// The last arguments of sluice_steps_left, sluice_steps_at_most and
/// sluice_step_test.
struct StepHints {
  static constexpr uint64_t Unknown = UINT64_MAX;

  uint64_t Left = Unknown, AtMost = Unknown;
  double Value = 0, Limit = 0;
};

const StepHints &stepHints();

class Horizon {
public:
  /// Reads the hints, unless it has in this step.
  void note(uint64_t Step);
  /// The steps that follow the last one noted: as many as are expected, if
  /// anything tells; and the most that can.
  std::optional<double> likely() const;
  double atMost() const;

private:
  struct Sample : StepHints {
    uint64_t Step = 0;
  };

  bool countsDown(uint64_t StepHints::*Count) const;

  /// The oldest first. A residual may differ between odd and even steps.
  std::array<Sample, 3> Samples;
};

} // namespace sluice::rt

#endif
