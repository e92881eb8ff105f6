; The frame ends, but other code can put that off: by a suspend, or by a loop that waits for another thread.

declare ptr @corolith.frame(ptr, i1, ptr, ptr, ptr, i64, i64) nounwind willreturn nosync
declare void @corolith.destroy(ptr)
declare void @child(ptr)

; finds: @suspends: %h meets Suspend at %s
; finds: @suspends: %h meets Destroy at @corolith.destroy in %woken
; finds: @suspends: %h always ends, not promptly
define void @suspends(ptr %memory) presplitcoroutine {
entry:
  %h = call ptr @corolith.frame(ptr %memory, i1 true, ptr @child, ptr @child, ptr @child, i64 32, i64 8)
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %woken i8 1, label %woken]
woken:
  call void @corolith.destroy(ptr %h)
  br label %leave
leave:
  ret void
}

; finds: @spins: %h meets Destroy at @corolith.destroy in %done
; finds: @spins: %h always ends, not promptly
define void @spins(ptr %memory, ptr %flag) {
entry:
  %h = call ptr @corolith.frame(ptr %memory, i1 true, ptr @child, ptr @child, ptr @child, i64 32, i64 8)
  br label %loop
loop:
  %seen = load atomic i8, ptr %flag acquire, align 1
  %is_set = trunc i8 %seen to i1
  br i1 %is_set, label %done, label %loop
done:
  call void @corolith.destroy(ptr %h)
  ret void
}
