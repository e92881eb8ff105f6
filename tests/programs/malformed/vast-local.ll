; rule: too large for a frame
define void @broken(ptr %mem) presplitcoroutine {
entry:
  %culprit = alloca [2305843009213693951 x i64]
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %h = call ptr @llvm.coro.begin(token %id, ptr %mem)
  store volatile i64 0, ptr %culprit
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %leave]
leave:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret void
}
