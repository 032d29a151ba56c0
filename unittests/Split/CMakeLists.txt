sluice_add_unittest(SplitTests SOURCES IndicesTest.cpp SplitTests.cpp DEPENDS SluiceSplit)
target_include_directories(SplitTests PRIVATE ${PROJECT_SOURCE_DIR}/lib/Split)
