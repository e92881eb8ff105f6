; A phi whose inputs are all the same step from one pointer takes no slot beside that pointer. One whose
; inputs differ keeps its value.
target triple = "x86_64-pc-linux-gnu"

declare void @print_ok()
declare void @expect(i64, i64)
declare void @expect_at(ptr, i64)
declare void @resume_deeper(ptr)

define ptr @body(ptr %storage, ptr %base, i1 %left) noinline presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  ; The header, the base, the phi that differs and an index.
  %size = call i64 @llvm.coro.size.i64()
  %excess = udiv i64 %size, 41
  call void @expect(i64 %excess, i64 0)
  %h = call ptr @llvm.coro.begin(token %id, ptr %storage)
  br i1 %left, label %one, label %other
one:
  %first = getelementptr i8, ptr %base, i64 8
  call void @expect_at(ptr %first, i64 11)
  br label %loop
other:
  %second = getelementptr i8, ptr %base, i64 8
  %third = getelementptr i8, ptr %base, i64 16
  call void @expect_at(ptr %third, i64 12)
  br label %loop
loop:
  %same = phi ptr [%first, %one], [%second, %other], [%same, %resumed]
  %differs = phi ptr [%first, %one], [%third, %other], [%differs, %resumed]
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %resumed
                              i8 1, label %leave]
resumed:
  call void @expect_at(ptr %same, i64 11)
  %value = load i64, ptr %differs
  store i64 %value, ptr %base
  br label %loop
leave:
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  ret ptr %h
}

define internal void @use(i1 %left, i64 %wanted) {
  %storage = alloca [64 x i8], align 16
  %words = alloca [3 x i64]
  store [3 x i64] [i64 0, i64 11, i64 12], ptr %words
  %h = call ptr @body(ptr %storage, ptr %words, i1 %left)
  call void @resume_deeper(ptr %h)
  call void @resume_deeper(ptr %h)
  call void @expect_at(ptr %words, i64 %wanted)
  ret void
}

define i32 @main() {
  call void @use(i1 true, i64 11)
  call void @use(i1 false, i64 12)
  call void @print_ok()
  ret i32 0
}
