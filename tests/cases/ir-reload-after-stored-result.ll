; A value is reloaded for its use also where that is the first thing after an invoke whose result is stored at once.
target triple = "x86_64-pc-linux-gnu"

declare void @print_ok()
declare void @expect(i64, i64)
declare void @resume_deeper(ptr)
declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @__gxx_personality_v0(...)

define weak i64 @same(i64 %value) {
  ret i64 %value
}

define weak ptr @body(i64 %given) presplitcoroutine personality ptr @__gxx_personality_v0 {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %h = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %leave [i8 0, label %calling
                               i8 1, label %cleanup]
calling:
  %result = invoke i64 @same(i64 7) to label %returned unwind label %thrown
thrown:
  %exception = landingpad { ptr, i32 } catch ptr null
  call void @expect(i64 0, i64 1)
  unreachable
returned:
  call void @expect(i64 %given, i64 42)
  %s1 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s1, label %leave [i8 0, label %second
                               i8 1, label %cleanup]
second:
  %s2 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s2, label %leave [i8 0, label %third
                               i8 1, label %cleanup]
third:
  %s3 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s3, label %leave [i8 0, label %last
                               i8 1, label %cleanup]
last:
  call void @expect(i64 %result, i64 7)
  call void @print_ok()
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
  %h = call ptr @body(i64 42)
  call void @resume_deeper(ptr %h)
  call void @resume_deeper(ptr %h)
  call void @resume_deeper(ptr %h)
  call void @resume_deeper(ptr %h)
  ret i32 0
}
