# Not installed: it writes parts of the documentation from the compiler's tables.
sluice_add_tool(sluice-reference SOURCES Main.cpp DEPENDS SluiceSupport)
set_target_properties(sluice-reference PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)

add_custom_target(sluice-update-docs
  COMMAND sluice-reference diagnostics > diagnostics.md
  COMMAND sluice-reference options > options.md
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/docs)
