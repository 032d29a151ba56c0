sluice_add_library(SluiceStream
  SOURCES Alignment.cpp AnyData.cpp Evaluate.cpp Flows.cpp IR.cpp InPlace.cpp Interpreter.cpp Lexer.cpp
    Lowering.cpp NodeBuilder.cpp Parser.cpp Printer.cpp Verifier.cpp
  DEPENDS SluiceSupport)
