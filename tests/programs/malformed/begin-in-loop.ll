; rule: cannot be in a loop
define void @broken(ptr %mem) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  br label %loop
loop:
  %culprit = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %loop]
leave:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret void
}
