; A coroutine that has ended by unwinding is destroyed as if at its final suspend. That cleanup
; finds the fields of a local, though the way to the final suspend never ran.
target triple = "x86_64-pc-linux-gnu"

declare void @print_ok()
declare void @expect(i64, i64)
declare ptr @guarded_allocate(i64)
declare void @guarded_free(ptr)
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()
@_ZTIi = external constant ptr
@fails = global i1 true

define weak void @fill(ptr captures(none) %p, i64 %value) noinline nounwind {
  store i64 %value, ptr %p
  ret void
}

define void @may_throw() noinline {
  %fails = load volatile i1, ptr @fails
  br i1 %fails, label %throw, label %done
throw:
  %e = call ptr @__cxa_allocate_exception(i64 4)
  call void @__cxa_throw(ptr %e, ptr @_ZTIi, ptr null)
  unreachable
done:
  ret void
}

define ptr @body() noinline presplitcoroutine personality ptr @__gxx_personality_v0 {
entry:
  %local = alloca [8 x i64], align 8
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @guarded_allocate(i64 %size)
  %h = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %resumed
                              i8 1, label %cleanup]
resumed:
  call void @fill(ptr %local, i64 42)
  invoke void @may_throw() to label %final unwind label %pad
pad:
  %thrown = landingpad {ptr, i32} cleanup
  call void @llvm.coro.end(ptr null, i1 true, token none)
  resume {ptr, i32} %thrown
final:
  %f = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %f, label %leave [i8 1, label %check]
check:
  %field = load i64, ptr %local
  call void @expect(i64 %field, i64 42)
  br label %cleanup
cleanup:
  %dead = call ptr @llvm.coro.free(token %id, ptr %h)
  call void @guarded_free(ptr %dead)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  ret ptr %h
}

define i32 @main() personality ptr @__gxx_personality_v0 {
  %h = call ptr @body()
  invoke void @llvm.coro.resume(ptr %h) to label %done unwind label %pad
pad:
  %thrown = landingpad {ptr, i32} catch ptr null
  %e = extractvalue {ptr, i32} %thrown, 0
  call ptr @__cxa_begin_catch(ptr %e)
  call void @__cxa_end_catch()
  br label %done
done:
  call void @llvm.coro.destroy(ptr %h)
  call void @print_ok()
  ret i32 0
}
