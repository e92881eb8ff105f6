; A pointer is followed through steps and choices, and into calls as far as their attributes say.

declare void @inspect(ptr readonly captures(none))

; finds: @uses: %local is left alone by %is_null
; finds: @uses: %local is passed on by %chosen
; finds: @uses: %local is passed on by %field
; finds: @uses: %local is read by %value
; finds: @uses: %local is read by @inspect in %entry
; finds: @uses: %local is written by store in %entry
; finds: @uses: %chosen may be %local + 8, ptr null + 0
define void @uses(i1 %which) {
entry:
  %local = alloca [16 x i8]
  %field = getelementptr i8, ptr %local, i64 8
  %chosen = select i1 %which, ptr %field, ptr null
  %is_null = icmp eq ptr %chosen, null
  %value = load i64, ptr %chosen
  store i64 %value, ptr %local
  call void @inspect(ptr %field)
  ret void
}
