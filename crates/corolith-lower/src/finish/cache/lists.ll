; The lists of freed frames. `support.rs` puts values in the place of the names in braces.
;
; A thread's table has the bytes that it may still take at offset 0, and a count of refused blocks at offset 8.
; At each offset N from 16 on is the list of blocks of exactly N bytes. A block in a list holds the next block
; plus one, and then the mark. So it never seems done, and a call through either word of its header crashes. The mark is
; second, since a second destroy would overwrite the first word before it frees the block.
;
; Accesses are volatile, since the optimiser has concluded that callers of `operator new` and `operator delete`
; touch no memory that it can name.

; The slot is the thread-local that points to the table. This is how far it is from the thread pointer, in every
; thread. It is 0 while the cache is off.
@.distance = linkonce_odr hidden global i64 0, comdat($.group), align 8
; A thread begins with a table that is always empty and has no room. At its end it gets the one 8 bytes further.
@.empty = linkonce_odr hidden global [{TABLE_BYTES} x i8] zeroinitializer, comdat($.group), align 8
@.key = linkonce_odr hidden global i32 0, comdat($.group), align 4

declare extern_weak ptr @_Znwm(i64)
declare extern_weak void @_ZdlPv(ptr) nounwind
declare extern_weak void @_ZdlPvm(ptr, i64) nounwind
declare extern_weak ptr @calloc(i64, i64) nounwind
declare extern_weak void @free(ptr) nounwind
declare extern_weak i32 @pthread_setspecific(i32, ptr) nounwind

; Stands for `operator new`.
define linkonce_odr hidden nonnull ptr @.new(i64 %size) noinline comdat($.group) {
  %distance = load volatile i64, ptr @.distance, align 8
  %is_off = icmp eq i64 %distance, 0
  br i1 %is_off, label %miss, label %on
on:
  {FIND_SLOT}
  %table = load volatile ptr, {SLOT}, align 8
  %list = getelementptr i8, ptr %table, i64 %size
  %block = load volatile ptr, ptr %list, align 8
  %is_empty = icmp eq ptr %block, null
  br i1 %is_empty, label %miss, label %hit, !prof !0
hit:
  %link = load volatile ptr, ptr %block, align 8
  %next = getelementptr i8, ptr %link, i64 -1
  store volatile ptr %next, ptr %list, align 8
  %room = load volatile i64, ptr %table, align 8
  %more = add i64 %room, %size
  store volatile i64 %more, ptr %table, align 8
  ret ptr %block
miss:
  %fresh = tail call ptr @_Znwm(i64 %size)
  ret ptr %fresh
}

; What follows is there once for each form of `operator delete`, and stands for it. A module gets only those that it
; uses, so each is a comdat of its own.
;; each
$.{DELETE} = comdat any
define linkonce_odr hidden void @.{DELETE}(ptr %block, i64 %size) noinline nounwind comdat {
  %distance = load volatile i64, ptr @.distance, align 8
  %is_off = icmp eq i64 %distance, 0
  br i1 %is_off, label %off, label %check
check:
  %is_null = icmp eq ptr %block, null
  br i1 %is_null, label %off, label %sort, !prof !1
sort:
  {CHECK_SIZE}
on:
  {FIND_SLOT}
  %table = load volatile ptr, {SLOT}, align 8
  %mark = getelementptr i8, ptr %block, i64 8
  %second = load volatile i64, ptr %mark, align 8
  %word = freeze i64 %second
  %is_marked = icmp eq i64 %word, {MARK}
  br i1 %is_marked, label %refuse, label %measure, !prof !1
measure:
  %room = load volatile i64, ptr %table, align 8
  %is_full = icmp ult i64 %room, %size
  br i1 %is_full, label %refuse, label %keep, !prof !1
keep:
  %less = sub i64 %room, %size
  store volatile i64 %less, ptr %table, align 8
  %list = getelementptr i8, ptr %table, i64 %size
  %next = load volatile ptr, ptr %list, align 8
  %link = getelementptr i8, ptr %next, i64 1
  store volatile ptr %link, ptr %block, align 8
  store volatile i64 {MARK}, ptr %mark, align 8
  store volatile ptr %block, ptr %list, align 8
  ; The next owner uses the same bytes with other types.
  fence syncscope("singlethread") seq_cst
  ret void
refuse:
  tail call void @.refuse(ptr %block, i64 %size, ptr %table)
  ret void
off:
  tail call void {CALL}
  ret void
}
;; each

