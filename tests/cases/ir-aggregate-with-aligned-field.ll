; A vector that is taken out of a struct after a suspend is loaded correctly, though the frame's
; memory is aligned to 8 bytes only.
target triple = "x86_64-pc-linux-gnu"

declare void @print_ok()
declare void @expect(i64, i64)
declare void @resume_deeper(ptr)
declare ptr @malloc(i64)
declare void @free(ptr)

define weak { <2 x i64>, i8 } @make() {
  ret { <2 x i64>, i8 } { <2 x i64> <i64 1, i64 42>, i8 3 }
}

define weak void @take(<2 x i64> %pair) {
  %second = extractelement <2 x i64> %pair, i32 1
  call void @expect(i64 %second, i64 42)
  ret void
}

define weak ptr @allocate(i64 %size) {
  %padded = add i64 %size, 8
  %block = call ptr @malloc(i64 %padded)
  %mem = getelementptr i8, ptr %block, i64 8
  ret ptr %mem
}

define ptr @body() noinline presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 8, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @allocate(i64 %size)
  %h = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %whole = call { <2 x i64>, i8 } @make()
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [i8 0, label %resumed
                              i8 1, label %cleanup]
resumed:
  %pair = extractvalue { <2 x i64>, i8 } %whole, 0
  call void @take(<2 x i64> %pair)
  br label %cleanup
cleanup:
  %dead = call ptr @llvm.coro.free(token %id, ptr %h)
  %block = getelementptr i8, ptr %dead, i64 -8
  call void @free(ptr %block)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %h, i1 false, token none)
  ret ptr %h
}

define i32 @main() {
  %h = call ptr @body()
  call void @resume_deeper(ptr %h)
  call void @print_ok()
  ret i32 0
}
