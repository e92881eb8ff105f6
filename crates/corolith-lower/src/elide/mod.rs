use crate::abi::header::{self, Slot};
use corolith_llvm::*;
pub const STACK_BUDGET: u64 = 65536;
#[derive(Clone, Copy)]
pub struct Site(Call);
impl Site {
    pub fn of(call: Call) -> Site {
        Site(call)
    }
    pub fn memory(self) -> Value {
        self.0.operand(0)
    }
    pub fn settle(self, frame: Value, elided: bool) {
        header::store(
            &Builder::before(*self.0),
            frame,
            Slot::Destroy,
            self.0.operand(if elided { 4 } else { 3 }),
        );
        self.0.replace_with(frame);
    }
}
pub fn call_directly(_: Site, _: &[Slot]) {}
pub fn function(_: Host, _: Function) -> bool {
    false
}
