# The language. The back ends link it, so it does not use LLVM.
add_library(SluiceSPD STATIC
  Diagnostics.cpp Elaborate.cpp Evaluate.cpp Interface.cpp Library.cpp Parser.cpp Products.cpp
  Resolve.cpp Simulator.cpp Timing.cpp)
sluice_configure_target(SluiceSPD)
set_source_files_properties(Evaluate.cpp Simulator.cpp PROPERTIES
  COMPILE_OPTIONS "-O2;-ffp-contract=off;-fno-math-errno")

add_subdirectory(Emit)
