sluice_add_unittest(SPDTests SOURCES DivisionTest.cpp Fuzz.cpp ParserTest.cpp DEPENDS SluiceTargetSPD)
target_compile_definitions(SPDTests PRIVATE SLUICE_SEEDS="${PROJECT_SOURCE_DIR}/test/SPD/Inputs")
