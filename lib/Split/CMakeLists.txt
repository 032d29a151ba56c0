sluice_add_library(SluiceSplit
  SOURCES
    Accesses.cpp
    Addresses.cpp
    Annotations.cpp
    Blocks.cpp
    Capture.cpp
    CleanUp.cpp
    Cost.cpp
    DebugInfo.cpp
    Edits.cpp
    Figure.cpp
    Flow.cpp
    FlowMemory.cpp
    Frequencies.cpp
    Gather.cpp
    HoldLoops.cpp
    Indices.cpp
    Initializers.cpp
    Instances.cpp
    Layout.cpp
    Marks.cpp
    Members.cpp
    Object.cpp
    Offset.cpp
    Plan.cpp
    Rewrite.cpp
    Roots.cpp
    Shadows.cpp
    Shape.cpp
    Specialise.cpp
    Split.cpp
    Types.cpp
    Vectors.cpp
    Visits.cpp
  DEPENDS SluiceSupport)
# std::stable_sort in libstdc++ 12 calls a function that the same library deprecates.
target_compile_options(SluiceSplit PRIVATE -Wno-deprecated-declarations)
