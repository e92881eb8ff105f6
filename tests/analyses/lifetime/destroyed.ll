; The frame is destroyed on every way out, as the handle or as a copy that is tested for null.

declare ptr @corolith.frame(ptr, i1, ptr, ptr, ptr, i64, i64) nounwind willreturn nosync
declare void @corolith.destroy(ptr)
declare void @child(ptr)
declare void @unknown()

; finds: @straight: %h meets Destroy at @corolith.destroy in %entry
; finds: @straight: %h always ends, promptly
define void @straight(ptr %memory) {
entry:
  %h = call ptr @corolith.frame(ptr %memory, i1 true, ptr @child, ptr @child, ptr @child, i64 32, i64 8)
  call void @corolith.destroy(ptr %h)
  call void @unknown()
  ret void
}

; finds: @moved: %h meets Destroy at @corolith.destroy in %early
; finds: @moved: %h meets Destroy at @corolith.destroy in %late
; finds: @moved: %h always ends, promptly
define void @moved(ptr %memory, i1 %is_early) {
entry:
  %h = call ptr @corolith.frame(ptr %memory, i1 true, ptr @child, ptr @child, ptr @child, i64 32, i64 8)
  br i1 %is_early, label %early, label %owner
early:
  call void @corolith.destroy(ptr %h)
  br label %owner
owner:
  %held = phi ptr [null, %early], [%h, %entry]
  %is_empty = icmp eq ptr %held, null
  br i1 %is_empty, label %done, label %late
late:
  call void @corolith.destroy(ptr %held)
  br label %done
done:
  ret void
}
