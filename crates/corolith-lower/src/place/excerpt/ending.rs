//! The part of a destroy function that runs in one state.

use super::Signs;
use crate::analysis::frames::Known;
use crate::context::Context;
use crate::ir::header::Slot;
use crate::limits::DESTROY_SIZE;
use crate::place::account::tidy;
use crate::place::apply::embed::skip_frees;
use corolith_llvm::{Function, Host};

pub struct Ending {
    host: Host,
    pub function: Function,
    pub signs: Signs,
}

impl Drop for Ending {
    fn drop(&mut self) {
        self.host.erase(self.function);
    }
}

impl Ending {
    pub(super) fn of(cx: Context, frame: Known, signs: Signs) -> Option<Ending> {
        let destroy =
            Some(frame.function(Slot::Destroy)).filter(|destroy| destroy.has_at_most(DESTROY_SIZE))?;
        let function = destroy.duplicate();
        skip_frees(function, |freed| frame.is_embedded() && freed == function.parameter(0));
        signs.specialize(function, || tidy(cx, function));
        Some(Ending { host: *cx, function, signs })
    }
}
