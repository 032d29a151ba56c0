# Finds LLVM 22, and checks that its shared library carries Polly and isl.
find_package(LLVM 22.1 CONFIG HINTS /usr/lib/llvm-22/lib/cmake/llvm)
if(NOT LLVM_FOUND)
  message(FATAL_ERROR "Sluice needs LLVM 22.1. Run tools/check to install it, or set LLVM_DIR.")
endif()

# Linking libPolly.a as well would register Polly's options twice and abort the host.
include(CheckLibraryExists)
check_library_exists(LLVM isl_ctx_alloc ${LLVM_LIBRARY_DIR} SLUICE_LLVM_HAS_ISL)
find_path(SLUICE_POLLY_DIR ScopInfo.h PATHS ${LLVM_INCLUDE_DIRS} PATH_SUFFIXES polly NO_DEFAULT_PATH)
if(NOT SLUICE_LLVM_HAS_ISL OR NOT SLUICE_POLLY_DIR)
  message(FATAL_ERROR "Sluice needs an LLVM with Polly linked in, and Polly's headers (libpolly-22-dev).")
endif()
