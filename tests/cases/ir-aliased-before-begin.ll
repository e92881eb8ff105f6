; Locals, array allocas, byval parameters and the promise are written before coro.begin, and pointers
; into them are made there. After a suspend the contents are intact and the pointers still alias.
target triple = "x86_64-pc-linux-gnu"

declare void @print_ok()
declare void @expect(i64, i64)
declare void @expect_at(ptr, i64)
declare void @resume_deeper(ptr)
declare ptr @guarded_allocate(i64)
declare void @guarded_free(ptr)

; Checks the value at %direct, and that %alias is the same place.
define internal void @expect_alias(ptr %alias, ptr %direct, i64 %value) noinline {
  call void @expect_at(ptr %direct, i64 %value)
  store volatile i64 99, ptr %alias
  call void @expect_at(ptr %direct, i64 99)
  ret void
}

define internal void @set(ptr %p, i64 %value) noinline {
  store i64 %value, ptr %p
  ret void
}

define ptr @offsets(ptr byval([4 x i64]) align 8 %parameter, i64 %i) noinline presplitcoroutine {
entry:
  %local = alloca [4 x i64]
  %array = alloca i64, i32 4
  %promise = alloca [4 x i64], align 8
  %local.last = getelementptr i64, ptr %local, i64 3
  %local.some = getelementptr i64, ptr %local, i64 %i
  store i64 10, ptr %local.last
  call void @set(ptr %local.some, i64 11)
  %array.last = getelementptr i64, ptr %array, i64 3
  %array.some = getelementptr i64, ptr %array, i64 %i
  store i64 20, ptr %array.last
  call void @set(ptr %array.some, i64 21)
  %parameter.last = getelementptr i64, ptr %parameter, i64 3
  %parameter.some = getelementptr i64, ptr %parameter, i64 %i
  store i64 30, ptr %parameter.last
  call void @set(ptr %parameter.some, i64 31)
  %promise.last = getelementptr i64, ptr %promise, i64 3
  %promise.some = getelementptr i64, ptr %promise, i64 %i
  store i64 40, ptr %promise.last
  call void @set(ptr %promise.some, i64 41)
  %id = call token @llvm.coro.id(i32 16, ptr %promise, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @guarded_allocate(i64 %size)
  %h = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %resumed
                              i8 1, label %cleanup]
resumed:
  %local.3 = getelementptr i8, ptr %local, i64 24
  %local.1 = getelementptr i8, ptr %local, i64 8
  call void @expect_alias(ptr %local.last, ptr %local.3, i64 10)
  call void @expect_alias(ptr %local.some, ptr %local.1, i64 11)
  %array.3 = getelementptr i8, ptr %array, i64 24
  %array.1 = getelementptr i8, ptr %array, i64 8
  call void @expect_alias(ptr %array.last, ptr %array.3, i64 20)
  call void @expect_alias(ptr %array.some, ptr %array.1, i64 21)
  %parameter.3 = getelementptr i8, ptr %parameter, i64 24
  %parameter.1 = getelementptr i8, ptr %parameter, i64 8
  call void @expect_alias(ptr %parameter.last, ptr %parameter.3, i64 30)
  call void @expect_alias(ptr %parameter.some, ptr %parameter.1, i64 31)
  %promise.3 = getelementptr i8, ptr %promise, i64 24
  %promise.1 = getelementptr i8, ptr %promise, i64 8
  call void @expect_alias(ptr %promise.last, ptr %promise.3, i64 40)
  call void @expect_alias(ptr %promise.some, ptr %promise.1, i64 41)
  call void @expect_at(ptr %parameter, i64 7)
  br label %cleanup
cleanup:
  %dead = call ptr @llvm.coro.free(token %id, ptr %h)
  call void @guarded_free(ptr %dead)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  ret ptr %h
}

define ptr @choices(i1 %first) noinline presplitcoroutine {
entry:
  %a = alloca i64
  %b = alloca i64
  %c = alloca [2 x i64]
  %d = alloca i64
  %selected = select i1 %first, ptr %a, ptr %b
  store i64 50, ptr %selected
  br i1 %first, label %left, label %join
left:
  %c.1 = getelementptr i64, ptr %c, i64 1
  br label %join
join:
  %merged = phi ptr [%c.1, %left], [%d, %entry]
  store i64 60, ptr %merged
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @guarded_allocate(i64 %size)
  %h = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %resumed
                              i8 1, label %cleanup]
resumed:
  br i1 %first, label %check.first, label %check.second
check.first:
  %c.again = getelementptr i8, ptr %c, i64 8
  call void @expect_alias(ptr %selected, ptr %a, i64 50)
  call void @expect_alias(ptr %merged, ptr %c.again, i64 60)
  br label %cleanup
check.second:
  call void @expect_alias(ptr %selected, ptr %b, i64 50)
  call void @expect_alias(ptr %merged, ptr %d, i64 60)
  br label %cleanup
cleanup:
  %dead = call ptr @llvm.coro.free(token %id, ptr %h)
  call void @guarded_free(ptr %dead)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  ret ptr %h
}

define i32 @main() {
  %argument = alloca [4 x i64]
  store i64 7, ptr %argument
  %h = call ptr @offsets(ptr byval([4 x i64]) align 8 %argument, i64 1)
  %promise = call ptr @llvm.coro.promise(ptr %h, i32 8, i1 false)
  %promise.3 = getelementptr i64, ptr %promise, i64 3
  call void @expect_at(ptr %promise.3, i64 40)
  call void @resume_deeper(ptr %h)
  %first = call ptr @choices(i1 true)
  %second = call ptr @choices(i1 false)
  call void @resume_deeper(ptr %first)
  call void @resume_deeper(ptr %second)
  call void @print_ok()
  ret i32 0
}