; Frees a block that found no room, or that has the mark. The cache is on, so `operator delete` is `free`.
define linkonce_odr hidden void @.refuse(ptr %block, i64 %size, ptr %table) noinline nounwind optsize comdat($.group) {
entry:
  %mark = getelementptr i8, ptr %block, i64 8
  %second = load volatile i64, ptr %mark, align 8
  %word = freeze i64 %second
  %is_marked = icmp eq i64 %word, {MARK}
  br i1 %is_marked, label %suspect, label %sort, !prof !1
suspect:
  ; A frame whose header was never written may hold the mark by chance.
  %list = getelementptr i8, ptr %table, i64 %size
  %first = load volatile ptr, ptr %list, align 8
  br label %search
search:
  %held = phi ptr [%first, %suspect], [%next, %follow]
  %is_freed_twice = icmp eq ptr %held, %block
  br i1 %is_freed_twice, label %stop, label %compare
compare:
  %is_last = icmp eq ptr %held, null
  br i1 %is_last, label %release, label %follow
follow:
  %link = load volatile ptr, ptr %held, align 8
  %next = getelementptr i8, ptr %link, i64 -1
  br label %search
stop:
  call void @llvm.trap()
  unreachable
sort:
  %has_ended = icmp eq ptr %table, getelementptr (i8, ptr @.empty, i64 8)
  br i1 %has_ended, label %release, label %living
living:
  %is_new = icmp eq ptr %table, @.empty
  br i1 %is_new, label %open, label %count, !prof !1
open:
  tail call void @.open(ptr %block)
  ret void
count:
  %counter = getelementptr i8, ptr %table, i64 8
  %before = load volatile i64, ptr %counter, align 8
  %refused = add i64 %before, 1
  store volatile i64 %refused, ptr %counter, align 8
  %is_due = icmp eq i64 %refused, {REFUSALS}
  br i1 %is_due, label %evict, label %release, !prof !1
evict:
  ; Sizes that are no longer used must not keep the room.
  tail call void @.evict(ptr %block, i64 %size, ptr %table)
  ret void
release:
  tail call void @free(ptr %block)
  ret void
}

; Frees `block`, and gives the thread a table of its own, which `@.close` gets when the thread ends.
define linkonce_odr hidden void @.open(ptr %block) noinline nounwind minsize optsize comdat($.group) {
  call void @free(ptr %block)
  %table = call ptr @calloc(i64 1, i64 {TABLE_BYTES})
  %is_missing = icmp eq ptr %table, null
  br i1 %is_missing, label %done, label %register
register:
  %key = load i32, ptr @.key, align 4
  %error = call i32 @pthread_setspecific(i32 %key, ptr %table)
  %has_failed = icmp ne i32 %error, 0
  br i1 %has_failed, label %undo, label %install
undo:
  tail call void @free(ptr %table)
  ret void
install:
  store volatile i64 {ROOM}, ptr %table, align 8
  %distance = load volatile i64, ptr @.distance, align 8
  {FIND_SLOT}
  store volatile ptr %table, {SLOT}, align 8
  br label %done
done:
  ret void
}

; Frees all that a thread holds. The frames that it frees from then on go straight to `free`.
define linkonce_odr hidden void @.close(ptr %table) noinline nounwind minsize optsize comdat($.group) {
  %distance = load volatile i64, ptr @.distance, align 8
  {FIND_SLOT}
  store volatile ptr getelementptr (i8, ptr @.empty, i64 8), {SLOT}, align 8
  tail call void @.evict(ptr %table, i64 0, ptr %table)
  ret void
}

; Frees the blocks of every size but `spared`, and then `last`.
define linkonce_odr hidden void @.evict(ptr %last, i64 %spared, ptr %table) noinline nounwind minsize optsize comdat($.group) {
entry:
  %counter = getelementptr i8, ptr %table, i64 8
  store volatile i64 0, ptr %counter, align 8
  br label %look
look:
  %size = phi i64 [16, %entry], [%size, %release], [%larger, %advance]
  %list = getelementptr i8, ptr %table, i64 %size
  %block = load volatile ptr, ptr %list, align 8
  %is_empty = icmp eq ptr %block, null
  %is_spared = icmp eq i64 %size, %spared
  %is_done = or i1 %is_empty, %is_spared
  br i1 %is_done, label %advance, label %release
release:
  %link = load volatile ptr, ptr %block, align 8
  %next = getelementptr i8, ptr %link, i64 -1
  store volatile ptr %next, ptr %list, align 8
  %room = load volatile i64, ptr %table, align 8
  %more = add i64 %room, %size
  store volatile i64 %more, ptr %table, align 8
  call void @free(ptr %block)
  br label %look
advance:
  %larger = add i64 %size, 8
  %is_past = icmp ugt i64 %larger, {LARGEST}
  br i1 %is_past, label %done, label %look
done:
  tail call void @free(ptr %last)
  ret void
}

!0 = !{!"branch_weights", i32 1, i32 16}
!1 = !{!"branch_weights", i32 1, i32 2000}
