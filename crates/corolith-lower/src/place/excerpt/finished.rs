//! The part of a destroy function that a finished coroutine runs.

use super::Signs;
use crate::analysis::frames::Known;
use crate::context::Context;
use crate::ir::header::Slot;
use crate::limits::DESTROY_SIZE;
use crate::place::account::tidy;
use crate::place::apply::embed::skip_frees;
use corolith_llvm::{Function, Host};

pub struct Finished {
    host: Host,
    pub function: Function,
    pub signs: Signs,
}

impl Drop for Finished {
    fn drop(&mut self) {
        self.host.erase(self.function);
    }
}

impl Finished {
    pub(super) fn of(cx: Context, frame: Known) -> Option<Finished> {
        let destroy = frame.function(Slot::Destroy);
        let signs = frame.summary()?.signs_of_finishing.filter(|_| destroy.has_at_most(DESTROY_SIZE))?;
        let signs = Signs::of(destroy.module(), signs)?;
        let function = destroy.duplicate();
        signs.assume(function);
        skip_frees(function, |freed| frame.is_embedded() && freed == function.parameter(0));
        tidy(cx, function);
        Some(Finished { host: *cx, function, signs })
    }
}
