# play(BEHAVIOUR MISHAP EXIT_CODE PATTERN VARIABLE=VALUE...) runs player.c, and matches what it says on stderr.
function(play behaviour mishap code pattern)
    execute_process(COMMAND "${CMAKE_COMMAND}" -E env ${ARGN} ${EMULATOR} "${PLAYER}" ${mishap}
        RESULT_VARIABLE result ERROR_VARIABLE errors)
    if(NOT result EQUAL code OR NOT errors MATCHES "${pattern}")
        message(SEND_ERROR "It is not so that ${behaviour}. The player ended with ${result}, and said:\n${errors}")
    endif()
endfunction()

set(record TS_DIGEST_RECORD=player.digest)
set(check TS_DIGEST_CHECK=player.digest)

play("recording works" none 0 ".*" ${record})
play("the same program matches" none 0 "10 of the recording's 10 runs checked" ${check})
play("a shuffled one matches" none 0 "10 of the recording's 10 runs checked" ${check} TS_SHUFFLE=3)
play("a difference is fatal" cheat 1
    "fatal: TS_DIGEST_CHECK: .* run 3 of graph \"simulation\".* \"score\" .* after node \"count\" .player.c:" ${check})
play("one graph can be chosen" flicker 0 "5 of the recording's 10 runs checked" ${check} TS_DIGEST_GRAPH=simulation)
play("a name that no graph has is told" none 0 "no graph with the name in TS_DIGEST_GRAPH" ${check} TS_DIGEST_GRAPH=sim)
play("another graph is fatal" extra 1 "from another graph, at run 0 of graph \"simulation\".*node \"extra\"" ${check})

play("a crash keeps the runs so far" crash 0 ".*" ${record})
play("a short recording checks what it has" none 0 "the recording lacks.*6 of the recording's 6 runs checked" ${check})

play("a foreign file is refused" none 1 "TS_DIGEST_CHECK: .* is not a digest" TS_DIGEST_CHECK=${CMAKE_CURRENT_LIST_FILE})
play("a bad path is refused" none 1 "TS_DIGEST_RECORD: could not write" TS_DIGEST_RECORD=no/such.digest)
file(REMOVE player.digest)
