# Boxes, footprints and aliases, for the runtime and its modules.
add_library(SluiceRuntimeGeometry STATIC Aliases.cpp Liveness.cpp Overlap.cpp)
sluice_configure_target(SluiceRuntimeGeometry)
target_compile_options(SluiceRuntimeGeometry PRIVATE -O2 -fno-lto)
target_include_directories(SluiceRuntimeGeometry PUBLIC ..)
