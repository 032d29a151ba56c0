cmake_minimum_required(VERSION 3.25)

include(cmake/DefaultToolchain.cmake)
project(Sluice VERSION 0.1.0 LANGUAGES C CXX)

option(SLUICE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(SLUICE_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/Dependencies.cmake)
include(cmake/SluiceTargets.cmake)

add_subdirectory(lib)
add_subdirectory(tools)
if(SLUICE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(unittests)
  add_subdirectory(test)
endif()
