# Sets `result` to a message if a compiler of this project cannot load the plugin.
function(sluice_check_compilers major result)
  set(${result} "" PARENT_SCOPE)
  foreach(language C CXX)
    set(found "${CMAKE_${language}_COMPILER_ID} ${CMAKE_${language}_COMPILER_VERSION}")
    if(CMAKE_${language}_COMPILER_LOADED AND NOT found MATCHES "^Clang ${major}\\.")
      string(CONCAT text "Sluice needs clang ${major}, but the ${language} compiler is ${found}. "
        "Configure with CC=clang-${major} CXX=clang++-${major}.")
      set(${result} "${text}" PARENT_SCOPE)
    endif()
  endforeach()
endfunction()
