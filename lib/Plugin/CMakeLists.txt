add_library(Sluice MODULE
  CommandLine.cpp
  ConstantPasses.cpp
  FortranPasses.cpp
  HostCheck.cpp
  LoadFrontend.cpp
  OffloadPasses.cpp
  PagePasses.cpp
  Plugin.cpp
  SplitPasses.cpp
  Targets.cpp)
add_dependencies(Sluice SluiceFrontend)
sluice_configure_target(Sluice)
sluice_use_llvm(Sluice)
set_source_files_properties(Plugin.cpp PROPERTIES
  COMPILE_DEFINITIONS SLUICE_VERSION="${PROJECT_VERSION}")
set_target_properties(Sluice PROPERTIES PREFIX "")
target_link_libraries(Sluice PRIVATE
  SluiceTargetGPU
  SluiceTargetOpenCL
  SluiceTargetSYCL
  SluiceOffload
  SluicePage
  SluiceTargetSPD
  SluiceSplit
  SluiceSupport)
