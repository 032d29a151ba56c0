configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
find_program(SLUICE_LIT NAMES lit llvm-lit lit.py HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
add_test(NAME lit COMMAND ${SLUICE_LIT} -sv ${CMAKE_CURRENT_BINARY_DIR})
