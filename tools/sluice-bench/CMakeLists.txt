# The script finds its package, the benchmarks and the examples in ../share/sluice.
configure_file(sluice-bench ${PROJECT_BINARY_DIR}/bin/sluice-bench @ONLY)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/sluice)
foreach(folder ${CMAKE_CURRENT_SOURCE_DIR}/sluice_bench ${PROJECT_SOURCE_DIR}/benchmarks
    ${PROJECT_SOURCE_DIR}/examples)
  get_filename_component(name ${folder} NAME)
  file(CREATE_LINK ${folder} ${PROJECT_BINARY_DIR}/share/sluice/${name} SYMBOLIC)
  install(DIRECTORY ${folder} DESTINATION share/sluice PATTERN __pycache__ EXCLUDE PATTERN .* EXCLUDE)
endforeach()
install(PROGRAMS ${PROJECT_BINARY_DIR}/bin/sluice-bench DESTINATION bin)
