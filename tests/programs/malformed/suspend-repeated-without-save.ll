; rule: must pass its coro.save
define void @broken(ptr %mem) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %h = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %save = call token @llvm.coro.save(ptr %h)
  br label %loop
loop:
  %culprit = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %culprit, label %leave [i8 0, label %loop]
leave:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret void
}
