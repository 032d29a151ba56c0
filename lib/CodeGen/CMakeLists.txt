sluice_add_library(SluiceCodeGen
  SOURCES
    Operations.cpp
    Target.cpp
  DEPENDS SluiceStream)
