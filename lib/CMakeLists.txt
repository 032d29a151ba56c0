add_subdirectory(Support)
add_subdirectory(Split)
add_subdirectory(Stream)
add_subdirectory(Schedule)
add_subdirectory(SPD)
add_subdirectory(Verilog)
add_subdirectory(CodeGen)
add_subdirectory(Extract)
add_subdirectory(Offload)

add_subdirectory(Frontend)
add_subdirectory(Plugin)

add_subdirectory(Runtime)
