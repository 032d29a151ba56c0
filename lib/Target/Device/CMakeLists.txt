sluice_add_library(SluiceTargetDevice
  SOURCES Builder.cpp InOrder.cpp Iteration.cpp OrderedFold.cpp Parallel.cpp Shortcut.cpp
    Phases.cpp Sums.cpp Terms.cpp Waves.cpp
  DEPENDS SluiceTarget)
