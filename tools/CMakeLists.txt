# Programs in bin/.
add_subdirectory(sluice-cc)
