; Each access has its bytes. One at a variable index may touch all that follows, and only a pointer is a field.

; finds: @accesses: %object does not escape, and is not lent
; finds: @accesses: %object has bytes 16.. read by %element
; finds: @accesses: %object has bytes 8..12 written by store in %entry
; finds: @accesses: %object has field 0..8 read by %pointer
define void @accesses(i32 %n, i64 %index) {
entry:
  %object = alloca [64 x i8]
  %pointer = load ptr, ptr %object
  %count = getelementptr i8, ptr %object, i64 8
  store i32 %n, ptr %count
  %array = getelementptr i8, ptr %object, i64 16
  %place = getelementptr inbounds nuw i8, ptr %array, i64 %index
  %element = load i8, ptr %place
  ret void
}
