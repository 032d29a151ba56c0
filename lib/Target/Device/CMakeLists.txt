sluice_add_library(SluiceTargetDevice
  SOURCES Builder.cpp Columns.cpp InOrder.cpp Iteration.cpp OrderedFold.cpp Parallel.cpp
    Phases.cpp Shortcut.cpp Sums.cpp Terms.cpp Waves.cpp
  DEPENDS SluiceTarget)
