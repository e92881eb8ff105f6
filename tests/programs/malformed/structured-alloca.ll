; rule: cannot use llvm.structured.alloca
define ptr @broken(ptr %mem) presplitcoroutine {
entry:
  %culprit = call elementtype(i32) ptr @llvm.structured.alloca.p0()
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %h = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  store volatile i32 0, ptr %culprit
  ret ptr %h
}
