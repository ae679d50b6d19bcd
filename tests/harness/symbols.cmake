# Each check's code, state and text must be in the library if the check is on, and absent if it is off.
# The first half keeps the second honest. Takes NM, LIBRARY, CHECKS and RULES.
cmake_minimum_required(VERSION 3.21)

execute_process(COMMAND "${NM}" -A "${LIBRARY}" OUTPUT_VARIABLE symbols ERROR_QUIET COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "," ";" rules "${RULES}")

# It may call malloc, behind the back of the user's allocator.
if(symbols MATCHES "[^\n]* _?qsort[^\n]*")
    message(SEND_ERROR "use base/sort.h in place of qsort: ${CMAKE_MATCH_0}")
endif()

function(expect enabled text)
    file(STRINGS "${LIBRARY}" found REGEX "${text}" LIMIT_COUNT 1)
    if(enabled AND found STREQUAL "")
        message(SEND_ERROR "the text '${text}' is missing")
    elseif(NOT enabled AND NOT found STREQUAL "")
        message(SEND_ERROR "the text '${text}' belongs to a check that is off")
    endif()
    foreach(symbol IN LISTS ARGN)
        if(enabled AND NOT symbols MATCHES " _?${symbol}")
            message(SEND_ERROR "the symbol ${symbol} is missing")
        elseif(NOT enabled AND symbols MATCHES "[^\n]* _?${symbol}[^\n]*")
            message(SEND_ERROR "this belongs to a check that is off: ${CMAKE_MATCH_0}")
        endif()
    endforeach()
endfunction()

function(expect_rule rule)
    set(enabled FALSE)
    if(rule IN_LIST rules)
        set(enabled TRUE)
    endif()
    expect(${enabled} "^(%s)?${rule}: " ${ARGN})
endfunction()

expect_rule(in_task_sync tsi_on_sync)
expect_rule(await_under_guard tsi_wait_under_guard)
expect_rule(access_rank tsi_on_holder_)
expect_rule(circular_wait tsi_cycles_ tsi_blockage_ tsi_async_of_turn tsi_node_of_turn tsi_on_timers_polled)
expect_rule(deadlock_net tsi_park_under_net tsi_net_ tsi_on_external_wait_ tsi_on_body_pinned_to_visitor)

expect(${CHECKS} "^undeclared write" tsi_region tsi_owned_blocks_ tsi_report_access tsi_on_object_ tsi_on_graph_)
expect(${CHECKS} "^use of a released handle" tsi_on_stale_handle tsi_heap_walk tsi_dump_handles)
expect(${CHECKS} "^stack overflow: " tsi_os_catch_overflows tsi_on_thread_serves)
expect(${CHECKS} "^ts: ensure failed")

list(REMOVE_ITEM rules await_under_guard)
set(watching FALSE)
if(CHECKS OR rules)
    set(watching TRUE)
endif()
expect(${watching} "no relaxed scope is open" tsi_census_ tsi_waits_ tsi_on_wait_ tsi_relax tsi_dump_frozen
    tsi_stack_pool_lock tsi_timers_look tsi_turn_of_async tsi_running_ tsi_ready_work_ tsi_node_of_job
    tsi_member_of_job)

# Whatever is added later: no hook at all, and the public calls that remain keep no state.
expect(${watching} "runs inside %s, which awaits it" tsi_on_)
string(REPLACE ts_flavour_references_ - symbols "${symbols}")
if(NOT watching AND symbols MATCHES "[^\n]*:api\\.c\\.o[^\n]* [bBdDC] [a-z][^\n]*")
    message(SEND_ERROR "the harness keeps state: ${CMAKE_MATCH_0}")
endif()
