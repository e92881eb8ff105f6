; A pointer to a local is followed through the frames and variables that hold it, one member at a time.

declare ptr @corolith.frame(ptr, i1, ptr, ptr, ptr, i64, i64) nounwind willreturn nosync
declare void @corolith.resume(ptr)
declare void @keep(ptr)

@current = internal global ptr null

; It hands the pointer beside the counter's to unknown code.
define internal void @child(ptr %frame) {
entry:
  %link = getelementptr i8, ptr %frame, i64 16
  %counter = load ptr, ptr %link
  %left = atomicrmw sub ptr %counter, i64 1 acq_rel
  %neighbour = getelementptr i8, ptr %frame, i64 24
  %other = load ptr, ptr %neighbour
  call void @keep(ptr %other)
  ret void
}

; finds: @through_frame: %join does not escape
; finds: @through_frame: %join has bytes 8..16 read and written by %left of @child
; finds: @through_frame: %join has field 0..8 read by %held
; finds: @through_frame: %join has field 0..8 written by store in %entry
; finds: @through_frame: %beside escapes
define void @through_frame(ptr %memory) {
entry:
  %join = alloca [16 x i8]
  %beside = alloca i64
  %h = call ptr @corolith.frame(ptr %memory, i1 true, ptr @child, ptr @child, ptr @child, i64 32, i64 8)
  store ptr %h, ptr %join
  %counter = getelementptr i8, ptr %join, i64 8
  %link = getelementptr i8, ptr %h, i64 16
  store ptr %counter, ptr %link
  %neighbour = getelementptr i8, ptr %h, i64 24
  store ptr %beside, ptr %neighbour
  %held = load ptr, ptr %join
  call void @corolith.resume(ptr %held)
  ret void
}

; finds: @through_variable: %local does not escape
; finds: @through_variable: %local has bytes 0..4 written by store in %entry of @uses_variable
define void @through_variable() {
entry:
  %local = alloca i64
  store ptr %local, ptr @current
  ret void
}

define void @uses_variable() {
entry:
  %pointer = load ptr, ptr @current
  store i32 1, ptr %pointer
  ret void
}

define linkonce_odr void @inline(ptr %holder) {
entry:
  %pointer = load ptr, ptr %holder
  %value = load i64, ptr %pointer
  ret void
}

; finds: @through_copy: %local does not escape
; finds: @through_copy: %local has bytes 0..8 read by %value of @inline
; finds: @through_copy: %local relies on @inline
; finds: @through_copy: %holder does not escape
; finds: @through_copy: %holder has bytes 0..8 read by @llvm.memcpy.p0.p0.i64 in %entry
; finds: @through_copy: %holder has field 0..8 written by store in %entry
; finds: @through_copy: %holder relies on @inline
; finds: @through_copy: %copy does not escape
; finds: @through_copy: %copy has bytes 0..8 read by %pointer of @inline
; finds: @through_copy: %copy has bytes 0..8 written by @llvm.memcpy.p0.p0.i64 in %entry
; finds: @through_copy: %copy relies on @inline
define void @through_copy() {
entry:
  %local = alloca i64
  %holder = alloca ptr
  %copy = alloca ptr
  store ptr %local, ptr %holder
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %holder, i64 8, i1 false)
  call void @inline(ptr %copy)
  ret void
}
