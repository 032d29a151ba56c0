# The runtime is optimised in every build type, and links neither LLVM nor OpenMP.
# Isolation and Static rework symbols at the link, which needs native objects.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

add_subdirectory(Geometry)
add_subdirectory(Isolation)

add_library(SluiceRuntimeObjects OBJECT
  Allocation.cpp
  Calls.cpp
  CxxLibrary.cpp
  Entry.cpp
  Forecast.cpp
  Hooks.cpp
  Horizon.cpp
  IOStreams.cpp
  Json.cpp
  Launch.cpp
  LaunchLists.cpp
  LaunchParts.cpp
  Lifetime.cpp
  Match.cpp
  Outputs.cpp
  Parts.cpp
  Process.cpp
  Profile.cpp
  Queue.cpp
  Race.cpp
  Regions.cpp
  Report.cpp
  ReportDetails.cpp
  Rounds.cpp
  Session.cpp
  Settings.cpp
  SmallNests.cpp
  Suspension.cpp
  SystemFiles.cpp
  Trace.cpp
  Traps.cpp
  Trials.cpp
  CPU/BandPlanner.cpp
  CPU/Cascade.cpp
  CPU/Cone.cpp
  CPU/FoldedJobs.cpp
  CPU/FoldedRow.cpp
  CPU/Graph.cpp
  CPU/Isa.cpp
  CPU/LeanJobs.cpp
  CPU/Machine.cpp
  CPU/OpenMP.cpp
  CPU/FusedSteps.cpp
  CPU/Placement.cpp
  CPU/Places.cpp
  CPU/Plan.cpp
  CPU/Planner.cpp
  CPU/Pool.cpp
  CPU/ReadableRows.cpp
  CPU/Reduction.cpp
  CPU/Relay.cpp
  CPU/RowCopies.cpp
  CPU/SavedCells.cpp
  CPU/Scheduler.cpp
  CPU/SharedSums.cpp
  CPU/SingleLaunch.cpp
  CPU/TentativeBatch.cpp
  CPU/Tiling.cpp
  CPU/Window.cpp
  CPU/WindowChoice.cpp
  CPU/WindowChunks.cpp
  CPU/WindowLayout.cpp
  CPU/WindowRace.cpp
  Devices/Choice.cpp
  Devices/Connection.cpp
  Devices/Devices.cpp
  Devices/Drivers.cpp
  Devices/Savings.cpp
  Devices/Services.cpp
  Devices/Starter.cpp
  Devices/TentativeJobs.cpp
  MPI/Call.cpp
  MPI/Datatypes.cpp
  MPI/Exchanges.cpp
  MPI/Library.cpp
  MPI/Messages.cpp
  MPI/Requests.cpp
  Memory/Guards.cpp
  Memory/HeldBlocks.cpp
  Memory/HiddenRanges.cpp
  Memory/Inspections.cpp
  Memory/LaunchGeometry.cpp
  Memory/Lists.cpp
  Memory/Neighbours.cpp
  Memory/Readable.cpp
  Memory/Rows.cpp
  Memory/ScratchBlocks.cpp
  Memory/SharedMappings.cpp
  Memory/SpareMemory.cpp)
sluice_configure_target(SluiceRuntimeObjects)
target_compile_options(SluiceRuntimeObjects PRIVATE -O2 -fno-lto -ftls-model=initial-exec)
target_include_directories(SluiceRuntimeObjects PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(SluiceRuntimeObjects PUBLIC SluiceRuntimeGeometry ${CMAKE_DL_LIBS})

add_library(sluice-rt SHARED)
sluice_configure_target(sluice-rt)
target_link_libraries(sluice-rt PRIVATE SluiceRuntimeObjects SluiceIsolation)
# Threads run its destructors when they end, so it must never be unloaded.
target_link_options(sluice-rt PRIVATE LINKER:-z,nodelete)
set_target_properties(sluice-rt PROPERTIES SOVERSION 1)

add_subdirectory(Backends)
add_subdirectory(Static)
