find_path(SLUICE_CLANG_DIR Lex/Pragma.h PATHS ${LLVM_INCLUDE_DIRS} PATH_SUFFIXES clang NO_DEFAULT_PATH)
if(NOT SLUICE_CLANG_DIR)
  message(FATAL_ERROR "Sluice needs clang's headers (libclang-22-dev).")
endif()

# Clang's symbols stay undefined: they come from the clang that loads the module.
add_library(SluiceFrontend MODULE
  Directives.cpp
  Frontend.cpp
  Marking.cpp
  MemberNames.cpp
  OpenMP.cpp
  Pragmas.cpp
  Prescan.cpp
  Rewriter.cpp
  SerialNest.cpp
  Syntax.cpp
  Tokens.cpp
  TwoForms.cpp
  Updates.cpp)
sluice_configure_target(SluiceFrontend)
sluice_use_llvm(SluiceFrontend)
set_target_properties(SluiceFrontend PROPERTIES PREFIX "")
target_compile_definitions(SluiceFrontend PRIVATE SLUICE_VERSION_NUMBER="${SLUICE_VERSION_NUMBER}")
target_link_libraries(SluiceFrontend PRIVATE SluiceSupport ${CMAKE_DL_LIBS})
