; A resume runs the frame's own function, and so may let it escape. What its destroy does no longer matters.

declare ptr @corolith.frame(ptr, i1, ptr, ptr, ptr, i64, i64) nounwind willreturn nosync
declare void @corolith.resume(ptr)
declare void @corolith.destroy(ptr)
declare void @keep(ptr)

define internal void @child(ptr %frame) {
entry:
  %state = getelementptr i8, ptr %frame, i64 16
  store i8 1, ptr %state
  ret void
}

define internal void @other(ptr %frame) {
entry:
  call void @keep(ptr %frame)
  ret void
}

; finds: @private: %h does not escape, and is lent
; finds: @private: %h has bytes 16..17 written by store in %entry of @child
; finds: @private: %h is destroyed by @corolith.destroy in %entry
define void @private(ptr %memory) {
entry:
  %h = call ptr @corolith.frame(ptr %memory, i1 true, ptr @child, ptr @child, ptr @child, i64 32, i64 8)
  call void @corolith.resume(ptr %h)
  call void @corolith.destroy(ptr %h)
  ret void
}

; finds: @publishes: %h escapes at @keep in %entry
define void @publishes(ptr %memory) {
entry:
  %h = call ptr @corolith.frame(ptr %memory, i1 true, ptr @other, ptr @other, ptr @other, i64 32, i64 8)
  call void @corolith.resume(ptr %h)
  ret void
}
