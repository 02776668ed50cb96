cmake_minimum_required(VERSION 3.23)
project(greet VERSION 1.0 LANGUAGES C CXX)

include(CheckSymbolExists)
check_symbol_exists(getlogin unistd.h HAVE_GETLOGIN)
configure_file(src/config.h.in config.h)

add_library(greet SHARED src/greet.c)
target_sources(greet PUBLIC FILE_SET HEADERS BASE_DIRS include FILES include/greet/greet.h)
target_include_directories(greet PRIVATE ${PROJECT_BINARY_DIR})
set_target_properties(greet PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 1)

add_executable(hello src/hello.cpp)
target_link_libraries(hello PRIVATE greet)
set_target_properties(hello PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")

enable_testing()
add_test(NAME greets COMMAND hello kiln)
set_tests_properties(greets PROPERTIES PASS_REGULAR_EXPRESSION "Hello, kiln")

install(TARGETS greet hello EXPORT greet FILE_SET HEADERS)
install(EXPORT greet NAMESPACE greet:: FILE greetConfig.cmake DESTINATION lib/cmake/greet)
