; A handle is known if it is one frame that this function has made, or else null.

declare ptr @corolith.frame(ptr, i1, ptr, ptr, ptr, i64, i64) nounwind willreturn nosync
declare void @corolith.resume(ptr)
declare void @corolith.destroy(ptr)
declare void @child(ptr)

; finds: @on_heap: %h is the frame %h of 'child', not embedded
; finds: @on_heap: %or_null is the frame %h of 'child', not embedded
; finds: @on_heap: %from_promise is the frame %h of 'child', not embedded
define void @on_heap(ptr %memory, i1 %moved) {
entry:
  %h = call ptr @corolith.frame(ptr %memory, i1 true, ptr @child, ptr @child, ptr @child, i64 32, i64 8)
  call void @corolith.resume(ptr %h)
  %or_null = select i1 %moved, ptr null, ptr %h
  call void @corolith.resume(ptr %or_null)
  %promise = getelementptr i8, ptr %h, i64 16
  %from_promise = getelementptr i8, ptr %promise, i64 -16
  call void @corolith.destroy(ptr %from_promise)
  ret void
}

; finds: @embedded: %frame is the frame %frame of 'child', embedded
define void @embedded() {
entry:
  %frame = alloca [32 x i8], !corolith.frame !0
  call void @corolith.resume(ptr %frame)
  ret void
}

!0 = !{ptr @child, ptr @child, ptr @child}
