sluice_add_tool(sluice-spd SOURCES Files.cpp Main.cpp Reports.cpp DEPENDS SluiceSPDEmit)
