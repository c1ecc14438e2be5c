# Runs ${command}, which must end with ${status} and print something that matches ${expected}.
execute_process(COMMAND ${command} RESULT_VARIABLE result OUTPUT_VARIABLE text ERROR_VARIABLE text)
if(NOT result STREQUAL status OR NOT text MATCHES "${expected}")
  message(FATAL_ERROR "Wanted status ${status} and \"${expected}\", got ${result} and:\n${text}")
endif()
