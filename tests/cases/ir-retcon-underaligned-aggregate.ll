; An aggregate with a vector in it may wait in a buffer that is less aligned than the vector.
target triple = "x86_64-pc-linux-gnu"
declare void @print_ok()
declare void @expect(i64, i64)
declare ptr @prototype(ptr, i1 zeroext, <2 x i64>)
declare ptr @malloc(i64)
declare void @free(ptr)

define ptr @squares(ptr %buffer) noinline {
  %id = call token @llvm.coro.id.retcon(i32 64, i32 8, ptr %buffer, ptr @prototype, ptr @malloc, ptr @free)
  %frame = call ptr @llvm.coro.begin(token %id, ptr null)
  %first = call { i1, <2 x i64> } (...) @llvm.coro.suspend.retcon.sl_i1v2i64s()
  %second = call { i1, <2 x i64> } (...) @llvm.coro.suspend.retcon.sl_i1v2i64s()
  %early = extractvalue { i1, <2 x i64> } %first, 1
  %late = extractvalue { i1, <2 x i64> } %second, 1
  %product = mul <2 x i64> %early, %late
  %sum = call i64 @llvm.vector.reduce.add.v2i64(<2 x i64> %product)
  call void @expect(i64 %sum, i64 25)
  call void @llvm.coro.end(ptr %frame, i1 false, token none)
  unreachable
}

define internal ptr @step(ptr %continuation, ptr %buffer) noinline optnone {
  %next = call ptr %continuation(ptr %buffer, i1 zeroext false, <2 x i64> <i64 3, i64 4>)
  ret ptr %next
}

define i32 @main() {
  %memory = alloca [72 x i8], align 16
  %buffer = getelementptr i8, ptr %memory, i64 8
  %ramp = call ptr @llvm.coro.prepare.retcon(ptr @squares)
  %k0 = call ptr %ramp(ptr %buffer)
  %k1 = call ptr @step(ptr %k0, ptr %buffer)
  call ptr @step(ptr %k1, ptr %buffer)
  call void @print_ok()
  ret i32 0
}
