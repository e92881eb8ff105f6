//! Builds programs for targets whose libraries are not at hand, with `support/freestanding` in their place.

use std::fs;
use std::path::Path;

use xshell::Shell;

use crate::support::fixture;

/// These are left empty: `libc.hpp` has what the cases use of them.
const HEADERS: &str = "csetjmp cstddef cstdint cstdio cstdlib cstring exception initializer_list malloc.h new \
                       pthread.h semaphore.h sys/mman.h type_traits utility";

/// Writes those headers, and returns the flags that use no others.
pub fn prepare(sh: &Shell) -> String {
    HEADERS.split(' ').for_each(|header| sh.write_file(header, "").unwrap());
    for file in sh.read_dir(fixture("support/freestanding")).unwrap() {
        sh.copy_file(file, ".").unwrap();
    }
    "-nostdinc -nostdlib -fno-threadsafe-statics -I. -include libc.hpp".into()
}

/// Whether `source`, with the support headers that it includes, needs no other standard header.
pub fn suffices_for(source: &Path) -> bool {
    let text = fs::read_to_string(source).unwrap();
    text.lines().filter_map(|line| line.strip_prefix("#include ")).all(|quoted| {
        let name = quoted[1..].split(['>', '"']).next().unwrap();
        match quoted.starts_with('<') {
            true => name == "coroutine" || HEADERS.split(' ').any(|header| header == name),
            false => suffices_for(&fixture("support").join(name)),
        }
    })
}
