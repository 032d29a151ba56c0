# Installation and the Debian package. The installed bin/ and lib/ mirror the build's, and each
# file finds the others from its own path, so that the tree can be moved.

# Installs every program and loadable library under a folder that is built into bin/ or lib/.
function(sluice_install_products folder)
  get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(child ${children})
    sluice_install_products(${child})
  endforeach()

  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target ${targets})
    get_target_property(type ${target} TYPE)
    if(type STREQUAL EXECUTABLE)
      get_target_property(output ${target} RUNTIME_OUTPUT_DIRECTORY)
    elseif(type MATCHES "SHARED|MODULE")
      get_target_property(output ${target} LIBRARY_OUTPUT_DIRECTORY)
    else()
      continue()
    endif()
    file(RELATIVE_PATH destination ${PROJECT_BINARY_DIR} ${output})
    if(NOT destination MATCHES "^(bin|lib|lib/sluice)$")
      continue()
    endif()
    file(RELATIVE_PATH to_lib ${output} ${PROJECT_BINARY_DIR}/lib)
    set_target_properties(${target} PROPERTIES
      INSTALL_RPATH "$ORIGIN/${to_lib}" INSTALL_RPATH_USE_LINK_PATH ON)
    if(target STREQUAL sluice-rt)
      install(TARGETS ${target} EXPORT SluiceTargets DESTINATION ${destination})
    else()
      install(TARGETS ${target} DESTINATION ${destination})
    endif()
  endforeach()
endfunction()

sluice_install_products(${PROJECT_SOURCE_DIR}/lib)
sluice_install_products(${PROJECT_SOURCE_DIR}/tools)
install(TARGETS sluice-rt-static DESTINATION lib)
install(DIRECTORY include/sluice/Runtime DESTINATION include/sluice)
install(DIRECTORY docs/ DESTINATION share/doc/sluice)
install(FILES LICENSE.txt DESTINATION share/doc/sluice)

include(CMakePackageConfigHelpers)
set(package ${PROJECT_BINARY_DIR}/package)
configure_file(cmake/SluiceConfig.cmake.in ${package}/SluiceConfig.cmake @ONLY)
configure_file(cmake/sluice.pc.in ${package}/sluice.pc @ONLY)
write_basic_package_version_file(${package}/SluiceConfigVersion.cmake
  COMPATIBILITY SameMajorVersion)
install(TARGETS SluiceUse EXPORT SluiceTargets)
install(EXPORT SluiceTargets NAMESPACE Sluice:: DESTINATION lib/cmake/Sluice)
install(FILES ${package}/SluiceConfig.cmake ${package}/SluiceConfigVersion.cmake
  cmake/SluiceCompilerCheck.cmake DESTINATION lib/cmake/Sluice)
install(FILES ${package}/sluice.pc DESTINATION lib/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(llvm ${LLVM_VERSION_MAJOR})
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_NAME sluice)
  set(CPACK_PACKAGE_CONTACT "The Sluice project")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "clang-${llvm}, lld-${llvm}, libllvm${llvm}, libstdc++6, libgcc-s1, libc6 (>= 2.35)")
  # For -fopenmp and for sluice-bench.
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libomp-${llvm}-dev, python3")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "flang-${llvm}, verilator")
  include(CPack)
endif()
