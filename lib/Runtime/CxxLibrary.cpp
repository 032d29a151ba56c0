// Reads the members of the program's strings and guards, whose layout is part
// of the C++ ABI.

#include "sluice/Runtime/CxxLibrary.h"
#include <algorithm>
#include <cstddef>
#include <cstring>

namespace {
struct Layout {
  const char *Text;
  uint64_t Length;
  /// A short text lies here instead.
  uint64_t Capacity, Unused;
};
} // namespace

static Layout announce(const void *String, bool Writes) {
  sluice_touch(String, sizeof(Layout), Writes);
  Layout Members;
  std::memcpy(&Members, String, sizeof Members);
  if (Members.Text ==
      static_cast<const char *>(String) + offsetof(Layout, Capacity))
    Members.Capacity = sizeof Members - offsetof(Layout, Capacity) - 1;
  return Members;
}

void sluice_before_edit(void *String, uint64_t NumRemoved, const char *Text,
                        uint64_t NumAdded, const void *Other) {
  if (!sluice_pending)
    return;
  if (Other) {
    Layout Source = announce(Other, /*Writes=*/false);
    Text = Source.Text, NumAdded = Source.Length;
  }
  Layout Own = announce(String, /*Writes=*/true);
  // A string that is being constructed has no length yet.
  uint64_t Kept = NumRemoved == UINT64_MAX
                      ? 0
                      : Own.Length - std::min(Own.Length, NumRemoved);
  if (NumAdded > Own.Capacity - Kept)
    return sluice_sync();
  sluice_touch(Own.Text, Own.Capacity + 1, true);
  if (Text)
    sluice_touch(Text, NumAdded, false);
}

void sluice_before_guard(const uint8_t *Guard, uint8_t *Seen) {
  if (*Seen)
    return;
  *Seen = __atomic_load_n(Guard, __ATOMIC_ACQUIRE) & 1;
  sluice_sync();
}
