; A frame that another has taken over ends with that one.

declare ptr @corolith.frame(ptr, i1, ptr, ptr, ptr, i64, i64) nounwind willreturn nosync
declare void @corolith.destroy(ptr)
declare void @corolith.owns(ptr, ptr) nounwind willreturn nosync
declare void @child(ptr)

; finds: @pipeline: %inner meets Make at %outer
; finds: @pipeline: %inner meets Destroy at @corolith.destroy in %entry
; finds: @pipeline: %inner always ends, promptly
; finds: @pipeline: %outer meets Destroy at @corolith.destroy in %entry
; finds: @pipeline: %outer always ends, promptly
define void @pipeline(ptr %memory) {
entry:
  %inner = call ptr @corolith.frame(ptr %memory, i1 true, ptr @child, ptr @child, ptr @child, i64 32, i64 8)
  %outer = call ptr @corolith.frame(ptr %memory, i1 true, ptr @child, ptr @child, ptr @child, i64 32, i64 8)
  call void @corolith.owns(ptr %outer, ptr %inner)
  call void @corolith.destroy(ptr %outer)
  ret void
}
