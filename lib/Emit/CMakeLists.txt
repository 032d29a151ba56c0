# What the targets that print source share.
sluice_add_library(SluiceEmit
  SOURCES Body.cpp Expressions.cpp Source.cpp
  DEPENDS SluiceCodeGen)
