cmake_minimum_required(VERSION 3.25)

include(cmake/DefaultToolchain.cmake)
project(Sluice VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Struct splitting and stream offload for LLVM")
# The value of __SLUICE__.
math(EXPR SLUICE_VERSION_NUMBER
  "${PROJECT_VERSION_MAJOR} * 10000 + ${PROJECT_VERSION_MINOR} * 100 + ${PROJECT_VERSION_PATCH}")

option(SLUICE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(SLUICE_TEST_SANITIZERS "Test the runtime under ASan, UBSan and TSan too" OFF)
option(SLUICE_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/Dependencies.cmake)
include(cmake/SluiceTargets.cmake)

add_subdirectory(lib)
add_subdirectory(tools)
include(cmake/Consumer.cmake)
include(cmake/Install.cmake)
if(SLUICE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(unittests)
  add_subdirectory(test)
endif()
