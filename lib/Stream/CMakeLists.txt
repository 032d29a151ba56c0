sluice_add_library(SluiceStream SOURCES IR.cpp DEPENDS SluiceSupport)
