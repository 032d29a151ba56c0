sluice_add_backend(interpreter SOURCES Interpreter/Interpreter.cpp DEPENDS SluiceStream)
sluice_use_llvm(SluiceBackend_interpreter)

add_library(SluiceHardwareHost OBJECT SPD/Backend.cpp SPD/Launch.cpp SPD/Pass.cpp SPD/Trip.cpp)
sluice_configure_target(SluiceHardwareHost)
target_include_directories(SluiceHardwareHost PRIVATE ..)
set_source_files_properties(SPD/Pass.cpp PROPERTIES COMPILE_OPTIONS -O2)
sluice_add_backend(spd SOURCES SPD/Simulated.cpp DEPENDS SluiceHardwareHost SluiceVerilog)
sluice_add_backend(rtl SOURCES SPD/Verilated.cpp DEPENDS SluiceHardwareHost SluiceVerilog)
add_subdirectory(GPU)
sluice_add_backend(cuda SOURCES CUDA/CUDA.cpp DEPENDS SluiceRuntimeGPU)
sluice_add_backend(hsa SOURCES HSA/Driver.cpp HSA/Queue.cpp DEPENDS SluiceRuntimeGPU)
sluice_add_backend(opencl
  SOURCES
    OpenCL/Arena.cpp
    OpenCL/Builder.cpp
    OpenCL/Chains.cpp
    OpenCL/Driver.cpp
    OpenCL/HostPipes.cpp
    OpenCL/Queue.cpp
  DEPENDS SluiceRuntimeGPU)
target_include_directories(SluiceBackend_opencl PRIVATE ..)
sluice_add_backend(sycl
  SOURCES SYCL/Backend.cpp SYCL/Describe.cpp SYCL/Driver.cpp SYCL/Libraries.cpp
  DEPENDS SluiceRuntimeGPU)
