; rule: must yield what the coroutine returns
declare { ptr, i32 } @prototype(ptr, i1)
declare ptr @malloc(i64)
declare void @free(ptr)

define { ptr, i32 } @broken(ptr %buffer) {
  %id = call token @llvm.coro.id.retcon(i32 8, i32 8, ptr %buffer, ptr @prototype, ptr @malloc, ptr @free)
  %frame = call ptr @llvm.coro.begin(token %id, ptr null)
  %culprit = call i1 (...) @llvm.coro.suspend.retcon.i1(double 1.0)
  call void @llvm.coro.end(ptr %frame, i1 false, token none)
  unreachable
}
