# The language. The back ends link it, so it does not use LLVM.
add_library(SluiceSPD STATIC
  Diagnostics.cpp Division.cpp Elaborate.cpp Evaluate.cpp Interface.cpp Library.cpp Order.cpp
  Parser.cpp Products.cpp Ranges.cpp Resolve.cpp Simulator.cpp Timing.cpp)
sluice_configure_target(SluiceSPD)
# A program's exit handlers may still run a design.
target_compile_options(SluiceSPD PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fno-c++-static-destructors>)
set_source_files_properties(Evaluate.cpp Simulator.cpp PROPERTIES
  COMPILE_OPTIONS "-O2;-ffp-contract=off;-fno-math-errno")
