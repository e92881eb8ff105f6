; A very large coroutine whose await is ready still has the alloca that is outside its frame.
target triple = "x86_64-pc-linux-gnu"

declare void @print_ok()
declare void @expect_at(ptr, i64)
declare ptr @malloc(i64)
declare void @free(ptr)

define weak void @step() {
  ret void
}

define internal void @steps8() alwaysinline {
  call void @step()
  call void @step()
  call void @step()
  call void @step()
  call void @step()
  call void @step()
  call void @step()
  call void @step()
  ret void
}

define internal void @steps64() alwaysinline {
  call void @steps8()
  call void @steps8()
  call void @steps8()
  call void @steps8()
  call void @steps8()
  call void @steps8()
  call void @steps8()
  call void @steps8()
  ret void
}

define internal void @steps512() alwaysinline {
  call void @steps64()
  call void @steps64()
  call void @steps64()
  call void @steps64()
  call void @steps64()
  call void @steps64()
  call void @steps64()
  call void @steps64()
  ret void
}

define internal void @steps4096() alwaysinline {
  call void @steps512()
  call void @steps512()
  call void @steps512()
  call void @steps512()
  call void @steps512()
  call void @steps512()
  call void @steps512()
  call void @steps512()
  ret void
}

define weak i1 @is_ready() {
  ret i1 true
}

define ptr @body() noinline presplitcoroutine {
entry:
  %cell = alloca i64, !coro.outside.frame !{}
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %h = call ptr @llvm.coro.begin(token %id, ptr %mem)
  store i64 42, ptr %cell
  %ready = call i1 @is_ready()
  br i1 %ready, label %rest, label %wait
wait:
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %rest
                              i8 1, label %cleanup]
rest:
  call void @steps4096()
  call void @expect_at(ptr %cell, i64 42)
  br label %cleanup
cleanup:
  %dead = call ptr @llvm.coro.free(token %id, ptr %h)
  call void @free(ptr %dead)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  ret ptr %h
}

define i32 @main() {
  call ptr @body()
  call void @print_ok()
  ret i32 0
}
