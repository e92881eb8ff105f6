; rule: token
declare void @together() convergent

define void @broken(ptr %mem) convergent presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %h = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %culprit = call token @llvm.experimental.convergence.anchor()
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %resumed
                              i8 1, label %leave]
resumed:
  call void @together() ["convergencectrl"(token %culprit)]
  br label %leave
leave:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret void
}
