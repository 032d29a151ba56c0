# The runtime is linked in, without LLVM, and finds the mock back ends beside the program.
find_library(SLUICE_OPENMP_LIBRARY omp HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
add_library(RuntimeTestObjects OBJECT DeviceTest.cpp GeometryTest.cpp HorizonTest.cpp MatchTest.cpp
  OverlapTest.cpp PlacesTest.cpp PlannerTest.cpp Program.cpp RaceTest.cpp SavingsTest.cpp
  SessionTest.cpp SharedMappingsTest.cpp SpareMemoryTest.cpp WindowRaceTest.cpp)
sluice_configure_target(RuntimeTestObjects)
target_link_libraries(RuntimeTestObjects PRIVATE SluiceRuntimeObjects
  PUBLIC GTest::gtest_main ${SLUICE_OPENMP_LIBRARY})
set_source_files_properties(Nest.cpp PROPERTIES COMPILE_OPTIONS -O2)
set_source_files_properties(SessionTest.cpp PROPERTIES COMPILE_OPTIONS -fopenmp)

add_library(MockBackend MODULE MockBackend.cpp)
sluice_configure_target(MockBackend)
target_compile_options(MockBackend PRIVATE -O2)
target_include_directories(MockBackend PRIVATE ${PROJECT_SOURCE_DIR}/lib/Runtime)
set_target_properties(MockBackend PROPERTIES PREFIX "" OUTPUT_NAME mock
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/sluice)
add_custom_command(TARGET MockBackend POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink mock.so sluice/cuda.so)

# The tests, on the objects of one build of the runtime. Nest.cpp has the kernels, so it is built
# with the same sanitizers.
function(add_runtime_tests name runtime)
  add_executable(${name} Nest.cpp)
  sluice_configure_target(${name})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} PRIVATE RuntimeTestObjects ${runtime})
  # Lets a test make operator new fail.
  target_link_options(${name} PRIVATE LINKER:--wrap=_Znwm)
  add_dependencies(${name} MockBackend)
  add_test(NAME ${name} COMMAND ${name})
  # The tests start more threads than a machine may have cores.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT
    "OMP_WAIT_POLICY=passive;TSAN_OPTIONS=suppressions='${CMAKE_CURRENT_SOURCE_DIR}/tsan.supp'")
endfunction()

add_runtime_tests(RuntimeTests SluiceRuntimeObjects)

# Builds the runtime again with sanitizers: for the same tests, and as NAME/libsluice-rt.so.1 for
# test/Robustness.
function(add_sanitized_runtime name sanitizers)
  get_target_property(sources SluiceRuntimeObjects SOURCES)
  get_target_property(folder SluiceRuntimeObjects SOURCE_DIR)
  list(TRANSFORM sources PREPEND ${folder}/)
  get_target_property(geometry SluiceRuntimeGeometry SOURCES)
  list(TRANSFORM geometry PREPEND ${folder}/Geometry/)
  set(objects SluiceRuntimeObjects_${name})
  add_library(${objects} OBJECT ${sources} ${geometry})
  sluice_configure_target(${objects})
  target_compile_options(${objects} PRIVATE -O1 -UNDEBUG -gline-tables-only
    PUBLIC -fsanitize=${sanitizers} -fno-sanitize-recover=all -fno-sanitize=function)
  target_link_options(${objects} PUBLIC -fsanitize=${sanitizers})
  target_include_directories(${objects} PUBLIC ${folder})
  target_link_libraries(${objects} PUBLIC ${CMAKE_DL_LIBS})

  add_library(sluice-rt_${name} SHARED)
  target_link_libraries(sluice-rt_${name} PRIVATE ${objects})
  set_target_properties(sluice-rt_${name} PROPERTIES OUTPUT_NAME sluice-rt SOVERSION 1
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name})

  add_runtime_tests(RuntimeTests_${name} ${objects})
  set_target_properties(${objects} RuntimeTests_${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

if(SLUICE_TEST_SANITIZERS)
  add_sanitized_runtime(address address,undefined)
  add_sanitized_runtime(thread thread)
endif()
