; A local escapes with any object that points to it.

declare ptr @corolith.frame(ptr, i1, ptr, ptr, ptr, i64, i64) nounwind willreturn nosync
declare void @corolith.resume(ptr)
declare void @keep(ptr)

@external = global ptr null
@internal = internal global ptr null

define internal void @sleeper(ptr %frame) {
entry:
  call void @keep(ptr %frame)
  ret void
}

; finds: @frame_is_published: %local escapes
define void @frame_is_published(ptr %memory) {
entry:
  %local = alloca i64
  %h = call ptr @corolith.frame(ptr %memory, i1 true, ptr @sleeper, ptr @sleeper, ptr @sleeper, i64 32, i64 8)
  %link = getelementptr i8, ptr %h, i64 16
  store ptr %local, ptr %link
  call void @corolith.resume(ptr %h)
  ret void
}

define weak void @replaceable(ptr %pointer) {
entry:
  ret void
}

; finds: @out_of_sight: %in_external escapes
; finds: @out_of_sight: %in_unknown escapes
; finds: @out_of_sight: %as_number escapes
; finds: @out_of_sight: %in_replaceable escapes
; finds: @out_of_sight: %returned escapes
define void @out_of_sight(ptr %unknown) {
entry:
  %in_external = alloca i64
  %in_unknown = alloca i64
  %as_number = alloca i64
  %in_replaceable = alloca i64
  %returned = alloca i64
  store ptr %in_external, ptr @external
  store ptr %in_unknown, ptr %unknown
  %number = ptrtoint ptr %as_number to i64
  %tagged = or i64 %number, 1
  store i64 %tagged, ptr %unknown
  call void @replaceable(ptr %in_replaceable)
  store ptr %returned, ptr @internal
  ret void
}

define ptr @returns_variable() {
entry:
  %pointer = load ptr, ptr @internal
  ret ptr %pointer
}
