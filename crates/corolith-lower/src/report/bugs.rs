//! Turns Corolith's own bugs into errors.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs `work`, and returns the message of its panic, if it has one.
pub fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let cause =
            payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        cause.unwrap_or("unknown cause").to_owned()
    })
}

/// `place` is empty, or begins with a space.
pub fn internal_error(place: &str, cause: &str) -> String {
    format!(
        "internal error in Corolith{place}: {cause}. Please report it to the Corolith project, with the \
         compiler's command line and the preprocessed source (-E) or the IR"
    )
}
