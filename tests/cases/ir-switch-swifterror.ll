; A swifterror slot keeps its value across a suspend of a switch coroutine, be it a local, a local that
; is made in a loop, or a parameter. The caller sees what the first call leaves in the parameter.
target triple = "x86_64-pc-linux-gnu"

declare void @print_ok()
declare void @expect(i64, i64)
declare void @resume_deeper(ptr)
declare ptr @guarded_allocate(i64)
declare void @guarded_free(ptr)

define swiftcc void @fail(ptr swifterror %slot, i64 %code) noinline {
  %error = inttoptr i64 %code to ptr
  store ptr %error, ptr %slot
  ret void
}

define swiftcc void @expect_error(ptr swifterror %slot, i64 %want) noinline {
  %error = load ptr, ptr %slot
  %code = ptrtoint ptr %error to i64
  call void @expect(i64 %code, i64 %want)
  ret void
}

define swiftcc ptr @body(ptr swifterror %given) noinline presplitcoroutine {
entry:
  %local = alloca swifterror ptr
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @guarded_allocate(i64 %size)
  %h = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call swiftcc void @expect_error(ptr swifterror %given, i64 1)
  call swiftcc void @fail(ptr swifterror %given, i64 2)
  call swiftcc void @fail(ptr swifterror %local, i64 3)
  br label %loop
loop:
  %turn = phi i64 [10, %entry], [%next, %resumed]
  %inner = alloca swifterror ptr
  call swiftcc void @fail(ptr swifterror %inner, i64 %turn)
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %resumed i8 1, label %cleanup]
resumed:
  call swiftcc void @expect_error(ptr swifterror %given, i64 2)
  call swiftcc void @expect_error(ptr swifterror %local, i64 3)
  call swiftcc void @expect_error(ptr swifterror %inner, i64 %turn)
  %next = add i64 %turn, 1
  br label %loop
cleanup:
  %dead = call ptr @llvm.coro.free(token %id, ptr %h)
  call void @guarded_free(ptr %dead)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  ret ptr %h
}

define i32 @main() {
  %slot = alloca swifterror ptr
  call swiftcc void @fail(ptr swifterror %slot, i64 1)
  %h = call swiftcc ptr @body(ptr swifterror %slot)
  call swiftcc void @expect_error(ptr swifterror %slot, i64 2)
  call swiftcc void @fail(ptr swifterror %slot, i64 9)
  call void @resume_deeper(ptr %h)
  call void @resume_deeper(ptr %h)
  call void @llvm.coro.destroy(ptr %h)
  call void @print_ok()
  ret i32 0
}
