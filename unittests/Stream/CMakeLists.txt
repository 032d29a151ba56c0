sluice_add_unittest(StreamTests SOURCES StreamTest.cpp DEPENDS SluiceStream)
