; An await confines the locals that only its wrapper and its coroutine can touch, if its awaiter is one of them.

declare void @keep(ptr)

@current = internal global ptr null

define internal void @counts(ptr %awaiter, ptr %handle) {
entry:
  %counter = load ptr, ptr %awaiter
  store i64 1, ptr %counter
  ret void
}

; finds: @alone: %awaiter does not escape
; finds: @alone: %awaiter has bytes 0..8 read by %counter of @counts
; finds: @alone: %awaiter has field 0..8 written by store in %entry
; finds: @alone: %counter does not escape
; finds: @alone: %counter has bytes 0..8 written by store in %entry of @counts
; finds: @alone: %published escapes
; finds: @alone: the await in %entry confines %awaiter, %counter
define void @alone(ptr %handle) presplitcoroutine {
entry:
  %awaiter = alloca ptr
  %counter = alloca i64
  %published = alloca i64
  store ptr %counter, ptr %awaiter
  call void @keep(ptr %published)
  call void @llvm.coro.await.suspend.void(ptr %awaiter, ptr %handle, ptr @counts)
  ret void
}

; The wrapper of another await may still be running, on another thread.
; finds: @awaited_twice: %awaiter does not escape
; finds: @awaited_twice: %awaiter has bytes 0..8 read by %counter of @counts
; finds: @awaited_twice: the await in %entry confines none
; finds: @awaited_twice: the await in %again confines none
define void @awaited_twice(ptr %handle) presplitcoroutine {
entry:
  %awaiter = alloca ptr
  call void @llvm.coro.await.suspend.void(ptr %awaiter, ptr %handle, ptr @counts)
  br label %again
again:
  call void @llvm.coro.await.suspend.void(ptr %awaiter, ptr %handle, ptr @counts)
  ret void
}

; Any thread can get at a variable.
; finds: @in_variable: %awaiter does not escape
; finds: @in_variable: %awaiter has bytes 0..8 read by %counter of @counts
; finds: @in_variable: the await in %entry confines none
define void @in_variable(ptr %handle) presplitcoroutine {
entry:
  %awaiter = alloca ptr
  store ptr %awaiter, ptr @current
  call void @llvm.coro.await.suspend.void(ptr %awaiter, ptr %handle, ptr @counts)
  ret void
}
