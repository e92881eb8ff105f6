; rule: must dominate coro.end
define ptr @broken(ptr %buffer, ptr %culprit) presplitcoroutine {
  %id = call token @llvm.coro.id.retcon(i32 8, i32 8, ptr %buffer, ptr @prototype, ptr @malloc, ptr @free)
  call void @llvm.coro.end(ptr %culprit, i1 false, token none)
  %h = call ptr @llvm.coro.begin(token %id, ptr null)
  unreachable
}
declare ptr @prototype(ptr, i1)
declare ptr @malloc(i64)
declare void @free(ptr)
