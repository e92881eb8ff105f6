; rule: cannot make a musttail call
define ptr @broken(ptr %mem) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %h = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  %culprit = musttail call ptr @other(ptr %mem)
  ret ptr %culprit
}
declare ptr @other(ptr)
