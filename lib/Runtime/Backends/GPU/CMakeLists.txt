# What the back ends of devices with their own memory share.
add_library(SluiceRuntimeGPU STATIC
  Backend.cpp
  Cascade.cpp
  Cascader.cpp
  Changes.cpp
  Copier.cpp
  Estimate.cpp
  Graph.cpp
  HostMemory.cpp
  LaunchGrid.cpp
  Launcher.cpp
  Memory.cpp
  Merging.cpp
  PassWords.cpp
  Programs.cpp
  Ranges.cpp
  Replay.cpp
  Residency.cpp
  Phases.cpp
  Staging.cpp)
sluice_configure_target(SluiceRuntimeGPU)
target_compile_options(SluiceRuntimeGPU PRIVATE -O2)
target_include_directories(SluiceRuntimeGPU PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(SluiceRuntimeGPU PUBLIC SluiceRuntimeGeometry ${CMAKE_DL_LIBS})
