sluice_add_tool(sluice-spd SOURCES Files.cpp Main.cpp Numbers.cpp Reports.cpp DEPENDS SluiceTargetSPD)
set_source_files_properties(Main.cpp PROPERTIES COMPILE_DEFINITIONS SLUICE_VERSION="${PROJECT_VERSION}")
