; rule: two final suspends
declare void @clean_up(i32)

define void @broken(ptr %mem, i1 %which) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %h = call ptr @llvm.coro.begin(token %id, ptr %mem)
  br i1 %which, label %left, label %right
left:
  %s = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %s, label %leave [i8 0, label %never
                              i8 1, label %destroy.left]
right:
  %culprit = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %culprit, label %leave [i8 0, label %never
                                    i8 1, label %destroy.right]
never:
  unreachable
destroy.left:
  call void @clean_up(i32 1)
  br label %leave
destroy.right:
  call void @clean_up(i32 2)
  br label %leave
leave:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret void
}
