sluice_add_library(SluiceSchedule
  SOURCES Interior.cpp Pipeline.cpp Printer.cpp
  DEPENDS SluiceStream)
