; A coroutine that another plugin is to lower.
define ptr @custom(ptr %memory) presplitcoroutine {
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin.custom.abi(token %id, ptr %memory, i32 0)
  call i8 @llvm.coro.suspend(token none, i1 false)
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}
