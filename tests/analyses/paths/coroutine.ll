; A coroutine usually goes on as resumed. Its first call runs up to a suspend, and then the late blocks.

declare void @unknown()
declare i32 @personality(...)

; finds: @body: usual: %entry, %wait, %resumed, %end, %convert, %done
; finds: @body: first call: %entry, %wait
; finds: @body: late: %end, %convert, %done, %failed
; finds: @body: returning: %end, %convert, %done
define void @body(ptr %frame) presplitcoroutine personality ptr @personality {
entry:
  br label %wait
wait:
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %end [i8 0, label %resumed i8 1, label %destroyed]
resumed:
  br label %end
destroyed:
  br label %end
end:
  call void @llvm.coro.end(ptr %frame, i1 false, token none)
  br label %convert
convert:
  invoke void @unknown() to label %done unwind label %failed
done:
  ret void
failed:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
}
