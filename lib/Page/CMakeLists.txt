file(READ Page.css style)
file(CONFIGURE OUTPUT Style.inc CONTENT "R\"css(@style@)css\"\n" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Page.css)

sluice_add_library(SluicePage
  SOURCES LayoutFigure.cpp Page.cpp PipelineFigure.cpp
  DEPENDS SluiceSchedule)
target_include_directories(SluicePage PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
