; A handle is not known if it comes from elsewhere or from memory, may be another frame, or points into one.

declare ptr @corolith.frame(ptr, i1, ptr, ptr, ptr, i64, i64) nounwind willreturn nosync
declare void @corolith.resume(ptr)
declare void @child(ptr)

; finds: @handles: %given is unknown
; finds: @handles: %loaded is unknown
; finds: @handles: %either is unknown
; finds: @handles: %inside is unknown
define void @handles(ptr %memory, ptr %given, i1 %which) {
entry:
  %owner = alloca ptr
  %first = call ptr @corolith.frame(ptr %memory, i1 true, ptr @child, ptr @child, ptr @child, i64 32, i64 8)
  %second = call ptr @corolith.frame(ptr %memory, i1 true, ptr @child, ptr @child, ptr @child, i64 32, i64 8)
  call void @corolith.resume(ptr %given)
  store ptr %first, ptr %owner
  %loaded = load ptr, ptr %owner
  call void @corolith.resume(ptr %loaded)
  %either = select i1 %which, ptr %first, ptr %second
  call void @corolith.resume(ptr %either)
  %inside = getelementptr i8, ptr %first, i64 16
  call void @corolith.resume(ptr %inside)
  ret void
}
