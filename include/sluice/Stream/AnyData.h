#ifndef SLUICE_STREAM_ANYDATA_H
#define SLUICE_STREAM_ANYDATA_H

#include "sluice/Stream/IR.h"

namespace sluice::stream {

/// Whether, whatever its arrays hold, a kernel reaches the same cells, does not
/// trap on an integer, and leaves errno alone. It may then run before the
/// program asks for it.
bool takesAnyData(const Kernel &K);

} // namespace sluice::stream

#endif
