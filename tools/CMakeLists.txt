# Programs in bin/.
add_subdirectory(reference)
add_subdirectory(sluice-bench)
add_subdirectory(sluice-cc)
add_subdirectory(sluice-flang)
add_subdirectory(sluice-info)
add_subdirectory(sluice-spd)
