; A local stays alive while its address is held only as bytes, or as a number made from them. It needs LLVM 23.
target triple = "x86_64-pc-linux-gnu"

declare void @print_ok()
declare void @expect(i64, i64)
declare void @resume_deeper(ptr)
declare ptr @malloc(i64)
declare void @free(ptr)

define ptr @body() noinline presplitcoroutine {
entry:
  %first = alloca i64
  %second = alloca i64
  %scratch = alloca b64
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %h = call ptr @llvm.coro.begin(token %id, ptr %mem)
  store volatile i64 30, ptr %first
  store volatile i64 12, ptr %second
  %bytes = bitcast ptr %first to b64
  %more = bitcast ptr %second to b64
  store volatile b64 %more, ptr %scratch
  %loaded = load volatile b64, ptr %scratch
  %number = bitcast b64 %loaded to i64
  %inverted = xor i64 %number, -1
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %resumed
                              i8 1, label %cleanup]
resumed:
  %p = bitcast b64 %bytes to ptr
  %restored = xor i64 %inverted, -1
  %q = inttoptr i64 %restored to ptr
  %a = load volatile i64, ptr %p
  %b = load volatile i64, ptr %q
  call void @expect(i64 %a, i64 30)
  call void @expect(i64 %b, i64 12)
  call void @print_ok()
  br label %cleanup
cleanup:
  %dead = call ptr @llvm.coro.free(token %id, ptr %h)
  call void @free(ptr %dead)
  call void @llvm.coro.dead(ptr %h)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  ret ptr %h
}

define i32 @main() {
  %h = call ptr @body()
  call void @resume_deeper(ptr %h)
  ret i32 0
}
