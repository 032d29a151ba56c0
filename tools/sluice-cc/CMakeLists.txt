# The drivers start once for each file of a build, so they do not link LLVM.
add_custom_command(OUTPUT OptionHelp.inc
  COMMAND sluice-reference help > OptionHelp.inc DEPENDS sluice-reference)
add_library(SluiceDriver STATIC Driver.cpp Invocation.cpp OptionHelp.inc)
sluice_configure_target(SluiceDriver)
target_include_directories(SluiceDriver PUBLIC . PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(SluiceDriver PUBLIC
  SLUICE_VERSION="${PROJECT_VERSION}"
  SLUICE_VERSION_NUMBER="${SLUICE_VERSION_NUMBER}"
  SLUICE_HOST_ARCH="${CMAKE_SYSTEM_PROCESSOR}"
  SLUICE_LLVM_MAJOR="${LLVM_VERSION_MAJOR}"
  SLUICE_LLVM_BIN="${LLVM_TOOLS_BINARY_DIR}")

add_executable(sluice-cc MainC.cpp)
add_executable(sluice-c++ MainCXX.cpp)
foreach(driver sluice-cc sluice-c++)
  sluice_configure_target(${driver})
  target_link_libraries(${driver} PRIVATE SluiceDriver)
endforeach()
