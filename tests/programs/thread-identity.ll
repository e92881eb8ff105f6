; Shapes that tempt a pass to merge, hoist or sink a thread's identity across a suspend. Every resume
; is on another thread than the last. Tests put other calls in the place of pthread_self.
target triple = "x86_64-pc-linux-gnu"

declare void @print_ok()
declare void @expect(i64, i64)
declare ptr @guarded_allocate(i64)
declare void @guarded_free(ptr)
declare i32 @pthread_create(ptr, ptr, ptr, ptr)
declare i32 @pthread_join(i64, ptr)
declare ptr @pthread_self() nounwind willreturn memory(none)
declare ptr @__errno_location() nounwind willreturn memory(none)

@slot = thread_local global i64 0
@hint = global i64 0

define ptr @helper() noinline nounwind willreturn memory(none) speculatable {
  %address = call ptr @llvm.threadlocal.address.p0(ptr @slot)
  ret ptr %address
}

; Checks whether %seen is the running thread.
define void @expect_current(ptr %seen, i64 %want) noinline optnone {
  %now = call ptr @pthread_self()
  %same = icmp eq ptr %seen, %now
  %got = zext i1 %same to i64
  call void @expect(i64 %got, i64 %want)
  ret void
}

; The second call looks redundant.
define ptr @merge() presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @guarded_allocate(i64 %size)
  %h = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %before = call ptr @pthread_self()
  call void @expect_current(ptr %before, i64 1)
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %resumed
                              i8 1, label %cleanup]
resumed:
  %after = call ptr @pthread_self()
  call void @expect_current(ptr %after, i64 1)
  br label %cleanup
cleanup:
  %dead = call ptr @llvm.coro.free(token %id, ptr %h)
  call void @guarded_free(ptr %dead)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  ret ptr %h
}

; The only use is after the suspend.
define ptr @sink_to_use() presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @guarded_allocate(i64 %size)
  %h = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %before = call ptr @pthread_self()
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %resumed
                              i8 1, label %cleanup]
resumed:
  call void @expect_current(ptr %before, i64 0)
  br label %cleanup
cleanup:
  %dead = call ptr @llvm.coro.free(token %id, ptr %h)
  call void @guarded_free(ptr %dead)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  ret ptr %h
}

; The call looks invariant.
define ptr @hoist_from_loop() presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @guarded_allocate(i64 %size)
  %h = call ptr @llvm.coro.begin(token %id, ptr %mem)
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %resumed]
  %each = call ptr @pthread_self()
  call void @expect_current(ptr %each, i64 1)
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %resumed
                              i8 1, label %cleanup]
resumed:
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 2
  br i1 %more, label %loop, label %cleanup
cleanup:
  %dead = call ptr @llvm.coro.free(token %id, ptr %h)
  call void @guarded_free(ptr %dead)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  ret ptr %h
}

; Both arms make the call, one of them right behind its suspend.
define ptr @hoist_from_arms(i1 %which) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @guarded_allocate(i64 %size)
  %h = call ptr @llvm.coro.begin(token %id, ptr %mem)
  br i1 %which, label %left, label %right
left:
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  %a = call ptr @pthread_self()
  switch i8 %s, label %leave [i8 0, label %resumed
                              i8 1, label %cleanup]
resumed:
  call void @expect_current(ptr %a, i64 1)
  br label %cleanup
right:
  store i64 1, ptr @hint
  %b = call ptr @pthread_self()
  call void @expect_current(ptr %b, i64 1)
  br label %cleanup
cleanup:
  %dead = call ptr @llvm.coro.free(token %id, ptr %h)
  call void @guarded_free(ptr %dead)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  ret ptr %h
}

; The same, with the call in a block of its own.
define ptr @hoist_from_afar(i1 %which) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @guarded_allocate(i64 %size)
  %h = call ptr @llvm.coro.begin(token %id, ptr %mem)
  br i1 %which, label %left, label %right
left:
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  br label %later
later:
  %a = call ptr @pthread_self()
  switch i8 %s, label %leave [i8 0, label %resumed
                              i8 1, label %cleanup]
resumed:
  call void @expect_current(ptr %a, i64 1)
  br label %cleanup
right:
  store i64 1, ptr @hint
  %b = call ptr @pthread_self()
  call void @expect_current(ptr %b, i64 1)
  br label %cleanup
cleanup:
  %dead = call ptr @llvm.coro.free(token %id, ptr %h)
  call void @guarded_free(ptr %dead)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  ret ptr %h
}

; Both arms make the call and then suspend.
define ptr @sink_from_arms(i1 %which) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @guarded_allocate(i64 %size)
  %h = call ptr @llvm.coro.begin(token %id, ptr %mem)
  br i1 %which, label %left, label %right
left:
  store volatile i64 1, ptr @hint
  %a = call ptr @pthread_self()
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %left.resumed
                              i8 1, label %cleanup]
left.resumed:
  br label %join
right:
  %b = call ptr @pthread_self()
  %t = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %t, label %leave [i8 0, label %right.resumed
                              i8 1, label %cleanup]
right.resumed:
  br label %join
join:
  %before = phi ptr [%a, %left.resumed], [%b, %right.resumed]
  call void @expect_current(ptr %before, i64 0)
  br label %cleanup
cleanup:
  %dead = call ptr @llvm.coro.free(token %id, ptr %h)
  call void @guarded_free(ptr %dead)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  ret ptr %h
}

define internal ptr @resume(ptr %h) {
  call void @llvm.coro.resume(ptr %h)
  ret ptr null
}

define internal void @resume_elsewhere(ptr %h) noinline {
  %thread = alloca i64
  %status = call i32 @pthread_create(ptr %thread, ptr null, ptr @resume, ptr %h)
  %wide = sext i32 %status to i64
  call void @expect(i64 %wide, i64 0)
  %started = load i64, ptr %thread
  call i32 @pthread_join(i64 %started, ptr null)
  ret void
}

define i32 @main() {
  %a = call ptr @merge()
  call void @resume_elsewhere(ptr %a)
  %b = call ptr @sink_to_use()
  call void @resume_elsewhere(ptr %b)
  %c = call ptr @hoist_from_loop()
  call void @resume_elsewhere(ptr %c)
  call void @llvm.coro.resume(ptr %c)
  %d = call ptr @hoist_from_arms(i1 true)
  call void @resume_elsewhere(ptr %d)
  %e = call ptr @hoist_from_afar(i1 true)
  call void @resume_elsewhere(ptr %e)
  %f = call ptr @sink_from_arms(i1 true)
  call void @resume_elsewhere(ptr %f)
  %g = call ptr @sink_from_arms(i1 false)
  call void @resume_elsewhere(ptr %g)
  call void @print_ok()
  ret i32 0
}
