#ifndef __SLUICE__
#error the macro is missing
#endif
#include "empty.s"
