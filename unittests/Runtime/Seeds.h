#ifndef SLUICE_UNITTESTS_RUNTIME_SEEDS_H
#define SLUICE_UNITTESTS_RUNTIME_SEEDS_H

#include <cstdlib>

namespace sluice::rt::test {

/// SLUICE_TEST_SCALE multiplies the number of random cases, for a long run.
inline unsigned numSeeds(unsigned Usual) {
  const char *Scale = std::getenv("SLUICE_TEST_SCALE");
  return Scale ? Usual * std::atoi(Scale) : Usual;
}

} // namespace sluice::rt::test

#endif
