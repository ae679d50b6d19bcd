<abi-corpus version="2.1" architecture="elf-amd-x86_64" soname="libts-shipping.so.0.2">
 <elf-function-symbols>
  <elf-symbol name="ts_access_async_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_access_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_accumulator_create_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_accumulator_destroy" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_announce_cxx_" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_audit_exempt_begin" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_audit_exempt_end" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_audit_write_learned" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_audit_write_unused" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_await_all_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_await_any_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_await_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_await_for_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_blocking_begin" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_blocking_call_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_blocking_end" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_cancelled" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_check_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_clock_create_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_clock_destroy" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_clock_wait_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_collect_cause_" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_colouring_add" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_colouring_band" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_colouring_band_count" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_colouring_clear" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_colouring_create_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_colouring_destroy" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_colouring_remove" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_current_token" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_deferred_commit_async_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_deferred_commit_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_deferred_create_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_deferred_create_recorder_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_deferred_destroy" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_deferred_discard_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_deferred_give_up_" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_deferred_use" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_detach" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_digest_compare" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_digest_create" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_digest_destroy" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_digest_load" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_digest_save" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_digest_verdict" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_dump_handles" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_dump_tasks" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_ensure_failed_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_ensure_failure_count" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_error_message" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_error_status" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_external_wait_begin" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_external_wait_end" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_fail" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_fail_because_" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_fail_fatally_" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_fail_with" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_gate_create_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_gate_destroy" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_gate_launch_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_gate_next_async" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_gate_next_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_gate_open" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_gate_step_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_graph_add_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_graph_add_each_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_graph_add_publish_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_graph_clear" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_graph_compile" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_graph_create_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_graph_destroy" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_graph_node_after" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_graph_node_after_named" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_graph_node_before" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_graph_node_before_named" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_graph_node_remove" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_graph_node_result" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_graph_run_async_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_graph_run_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_graph_set_digest" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_graph_set_trace" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_graph_write_dot" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_group_create_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_group_destroy" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_group_launch_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_group_launch_bulk_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_group_wait_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_guard_begin_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_guard_end" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_guard_read_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_guard_try_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_guard_write_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_guarded_adopt_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_guarded_create_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_guarded_destroy" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_guarded_register_block" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_guarded_unregister_block" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_has_failed_" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_hash_bytes" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_holds" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_is_guarded_" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_join_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_join_result_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_launch_after_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_launch_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_now" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_on_every_worker_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_outbox_post" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_outbox_post_slowly_" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_parallel_accumulate_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_parallel_compact_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_parallel_for_async_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_parallel_for_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_parallel_for_coloured_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_parallel_gather_apply_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_parallel_invoke_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_parallel_prefix_sum_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_parallel_reduce_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_parallel_sort_u32_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_parallel_sort_u64_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_poll" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_pump" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_recorder_destroy" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_recorder_use" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_relaxed_begin" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_relaxed_end" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_result" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_run_arg" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_run_scratch" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_scan_stacks" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_scheduler_create" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_scheduler_current_config" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_scheduler_destroy" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_scheduler_running" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_scratch" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_set_deadlock_window" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_set_ensure_handler" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_set_fatal_handler" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_set_relaxed_rules" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_signal_create_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_signal_release" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_signal_reset" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_signal_retain" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_signal_task" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_signal_trigger" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_signal_wait_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_site_of_" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_sleep_async_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_sleep_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_stage" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_stage_abandon" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_stage_begin" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_stage_end" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_status_name" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_sync_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_task_release" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_task_result" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_task_retain" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_this_code_needs_the_library_built_with_TS_ENABLED_RULES_await_under_guard" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_this_code_needs_the_library_built_with_TS_SAFETY_CHECKS_0" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_token_cancel" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_token_cancelled" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_token_create" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_token_create_child" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_token_register" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_token_release" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_token_retain" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_token_unregister" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_trace_clear" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_trace_create" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_trace_destroy" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_trace_report_create" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_trace_report_destroy" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_trace_report_predict" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_trace_report_save" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_trace_report_write" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_try_take" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_union_find_create_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_union_find_destroy" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_union_find_islands" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_union_find_reset" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_union_find_unite" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_versioned_create_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_versioned_create_recorder_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_versioned_destroy" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_versioned_discard_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_versioned_front" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_versioned_give_up_" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_versioned_info_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_versioned_previous" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_versioned_publish_async_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_versioned_publish_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_worker_count" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_worker_index" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="ts_yield" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
 </elf-function-symbols>
 <abi-instr address-size="64" path="ts" language="LANG_C11">
  <array-type-def dimensions="1" type-id="eaa32e2f" size-in-bits="512" id="2095f7e3">
   <subrange length="8" type-id="f0981eec" id="56e0c0b1" />
  </array-type-def>
  <array-type-def dimensions="1" type-id="eaa32e2f" size-in-bits="448" id="20a74104">
   <subrange length="7" type-id="f0981eec" id="16fc326e" />
  </array-type-def>
  <array-type-def dimensions="1" type-id="eaa32e2f" size-in-bits="192" id="20b03b60">
   <subrange length="3" type-id="f0981eec" id="56f209d2" />
  </array-type-def>
  <array-type-def dimensions="1" type-id="eaa32e2f" size-in-bits="128" id="24ae0315">
   <subrange length="2" type-id="f0981eec" id="52efc4ef" />
  </array-type-def>
  <array-type-def dimensions="1" type-id="a84c031d" size-in-bits="768" id="53f428e8">
   <subrange length="96" type-id="f0981eec" id="1df62250" />
  </array-type-def>
  <array-type-def dimensions="1" type-id="a0eb0f08" size-in-bits="4160" id="d50cafef">
   <subrange length="65" type-id="f0981eec" id="b50e2e4a" />
  </array-type-def>
  <array-type-def dimensions="1" type-id="eaa32e2f" size-in-bits="320" id="e4a26562">
   <subrange length="5" type-id="f0981eec" id="53010e10" />
  </array-type-def>
  <array-type-def dimensions="1" type-id="eaa32e2f" size-in-bits="384" id="e4a4a3f9">
   <subrange length="6" type-id="f0981eec" id="52fa524b" />
  </array-type-def>
  <array-type-def dimensions="1" type-id="eaa32e2f" size-in-bits="64" id="e4ab5fbe">
   <subrange length="1" type-id="f0981eec" id="52f813b4" />
  </array-type-def>
  <class-decl name="_IO_FILE" is-struct="yes" id="ec1ed955" is-declaration-only="yes" />
  <class-decl name="ts_access_options" size-in-bits="640" is-struct="yes" visibility="default" id="f17b5722">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="token" type-id="2aeba7c0" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="between_runs" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="reserved" type-id="20a74104" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_accumulator" is-struct="yes" id="52921a99" is-declaration-only="yes" />
  <class-decl name="ts_accumulator_options" size-in-bits="704" is-struct="yes" visibility="default" id="b466e5bc">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="" type-id="ac5ab599" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="identity" type-id="eaa32e2f" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="reserved" type-id="2095f7e3" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_allocator" size-in-bits="704" is-struct="yes" visibility="default" id="8ea8d892">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="allocate" type-id="c9bbbd5e" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="deallocate" type-id="242fa526" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="user" type-id="eaa32e2f" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="reserved" type-id="2095f7e3" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_branch" size-in-bits="128" is-struct="yes" visibility="default" id="864c4ac5">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="fn" type-id="b4df7c3c" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="arg" type-id="eaa32e2f" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_clock" is-struct="yes" id="649ba7dd" is-declaration-only="yes" />
  <class-decl name="ts_clock_options" size-in-bits="640" is-struct="yes" visibility="default" id="bae7af08">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="token" type-id="2aeba7c0" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="reserved" type-id="2095f7e3" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_collector" size-in-bits="832" is-struct="yes" visibility="default" id="a8a7fd98">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="lock" type-id="b7f9d8e6" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="unlock" type-id="b7f9d8e6" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="get_base" type-id="5ad9edb6" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="set_base" type-id="debb4ee8" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="user" type-id="eaa32e2f" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="reserved" type-id="2095f7e3" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_colouring" is-struct="yes" id="d1a9fe23" is-declaration-only="yes" />
  <class-decl name="ts_colouring_options" size-in-bits="640" is-struct="yes" visibility="default" id="37d3fb6a">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="colours" type-id="f0981eeb" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="96">
    <var-decl name="entities_per_item" type-id="f0981eeb" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="reserved" type-id="2095f7e3" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_column" size-in-bits="192" is-struct="yes" visibility="default" id="c5bde3a7">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="items" type-id="eaa32e2f" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="item_size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="from" type-id="eaa32e2f" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_commit_options" size-in-bits="640" is-struct="yes" visibility="default" id="3e7cda61">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="priority" type-id="e4e698ce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="token" type-id="2aeba7c0" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="reserved" type-id="2095f7e3" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_compile_options" size-in-bits="704" is-struct="yes" visibility="default" id="0e7bdb27">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="on_implicit_order" type-id="2a34d7b3" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="implicit_order_arg" type-id="eaa32e2f" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="refuse_implicit_order" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="136">
    <var-decl name="declared_order_is_intent" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="144">
    <var-decl name="first_come" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="160">
    <var-decl name="runs_in_flight" type-id="f0981eeb" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="learn_uses" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="reserved" type-id="20a74104" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_deferred" is-struct="yes" id="4d23fc2a" is-declaration-only="yes" />
  <class-decl name="ts_deferred_options" size-in-bits="640" is-struct="yes" visibility="default" id="aebf308b">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="max_bytes" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="reserved" type-id="2095f7e3" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_digest" is-struct="yes" id="c8e9675d" is-declaration-only="yes" />
  <class-decl name="ts_digest_comparison" size-in-bits="3072" is-struct="yes" visibility="default" id="3026d8d7">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="compared" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="unmatched" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="run" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="node_index" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="graph" type-id="53f428e8" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1024">
    <var-decl name="node" type-id="53f428e8" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1792">
    <var-decl name="object" type-id="53f428e8" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="2560">
    <var-decl name="reserved" type-id="2095f7e3" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_digest_options" size-in-bits="704" is-struct="yes" visibility="default" id="927dde88">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="record_path" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="check_path" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="max_bytes" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="reserved" type-id="2095f7e3" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_every_worker_options" size-in-bits="640" is-struct="yes" visibility="default" id="dd285b02">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="priority" type-id="e4e698ce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="reserved" type-id="2095f7e3" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_front_info" size-in-bits="704" is-struct="yes" visibility="default" id="c4852745">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="serial" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="time_ns" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="previous_time_ns" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="reserved" type-id="2095f7e3" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_gate" is-struct="yes" id="18cc4092" is-declaration-only="yes" />
  <class-decl name="ts_gate_options" size-in-bits="640" is-struct="yes" visibility="default" id="16452e83">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="priority" type-id="e4e698ce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="reserved" type-id="2095f7e3" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_graph" is-struct="yes" id="086f9ec7" is-declaration-only="yes" />
  <class-decl name="ts_graph_edge_options" size-in-bits="576" is-struct="yes" visibility="default" id="2c71da48">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="optional" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="reserved" type-id="2095f7e3" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_graph_node" is-struct="yes" id="2440b074" is-declaration-only="yes" />
  <class-decl name="ts_graph_node_options" size-in-bits="1088" is-struct="yes" visibility="default" id="9ef4f3c9">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="priority" type-id="e4e698ce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="96">
    <var-decl name="pinned" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="104">
    <var-decl name="run_inline" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="arg_size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="arg_destroy" type-id="c80921a1" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="affinity" type-id="2e5c01ba" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="288">
    <var-decl name="worker" type-id="f0981eeb" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="stack_size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="enabled" type-id="ab2b83dc" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="result_size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="result_destroy" type-id="c80921a1" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="576">
    <var-decl name="may_migrate" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="608">
    <var-decl name="phase" type-id="95e97e5e" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="640">
    <var-decl name="result_hash" type-id="af683e83" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="704">
    <var-decl name="arg_construct" type-id="f0524fa8" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="768">
    <var-decl name="reserved" type-id="e4a26562" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_graph_options" size-in-bits="640" is-struct="yes" visibility="default" id="77873796">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="priority" type-id="e4e698ce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="reserved" type-id="2095f7e3" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_group" is-struct="yes" id="aeb0b70c" is-declaration-only="yes" />
  <class-decl name="ts_group_options" size-in-bits="640" is-struct="yes" visibility="default" id="8d748571">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="token" type-id="2aeba7c0" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="reserved" type-id="2095f7e3" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_guarded" is-struct="yes" id="9c706bef" is-declaration-only="yes" />
  <class-decl name="ts_guarded_options" size-in-bits="832" is-struct="yes" visibility="default" id="95aaf0ee">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="initial" type-id="eaa32e2f" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="alignment" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="rank" type-id="f0981eeb" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="destroy" type-id="c80921a1" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="hash" type-id="af683e83" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="hash_user" type-id="eaa32e2f" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="construct" type-id="f0524fa8" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="reserved" type-id="e4a26562" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_implicit_order" size-in-bits="832" is-struct="yes" visibility="default" id="fdc6a1bd">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="first" type-id="03846d32" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="second" type-id="03846d32" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="object" type-id="f75da578" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="first_mode" type-id="f08233c1" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="224">
    <var-decl name="second_mode" type-id="f08233c1" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="message" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="reserved" type-id="2095f7e3" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_indices" size-in-bits="128" is-struct="yes" visibility="default" id="8aeb9af2">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="at" type-id="a6798dcc" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="count" type-id="b59d7dce" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_invoke_options" size-in-bits="704" is-struct="yes" visibility="default" id="5c05d478">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="priority" type-id="e4e698ce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="token" type-id="2aeba7c0" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="reserved" type-id="2095f7e3" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_islands" size-in-bits="768" is-struct="yes" visibility="default" id="aa1bcccd">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="island_of" type-id="a6798dcc" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="members" type-id="a6798dcc" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="starts" type-id="a6798dcc" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="reserved" type-id="2095f7e3" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_outbox" is-struct="yes" id="341e0ac0" is-declaration-only="yes" />
  <class-decl name="ts_outbox_room_" size-in-bits="192" is-struct="yes" visibility="default" id="d2322117">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="target" type-id="90421557" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="targets_end" type-id="a6798dcc" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="message" type-id="26a90f95" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_outbox_start_" size-in-bits="256" is-struct="yes" visibility="default" id="c2169b18">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="target_count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="message_size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="bin_shift" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="rooms" type-id="528dd05f" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_parallel_options" size-in-bits="960" is-struct="yes" visibility="default" id="47f0d563">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="priority" type-id="e4e698ce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="96">
    <var-decl name="balance" type-id="d94ede6e" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="grain" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="max_workers" type-id="f0981eeb" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="token" type-id="2aeba7c0" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="arg_size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="arg_destroy" type-id="c80921a1" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="arg_construct" type-id="f0524fa8" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="borrow" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="576">
    <var-decl name="reserved" type-id="e4a4a3f9" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_pattern_options" size-in-bits="832" is-struct="yes" visibility="default" id="7def0fcc">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="priority" type-id="e4e698ce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="grain" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="max_workers" type-id="f0981eeb" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="token" type-id="2aeba7c0" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="reserved" type-id="2095f7e3" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_profiler" size-in-bits="960" is-struct="yes" visibility="default" id="cb062114">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="body_begin" type-id="b8cb41e9" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="body_end" type-id="b8cb41e9" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="body_suspend" type-id="b8cb41e9" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="body_resume" type-id="b8cb41e9" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="worker_sleep" type-id="6da70013" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="worker_wake" type-id="6da70013" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="user" type-id="eaa32e2f" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="reserved" type-id="2095f7e3" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_profiler_body" size-in-bits="768" is-struct="yes" visibility="default" id="ef8b35e1">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="kind" type-id="234affe2" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="site" type-id="bede3289" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="id" type-id="e475ab95" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="reserved" type-id="2095f7e3" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_publish_options" size-in-bits="704" is-struct="yes" visibility="default" id="f7a90615">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="priority" type-id="e4e698ce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="token" type-id="2aeba7c0" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="time_ns" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="reserved" type-id="2095f7e3" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_recorder" is-struct="yes" id="1992c1fb" is-declaration-only="yes" />
  <class-decl name="ts_recorder_options" size-in-bits="640" is-struct="yes" visibility="default" id="d4a7d1f2">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="parallel" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="72">
    <var-decl name="sorted" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="80">
    <var-decl name="unordered" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="reserved" type-id="2095f7e3" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_run_options" size-in-bits="704" is-struct="yes" visibility="default" id="dae412eb">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="token" type-id="2aeba7c0" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="detach" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="arg" type-id="eaa32e2f" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="arg_size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="reserved" type-id="20a74104" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_scheduler_config" size-in-bits="1280" is-struct="yes" visibility="default" id="b4a9b50d">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="workers" type-id="f0981eeb" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="32">
    <var-decl name="single_threaded" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="40">
    <var-decl name="no_migration" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="idle_policy" type-id="08ab3f43" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="stack_size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="allocator" type-id="5477985b" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="max_stacks" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="background_workers" type-id="f0981eeb" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="352">
    <var-decl name="bind_workers" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="thread_name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="on_thread_start" type-id="abfe0b73" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="on_thread_stop" type-id="abfe0b73" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="576">
    <var-decl name="thread_user" type-id="eaa32e2f" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="640">
    <var-decl name="profiler" type-id="0e86f2df" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="704">
    <var-decl name="shuffle_seed" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="768">
    <var-decl name="may_migrate" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="832">
    <var-decl name="collector" type-id="384a3cc1" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="896">
    <var-decl name="reserved" type-id="e4a4a3f9" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_signal" is-struct="yes" id="8d40cb89" is-declaration-only="yes" />
  <class-decl name="ts_signal_options" size-in-bits="576" is-struct="yes" visibility="default" id="197724ec">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="async_signal_safe" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="reserved" type-id="20a74104" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_sleep_options" size-in-bits="576" is-struct="yes" visibility="default" id="33779515">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="token" type-id="2aeba7c0" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="reserved" type-id="2095f7e3" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_stage_options" size-in-bits="704" is-struct="yes" visibility="default" id="5af52a58">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="key" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="alignment" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="destroy" type-id="c80921a1" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="reserved" type-id="2095f7e3" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_task" is-struct="yes" id="f6b3ddec" is-declaration-only="yes" />
  <class-decl name="ts_task_options" size-in-bits="1088" is-struct="yes" visibility="default" id="bb398011">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="priority" type-id="e4e698ce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="96">
    <var-decl name="pinned" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="token" type-id="2aeba7c0" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="arg_size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="arg_destroy" type-id="c80921a1" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="result_size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="result_destroy" type-id="c80921a1" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="affinity" type-id="2e5c01ba" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="480">
    <var-decl name="worker" type-id="f0981eeb" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="stack_size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="576">
    <var-decl name="may_migrate" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="584">
    <var-decl name="between_runs" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="640">
    <var-decl name="arg_construct" type-id="f0524fa8" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="704">
    <var-decl name="reserved" type-id="e4a4a3f9" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_token" is-struct="yes" id="e37182b2" is-declaration-only="yes" />
  <class-decl name="ts_token_callback" is-struct="yes" id="95e78ab0" is-declaration-only="yes" />
  <class-decl name="ts_trace" is-struct="yes" id="d0350e2e" is-declaration-only="yes" />
  <class-decl name="ts_trace_advice" size-in-bits="896" is-struct="yes" visibility="default" id="aa6f18f7">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="remedy" type-id="b1321a74" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="gain" type-id="a0eb0f08" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="node" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="predecessor" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="object" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="text" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="runs_in_flight" type-id="f0981eeb" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="rows_time" type-id="a0eb0f08" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="reserved" type-id="e4a4a3f9" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_trace_change" size-in-bits="704" is-struct="yes" visibility="default" id="217dfa07">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="remedy" type-id="b1321a74" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="node" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="object" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="reserved" type-id="2095f7e3" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_trace_edge" size-in-bits="832" is-struct="yes" visibility="default" id="737e4a8e">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="from" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="to" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="object" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="from_mode" type-id="f08233c1" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="224">
    <var-decl name="to_mode" type-id="f08233c1" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="critical" type-id="a0eb0f08" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="reserved" type-id="2095f7e3" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_trace_frame" size-in-bits="1408" is-struct="yes" visibility="default" id="504f9488">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="number" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="start" type-id="a0eb0f08" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="makespan" type-id="a0eb0f08" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="work" type-id="a0eb0f08" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="critical_path" type-id="a0eb0f08" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="dead_time" type-id="a0eb0f08" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="overhead" type-id="a0eb0f08" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="utilisation" type-id="a0eb0f08" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="verdict" type-id="935dfb91" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="576">
    <var-decl name="path" type-id="c73b34f0" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="640">
    <var-decl name="path_length" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="704">
    <var-decl name="slices" type-id="5535a0e0" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="768">
    <var-decl name="slice_count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="832">
    <var-decl name="slices_dropped" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="896">
    <var-decl name="main_slice_count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="960">
    <var-decl name="main_thread_work" type-id="a0eb0f08" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1024">
    <var-decl name="interval" type-id="a0eb0f08" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1088">
    <var-decl name="stretches" type-id="2ac9240d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1152">
    <var-decl name="stretch_count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1216">
    <var-decl name="reserved" type-id="20b03b60" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_trace_node" size-in-bits="2176" is-struct="yes" visibility="default" id="0f6303f3">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="frames" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="duration" type-id="8704d792" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="busy" type-id="8704d792" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="640">
    <var-decl name="ready_wait" type-id="8704d792" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="896">
    <var-decl name="object_wait" type-id="8704d792" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1152">
    <var-decl name="slack" type-id="8704d792" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1408">
    <var-decl name="critical" type-id="a0eb0f08" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1472">
    <var-decl name="width" type-id="a0eb0f08" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1536">
    <var-decl name="slowdown" type-id="a0eb0f08" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1600">
    <var-decl name="slower_in_parallel" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1664">
    <var-decl name="thread_wait" type-id="8704d792" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1920">
    <var-decl name="row" type-id="2697aa82" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1984">
    <var-decl name="fused" type-id="a0eb0f08" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="2048">
    <var-decl name="reserved" type-id="24ae0315" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_trace_options" size-in-bits="576" is-struct="yes" visibility="default" id="96733d37">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="frames" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="reserved" type-id="2095f7e3" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_trace_overlap" size-in-bits="832" is-struct="yes" visibility="default" id="8a8a9716">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="obstacle" type-id="dcfe0bd9" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="node" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="predecessor" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="object" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="text" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="reserved" type-id="2095f7e3" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_trace_predict_options" size-in-bits="640" is-struct="yes" visibility="default" id="1dbb5c41">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="changes" type-id="104b7e0e" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="change_count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="latency" type-id="7408d286" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="runs_in_flight" type-id="f0981eeb" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="reserved" type-id="e4a4a3f9" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_trace_report" size-in-bits="6080" is-struct="yes" visibility="default" id="d2fd3cdd">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="workers" type-id="f0981eeb" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="runs" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="left_out" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="makespan" type-id="8704d792" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="verdict" type-id="935dfb91" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="576">
    <var-decl name="frames" type-id="df0fd47d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="640">
    <var-decl name="frame_count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="704">
    <var-decl name="median_frame" type-id="df0fd47d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="768">
    <var-decl name="slowest_frame" type-id="df0fd47d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="832">
    <var-decl name="nodes" type-id="743b548a" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="896">
    <var-decl name="node_count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="960">
    <var-decl name="edges" type-id="eefe8165" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1024">
    <var-decl name="edge_count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1088">
    <var-decl name="advice" type-id="01396632" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1152">
    <var-decl name="advice_count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1216">
    <var-decl name="advice_workers" type-id="f0981eeb" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1280">
    <var-decl name="advice_makespan" type-id="a0eb0f08" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1344">
    <var-decl name="predicted" type-id="d50cafef" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="5504">
    <var-decl name="predicted_from_one_worker" type-id="a0eb0f08" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="5568">
    <var-decl name="interval" type-id="8704d792" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="5824">
    <var-decl name="overlap" type-id="6b065ccb" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="5888">
    <var-decl name="runs_in_flight" type-id="f0981eeb" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="5952">
    <var-decl name="rows" type-id="2697aa82" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="6016">
    <var-decl name="reserved" type-id="e4ab5fbe" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_trace_report_options" size-in-bits="640" is-struct="yes" visibility="default" id="a0c6e408">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="one_worker" type-id="e16e9718" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="advice_workers" type-id="f0981eeb" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="reserved" type-id="2095f7e3" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_trace_row" size-in-bits="1216" is-struct="yes" visibility="default" id="0c613c49">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="items" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="nodes" type-id="ee21e71c" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="node_count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="duration" type-id="8704d792" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="busy" type-id="8704d792" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="704">
    <var-decl name="reserved" type-id="2095f7e3" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_trace_slice" size-in-bits="256" is-struct="yes" visibility="default" id="6099662b">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="node" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="begin" type-id="a0eb0f08" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="end" type-id="a0eb0f08" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="worker" type-id="f0981eeb" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="224">
    <var-decl name="spread" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="232">
    <var-decl name="critical" type-id="c894953d" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_trace_statistic" size-in-bits="256" is-struct="yes" visibility="default" id="084015fb">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="median" type-id="a0eb0f08" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="p95" type-id="a0eb0f08" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="mean" type-id="a0eb0f08" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="variance" type-id="a0eb0f08" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_trace_step" size-in-bits="192" is-struct="yes" visibility="default" id="4bb64561">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="node" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="begin" type-id="a0eb0f08" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="end" type-id="a0eb0f08" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_trace_stretch" size-in-bits="320" is-struct="yes" visibility="default" id="046df900">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="row" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="slices" type-id="5535a0e0" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="slice_count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="reserved" type-id="24ae0315" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_union_find" is-struct="yes" id="ea92f8de" is-declaration-only="yes" />
  <class-decl name="ts_union_find_options" size-in-bits="576" is-struct="yes" visibility="default" id="36306fe7">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="reserved" type-id="2095f7e3" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_use" size-in-bits="128" is-struct="yes" visibility="default" id="eb448974">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="object" type-id="d0adbe67" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="mode" type-id="f08233c1" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_versioned" is-struct="yes" id="5adc1856" is-declaration-only="yes" />
  <class-decl name="ts_versioned_options" size-in-bits="1216" is-struct="yes" visibility="default" id="b1b1a3cf">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="initial" type-id="eaa32e2f" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="alignment" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="rank" type-id="f0981eeb" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="224">
    <var-decl name="resync" type-id="6c111ae0" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="keep_previous" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="max_bytes" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="init" type-id="5c60543f" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="destroy" type-id="c80921a1" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="copy" type-id="58c2ecf2" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="576">
    <var-decl name="hash" type-id="5d1dd8bc" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="640">
    <var-decl name="user" type-id="eaa32e2f" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="704">
    <var-decl name="digest_hash" type-id="af683e83" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="768">
    <var-decl name="reserved" type-id="20a74104" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ts_wait_options" size-in-bits="640" is-struct="yes" visibility="default" id="fbf3657d">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="timeout_ns" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="token" type-id="2aeba7c0" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="reserved" type-id="2095f7e3" visibility="default" />
   </data-member>
  </class-decl>
  <enum-decl name="ts_affinity" id="2411ae16">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="TS_AFFINITY_ANY" value="0" />
   <enumerator name="TS_AFFINITY_MAIN" value="1" />
   <enumerator name="TS_AFFINITY_BACKGROUND" value="2" />
   <enumerator name="TS_AFFINITY_WORKER" value="3" />
  </enum-decl>
  <enum-decl name="ts_balance" id="387ab98a">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="TS_BALANCE_GUIDED" value="0" />
   <enumerator name="TS_BALANCE_EVEN" value="1" />
   <enumerator name="TS_BALANCE_SINGLE" value="2" />
  </enum-decl>
  <enum-decl name="ts_idle_policy" id="c794a637">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="TS_IDLE_SPIN_THEN_BLOCK" value="0" />
   <enumerator name="TS_IDLE_SPIN" value="1" />
   <enumerator name="TS_IDLE_HANDOFF" value="2" />
  </enum-decl>
  <enum-decl name="ts_mode" id="2fd7b0ad">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="TS_MODE_READ" value="1" />
   <enumerator name="TS_MODE_WRITE" value="2" />
   <enumerator name="TS_MODE_READ_EACH" value="3" />
   <enumerator name="TS_MODE_WRITE_EACH" value="4" />
  </enum-decl>
  <enum-decl name="ts_priority" id="b22dbcca">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="TS_PRIORITY_DEFAULT" value="0" />
   <enumerator name="TS_PRIORITY_HIGH" value="1" />
   <enumerator name="TS_PRIORITY_NORMAL" value="2" />
   <enumerator name="TS_PRIORITY_LOW" value="3" />
  </enum-decl>
  <enum-decl name="ts_profiler_kind" id="1b2b93ee">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="TS_PROFILER_TASK" value="0" />
   <enumerator name="TS_PROFILER_NODE" value="1" />
   <enumerator name="TS_PROFILER_LOOP" value="2" />
  </enum-decl>
  <enum-decl name="ts_resync" id="f8c80a2c">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="TS_RESYNC_REPLAY" value="0" />
   <enumerator name="TS_RESYNC_COPY" value="1" />
   <enumerator name="TS_RESYNC_OVERWRITE" value="2" />
  </enum-decl>
  <enum-decl name="ts_status" id="4f75fce8">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="TS_OK" value="0" />
   <enumerator name="TS_PENDING" value="1" />
   <enumerator name="TS_CANCELLED" value="2" />
   <enumerator name="TS_FAILED" value="3" />
   <enumerator name="TS_TIMED_OUT" value="4" />
   <enumerator name="TS_INVALID" value="5" />
   <enumerator name="TS_NO_MEMORY" value="6" />
   <enumerator name="TS_LIMIT" value="7" />
   <enumerator name="TS_CYCLE" value="8" />
   <enumerator name="TS_SYSTEM_ERROR" value="9" />
  </enum-decl>
  <enum-decl name="ts_trace_format" id="1447ca7f">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="TS_FORMAT_TEXT" value="1" />
   <enumerator name="TS_FORMAT_SVG" value="2" />
   <enumerator name="TS_FORMAT_HTML" value="3" />
   <enumerator name="TS_FORMAT_CHROME_JSON" value="4" />
  </enum-decl>
  <enum-decl name="ts_trace_obstacle" id="12ee4d4d">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="TS_OBSTACLE_RUNS_IN_FLIGHT" value="1" />
   <enumerator name="TS_OBSTACLE_CORES" value="2" />
   <enumerator name="TS_OBSTACLE_MAIN_THREAD" value="3" />
   <enumerator name="TS_OBSTACLE_AFFINITY" value="4" />
   <enumerator name="TS_OBSTACLE_OBJECT" value="5" />
   <enumerator name="TS_OBSTACLE_EXPLICIT_EDGE" value="6" />
   <enumerator name="TS_OBSTACLE_NODE" value="7" />
   <enumerator name="TS_OBSTACLE_LATE_START" value="8" />
  </enum-decl>
  <enum-decl name="ts_trace_remedy" id="4648bf28">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="TS_REMEDY_VERSION" value="1" />
   <enumerator name="TS_REMEDY_STAGE" value="2" />
   <enumerator name="TS_REMEDY_SPLIT" value="3" />
   <enumerator name="TS_REMEDY_MERGE" value="4" />
   <enumerator name="TS_REMEDY_MIGRATE" value="5" />
   <enumerator name="TS_REMEDY_ANY_THREAD" value="6" />
   <enumerator name="TS_REMEDY_OVERLAP" value="7" />
   <enumerator name="TS_REMEDY_FUSE" value="8" />
  </enum-decl>
  <enum-decl name="ts_trace_verdict" id="09a5c72d">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="TS_BOUND_BY_CORES" value="0" />
   <enumerator name="TS_BOUND_BY_DEPENDENCIES" value="1" />
   <enumerator name="TS_BOUND_BY_DISPATCH" value="2" />
   <enumerator name="TS_BOUND_BY_MAIN_THREAD" value="3" />
  </enum-decl>
  <function-decl name="ts_access_async_at" mangled-name="ts_access_async_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_access_async_at">
   <parameter type-id="bede3289" />
   <parameter type-id="499cf925" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="6750c513" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="8cf8e8f4" />
   <return type-id="064c1e1a" />
  </function-decl>
  <function-decl name="ts_access_at" mangled-name="ts_access_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_access_at">
   <parameter type-id="bede3289" />
   <parameter type-id="499cf925" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="6750c513" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="6fb08881" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_accumulator_create_at" mangled-name="ts_accumulator_create_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_accumulator_create_at">
   <parameter type-id="bede3289" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="4beaee87" />
   <parameter type-id="1b1f7b81" />
   <return type-id="ac60b361" />
  </function-decl>
  <function-decl name="ts_accumulator_destroy" mangled-name="ts_accumulator_destroy" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_accumulator_destroy">
   <parameter type-id="ac60b361" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_announce_cxx_" mangled-name="ts_announce_cxx_" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_announce_cxx_">
   <parameter type-id="953b12f8" />
   <parameter type-id="953b12f8" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_audit_exempt_begin" mangled-name="ts_audit_exempt_begin" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_audit_exempt_begin">
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_audit_exempt_end" mangled-name="ts_audit_exempt_end" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_audit_exempt_end">
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_audit_write_learned" mangled-name="ts_audit_write_learned" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_audit_write_learned">
   <parameter type-id="22a05ad8" />
   <parameter type-id="822cd80b" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_audit_write_unused" mangled-name="ts_audit_write_unused" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_audit_write_unused">
   <parameter type-id="22a05ad8" />
   <parameter type-id="822cd80b" />
   <parameter type-id="78c01427" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_await_all_at" mangled-name="ts_await_all_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_await_all_at">
   <parameter type-id="bede3289" />
   <parameter type-id="b9b08bdd" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="1701caac" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_await_any_at" mangled-name="ts_await_any_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_await_any_at">
   <parameter type-id="bede3289" />
   <parameter type-id="b9b08bdd" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="78c01427" />
   <parameter type-id="1701caac" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_await_at" mangled-name="ts_await_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_await_at">
   <parameter type-id="bede3289" />
   <parameter type-id="064c1e1a" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_await_for_at" mangled-name="ts_await_for_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_await_for_at">
   <parameter type-id="bede3289" />
   <parameter type-id="064c1e1a" />
   <parameter type-id="1701caac" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_blocking_begin" mangled-name="ts_blocking_begin" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_blocking_begin">
   <return type-id="c894953d" />
  </function-decl>
  <function-decl name="ts_blocking_call_at" mangled-name="ts_blocking_call_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_blocking_call_at">
   <parameter type-id="bede3289" />
   <parameter type-id="b4df7c3c" />
   <parameter type-id="eaa32e2f" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_blocking_end" mangled-name="ts_blocking_end" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_blocking_end">
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_cancelled" mangled-name="ts_cancelled" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_cancelled">
   <return type-id="c894953d" />
  </function-decl>
  <function-decl name="ts_check_at" mangled-name="ts_check_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_check_at">
   <parameter type-id="bede3289" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="f08233c1" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_clock_create_at" mangled-name="ts_clock_create_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_clock_create_at">
   <parameter type-id="bede3289" />
   <parameter type-id="9c313c2d" />
   <parameter type-id="f38aa1e9" />
   <return type-id="5f29ab4d" />
  </function-decl>
  <function-decl name="ts_clock_destroy" mangled-name="ts_clock_destroy" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_clock_destroy">
   <parameter type-id="5f29ab4d" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_clock_wait_at" mangled-name="ts_clock_wait_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_clock_wait_at">
   <parameter type-id="bede3289" />
   <parameter type-id="5f29ab4d" />
   <return type-id="9c313c2d" />
  </function-decl>
  <function-decl name="ts_collect_cause_" mangled-name="ts_collect_cause_" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_collect_cause_">
   <parameter type-id="f0524fa8" />
   <parameter type-id="eaa32e2f" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_colouring_add" mangled-name="ts_colouring_add" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_colouring_add">
   <parameter type-id="35adef63" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="a6798dcc" />
   <parameter type-id="b59d7dce" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_colouring_band" mangled-name="ts_colouring_band" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_colouring_band">
   <parameter type-id="fca32a08" />
   <parameter type-id="f0981eeb" />
   <return type-id="e110343f" />
  </function-decl>
  <function-decl name="ts_colouring_band_count" mangled-name="ts_colouring_band_count" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_colouring_band_count">
   <parameter type-id="fca32a08" />
   <return type-id="f0981eeb" />
  </function-decl>
  <function-decl name="ts_colouring_clear" mangled-name="ts_colouring_clear" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_colouring_clear">
   <parameter type-id="35adef63" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_colouring_create_at" mangled-name="ts_colouring_create_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_colouring_create_at">
   <parameter type-id="bede3289" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="3c86e3ab" />
   <return type-id="35adef63" />
  </function-decl>
  <function-decl name="ts_colouring_destroy" mangled-name="ts_colouring_destroy" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_colouring_destroy">
   <parameter type-id="35adef63" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_colouring_remove" mangled-name="ts_colouring_remove" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_colouring_remove">
   <parameter type-id="35adef63" />
   <parameter type-id="b59d7dce" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_current_token" mangled-name="ts_current_token" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_current_token">
   <return type-id="2aeba7c0" />
  </function-decl>
  <function-decl name="ts_deferred_commit_async_at" mangled-name="ts_deferred_commit_async_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_deferred_commit_async_at">
   <parameter type-id="bede3289" />
   <parameter type-id="032b6df8" />
   <parameter type-id="8db322b4" />
   <return type-id="064c1e1a" />
  </function-decl>
  <function-decl name="ts_deferred_commit_at" mangled-name="ts_deferred_commit_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_deferred_commit_at">
   <parameter type-id="bede3289" />
   <parameter type-id="032b6df8" />
   <parameter type-id="8db322b4" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_deferred_create_at" mangled-name="ts_deferred_create_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_deferred_create_at">
   <parameter type-id="bede3289" />
   <parameter type-id="d0adbe67" />
   <parameter type-id="072192c2" />
   <return type-id="032b6df8" />
  </function-decl>
  <function-decl name="ts_deferred_create_recorder_at" mangled-name="ts_deferred_create_recorder_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_deferred_create_recorder_at">
   <parameter type-id="bede3289" />
   <parameter type-id="032b6df8" />
   <parameter type-id="62069f79" />
   <return type-id="c2f4e60b" />
  </function-decl>
  <function-decl name="ts_deferred_destroy" mangled-name="ts_deferred_destroy" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_deferred_destroy">
   <parameter type-id="032b6df8" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_deferred_discard_at" mangled-name="ts_deferred_discard_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_deferred_discard_at">
   <parameter type-id="bede3289" />
   <parameter type-id="032b6df8" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_deferred_give_up_" mangled-name="ts_deferred_give_up_" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_deferred_give_up_">
   <parameter type-id="032b6df8" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_deferred_use" mangled-name="ts_deferred_use" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_deferred_use">
   <parameter type-id="032b6df8" />
   <return type-id="4d68179d" />
  </function-decl>
  <function-decl name="ts_detach" mangled-name="ts_detach" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_detach">
   <parameter type-id="064c1e1a" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_digest_compare" mangled-name="ts_digest_compare" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_digest_compare">
   <parameter type-id="9ec897bd" />
   <parameter type-id="9ec897bd" />
   <parameter type-id="5b6cac1f" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_digest_create" mangled-name="ts_digest_create" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_digest_create">
   <parameter type-id="44148373" />
   <return type-id="9ec897bd" />
  </function-decl>
  <function-decl name="ts_digest_destroy" mangled-name="ts_digest_destroy" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_digest_destroy">
   <parameter type-id="9ec897bd" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_digest_load" mangled-name="ts_digest_load" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_digest_load">
   <parameter type-id="80f4b756" />
   <return type-id="9ec897bd" />
  </function-decl>
  <function-decl name="ts_digest_save" mangled-name="ts_digest_save" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_digest_save">
   <parameter type-id="9ec897bd" />
   <parameter type-id="80f4b756" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_digest_verdict" mangled-name="ts_digest_verdict" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_digest_verdict">
   <parameter type-id="9ec897bd" />
   <parameter type-id="5b6cac1f" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_dump_handles" mangled-name="ts_dump_handles" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_dump_handles">
   <parameter type-id="822cd80b" />
   <return type-id="b59d7dce" />
  </function-decl>
  <function-decl name="ts_dump_tasks" mangled-name="ts_dump_tasks" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_dump_tasks">
   <parameter type-id="822cd80b" />
   <return type-id="b59d7dce" />
  </function-decl>
  <function-decl name="ts_ensure_failed_at" mangled-name="ts_ensure_failed_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_ensure_failed_at">
   <parameter type-id="bede3289" />
   <parameter type-id="80f4b756" />
   <parameter type-id="80f4b756" />
   <return type-id="c894953d" />
  </function-decl>
  <function-decl name="ts_ensure_failure_count" mangled-name="ts_ensure_failure_count" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_ensure_failure_count">
   <return type-id="b59d7dce" />
  </function-decl>
  <function-decl name="ts_error_message" mangled-name="ts_error_message" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_error_message">
   <return type-id="80f4b756" />
  </function-decl>
  <function-decl name="ts_error_status" mangled-name="ts_error_status" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_error_status">
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_external_wait_begin" mangled-name="ts_external_wait_begin" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_external_wait_begin">
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_external_wait_end" mangled-name="ts_external_wait_end" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_external_wait_end">
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_fail" mangled-name="ts_fail" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_fail">
   <parameter type-id="33eaf8e4" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_fail_because_" mangled-name="ts_fail_because_" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_fail_because_">
   <parameter type-id="33eaf8e4" />
   <parameter type-id="80f4b756" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="c80921a1" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_fail_fatally_" mangled-name="ts_fail_fatally_" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_fail_fatally_">
   <parameter type-id="bede3289" />
   <parameter type-id="80f4b756" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_fail_with" mangled-name="ts_fail_with" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_fail_with">
   <parameter type-id="33eaf8e4" />
   <parameter type-id="80f4b756" />
   <parameter is-variadic="yes" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_gate_create_at" mangled-name="ts_gate_create_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_gate_create_at">
   <parameter type-id="bede3289" />
   <parameter type-id="34e3bd5e" />
   <return type-id="928c5740" />
  </function-decl>
  <function-decl name="ts_gate_destroy" mangled-name="ts_gate_destroy" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_gate_destroy">
   <parameter type-id="928c5740" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_gate_launch_at" mangled-name="ts_gate_launch_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_gate_launch_at">
   <parameter type-id="bede3289" />
   <parameter type-id="928c5740" />
   <parameter type-id="b4df7c3c" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="8cf8e8f4" />
   <return type-id="064c1e1a" />
  </function-decl>
  <function-decl name="ts_gate_next_async" mangled-name="ts_gate_next_async" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_gate_next_async">
   <parameter type-id="928c5740" />
   <return type-id="064c1e1a" />
  </function-decl>
  <function-decl name="ts_gate_next_at" mangled-name="ts_gate_next_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_gate_next_at">
   <parameter type-id="bede3289" />
   <parameter type-id="928c5740" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_gate_open" mangled-name="ts_gate_open" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_gate_open">
   <parameter type-id="928c5740" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_gate_step_at" mangled-name="ts_gate_step_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_gate_step_at">
   <parameter type-id="bede3289" />
   <parameter type-id="928c5740" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_graph_add_at" mangled-name="ts_graph_add_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_graph_add_at">
   <parameter type-id="bede3289" />
   <parameter type-id="2bb2ffcf" />
   <parameter type-id="499cf925" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="6750c513" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="88995cb4" />
   <return type-id="03846d32" />
  </function-decl>
  <function-decl name="ts_graph_add_each_at" mangled-name="ts_graph_add_each_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_graph_add_each_at">
   <parameter type-id="bede3289" />
   <parameter type-id="2bb2ffcf" />
   <parameter type-id="d0adbe67" />
   <parameter type-id="499cf925" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="5d5189fc" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="88995cb4" />
   <return type-id="03846d32" />
  </function-decl>
  <function-decl name="ts_graph_add_publish_at" mangled-name="ts_graph_add_publish_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_graph_add_publish_at">
   <parameter type-id="bede3289" />
   <parameter type-id="2bb2ffcf" />
   <parameter type-id="af085b0c" />
   <parameter type-id="88995cb4" />
   <return type-id="03846d32" />
  </function-decl>
  <function-decl name="ts_graph_clear" mangled-name="ts_graph_clear" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_graph_clear">
   <parameter type-id="2bb2ffcf" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_graph_compile" mangled-name="ts_graph_compile" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_graph_compile">
   <parameter type-id="2bb2ffcf" />
   <parameter type-id="3377c560" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_graph_create_at" mangled-name="ts_graph_create_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_graph_create_at">
   <parameter type-id="bede3289" />
   <parameter type-id="675924fb" />
   <return type-id="2bb2ffcf" />
  </function-decl>
  <function-decl name="ts_graph_destroy" mangled-name="ts_graph_destroy" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_graph_destroy">
   <parameter type-id="2bb2ffcf" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_graph_node_after" mangled-name="ts_graph_node_after" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_graph_node_after">
   <parameter type-id="03846d32" />
   <parameter type-id="03846d32" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_graph_node_after_named" mangled-name="ts_graph_node_after_named" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_graph_node_after_named">
   <parameter type-id="03846d32" />
   <parameter type-id="80f4b756" />
   <parameter type-id="61528ffb" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_graph_node_before" mangled-name="ts_graph_node_before" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_graph_node_before">
   <parameter type-id="03846d32" />
   <parameter type-id="03846d32" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_graph_node_before_named" mangled-name="ts_graph_node_before_named" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_graph_node_before_named">
   <parameter type-id="03846d32" />
   <parameter type-id="80f4b756" />
   <parameter type-id="61528ffb" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_graph_node_remove" mangled-name="ts_graph_node_remove" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_graph_node_remove">
   <parameter type-id="03846d32" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_graph_node_result" mangled-name="ts_graph_node_result" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_graph_node_result">
   <parameter type-id="03846d32" />
   <parameter type-id="b59d7dce" />
   <return type-id="d0adbe67" />
  </function-decl>
  <function-decl name="ts_graph_run_async_at" mangled-name="ts_graph_run_async_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_graph_run_async_at">
   <parameter type-id="bede3289" />
   <parameter type-id="2bb2ffcf" />
   <parameter type-id="2ea410d8" />
   <return type-id="064c1e1a" />
  </function-decl>
  <function-decl name="ts_graph_run_at" mangled-name="ts_graph_run_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_graph_run_at">
   <parameter type-id="bede3289" />
   <parameter type-id="2bb2ffcf" />
   <parameter type-id="2ea410d8" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_graph_set_digest" mangled-name="ts_graph_set_digest" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_graph_set_digest">
   <parameter type-id="2bb2ffcf" />
   <parameter type-id="9ec897bd" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_graph_set_trace" mangled-name="ts_graph_set_trace" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_graph_set_trace">
   <parameter type-id="2bb2ffcf" />
   <parameter type-id="2bab5ed5" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_graph_write_dot" mangled-name="ts_graph_write_dot" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_graph_write_dot">
   <parameter type-id="22a05ad8" />
   <parameter type-id="822cd80b" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_group_create_at" mangled-name="ts_group_create_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_group_create_at">
   <parameter type-id="bede3289" />
   <parameter type-id="8f82dae6" />
   <return type-id="2cbe460b" />
  </function-decl>
  <function-decl name="ts_group_destroy" mangled-name="ts_group_destroy" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_group_destroy">
   <parameter type-id="2cbe460b" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_group_launch_at" mangled-name="ts_group_launch_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_group_launch_at">
   <parameter type-id="bede3289" />
   <parameter type-id="2cbe460b" />
   <parameter type-id="b4df7c3c" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="8cf8e8f4" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_group_launch_bulk_at" mangled-name="ts_group_launch_bulk_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_group_launch_bulk_at">
   <parameter type-id="bede3289" />
   <parameter type-id="2cbe460b" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="c64cada3" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="8cf8e8f4" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_group_wait_at" mangled-name="ts_group_wait_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_group_wait_at">
   <parameter type-id="bede3289" />
   <parameter type-id="2cbe460b" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_guard_begin_at" mangled-name="ts_guard_begin_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_guard_begin_at">
   <parameter type-id="bede3289" />
   <parameter type-id="499cf925" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="63e171df" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_guard_end" mangled-name="ts_guard_end" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_guard_end">
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_guard_read_at" mangled-name="ts_guard_read_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_guard_read_at">
   <parameter type-id="bede3289" />
   <parameter type-id="d0adbe67" />
   <return type-id="eaa32e2f" />
  </function-decl>
  <function-decl name="ts_guard_try_at" mangled-name="ts_guard_try_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_guard_try_at">
   <parameter type-id="bede3289" />
   <parameter type-id="499cf925" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="63e171df" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_guard_write_at" mangled-name="ts_guard_write_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_guard_write_at">
   <parameter type-id="bede3289" />
   <parameter type-id="d0adbe67" />
   <return type-id="eaa32e2f" />
  </function-decl>
  <function-decl name="ts_guarded_adopt_at" mangled-name="ts_guarded_adopt_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_guarded_adopt_at">
   <parameter type-id="bede3289" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="9c3c01db" />
   <return type-id="d0adbe67" />
  </function-decl>
  <function-decl name="ts_guarded_create_at" mangled-name="ts_guarded_create_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_guarded_create_at">
   <parameter type-id="bede3289" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="9c3c01db" />
   <return type-id="d0adbe67" />
  </function-decl>
  <function-decl name="ts_guarded_destroy" mangled-name="ts_guarded_destroy" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_guarded_destroy">
   <parameter type-id="d0adbe67" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_guarded_register_block" mangled-name="ts_guarded_register_block" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_guarded_register_block">
   <parameter type-id="d0adbe67" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="b59d7dce" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_guarded_unregister_block" mangled-name="ts_guarded_unregister_block" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_guarded_unregister_block">
   <parameter type-id="d0adbe67" />
   <parameter type-id="eaa32e2f" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_has_failed_" mangled-name="ts_has_failed_" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_has_failed_">
   <return type-id="c894953d" />
  </function-decl>
  <function-decl name="ts_hash_bytes" mangled-name="ts_hash_bytes" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_hash_bytes">
   <parameter type-id="9c313c2d" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="b59d7dce" />
   <return type-id="9c313c2d" />
  </function-decl>
  <function-decl name="ts_holds" mangled-name="ts_holds" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_holds">
   <parameter type-id="f75da578" />
   <parameter type-id="f08233c1" />
   <return type-id="c894953d" />
  </function-decl>
  <function-decl name="ts_is_guarded_" mangled-name="ts_is_guarded_" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_is_guarded_">
   <return type-id="c894953d" />
  </function-decl>
  <function-decl name="ts_join_at" mangled-name="ts_join_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_join_at">
   <parameter type-id="bede3289" />
   <parameter type-id="064c1e1a" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_join_result_at" mangled-name="ts_join_result_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_join_result_at">
   <parameter type-id="bede3289" />
   <parameter type-id="064c1e1a" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="b59d7dce" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_launch_after_at" mangled-name="ts_launch_after_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_launch_after_at">
   <parameter type-id="bede3289" />
   <parameter type-id="9c313c2d" />
   <parameter type-id="b4df7c3c" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="8cf8e8f4" />
   <return type-id="064c1e1a" />
  </function-decl>
  <function-decl name="ts_launch_at" mangled-name="ts_launch_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_launch_at">
   <parameter type-id="bede3289" />
   <parameter type-id="b4df7c3c" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="8cf8e8f4" />
   <return type-id="064c1e1a" />
  </function-decl>
  <function-decl name="ts_now" mangled-name="ts_now" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_now">
   <return type-id="9c313c2d" />
  </function-decl>
  <function-decl name="ts_on_every_worker_at" mangled-name="ts_on_every_worker_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_on_every_worker_at">
   <parameter type-id="bede3289" />
   <parameter type-id="b1f90461" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="8e2304d1" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_outbox_post" mangled-name="ts_outbox_post" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_outbox_post">
   <parameter type-id="cb53cea6" />
   <parameter type-id="b59d7dce" />
   <return type-id="eaa32e2f" />
  </function-decl>
  <function-decl name="ts_outbox_post_slowly_" mangled-name="ts_outbox_post_slowly_" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_outbox_post_slowly_">
   <parameter type-id="7511a22e" />
   <parameter type-id="b59d7dce" />
   <return type-id="eaa32e2f" />
  </function-decl>
  <function-decl name="ts_parallel_accumulate_at" mangled-name="ts_parallel_accumulate_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_parallel_accumulate_at">
   <parameter type-id="bede3289" />
   <parameter type-id="ac60b361" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="70b50da6" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="abaad765" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_parallel_compact_at" mangled-name="ts_parallel_compact_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_parallel_compact_at">
   <parameter type-id="bede3289" />
   <parameter type-id="ad5dca36" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="9f7200cf" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="78c01427" />
   <parameter type-id="abaad765" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_parallel_for_async_at" mangled-name="ts_parallel_for_async_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_parallel_for_async_at">
   <parameter type-id="bede3289" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="d621f7ec" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="a7d682fe" />
   <return type-id="064c1e1a" />
  </function-decl>
  <function-decl name="ts_parallel_for_at" mangled-name="ts_parallel_for_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_parallel_for_at">
   <parameter type-id="bede3289" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="d621f7ec" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="a7d682fe" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_parallel_for_coloured_at" mangled-name="ts_parallel_for_coloured_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_parallel_for_coloured_at">
   <parameter type-id="bede3289" />
   <parameter type-id="35adef63" />
   <parameter type-id="f0981eeb" />
   <parameter type-id="66534c4e" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="abaad765" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_parallel_gather_apply_at" mangled-name="ts_parallel_gather_apply_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_parallel_gather_apply_at">
   <parameter type-id="bede3289" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="f023d496" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="9fd3a297" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="abaad765" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_parallel_invoke_at" mangled-name="ts_parallel_invoke_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_parallel_invoke_at">
   <parameter type-id="bede3289" />
   <parameter type-id="4e726e68" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="1e157373" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_parallel_prefix_sum_at" mangled-name="ts_parallel_prefix_sum_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_parallel_prefix_sum_at">
   <parameter type-id="bede3289" />
   <parameter type-id="a6798dcc" />
   <parameter type-id="90421557" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="90421557" />
   <parameter type-id="abaad765" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_parallel_reduce_at" mangled-name="ts_parallel_reduce_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_parallel_reduce_at">
   <parameter type-id="bede3289" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="70b50da6" />
   <parameter type-id="3ef1be74" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="abaad765" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_parallel_sort_u32_at" mangled-name="ts_parallel_sort_u32_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_parallel_sort_u32_at">
   <parameter type-id="bede3289" />
   <parameter type-id="90421557" />
   <parameter type-id="90421557" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="abaad765" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_parallel_sort_u64_at" mangled-name="ts_parallel_sort_u64_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_parallel_sort_u64_at">
   <parameter type-id="bede3289" />
   <parameter type-id="5d6479ae" />
   <parameter type-id="90421557" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="abaad765" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_poll" mangled-name="ts_poll" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_poll">
   <parameter type-id="c3a9db17" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_pump" mangled-name="ts_pump" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_pump">
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_recorder_destroy" mangled-name="ts_recorder_destroy" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_recorder_destroy">
   <parameter type-id="c2f4e60b" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_recorder_use" mangled-name="ts_recorder_use" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_recorder_use">
   <parameter type-id="c2f4e60b" />
   <return type-id="4d68179d" />
  </function-decl>
  <function-decl name="ts_relaxed_begin" mangled-name="ts_relaxed_begin" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_relaxed_begin">
   <parameter type-id="f0981eeb" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_relaxed_end" mangled-name="ts_relaxed_end" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_relaxed_end">
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_result" mangled-name="ts_result" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_result">
   <parameter type-id="b59d7dce" />
   <return type-id="eaa32e2f" />
  </function-decl>
  <function-decl name="ts_run_arg" mangled-name="ts_run_arg" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_run_arg">
   <return type-id="eaa32e2f" />
  </function-decl>
  <function-decl name="ts_run_scratch" mangled-name="ts_run_scratch" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_run_scratch">
   <parameter type-id="b59d7dce" />
   <return type-id="eaa32e2f" />
  </function-decl>
  <function-decl name="ts_scan_stacks" mangled-name="ts_scan_stacks" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_scan_stacks">
   <parameter type-id="1c2af9a4" />
   <parameter type-id="eaa32e2f" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_scheduler_create" mangled-name="ts_scheduler_create" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_scheduler_create">
   <parameter type-id="d8c4f504" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_scheduler_current_config" mangled-name="ts_scheduler_current_config" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_scheduler_current_config">
   <return type-id="16f91d36" />
  </function-decl>
  <function-decl name="ts_scheduler_destroy" mangled-name="ts_scheduler_destroy" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_scheduler_destroy">
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_scheduler_running" mangled-name="ts_scheduler_running" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_scheduler_running">
   <return type-id="c894953d" />
  </function-decl>
  <function-decl name="ts_scratch" mangled-name="ts_scratch" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_scratch">
   <parameter type-id="b59d7dce" />
   <return type-id="eaa32e2f" />
  </function-decl>
  <function-decl name="ts_set_deadlock_window" mangled-name="ts_set_deadlock_window" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_set_deadlock_window">
   <parameter type-id="9c313c2d" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_set_ensure_handler" mangled-name="ts_set_ensure_handler" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_set_ensure_handler">
   <parameter type-id="101b894d" />
   <parameter type-id="eaa32e2f" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_set_fatal_handler" mangled-name="ts_set_fatal_handler" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_set_fatal_handler">
   <parameter type-id="101b894d" />
   <parameter type-id="eaa32e2f" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_set_relaxed_rules" mangled-name="ts_set_relaxed_rules" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_set_relaxed_rules">
   <parameter type-id="f0981eeb" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_signal_create_at" mangled-name="ts_signal_create_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_signal_create_at">
   <parameter type-id="bede3289" />
   <parameter type-id="5d1f6fd3" />
   <return type-id="d5af6d81" />
  </function-decl>
  <function-decl name="ts_signal_release" mangled-name="ts_signal_release" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_signal_release">
   <parameter type-id="d5af6d81" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_signal_reset" mangled-name="ts_signal_reset" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_signal_reset">
   <parameter type-id="d5af6d81" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_signal_retain" mangled-name="ts_signal_retain" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_signal_retain">
   <parameter type-id="d5af6d81" />
   <return type-id="d5af6d81" />
  </function-decl>
  <function-decl name="ts_signal_task" mangled-name="ts_signal_task" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_signal_task">
   <parameter type-id="d5af6d81" />
   <return type-id="064c1e1a" />
  </function-decl>
  <function-decl name="ts_signal_trigger" mangled-name="ts_signal_trigger" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_signal_trigger">
   <parameter type-id="d5af6d81" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_signal_wait_at" mangled-name="ts_signal_wait_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_signal_wait_at">
   <parameter type-id="bede3289" />
   <parameter type-id="d5af6d81" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_site_of_" mangled-name="ts_site_of_" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_site_of_">
   <parameter type-id="80f4b756" />
   <parameter type-id="f0981eeb" />
   <return type-id="bede3289" />
  </function-decl>
  <function-decl name="ts_sleep_async_at" mangled-name="ts_sleep_async_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_sleep_async_at">
   <parameter type-id="bede3289" />
   <parameter type-id="9c313c2d" />
   <parameter type-id="91ecc176" />
   <return type-id="064c1e1a" />
  </function-decl>
  <function-decl name="ts_sleep_at" mangled-name="ts_sleep_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_sleep_at">
   <parameter type-id="bede3289" />
   <parameter type-id="9c313c2d" />
   <parameter type-id="91ecc176" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_stage" mangled-name="ts_stage" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_stage">
   <parameter type-id="c2f4e60b" />
   <parameter type-id="2a12bc40" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="27e04ba9" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_stage_abandon" mangled-name="ts_stage_abandon" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_stage_abandon">
   <parameter type-id="eaa32e2f" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_stage_begin" mangled-name="ts_stage_begin" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_stage_begin">
   <parameter type-id="c2f4e60b" />
   <parameter type-id="2a12bc40" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="27e04ba9" />
   <return type-id="eaa32e2f" />
  </function-decl>
  <function-decl name="ts_stage_end" mangled-name="ts_stage_end" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_stage_end">
   <parameter type-id="eaa32e2f" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_status_name" mangled-name="ts_status_name" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_status_name">
   <parameter type-id="33eaf8e4" />
   <return type-id="80f4b756" />
  </function-decl>
  <function-decl name="ts_sync_at" mangled-name="ts_sync_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_sync_at">
   <parameter type-id="bede3289" />
   <parameter type-id="064c1e1a" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_task_release" mangled-name="ts_task_release" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_task_release">
   <parameter type-id="064c1e1a" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_task_result" mangled-name="ts_task_result" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_task_result">
   <parameter type-id="c3a9db17" />
   <return type-id="eaa32e2f" />
  </function-decl>
  <function-decl name="ts_task_retain" mangled-name="ts_task_retain" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_task_retain">
   <parameter type-id="064c1e1a" />
   <return type-id="064c1e1a" />
  </function-decl>
  <function-decl name="ts_this_code_needs_the_library_built_with_TS_ENABLED_RULES_await_under_guard" mangled-name="ts_this_code_needs_the_library_built_with_TS_ENABLED_RULES_await_under_guard" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_this_code_needs_the_library_built_with_TS_ENABLED_RULES_await_under_guard">
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_this_code_needs_the_library_built_with_TS_SAFETY_CHECKS_0" mangled-name="ts_this_code_needs_the_library_built_with_TS_SAFETY_CHECKS_0" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_this_code_needs_the_library_built_with_TS_SAFETY_CHECKS_0">
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_token_cancel" mangled-name="ts_token_cancel" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_token_cancel">
   <parameter type-id="2aeba7c0" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_token_cancelled" mangled-name="ts_token_cancelled" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_token_cancelled">
   <parameter type-id="c6e1b68f" />
   <return type-id="c894953d" />
  </function-decl>
  <function-decl name="ts_token_create" mangled-name="ts_token_create" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_token_create">
   <return type-id="2aeba7c0" />
  </function-decl>
  <function-decl name="ts_token_create_child" mangled-name="ts_token_create_child" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_token_create_child">
   <parameter type-id="2aeba7c0" />
   <return type-id="2aeba7c0" />
  </function-decl>
  <function-decl name="ts_token_register" mangled-name="ts_token_register" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_token_register">
   <parameter type-id="2aeba7c0" />
   <parameter type-id="01b84325" />
   <parameter type-id="eaa32e2f" />
   <return type-id="83ccb516" />
  </function-decl>
  <function-decl name="ts_token_release" mangled-name="ts_token_release" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_token_release">
   <parameter type-id="2aeba7c0" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_token_retain" mangled-name="ts_token_retain" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_token_retain">
   <parameter type-id="2aeba7c0" />
   <return type-id="2aeba7c0" />
  </function-decl>
  <function-decl name="ts_token_unregister" mangled-name="ts_token_unregister" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_token_unregister">
   <parameter type-id="83ccb516" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_trace_clear" mangled-name="ts_trace_clear" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_trace_clear">
   <parameter type-id="2bab5ed5" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_trace_create" mangled-name="ts_trace_create" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_trace_create">
   <parameter type-id="757c93c4" />
   <return type-id="2bab5ed5" />
  </function-decl>
  <function-decl name="ts_trace_destroy" mangled-name="ts_trace_destroy" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_trace_destroy">
   <parameter type-id="2bab5ed5" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_trace_report_create" mangled-name="ts_trace_report_create" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_trace_report_create">
   <parameter type-id="23f2c7e7" />
   <parameter type-id="85b5a13b" />
   <return type-id="a870d60d" />
  </function-decl>
  <function-decl name="ts_trace_report_destroy" mangled-name="ts_trace_report_destroy" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_trace_report_destroy">
   <parameter type-id="a870d60d" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_trace_report_predict" mangled-name="ts_trace_report_predict" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_trace_report_predict">
   <parameter type-id="e16e9718" />
   <parameter type-id="f0981eeb" />
   <parameter type-id="7408d286" />
   <parameter type-id="a8977cfe" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_trace_report_save" mangled-name="ts_trace_report_save" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_trace_report_save">
   <parameter type-id="e16e9718" />
   <parameter type-id="a1b8932b" />
   <parameter type-id="80f4b756" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_trace_report_write" mangled-name="ts_trace_report_write" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_trace_report_write">
   <parameter type-id="e16e9718" />
   <parameter type-id="a1b8932b" />
   <parameter type-id="822cd80b" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_try_take" mangled-name="ts_try_take" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_try_take">
   <parameter type-id="064c1e1a" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="b59d7dce" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_union_find_create_at" mangled-name="ts_union_find_create_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_union_find_create_at">
   <parameter type-id="bede3289" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="d2be058e" />
   <return type-id="f15fb484" />
  </function-decl>
  <function-decl name="ts_union_find_destroy" mangled-name="ts_union_find_destroy" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_union_find_destroy">
   <parameter type-id="f15fb484" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_union_find_islands" mangled-name="ts_union_find_islands" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_union_find_islands">
   <parameter type-id="f15fb484" />
   <return type-id="086c79b4" />
  </function-decl>
  <function-decl name="ts_union_find_reset" mangled-name="ts_union_find_reset" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_union_find_reset">
   <parameter type-id="f15fb484" />
   <parameter type-id="b59d7dce" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_union_find_unite" mangled-name="ts_union_find_unite" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_union_find_unite">
   <parameter type-id="f15fb484" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="b59d7dce" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_versioned_create_at" mangled-name="ts_versioned_create_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_versioned_create_at">
   <parameter type-id="bede3289" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="014f5f04" />
   <return type-id="af085b0c" />
  </function-decl>
  <function-decl name="ts_versioned_create_recorder_at" mangled-name="ts_versioned_create_recorder_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_versioned_create_recorder_at">
   <parameter type-id="bede3289" />
   <parameter type-id="af085b0c" />
   <parameter type-id="62069f79" />
   <return type-id="c2f4e60b" />
  </function-decl>
  <function-decl name="ts_versioned_destroy" mangled-name="ts_versioned_destroy" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_versioned_destroy">
   <parameter type-id="af085b0c" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_versioned_discard_at" mangled-name="ts_versioned_discard_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_versioned_discard_at">
   <parameter type-id="bede3289" />
   <parameter type-id="af085b0c" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_versioned_front" mangled-name="ts_versioned_front" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_versioned_front">
   <parameter type-id="21531727" />
   <return type-id="d0adbe67" />
  </function-decl>
  <function-decl name="ts_versioned_give_up_" mangled-name="ts_versioned_give_up_" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_versioned_give_up_">
   <parameter type-id="af085b0c" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="ts_versioned_info_at" mangled-name="ts_versioned_info_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_versioned_info_at">
   <parameter type-id="bede3289" />
   <parameter type-id="af085b0c" />
   <parameter type-id="e7b81235" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_versioned_previous" mangled-name="ts_versioned_previous" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_versioned_previous">
   <parameter type-id="21531727" />
   <return type-id="d0adbe67" />
  </function-decl>
  <function-decl name="ts_versioned_publish_async_at" mangled-name="ts_versioned_publish_async_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_versioned_publish_async_at">
   <parameter type-id="bede3289" />
   <parameter type-id="af085b0c" />
   <parameter type-id="dc7eb05a" />
   <return type-id="064c1e1a" />
  </function-decl>
  <function-decl name="ts_versioned_publish_at" mangled-name="ts_versioned_publish_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_versioned_publish_at">
   <parameter type-id="bede3289" />
   <parameter type-id="af085b0c" />
   <parameter type-id="dc7eb05a" />
   <return type-id="33eaf8e4" />
  </function-decl>
  <function-decl name="ts_worker_count" mangled-name="ts_worker_count" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_worker_count">
   <return type-id="f0981eeb" />
  </function-decl>
  <function-decl name="ts_worker_index" mangled-name="ts_worker_index" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_worker_index">
   <return type-id="95e97e5e" />
  </function-decl>
  <function-decl name="ts_yield" mangled-name="ts_yield" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="ts_yield">
   <return type-id="48b5725f" />
  </function-decl>
  <function-type size-in-bits="64" id="09297e13">
   <parameter type-id="4341f362" />
   <parameter type-id="eaa32e2f" />
   <return type-id="48b5725f" />
  </function-type>
  <function-type size-in-bits="64" id="1a81754c">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="eaa32e2f" />
   <return type-id="48b5725f" />
  </function-type>
  <function-type size-in-bits="64" id="2e12ca7f">
   <parameter type-id="7acd98a2" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="eaa32e2f" />
   <return type-id="48b5725f" />
  </function-type>
  <function-type size-in-bits="64" id="3085bcc7">
   <parameter type-id="e110343f" />
   <parameter type-id="f0981eeb" />
   <parameter type-id="f0981eeb" />
   <parameter type-id="eaa32e2f" />
   <return type-id="48b5725f" />
  </function-type>
  <function-type size-in-bits="64" id="4dd3c170">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="eaa32e2f" />
   <return type-id="c894953d" />
  </function-type>
  <function-type size-in-bits="64" id="50391f36">
   <parameter type-id="b59d7dce" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="eaa32e2f" />
   <return type-id="48b5725f" />
  </function-type>
  <function-type size-in-bits="64" id="55a5f783">
   <parameter type-id="b59d7dce" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="cb53cea6" />
   <parameter type-id="eaa32e2f" />
   <return type-id="48b5725f" />
  </function-type>
  <function-type size-in-bits="64" id="5ee8e92e">
   <parameter type-id="b59d7dce" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="f0981eeb" />
   <parameter type-id="eaa32e2f" />
   <return type-id="48b5725f" />
  </function-type>
  <function-type size-in-bits="64" id="7b5ced03">
   <parameter type-id="95e97e5e" />
   <parameter type-id="eaa32e2f" />
   <return type-id="48b5725f" />
  </function-type>
  <function-type size-in-bits="64" id="7deeca6c">
   <parameter type-id="b59d7dce" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="eaa32e2f" />
   <return type-id="eaa32e2f" />
  </function-type>
  <function-type size-in-bits="64" id="9a8f15fb">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="eaa32e2f" />
   <return type-id="33eaf8e4" />
  </function-type>
  <function-type size-in-bits="64" id="a2848887">
   <parameter type-id="7acd98a2" />
   <parameter type-id="eaa32e2f" />
   <return type-id="48b5725f" />
  </function-type>
  <function-type size-in-bits="64" id="a7f7b93d">
   <parameter type-id="c65dd50c" />
   <parameter type-id="eaa32e2f" />
   <return type-id="48b5725f" />
  </function-type>
  <function-type size-in-bits="64" id="b3738d83">
   <parameter type-id="80f4b756" />
   <parameter type-id="eaa32e2f" />
   <return type-id="48b5725f" />
  </function-type>
  <function-type size-in-bits="64" id="bc750c92">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="eaa32e2f" />
   <return type-id="9c313c2d" />
  </function-type>
  <function-type size-in-bits="64" id="c039af2e">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="eaa32e2f" />
   <return type-id="48b5725f" />
  </function-type>
  <function-type size-in-bits="64" id="c5c76c9c">
   <parameter type-id="eaa32e2f" />
   <return type-id="48b5725f" />
  </function-type>
  <function-type size-in-bits="64" id="c9f3d112">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="eaa32e2f" />
   <return type-id="48b5725f" />
  </function-type>
  <function-type size-in-bits="64" id="cd5d79f4">
   <parameter type-id="eaa32e2f" />
   <return type-id="eaa32e2f" />
  </function-type>
  <function-type size-in-bits="64" id="d3554da0">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="eaa32e2f" />
   <return type-id="48b5725f" />
  </function-type>
  <function-type size-in-bits="64" id="e54274f6">
   <parameter type-id="f0981eeb" />
   <parameter type-id="eaa32e2f" />
   <return type-id="48b5725f" />
  </function-type>
  <function-type size-in-bits="64" id="e54274f7">
   <parameter type-id="b59d7dce" />
   <parameter type-id="eaa32e2f" />
   <return type-id="48b5725f" />
  </function-type>
  <function-type size-in-bits="64" id="ee076206">
   <return type-id="48b5725f" />
  </function-type>
  <function-type size-in-bits="64" id="fad9d5cb">
   <parameter type-id="e110343f" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="eaa32e2f" />
   <return type-id="48b5725f" />
  </function-type>
  <pointer-type-def type-id="9d5e286c" size-in-bits="64" id="01396632" />
  <pointer-type-def type-id="9abb9746" size-in-bits="64" id="014f5f04" />
  <pointer-type-def type-id="4d8cd6a9" size-in-bits="64" id="032b6df8" />
  <pointer-type-def type-id="5aa9f957" size-in-bits="64" id="03846d32" />
  <pointer-type-def type-id="3085bcc7" size-in-bits="64" id="04073ef3" />
  <pointer-type-def type-id="c62739f7" size-in-bits="64" id="064c1e1a" />
  <pointer-type-def type-id="d487635c" size-in-bits="64" id="072192c2" />
  <pointer-type-def type-id="cf1c492f" size-in-bits="64" id="0e86f2df" />
  <pointer-type-def type-id="a1b90a50" size-in-bits="64" id="104b7e0e" />
  <pointer-type-def type-id="84bb660e" size-in-bits="64" id="1701caac" />
  <pointer-type-def type-id="c07a0b31" size-in-bits="64" id="1b1f7b81" />
  <pointer-type-def type-id="12bb728b" size-in-bits="64" id="1e157373" />
  <pointer-type-def type-id="6e3960b7" size-in-bits="64" id="21531727" />
  <pointer-type-def type-id="a2d860e2" size-in-bits="64" id="22a05ad8" />
  <pointer-type-def type-id="e4dc64f7" size-in-bits="64" id="23f2c7e7" />
  <pointer-type-def type-id="1a81754c" size-in-bits="64" id="242fa526" />
  <pointer-type-def type-id="09297e13" size-in-bits="64" id="2476373f" />
  <pointer-type-def type-id="7856c49c" size-in-bits="64" id="2697aa82" />
  <pointer-type-def type-id="a84c031d" size-in-bits="64" id="26a90f95" />
  <pointer-type-def type-id="d0e2b379" size-in-bits="64" id="27e04ba9" />
  <pointer-type-def type-id="fe4847f5" size-in-bits="64" id="2ac9240d" />
  <pointer-type-def type-id="e0768caf" size-in-bits="64" id="2aeba7c0" />
  <pointer-type-def type-id="e54274f6" size-in-bits="64" id="2b2b0cb0" />
  <pointer-type-def type-id="e54274f7" size-in-bits="64" id="2b2b0cb1" />
  <pointer-type-def type-id="d0527f47" size-in-bits="64" id="2bab5ed5" />
  <pointer-type-def type-id="ab5b2cb2" size-in-bits="64" id="2bb2ffcf" />
  <pointer-type-def type-id="d0c983ad" size-in-bits="64" id="2cbe460b" />
  <pointer-type-def type-id="cd6f92e2" size-in-bits="64" id="2ea410d8" />
  <pointer-type-def type-id="2072010a" size-in-bits="64" id="3377c560" />
  <pointer-type-def type-id="5f789fc0" size-in-bits="64" id="34e3bd5e" />
  <pointer-type-def type-id="82bfe0c2" size-in-bits="64" id="35adef63" />
  <pointer-type-def type-id="c7b20cf1" size-in-bits="64" id="384a3cc1" />
  <pointer-type-def type-id="9d5944a3" size-in-bits="64" id="3c86e3ab" />
  <pointer-type-def type-id="d74c647c" size-in-bits="64" id="4341f362" />
  <pointer-type-def type-id="946a228b" size-in-bits="64" id="44148373" />
  <pointer-type-def type-id="fad9d5cb" size-in-bits="64" id="47231507" />
  <pointer-type-def type-id="bfc4ad4d" size-in-bits="64" id="499cf925" />
  <pointer-type-def type-id="2e12ca7f" size-in-bits="64" id="4a31cb0b" />
  <pointer-type-def type-id="b3fc78d2" size-in-bits="64" id="4e726e68" />
  <pointer-type-def type-id="a520d848" size-in-bits="64" id="528dd05f" />
  <pointer-type-def type-id="97556b33" size-in-bits="64" id="5477985b" />
  <pointer-type-def type-id="3eb3e78a" size-in-bits="64" id="5535a0e0" />
  <pointer-type-def type-id="d3554da0" size-in-bits="64" id="58c2ecf2" />
  <pointer-type-def type-id="cd5d79f4" size-in-bits="64" id="5ad9edb6" />
  <pointer-type-def type-id="a800806e" size-in-bits="64" id="5b6cac1f" />
  <pointer-type-def type-id="9a8f15fb" size-in-bits="64" id="5c60543f" />
  <pointer-type-def type-id="bc750c92" size-in-bits="64" id="5d1dd8bc" />
  <pointer-type-def type-id="8f50c0eb" size-in-bits="64" id="5d1f6fd3" />
  <pointer-type-def type-id="9c313c2d" size-in-bits="64" id="5d6479ae" />
  <pointer-type-def type-id="db166df4" size-in-bits="64" id="5f29ab4d" />
  <pointer-type-def type-id="8f2fd8d3" size-in-bits="64" id="61528ffb" />
  <pointer-type-def type-id="571ab269" size-in-bits="64" id="62069f79" />
  <pointer-type-def type-id="eaa32e2f" size-in-bits="64" id="63e171df" />
  <pointer-type-def type-id="5ee8e92e" size-in-bits="64" id="65ea3bd8" />
  <pointer-type-def type-id="c0c00fd3" size-in-bits="64" id="675924fb" />
  <pointer-type-def type-id="10341ac3" size-in-bits="64" id="6b065ccb" />
  <pointer-type-def type-id="67c0ea31" size-in-bits="64" id="6fb08881" />
  <pointer-type-def type-id="a0eb0f08" size-in-bits="64" id="7408d286" />
  <pointer-type-def type-id="3878d7a4" size-in-bits="64" id="743b548a" />
  <pointer-type-def type-id="7666f7bd" size-in-bits="64" id="7511a22e" />
  <pointer-type-def type-id="d91d8786" size-in-bits="64" id="757c93c4" />
  <pointer-type-def type-id="b59d7dce" size-in-bits="64" id="78c01427" />
  <pointer-type-def type-id="83be723c" size-in-bits="64" id="7acd98a2" />
  <pointer-type-def type-id="9b45d938" size-in-bits="64" id="80f4b756" />
  <pointer-type-def type-id="aa12d1ba" size-in-bits="64" id="822cd80b" />
  <pointer-type-def type-id="228a004b" size-in-bits="64" id="83ccb516" />
  <pointer-type-def type-id="aac04a93" size-in-bits="64" id="85b5a13b" />
  <pointer-type-def type-id="332af0d6" size-in-bits="64" id="88995cb4" />
  <pointer-type-def type-id="f145db96" size-in-bits="64" id="8cf8e8f4" />
  <pointer-type-def type-id="ca5dd2d6" size-in-bits="64" id="8db322b4" />
  <pointer-type-def type-id="90d76ea1" size-in-bits="64" id="8e2304d1" />
  <pointer-type-def type-id="a887a168" size-in-bits="64" id="8f82dae6" />
  <pointer-type-def type-id="8f92235e" size-in-bits="64" id="90421557" />
  <pointer-type-def type-id="8fa47a58" size-in-bits="64" id="91ecc176" />
  <pointer-type-def type-id="b00eea35" size-in-bits="64" id="928c5740" />
  <pointer-type-def type-id="50391f36" size-in-bits="64" id="942cc3e0" />
  <pointer-type-def type-id="ee076206" size-in-bits="64" id="953b12f8" />
  <pointer-type-def type-id="01474bb3" size-in-bits="64" id="9c3c01db" />
  <pointer-type-def type-id="55a5f783" size-in-bits="64" id="9ce567c7" />
  <pointer-type-def type-id="52b0519a" size-in-bits="64" id="9ec897bd" />
  <pointer-type-def type-id="2b61797f" size-in-bits="64" id="9f7200cf" />
  <pointer-type-def type-id="b9930aae" size-in-bits="64" id="a6798dcc" />
  <pointer-type-def type-id="0274c7e0" size-in-bits="64" id="a7d682fe" />
  <pointer-type-def type-id="1eed6f72" size-in-bits="64" id="a870d60d" />
  <pointer-type-def type-id="11b425e0" size-in-bits="64" id="a8977cfe" />
  <pointer-type-def type-id="7c333e0d" size-in-bits="64" id="abaad765" />
  <pointer-type-def type-id="fb70739c" size-in-bits="64" id="ac60b361" />
  <pointer-type-def type-id="4867c698" size-in-bits="64" id="ad5dca36" />
  <pointer-type-def type-id="15010ae7" size-in-bits="64" id="af085b0c" />
  <pointer-type-def type-id="c5c76c9c" size-in-bits="64" id="b7f9d8e6" />
  <pointer-type-def type-id="4eb762e5" size-in-bits="64" id="b9b08bdd" />
  <pointer-type-def type-id="dbedab64" size-in-bits="64" id="c2f4e60b" />
  <pointer-type-def type-id="db0dc2c7" size-in-bits="64" id="c3a9db17" />
  <pointer-type-def type-id="56b72e6e" size-in-bits="64" id="c65dd50c" />
  <pointer-type-def type-id="394b84bf" size-in-bits="64" id="c6e1b68f" />
  <pointer-type-def type-id="4d28cd7a" size-in-bits="64" id="c73b34f0" />
  <pointer-type-def type-id="7deeca6c" size-in-bits="64" id="c9bbbd5e" />
  <pointer-type-def type-id="0d74aaeb" size-in-bits="64" id="cb53cea6" />
  <pointer-type-def type-id="7cf2dc12" size-in-bits="64" id="d0adbe67" />
  <pointer-type-def type-id="db0f14d0" size-in-bits="64" id="d2be058e" />
  <pointer-type-def type-id="daa3605a" size-in-bits="64" id="d5af6d81" />
  <pointer-type-def type-id="b2c56946" size-in-bits="64" id="d8c4f504" />
  <pointer-type-def type-id="4064ae54" size-in-bits="64" id="dc7eb05a" />
  <pointer-type-def type-id="c039af2e" size-in-bits="64" id="debb4ee8" />
  <pointer-type-def type-id="a032db85" size-in-bits="64" id="df0fd47d" />
  <pointer-type-def type-id="4dd3c170" size-in-bits="64" id="e1683dfa" />
  <pointer-type-def type-id="e8b7dba2" size-in-bits="64" id="e16e9718" />
  <pointer-type-def type-id="c9f3d112" size-in-bits="64" id="e4e2dce4" />
  <pointer-type-def type-id="a7f7b93d" size-in-bits="64" id="e5e9e921" />
  <pointer-type-def type-id="9a4f9826" size-in-bits="64" id="e7b81235" />
  <pointer-type-def type-id="48b5725f" size-in-bits="64" id="eaa32e2f" />
  <pointer-type-def type-id="d0fa5dde" size-in-bits="64" id="ee21e71c" />
  <pointer-type-def type-id="11032c0d" size-in-bits="64" id="eefe8165" />
  <pointer-type-def type-id="a2848887" size-in-bits="64" id="ef364303" />
  <pointer-type-def type-id="6d152425" size-in-bits="64" id="f15fb484" />
  <pointer-type-def type-id="7b5ced03" size-in-bits="64" id="f1eb0faf" />
  <pointer-type-def type-id="b3738d83" size-in-bits="64" id="f30b7aa7" />
  <pointer-type-def type-id="2eedec39" size-in-bits="64" id="f38aa1e9" />
  <pointer-type-def type-id="52c70f82" size-in-bits="64" id="f75da578" />
  <pointer-type-def type-id="92d492f2" size-in-bits="64" id="fca32a08" />
  <qualified-type-def type-id="be73ba03" const="yes" id="01474bb3" />
  <qualified-type-def type-id="5a635850" const="yes" id="0274c7e0" />
  <qualified-type-def type-id="f273ae53" const="yes" id="10341ac3" />
  <qualified-type-def type-id="5e5f219d" const="yes" id="11032c0d" />
  <qualified-type-def type-id="bea90370" const="yes" id="11b425e0" />
  <qualified-type-def type-id="c64c605b" const="yes" id="12bb728b" />
  <qualified-type-def type-id="143382ba" const="yes" id="2072010a" />
  <qualified-type-def type-id="b96825af" const="yes" id="2b61797f" />
  <qualified-type-def type-id="cf54e149" const="yes" id="2eedec39" />
  <qualified-type-def type-id="9520f926" const="yes" id="332af0d6" />
  <qualified-type-def type-id="c5d531f4" const="yes" id="3878d7a4" />
  <qualified-type-def type-id="e0768caf" const="yes" id="394b84bf" />
  <qualified-type-def type-id="45eb895a" const="yes" id="3eb3e78a" />
  <qualified-type-def type-id="440173c4" const="yes" id="4064ae54" />
  <qualified-type-def type-id="88f83068" const="yes" id="4867c698" />
  <qualified-type-def type-id="9ce340ea" const="yes" id="4d28cd7a" />
  <qualified-type-def type-id="064c1e1a" const="yes" id="4eb762e5" />
  <qualified-type-def type-id="7cf2dc12" const="yes" id="52c70f82" />
  <qualified-type-def type-id="b7b835fe" const="yes" id="56b72e6e" />
  <qualified-type-def type-id="cdb3f0f9" const="yes" id="571ab269" />
  <qualified-type-def type-id="1aba5f90" const="yes" id="5f789fc0" />
  <qualified-type-def type-id="541a4e21" const="yes" id="67c0ea31" />
  <qualified-type-def type-id="15010ae7" const="yes" id="6e3960b7" />
  <qualified-type-def type-id="ecd3574c" const="yes" id="7856c49c" />
  <qualified-type-def type-id="aba3a3dd" const="yes" id="7c333e0d" />
  <qualified-type-def type-id="eaa32e2f" const="yes" id="83be723c" />
  <qualified-type-def type-id="9b285c3e" const="yes" id="84bb660e" />
  <qualified-type-def type-id="0b1e36e3" const="yes" id="8f2fd8d3" />
  <qualified-type-def type-id="25eef1fb" const="yes" id="8f50c0eb" />
  <qualified-type-def type-id="028c1ca8" const="yes" id="8fa47a58" />
  <qualified-type-def type-id="02e82431" const="yes" id="90d76ea1" />
  <qualified-type-def type-id="82bfe0c2" const="yes" id="92d492f2" />
  <qualified-type-def type-id="5195833b" const="yes" id="946a228b" />
  <qualified-type-def type-id="a4668103" const="yes" id="97556b33" />
  <qualified-type-def type-id="55c69f76" const="yes" id="9abb9746" />
  <qualified-type-def type-id="a84c031d" const="yes" id="9b45d938" />
  <qualified-type-def type-id="ffe8e7f3" const="yes" id="9d5944a3" />
  <qualified-type-def type-id="c9cd2ddc" const="yes" id="9d5e286c" />
  <qualified-type-def type-id="7a9eb555" const="yes" id="a032db85" />
  <qualified-type-def type-id="f99e9ce0" const="yes" id="a1b90a50" />
  <qualified-type-def type-id="ab5b2cb2" const="yes" id="a2d860e2" />
  <qualified-type-def type-id="7b659b58" const="yes" id="a887a168" />
  <qualified-type-def type-id="f2e13123" const="yes" id="aac04a93" />
  <qualified-type-def type-id="16f91d36" const="yes" id="b2c56946" />
  <qualified-type-def type-id="c7ec6822" const="yes" id="b3fc78d2" />
  <qualified-type-def type-id="8f92235e" const="yes" id="b9930aae" />
  <qualified-type-def type-id="4d68179d" const="yes" id="bfc4ad4d" />
  <qualified-type-def type-id="256b7dc1" const="yes" id="c07a0b31" />
  <qualified-type-def type-id="f43d3863" const="yes" id="c0c00fd3" />
  <qualified-type-def type-id="3a1e6c01" const="yes" id="c7b20cf1" />
  <qualified-type-def type-id="575e3e26" const="yes" id="ca5dd2d6" />
  <qualified-type-def type-id="35463232" const="yes" id="cd6f92e2" />
  <qualified-type-def type-id="cb062114" const="yes" id="cf1c492f" />
  <qualified-type-def type-id="026d6289" const="yes" id="d0e2b379" />
  <qualified-type-def type-id="b59d7dce" const="yes" id="d0fa5dde" />
  <qualified-type-def type-id="a2c478cc" const="yes" id="d487635c" />
  <qualified-type-def type-id="15a0aeec" const="yes" id="d74c647c" />
  <qualified-type-def type-id="fd95a816" const="yes" id="d91d8786" />
  <qualified-type-def type-id="c62739f7" const="yes" id="db0dc2c7" />
  <qualified-type-def type-id="7677a080" const="yes" id="db0f14d0" />
  <qualified-type-def type-id="d0527f47" const="yes" id="e4dc64f7" />
  <qualified-type-def type-id="1eed6f72" const="yes" id="e8b7dba2" />
  <qualified-type-def type-id="5dcdfc86" const="yes" id="f145db96" />
  <qualified-type-def type-id="05e87825" const="yes" id="fe4847f5" />
  <type-decl name="bool" size-in-bits="8" id="c894953d" />
  <type-decl name="char" size-in-bits="8" id="a84c031d" />
  <type-decl name="double" size-in-bits="64" id="a0eb0f08" />
  <type-decl name="int" size-in-bits="32" id="95e97e5e" />
  <type-decl name="unnamed-enum-underlying-type-32" is-anonymous="yes" size-in-bits="32" alignment-in-bits="32" id="9cac1fee" />
  <type-decl name="unsigned char" size-in-bits="8" id="002ac4a6" />
  <type-decl name="unsigned int" size-in-bits="32" id="f0981eeb" />
  <type-decl name="unsigned long int" size-in-bits="64" id="f0981eec" />
  <type-decl name="void" id="48b5725f" />
  <typedef-decl name="FILE" type-id="ec1ed955" id="aa12d1ba" />
  <typedef-decl name="__uint32_t" type-id="f0981eeb" id="62f1140c" />
  <typedef-decl name="__uint64_t" type-id="f0981eec" id="8910171f" />
  <typedef-decl name="__uint8_t" type-id="002ac4a6" id="c51d6389" />
  <typedef-decl name="size_t" type-id="f0981eec" id="b59d7dce" />
  <typedef-decl name="ts_access_options" type-id="f17b5722" id="541a4e21" />
  <typedef-decl name="ts_accumulator" type-id="52921a99" id="fb70739c" />
  <typedef-decl name="ts_accumulator_options" type-id="b466e5bc" id="256b7dc1" />
  <typedef-decl name="ts_affinity" type-id="2411ae16" id="2e5c01ba" />
  <typedef-decl name="ts_allocator" type-id="8ea8d892" id="a4668103" />
  <typedef-decl name="ts_apply_fn" type-id="47231507" id="9fd3a297" />
  <typedef-decl name="ts_balance" type-id="387ab98a" id="d94ede6e" />
  <typedef-decl name="ts_band_fn" type-id="04073ef3" id="66534c4e" />
  <typedef-decl name="ts_body_fn" type-id="ef364303" id="6750c513" />
  <typedef-decl name="ts_branch" type-id="864c4ac5" id="c7ec6822" />
  <typedef-decl name="ts_cancel_fn" type-id="b7f9d8e6" id="01b84325" />
  <typedef-decl name="ts_clock" type-id="649ba7dd" id="db166df4" />
  <typedef-decl name="ts_clock_options" type-id="bae7af08" id="cf54e149" />
  <typedef-decl name="ts_collector" type-id="a8a7fd98" id="3a1e6c01" />
  <typedef-decl name="ts_colouring" type-id="d1a9fe23" id="82bfe0c2" />
  <typedef-decl name="ts_colouring_options" type-id="37d3fb6a" id="ffe8e7f3" />
  <typedef-decl name="ts_column" type-id="c5bde3a7" id="88f83068" />
  <typedef-decl name="ts_combine_fn" type-id="58c2ecf2" id="3ef1be74" />
  <typedef-decl name="ts_command_fn" type-id="debb4ee8" id="2a12bc40" />
  <typedef-decl name="ts_commit_options" type-id="3e7cda61" id="575e3e26" />
  <typedef-decl name="ts_compile_options" type-id="0e7bdb27" id="143382ba" />
  <typedef-decl name="ts_construct_fn" type-id="5c60543f" id="f0524fa8" />
  <typedef-decl name="ts_deferred" type-id="4d23fc2a" id="4d8cd6a9" />
  <typedef-decl name="ts_deferred_options" type-id="aebf308b" id="a2c478cc" />
  <typedef-decl name="ts_destroy_fn" type-id="b7f9d8e6" id="c80921a1" />
  <typedef-decl name="ts_digest" type-id="c8e9675d" id="52b0519a" />
  <typedef-decl name="ts_digest_comparison" type-id="3026d8d7" id="a800806e" />
  <typedef-decl name="ts_digest_options" type-id="927dde88" id="5195833b" />
  <typedef-decl name="ts_each_fn" type-id="4a31cb0b" id="5d5189fc" />
  <typedef-decl name="ts_enabled_fn" type-id="e1683dfa" id="ab2b83dc" />
  <typedef-decl name="ts_every_worker_options" type-id="dd285b02" id="02e82431" />
  <typedef-decl name="ts_fold_fn" type-id="942cc3e0" id="70b50da6" />
  <typedef-decl name="ts_front_info" type-id="c4852745" id="9a4f9826" />
  <typedef-decl name="ts_gate" type-id="18cc4092" id="b00eea35" />
  <typedef-decl name="ts_gate_options" type-id="16452e83" id="1aba5f90" />
  <typedef-decl name="ts_gather_fn" type-id="9ce567c7" id="f023d496" />
  <typedef-decl name="ts_graph" type-id="086f9ec7" id="ab5b2cb2" />
  <typedef-decl name="ts_graph_edge_options" type-id="2c71da48" id="0b1e36e3" />
  <typedef-decl name="ts_graph_node" type-id="2440b074" id="5aa9f957" />
  <typedef-decl name="ts_graph_node_options" type-id="9ef4f3c9" id="9520f926" />
  <typedef-decl name="ts_graph_options" type-id="77873796" id="f43d3863" />
  <typedef-decl name="ts_group" type-id="aeb0b70c" id="d0c983ad" />
  <typedef-decl name="ts_group_options" type-id="8d748571" id="7b659b58" />
  <typedef-decl name="ts_guarded" type-id="9c706bef" id="7cf2dc12" />
  <typedef-decl name="ts_guarded_options" type-id="95aaf0ee" id="be73ba03" />
  <typedef-decl name="ts_hash_fn" type-id="5d1dd8bc" id="af683e83" />
  <typedef-decl name="ts_idle_policy" type-id="c794a637" id="08ab3f43" />
  <typedef-decl name="ts_implicit_order" type-id="fdc6a1bd" id="b7b835fe" />
  <typedef-decl name="ts_implicit_order_fn" type-id="e5e9e921" id="2a34d7b3" />
  <typedef-decl name="ts_index_fn" type-id="2b2b0cb1" id="c64cada3" />
  <typedef-decl name="ts_indices" type-id="8aeb9af2" id="e110343f" />
  <typedef-decl name="ts_invoke_options" type-id="5c05d478" id="c64c605b" />
  <typedef-decl name="ts_islands" type-id="aa1bcccd" id="086c79b4" />
  <typedef-decl name="ts_merge_fn" type-id="e4e2dce4" id="4beaee87" />
  <typedef-decl name="ts_mode" type-id="2fd7b0ad" id="f08233c1" />
  <typedef-decl name="ts_outbox" type-id="341e0ac0" id="0d74aaeb" />
  <typedef-decl name="ts_outbox_room_" type-id="d2322117" id="a520d848" />
  <typedef-decl name="ts_outbox_start_" type-id="c2169b18" id="7666f7bd" />
  <typedef-decl name="ts_parallel_options" type-id="47f0d563" id="5a635850" />
  <typedef-decl name="ts_pattern_options" type-id="7def0fcc" id="aba3a3dd" />
  <typedef-decl name="ts_priority" type-id="b22dbcca" id="e4e698ce" />
  <typedef-decl name="ts_profiler_body" type-id="ef8b35e1" id="15a0aeec" />
  <typedef-decl name="ts_profiler_body_fn" type-id="2476373f" id="b8cb41e9" />
  <typedef-decl name="ts_profiler_kind" type-id="1b2b93ee" id="234affe2" />
  <typedef-decl name="ts_profiler_worker_fn" type-id="2b2b0cb0" id="6da70013" />
  <typedef-decl name="ts_publish_options" type-id="f7a90615" id="440173c4" />
  <typedef-decl name="ts_range_fn" type-id="65ea3bd8" id="d621f7ec" />
  <typedef-decl name="ts_recorder" type-id="1992c1fb" id="dbedab64" />
  <typedef-decl name="ts_recorder_options" type-id="d4a7d1f2" id="cdb3f0f9" />
  <typedef-decl name="ts_report_fn" type-id="f30b7aa7" id="101b894d" />
  <typedef-decl name="ts_resync" type-id="f8c80a2c" id="6c111ae0" />
  <typedef-decl name="ts_run_options" type-id="dae412eb" id="35463232" />
  <typedef-decl name="ts_scan_fn" type-id="58c2ecf2" id="1c2af9a4" />
  <typedef-decl name="ts_scheduler_config" type-id="b4a9b50d" id="16f91d36" />
  <typedef-decl name="ts_signal" type-id="8d40cb89" id="daa3605a" />
  <typedef-decl name="ts_signal_options" type-id="197724ec" id="25eef1fb" />
  <typedef-decl name="ts_site" type-id="80f4b756" id="bede3289" />
  <typedef-decl name="ts_sleep_options" type-id="33779515" id="028c1ca8" />
  <typedef-decl name="ts_stage_options" type-id="5af52a58" id="026d6289" />
  <typedef-decl name="ts_status" type-id="4f75fce8" id="33eaf8e4" />
  <typedef-decl name="ts_task" type-id="f6b3ddec" id="c62739f7" />
  <typedef-decl name="ts_task_fn" type-id="b7f9d8e6" id="b4df7c3c" />
  <typedef-decl name="ts_task_options" type-id="bb398011" id="5dcdfc86" />
  <typedef-decl name="ts_thread_fn" type-id="f1eb0faf" id="abfe0b73" />
  <typedef-decl name="ts_token" type-id="e37182b2" id="e0768caf" />
  <typedef-decl name="ts_token_callback" type-id="95e78ab0" id="228a004b" />
  <typedef-decl name="ts_trace" type-id="d0350e2e" id="d0527f47" />
  <typedef-decl name="ts_trace_advice" type-id="aa6f18f7" id="c9cd2ddc" />
  <typedef-decl name="ts_trace_change" type-id="217dfa07" id="f99e9ce0" />
  <typedef-decl name="ts_trace_edge" type-id="737e4a8e" id="5e5f219d" />
  <typedef-decl name="ts_trace_format" type-id="1447ca7f" id="a1b8932b" />
  <typedef-decl name="ts_trace_frame" type-id="504f9488" id="7a9eb555" />
  <typedef-decl name="ts_trace_node" type-id="0f6303f3" id="c5d531f4" />
  <typedef-decl name="ts_trace_obstacle" type-id="12ee4d4d" id="dcfe0bd9" />
  <typedef-decl name="ts_trace_options" type-id="96733d37" id="fd95a816" />
  <typedef-decl name="ts_trace_overlap" type-id="8a8a9716" id="f273ae53" />
  <typedef-decl name="ts_trace_predict_options" type-id="1dbb5c41" id="bea90370" />
  <typedef-decl name="ts_trace_remedy" type-id="4648bf28" id="b1321a74" />
  <typedef-decl name="ts_trace_report" type-id="d2fd3cdd" id="1eed6f72" />
  <typedef-decl name="ts_trace_report_options" type-id="a0c6e408" id="f2e13123" />
  <typedef-decl name="ts_trace_row" type-id="0c613c49" id="ecd3574c" />
  <typedef-decl name="ts_trace_slice" type-id="6099662b" id="45eb895a" />
  <typedef-decl name="ts_trace_statistic" type-id="084015fb" id="8704d792" />
  <typedef-decl name="ts_trace_step" type-id="4bb64561" id="9ce340ea" />
  <typedef-decl name="ts_trace_stretch" type-id="046df900" id="05e87825" />
  <typedef-decl name="ts_trace_verdict" type-id="09a5c72d" id="935dfb91" />
  <typedef-decl name="ts_union_find" type-id="ea92f8de" id="6d152425" />
  <typedef-decl name="ts_union_find_options" type-id="36306fe7" id="7677a080" />
  <typedef-decl name="ts_use" type-id="eb448974" id="4d68179d" />
  <typedef-decl name="ts_versioned" type-id="5adc1856" id="15010ae7" />
  <typedef-decl name="ts_versioned_options" type-id="b1b1a3cf" id="55c69f76" />
  <typedef-decl name="ts_wait_options" type-id="fbf3657d" id="9b285c3e" />
  <typedef-decl name="ts_worker_fn" type-id="2b2b0cb0" id="b1f90461" />
  <typedef-decl name="uint32_t" type-id="62f1140c" id="8f92235e" />
  <typedef-decl name="uint64_t" type-id="8910171f" id="9c313c2d" />
  <typedef-decl name="uint8_t" type-id="c51d6389" id="b96825af" />
  <typedef-decl name="uintptr_t" type-id="f0981eec" id="e475ab95" />
  <union-decl name="__anonymous_union__" size-in-bits="32" is-anonymous="yes" visibility="default" id="ac5ab599">
   <data-member access="public">
    <var-decl name="slots" type-id="f0981eeb" visibility="default" />
   </data-member>
   <data-member access="public">
    <var-decl name="slot_count" type-id="f0981eeb" visibility="default" />
   </data-member>
  </union-decl>
 </abi-instr>
</abi-corpus>
