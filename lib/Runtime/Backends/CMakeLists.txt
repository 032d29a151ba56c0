# It has its own copy of the little that it needs of LLVM, as libLLVM would call the program's
# operator new.
sluice_add_backend(interpreter SOURCES Interpreter/Interpreter.cpp
  DEPENDS SluiceStream SluiceSupport $<TARGET_FILE:LLVMCore> $<TARGET_FILE:LLVMBinaryFormat>
    $<TARGET_FILE:LLVMSupport>)
sluice_use_llvm(SluiceBackend_interpreter)
target_link_options(SluiceBackend_interpreter PRIVATE -fuse-ld=lld LINKER:--as-needed)

add_library(SluiceHardwareHost OBJECT SPD/Backend.cpp SPD/Cascade.cpp SPD/Launch.cpp
  SPD/Pass.cpp SPD/Reductions.cpp SPD/Torus.cpp SPD/Traffic.cpp)
sluice_configure_target(SluiceHardwareHost)
target_link_libraries(SluiceHardwareHost PUBLIC SluiceRuntimeGeometry)
set_source_files_properties(SPD/Pass.cpp PROPERTIES COMPILE_OPTIONS -O2)
sluice_add_backend(spd SOURCES SPD/Simulated.cpp DEPENDS SluiceHardwareHost SluiceVerilog)
sluice_add_backend(rtl SOURCES SPD/Verilated.cpp DEPENDS SluiceHardwareHost SluiceVerilog)
sluice_add_backend(axi SOURCES SPD/AXI/Device.cpp SPD/AXI/Driver.cpp SPD/AXI/Uio.cpp
  DEPENDS SluiceHardwareHost SluiceVerilog)
add_subdirectory(GPU)
sluice_add_backend(cuda SOURCES CUDA/CUDA.cpp DEPENDS SluiceRuntimeGPU)
# The vendors' libraries are opened at run time, so only their headers are needed.
find_path(SLUICE_HSA_INCLUDE_DIR hsa/hsa_ext_amd.h PATHS /opt/rocm/include)
find_path(SLUICE_OPENCL_INCLUDE_DIR CL/cl.h)
if(SLUICE_HSA_INCLUDE_DIR)
  sluice_add_backend(hsa SOURCES HSA/Driver.cpp HSA/Queue.cpp DEPENDS SluiceRuntimeGPU)
  target_include_directories(SluiceBackend_hsa SYSTEM PRIVATE ${SLUICE_HSA_INCLUDE_DIR})
else()
  message(STATUS "Device hsa is not built: install libhsa-runtime-dev for its headers")
endif()
if(SLUICE_OPENCL_INCLUDE_DIR)
  sluice_add_backend(opencl
    SOURCES
      OpenCL/Arena.cpp
      OpenCL/Builder.cpp
      OpenCL/Chains.cpp
      OpenCL/Driver.cpp
      OpenCL/Events.cpp
      OpenCL/HostPipes.cpp
      OpenCL/Queue.cpp
    DEPENDS SluiceRuntimeGPU)
  target_include_directories(SluiceBackend_opencl SYSTEM PRIVATE ${SLUICE_OPENCL_INCLUDE_DIR})
else()
  message(STATUS "Device opencl is not built: install opencl-c-headers for its headers")
endif()
sluice_add_backend(sycl
  SOURCES SYCL/Backend.cpp SYCL/Describe.cpp SYCL/Driver.cpp SYCL/Libraries.cpp
  DEPENDS SluiceRuntimeGPU)
