# Programs in bin/.
add_subdirectory(sluice-cc)
add_subdirectory(sluice-info)
