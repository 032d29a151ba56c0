find_package(GTest REQUIRED)
add_subdirectory(Schedule)
add_subdirectory(Verilog)
add_subdirectory(SPD)
