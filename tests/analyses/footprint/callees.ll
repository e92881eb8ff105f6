; The object is followed into a callee, which is relied on if it is inline. A declaration goes by its attributes.

declare void @inspect(ptr readonly captures(none))

define linkonce_odr void @set(ptr %p, i32 %n) unnamed_addr {
entry:
  store i32 %n, ptr %p
  ret void
}

; finds: @lends: %object does not escape, and is lent
; finds: @lends: %object has bytes .. read by @inspect in %entry
; finds: @lends: %object has bytes 4..8 written by store in %entry of @set
; finds: @lends: %object relies on @set
define void @lends(i32 %n) {
entry:
  %object = alloca i64
  %high = getelementptr i8, ptr %object, i64 4
  call void @set(ptr %high, i32 %n)
  call void @inspect(ptr %object)
  ret void
}
