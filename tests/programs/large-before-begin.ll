; In a very large coroutine, a block that a resumption leads to can also be reached before there is a frame.
; The tests repeat the marked line.
target triple = "x86_64-pc-linux-gnu"
declare void @print_ok()
declare void @exit(i32) noreturn nounwind
declare void @guarded_free(ptr)
@v = global i64 0

define weak ptr @allocate(i64 %size) nounwind {
  ret ptr null
}

define ptr @body(i8 %how) noinline presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @allocate(i64 %size)
  %failed = icmp eq ptr %mem, null
  br i1 %failed, label %fatal, label %begin
begin:
  %h = call ptr @llvm.coro.begin(token %id, ptr %mem)
  switch i8 %how, label %work [i8 1, label %wait
                               i8 2, label %forever]
forever:
  %f = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %f, label %leave [i8 0, label %fatal
                              i8 1, label %cleanup]
fatal:
  call void @print_ok()
  call void @exit(i32 0)
  unreachable
wait:
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %work
                              i8 1, label %cleanup]
work:
  store volatile i64 1, ptr @v ; repeated
  br label %cleanup
cleanup:
  %dead = call ptr @llvm.coro.free(token %id, ptr %h)
  call void @guarded_free(ptr %dead)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  ret ptr %h
}

define i32 @main() {
  call ptr @body(i8 0)
  ret i32 1
}
