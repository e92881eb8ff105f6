; rule: a suspend needs a coro.begin
define void @broken() presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %culprit = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %culprit, label %leave [i8 0, label %leave
                                    i8 1, label %leave]
leave:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret void
}
