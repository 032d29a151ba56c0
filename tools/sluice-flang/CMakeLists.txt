# It only runs flang, so it builds where that is missing.
add_executable(sluice-flang Constructs.cpp Main.cpp Marking.cpp Source.cpp)
sluice_configure_target(sluice-flang)
target_link_libraries(sluice-flang PRIVATE SluiceDriver)
