sluice_add_library(SluiceSchedule
  SOURCES CopyBack.cpp Interior.cpp Pipeline.cpp Printer.cpp Schedule.cpp Search.cpp Stages.cpp Verifier.cpp Wraps.cpp
    Machines/CPU.cpp Machines/FPGA.cpp Machines/GPU.cpp Machines/SPD.cpp
  DEPENDS SluiceStream)
