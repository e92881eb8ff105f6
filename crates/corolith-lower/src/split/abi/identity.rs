//! Keeps a linker from folding the destroy functions of different coroutines, as `--icf=all` would.
//!
//! A debugger knows a frame by that address alone. Four bytes in front of the code make the functions differ.

use corolith_llvm::Function;
use std::path::Path;

/// `part` belongs to the coroutine of `ramp`, whose frame has `size` bytes.
pub fn keep_apart(part: Function, ramp: Function, size: u64) {
    let module = part.module();
    if !module.has_prefix_data() {
        return;
    }
    // Other files may use a local name too. The directory is left out, so that a build can be reproduced elsewhere.
    let path = module.source_path();
    let file = Path::new(&path).file_name().filter(|_| ramp.is_internal()).unwrap_or_default();
    let identity = [&*part.name_bytes(), file.as_encoded_bytes(), &size.to_le_bytes()].concat();
    part.set_prefix(module.integer(32).constant(fnv_hash(&identity).into()));
}

fn fnv_hash(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0x811c_9dc5, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}
