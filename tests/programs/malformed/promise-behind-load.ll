; rule: the promise must be an alloca
define void @broken(ptr %mem) presplitcoroutine {
entry:
  %holder = alloca ptr
  store ptr %mem, ptr %holder
  %promise = load ptr, ptr %holder
  %culprit = call token @llvm.coro.id(i32 16, ptr %promise, ptr null, ptr null)
  %h = call ptr @llvm.coro.begin(token %culprit, ptr %mem)
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %leave]
leave:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret void
}
