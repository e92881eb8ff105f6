; Linked into every case that is written in IR.
target triple = "x86_64-pc-linux-gnu"

@ok = private constant [3 x i8] c"ok\00"
@bad = private constant [12 x i8] c"wrong value\00"

declare i32 @puts(ptr)
declare void @exit(i32)

define void @print_ok() {
  call i32 @puts(ptr @ok)
  ret void
}

define void @expect(i64 %got, i64 %want) noinline {
  %same = icmp eq i64 %got, %want
  br i1 %same, label %good, label %wrong
good:
  ret void
wrong:
  call i32 @puts(ptr @bad)
  call void @exit(i32 1)
  unreachable
}

; Resumes from a deeper, freshly overwritten stack position.
define void @resume_deeper(ptr %h) noinline {
  %junk = alloca [8192 x i8]
  call void @llvm.memset.p0.i64(ptr %junk, i8 -85, i64 8192, i1 true)
  %resume = load ptr, ptr %h
  call fastcc void %resume(ptr %h)
  call void asm sideeffect "", "r,~{memory}"(ptr %junk)
  ret void
}

declare ptr @mmap(ptr, i64, i32, i32, i32, i64)
declare i32 @mprotect(ptr, i64, i32)

; A frame of up to one page, which @guarded_free makes inaccessible.
define ptr @guarded_allocate(i64 %size) noinline {
  %excess = udiv i64 %size, 4097
  call void @expect(i64 %excess, i64 0)
  %page = call ptr @mmap(ptr null, i64 4096, i32 3, i32 34, i32 -1, i64 0)
  ret ptr %page
}

define void @guarded_free(ptr %page) noinline {
  %present = icmp ne ptr %page, null
  br i1 %present, label %protect, label %done
protect:
  %status = call i32 @mprotect(ptr %page, i64 4096, i32 0)
  %wide = sext i32 %status to i64
  call void @expect(i64 %wide, i64 0)
  br label %done
done:
  ret void
}

@live_blocks = internal global i64 0

; The same pair, with a count for @expect_live_blocks.
define ptr @counted_allocate(i64 %size) noinline {
  atomicrmw add ptr @live_blocks, i64 1 monotonic
  %block = call ptr @guarded_allocate(i64 %size)
  ret ptr %block
}

define void @counted_free(ptr %block) noinline {
  atomicrmw sub ptr @live_blocks, i64 1 monotonic
  call void @guarded_free(ptr %block)
  ret void
}

define void @expect_live_blocks(i64 %want) {
  call void @expect_at(ptr @live_blocks, i64 %want)
  ret void
}

define void @expect_at(ptr %p, i64 %want) noinline {
  %got = load volatile i64, ptr %p
  call void @expect(i64 %got, i64 %want)
  ret void
}
