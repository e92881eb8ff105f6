; A prototype with attributes of every kind, some of which contradict the coroutine's.
target triple = "x86_64-pc-linux-gnu"

declare fastcc noundef { ptr, i64 } @prototype(ptr noalias dereferenceable(64), i1 zeroext) alwaysinline cold nounwind "flavour"="prototype"
declare ptr @counted_allocate(i64)
declare void @counted_free(ptr)

define { ptr, i64 } @body(ptr %buffer) noinline sspstrong presplitcoroutine "flavour"="coroutine" {
  %id = call token @llvm.coro.id.retcon(i32 8, i32 8, ptr %buffer, ptr @prototype, ptr @counted_allocate, ptr @counted_free)
  %h = call ptr @llvm.coro.begin(token %id, ptr null)
  call i1 (...) @llvm.coro.suspend.retcon.i1(i64 1)
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  unreachable
}
