; A function in a cycle of calls gets RECURSIVE_STACK, and one that unknown code may call again REENTRANT_STACK.

declare ptr @corolith.frame(ptr, i1, ptr, ptr, ptr, i64, i64) nounwind willreturn nosync
declare void @corolith.resume(ptr)
declare void @unknown()

; finds: @recursive: has 0 bytes, has gained 0, may gain 256
define void @recursive(ptr %memory) {
entry:
  %h = call ptr @corolith.frame(ptr %memory, i1 true, ptr @child, ptr @child, ptr @child, i64 32, i64 8)
  call void @corolith.resume(ptr %h)
  ret void
}

; finds: @child: has 0 bytes, has gained 0, may gain 256
define void @child(ptr %frame) {
entry:
  call void @recursive(ptr %frame)
  ret void
}

; finds: @resumes_unknown: has 0 bytes, has gained 0, may gain 512
define void @resumes_unknown(ptr %handle) {
entry:
  call void @corolith.resume(ptr %handle)
  ret void
}

; finds: @full: has 4096 bytes, has gained 4096, may gain 0
define void @full() {
entry:
  %frame = alloca [4096 x i8], !corolith.frame !0
  call void @unknown()
  ret void
}

!0 = !{ptr @child, ptr @child, ptr @child}
