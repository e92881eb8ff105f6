; rule: holds neither the frame nor a pointer
declare ptr @prototype(ptr, i1)
declare ptr @malloc(i64)
declare void @free(ptr)

define ptr @broken(ptr %buffer, ptr %kept) {
  %culprit = call token @llvm.coro.id.retcon(i32 2, i32 2, ptr %buffer, ptr @prototype, ptr @malloc, ptr @free)
  %frame = call ptr @llvm.coro.begin(token %culprit, ptr null)
  call i1 (...) @llvm.coro.suspend.retcon.i1()
  call void @free(ptr %kept)
  call void @llvm.coro.end(ptr %frame, i1 false, token none)
  unreachable
}
