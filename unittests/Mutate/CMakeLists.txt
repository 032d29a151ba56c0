# The tests under test/Robustness run this.
sluice_add_tool(mutate-ir SOURCES Main.cpp Mutations.cpp)
set_target_properties(mutate-ir PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/unittests)
