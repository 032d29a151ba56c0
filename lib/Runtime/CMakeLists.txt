# The runtime is optimised in every build type, and does not link LLVM.
find_library(SLUICE_OPENMP_LIBRARY omp HINTS ${LLVM_LIBRARY_DIR})
if(NOT SLUICE_OPENMP_LIBRARY)
  message(FATAL_ERROR "Sluice needs LLVM's OpenMP runtime (libomp-22-dev).")
endif()

add_library(SluiceRuntimeObjects OBJECT
  Choice.cpp
  Connection.cpp
  CPU/Carver.cpp
  CPU/Cascade.cpp
  CPU/Cone.cpp
  CPU/Graph.cpp
  CPU/Isa.cpp
  CPU/Machine.cpp
  CPU/Pipeline.cpp
  CPU/Placement.cpp
  CPU/Plan.cpp
  CPU/Planner.cpp
  CPU/Scheduler.cpp
  CPU/Tiling.cpp
  CPU/Whole.cpp
  Devices.cpp
  Entry.cpp
  Guards.cpp
  Inspections.cpp
  Launch.cpp
  Lists.cpp
  Match.cpp
  Overlap.cpp
  Queue.cpp
  Regions.cpp
  Report.cpp
  Rows.cpp
  Services.cpp
  Session.cpp
  Settings.cpp
  Shape.cpp
  Trifles.cpp)
sluice_configure_target(SluiceRuntimeObjects)
target_compile_options(SluiceRuntimeObjects PRIVATE -O2 -ftls-model=initial-exec)
set_source_files_properties(CPU/Machine.cpp PROPERTIES COMPILE_OPTIONS -fopenmp)
target_include_directories(SluiceRuntimeObjects PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(SluiceRuntimeObjects PUBLIC ${SLUICE_OPENMP_LIBRARY} ${CMAKE_DL_LIBS})

add_library(sluice-rt SHARED)
sluice_configure_target(sluice-rt)
target_link_libraries(sluice-rt PRIVATE SluiceRuntimeObjects)
# Threads run its destructors when they end, so it must never be unloaded.
target_link_options(sluice-rt PRIVATE LINKER:-z,nodelete)
set_target_properties(sluice-rt PROPERTIES SOVERSION 1)

add_subdirectory(Backends)
add_subdirectory(Static)
