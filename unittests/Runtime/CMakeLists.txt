# The runtime is linked in, without LLVM, and finds the mock back ends beside the program.
add_executable(RuntimeTests DeviceTest.cpp MatchTest.cpp Nest.cpp OverlapTest.cpp PlannerTest.cpp
  Program.cpp SessionTest.cpp)
sluice_configure_target(RuntimeTests)
set_target_properties(RuntimeTests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set_source_files_properties(Nest.cpp PROPERTIES COMPILE_OPTIONS -O2)
set_source_files_properties(SessionTest.cpp PROPERTIES COMPILE_OPTIONS -fopenmp)
target_link_libraries(RuntimeTests PRIVATE SluiceRuntimeObjects GTest::gtest_main)
# Lets a test make operator new fail.
target_link_options(RuntimeTests PRIVATE LINKER:--wrap=_Znwm)

add_library(MockBackend MODULE MockBackend.cpp)
sluice_configure_target(MockBackend)
target_compile_options(MockBackend PRIVATE -O2)
target_include_directories(MockBackend PRIVATE ${PROJECT_SOURCE_DIR}/lib/Runtime)
set_target_properties(MockBackend PROPERTIES PREFIX "" OUTPUT_NAME mock
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/sluice)
add_custom_command(TARGET MockBackend POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink mock.so sluice/cuda.so)
add_dependencies(RuntimeTests MockBackend)

add_test(NAME RuntimeTests COMMAND RuntimeTests)
# The tests start more threads than a machine may have cores.
set_tests_properties(RuntimeTests PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
