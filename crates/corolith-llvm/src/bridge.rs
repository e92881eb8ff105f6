//! Declarations of the functions in `bridge/`. LLVM's C handles are plain pointers to its C++ objects.

use llvm_sys::prelude::*;
use llvm_sys::target_machine::LLVMTargetMachineRef;
use std::ffi::{c_char, c_void};

type Value = LLVMValueRef;
type Block = LLVMBasicBlockRef;
type Record = LLVMDbgRecordRef;
pub type Object = *mut c_void;

/// Borrowed text.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Text(*const u8, usize);

impl Text {
    pub const fn of(text: &str) -> Text {
        Text(text.as_ptr(), text.len())
    }
}

unsafe extern "C" {
    // access_groups.cpp
    pub fn bridge_access_group(module: LLVMModuleRef, name: *const u8, length: usize) -> LLVMMetadataRef;
    pub fn bridge_is_in_group(instruction: Value, group: LLVMMetadataRef) -> bool;
    pub fn bridge_join_group(instruction: Value, group: LLVMMetadataRef);
    pub fn bridge_leave_group(instruction: Value, group: LLVMMetadataRef);

    // analysis.cpp
    pub fn bridge_operand_number(used: LLVMUseRef) -> u32;
    pub fn bridge_strip_offsets(module: LLVMModuleRef, pointer: Value, offset: &mut i64) -> Value;
    pub fn bridge_fixed_size(
        module: LLVMModuleRef,
        ty: LLVMTypeRef,
        stored: &mut u64,
        allocated: &mut u64,
    ) -> bool;
    pub fn bridge_named_function(module: LLVMModuleRef, name: *const u8, length: usize) -> Value;
    pub fn bridge_named_variable(module: LLVMModuleRef, name: *const u8, length: usize) -> Value;
    pub fn bridge_alloca_address_space(module: LLVMModuleRef) -> u32;
    pub fn bridge_program_address_space(module: LLVMModuleRef) -> u32;
    pub fn bridge_is_static_alloca(alloca: Value) -> bool;
    pub fn bridge_is_argument_block(value: Value) -> bool;
    pub fn bridge_is_intrinsic(function: Value) -> bool;
    pub fn bridge_is_named_intrinsic(function: Value, name: *const u8, length: usize) -> bool;
    pub fn bridge_overload_count(intrinsic: u32) -> u32;
    pub fn bridge_is_flag_attribute(kind: u32) -> bool;
    pub fn bridge_is_number_attribute(kind: u32) -> bool;
    pub fn bridge_is_type_attribute(kind: u32) -> bool;
    pub fn bridge_opcode(instruction: Value) -> llvm_sys::LLVMOpcode;
    pub fn bridge_type_kind(ty: LLVMTypeRef) -> llvm_sys::LLVMTypeKind;
    pub fn bridge_is_array_element(ty: LLVMTypeRef) -> bool;
    pub fn bridge_is_vector_element(ty: LLVMTypeRef) -> bool;
    pub fn bridge_is_parameter_type(ty: LLVMTypeRef) -> bool;
    pub fn bridge_is_result_type(ty: LLVMTypeRef) -> bool;
    pub fn bridge_is_swift_error(value: Value) -> bool;
    pub fn bridge_is_speculatable(instruction: Value) -> bool;
    pub fn bridge_may_throw(instruction: Value) -> bool;
    pub fn bridge_will_return(instruction: Value) -> bool;
    pub fn bridge_is_ordered(instruction: Value) -> bool;
    pub fn bridge_is_same_operation(first: Value, second: Value) -> bool;
    pub fn bridge_never_steps_back(step: Value) -> bool;
    pub fn bridge_uses_funclets(function: Value) -> bool;
    pub fn bridge_could_be_internal(function: Value) -> bool;
    pub fn bridge_is_internal_variable(value: Value) -> bool;
    pub fn bridge_is_exact(function: Value) -> bool;
    pub fn bridge_is_interposable(function: Value) -> bool;
    pub fn bridge_sees_all_memory(call: Value) -> bool;
    pub fn bridge_ignores_memory(call: Value) -> bool;
    pub fn bridge_only_reads(call: Value) -> bool;
    pub fn bridge_only_writes(call: Value) -> bool;
    pub fn bridge_argument_effects(call: Value, index: u32) -> u32;
    pub fn bridge_fold(instruction: Value, operands: *const Value, count: usize) -> Value;
    pub fn bridge_switch_target(switch: Value, value: Value) -> Block;
    pub fn bridge_base_name(function: Value) -> *mut c_char;
    pub fn bridge_demangle(symbol: *const u8, length: usize) -> *mut c_char;
    pub fn bridge_ranges(function: Value) -> Object;
    pub fn bridge_ranges_free(ranges: Object);
    pub fn bridge_significant_bits(ranges: Object, integer: Value, is_signed: bool) -> u32;
    pub fn bridge_has_prefix_data(module: LLVMModuleRef) -> bool;
    pub fn bridge_is_for_windows(module: LLVMModuleRef) -> bool;
    pub fn bridge_is_for_x86_64(module: LLVMModuleRef) -> bool;
    pub fn bridge_dominators(function: Value) -> Object;
    pub fn bridge_dominators_free(tree: Object);
    pub fn bridge_dominates(tree: Object, first: Value, second: Value) -> bool;
    pub fn bridge_dominates_use(tree: Object, first: Value, user: Value, operand: u32) -> bool;

    // copier.cpp
    pub fn bridge_copier(from: Value, to: Value) -> Object;
    pub fn bridge_copier_free(copier: Object);
    pub fn bridge_copy_instruction(copier: Object, original: Value, block: Block) -> Value;
    pub fn bridge_copy_record(copier: Object, original: Record, block: Block) -> Record;
    pub fn bridge_copy_location(copier: Object, original: Value) -> LLVMMetadataRef;

    // debug.cpp
    pub fn bridge_artificial_location(function: Value) -> LLVMMetadataRef;
    pub fn bridge_each_record(instruction: Value, visit: extern "C" fn(Object, Record), user: Object);
    pub fn bridge_record_is_declare(record: Record) -> bool;
    pub fn bridge_record_describes_memory(record: Record) -> bool;
    pub fn bridge_record_variable(record: Record) -> LLVMMetadataRef;
    pub fn bridge_record_operand_count(record: Record) -> u32;
    pub fn bridge_record_is_killed(record: Record) -> bool;
    pub fn bridge_record_operand(record: Record, index: u32) -> Value;
    pub fn bridge_record_set_operand(record: Record, index: u32, base: Value, load: bool, offset: i64);
    pub fn bridge_record_load_operand(
        record: Record,
        index: u32,
        base: Value,
        offset: u64,
        size: u32,
        is_signed: bool,
    );
    pub fn bridge_record_piece(record: Record, bits: &mut [u64; 2]) -> LLVMMetadataRef;
    pub fn bridge_record_is_plain(record: Record) -> bool;
    pub fn bridge_records_agree(first: Record, second: Record) -> bool;
    pub fn bridge_record_make_temporary(record: Record);
    pub fn bridge_record_move_before(record: Record, place: Value);
    pub fn bridge_record_kill(record: Record);
    pub fn bridge_stop_tracking_assignments(function: Value);
    pub fn bridge_upgrade_debug_info(module: LLVMModuleRef);

    // debug_types.cpp
    pub fn bridge_variable_name(variable: LLVMMetadataRef) -> *mut c_char;
    pub fn bridge_variable_subprogram(variable: LLVMMetadataRef) -> LLVMMetadataRef;
    pub fn bridge_location_symbol(location: LLVMMetadataRef) -> *mut c_char;
    pub fn bridge_result_type(function: LLVMValueRef, ty: *mut LLVMMetadataRef) -> bool;
    pub fn bridge_type_within(node: LLVMMetadataRef) -> LLVMMetadataRef;
    pub fn bridge_array_length(array: LLVMMetadataRef, dimension: u32, length: *mut i64) -> bool;
    pub fn bridge_type_element_count(ty: LLVMMetadataRef) -> u32;
    pub fn bridge_type_member(ty: LLVMMetadataRef, index: u32) -> LLVMMetadataRef;
    pub fn bridge_type_bits(ty: LLVMMetadataRef) -> u64;
    pub fn bridge_void_pointer(builder: LLVMDIBuilderRef, bits: u64) -> LLVMMetadataRef;
    pub fn bridge_variable_is_parameter(variable: LLVMMetadataRef) -> bool;
    pub fn bridge_variable_scope_holds(variable: LLVMMetadataRef, location: LLVMMetadataRef) -> bool;
    pub fn bridge_full_subprogram(function: Value) -> LLVMMetadataRef;
    pub fn bridge_retained_count(subprogram: LLVMMetadataRef) -> u32;
    pub fn bridge_retained_variable(subprogram: LLVMMetadataRef, index: u32) -> LLVMMetadataRef;
    pub fn bridge_retain(subprogram: LLVMMetadataRef, nodes: *const LLVMMetadataRef, count: usize);
    pub fn bridge_declare(variable: LLVMMetadataRef, address: Value, offset: u64, place: Value) -> Record;
    pub fn bridge_label(
        subprogram: LLVMMetadataRef,
        name: *const u8,
        length: usize,
        number: u32,
        location: LLVMMetadataRef,
        line: u32,
        place: Value,
    ) -> LLVMMetadataRef;

    // diagnostics.cpp
    pub fn bridge_remark(
        pass: *const c_char,
        name: Text,
        kind: u32,
        function: Value,
        place: Value,
        shown: LLVMMetadataRef,
        parts: *const Text,
        count: usize,
    );
    pub fn bridge_wants_remarks(pass: *const c_char, kind: u32, function: Value) -> bool;
    pub fn bridge_error(function: Value, place: Value, message: Text);
    pub fn bridge_take_diagnostic_handler(context: LLVMContextRef) -> Object;
    pub fn bridge_restore_diagnostic_handler(context: LLVMContextRef, taken: Object);

    // edit.cpp
    pub fn bridge_split_before(first: Value) -> Block;
    pub fn bridge_split_edge(terminator: Value, successor: u32) -> Block;
    pub fn bridge_fold_single_phis(block: Block);
    pub fn bridge_remove_predecessor(block: Block, predecessor: Block);
    pub fn bridge_remove_unreachable(function: Value);
    pub fn bridge_invoke_to_call(invoke: Value) -> Value;
    pub fn bridge_copy_before(original: Value, place: Value) -> Value;
    pub fn bridge_move_before(moved: Value, place: Value);
    pub fn bridge_delete_blocks(blocks: *const Block, count: usize);
    pub fn bridge_existing_block_address(block: Block) -> Value;
    pub fn bridge_destroy_constant(constant: Value);
    pub fn bridge_make_plain(access: Value);
    pub fn bridge_take_body(function: Value, copy: Value);
    pub fn bridge_demote(instruction: Value) -> Value;
    pub fn bridge_is_promotable(alloca: Value) -> bool;
    pub fn bridge_promote(allocas: *const Value, count: usize);
    pub fn bridge_ssa(ty: LLVMTypeRef) -> Object;
    pub fn bridge_ssa_free(updater: Object);
    pub fn bridge_ssa_define(updater: Object, block: Block, value: Value);
    pub fn bridge_ssa_on_entry(updater: Object, block: Block) -> Value;
    pub fn bridge_ssa_mend_records(updater: Object, original: Value);
    pub fn bridge_add_bundle(call: Value, tag: *const u8, length: usize) -> Value;
    pub fn bridge_remove_bundle(call: Value, tag: *const u8, length: usize) -> Value;
    pub fn bridge_bind_calls_to_funclets(function: Value);
    pub fn bridge_call_like(
        old: Value,
        ty: LLVMTypeRef,
        callee: Value,
        arguments: *const Value,
        count: usize,
    ) -> Value;
    pub fn bridge_set_branch_weights(terminator: Value, weights: *const u32, count: usize);
    pub fn bridge_stand_in_for(kept: Value, other: Value);
    pub fn bridge_forget_aliasing(instruction: Value);
    pub fn bridge_copy_function_properties(to: Value, from: Value);
    pub fn bridge_copy_interface(to: Value, from: Value);
    pub fn bridge_set_initial_field(variable: Value, index: u32, value: Value);
    pub fn bridge_set_swift_error(alloca: Value);
    pub fn bridge_erase_named_metadata(node: LLVMNamedMDNodeRef);
    pub fn bridge_set_allocated_type(alloca: Value, ty: LLVMTypeRef);
    pub fn bridge_set_dso_local(global: Value);
    pub fn bridge_renumber(global: Value);
    pub fn bridge_inline(call: Value) -> bool;
    pub fn bridge_clone_function(function: Value) -> Value;
    pub fn bridge_clone_as(function: Value, signature: LLVMTypeRef) -> Value;

    // passes.cpp
    pub fn bridge_register(builder: Object, passes: *const c_void);
    pub fn bridge_knows_pass(builder: Object, name: Text) -> bool;
    pub fn bridge_invalidate(host: Object, function: LLVMValueRef);
    pub fn bridge_cached_dominates(host: Object, first: LLVMValueRef, second: LLVMValueRef) -> bool;
    pub fn bridge_is_in_cycle(host: Object, block: LLVMBasicBlockRef) -> bool;
    pub fn bridge_block_count(host: Object, block: Block) -> u64;
    pub fn bridge_optimize(
        module: LLVMModuleRef,
        target: LLVMTargetMachineRef,
        level: u8,
        vectorizes: bool,
        passes: *const c_void,
    );
    pub fn bridge_speed_level(host: Object) -> u32;
    pub fn bridge_adopt(host: Object, function: Value);
    pub fn bridge_revisit(host: Object);
    pub fn bridge_erase_function(host: Object, function: Value);
    pub fn bridge_forget_assumptions(host: Object, function: Value);
    pub fn bridge_forget_variables(host: Object);
    pub fn bridge_run_passes(host: Object, function: Value, description: Text) -> bool;
    pub fn bridge_can_inline(host: Object, caller: Value, callee: Value) -> bool;
    pub fn bridge_is_library_function(host: Object, caller: Value, callee: Value) -> bool;
    pub fn bridge_supports_tail_calls(host: Object, function: Value) -> bool;
    pub fn bridge_make_link_once(function: Value);
    pub fn bridge_give_up(host: Object, message: Text);
    pub fn bridge_initialize_targets();

    // profile.cpp
    pub fn bridge_entry_count(function: Value, count: &mut u64) -> bool;
    pub fn bridge_set_entry_count(function: Value, count: u64);
    pub fn bridge_branch_weights(terminator: Value, weights: *mut u32) -> bool;
    pub fn bridge_profile_summary(module: LLVMModuleRef, hot_count: &mut u64, is_exact: &mut bool) -> bool;

    // settings.cpp
    pub fn bridge_option(
        name: Text,
        help: Text,
        is_flag: bool,
        setting: *const c_void,
        accept: extern "C" fn(*const c_void, Object, *const u8, usize) -> bool,
    );
    pub fn bridge_option_value(name: Text) -> *const std::ffi::c_char;
    pub fn bridge_option_error(option: Object, message: Text);
    pub fn bridge_set_upgrade_on_parse(upgrade: bool) -> bool;
}

// watchers.cpp
#[cfg(debug_assertions)]
unsafe extern "C" {
    pub fn bridge_watcher(value: Value, tell: extern "C" fn(Value)) -> Object;
    pub fn bridge_watcher_free(watcher: Object);
}
