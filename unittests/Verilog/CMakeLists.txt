sluice_add_unittest(VerilogTests SOURCES OperatorTest.cpp DEPENDS SluiceVerilog)
set_tests_properties(VerilogTests PROPERTIES
  ENVIRONMENT SLUICE_CACHE_DIR=${PROJECT_BINARY_DIR}/test/cache)
