# Runs PROGRAM under GDB with SCRIPT, and reads what it says of the live process and then of its core.
function(expect text pattern)
    if(NOT text MATCHES "${pattern}" OR text MATCHES "Backtrace stopped|corrupt|[?][?] [(]|Python Exception")
        message(FATAL_ERROR "Expected a clean stack that matches '${pattern}' in:\n${text}")
    endif()
endfunction()

function(expect_tasks text)
    expect("${text}" "node 'parent' [(][^\n]*debuggee.c:[0-9]+[)]\n(  #[^\n]*\n)+")
    expect("${text}" "wait_in_here at [^\n]*debuggee.c:[0-9]+\n(  #[^\n]*\n)*  #[0-9]+ +await_child at")
    expect("${text}" "\ntask [(][^\n]*\n(  #[^\n]*\n)*  #[0-9]+ +wait_in_here at")
    expect("${text}" "first_frame[^\n]*\n2 suspended")
endfunction()

set(gdb "${GDB}" -nx -batch -ex "source ${SCRIPT}")
set(core "${PROGRAM}.core")
execute_process(OUTPUT_VARIABLE live ERROR_VARIABLE live COMMAND ${gdb} -ex "break stop_here" -ex run -ex backtrace
    -ex "echo end of backtrace\\n" -ex ts-tasks -ex "generate-core-file ${core}" -ex continue "${PROGRAM}")
execute_process(OUTPUT_VARIABLE dead ERROR_VARIABLE dead COMMAND ${gdb} -ex ts-tasks "${PROGRAM}" "${core}")
file(REMOVE "${core}")

expect("${live}" "#0 +stop_here.*tsi_strand_main.*first_frame[^\n]*\nend of backtrace.*exited normally")
expect_tasks("${live}")
expect_tasks("${dead}")
