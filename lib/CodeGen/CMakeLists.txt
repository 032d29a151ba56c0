sluice_add_library(SluiceCodeGen
  SOURCES
    CPU/Body.cpp
    CPU/Building.cpp
    CPU/Cascade.cpp
    CPU/CascadePlan.cpp
    CPU/Inspect.cpp
    CPU/Isa.cpp
    CPU/Lookup.cpp
    CPU/Neighbours.cpp
    CPU/Run.cpp
    CPU/Wavefront.cpp
    Images/Builder.cpp
    Images/Cascades.cpp
    Images/Kernels.cpp
    Operations.cpp
    Target.cpp
  DEPENDS SluiceSchedule SluiceStream)
