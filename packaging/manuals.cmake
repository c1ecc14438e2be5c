# Manual pages. Those of programs with a --help are made from it.

set(man1 share/man/man1)
install(FILES man/mpicc.1 DESTINATION ${man1})

function(add_manual_link name page)
  file(CREATE_LINK ${page}.1 ${CMAKE_CURRENT_BINARY_DIR}/${name}.1 SYMBOLIC)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.1 DESTINATION ${man1})
endfunction()

add_manual_link(mpicxx mpicc)
add_manual_link(mpifort mpicc)

find_program(HELP2MAN help2man)
if(NOT HELP2MAN OR MISSIVE_SANITIZE)
  message(STATUS "The manual pages of mpiexec and missive are left out: they need help2man")
  return()
endif()

function(add_manual name program summary)
  set(page ${CMAKE_CURRENT_BINARY_DIR}/${name}.1)
  set(additions ${CMAKE_CURRENT_SOURCE_DIR}/man/${name}.include)
  add_custom_command(OUTPUT ${page}
    COMMAND ${HELP2MAN} --no-info --name=${summary} --source=Missive --include=${additions}
      --version-string=${PROJECT_VERSION} --output=${page} $<TARGET_FILE:${program}>
    DEPENDS ${program} ${additions}
    VERBATIM)
  add_custom_target(${name}_manual ALL DEPENDS ${page})
  install(FILES ${page} DESTINATION ${man1})
endfunction()

add_manual(mpiexec mpiexec "run a parallel job on Missive")
add_manual(missive missive_command "check, inspect and load the Missive runtime")
add_manual_link(mpirun mpiexec)
