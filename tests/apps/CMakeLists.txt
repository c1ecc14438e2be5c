# Other people's applications. Only `scripts/test apps` installs and runs them.
include(${PROJECT_SOURCE_DIR}/cmake/python_tests.cmake)
missive_add_python_tests(apps)
set_tests_properties(apps.fetch_content PROPERTIES TIMEOUT 1000)
