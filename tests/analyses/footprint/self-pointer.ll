; A pointer into the object that is kept in the object is no escape, and is followed from its field.

; finds: @cursor: %object does not escape, and is not lent
; finds: @cursor: %object has bytes 8..16 written by store in %use
; finds: @cursor: %object has field 0..8 read by %current
; finds: @cursor: %object has field 0..8 written by store in %entry
; finds: @cursor: %object has field 0..8 written by store in %point
; finds: @cursor: %object holds its own address + 8 or ptr null in field 0
define void @cursor(i1 %points, i64 %n) {
entry:
  %object = alloca [16 x i8]
  store ptr null, ptr %object
  br i1 %points, label %point, label %use
point:
  %value = getelementptr i8, ptr %object, i64 8
  store ptr %value, ptr %object
  br label %use
use:
  %current = load ptr, ptr %object
  store i64 %n, ptr %current
  ret void
}
