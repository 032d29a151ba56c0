# Stand-ins for the GPU drivers, which the tests put in LD_LIBRARY_PATH.
sluice_add_library(SluiceStandInCompiler SOURCES CodeObject.cpp Compiler.cpp)

add_library(SluiceStandIn STATIC StandIn.cpp Threads.cpp)
sluice_configure_target(SluiceStandIn)
target_compile_options(SluiceStandIn PRIVATE -O2)

function(sluice_add_stand_in library)
  set(target SluiceStandIn_${library})
  add_library(${target} SHARED ${ARGN})
  sluice_configure_target(${target})
  target_link_libraries(${target} PRIVATE SluiceStandInCompiler SluiceStandIn)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${library} SOVERSION 1
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

sluice_add_stand_in(cuda CUDA.cpp CUDAGraphs.cpp)
if(SLUICE_HSA_INCLUDE_DIR)
  sluice_add_stand_in(hsa-runtime64 HSA.cpp HSAQueues.cpp)
  target_include_directories(SluiceStandIn_hsa-runtime64 SYSTEM PRIVATE ${SLUICE_HSA_INCLUDE_DIR})
endif()

# A stand-in for a UIO device, which the tests put in LD_PRELOAD.
add_library(SluiceStandIn_uio MODULE UIO.cpp)
sluice_configure_target(SluiceStandIn_uio)
target_link_libraries(SluiceStandIn_uio PRIVATE SluiceVerilog)
set_target_properties(SluiceStandIn_uio PROPERTIES PREFIX "" OUTPUT_NAME uio
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
