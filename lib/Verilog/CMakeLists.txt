# The operators are compiled in, so that the tool and the back end need no data files.
# A module whose ports or latency change gets a new name, as users keep top levels that rely on them.
set(operators sl_buffer sl_control sl_divide sl_fcompare sl_fextreme sl_float_add sl_float_divide
  sl_float_fma sl_float_integral sl_float_multiply sl_float_normal sl_float_resize sl_float_round
  sl_float_sqrt sl_float_to_int sl_funpack sl_int_to_float sl_pipe sl_product sl_shift_left
  sl_shift_right sl_table sl_wide_add)
set(mover sl_arbiter sl_bursts sl_counter sl_dimension sl_each_inside sl_feeder sl_fifo sl_inside sl_master
  sl_reader sl_registers sl_skew sl_walker sl_wrap sl_writer)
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

add_library(SluiceVerilog STATIC Cache.cpp Cells.cpp Generate.cpp Instance.cpp Model.cpp
  Testbench.cpp Verilate.cpp Core/Marks.cpp Core/Model.cpp Core/Package.cpp Core/Plan.cpp Core/Top.cpp)
sluice_configure_target(SluiceVerilog)
target_include_directories(SluiceVerilog PRIVATE . ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(SluiceVerilog PUBLIC SluiceSPD ${CMAKE_DL_LIBS})
target_compile_definitions(SluiceVerilog PRIVATE
  SLUICE_MODEL_COMPILER="${LLVM_TOOLS_BINARY_DIR}/clang++")
set_source_files_properties(Model.cpp Core/Model.cpp PROPERTIES COMPILE_OPTIONS -O2)
