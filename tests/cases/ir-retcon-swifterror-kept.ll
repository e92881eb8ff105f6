; Where continuations take no swifterror slot, the ramp's parameter keeps its value across a suspend.
target triple = "x86_64-pc-linux-gnu"

declare void @print_ok()
declare void @expect(i64, i64)
declare ptr @counted_allocate(i64)
declare void @counted_free(ptr)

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

declare swiftcc ptr @prototype(ptr, i1)

define swiftcc ptr @body(ptr %buffer, ptr swifterror %given) noinline presplitcoroutine {
  %id = call token @llvm.coro.id.retcon(i32 8, i32 8, ptr %buffer, ptr @prototype, ptr @counted_allocate, ptr @counted_free)
  %h = call ptr @llvm.coro.begin(token %id, ptr null)
  call swiftcc void @fail(ptr swifterror %given, i64 2)
  call i1 (...) @llvm.coro.suspend.retcon.i1()
  call swiftcc void @expect_error(ptr swifterror %given, i64 2)
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  unreachable
}

define i32 @main() {
  %buffer = alloca i64
  %slot = alloca swifterror ptr
  call swiftcc void @fail(ptr swifterror %slot, i64 1)
  %next = call swiftcc ptr @body(ptr %buffer, ptr swifterror %slot)
  call swiftcc void @expect_error(ptr swifterror %slot, i64 2)
  call swiftcc ptr %next(ptr %buffer, i1 false)
  call void @print_ok()
  ret i32 0
}
