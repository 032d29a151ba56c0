# libsluice-rt.a, for -static. Debian has no static OpenMP runtime, and a static program cannot load
# modules, so it has only the CPU, on one thread.
add_library(sluice-rt-static STATIC ../Devices/Devices.cpp ../CPU/Machine.cpp
  "$<FILTER:$<TARGET_OBJECTS:SluiceRuntimeObjects>,EXCLUDE,/(Devices|Machine)[.]cpp>")
sluice_configure_target(sluice-rt-static)
target_compile_definitions(sluice-rt-static PRIVATE SLUICE_STATIC)
target_compile_options(sluice-rt-static PRIVATE -O2)
target_include_directories(sluice-rt-static PRIVATE ..)
set_target_properties(sluice-rt-static PROPERTIES OUTPUT_NAME sluice-rt EXPORT_COMPILE_COMMANDS OFF
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
