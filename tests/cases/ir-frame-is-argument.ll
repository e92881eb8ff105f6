; The caller supplies the frame as an argument, and there is no coro.free. After a suspend the argument
; is still that storage, and can reach the caller's data behind the frame.
target triple = "x86_64-pc-linux-gnu"

declare void @print_ok()
declare void @expect(i64, i64)
declare void @expect_at(ptr, i64)
declare void @resume_deeper(ptr)

define ptr @body(ptr %storage, i64 %n) noinline presplitcoroutine {
entry:
  %trailer = getelementptr i8, ptr %storage, i64 256
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %excess = udiv i64 %size, 257
  call void @expect(i64 %excess, i64 0)
  %h = call ptr @llvm.coro.begin(token %id, ptr %storage)
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %resumed
                              i8 1, label %cleanup]
resumed:
  store i64 %n, ptr %trailer
  %t = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %t, label %leave [i8 0, label %again
                              i8 1, label %cleanup]
again:
  unreachable
cleanup:
  %address = ptrtoint ptr %storage to i64
  %late = getelementptr i8, ptr %storage, i64 264
  store i64 %address, ptr %late
  br label %leave
leave:
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  ret ptr %h
}

define internal void @use(ptr %storage, i64 %n) {
  %h = call ptr @body(ptr %storage, i64 %n)
  call void @resume_deeper(ptr %h)
  %trailer = getelementptr i8, ptr %storage, i64 256
  call void @expect_at(ptr %trailer, i64 %n)
  call void @llvm.coro.destroy(ptr %storage)
  %address = ptrtoint ptr %h to i64
  %late = getelementptr i8, ptr %storage, i64 264
  call void @expect_at(ptr %late, i64 %address)
  ret void
}

define i32 @main() {
  %storage = alloca [272 x i8], align 16
  call void @use(ptr %storage, i64 41)
  call void @use(ptr %storage, i64 42)
  call void @print_ok()
  ret i32 0
}
