# Runs PROGRAM under GDB with SCRIPT, and reads what that says.
execute_process(OUTPUT_VARIABLE text ERROR_VARIABLE text COMMAND "${GDB}" -nx -batch -ex "source ${SCRIPT}"
    -ex "break stop_here" -ex run -ex backtrace -ex "echo end of backtrace\\n" -ex ts-tasks -ex continue "${PROGRAM}")

function(expect pattern)
    if(NOT text MATCHES "${pattern}" OR text MATCHES "Backtrace stopped|corrupt|[?][?] [(]|Python Exception")
        message(FATAL_ERROR "Expected clean stacks that match '${pattern}' in:\n${text}")
    endif()
endfunction()

set(frames "(  #[^\n]*\n)*  #[0-9]+ +")
expect("#0 +stop_here.*tsi_fiber_main.*first_frame[^\n]*\nend of backtrace")
expect("node 'parent' [(][^\n]*debuggee.c:[0-9]+[)]\n${frames}wait_in_here at [^\n]*\n${frames}await_child at")
expect("\ntask [(][^\n]*\n${frames}wait_in_here at [^\n]*debuggee.c:[0-9]+\n")
expect("task 'early' [(][^\n]*[)]: ready, and waits for its own thread, Thread 1\n${frames}wait_in_here at")
expect("first_frame[^\n]*\n3 suspended.*exited normally")

execute_process(OUTPUT_VARIABLE text ERROR_VARIABLE text COMMAND "${GDB}" -nx -batch
    -ex run -ex backtrace -ex continue -ex backtrace --args "${PROGRAM}" report)
expect("SIGTRAP.* fail_an_ensure [(].*SIGTRAP.* break_a_rule [(]")
