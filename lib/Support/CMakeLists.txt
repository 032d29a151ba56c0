sluice_add_library(SluiceSupport SOURCES Diagnostics.cpp Options.cpp RuntimeFunctions.cpp)
