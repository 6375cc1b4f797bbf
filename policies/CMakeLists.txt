file(GLOB sources CONFIGURE_DEPENDS *.c builtin/*.c)
add_library(migpolicy STATIC ${sources})
target_include_directories(migpolicy PUBLIC include)

file(GLOB oracle_sources CONFIGURE_DEPENDS oracle/*.c)
add_library(migpolicy_oracle STATIC EXCLUDE_FROM_ALL ${oracle_sources})
target_link_libraries(migpolicy_oracle PUBLIC migpolicy)

migsim_tests(migpolicy_oracle PkgConfig::GLIB PkgConfig::YAJL)
