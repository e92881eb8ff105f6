; Linked into every case that is written in IR.
target triple = "x86_64-pc-linux-gnu"

@ok = private constant [3 x i8] c"ok\00"
@bad = private constant [12 x i8] c"wrong value\00"

declare i32 @puts(ptr)
declare void @exit(i32)

define void @print_ok() {
  call i32 @puts(ptr @ok)
  ret void
}

define void @expect(i64 %got, i64 %want) noinline {
  %same = icmp eq i64 %got, %want
  br i1 %same, label %good, label %wrong
good:
  ret void
wrong:
  call i32 @puts(ptr @bad)
  call void @exit(i32 1)
  unreachable
}

; Resumes from a deeper, freshly overwritten stack position.
define void @resume_deeper(ptr %h) noinline {
  %junk = alloca [8192 x i8]
  call void @llvm.memset.p0.i64(ptr %junk, i8 -85, i64 8192, i1 true)
  %resume = load ptr, ptr %h
  call fastcc void %resume(ptr %h)
  call void asm sideeffect "", "r,~{memory}"(ptr %junk)
  ret void
}
