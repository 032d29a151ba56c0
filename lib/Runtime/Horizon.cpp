#include "Horizon.h"
#include "sluice/Runtime/Choice.h"
#include "sluice/Runtime/Tentative.h"
#include <algorithm>
#include <cmath>

using namespace sluice::rt;

static thread_local StepHints Hints;

void sluice_steps_left(uint64_t NumSteps) { Hints.Left = NumSteps; }

void sluice_steps_at_most(uint64_t NumSteps) { Hints.AtMost = NumSteps; }

void sluice_step_test(double Value, double Limit) {
  Hints.Value = Value;
  Hints.Limit = Limit;
}

const StepHints &sluice::rt::stepHints() { return Hints; }

void Horizon::note(uint64_t Step) {
  if (Step != Samples.back().Step)
    Samples = {Samples[1], Samples[2], Sample{Hints, Step}};
}

bool Horizon::countsDown(uint64_t StepHints::*Count) const {
  const Sample &Old = Samples[1], &New = Samples[2];
  return Old.Step && Old.*Count - New.*Count == New.Step - Old.Step;
}

double Horizon::atMost() const {
  for (auto Count : {&StepHints::Left, &StepHints::AtMost})
    if (countsDown(Count))
      return Samples.back().*Count;
  return HUGE_VAL;
}

/// A residual is taken to go on falling by the same factor. Most fall ever more
/// slowly, so the loop rarely ends sooner than that.
std::optional<double> Horizon::likely() const {
  if (countsDown(&StepHints::Left))
    return atMost();
  auto MarginOf = [](const Sample &S) {
    const double Ratio = S.Value / S.Limit;
    return std::isnormal(Ratio) && Ratio > 0 ? std::log(Ratio) : 0;
  };
  const Sample &Old = Samples.front(), &New = Samples.back();
  const double Before = MarginOf(Old), Now = MarginOf(New);
  if (Before * Now <= 0 || std::abs(Now) >= std::abs(Before))
    return std::nullopt;
  // The test was that of the step before.
  const double NumSteps = Now / (Before - Now) * double(New.Step - Old.Step);
  return std::min(std::ceil(NumSteps) - 1, atMost());
}
