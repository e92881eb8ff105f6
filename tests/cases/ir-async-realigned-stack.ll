; Parts of an async coroutine keep an over-aligned local or a dynamic alloca on the stack, and end in a
; call that pops its own arguments. They must return to their callers.
target triple = "x86_64-pc-linux-gnu"
declare void @print_ok()
declare void @expect(i64, i64)
declare ptr @guarded_allocate(i64)

@aligned.descriptor = internal constant <{ i32, i32 }> <{ i32 0, i32 16 }>
@dynamic.descriptor = internal constant <{ i32, i32 }> <{ i32 0, i32 16 }>
@seen = global ptr null
@finishes = global i64 0

define internal ptr @same(ptr %context) {
  ret ptr %context
}

define internal swifttailcc void @hop(ptr %next, ptr %context, i64 %size) {
  musttail call swifttailcc void %next(ptr swiftasync %context, i64 %size)
  ret void
}

define weak swifttailcc void @finish(ptr swiftasync %context) {
  %old = load i64, ptr @finishes
  %new = add i64 %old, 1
  store i64 %new, ptr @finishes
  ret void
}

define weak swifttailcc void @aligned(ptr swiftasync %context) {
  %local = alloca [2 x i64], align 64
  %id = call token @llvm.coro.id.async(i32 16, i32 16, i32 0, ptr @aligned.descriptor)
  %frame = call ptr @llvm.coro.begin(token %id, ptr null)
  %resume = call ptr @llvm.coro.async.resume()
  %arrived = call { ptr, i64 } (i32, ptr, ptr, ...) @llvm.coro.suspend.async.sl_p0i64s(i32 0, ptr %resume, ptr @same, ptr @hop, ptr %resume, ptr %context, i64 0)
  store ptr %local, ptr @seen
  call swifttailcc void @finish(ptr swiftasync %context)
  call void (ptr, i1, ...) @llvm.coro.end.async(ptr %frame, i1 false)
  unreachable
}

define weak swifttailcc void @dynamic(ptr swiftasync %context, i64 %wanted) {
  %id = call token @llvm.coro.id.async(i32 16, i32 16, i32 0, ptr @dynamic.descriptor)
  %frame = call ptr @llvm.coro.begin(token %id, ptr null)
  %resume = call ptr @llvm.coro.async.resume()
  %arrived = call { ptr, i64 } (i32, ptr, ptr, ...) @llvm.coro.suspend.async.sl_p0i64s(i32 0, ptr %resume, ptr @same, ptr @hop, ptr %resume, ptr %context, i64 %wanted)
  %size = extractvalue { ptr, i64 } %arrived, 1
  %local = alloca i8, i64 %size
  store ptr %local, ptr @seen
  call swifttailcc void @finish(ptr swiftasync %context)
  call void (ptr, i1, ...) @llvm.coro.end.async(ptr %frame, i1 false)
  unreachable
}

define i32 @main() {
  %context = call ptr @guarded_allocate(i64 128)
  call swifttailcc void @aligned(ptr swiftasync %context)
  %address = load i64, ptr @seen
  %misalignment = and i64 %address, 63
  call void @expect(i64 %misalignment, i64 0)
  call swifttailcc void @dynamic(ptr swiftasync %context, i64 40)
  %finishes = load i64, ptr @finishes
  call void @expect(i64 %finishes, i64 2)
  call void @print_ok()
  ret i32 0
}
