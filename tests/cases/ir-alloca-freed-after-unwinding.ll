; A coroutine that has ended by unwinding frees its dynamic allocas when it is destroyed.
; flags: -mllvm -corolith-alloca-allocator=counted_allocate -mllvm -corolith-alloca-deallocator=counted_free
target triple = "x86_64-pc-linux-gnu"

declare void @print_ok()
declare void @expect_at(ptr, i64)
declare ptr @guarded_allocate(i64)
declare void @guarded_free(ptr)
declare void @expect_live_blocks(i64)

declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)
@_ZTIi = external constant ptr

define ptr @body(i64 %length, i1 %throws) noinline presplitcoroutine personality ptr @__gxx_personality_v0 {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @guarded_allocate(i64 %size)
  %h = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %loop
loop:
  %block = alloca i8, i64 %length
  store i64 42, ptr %block
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %resumed i8 1, label %cleanup]
resumed:
  call void @expect_at(ptr %block, i64 42)
  %later = alloca i8, i64 %length
  store i64 43, ptr %later
  call void @expect_at(ptr %later, i64 43)
  br i1 %throws, label %throw, label %final
throw:
  %error = call ptr @__cxa_allocate_exception(i64 4)
  invoke void @__cxa_throw(ptr %error, ptr @_ZTIi, ptr null) to label %loop unwind label %pad
pad:
  %thrown = landingpad { ptr, i32 } cleanup
  call void @llvm.coro.end(ptr null, i1 true, token none)
  resume { ptr, i32 } %thrown
final:
  %f = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %f, label %leave [i8 1, label %cleanup]
cleanup:
  %dead = call ptr @llvm.coro.free(token %id, ptr %h)
  call void @guarded_free(ptr %dead)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  ret ptr %h
}

define i32 @main() personality ptr @__gxx_personality_v0 {
  %h = call ptr @body(i64 64, i1 true)
  invoke void @llvm.coro.resume(ptr %h) to label %done unwind label %pad
pad:
  landingpad { ptr, i32 } catch ptr null
  br label %done
done:
  call void @expect_live_blocks(i64 2)
  call void @llvm.coro.destroy(ptr %h)
  call void @expect_live_blocks(i64 0)
  call void @print_ok()
  ret i32 0
}
