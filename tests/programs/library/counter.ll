; A generator with a promise, and a dynamic alloca that crosses its one suspend.
declare ptr @malloc(i64)
declare void @free(ptr)
declare void @observe(ptr)

define ptr @counter(i64 %count) presplitcoroutine {
entry:
  %promise = alloca i64
  %id = call token @llvm.coro.id(i32 0, ptr %promise, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %scratch = alloca i8, i64 %count
  br label %loop
loop:
  store i64 %count, ptr %promise
  call void @observe(ptr %scratch)
  %outcome = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome, label %leave [i8 0, label %loop
                                    i8 1, label %cleanup]
cleanup:
  %unused = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %unused)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}
