; Each of these objects gets out of sight by another way.

declare void @keep(ptr)

@global = global ptr null

define weak void @replaceable(ptr %p) {
entry:
  ret void
}

; finds: @escapes: %stored escapes at store in %entry
; finds: @escapes: %numbered escapes at %number
; finds: @escapes: %given escapes at @keep in %entry
; finds: @escapes: %to_weak escapes at @replaceable in %entry
; finds: @escapes: %returned escapes at ret in %entry
define ptr @escapes() {
entry:
  %stored = alloca i64
  %numbered = alloca i64
  %given = alloca i64
  %to_weak = alloca i64
  %returned = alloca i64
  store ptr %stored, ptr @global
  %number = ptrtoint ptr %numbered to i64
  call void @keep(ptr %given)
  call void @replaceable(ptr %to_weak)
  ret ptr %returned
}

; A pointer into itself may be read as a number, or copied out with its bytes.
; finds: @by_its_field: %punned escapes at %number
; finds: @by_its_field: %copied escapes at @llvm.memcpy.p0.p0.i64 in %entry
define void @by_its_field() {
entry:
  %punned = alloca ptr
  %copied = alloca ptr
  store ptr %punned, ptr %punned
  %number = load i64, ptr %punned
  store ptr %copied, ptr %copied
  call void @llvm.memcpy.p0.p0.i64(ptr @global, ptr %copied, i64 8, i1 false)
  ret void
}
