add_executable(middleware main.c)
target_link_libraries(middleware PRIVATE ts::ts)
add_sample_test(middleware middleware)
