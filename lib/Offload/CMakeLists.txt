sluice_add_library(SluiceOffload
  SOURCES
    AbstractMemory.cpp Capture.cpp Copies.cpp Defer.cpp Descriptors.cpp DirectCalls.cpp Effects.cpp
    Generate.cpp Harmless.cpp HiddenArrays.cpp HostCheck.cpp HostLoops.cpp ImpliedRegions.cpp PointsTo.cpp
    Launchers.cpp Boundaries.cpp PlainLaunch.cpp Predict.cpp PlainTimeLoops.cpp Regions.cpp SymbolicRun.cpp
    CascadeEnds.cpp SkipCalls.cpp Statements.cpp Variants.cpp Watches.cpp Wrappers.cpp
    Lines.cpp LoopStatements.cpp OwnedBlocks.cpp CxxLibrary.cpp StepCounts.cpp
    AddressBoxes.cpp GuardedLoads.cpp LoopAccesses.cpp Messages.cpp PersistentRequests.cpp
  DEPENDS SluiceExtract SluiceTargetCPU)
