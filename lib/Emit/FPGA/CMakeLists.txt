sluice_add_library(SluiceEmitFPGA
  SOURCES
    Chain.cpp
    ChainPlan.cpp
    Entries.cpp
    Frame.cpp
    KernelWriter.cpp
    Nest.cpp
    NestPlan.cpp
    Target.cpp
  DEPENDS SluiceEmit)
