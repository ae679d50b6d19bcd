# table.sh puts the four tools side by side. As tests, each is held to what the bugs list.
if(NOT TS_SAFETY_CHECKS)
    return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)

function(add_corpus name)
    add_executable(${name} ${sources})
    target_include_directories(${name} PRIVATE .)
    target_link_libraries(${name} PRIVATE ts_test_support ${ARGN})
endfunction()

function(add_corpus_test program tool)
    add_test(NAME corpus/${tool} COMMAND ${program} ${tool})
    set_tests_properties(corpus/${tool} PROPERTIES TIMEOUT ${TS_TEST_TIMEOUT})
endfunction()

add_corpus(corpus)
if(CMAKE_C_FLAGS MATCHES "-fsanitize=thread")
    add_corpus_test(corpus tsan)
else()
    add_corpus_test(corpus harness)
    add_corpus_test(corpus shuffle)
endif()
if(TS_AUDIT_AVAILABLE)
    add_corpus(corpus_audited ts::audit)
    add_corpus_test(corpus_audited audit)
endif()
