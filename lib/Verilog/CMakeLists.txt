# The operators are compiled in, so that the tool and the back end need no data files.
set(operators sl_align sl_buffer sl_control sl_divide sl_fadd sl_fcompare sl_fdiv sl_fextreme
  sl_fintegral sl_fma sl_fmul sl_fresize sl_fround sl_fsqrt sl_ftoi sl_funpack sl_itof
  sl_normalize sl_pipe sl_table)
set(mover sl_arbiter sl_bursts sl_counter sl_dimension sl_feeder sl_fifo sl_inside sl_master
  sl_reader sl_registers sl_walker sl_writer)
list(TRANSFORM operators PREPEND Operators/)
list(TRANSFORM mover PREPEND Mover/)
set(table "")
foreach(path ${operators} ${mover})
  cmake_path(GET path FILENAME name)
  file(READ ${path}.v text)
  string(APPEND table "{\"${name}\", R\"verilog(${text})verilog\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path}.v)
endforeach()
file(CONFIGURE OUTPUT Operators.inc CONTENT "@table@" @ONLY)

add_library(SluiceVerilog STATIC Cache.cpp Generate.cpp Instance.cpp Model.cpp Testbench.cpp
  Verilate.cpp Core/Model.cpp Core/Package.cpp Core/Plan.cpp Core/Top.cpp)
sluice_configure_target(SluiceVerilog)
target_include_directories(SluiceVerilog PRIVATE . ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(SluiceVerilog PUBLIC SluiceSPD ${CMAKE_DL_LIBS})
target_compile_definitions(SluiceVerilog PRIVATE
  SLUICE_MODEL_COMPILER="${LLVM_TOOLS_BINARY_DIR}/clang++")
set_source_files_properties(Model.cpp Core/Model.cpp PROPERTIES COMPILE_OPTIONS -O2)
