; A retcon.once lends a local to its caller and returns results from it. The frame, which is too
; aligned for the buffer, and a coro.alloca come from the allocator, and are freed after their last use.
target triple = "x86_64-pc-linux-gnu"
declare void @print_ok()
declare void @expect(i64, i64)
declare ptr @guarded_allocate(i64)
declare void @guarded_free(ptr)
declare { i64, i64 } @prototype(ptr, i1 zeroext)

@blocks = internal global i64 0

; Its blocks are aligned to 16 and no more.
define internal ptr @allocate(i64 %size) noinline {
  atomicrmw add ptr @blocks, i64 1 monotonic
  %page = call ptr @guarded_allocate(i64 %size)
  %block = getelementptr i8, ptr %page, i64 16
  ret ptr %block
}

define internal void @deallocate(ptr %block) noinline {
  atomicrmw sub ptr @blocks, i64 1 monotonic
  %page = getelementptr i8, ptr %block, i64 -16
  call void @guarded_free(ptr %page)
  ret void
}

define { ptr, ptr, ptr } @lend(ptr %buffer, i64 %size) noinline {
  %local = alloca i64, align 64
  %id = call token @llvm.coro.id.retcon.once(i32 128, i32 8, ptr %buffer, ptr @prototype, ptr @allocate, ptr @deallocate)
  %frame = call ptr @llvm.coro.begin(token %id, ptr null)
  %token = call token @llvm.coro.alloca.alloc.i64(i64 %size, i32 64)
  %dynamic = call ptr @llvm.coro.alloca.get(token %token)
  call i1 (...) @llvm.coro.suspend.retcon.i1(ptr %local, ptr %dynamic)
  %first = load i64, ptr %local
  %second = load i64, ptr %dynamic
  call void @llvm.coro.alloca.free(token %token)
  %sum = add i64 %second, %size
  %results = call token (...) @llvm.coro.end.results(i64 %first, i64 %sum)
  call void @llvm.coro.end(ptr %frame, i1 false, token %results)
  unreachable
}

define internal void @fill(ptr %place, i64 %value) noinline {
  %address = ptrtoint ptr %place to i64
  %misalignment = urem i64 %address, 64
  call void @expect(i64 %misalignment, i64 0)
  store i64 %value, ptr %place
  ret void
}

define i32 @main() {
  %buffer = alloca [16 x i64]
  %ramp = call ptr @llvm.coro.prepare.retcon(ptr @lend)
  %lent = call { ptr, ptr, ptr } %ramp(ptr %buffer, i64 8)
  %continuation = extractvalue { ptr, ptr, ptr } %lent, 0
  %local = extractvalue { ptr, ptr, ptr } %lent, 1
  %dynamic = extractvalue { ptr, ptr, ptr } %lent, 2
  call void @fill(ptr %local, i64 5)
  call void @fill(ptr %dynamic, i64 30)
  %results = call { i64, i64 } %continuation(ptr %buffer, i1 zeroext false)
  %first = extractvalue { i64, i64 } %results, 0
  %second = extractvalue { i64, i64 } %results, 1
  call void @expect(i64 %first, i64 5)
  call void @expect(i64 %second, i64 38)
  %left = load volatile i64, ptr @blocks
  call void @expect(i64 %left, i64 0)
  call void @print_ok()
  ret i32 0
}
