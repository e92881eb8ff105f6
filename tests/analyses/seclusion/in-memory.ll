; A local stays in memory if it has no scope, or if no way through that would be spared a store.

declare void @expose(ptr)

; finds: @always_exposed: %local stays in memory
define void @always_exposed() {
entry:
  %local = alloca i64
  call void @llvm.lifetime.start.p0(ptr %local)
  store i64 1, ptr %local
  call void @expose(ptr %local)
  call void @llvm.lifetime.end.p0(ptr %local)
  ret void
}

; finds: @no_scope: %local stays in memory
define void @no_scope(i1 %is_rare) {
entry:
  %local = alloca i64
  store i64 1, ptr %local
  br i1 %is_rare, label %rare, label %exit
rare:
  call void @expose(ptr %local)
  br label %exit
exit:
  ret void
}

; finds: @exposed_in_an_earlier_turn: %local stays in memory
define void @exposed_in_an_earlier_turn(i1 %is_rare) {
entry:
  %local = alloca i64
  call void @llvm.lifetime.start.p0(ptr %local)
  br label %loop
loop:
  store i64 1, ptr %local
  br i1 %is_rare, label %rare, label %exit
rare:
  call void @expose(ptr %local)
  br label %loop
exit:
  call void @llvm.lifetime.end.p0(ptr %local)
  ret void
}

; finds: @read_at_an_index: %local stays in memory
define i64 @read_at_an_index(i64 %index) {
entry:
  %local = alloca [2 x i64]
  call void @llvm.lifetime.start.p0(ptr %local)
  store i64 1, ptr %local
  %element = getelementptr i64, ptr %local, i64 %index
  %read = load i64, ptr %element
  call void @llvm.lifetime.end.p0(ptr %local)
  ret i64 %read
}

; LLVM may compute an address before the scope in which it is used.
; finds: @index_is_hoisted: %local stays in memory
define i64 @index_is_hoisted(i64 %index) {
entry:
  %local = alloca [2 x i64]
  %element = getelementptr i64, ptr %local, i64 %index
  call void @llvm.lifetime.start.p0(ptr %local)
  store i64 1, ptr %local
  %read = load i64, ptr %element
  call void @llvm.lifetime.end.p0(ptr %local)
  ret i64 %read
}
