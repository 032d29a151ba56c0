#include "CPU/Pipeline.h"

uint32_t sluice::rt::pipelineDepth(const sluice_batch &) { return 0; }

uint32_t sluice::rt::runPipeline(const sluice_batch &, uint32_t) { return 0; }

bool sluice::rt::startsPipeline(const sluice_batch &, uint32_t) {
  return false;
}
