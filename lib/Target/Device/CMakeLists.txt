sluice_add_library(SluiceTargetDevice
  SOURCES Assignments.cpp Builder.cpp Columns.cpp InOrder.cpp Iteration.cpp Merger.cpp
    OrderedFold.cpp Parallel.cpp Phases.cpp Shortcut.cpp Sums.cpp Terms.cpp Waves.cpp
  DEPENDS SluiceTarget)
