; rule: variable arguments are gone
define void @broken(ptr %mem, ...) presplitcoroutine {
entry:
  %culprit = alloca [3 x ptr]
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %h = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %resumed]
resumed:
  call void @llvm.va_start(ptr %culprit)
  br label %leave
leave:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret void
}
