; A field is known where every way has stored one value in it, and nothing has written there since.

declare void @unknown()
@global = global i64 0

; finds: @both_ways: %found is %value
define i64 @both_ways(i1 %which, i64 %value) {
entry:
  %local = alloca [16 x i8]
  %field = getelementptr i8, ptr %local, i64 8
  br i1 %which, label %left, label %right
left:
  store i64 %value, ptr %field
  br label %join
right:
  store i64 1, ptr %field
  store i64 %value, ptr %field
  br label %join
join:
  %found = load i64, ptr %field
  ret i64 %found
}

; finds: @past_other_writes: %found is i64 7
define i64 @past_other_writes(i1 %again, i1 %which) {
entry:
  %local = alloca [16 x i8]
  %other = alloca i64
  store i64 7, ptr %local
  br label %loop
loop:
  %found = load i64, ptr %local
  %neighbour = getelementptr i8, ptr %local, i64 8
  store i64 1, ptr %neighbour
  %elsewhere = select i1 %which, ptr %other, ptr @global
  store i64 2, ptr %elsewhere
  br i1 %again, label %loop, label %exit
exit:
  ret i64 %found
}

; finds: @cleared: %found is ptr null
define ptr @cleared() {
entry:
  %local = alloca [16 x i8]
  call void @llvm.memset.p0.i64(ptr %local, i8 0, i64 16, i1 false)
  %field = getelementptr i8, ptr %local, i64 8
  %found = load ptr, ptr %field
  ret ptr %found
}

; finds: @unshared: %found is i64 7
define i64 @unshared() {
entry:
  %local = alloca i64, !corolith.unshared !{}
  store i64 7, ptr %local
  call void @unknown()
  %found = load i64, ptr %local
  ret i64 %found
}
