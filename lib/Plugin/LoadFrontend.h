// Brings in the pragma handlers when the plugin's host is clang.

#ifndef SLUICE_PLUGIN_LOADFRONTEND_H
#define SLUICE_PLUGIN_LOADFRONTEND_H

#include "sluice/Frontend/Frontend.h"

namespace sluice {

/// Returns whether the front end is now loaded.
bool loadFrontend(RegisterPasses Register);

} // namespace sluice

#endif
