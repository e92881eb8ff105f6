; Locals that cannot be promoted, and values, are read by the ramp after coro.end, when the frame may
; be gone. Those named "both" are also read after a resume.
target triple = "x86_64-pc-linux-gnu"

declare void @print_ok()
declare void @expect(i64, i64)
declare void @expect_at(ptr, i64)
declare void @resume_deeper(ptr)
declare ptr @guarded_allocate(i64)
declare void @guarded_free(ptr)

@captured = internal global ptr null
@resumes = internal global i64 0

define internal void @set_captured(i64 %value) noinline {
  %p = load volatile ptr, ptr @captured
  store i64 %value, ptr %p
  ret void
}

; The awaiter is a number: 1 resumes the coroutine, 2 destroys it, and 3 leaves it suspended.
define internal void @await_suspend(ptr %awaiter, ptr %h) {
  %how = ptrtoint ptr %awaiter to i64
  switch i64 %how, label %done [i64 1, label %resume
                                i64 2, label %destroy]
resume:
  call void @resume_deeper(ptr %h)
  ret void
destroy:
  call void @llvm.coro.destroy(ptr %h)
  ret void
done:
  ret void
}

define ptr @body(i64 %how, i64 %i) noinline presplitcoroutine {
entry:
  %volatile = alloca i64
  %array = alloca [4 x i64]
  %escaping = alloca i64
  %both.volatile = alloca i64
  %both.array = alloca i64, i32 4
  %both.escaping = alloca i64
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @guarded_allocate(i64 %size)
  %h = call ptr @llvm.coro.begin(token %id, ptr %mem)
  store volatile i64 1, ptr %volatile
  %element = getelementptr i64, ptr %array, i64 %i
  store volatile i64 2, ptr %element
  store volatile ptr %escaping, ptr @captured
  call void @set_captured(i64 3)
  store volatile i64 4, ptr %both.volatile
  %both.element = getelementptr i64, ptr %both.array, i64 %i
  store volatile i64 5, ptr %both.element
  store volatile ptr %both.escaping, ptr @captured
  call void @set_captured(i64 6)
  %both.value = load volatile i64, ptr %volatile
  %ready = icmp eq i64 %how, 0
  br i1 %ready, label %resumed, label %suspend
suspend:
  %awaiter = inttoptr i64 %how to ptr
  %save = call token @llvm.coro.save(ptr %h)
  call void @llvm.coro.await.suspend.void(ptr %awaiter, ptr %h, ptr @await_suspend)
  %s = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %s, label %leave [i8 0, label %resumed
                              i8 1, label %cleanup]
resumed:
  call void @expect_at(ptr %both.volatile, i64 4)
  call void @expect_at(ptr %both.element, i64 5)
  call void @expect_at(ptr %both.escaping, i64 6)
  call void @expect(i64 %both.value, i64 1)
  %count = load i64, ptr @resumes
  %more = add i64 %count, 1
  store i64 %more, ptr @resumes
  br label %cleanup
cleanup:
  %dead = call ptr @llvm.coro.free(token %id, ptr %h)
  call void @guarded_free(ptr %dead)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  %a = load volatile i64, ptr %volatile
  call void @expect(i64 %a, i64 1)
  call void @expect_at(ptr %element, i64 2)
  call void @expect_at(ptr %escaping, i64 3)
  %b = load volatile i64, ptr %both.volatile
  call void @expect(i64 %b, i64 4)
  call void @expect_at(ptr %both.element, i64 5)
  call void @expect_at(ptr %both.escaping, i64 6)
  call void @expect(i64 %both.value, i64 1)
  ret ptr %h
}

define i32 @main() {
  call ptr @body(i64 0, i64 0)
  call ptr @body(i64 1, i64 1)
  call ptr @body(i64 2, i64 2)
  %h = call ptr @body(i64 3, i64 3)
  call void @resume_deeper(ptr %h)
  call void @expect_at(ptr @resumes, i64 3)
  call void @print_ok()
  ret i32 0
}
