; Coroutines that share a descriptor get a context that suits the largest, whichever is split last.
target triple = "x86_64-pc-linux-gnu"

declare void @print_ok()
declare void @expect(i64, i64)
declare void @expect_at(ptr, i64)

@descriptor = global <{ i32, i32 }> <{ i32 0, i32 16 }>

define internal ptr @project(ptr %context) alwaysinline {
  ret ptr %context
}

define internal swiftcc void @park(ptr %context) {
  ret void
}

define swiftcc void @small(ptr %context) noinline presplitcoroutine {
  %local = alloca [1 x i64]
  %id = call token @llvm.coro.id.async(i32 16, i32 16, i32 0, ptr @descriptor)
  %h = call ptr @llvm.coro.begin(token %id, ptr null)
  store i64 1, ptr %local
  call void @expect_at(ptr %local, i64 1)
  %resume = call ptr @llvm.coro.async.resume()
  store ptr %resume, ptr %context
  call { ptr } (i32, ptr, ptr, ...) @llvm.coro.suspend.async.sl_p0s(i32 0, ptr %resume, ptr @project, ptr @park, ptr %context)
  call void @expect_at(ptr %local, i64 1)
  call void (ptr, i1, ...) @llvm.coro.end.async(ptr %h, i1 false)
  unreachable
}

define swiftcc void @large(ptr %context) noinline presplitcoroutine {
  %local = alloca [20 x i64]
  %id = call token @llvm.coro.id.async(i32 16, i32 16, i32 0, ptr @descriptor)
  %h = call ptr @llvm.coro.begin(token %id, ptr null)
  store i64 20, ptr %local
  call void @expect_at(ptr %local, i64 20)
  %resume = call ptr @llvm.coro.async.resume()
  store ptr %resume, ptr %context
  call { ptr } (i32, ptr, ptr, ...) @llvm.coro.suspend.async.sl_p0s(i32 0, ptr %resume, ptr @project, ptr @park, ptr %context)
  call void @expect_at(ptr %local, i64 20)
  call void (ptr, i1, ...) @llvm.coro.end.async(ptr %h, i1 false)
  unreachable
}

define swiftcc void @medium(ptr %context) noinline presplitcoroutine {
  %local = alloca [2 x i64]
  %id = call token @llvm.coro.id.async(i32 16, i32 16, i32 0, ptr @descriptor)
  %h = call ptr @llvm.coro.begin(token %id, ptr null)
  store i64 2, ptr %local
  call void @expect_at(ptr %local, i64 2)
  %resume = call ptr @llvm.coro.async.resume()
  store ptr %resume, ptr %context
  call { ptr } (i32, ptr, ptr, ...) @llvm.coro.suspend.async.sl_p0s(i32 0, ptr %resume, ptr @project, ptr @park, ptr %context)
  call void @expect_at(ptr %local, i64 2)
  call void (ptr, i1, ...) @llvm.coro.end.async(ptr %h, i1 false)
  unreachable
}

define i32 @main() {
  %size = load i32, ptr getelementptr (i8, ptr @descriptor, i64 4)
  %fits = icmp uge i32 %size, 176
  %wide = zext i1 %fits to i64
  call void @expect(i64 %wide, i64 1)
  call void @print_ok()
  ret i32 0
}
