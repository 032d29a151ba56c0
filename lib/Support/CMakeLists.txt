sluice_add_library(SluiceSupport
  SOURCES
    CallEffects.cpp Definitions.cpp Diagnostics.cpp Domains.cpp EmitFolder.cpp FortranWords.cpp Journal.cpp Options.cpp
    RuntimeFunctions.cpp SourceNames.cpp)
