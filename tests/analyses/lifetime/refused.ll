; The frame may outlive its creator, be alive when it is made again, or be destroyed twice.

declare ptr @corolith.frame(ptr, i1, ptr, ptr, ptr, i64, i64) nounwind willreturn nosync
declare void @corolith.destroy(ptr)
declare void @child(ptr)

; finds: @outlives: %h meets Destroy at @corolith.destroy in %destroy
; finds: @outlives: %h meets Return at ret in %done
; finds: @outlives: %h is refused: Outlives at ret in %done
define void @outlives(ptr %memory, i1 %keeps) {
entry:
  %h = call ptr @corolith.frame(ptr %memory, i1 true, ptr @child, ptr @child, ptr @child, i64 32, i64 8)
  br i1 %keeps, label %done, label %destroy
destroy:
  call void @corolith.destroy(ptr %h)
  br label %done
done:
  ret void
}

; finds: @made_again: %h meets Make at %h
; finds: @made_again: %h meets Destroy at @corolith.destroy in %done
; finds: @made_again: %h is refused: MadeAgain at %h
define void @made_again(ptr %memory, i1 %again) {
entry:
  br label %loop
loop:
  %h = call ptr @corolith.frame(ptr %memory, i1 true, ptr @child, ptr @child, ptr @child, i64 32, i64 8)
  br i1 %again, label %loop, label %done
done:
  call void @corolith.destroy(ptr %h)
  ret void
}

; finds: @twice: %h meets Destroy at @corolith.destroy in %entry
; finds: @twice: %h meets Destroy at @corolith.destroy in %again
; finds: @twice: %h is refused: DestroyedTwice at @corolith.destroy in %again
define void @twice(ptr %memory) {
entry:
  %h = call ptr @corolith.frame(ptr %memory, i1 true, ptr @child, ptr @child, ptr @child, i64 32, i64 8)
  call void @corolith.destroy(ptr %h)
  br label %again
again:
  call void @corolith.destroy(ptr %h)
  ret void
}

; A handle in memory is not followed.
; finds: @in_memory: %h meets Unwind at @corolith.destroy in %entry
; finds: @in_memory: %h meets Jump at @corolith.destroy in %entry
; finds: @in_memory: %h meets Return at ret in %entry
; finds: @in_memory: %h is refused: Outlives at ret in %entry
define void @in_memory(ptr %memory, ptr %owner) {
entry:
  %h = call ptr @corolith.frame(ptr %memory, i1 true, ptr @child, ptr @child, ptr @child, i64 32, i64 8)
  store ptr %h, ptr %owner
  %copy = load ptr, ptr %owner
  call void @corolith.destroy(ptr %copy)
  ret void
}
