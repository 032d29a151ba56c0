sluice_add_library(SluiceExtract
  SOURCES
    Cases.cpp NeighbourTables.cpp Roles.cpp
    Callees.cpp Complex.cpp Guesses.cpp Postpone.cpp ShortLoops.cpp
    Accesses.cpp Body.cpp CanonicalNest.cpp Carried.cpp Claims.cpp Constants.cpp Edges.cpp Folds.cpp Loops.cpp
    Markers.cpp Masks.cpp MathCalls.cpp MathGuards.cpp Nest.cpp Normalize.cpp Operations.cpp Polyhedral.cpp
    Polynomial.cpp Prepare.cpp Tidy.cpp Spellings.cpp StaleReads.cpp Streams.cpp Stub.cpp Subscripts.cpp Translate.cpp Traps.cpp
    Unroll.cpp Variables.cpp
    BoundText.cpp Members.cpp Names.cpp
    AddressFlow.cpp Directives.cpp Outlined.cpp TeamCode.cpp TeamForks.cpp TeamVariables.cpp Teams.cpp
    Distribute.cpp Launches.cpp LoopTree.cpp OuterLoop.cpp PrivateArrays.cpp Replay.cpp Shape.cpp Skips.cpp Slants.cpp Slices.cpp
    Unblock.cpp
    Colours.cpp Dependences.cpp Interchange.cpp PolyhedralText.cpp
    Fortran/Arithmetic.cpp Fortran/Assumptions.cpp Fortran/Buffers.cpp Fortran/Declarations.cpp
    Fortran/Descriptors.cpp Fortran/DoLoops.cpp Fortran/Joins.cpp Fortran/Library.cpp Fortran/Marks.cpp
    Fortran/SharedLoops.cpp Fortran/TeamVariables.cpp Fortran/Teams.cpp Fortran/Temporaries.cpp Fortran/Where.cpp
  DEPENDS SluiceStream)
set_source_files_properties(Polyhedral.cpp PolyhedralText.cpp
  PROPERTIES COMPILE_OPTIONS "-isystem${SLUICE_POLLY_DIR}")
