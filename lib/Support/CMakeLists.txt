sluice_add_library(SluiceSupport
  SOURCES Diagnostics.cpp EmitFolder.cpp Journal.cpp Options.cpp RuntimeFunctions.cpp)
