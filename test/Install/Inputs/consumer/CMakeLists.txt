cmake_minimum_required(VERSION 3.25)
project(Consumer C)

if(SLUICE_URL)
  include(FetchContent)
  FetchContent_Declare(Sluice GIT_REPOSITORY ${SLUICE_URL} GIT_TAG main)
  FetchContent_MakeAvailable(Sluice)
else()
  find_package(Sluice 0.1 REQUIRED)
endif()

add_executable(laplace ${LAPLACE})
target_compile_definitions(laplace PRIVATE N=64 STEPS=5)
target_link_libraries(laplace PRIVATE Sluice::Sluice)
