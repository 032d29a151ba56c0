# Sluice::Sluice, the one target that a user links: in this build, and as a package.
add_library(SluiceUse INTERFACE)
add_library(Sluice::Sluice ALIAS SluiceUse)
set_target_properties(SluiceUse PROPERTIES EXPORT_NAME Sluice)
# A user's objects wait for a custom target, where only their link would wait for a library.
add_custom_target(SluicePluginReady)
add_dependencies(SluicePluginReady Sluice)
add_dependencies(SluiceUse SluicePluginReady)

set(plugin
  "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}>$<INSTALL_INTERFACE:$<INSTALL_PREFIX>>/lib/Sluice.so")
# ccache hashes the file behind -fplugin, and only -fpass-plugin works on IR input.
target_compile_options(SluiceUse INTERFACE
  "$<$<COMPILE_LANGUAGE:C,CXX>:-fplugin=${plugin}>"
  "$<$<COMPILE_LANGUAGE:C,CXX>:-fpass-plugin=${plugin}>")
target_compile_definitions(SluiceUse INTERFACE __SLUICE__=${SLUICE_VERSION_NUMBER})
# Under -flto the work is done at the link, and only lld can load the plugin.
target_link_options(SluiceUse INTERFACE -fuse-ld=lld "LINKER:--load-pass-plugin=${plugin}")
target_link_libraries(SluiceUse INTERFACE sluice-rt)

if(NOT PROJECT_IS_TOP_LEVEL)
  include(${CMAKE_CURRENT_LIST_DIR}/SluiceCompilerCheck.cmake)
  sluice_check_compilers(${LLVM_VERSION_MAJOR} problem)
  if(problem)
    message(FATAL_ERROR ${problem})
  endif()
endif()
