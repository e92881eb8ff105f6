; A local is secluded up to the first use of its address, and must be in memory from there on.

declare void @expose(ptr)

; finds: @rarely_exposed: %local is secluded at %early, offset 8
; finds: @rarely_exposed: %local is secluded at store in %entry, offset 8
; finds: @rarely_exposed: %local is wanted in memory between br in %entry and @expose in %rare
define i64 @rarely_exposed(i1 %is_rare) {
entry:
  %local = alloca [16 x i8]
  call void @llvm.lifetime.start.p0(ptr %local)
  %field = getelementptr i8, ptr %local, i64 8
  store i64 1, ptr %field
  br i1 %is_rare, label %rare, label %usual
usual:
  %early = load i64, ptr %field
  br label %exit
rare:
  call void @expose(ptr %local)
  %late = load i64, ptr %field
  br label %exit
exit:
  %result = phi i64 [ %early, %usual ], [ %late, %rare ]
  call void @llvm.lifetime.end.p0(ptr %local)
  ret i64 %result
}

; To hold its own address does not expose it, but to load that does.
; finds: @points_to_itself: %local is secluded at store in %entry, offset 8
; finds: @points_to_itself: %local is wanted in memory between br in %entry and %itself
define void @points_to_itself(i1 %is_rare) {
entry:
  %local = alloca [16 x i8]
  call void @llvm.lifetime.start.p0(ptr %local)
  %field = getelementptr i8, ptr %local, i64 8
  store ptr %local, ptr %field
  br i1 %is_rare, label %rare, label %exit
rare:
  %itself = load ptr, ptr %field
  call void @expose(ptr %itself)
  br label %exit
exit:
  call void @llvm.lifetime.end.p0(ptr %local)
  ret void
}

; A way that meets an exposed one needs the contents in memory too.
; finds: @ways_meet: %local is secluded at store in %entry, offset 0
; finds: @ways_meet: %local is wanted in memory between br in %choice and %read
; finds: @ways_meet: %local is wanted in memory between br in %choice and @expose in %rare
define void @ways_meet(i1 %is_rare, i1 %reads) {
entry:
  %local = alloca i64
  call void @llvm.lifetime.start.p0(ptr %local)
  store i64 1, ptr %local
  br i1 %reads, label %choice, label %exit
choice:
  br i1 %is_rare, label %rare, label %join
rare:
  call void @expose(ptr %local)
  br label %join
join:
  %read = load i64, ptr %local
  br label %exit
exit:
  call void @llvm.lifetime.end.p0(ptr %local)
  ret void
}
