; An exception or a longjmp may leave the creator while the frame is alive.

declare ptr @corolith.frame(ptr, i1, ptr, ptr, ptr, i64, i64) nounwind willreturn nosync
declare void @corolith.destroy(ptr)
declare void @child(ptr)
declare void @unknown()
declare i32 @personality(...)

; finds: @unwinds: %h meets Unwind at @unknown in %entry
; finds: @unwinds: %h meets Jump at @unknown in %entry
; finds: @unwinds: %h meets Destroy at @corolith.destroy in %entry
; finds: @unwinds: %h may be abandoned: Unwinds at @unknown in %entry
define void @unwinds(ptr %memory) {
entry:
  %h = call ptr @corolith.frame(ptr %memory, i1 true, ptr @child, ptr @child, ptr @child, i64 32, i64 8)
  call void @unknown()
  call void @corolith.destroy(ptr %h)
  ret void
}

; A cleanup takes care of the exception, but not of the jump.
; finds: @cleans_up: %h meets Jump at @unknown in %entry
; finds: @cleans_up: %h meets Destroy at @corolith.destroy in %done
; finds: @cleans_up: %h meets Destroy at @corolith.destroy in %failed
; finds: @cleans_up: %h may be abandoned: Jumps at @unknown in %entry
define void @cleans_up(ptr %memory) personality ptr @personality {
entry:
  %h = call ptr @corolith.frame(ptr %memory, i1 true, ptr @child, ptr @child, ptr @child, i64 32, i64 8)
  invoke void @unknown() to label %done unwind label %failed
done:
  call void @corolith.destroy(ptr %h)
  ret void
failed:
  %exception = landingpad { ptr, i32 } cleanup
  call void @corolith.destroy(ptr %h)
  resume { ptr, i32 } %exception
}
