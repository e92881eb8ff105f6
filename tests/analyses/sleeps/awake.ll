; A coroutine does not sleep at its first or last suspend, at one that fusion has left, or for a child that never does.

declare ptr @corolith.frame(ptr, i1, ptr, ptr, ptr, i64, i64) nounwind willreturn nosync
declare void @corolith.transfer(ptr, ptr) nounwind
declare void @child(ptr) "corolith-summary"="{\22embedded\22:0,\22slack\22:0,\22may_sleep\22:false,\22private_slots\22:[],\22marks_death\22:false,\22transfers\22:true}"

; finds: @task: sleeps at none
; finds: @task: its parent need not wait
define void @task(ptr %memory, ptr %parent) presplitcoroutine {
entry:
  %initial = call i8 @llvm.coro.suspend(token none, i1 false) "corolith-initial"
  %fused = call i8 @llvm.coro.suspend(token none, i1 false) "corolith-brief"
  %h = call ptr @corolith.frame(ptr %memory, i1 true, ptr @child, ptr @child, ptr @child, i64 32, i64 8)
  call void @corolith.transfer(ptr %h, ptr null)
  %awaits = call i8 @llvm.coro.suspend(token none, i1 false)
  call void @corolith.transfer(ptr %parent, ptr null)
  %final = call i8 @llvm.coro.suspend(token none, i1 true)
  ret void
}
