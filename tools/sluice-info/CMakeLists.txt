add_executable(sluice-info Main.cpp)
sluice_configure_target(sluice-info)
target_compile_definitions(sluice-info PRIVATE SLUICE_VERSION="${PROJECT_VERSION}")
target_link_libraries(sluice-info PRIVATE sluice-rt)
