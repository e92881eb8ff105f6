; rule: cannot take the token of llvm.coro.save
define void @broken(ptr %mem) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %h = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %save = call token @llvm.coro.save(ptr %h)
  %culprit = call ptr @llvm.coro.free(token %save, ptr %h)
  br label %leave
leave:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret void
}
