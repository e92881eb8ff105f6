; Neither a handler nor dead code is usual, but both arms of a branch are.

declare void @unknown()
declare i32 @personality(...)

; finds: @plain: usual: %entry, %call, %done
define void @plain(i1 %calls) personality ptr @personality {
entry:
  br i1 %calls, label %call, label %done
call:
  invoke void @unknown() to label %done unwind label %handler
handler:
  %exception = landingpad { ptr, i32 } cleanup
  br label %recovered
recovered:
  br label %done
dead:
  br label %done
done:
  ret void
}
