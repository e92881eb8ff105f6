; A field is unknown if the ways to it disagree, or if anything else may have written it.

declare void @unknown()
declare void @fill(ptr)

; finds: @ways_disagree: %stored_twice is unknown
; finds: @ways_disagree: %stored_at_times is unknown
define i64 @ways_disagree(i1 %which) {
entry:
  %local = alloca [16 x i8]
  %second = getelementptr i8, ptr %local, i64 8
  store i64 1, ptr %local
  br i1 %which, label %more, label %join
more:
  store i64 2, ptr %local
  store i64 2, ptr %second
  br label %join
join:
  %stored_twice = load i64, ptr %local
  %stored_at_times = load i64, ptr %second
  ret i64 %stored_twice
}

; finds: @overwritten: %as_other_type is unknown
; finds: @overwritten: %in_part is unknown
; finds: @overwritten: %by_index is unknown
; finds: @overwritten: %by_pointer is unknown
; finds: @overwritten: %half_cleared is unknown
; finds: @overwritten: %by_unknown_code is unknown
define void @overwritten(ptr %pointer, i64 %index) {
entry:
  %local = alloca i64
  store i64 1, ptr %local
  %as_other_type = load ptr, ptr %local
  %half = getelementptr i8, ptr %local, i64 4
  store i32 2, ptr %half
  %in_part = load i64, ptr %local
  store i64 1, ptr %local
  %somewhere = getelementptr i8, ptr %local, i64 %index
  store i8 2, ptr %somewhere
  %by_index = load i64, ptr %local
  store i64 1, ptr %local
  store i64 2, ptr %pointer
  %by_pointer = load i64, ptr %local
  store i64 1, ptr %local
  call void @llvm.memset.p0.i64(ptr %local, i8 0, i64 4, i1 false)
  %half_cleared = load i64, ptr %local
  store i64 1, ptr %local
  call void @unknown()
  %by_unknown_code = load i64, ptr %local
  ret void
}

; finds: @new_scope: %found is unknown
define i64 @new_scope() {
entry:
  %local = alloca i64
  store i64 1, ptr %local
  call void @llvm.lifetime.start.p0(ptr %local)
  %found = load i64, ptr %local
  ret i64 %found
}

; finds: @unshared_but_given: %found is unknown
define i64 @unshared_but_given() {
entry:
  %local = alloca i64, !corolith.unshared !{}
  store i64 1, ptr %local
  call void @fill(ptr %local)
  %found = load i64, ptr %local
  ret i64 %found
}
