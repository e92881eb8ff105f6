; A coroutine may sleep at a plain suspend, and at a transfer to an unknown coroutine or to a child that may.

declare ptr @corolith.frame(ptr, i1, ptr, ptr, ptr, i64, i64) nounwind willreturn nosync
declare void @corolith.transfer(ptr, ptr) nounwind
declare void @child(ptr) "corolith-summary"="{\22embedded\22:0,\22slack\22:0,\22may_sleep\22:true,\22private_slots\22:[],\22marks_death\22:false}"

; finds: @task: sleeps at %plain, %for_unknown, %for_child
; finds: @task: its parent may wait
define void @task(ptr %memory, ptr %parent) presplitcoroutine {
entry:
  %plain = call i8 @llvm.coro.suspend(token none, i1 false)
  call void @corolith.transfer(ptr %parent, ptr null)
  %for_unknown = call i8 @llvm.coro.suspend(token none, i1 false)
  %h = call ptr @corolith.frame(ptr %memory, i1 true, ptr @child, ptr @child, ptr @child, i64 32, i64 8)
  call void @corolith.transfer(ptr %h, ptr null)
  %for_child = call i8 @llvm.coro.suspend(token none, i1 false)
  call void @corolith.transfer(ptr %parent, ptr null)
  %final = call i8 @llvm.coro.suspend(token none, i1 true)
  ret void
}

; Nothing wakes the parent of one that ends without a transfer.
; finds: @stops: sleeps at none
; finds: @stops: its parent may wait
define void @stops() presplitcoroutine {
entry:
  %final = call i8 @llvm.coro.suspend(token none, i1 true)
  ret void
}
